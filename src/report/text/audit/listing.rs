//! Groups of types in full, with a table for each kind of finding.

use std::cmp::Reverse;

use super::rows::{Basis, Row, full_table};
use crate::advice::Tier;
use crate::phrases::{self, counted, number, place, row_name};
use crate::query::{Depth, Findings, Group, Listed};
use crate::report::text::page::plain;
use crate::report::text::{Kind, Page, ROWS, Table, Tone};
use crate::schema::{NoAdvice, TypeEntry};

/// What one table is about.
#[derive(Clone, Copy, PartialEq)]
enum Subject {
    Shrinkable(Basis),
    Tier(Tier),
    Unsearched,
}

const LATER_TIERS: [Tier; 5] =
    [Tier::ShrinksAtARisk, Tier::Shared, Tier::LargeFuture, Tier::Padded, Tier::Tight];

pub fn listing(page: &mut Page, findings: &Findings) {
    let (selection, only) = (&findings.head.selection, findings.details.only);
    let subject = |listed: &Listed| match only {
        Some(Group::Unsearched) => Subject::Unsearched,
        _ if listed.is_in(Group::Shrinkable) => Subject::Shrinkable(Basis::of(findings, listed)),
        _ => Subject::Tier(listed.tier),
    };
    let most = selection.top.unwrap_or(if only.is_some() { 2 * ROWS } else { ROWS });
    let subjects =
        Basis::ALL.map(Subject::Shrinkable).into_iter().chain(LATER_TIERS.map(Subject::Tier));
    for wanted in subjects.chain([Subject::Unsearched]) {
        // One row stands for all the instances of a template, which one edit changes together.
        let folds_repeats = selection.top.is_none() && selection.types.is_empty();
        let is_wanted = |listed: &&Listed| {
            subject(listed) == wanted
                && !(folds_repeats && listed.is_repeat && listed.tier <= Tier::HasFix)
        };
        let mut listed: Vec<Listed> = findings.listed.iter().filter(is_wanted).copied().collect();
        if !listed.is_empty() {
            let more = listed.len().saturating_sub(most);
            page.gap();
            table(page, findings, wanted, &mut listed, most);
            page.more(more);
        }
    }
    if findings.listed.is_empty() && selection.top != Some(0) {
        page.gap();
        page.say(Tone::Good, "No type is in that group.");
    }
}

fn table(
    page: &mut Page,
    findings: &Findings,
    subject: Subject,
    listed: &mut [Listed],
    most: usize,
) {
    let (title, basis) = match subject {
        Subject::Shrinkable(basis) => (basis.title(findings).to_owned(), Some(basis)),
        Subject::Tier(tier) => {
            (format!("{}:", phrases::tier(tier)), (tier <= Tier::HasFix).then_some(Basis::Unknown))
        }
        Subject::Unsearched => ("No member order was searched for these:".to_owned(), None),
    };
    if let Some(basis) = basis {
        listed.sort_by_key(|listed| Reverse(basis.figure(listed)));
    }
    let rows = Row::describe(findings, &listed[..most.min(listed.len())], Depth::Full);
    page.heading(title);
    page.table(match basis {
        Some(basis) => full_table(basis, &rows),
        None => without_advice(&rows, subject == Subject::Unsearched),
    });
}

fn without_advice(rows: &[Row], gives_every_reason: bool) -> Table {
    let mut table = Table::new([
        ("padding", Kind::Number),
        ("size", Kind::Number),
        ("type", Kind::Name),
        ("where", Kind::Path),
        ("note", Kind::Prose),
    ]);
    for Row { listed, entry, .. } in rows {
        let reason = entry.no_advice.filter(|_| gives_every_reason).map(phrases::no_advice);
        let mut notes = Vec::from_iter(reason.map(str::to_owned).or_else(|| note(entry)));
        if listed.pads > 0 {
            notes.push(format!("also pads {}", counted(listed.pads, "containing type")));
        }
        table.row([
            Tone::Waste.of(phrases::padding(entry.bits.padding())),
            plain(number(entry.size)),
            Tone::Title.of(row_name(&entry.name)),
            Tone::Faint.of(place(&entry.source)),
            plain(notes.join("; ")),
        ]);
    }
    table
}

fn note(entry: &TypeEntry) -> Option<String> {
    let bits = &entry.bits;
    // Most Rust types have this reason, so it says nothing about one of them.
    let is_news = |reason: &NoAdvice| !reason.was_searched() && *reason != NoAdvice::CompilerOrders;
    if let Some(largest) = entry.future.as_ref().and_then(|future| future.chain.last()) {
        let size = counted(largest.size, "byte");
        Some(format!("its largest local is {}, of {size}", largest.member))
    } else if let Some(reason) = entry.no_advice.filter(is_news) {
        Some(phrases::no_advice(reason).to_owned())
    } else if bits.nested_padding > bits.own_padding.max(bits.inherited_padding) {
        let worst = entry.parts.iter().max_by_key(|part| part.padding_bits)?;
        (worst.padding_bits > 0).then(|| format!("most is inside {}", worst.name))
    } else if bits.inherited_padding > bits.own_padding {
        Some("most is inside a base".to_owned())
    } else {
        (!entry.tail_reuse.is_empty()).then(|| "it reuses tail padding".to_owned())
    }
}
