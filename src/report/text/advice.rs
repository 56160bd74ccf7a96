//! What to change in a type, and `suggest`, which adds the declaration to paste.

use foldhash::HashSet;
use itertools::Itertools;

use super::page::{Cell, plain};
use super::{Page, Tone, advice_future, fit, heading};
use crate::advice::Tier;
use crate::phrases::{self, counted, resized, sentence, some_of};
use crate::query::{Findings, Listed};
use crate::schema::{
    Advice, Allocation, Assumption, Fix, FixKind, Resized, Rewrite, Risk, TypeEntry,
};

/// Types that `suggest` prints when none is named.
const TYPES: usize = 10;
/// Unless the type is named, a longer declaration shows only the lines around its moves.
const LONG_DECLARATION: usize = 24;

pub fn suggest(page: &mut Page, findings: &Findings) {
    let (selection, summary) = (&findings.head.selection, &findings.head.summary);
    let is_named = !selection.types.is_empty();
    if is_named {
        heading::notes(page, &findings.head.inputs)
    } else {
        heading::heading(page, &findings.head)
    }
    let has_edit = |listed: &&Listed| listed.tier <= Tier::HasFix;
    let names_few = is_named && findings.listed.len() <= TYPES.max(selection.types.len());
    let is_wanted = |listed: &Listed| names_few || (has_edit(&listed) && !listed.is_repeat);
    let wanted: Vec<Listed> = findings.listed.iter().copied().filter(is_wanted).collect();
    let most = selection.top.unwrap_or(TYPES.max(selection.types.len()));
    let (shown, rest) = wanted.split_at(most.min(wanted.len()));
    let entries = findings.describe_all(shown);
    for entry in &entries {
        page.title(entry.kind, &entry.name, "", &entry.source);
        edits(page, entry, names_few || selection.all);
    }
    general_risks(page, &entries);
    page.gap();
    if wanted.is_empty() {
        page.say(
            Tone::Good,
            format!("Nothing to suggest for {}.", counted(summary.examined, "type")),
        );
    }
    page.more(rest.len());
    if !names_few && let Some(not_searched) = phrases::not_searched(summary) {
        page.line(sentence(&not_searched));
    }
}

/// Without the risks that `general_risks` says once.
pub fn edits(page: &mut Page, entry: &TypeEntry, is_in_full: bool) {
    let is_asked = |fix: &&Fix| fix.kind == FixKind::WhatIf;
    if let Some(asked) = entry.fixes.iter().find(is_asked) {
        return other_fix(page, entry, asked, "");
    }
    if let Some(future) = &entry.future {
        advice_future::future(page, future);
    }
    if let Some(advice) = &entry.advice {
        reordering(page, entry, advice, is_in_full);
    } else if let Some(reason) = entry.no_advice
        && !entry.kind.is_layered()
    {
        page.note(sentence(phrases::no_advice(reason)));
        let cost = entry.allocation.and_then(|cost| phrases::next_class(&cost, entry.size));
        if let Some(cost) = cost.filter(|_| entry.fixes.is_empty()) {
            page.note(sentence(&cost));
        }
    }
    for (position, fix) in entry.fixes.iter().enumerate() {
        let lead = if entry.advice.is_some() || position > 0 { "or " } else { "" };
        other_fix(page, entry, fix, lead);
    }
}

/// Each risk that most orders have, said once for all of `entries`.
pub fn general_risks(page: &mut Page, entries: &[TypeEntry]) {
    let advised =
        entries.iter().filter(|entry| entry.fixes.iter().all(|fix| fix.kind != FixKind::WhatIf));
    let advised: Vec<(&str, &Advice)> =
        advised.filter_map(|entry| Some((entry.name.as_str(), entry.advice.as_ref()?))).collect();
    let risks = advised.iter().flat_map(|(_, advice)| &advice.risks);
    if entries.len() > 1 {
        page.gap();
    }
    for risk in risks.filter(|risk| risk.kind.is_general()).unique_by(|risk| risk.kind as u8) {
        let has_it =
            |(_, advice): &&(&str, &Advice)| advice.risks.iter().any(|own| own.kind == risk.kind);
        let names: Vec<String> =
            advised.iter().filter(has_it).map(|(name, _)| page.name(name, 60)).collect();
        let lead = match names.len() {
            _ if entries.len() == 1 => "  Risk".to_owned(),
            count if count == advised.len() => "Risk in each new order".to_owned(),
            _ => format!("Risk in {}", some_of(names, 3)),
        };
        page.note(format!("{lead}: {}.", risk.detail));
    }
}

fn own_risks(page: &mut Page, risks: &[Risk]) {
    for risk in risks.iter().filter(|risk| !risk.kind.is_general()) {
        let tone = if risk.evidence.is_some() { Tone::Waste } else { Tone::Faint };
        page.say(tone, format!("  Risk: {}.", risk.detail));
    }
}

fn weight(page: &mut Page, entry: &TypeEntry, size: u64, allocated_size: u64, total: Option<u64>) {
    if let Some(alone) = phrases::allocated(entry, size, allocated_size) {
        page.line(format!("  {}", sentence(&alone)));
    }
    if let Some((bytes, objects)) = phrases::total_saved(entry, size, total) {
        page.line(format!("  It saves {bytes} in all, over {objects}."));
    }
}

fn reordering(page: &mut Page, entry: &TypeEntry, advice: &Advice, is_in_full: bool) {
    let lines = match advice.cache_lines_saved {
        0 => String::new(),
        saved => format!(", {} fewer", counted(saved, "cache line")),
    };
    let (edit, proof) = (sentence(&phrases::edit(advice, usize::MAX)), phrases::proof(advice));
    let sizes = format!("{} → {} bytes{lines}", entry.size, advice.size);
    page.say(Tone::Good, format!("{}: {sizes} ({proof}).", edit.trim_end_matches('.')));
    if let Some(rewrite) = &advice.declaration {
        page.verbatim(side_by_side(rewrite, advice, page.terminal.width, is_in_full));
    }
    phrases::scope_of(advice).for_each(|remark| page.line(format!("  {}", sentence(&remark))));
    if let Some(Allocation { advised_size: Some(allocated_size), total_bytes, .. }) =
        entry.allocation
    {
        weight(page, entry, advice.size, allocated_size, total_bytes.or(Some(advice.total_bytes)));
    }
    if let Some(sign) =
        entry.usage.as_ref().filter(|_| !entry.is_counted()).and_then(phrases::usage)
    {
        page.line(format!("  It may have many objects, since {sign}."));
    }
    consequences(page, &advice.knock_on, &advice.targets, &advice.assumes);
    own_risks(page, &advice.risks);
    if let Some(cautious) = &advice.cautious {
        page.say(Tone::Good, format!("  {}", sentence(&phrases::cautious(cautious))));
    }
}

fn other_fix(page: &mut Page, entry: &TypeEntry, fix: &Fix, lead: &str) {
    let sizes = match fix.size {
        size if size != entry.size => format!(": {} → {size} bytes", entry.size),
        size if fix.kind == FixKind::WhatIf => format!(": still {size} bytes"),
        _ => String::new(),
    };
    let tone = if fix.saving(entry.size) > 0 { Tone::Good } else { Tone::Waste };
    page.say(tone, sentence(&format!("{lead}{}{sizes}", phrases::fix(fix, usize::MAX))));
    if fix.kind == FixKind::WhatIf
        && let Some(advice) = &entry.advice
    {
        page.line(format!("  An order alone gives {}.", counted(advice.size, "byte")));
    }
    weight(page, entry, fix.size, fix.allocated_size, fix.total_bytes);
    consequences(page, &fix.knock_on, &fix.targets, &fix.assumes);
    own_risks(page, &fix.risks);
}

fn consequences(
    page: &mut Page,
    knock_on: &[Resized],
    targets: &[Resized],
    assumed: &[Assumption],
) {
    let short = |holder: &Resized| {
        resized(&Resized { name: page.name(&holder.name, 40), ..holder.clone() })
    };
    let (others, targets) =
        (some_of(knock_on.iter().map(short), 6), some_of(targets.iter().map(resized), usize::MAX));
    for (label, said) in [
        ("Types that hold it", others.as_str()),
        ("On other targets", &targets),
        ("This assumes", &phrases::assumptions(assumed, 4)),
    ] {
        if !said.is_empty() {
            page.line(format!("  {label}: {said}."));
        }
    }
}

/// Where the two do not fit, the advised declaration stands alone.
fn side_by_side(
    rewrite: &Rewrite,
    advice: &Advice,
    width: Option<usize>,
    is_in_full: bool,
) -> Vec<Vec<Cell>> {
    let moved: HashSet<&str> = advice.moves.iter().map(|step| step.member.as_str()).collect();
    let is_moved =
        |member: &Option<String>| member.as_deref().is_some_and(|name| moved.contains(name));
    let column = |lines: &[String], members: &[Option<String>], tone: Tone, sign: &str| {
        let is_kept = |at: usize| {
            let near = at.saturating_sub(2)..(at + 3).min(lines.len());
            is_in_full
                || lines.len() <= LONG_DECLARATION
                || members[at].is_none()
                || members[near].iter().any(is_moved)
        };
        let cell = |at: usize| {
            if is_moved(&members[at]) {
                Some(tone.of(format!("{sign} {}", lines[at])))
            } else if is_kept(at) {
                Some(plain(format!("  {}", lines[at])))
            } else {
                is_kept(at - 1).then(|| Tone::Faint.of("      …"))
            }
        };
        (0..lines.len()).filter_map(cell).collect::<Vec<Cell>>()
    };
    let old = column(&rewrite.old, &rewrite.old_members, Tone::Waste, "-");
    let new = column(&rewrite.new, &rewrite.new_members, Tone::Good, "+");
    let widest =
        |cells: &[Cell]| cells.iter().map(|cell| fit::width(cell.text())).max().unwrap_or(0);
    let left = widest(&old) + 2;
    if left + widest(&new) + 4 > width.unwrap_or(160) {
        return new.into_iter().map(|cell| vec![plain("  "), cell]).collect();
    }
    let row = |at: usize| {
        let [old, new] = [&old, &new].map(|side| side.get(at).cloned().unwrap_or_default());
        let gap = plain(" ".repeat(left - fit::width(old.text())));
        vec![plain("  "), old, gap, Tone::Faint.of("│ "), new]
    };
    (0..old.len().max(new.len())).map(row).collect()
}
