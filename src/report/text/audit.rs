//! The first screen: where the wasted bytes are, and what to change.

use super::page::{Cell, plain};
use super::{Kind, Page, ROWS, Table, Tone, heading, show};
use crate::query::{Findings, Listed, Tier};
use crate::report::phrases::{self, counted, number, place};
use crate::schema::{Status, TypeEntry};

/// Rows for each section after the first.
const LATER_ROWS: usize = 5;

pub fn audit(page: &mut Page, findings: &Findings) {
    let (summary, query) = (&findings.head.summary, findings.query);
    heading::heading(page, &findings.head);
    let saving = match summary.shrinkable {
        0 => "no member order is smaller".to_owned(),
        count => format!(
            "{} can shrink, by {} in all",
            counted(count, "type"),
            counted(summary.reclaimable_bytes, "byte")
        ),
    };
    page.line(format!("{}; {saving}", heading::reproduced(summary)));
    if query.reports_cache {
        return cache_report(page, findings);
    }
    let (mut shown, mut first, mut has_totals) = (0, None, false);
    for section in findings.listed.chunk_by(|a, b| a.tier == b.tier) {
        let rows = if query.top.is_some() {
            usize::MAX
        } else {
            ROWS.saturating_sub(shown).max(LATER_ROWS)
        };
        let folds_repeats = query.top.is_none() && section[0].tier < Tier::Padded;
        let listed = section.iter().filter(|it| !(it.is_repeat && folds_repeats)).take(rows);
        let entries: Vec<TypeEntry> =
            findings.describe_all(&listed.copied().collect::<Vec<Listed>>());
        page.gap();
        match section[0].tier {
            Tier::Shrinks => {}
            Tier::ShrinksAtARisk => page
                .say(Tone::Title, "Smaller only by filling the cache line of an aligned member:"),
            Tier::HasFix => page.say(Tone::Title, "Other fixes:"),
            Tier::Padded => {
                page.say(Tone::Title, "Padding that reordering the type does not remove:")
            }
            Tier::Tight => page.say(Tone::Title, "No padding:"),
        }
        let table = table(&entries, section[0].tier, folds_repeats);
        has_totals |= table.filled_columns().contains(&0);
        page.table(table);
        if section.len() > entries.len() {
            page.say(
                Tone::Faint,
                format!(
                    " … and {} more (--top N lists more)",
                    number(section.len() - entries.len())
                ),
            );
        }
        shown += entries.len();
        first = first.or(entries.into_iter().next());
    }
    page.gap();
    if has_totals {
        let objects = if query.counts.is_some() {
            "the counted objects"
        } else {
            "global variables; --counts FILE gives other numbers"
        };
        page.say(Tone::Faint, format!("total is the bytes saved over {objects}."));
    }
    let file = heading::argument(&findings.head);
    match first {
        Some(entry) => {
            let name =
                if entry.name.len() > 60 { "TYPE".into() } else { shell_words::quote(&entry.name) };
            let suggest = if entry.advice.is_some() {
                "; `padscan suggest` writes the new declaration"
            } else {
                ""
            };
            page.say(
                Tone::Faint,
                format!("`padscan show {file} {name}` explains every byte{suggest}."),
            );
        }
        None if query.top == Some(0) => {}
        None => page.say(Tone::Good, "No type has padding. --all lists every type."),
    }
}

fn table(entries: &[TypeEntry], tier: Tier, counts_instances: bool) -> Table {
    let number = Kind::Number;
    let mut table = Table::new([
        ("total", number),
        ("saves", number),
        ("size", number),
        ("padding", number),
        ("type", Kind::Name),
        ("where", Kind::Path),
        (if tier < Tier::Padded { "change" } else { "note" }, Kind::Prose),
    ]);
    let has_totals = entries.iter().any(|it| {
        it.advice.as_ref().is_some_and(|advice| advice.total_bytes > it.size - advice.size)
    });
    table.rows.extend(entries.iter().map(|entry| row(entry, has_totals, counts_instances)));
    table
}

fn row(entry: &TypeEntry, has_totals: bool, counts_instances: bool) -> Vec<Cell> {
    let (mut total, mut remarks) = (String::new(), Vec::new());
    let fix = entry.fixes.iter().max_by_key(|fix| fix.saving(entry.size));
    let (saves, change) = match (&entry.advice, fix) {
        (Some(advice), _) => {
            total = if has_totals && advice.total_bytes > 0 {
                number(advice.total_bytes)
            } else {
                total
            };
            let shrunk = advice.knock_on.iter().filter(|it| it.new_size < it.old_size).count();
            remarks.extend(
                (advice.other_instances > 0 && counts_instances)
                    .then(|| counted(advice.other_instances + 1, "instance")),
            );
            remarks
                .extend((shrunk > 0).then(|| format!("also shrinks {}", counted(shrunk, "type"))));
            remarks.extend(
                (shrunk < advice.knock_on.len())
                    .then(|| format!("GROWS {}", counted(advice.knock_on.len() - shrunk, "type"))),
            );
            remarks.extend(
                (advice.cache_lines_saved > 0)
                    .then(|| format!("saves {}", counted(advice.cache_lines_saved, "cache line"))),
            );
            ((entry.size - advice.size).to_string(), phrases::edit(advice, 2))
        }
        (None, Some(fix)) => (fix.saving(entry.size).to_string(), fix.detail.clone()),
        (None, None) => (String::new(), why_no_advice(entry)),
    };
    if !entry.tail_reuse.is_empty() {
        remarks.push("reuses tail padding".to_owned());
    }
    let change = match (change.is_empty(), remarks.join(", ")) {
        (_, remarks) if remarks.is_empty() => change,
        (true, remarks) => remarks,
        (false, remarks) => format!("{change} ({remarks})"),
    };
    let padding = Tone::Waste.of(phrases::bytes_and_bits(entry.bits.padding()));
    vec![
        Tone::Good.of(total),
        Tone::Good.of(saves),
        plain(entry.size),
        padding,
        Tone::Title.of(&entry.name),
        Tone::Faint.of(place(&entry.source)),
        plain(change),
    ]
}

fn why_no_advice(entry: &TypeEntry) -> String {
    let bits = &entry.bits;
    match entry.verdict.status {
        Status::Mismatch => "the rules do not explain its layout".to_owned(),
        Status::Incomplete => "a type in it has no definition".to_owned(),
        _ if entry.verdict.assumptions.iter().any(|it| it.kind == "unnamed_bit_field") => {
            "it seems to reserve bits".to_owned()
        }
        _ if bits.nested_padding > bits.own_padding.max(bits.inherited_padding) => {
            let worst = entry
                .parts
                .iter()
                .max_by_key(|part| part.padding_bits)
                .filter(|it| it.padding_bits > 0);
            worst.map(|part| format!("most is inside {}", part.name)).unwrap_or_default()
        }
        _ if bits.inherited_padding > bits.own_padding => "most is inside a base".to_owned(),
        _ => String::new(),
    }
}

fn cache_report(page: &mut Page, findings: &Findings) {
    let shares = |entry: &TypeEntry| {
        entry.cache.as_ref().map_or((0, 0), |it| (it.shared.len(), it.straddling.len()))
    };
    let mut entries: Vec<TypeEntry> =
        findings.entries().filter(|it| shares(it) != (0, 0)).collect();
    entries.sort_by_key(|entry| std::cmp::Reverse(shares(entry)));
    let most = findings.query.top.unwrap_or(ROWS);
    for entry in entries.iter().take(most) {
        page.gap();
        page.say(Tone::Title, format!("{}  {}", page.name(&entry.name, 30), place(&entry.source)));
        show::cache(page, entry);
    }
    page.gap();
    match entries.len() {
        0 => page.say(
            Tone::Good,
            "No atomics or locks share a cache line, and no member straddles one.",
        ),
        count if count > most => page
            .say(Tone::Faint, format!("… and {} more (--top N lists more)", number(count - most))),
        _ => {}
    }
    page.say(Tone::Faint, "Each object is taken to start on a cache line. Atomics and locks are told by their type's name, which is a heuristic.");
}
