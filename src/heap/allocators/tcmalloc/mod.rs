//! The tcmalloc of gperftools.
//!
//! A radix tree maps each page to its span, which is one large block or a run of equal slots with
//! a list of the free ones. The slots that wait in a thread's cache or in a transfer cache count as
//! used there, and are taken away afterwards.

use super::{Check, Search, Walk, mark_free};
use crate::heap::blocks::Rounding;
use crate::heap::process::Memory;
use crate::heap::ranges::Ranges;
use crate::schema::AllocatorKind;

const PAGE: u64 = 8192;
const LEAF_ENTRIES: u64 = 1 << 18;
const MAX_SLOTS: u64 = 1 << 16;

// Offsets in a span, which starts with its first page and its number of pages.
const SPAN_FREE_LIST: u64 = 32;
/// The used slots in 16 bits, the size class in 8, and 2 that are zero while it is in use.
const SPAN_BITS: u64 = 40;

// A thread has a list for each size class.
const THREAD_LIST_BYTES: u64 = 32;
const THREAD_LIST_LENGTH: u64 = 8;
const THREAD_LIST_SIZE: u64 = 24;

// Each size class has a transfer cache, with batches of slots that are each a head and a tail.
const TRANSFER_BYTES: u64 = 1216;
const TRANSFER_CLASS: u64 = 8;
const TRANSFER_BATCHES: u64 = 128;
const TRANSFER_COUNT: u64 = 1152;
const MAX_BATCHES: u64 = 64;

pub fn walk(search: &Search) -> Option<Walk> {
    let (memory, sizes) = (search.memory, size_classes(search)?);
    let page_in =
        |(position, span): (u64, u64)| position.wrapping_sub(memory.field(span, 0)) % LEAF_ENTRIES;
    let pages_of = |span: u64| {
        Some(memory.field(span, 8))
            .filter(|&pages| pages < 1 << 32 && memory.field(span, 0) < 1 << 35)
    };
    // A freed span leaves stale entries behind, so only the spans' first pages can speak for a leaf.
    let spans_in = |leaf: u64| {
        let entries = search.entries(leaf, LEAF_ENTRIES);
        entries.filter(|&entry| {
            page_in(entry) == 0
                && pages_of(entry.1) > Some(0)
                && memory.span(memory.field(entry.1, 0) * PAGE).is_some()
        })
    };
    let is_leaf = |&leaf: &u64| {
        let is_record =
            |(_, span): (u64, u64)| span.is_multiple_of(8) && memory.anonymous.contains(span);
        memory.get(leaf, LEAF_ENTRIES * 8).is_some()
            && Search::is_convincing(search.entries(leaf, LEAF_ENTRIES).map(is_record))
    };
    let mut spans: Vec<u64> = Vec::new();
    let rounding = Rounding::Classes { sizes: sizes[1..].to_vec(), page: PAGE };
    let mut walk = Walk::new(AllocatorKind::Tcmalloc, rounding);
    for leaf in search.static_targets(8).into_iter().filter(is_leaf) {
        let known = spans.len();
        spans.extend(spans_in(leaf).map(|(_, span)| span));
        walk.owned.extend((spans.len() > known).then_some(leaf..leaf + LEAF_ENTRIES * 8));
    }
    spans.sort_by_key(|&span| memory.field(span, 0));
    spans.dedup();
    spans.first()?;

    let (mut check, mut heap) = (Check::default(), Vec::new());
    for &span in &spans {
        let (start, bytes) = (memory.field(span, 0) * PAGE, memory.field(span, 8) * PAGE);
        let bits = memory.field(span, SPAN_BITS);
        walk.own_record(span);
        heap.push(start..start + bytes);
        match (bits >> 24 & 3, sizes.get((bits >> 16 & 0xff) as usize)) {
            (0, Some(0)) => _ = walk.add_slots(start, bytes, 1, |_| true),
            (0, Some(&size)) if bytes / size <= MAX_SLOTS => {
                let mut is_free = vec![false; (bytes / size) as usize];
                let head = memory.field(span, SPAN_FREE_LIST);
                let free = mark_free(memory, head, start, size, &mut is_free);
                check.note(free.is_some_and(|free| free + (bits & 0xffff) == bytes / size));
                walk.add_slots(start, size, bytes / size, |slot| !is_free[slot as usize]);
            }
            (0, _) => check.note(false),
            _ => walk.free_bytes += bytes,
        }
    }
    // The threads' caches are cut from the same mappings as the spans' records.
    let mappings =
        walk.owned.iter().filter_map(|record| Some(memory.span(record.start)?.addresses()));
    let records = memory.anonymous.intersection(&mappings.collect());
    let records = records.without(&heap.iter().cloned().collect());
    walk.owned.append(&mut heap);
    walk.sort();
    let (threads, transfers) = (thread_caches(memory, &records, &sizes), transfer_caches(search));
    let (Some(transfers), false) = (transfers, threads.is_empty()) else {
        return Some(Walk::unsupported(walk.kind, "its caches were not found"));
    };
    let mut cached = Vec::new();
    let listed = |head| walk.linked_blocks(memory, head).take(MAX_SLOTS as usize);
    for class in 1..sizes.len() as u64 {
        for list in threads.iter().map(|lists| lists + class * THREAD_LIST_BYTES) {
            let found =
                listed(memory.field(list, 0)).inspect(|&block| cached.push(block)).count() as u64;
            check.note(found == memory.small_field(list, THREAD_LIST_LENGTH, 4));
        }
        let cache = transfers + class * TRANSFER_BYTES;
        for batch in 0..memory.small_field(cache, TRANSFER_COUNT, 4).min(MAX_BATCHES) {
            cached.extend(listed(memory.field(cache, TRANSFER_BATCHES + 16 * batch)));
        }
    }
    walk.owned
        .extend(threads.iter().map(|&lists| lists..lists + sizes.len() as u64 * THREAD_LIST_BYTES));
    walk.remove(cached);
    Some(walk.checked(check, 2 * search.thread_pointers.len(), "spans and lists"))
}

/// The size of each class, in 32 bits. Class zero stands for a large block.
fn size_classes(search: &Search) -> Option<Vec<u64>> {
    let table = |start: u64| {
        let size = |class: u64| search.memory.small_field(start, 4 * class, 4);
        let count = (1..256)
            .take_while(|&class| size(class) > size(class - 1) && size(class) <= 256 << 10)
            .count();
        let sizes: Vec<u64> = (0..=count as u64).map(size).collect();
        (count >= 40 && sizes[..3] == [0, 8, 16] && sizes[count] == 256 << 10).then_some(sizes)
    };
    search.static_words().find_map(|(at, word)| match (word as u32, word >> 32) {
        (0, 8) => table(at),
        (8, 16) => table(at - 4),
        _ => None,
    })
}

/// The address of each thread's array of lists.
fn thread_caches(memory: &Memory, records: &Ranges, sizes: &[u64]) -> Vec<u64> {
    let has_sizes = |&lists: &u64| {
        let size =
            |class: u64| memory.small_field(lists, class * THREAD_LIST_BYTES + THREAD_LIST_SIZE, 4);
        (1..8).all(|class| size(class) == sizes[class as usize])
    };
    let words = records.iter().flat_map(|range| memory.words(range));
    let firsts = words.filter(|&(_, word)| word as u32 == 8).map(|(at, _)| at);
    firsts
        .filter_map(|at| at.checked_sub(THREAD_LIST_BYTES + THREAD_LIST_SIZE))
        .filter(has_sizes)
        .collect()
}

fn transfer_caches(search: &Search) -> Option<u64> {
    let is_numbered = |&first: &u64| {
        (1..16).all(|class| {
            search.memory.field(first, class * TRANSFER_BYTES + TRANSFER_CLASS) == class
        })
    };
    let ones = search.static_words().filter(|&(_, word)| word == 1);
    ones.filter_map(|(at, _)| at.checked_sub(TRANSFER_BYTES + TRANSFER_CLASS)).find(is_numbered)
}
