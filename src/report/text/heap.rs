//! What would free a heap, what holds it, and what is left without a type.

use std::cmp::Reverse;

use super::page::plain;
use super::{Kind, Page, Table, Tone};
use crate::phrases::{
    counted, heap_change, heap_saving, memory, number, observed, observed_edit, share, some_of,
};
use crate::query::Findings;
use crate::schema::{Heap, HeapAllocator, HeapSaving, Live, TypeEntry};

/// Rows of each table, without `--top` or `--all`.
const ROWS: usize = 10;
/// Without `--all`, what is less than one part in this many of the heap is left out.
const NEGLIGIBLE_PARTS: u64 = 1000;

pub fn census(page: &mut Page, findings: &Findings) {
    let (selection, Some(heap)) = (&findings.head.selection, &findings.head.heap) else { return };
    let is_whole = selection.all || !selection.types.is_empty();
    let most = selection.top.unwrap_or(if is_whole { usize::MAX } else { ROWS });
    let least = if is_whole { 0 } else { heap.live_bytes / NEGLIGIBLE_PARTS };
    title(page, findings, heap);
    savings(page, heap, is_whole, most, least);

    let mut listed = findings.listed.clone();
    listed.sort_by_key(|listed| {
        let live = &findings.live[&listed.at];
        Reverse(live.bytes + live.owned_bytes)
    });
    let entries = findings.describe_all(&listed[..most.min(listed.len())]);
    holders(page, &entries);
    left_out(page, listed.len() - entries.len(), "more type");
    if selection.types.is_empty() {
        buffers(page, heap, most.min(ROWS / 2), least);
        untyped(page, heap, least);
        return;
    }
    for entry in &entries {
        page.gap();
        page.say(Tone::Title, page.name(&entry.name, 0));
        entry.live.iter().for_each(|live| members(page, live));
    }
}

fn title(page: &mut Page, findings: &Findings, heap: &Heap) {
    let (program, allocator) = (&heap.program, heap.allocator.name());
    let (live, blocks) = (memory(heap.live_bytes), counted(heap.blocks, "block"));
    let typed = share(heap.typed_bytes, heap.live_bytes);
    let inferred = match heap.inferred_bytes * NEGLIGIBLE_PARTS / heap.live_bytes.max(1) {
        0 => String::new(),
        _ => format!(" ({} by inference)", share(heap.inferred_bytes, heap.live_bytes)),
    };
    let is_reached = heap.allocator != HeapAllocator::Glibc;
    let title = if is_reached {
        format!(
            "{program}: {live} reached from its variables, in {blocks} (allocator: {allocator})"
        )
    } else {
        format!("{program}: {live} live in {blocks} ({allocator}), {typed} typed{inferred}")
    };
    page.say(Tone::Title, title);
    if is_reached || heap.reached_bytes > heap.live_bytes / NEGLIGIBLE_PARTS {
        let reached = memory(heap.reached_bytes);
        page.say(
            Tone::Waste,
            format!(
                "{reached} lie outside glibc's heap. There, what no typed pointer reaches is \
                 missed, and a freed object counts while a pointer to it is left."
            ),
        );
    }
    for note in findings.head.inputs.iter().flat_map(|input| &input.notes) {
        page.say(Tone::Faint, format!("note: {note}"));
    }
    if let Some(damage) = findings.head.damage().next() {
        page.say(Tone::Bad, format!("this report is partial: {damage}"));
    }
}

fn savings(page: &mut Page, heap: &Heap, is_whole: bool, most: usize, least: u64) {
    let (alternatives, best): (Vec<_>, Vec<_>) =
        heap.savings.iter().partition(|saving| saving.alternative);
    let listed = if is_whole { heap.savings.iter().collect() } else { best.clone() };
    let shown: Vec<&HeapSaving> =
        listed.iter().copied().filter(|saving| saving.bytes > least).take(most).collect();
    let mut table =
        Table::new([("saves", Kind::Number), ("type", Kind::Name), ("change", Kind::Prose)]);
    for saving in &shown {
        let (tone, or) = if saving.alternative { (Tone::Faint, "or ") } else { (Tone::Good, "") };
        let is_long = saving.edits.len() > 1;
        let change = if is_long { heap_change(saving) + ":" } else { heap_saving(saving) };
        let name = saving.type_name.as_deref().unwrap_or("(a variable)");
        table.row([tone.of(memory(saving.bytes)), plain(name), plain(format!("{or}{change}"))]);
        for edit in saving.edits.iter().filter(|_| is_long) {
            table.row([plain(""), plain(""), plain(format!("- {}", observed_edit(edit)))]);
        }
    }
    page.gap();
    page.table(table);
    left_out(page, listed.len() - shown.len(), "smaller saving");
    let total: u64 = best.iter().map(|saving| saving.bytes).sum();
    page.gap();
    let found = match total {
        0 => "No saving was found.".to_owned(),
        _ => format!("Together they free about {}.", memory(total)),
    };
    page.line(match alternatives.len() {
        _ if is_whole => found,
        0 => format!("{found} --all searches the libraries' types too."),
        count => format!(
            "{found} --all adds {}, and the libraries' types.",
            counted(count, "alternative")
        ),
    });
    if shown.iter().any(|saving| !saving.edits.is_empty()) {
        page.say(
            Tone::Faint,
            "Values seen in one run are evidence, not proof: check what else the code can store.",
        );
    }
}

fn left_out(page: &mut Page, count: usize, noun: &str) {
    if count > 0 {
        page.say(Tone::Faint, format!("… and {} (--all lists them)", counted(count, noun)));
    }
}

fn unless_zero(figure: u64, spell: fn(u64) -> String) -> String {
    if figure == 0 { String::new() } else { spell(figure) }
}

fn holders(page: &mut Page, entries: &[TypeEntry]) {
    let figures =
        ["holds", "buffers", "objects", "inferred", "size"].map(|heading| (heading, Kind::Number));
    let mut table = Table::new(figures.into_iter().chain([("type", Kind::Name)]));
    for (entry, live) in entries.iter().filter_map(|entry| Some((entry, entry.live.as_ref()?))) {
        table.row([
            plain(memory(live.bytes)),
            plain(unless_zero(live.owned_bytes, memory)),
            plain(number(live.objects)),
            Tone::Waste.of(unless_zero(live.inferred, number)),
            plain(number(entry.size)),
            plain(&entry.name),
        ]);
    }
    page.gap();
    page.table(table);
}

fn buffers(page: &mut Page, heap: &Heap, most: usize, least: u64) {
    let mut table = Table::new([("buffers", Kind::Number), ("owned by", Kind::Name)]);
    for buffers in heap.buffers.iter().filter(|buffers| buffers.bytes > least).take(most) {
        table.row([plain(memory(buffers.bytes)), plain(&buffers.owner)]);
    }
    page.gap();
    page.table(table);
}

fn untyped(page: &mut Page, heap: &Heap, least: u64) {
    page.gap();
    if !heap.untyped.is_empty() {
        let sizes = heap
            .untyped
            .iter()
            .map(|group| format!("{} × {} B", number(group.blocks), number(group.size)));
        let bytes = memory(heap.live_bytes - heap.typed_bytes);
        page.line(format!("Untyped: {bytes}, in blocks of {}.", some_of(sizes, 4)));
    }
    if let Some(lead) = heap.leads.first().filter(|lead| lead.bytes > least) {
        let (pointer, bytes) = (&lead.pointer, memory(lead.bytes));
        page.line(format!(
            "A hint for {pointer} in padscan.toml would explain most: it leads to {bytes} of that."
        ));
    }
    for conflict in heap.conflicts.iter().take(3) {
        let ([winner, other], blocks) = (&conflict.types, counted(conflict.blocks, "block"));
        let (winner, other) = (page.name(winner, 40), page.name(other, 40));
        page.say(
            Tone::Waste,
            format!("Conflict: {blocks} counted as {winner}, and claimed as {other} too."),
        );
    }
    if heap.conflicts.len() > 3 {
        page.say(
            Tone::Faint,
            format!(
                "… and {}, which --format json lists",
                counted(heap.conflicts.len() - 3, "more conflict")
            ),
        );
    }
    if heap.free_bytes + heap.rounding_bytes > 0 {
        let (rounding, free) = (memory(heap.rounding_bytes), memory(heap.free_bytes));
        page.say(Tone::Faint, format!("Rounding takes {rounding} of the live bytes, and the allocator holds {free} more that is free."));
    }
}

/// What a saved census says of a type that is shown.
pub fn in_census(page: &mut Page, entry: &TypeEntry) {
    page.gap();
    let Some(live) = &entry.live else {
        return page.line("The census has no object of this name and size.");
    };
    page.line(format!(
        "The census has {}, in {}.",
        counted(live.objects, "object"),
        memory(live.bytes)
    ));
    members(page, live);
}

/// What each member of a type was seen to hold.
fn members(page: &mut Page, live: &Live) {
    let mut table = Table::new([
        ("member", Kind::Name),
        ("samples", Kind::Number),
        ("buffers", Kind::Number),
        ("seen on the heap", Kind::Prose),
    ]);
    for member in &live.members {
        table.row([
            plain(&member.name),
            plain(unless_zero(member.samples, number)),
            plain(unless_zero(member.owned_bytes, memory)),
            plain(observed(member)),
        ]);
    }
    page.gap();
    page.table(table);
}
