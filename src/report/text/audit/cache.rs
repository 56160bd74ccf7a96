//! `--cache-report`: the types whose members share or straddle cache lines.

use crate::phrases::place;
use crate::query::Findings;
use crate::report::text::{Page, ROWS, Tone, show};
use crate::schema::TypeEntry;

pub fn cache_report(page: &mut Page, findings: &Findings) {
    let shares = |entry: &TypeEntry| {
        entry.cache.as_ref().map_or((0, 0), |cache| (cache.shared.len(), cache.straddling.len()))
    };
    let mut entries: Vec<TypeEntry> =
        findings.entries().filter(|entry| shares(entry) != (0, 0)).collect();
    entries.sort_by_key(|entry| std::cmp::Reverse(shares(entry)));
    let most = findings.head.selection.top.unwrap_or(ROWS);
    for entry in entries.iter().take(most) {
        page.gap();
        page.heading(format!("{}  {}", page.name(&entry.name, 30), place(&entry.source)));
        show::cache(page, entry);
    }
    page.gap();
    if entries.is_empty() {
        page.say(
            Tone::Good,
            "No atomics or locks share a cache line, and no member straddles one.",
        );
    }
    page.more(entries.len().saturating_sub(most));
    page.note("Each object is taken to start on a cache line. Atomics and locks are told by their type's name, which is a heuristic.");
}
