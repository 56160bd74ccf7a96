//! What would free a heap, what holds it, and what is left without a type.

use std::cmp::Reverse;

use super::page::plain;
use super::{Kind, Page, Table, Tone};
use crate::phrases::{
    below_peak, counted, heap_change, heap_risks, heap_saving, memory, memory_kind, number,
    observed, observed_edit, resident, share, some_of, typed_share,
};
use crate::query::Findings;
use crate::schema::{Heap, HeapAllocator, HeapSaving, Live, MemoryKind, OwnedBuffers, TypeEntry};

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
    parts(page, heap);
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
        owners(page, ["buffers", "owned by"], &heap.buffers, most.min(ROWS / 2), least);
        owners(page, ["untyped", "behind"], &heap.owners, most.min(ROWS / 2), least);
        untyped(page, heap, least);
        return;
    }
    for entry in &entries {
        page.gap();
        page.heading(page.name(&entry.name, 0));
        entry.live.iter().for_each(|live| members(page, live));
    }
}

fn title(page: &mut Page, findings: &Findings, heap: &Heap) {
    let (program, allocator) = (&heap.program, heap.allocator);
    let (live, blocks) = (memory(heap.live_bytes), counted(heap.blocks, "block"));
    let whole = format!("{} {}", memory(heap.resident_bytes), resident(heap));
    let collectable = heap.live_bytes - heap.garbage_bytes();
    let inferred = match heap.inferred_bytes * NEGLIGIBLE_PARTS / heap.live_bytes.max(1) {
        0 => String::new(),
        _ => format!(" ({} by inference)", share(heap.inferred_bytes, collectable)),
    };
    let walked = match heap.blocks {
        0 => "no live block was found".to_owned(),
        _ => {
            format!("{live} live in {blocks} ({allocator}), {} typed{inferred}", typed_share(heap))
        }
    };
    let unknown = [
        (heap.live_bytes - heap.typed_bytes - heap.garbage_bytes(), "untyped"),
        (heap.garbage_bytes(), "garbage"),
        (heap.resident(MemoryKind::OtherAnonymous), "not walked"),
    ];
    let unknown = unknown.into_iter().filter(|&(bytes, _)| bytes > heap.resident_bytes / 100);
    let unknown: String =
        unknown.map(|(bytes, what)| format!("; {} {what}", memory(bytes))).collect();
    page.heading(format!("{program}: {whole}; {walked}{unknown}"));
    if heap.reached_bytes > heap.live_bytes / 100 {
        let reached = memory(heap.reached_bytes);
        page.warn(format!(
            "{reached} of the live bytes lie outside the allocator. There, what no typed pointer \
                 reaches is missed, and a freed object counts while a pointer to it is left."
        ));
    }
    below_peak(heap).into_iter().for_each(|warning| page.warn(warning));
    for note in findings.head.inputs.iter().flat_map(|input| &input.notes) {
        page.note(format!("note: {note}"));
    }
    if let Some(damage) = findings.head.damage().next() {
        page.say(Tone::Bad, format!("this report is partial: {damage}"));
    }
}

fn parts(page: &mut Page, heap: &Heap) {
    let mut table =
        Table::new([(resident(heap), Kind::Number), ("share", Kind::Number), ("use", Kind::Prose)]);
    for part in heap.memory.iter().filter(|part| part.bytes > 0) {
        let unwritten = heap.live_bytes.saturating_sub(part.bytes);
        let remark = match part.kind {
            MemoryKind::Live if unwritten > heap.live_bytes / 20 => {
                format!(", whose other {} were never written", memory(unwritten))
            }
            _ => String::new(),
        };
        let (share, what) = (share(part.bytes, heap.resident_bytes), memory_kind(part.kind));
        table.row([memory(part.bytes), share, format!("{what}{remark}")].map(plain));
    }
    page.spaced_table(table);
}

fn savings_table(savings: &[&HeapSaving]) -> Table {
    let mut table =
        Table::new([("saves", Kind::Number), ("type", Kind::Name), ("change", Kind::Prose)]);
    for saving in savings {
        let (tone, or) = if saving.alternative { (Tone::Faint, "or ") } else { (Tone::Good, "") };
        let is_long = saving.edits.len() > 1;
        let change = if is_long {
            heap_change(saving) + &heap_risks(saving) + ":"
        } else {
            heap_saving(saving)
        };
        let name = saving.type_name.as_deref().unwrap_or("(a variable)");
        let bytes = tone.of(memory(saving.added_bytes()));
        table.row([bytes, plain(name), plain(format!("{or}{change}"))]);
        for edit in saving.edits.iter().filter(|_| is_long) {
            table.row([plain(""), plain(""), plain(format!("- {}", observed_edit(edit)))]);
        }
    }
    table
}

fn savings(page: &mut Page, heap: &Heap, is_whole: bool, most: usize, least: u64) {
    let alternatives: Vec<_> = heap.savings.iter().filter(|saving| saving.alternative).collect();
    let (mut shown, mut smaller) = (Vec::new(), 0);
    let safe = "Safe savings, after which each type holds every value that it does today";
    let safe = format!("{safe}: {}", memory(heap.safe_bytes));
    let questions = "Questions for you, which rest on this run alone, and what each would add:";
    for (is_safe, heading) in [(true, &*safe), (false, questions)] {
        let is_listed =
            |saving: &&HeapSaving| saving.safe == is_safe && (is_whole || !saving.alternative);
        let listed: Vec<&HeapSaving> = heap.savings.iter().filter(is_listed).collect();
        let large = listed.iter().copied().filter(|saving| saving.added_bytes() > least);
        let rows: Vec<&HeapSaving> = large.take(most).collect();
        if !rows.is_empty() {
            page.gap();
            page.line(heading);
            page.table(savings_table(&rows));
        }
        smaller += listed.len() - rows.len();
        shown.extend(rows);
    }
    left_out(page, smaller, "smaller saving");
    let total = heap.possible_bytes;
    page.gap();
    let found = match total {
        0 if heap.typed_bytes == 0 => {
            return page.line("Nothing has a type, so padscan could not look for savings.");
        }
        0 => format!("No saving was found in the {} that have a type.", memory(heap.typed_bytes)),
        _ => format!("Together they free about {}.", memory(total)),
    };
    page.line(match alternatives.len() {
        _ if is_whole => found,
        0 => format!("{found} --all searches the libraries' types too."),
        count => {
            let alternatives = counted(count, "alternative");
            format!("{found} --all adds {alternatives}, and the libraries' types.")
        }
    });
    if shown.iter().any(|saving| !saving.safe && !saving.edits.is_empty()) {
        page.note(
            "Values seen in one run are evidence, not proof: check what else the code can store.",
        );
        if !heap.exact_values {
            page.note("Ranges are rounded outwards; --show-values gives them exactly.");
        }
    }
}

fn left_out(page: &mut Page, count: usize, noun: &str) {
    if count > 0 {
        page.note(format!("… and {} (--all lists them)", counted(count, noun)));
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
    page.spaced_table(table);
}

fn owners(page: &mut Page, headings: [&str; 2], owners: &[OwnedBuffers], most: usize, least: u64) {
    let mut table = Table::new(headings.into_iter().zip([Kind::Number, Kind::Name]));
    for owned in owners.iter().filter(|owned| owned.bytes > least).take(most) {
        table.row([plain(memory(owned.bytes)), plain(&owned.owner)]);
    }
    page.spaced_table(table);
}

fn untyped(page: &mut Page, heap: &Heap, least: u64) {
    page.gap();
    if !heap.untyped.is_empty() {
        let groups = heap.untyped.iter();
        let sizes = groups.map(|one| format!("{} × {} B", number(one.blocks), number(one.size)));
        let bytes = memory(heap.live_bytes - heap.typed_bytes);
        page.line(format!("Untyped: {bytes}, in blocks of {}.", some_of(sizes, 4)));
    }
    if heap.unreached_bytes > 0 {
        let (bytes, blocks) =
            (memory(heap.unreached_bytes), counted(heap.unreached_blocks, "block"));
        match heap.allocator {
            HeapAllocator::Go => page.line(format!(
                "Garbage: {bytes} of that, in {blocks} that the collector has yet to free."
            )),
            _ => page.warn(format!(
                "Probably leaked: {bytes} of that, in {blocks} that nothing points to."
            )),
        }
    }
    if let Some(lead) = heap.leads.first().filter(|lead| lead.bytes > least) {
        let (pointer, bytes) = (&lead.pointer, memory(lead.bytes));
        page.line(format!(
            "A hint for {pointer} in padscan.toml would explain most: it leads to {bytes} of that. \
             --write-hints FILE proposes hints."
        ));
    }
    for conflict in heap.conflicts.iter().take(3) {
        let ([winner, other], blocks) = (&conflict.types, counted(conflict.blocks, "block"));
        let (winner, other) = (page.name(winner, 40), page.name(other, 40));
        page.warn(format!("Conflict: {blocks} counted as {winner}, and claimed as {other} too."));
    }
    if heap.conflicts.len() > 3 {
        let more = counted(heap.conflicts.len() - 3, "more conflict");
        page.note(format!("… and {more}, which --format json lists"));
    }
    if heap.rounding_bytes > 0 {
        page.note(format!("Rounding takes {} of the live bytes.", memory(heap.rounding_bytes)));
    }
}

/// What a saved census says of a type that is shown.
pub fn in_census(page: &mut Page, entry: &TypeEntry) {
    page.gap();
    let Some(live) = &entry.live else {
        return page.line("The census has no object of this name and size.");
    };
    let (objects, bytes) = (counted(live.objects, "object"), memory(live.bytes));
    page.line(format!("The census has {objects}, in {bytes}."));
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
    page.spaced_table(table);
}
