//! What `diff` and `check` found.

use itertools::Itertools;

use super::page::{Cell, plain};
use super::{Kind, Page, ROWS, Table, Tone, heading, statics};
use crate::phrases::{self, counted, number, padding, place};
use crate::report::Terminal;
use crate::report::failures::{Group, by_cause};
use crate::schema::{AbiSummary, Change, ChangeKind, Gate, Outcome, Violation};

/// Unless the user asks for more, this many holders are listed under a cause.
const HOLDERS: usize = 3;

pub fn outcome(outcome: &Outcome, asked: Option<usize>, terminal: Terminal) -> Page {
    let mut page = Page::new(terminal);
    let most = Most { rows: asked.unwrap_or(2 * ROWS), holders: asked.unwrap_or(HOLDERS) };
    if !outcome.old_inputs.is_empty() {
        changes(&mut page, outcome, most);
    }
    if let Some(changes) = &outcome.statics {
        statics::changes(&mut page, changes, asked);
    }
    if let Some(summary) = &outcome.abi {
        interface(&mut page, outcome, summary);
    }
    heading::damage(&mut page, outcome.damage());
    if !outcome.gates.is_empty() {
        gates(&mut page, outcome, most);
    }
    page
}

#[derive(Clone, Copy)]
struct Most {
    rows: usize,
    holders: usize,
}

fn interface(page: &mut Page, outcome: &Outcome, summary: &AbiSummary) {
    let (old, new) = (heading::files(&summary.old_inputs), heading::files(&outcome.inputs));
    let (exports, types) = (counted(summary.exports, "export"), counted(summary.types, "type"));
    let mut said = format!("{old} → {new}: {exports} and {types} compared");
    if summary.opaque_types > 0 {
        said += &format!("; {} may change freely", counted(summary.opaque_types, "opaque type"));
    }
    if summary.added_exports > 0 {
        said += &format!("; {} added", counted(summary.added_exports, "export"));
    }
    page.heading(said);
    page.gap();
}

fn changes(page: &mut Page, outcome: &Outcome, most: Most) {
    let changes = outcome.paired_changes();
    let count =
        |test: &dyn Fn(&Change) -> bool| changes.iter().filter(|change| test(change)).count();
    let is_changed_inside = |change: &Change| {
        let has_details = !change.members.is_empty() || !change.vtable.is_empty();
        change.change == ChangeKind::Changed
            && change.growth() == 0
            && (has_details || change.renamed_from.is_none())
    };
    let counts = [
        (count(&|change| change.growth() > 0), "grew"),
        (count(&|change| change.growth() < 0), "shrank"),
        (count(&is_changed_inside), "changed inside"),
        (outcome.renames.len(), "renamed"),
        (count(&|change| change.change == ChangeKind::Added), "added"),
        (count(&|change| change.change == ChangeKind::Removed), "removed"),
    ];
    let counts = counts.iter().filter(|(count, _)| *count > 0);
    let said = counts.map(|(count, what)| format!("{} {what}", number(count))).join(", ");
    let said = if said.is_empty() { "no layout changed" } else { &said };
    let (old, new) = (heading::files(&outcome.old_inputs), heading::files(&outcome.inputs));
    let compared = counted(outcome.compared + outcome.renames.len(), "type");
    page.heading(format!("{old} → {new}: {compared} compared; {said}"));
    page.gap();
    let mut table = Table::new([
        ("type", Kind::Name),
        ("size", Kind::Number),
        ("padding", Kind::Number),
        ("cache lines", Kind::Number),
        ("change", Kind::Prose),
    ]);
    let with_holders =
        |Group { own, holders }| own.into_iter().chain(holders.into_iter().take(most.holders));
    let shown = by_cause(&changes, false).into_iter().flat_map(with_holders).take(most.rows);
    table.rows.extend(shown.map(|change| row(change, outcome.cache_line)));
    let rest = changes.len() - table.rows.len();
    page.table(table);
    page.more(rest);
    page.gap();
}

fn before_and_after(old: Option<u64>, new: Option<u64>, said: impl Fn(u64) -> String) -> Cell {
    match (old, new) {
        (Some(old), Some(new)) if said(old) != said(new) => {
            let tone = if new > old { Tone::Bad } else { Tone::Good };
            tone.of(format!("{} → {}", said(old), said(new)))
        }
        _ => plain(new.or(old).map(said).unwrap_or_default()),
    }
}

fn row(change: &Change, cache_line: u64) -> Vec<Cell> {
    vec![
        Tone::Title.of(&change.name),
        before_and_after(change.old_size, change.new_size, |size| size.to_string()),
        before_and_after(change.old_padding_bits, change.new_padding_bits, padding),
        before_and_after(change.old_size, change.new_size, |size| {
            size.div_ceil(cache_line.max(1)).to_string()
        }),
        plain(phrases::change(change, 6)),
    ]
}

fn gates(page: &mut Page, outcome: &Outcome, most: Most) {
    let (accepted, failed): (Vec<&Violation>, Vec<_>) =
        outcome.violations.iter().partition(|violation| violation.accepted.is_some());
    for (list, heading, tone) in
        [(&accepted, "accepted", Tone::Faint), (&failed, "failed", Tone::Bad)]
    {
        let mut table = Table::new([
            (heading, Kind::Word),
            (if outcome.abi.is_some() { "type or export" } else { "type" }, Kind::Name),
            ("where", Kind::Path),
            ("why", Kind::Prose),
        ]);
        let groups = by_cause(list, true);
        for Group { own, holders } in groups.iter().take(most.rows) {
            let mut why = phrases::failure(own, holders, most.holders);
            if let Some(reason) = &own[0].accepted {
                why += &format!(" (accepted: {reason})");
            }
            let all = own.iter().chain(holders.iter().filter(|holder| holder.name == own[0].name));
            table.row([
                tone.of(all.map(|violation| violation.gate).dedup().join(", ")),
                plain(own[0].name.as_deref().unwrap_or_default()),
                Tone::Faint.of(place(&own[0].source)),
                plain(why),
            ]);
        }
        page.table(table);
        page.more(groups.len().saturating_sub(most.rows));
        page.gap();
    }
    let has_failed = |gate| failed.iter().any(|violation| violation.gate == gate);
    let names =
        |wanted| outcome.gates.iter().filter(|&&gate| has_failed(gate) == wanted).join(", ");
    if outcome.passed {
        page.say(Tone::Good, format!("Passed: {}.", names(false)));
    } else if !failed.is_empty() {
        page.say(Tone::Bad, format!("Failed: {}.", names(true)));
    }
    for unjudged in &outcome.unjudged {
        let (gate, count) =
            (unjudged.gate.iter().join(""), counted(unjudged.count, unjudged.subject));
        let reason = unjudged.reason.trim_end_matches('.');
        page.warn(format!("Not judged by {gate}: {count}, since {reason}."));
    }
    if has_failed(Gate::NoNewWaste) {
        page.note("`padscan suggest FILE TYPE` gives the smaller order.");
    }
    if has_failed(Gate::Baseline) || has_failed(Gate::Frozen) {
        page.note("If the change is meant, save it with `padscan check FILE --write-baseline REPORT.json`.");
    }
}
