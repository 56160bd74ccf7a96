//! The verdicts: counted, and spelled out where they are not a plain match.

use itertools::Itertools;

use super::page::plain;
use super::{Kind, Page, ROWS, Table, Tone, heading};
use crate::phrases::{self, counted, number, place};
use crate::query::{Depth, Findings};
use crate::schema::Status;

pub fn verify(page: &mut Page, findings: &Findings) {
    let (summary, selection) = (&findings.head.summary, &findings.head.selection);
    heading::heading(page, &findings.head);
    page.gap();
    let mut counts =
        Table::new([("types", Kind::Number), ("verdict", Kind::Word), ("", Kind::Prose)]);
    for (&status, &count) in &summary.verdicts {
        let kinds =
            summary.assumptions.iter().map(|(kind, count)| format!("{kind} {}", number(count)));
        let kinds = kinds.format(", ");
        let meaning = match status {
            Status::Match => "the rules reproduce every offset and the size",
            Status::Assumed => &format!("they do, given what debug info leaves out: {kinds}"),
            Status::Unpredicted => "the language or the target promises no layout",
            Status::Incomplete => "a type in it has no definition here",
            Status::Undecided => "the search for an explanation ran out of work",
            Status::Mismatch => "no source explains the layout, or the vtables",
        };
        counts.row([plain(number(count)), tone(status).of(status.name()), Tone::Faint.of(meaning)]);
    }
    page.table(counts);
    if !summary.vtables.is_empty() {
        let said = phrases::vtable_verdicts(&summary.vtables);
        page.gap();
        page.line(format!("Classes with vtables: {said}."));
    }

    let is_told = |status| !matches!(status, Status::Match | Status::Unpredicted);
    let sections = findings.listed.chunk_by(|a, b| a.status == b.status);
    for section in sections.filter(|section| is_told(section[0].status)) {
        let status = section[0].status;
        let most =
            selection.top.unwrap_or(if status == Status::Mismatch { ROWS } else { ROWS / 2 });
        let (shown, rest) = section.split_at(most.min(section.len()));
        let mut table =
            Table::new([(status.name(), Kind::Name), ("where", Kind::Path), ("why", Kind::Prose)]);
        for entry in findings.describe_to(Depth::Layout, shown) {
            let why = if status == Status::Assumed {
                phrases::assumptions(&entry.verdict.assumptions, 2)
            } else {
                phrases::verdict(&entry, 2)
            };
            let place = Tone::Faint.of(place(&entry.source));
            table.row([tone(status).of(&entry.name), place, plain(why)]);
        }
        page.spaced_table(table);
        page.more(rest.len());
    }
    page.gap();
    match summary.count(Status::Mismatch) {
        0 => page.say(Tone::Good, "No mismatch."),
        count => {
            page.say(Tone::Bad, format!("The rules do not explain {}.", counted(count, "layout")))
        }
    }
}

pub fn tone(status: Status) -> Tone {
    if status == Status::Mismatch { Tone::Bad } else { Tone::Plain }
}
