//! Types as one table, in the order that was asked for.

use super::page::plain;
use super::{Kind, Page, ROWS, Table, Tone, heading};
use crate::phrases::{number, padding, place, some_of};
use crate::query::{Depth, Findings};

pub fn list(page: &mut Page, findings: &Findings) {
    heading::heading(page, &findings.head);
    page.gap();
    let selection = &findings.head.selection;
    let most = selection.top.unwrap_or(if selection.all { usize::MAX } else { 2 * ROWS });
    let (shown, rest) = findings.listed.split_at(most.min(findings.listed.len()));
    let mut table = Table::new([
        ("size", Kind::Number),
        ("padding", Kind::Number),
        ("holes", Kind::Number),
        ("saves", Kind::Number),
        ("type", Kind::Name),
        ("where", Kind::Path),
        ("through", Kind::Prose),
    ]);
    for (listed, entry) in shown.iter().zip(findings.describe_to(Depth::Layout, shown)) {
        let saves = (listed.saved > 0).then(|| listed.saved.to_string());
        table.row([
            plain(entry.size),
            Tone::Waste.of(padding(entry.bits.padding())),
            plain(entry.holes.len()),
            Tone::Good.of(saves.unwrap_or_default()),
            Tone::Title.of(&entry.name),
            Tone::Faint.of(place(&entry.source)),
            plain(some_of(entry.through, 6)),
        ]);
    }
    page.table(table);
    if !rest.is_empty() {
        let more = number(rest.len());
        page.note(format!(" … and {more} more (--top N or --all lists more)"));
    } else if findings.listed.is_empty() && findings.head.selection.top != Some(0) {
        page.line("No type passes the filters.");
    }
}
