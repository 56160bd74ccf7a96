//! The first screen: where the wasted bytes are, and what to change.

mod cache;
mod rows;

use super::{Page, ROWS, Tone, heading};
use crate::advice::Tier;
use crate::phrases;
use crate::query::{Findings, Listed};
use crate::schema::{AllocatorKind, Status, TypeEntry};
use rows::{Row, Rows};

/// Rows for each section after the first.
const LATER_ROWS: usize = 5;
/// A longer name is not repeated in a command to try.
const QUOTED_NAME: usize = 60;

pub fn audit(page: &mut Page, findings: &Findings) {
    let summary = &findings.head.summary;
    heading::heading(page, &findings.head);
    page.line(format!("{}; {}", heading::reproduced(summary), phrases::savings(summary)));
    phrases::not_searched(summary).into_iter().for_each(|line| page.line(line));
    if findings.details.reports_cache {
        return cache::cache_report(page, findings);
    }
    let mut shown = Shown::default();
    let sections = sections(findings);
    // All at once, since one large struct can take as long as the rest.
    let wanted = sections.iter().flat_map(|section| &section.wanted).copied();
    let mut entries = findings.describe_all(&wanted.collect::<Vec<_>>()).into_iter();
    for section in sections {
        write_section(page, section, &mut entries, &mut shown);
    }
    page.gap();
    explain_columns(page, findings, &shown);
    next_step(page, findings, shown.first.as_ref());
}

/// What the sections so far have put on the page.
#[derive(Default)]
struct Shown {
    first: Option<TypeEntry>,
    has_totals: bool,
    has_savings: bool,
    /// A row stands where it does by a sign of how many objects it has.
    has_usages: bool,
}

/// The rows of one tier.
struct Section {
    tier: Tier,
    wanted: Vec<Listed>,
    folds_repeats: bool,
    /// Rows that there is no room for.
    more: usize,
}

fn sections(findings: &Findings) -> Vec<Section> {
    let (is_cut, mut rows) = (findings.head.selection.top.is_none(), 0);
    let section = |listed: &[Listed]| {
        let tier = listed[0].tier;
        let room = if is_cut { ROWS.saturating_sub(rows).max(LATER_ROWS) } else { usize::MAX };
        let folds_repeats = is_cut && tier <= Tier::HasFix;
        let mut wanted = listed.to_vec();
        wanted.retain(|listed| !(listed.is_repeat && folds_repeats));
        wanted.truncate(room);
        rows += wanted.len();
        let more = listed.len() - wanted.len();
        (!wanted.is_empty()).then_some(Section { tier, wanted, folds_repeats, more })
    };
    findings.listed.chunk_by(|one, next| one.tier == next.tier).filter_map(section).collect()
}

fn write_section(
    page: &mut Page,
    Section { tier, wanted, folds_repeats, more }: Section,
    entries: impl Iterator<Item = TypeEntry>,
    shown: &mut Shown,
) {
    let row = |(listed, entry)| Row { listed, entry };
    let rows: Vec<Row> = wanted.into_iter().zip(entries).map(row).collect();
    let table = Rows { rows: &rows, tier, folds_repeats };
    page.gap();
    if let Some(title) = phrases::tier(tier) {
        page.say(Tone::Title, format!("{title}:"));
    }
    page.table(table.table());
    page.more(more);
    shown.has_totals |= table.has_totals();
    shown.has_savings |= tier <= Tier::HasFix;
    shown.has_usages |= tier == Tier::Shrinks && rows.iter().any(|row| row.entry.usage.is_some());
    shown.first = shown.first.take().or(rows.into_iter().next().map(|row| row.entry));
}

fn explain_columns(page: &mut Page, findings: &Findings, shown: &Shown) {
    let has_counts = findings.has_counts();
    let known = findings.head.summary.allocators.iter();
    let known: Vec<String> = known
        .filter(|choice| choice.allocator != AllocatorKind::None)
        .map(phrases::allocator)
        .collect();
    if shown.has_savings && !known.is_empty() {
        page.say(
            Tone::Faint,
            "saves is for an object in an array or a holder, and heap for one allocated alone.",
        );
        page.say(
            Tone::Faint,
            format!("Allocator: {}; --allocator names another.", known.join(", ")),
        );
    }
    if shown.has_totals {
        let objects = if has_counts {
            "the counted objects, after the allocator's rounding"
        } else {
            "global variables"
        };
        page.say(Tone::Faint, format!("total is the bytes saved over {objects}."));
    }
    if shown.has_usages && !has_counts {
        page.say(Tone::Faint, "Types that seem to have many objects come first, by a heuristic; --counts FILE gives real numbers.");
    }
}

fn next_step(page: &mut Page, findings: &Findings, first: Option<&TypeEntry>) {
    let Some(entry) = first else {
        if findings.head.selection.top != Some(0) {
            let is_whole = findings.head.summary.count(Status::Incomplete) == 0;
            let padding = if is_whole { "padding" } else { "padding that is known" };
            page.say(Tone::Good, format!("No type has {padding}. --all lists every type."));
        }
        return;
    };
    let file = heading::argument(&findings.head);
    let name = if entry.name.len() > QUOTED_NAME {
        "TYPE".into()
    } else {
        shell_words::quote(&entry.name)
    };
    let suggest =
        if entry.advice.is_some() { "; `padscan suggest` writes the new declaration" } else { "" };
    page.say(Tone::Faint, format!("`padscan show {file} {name}` explains every byte{suggest}."));
}
