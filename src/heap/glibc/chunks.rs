//! Walks a heap from chunk to chunk, and finds the chunks that have a mapping of their own.
//!
//! A chunk holds the previous chunk's size if that one is free, then its own size with three
//! flags, then the block. A chunk is in use if the next one's first flag is set.

use super::arenas::{ALIGNMENT_LOSS, Heap};
use crate::heap::blocks::{GRANULE, IS_MMAPPED, Region, chunk_bytes};
use crate::heap::process::{Memory, Span};
use crate::model::runtime::ReadMemory;

const PREVIOUS_IN_USE: u64 = 1;
const MIN_CHUNK_BYTES: u64 = 32;
const PAGE: u64 = 4096;
/// After damage, the walk goes on where this many chunks in a row look sound.
const CHUNKS_TO_TRUST: usize = 16;

pub struct WalkedHeap {
    pub region: Region,
    /// Of all the chunks that were found, live or free.
    pub bytes: u64,
    pub free_bytes: u64,
    /// Some chunks had to be stepped over.
    pub has_gap: bool,
}

/// The size of the chunk at `chunk`, if it is one that could be in a heap that ends at `end`.
fn sound_size(memory: &Memory, chunk: u64, end: u64) -> Option<u64> {
    let header = memory.word(chunk + 8)?;
    let size = chunk_bytes(header);
    let fits = (MIN_CHUNK_BYTES..=end.checked_sub(chunk)?).contains(&size);
    (fits && size.is_multiple_of(GRANULE) && header & IS_MMAPPED == 0).then_some(size)
}

pub fn walk_heap(memory: &Memory, heap: &Heap) -> WalkedHeap {
    let (mut chunk, end) = (heap.chunks.start, heap.chunks.end);
    let mut walked =
        WalkedHeap { region: Region::new(chunk..end), bytes: 0, free_bytes: 0, has_gap: false };
    while chunk < end {
        let Some(size) = sound_size(memory, chunk, end) else {
            match next_trusted_chunk(memory, chunk, end) {
                Some(next) => (chunk, walked.has_gap) = (next, true),
                None => break,
            }
            continue;
        };
        let next = chunk + size;
        // The last chunk is the top one, from which new chunks are cut.
        if next < end && memory.field(next, 8) & PREVIOUS_IN_USE != 0 {
            walked.region.add(chunk + GRANULE);
        } else {
            walked.free_bytes += size;
        }
        walked.bytes += size;
        chunk = next;
    }
    walked
}

fn next_trusted_chunk(memory: &Memory, damaged: u64, end: u64) -> Option<u64> {
    let is_trusted = |&start: &u64| {
        let mut chunk = start;
        for _ in 0..CHUNKS_TO_TRUST {
            match sound_size(memory, chunk, end) {
                Some(size) => chunk += size,
                None => return chunk > start && end - chunk <= ALIGNMENT_LOSS,
            }
        }
        true
    };
    let first = damaged + GRANULE;
    let later = memory.spans().iter().map(Span::addresses);
    let present =
        later.map(|span| span.start.max(first).next_multiple_of(GRANULE)..span.end.min(end));
    present.flat_map(|addresses| addresses.step_by(GRANULE as usize)).find(is_trusted)
}

/// Such a chunk starts a page. The kernel joins neighbouring mappings, so every page is tried.
pub fn find_mmapped(memory: &Memory, heaps: &[Region]) -> Vec<Region> {
    let mut regions = Vec::new();
    let mut page = 0;
    for span in memory.spans().iter().filter(|span| span.is_anonymous && span.is_writable) {
        let addresses = span.addresses();
        if heaps.iter().any(|heap| heap.addresses.start / PAGE == addresses.start / PAGE) {
            continue;
        }
        page = addresses.start.next_multiple_of(PAGE).max(page);
        while page < addresses.end {
            let header = memory.field(page, 8);
            let size = chunk_bytes(header);
            let is_chunk = header % PAGE == IS_MMAPPED
                && memory.field(page, 0) == 0
                && size > 0
                && page.checked_add(size - 1).is_some_and(|last| memory.span(last).is_some())
                && !heaps.iter().any(|heap| heap.addresses.contains(&page));
            if is_chunk {
                let start = aligned_start(memory, page, size).unwrap_or(page + GRANULE);
                let mut region = Region::new(start - GRANULE..page + size);
                region.add(start);
                regions.push(region);
            }
            page += if is_chunk { size } else { PAGE };
        }
    }
    regions
}

/// `aligned_alloc` puts a second header further in, which says how far that is.
fn aligned_start(memory: &Memory, chunk: u64, size: u64) -> Option<u64> {
    let alignments = (5..size.ilog2()).map(|bits| 1 << bits);
    let starts = alignments.map(|alignment| (chunk + 3 * GRANULE).next_multiple_of(alignment));
    starts.take_while(|start| start - chunk < size).find(|start| {
        let lead = start - GRANULE - chunk;
        let header = start - GRANULE;
        (memory.field(header, 0), memory.field(header, 8)) == (lead, (size - lead) | IS_MMAPPED)
    })
}
