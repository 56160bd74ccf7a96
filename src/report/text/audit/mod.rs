//! The first screen: where the wasted bytes are, and what to change.

mod cache;
mod rows;

use super::{Page, ROWS, Tone, heading};
use crate::query::{Findings, Listed, Tier};
use crate::report::phrases::{self, number};
use crate::schema::{Status, TypeEntry};
use rows::Rows;

/// Rows for each section after the first.
const LATER_ROWS: usize = 5;
/// A longer name is not repeated in a command to try.
const QUOTED_NAME: usize = 60;

pub fn audit(page: &mut Page, findings: &Findings) {
    let summary = &findings.head.summary;
    heading::heading(page, &findings.head);
    page.line(format!("{}; {}", heading::reproduced(summary), phrases::savings(summary)));
    phrases::not_searched(summary).into_iter().for_each(|line| page.line(line));
    if findings.query.reports_cache {
        return cache::cache_report(page, findings);
    }
    let mut shown = Shown::default();
    for listed in findings.listed.chunk_by(|one, next| one.tier == next.tier) {
        section(page, findings, listed, &mut shown);
    }
    page.gap();
    if shown.has_totals {
        explain_totals(page, findings);
    }
    next_step(page, findings, shown.first.as_ref());
}

/// What the sections so far have put on the page.
#[derive(Default)]
struct Shown {
    rows: usize,
    first: Option<TypeEntry>,
    has_totals: bool,
}

/// `listed` are the types of one tier.
fn section(page: &mut Page, findings: &Findings, listed: &[Listed], shown: &mut Shown) {
    let (tier, is_cut) = (listed[0].tier, findings.query.top.is_none());
    let room = if is_cut { ROWS.saturating_sub(shown.rows).max(LATER_ROWS) } else { usize::MAX };
    let folds_repeats = is_cut && tier < Tier::Padded;
    let unfolded = listed.iter().filter(|listed| !(listed.is_repeat && folds_repeats));
    let entries = findings.describe_all(&unfolded.take(room).copied().collect::<Vec<_>>());
    let rows = Rows { entries: &entries, tier, folds_repeats };
    page.gap();
    if let Some(title) = title(tier) {
        page.say(Tone::Title, title);
    }
    page.table(rows.table());
    if listed.len() > entries.len() {
        let more = number(listed.len() - entries.len());
        page.say(Tone::Faint, format!(" … and {more} more (--top N lists more)"));
    }
    shown.has_totals |= rows.has_totals();
    shown.rows += entries.len();
    shown.first = shown.first.take().or(entries.into_iter().next());
}

fn title(tier: Tier) -> Option<&'static str> {
    match tier {
        Tier::Shrinks => None,
        Tier::ShrinksAtARisk => {
            Some("Smaller only by filling the cache line of an aligned member:")
        }
        Tier::HasFix => Some("Other fixes:"),
        Tier::Padded => Some("Padding with no advice:"),
        Tier::Tight => Some("No padding:"),
    }
}

fn explain_totals(page: &mut Page, findings: &Findings) {
    let objects = if findings.query.counts.is_some() {
        "the counted objects"
    } else {
        "global variables; --counts FILE gives other numbers"
    };
    page.say(Tone::Faint, format!("total is the bytes saved over {objects}."));
}

fn next_step(page: &mut Page, findings: &Findings, first: Option<&TypeEntry>) {
    let Some(entry) = first else {
        if findings.query.top != Some(0) {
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
