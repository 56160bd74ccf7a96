//! The page of the commands that list types.

use std::collections::BTreeSet;
use std::io::{Result, Write};

use super::advice;
use super::document::{Banner, Document};
use super::index::{Index, Item, Saving, Tab, Total, Treemap};
use super::links::Links;
use super::listing::Listing;
use super::sheet::{Line, Sheet};
use crate::query::{Findings, Purpose};
use crate::report::Terminal;
use crate::report::phrases::{counted, not_searched, noun, number, sentence, some_of};
use crate::report::text::{Page, Tone, heading, named};
use crate::schema::{Head, TypeEntry};

const HELD: &str = "It is here because a listed type holds it, and was not searched for savings.";

pub fn findings(out: &mut dyn Write, findings: &Findings) -> Result<()> {
    let (head, query) = (&findings.head, findings.query);
    let mut text = Page::new(Terminal::PLAIN);
    named::named(&mut text, head, query.show.is_hex);
    let links = Links::new(head.inputs.iter().map(|input| &input.target));
    let mut document = Document::start(out, banner(head, query.purpose), &text, links)?;
    let (mut listing, mut savings, mut padding) = (Listing::new(query), Vec::new(), 0u64);
    for (listed, entry) in findings.listed.iter().zip(findings.entries()) {
        let (links, edit) = (&mut document.links, advice::best_edit(&entry));
        // Without counts, each type weighs at least one object.
        let objects = entry.objects.max(u64::from(query.counts.is_none()));
        let saved = edit.as_ref().map(|&(bytes, _)| bytes);
        let total = saved.map(|bytes| total_saving(&entry, bytes, objects));
        let item = Item {
            figures: Some(listing.figures(&entry, saved, total)),
            group: listing.group(listed),
            can_shrink: edit.is_some(),
            bytes: entry.size.saturating_mul(objects),
            wasted: entry.bits.padding().saturating_mul(objects) / 8,
            ..Item::new(&entry, links)
        };
        padding = padding.saturating_add(entry.bits.padding());
        if let Some(((_, text), bytes @ 1..)) = edit.zip(total) {
            savings.push(Saving { link: item.number, bytes, text });
        }
        let mut sheet = Sheet::new(&entry, query.cache_line, links);
        sheet.headlines.extend(advice::headlines(&entry));
        sheet.change = advice::change(&entry, links);
        document.add(item, sheet)?;
    }
    for entry in findings.held_entries() {
        let item = Item::new(&entry, &mut document.links);
        let mut sheet = Sheet::new(&entry, query.cache_line, &mut document.links);
        sheet.headlines.push(Line::new(Tone::Faint, HELD));
        document.add(item, sheet)?;
    }
    let caption = if query.counts.is_some() {
        "An area is the bytes of the counted objects."
    } else {
        "An area is one object of each type, or its globals. padscan heap measures the real numbers."
    };
    document.finish(Index {
        title: heading::files(&head.inputs),
        notes: notes(head),
        totals: totals(head, padding),
        treemap: (!findings.listed.is_empty()).then_some(Treemap {
            caption,
            by_folder: true,
            others: Vec::new(),
        }),
        savings,
        first_tab: (query.purpose == Purpose::Show).then_some(Tab::Layout),
        cache_line: query.cache_line,
        ..listing.index()
    })
}

fn total_saving(entry: &TypeEntry, saved: u64, objects: u64) -> u64 {
    let own = saved.saturating_mul(objects);
    entry.advice.as_ref().map_or(own, |advice| advice.total_bytes.max(own))
}

fn banner(head: &Head, purpose: Purpose) -> Banner<'static> {
    let inputs = &head.inputs;
    let targets = BTreeSet::from_iter(inputs.iter().map(|input| input.target.clone()));
    let compilers = BTreeSet::from_iter(inputs.iter().flat_map(|input| input.compilers.clone()));
    let mut about = vec![some_of(targets, 3), some_of(compilers, 2)];
    about.retain(|fact| !fact.is_empty());
    Banner {
        files: heading::files(inputs),
        badge: match purpose {
            Purpose::Audit | Purpose::Suggest => "Audit",
            Purpose::Verify => "Verify",
            _ => "Layouts",
        },
        about: about.join(" · "),
        damage: head.damage().cloned().collect(),
    }
}

fn totals(head: &Head, padding_bits: u64) -> Vec<Total> {
    let summary = &head.summary;
    let total = |count: u64, singular: &str, rest: &str| Total {
        figure: number(count),
        caption: format!("{} {rest}", noun(count, singular)),
    };
    vec![
        total(summary.examined as u64, "type", "examined"),
        total(padding_bits / 8, "byte", "of padding"),
        total(summary.shrinkable as u64, "type", "with a smaller order"),
        total(summary.reclaimable_bytes, "byte", "saved in one of each"),
    ]
}

/// What to know about how the inputs were read, and what is left out.
pub fn notes(head: &Head) -> Vec<Line> {
    let mut notes = vec![sentence(&heading::reproduced(&head.summary))];
    notes.extend(not_searched(&head.summary).as_deref().map(sentence));
    if head.summary.folded > 0 {
        let folded = counted(head.summary.folded, "more type");
        notes.push(format!(
            "Folded away: {folded} from the system and libraries. --all lists them."
        ));
    }
    let of_inputs = BTreeSet::from_iter(head.inputs.iter().flat_map(|input| &input.notes));
    notes.extend(of_inputs.into_iter().map(|note| format!("Note: {note}.")));
    let notes = notes.into_iter().map(|note| Line::new(Tone::Faint, note));
    let warning = |warning| Line::new(Tone::Waste, format!("Warning: {warning}."));
    notes.chain(head.warnings.iter().map(warning)).collect()
}
