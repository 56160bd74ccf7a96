//! The page of the commands that list types.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::io::{Result, Write};

use super::advice;
use super::census::Census;
use super::document::{Banner, Document};
use super::index::{Index, Item, RankedEdit, Tab, Total, Treemap};
use super::line::Line;
use super::links::Links;
use super::listing::{Listing, total};
use super::sheet::Sheet;
use super::statics;
use crate::phrases::{allocator, counted, not_searched, noun, number, sentence};
use crate::query::{Findings, Group, Listed, SortedBy};
use crate::report::Terminal;
use crate::report::text::{self, Page, Tone, heading, named};
use crate::schema::{AllocatorKind, Head, Status, TypeEntry};

const DESCRIBED_AT_ONCE: usize = 512;
const HELD: &str = "It is here because a listed type holds it, and was not searched for savings.";

pub fn findings(out: &mut dyn Write, findings: &Findings) -> Result<()> {
    let (head, sorted_by) = (&findings.head, findings.sorted_by);
    let census = head.heap.as_ref().map(Census::new);
    let links = Links::new(head.inputs.iter().map(|input| &input.target));
    let document = Document::start(out, banner(findings), &text(findings), links)?;
    let (listing, savings) = (Listing::new(sorted_by), Vec::new());
    let mut writer =
        Writer { findings, document, listing, census, savings, bytes: 0, padding_bits: 0 };
    // Links are numbered in order, so one thread makes the sheets while others describe what follows.
    let (listed, mut ready) = (in_order(findings), Vec::new());
    for chunk in listed.chunks(DESCRIBED_AT_ONCE).chain([&[][..]]) {
        let mut next = Vec::new();
        rayon::in_place_scope(|scope| {
            scope.spawn(|_| next = chunk.iter().zip(findings.describe_all(chunk)).collect());
            ready.into_iter().try_for_each(|(listed, entry)| writer.add_listed(listed, &entry))
        })?;
        ready = next;
    }
    for entry in findings.held_entries() {
        writer.add_held(&entry)?;
    }
    writer.finish(head)
}

/// A census is listed by what all of a type's savings free, and not by what its order does. An audit
/// is listed by its column of totals, since its page can mark the risky rows.
fn in_order(findings: &Findings) -> Vec<Listed> {
    let mut listed = findings.listed.clone();
    let live = |listed: &Listed| findings.live.get(&listed.at);
    listed.sort_by_key(|listed| {
        let freed = live(listed).map(|live| (live.could_save_bytes, live.bytes));
        Reverse((freed, total(findings.sorted_by, listed)))
    });
    listed
}

/// What only the text has words for.
fn text(findings: &Findings) -> Page {
    if findings.head.heap.is_some() {
        return text::findings(text::census, findings, Terminal::PLAIN);
    }
    match findings.sorted_by {
        SortedBy::Verdict => return text::findings(text::verify, findings, Terminal::PLAIN),
        SortedBy::StaticBytes => return text::findings(text::statics, findings, Terminal::PLAIN),
        _ => {}
    }
    let mut page = Page::new(Terminal::PLAIN);
    named::named(&mut page, &findings.head, findings.details.show.is_hex);
    page
}

struct Writer<'a, 'out> {
    findings: &'a Findings<'a>,
    document: Document<'out>,
    listing: Listing,
    census: Option<Census<'a>>,
    /// Each with whether it is risky.
    savings: Vec<(bool, RankedEdit)>,
    /// Sums over the listed types.
    bytes: u64,
    padding_bits: u64,
}

impl Writer<'_, '_> {
    fn add_listed(&mut self, listed: &Listed, entry: &TypeEntry) -> Result<()> {
        let edit = advice::best_edit(entry, listed.leads_with_edit);
        let saved = edit.as_ref().map(|&(bytes, _)| bytes);
        let (bytes, wasted) = self.area(entry);
        let could_free = entry.live.as_ref().map(|live| live.could_save_bytes > 0);
        let links = &mut self.document.links;
        let item = Item {
            figures: Some(self.listing.figures(listed, entry, saved)),
            group: self.listing.group(listed),
            is_risky: listed.is_in(Group::Risky),
            can_shrink: could_free.unwrap_or(edit.is_some()),
            bytes,
            wasted,
            ..Item::new(entry, links)
        };
        self.bytes = self.bytes.saturating_add(bytes);
        self.padding_bits = self.padding_bits.saturating_add(entry.bits.padding());
        if let Some(((_, text), bytes @ 1..)) =
            edit.zip(total(self.findings.sorted_by, listed).or(saved))
        {
            let edit = RankedEdit { link: Some(item.number), subject: None, bytes, text };
            self.savings.push((item.is_risky, edit));
        }
        let mut sheet = Sheet::new(entry, self.findings.head.summary.cache_line, links);
        let measured = self.census.iter().flat_map(|census| census.headlines(&entry.name));
        let mut headlines: Vec<Line> = measured.collect();
        if headlines.is_empty() {
            headlines = advice::headlines(entry);
        }
        sheet.headlines.extend(headlines);
        sheet.change = advice::change(entry, self.census.as_ref(), links);
        self.document.add(item, sheet)
    }

    /// Its bytes on the treemap, and how many of them are hatched.
    fn area(&self, entry: &TypeEntry) -> (u64, u64) {
        if let Some((census, live)) = self.census.as_ref().zip(entry.live.as_ref()) {
            return (live.bytes, census.wasted(&entry.name, live));
        }
        // Without counts, each type weighs at least one object.
        let objects = entry.objects.max(u64::from(!self.findings.has_counts()));
        (entry.size.saturating_mul(objects), entry.bits.padding().saturating_mul(objects) / 8)
    }

    fn add_held(&mut self, entry: &TypeEntry) -> Result<()> {
        let item = Item::new(entry, &mut self.document.links);
        let mut sheet =
            Sheet::new(entry, self.findings.head.summary.cache_line, &mut self.document.links);
        sheet.headlines.push(Line::new(Tone::Faint, HELD));
        self.document.add(item, sheet)
    }

    fn finish(mut self, head: &Head) -> Result<()> {
        let (totals, treemap, savings) = match &self.census {
            Some(census) => {
                let savings =
                    census.ranked_savings(&head.inputs[0].target, &mut self.document.links);
                (census.totals(), census.treemap(self.bytes), savings)
            }
            None => {
                self.savings.sort_by_key(|&(is_risky, _)| is_risky);
                let savings = self.savings.into_iter().map(|(_, edit)| edit).collect();
                (totals(self.findings, self.padding_bits), by_folder(self.findings), savings)
            }
        };
        let maps_types =
            !matches!(self.findings.sorted_by, SortedBy::Verdict | SortedBy::StaticBytes);
        let statics = statics::tiles(head, &mut self.document.links);
        self.document.finish(Index {
            title: files(head),
            notes: notes(head),
            totals,
            treemap: (maps_types && self.bytes > 0 || self.census.is_some()).then_some(treemap),
            statics,
            savings,
            first_tab: (self.findings.sorted_by == SortedBy::Patterns).then_some(Tab::Layout),
            cache_line: self.findings.head.summary.cache_line,
            ..self.listing.index()
        })
    }
}

fn by_folder(findings: &Findings) -> Treemap {
    let caption = if findings.has_counts() {
        "An area is the bytes of the counted objects."
    } else {
        "An area is one object of each type, or its globals. A heap census has the real numbers."
    };
    Treemap { caption, waste: "padding", by_folder: true, others: Vec::new() }
}

fn files(head: &Head) -> String {
    head.heap.as_ref().map_or_else(|| heading::files(&head.inputs), |heap| heap.program.clone())
}

fn banner(findings: &Findings) -> Banner<'static> {
    let (head, passed) = (&findings.head, findings.details.passed);
    Banner {
        files: files(head),
        passed,
        badge: match findings.sorted_by {
            SortedBy::Saving => "Audit",
            SortedBy::FreedBytes => "Heap",
            SortedBy::StaticBytes => "Statics",
            SortedBy::Verdict if passed == Some(false) => "Verify failed",
            SortedBy::Verdict => "Verify passed",
            _ => "Layouts",
        },
        about: heading::built_with(head, " · "),
        damage: head.damage().cloned().collect(),
    }
}

fn totals(findings: &Findings, padding_bits: u64) -> Vec<Total> {
    let summary = &findings.head.summary;
    let total = |count: u64, singular: &str, rest: &str| Total {
        figure: number(count),
        caption: format!("{} {rest}", noun(count, singular)),
    };
    if let Some(passed) = findings.details.passed {
        let mismatches = counted(summary.count(Status::Mismatch), "layout");
        let caption = format!("with {mismatches} that the rules do not explain");
        let figure = if passed { "Passed" } else { "Failed" }.to_owned();
        return vec![Total { figure, caption }, total(summary.examined as u64, "type", "examined")];
    }
    if let Some(data) = summary.static_data.filter(|data| data.bytes > 0) {
        return vec![
            total(data.bytes, "byte", "of static data"),
            total(data.padding_bytes, "byte", "of padding in it"),
            total(data.saves_bytes, "byte", "that reordering frees"),
            total(summary.shrinkable as u64, "type", "with a smaller order"),
        ];
    }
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
        let hint = "--all lists them";
        notes.push(format!("Folded away: {folded} from the system and libraries. {hint}."));
    }
    let known =
        head.summary.allocators.iter().filter(|choice| choice.allocator != AllocatorKind::None);
    notes.extend(known.map(|choice| format!("Allocator: {}.", allocator(choice))));
    let of_inputs = BTreeSet::from_iter(head.inputs.iter().flat_map(|input| &input.notes));
    notes.extend(of_inputs.into_iter().map(|note| format!("Note: {note}.")));
    let notes = notes.into_iter().map(|note| Line::new(Tone::Faint, note));
    let warning = |warning| Line::new(Tone::Waste, format!("Warning: {warning}."));
    notes.chain(head.warnings.iter().map(warning)).collect()
}
