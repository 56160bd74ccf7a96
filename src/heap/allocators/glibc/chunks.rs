//! Walks a heap from chunk to chunk, and finds the chunks that have a mapping of their own.
//!
//! A chunk holds the previous chunk's size if that one is free, then its own size with three
//! flags, then the block. A chunk is in use if the next one's first flag is set.

use super::arenas::{ALIGNMENT_LOSS, Heap};
use super::{GRANULE, PAGE, chunk_bytes};
use crate::heap::allocators::{Search, Walk};
use crate::heap::blocks::RawBlock;
use crate::heap::process::Memory;
use crate::model::runtime::ReadMemory;

const IS_MMAPPED: u64 = 2;
const PREVIOUS_IN_USE: u64 = 1;
const MIN_CHUNK_BYTES: u64 = 32;
/// After damage, the walk goes on where this many chunks in a row look sound.
const CHUNKS_TO_TRUST: usize = 16;

pub struct WalkedHeap {
    /// Of all the chunks that were found, live or free.
    pub bytes: u64,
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

pub fn walk_heap(memory: &Memory, heap: &Heap, walk: &mut Walk) -> WalkedHeap {
    let (mut chunk, end) = (heap.chunks.start, heap.chunks.end);
    let mut walked = WalkedHeap { bytes: 0, has_gap: false };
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
            // A block also uses the first word of the next chunk.
            walk.blocks.push(RawBlock { start: chunk + GRANULE, usable: size - 8 });
        } else {
            walk.free_bytes += size;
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
    let written = memory.anonymous.within(damaged + GRANULE..end);
    let aligned = written.map(|part| part.start.next_multiple_of(GRANULE)..part.end);
    aligned.flat_map(|addresses| addresses.step_by(GRANULE as usize)).find(is_trusted)
}

/// Where a piece of the main arena ends, if one starts at `start`.
pub fn end_of_piece(memory: &Memory, start: u64, top: u64) -> Option<u64> {
    (memory.field(start, 0) == 0 && memory.field(start, 8) & 7 == PREVIOUS_IN_USE).then_some(())?;
    let mut chunk = start;
    while let Some(size) = sound_size(memory, chunk, 1 << 48) {
        if chunk == top {
            return Some(top + size);
        }
        chunk += size;
    }
    // Chunks that are only a header close a piece.
    let end = chunk.next_multiple_of(PAGE);
    let is_closed = (1..ALIGNMENT_LOSS).contains(&(end - chunk))
        && chunk_bytes(memory.field(chunk, 8)) == GRANULE
        && memory.field(end - 8, 0) == GRANULE | PREVIOUS_IN_USE;
    is_closed.then_some(end)
}

/// Adds the chunks that have a mapping of their own. Such a chunk starts a page, and the kernel
/// joins neighbouring mappings, so every page is tried.
pub fn add_mmapped(search: &Search, walk: &mut Walk) {
    let (memory, mut searched_to) = (search.memory, 0);
    let taken = walk.owned.iter().cloned().chain(search.taken.iter()).collect();
    for page in memory.anonymous.without(&taken).multiples_of(PAGE) {
        let header = memory.field(page, 8);
        let size = chunk_bytes(header);
        // Since glibc 2.43, the size leaves out the last 16 bytes, and the block has 8 of them.
        let lent_bytes = match header % PAGE {
            _ if page < searched_to || size == 0 || memory.field(page, 0) != 0 => continue,
            IS_MMAPPED => 0,
            low if low == (PAGE - GRANULE) | IS_MMAPPED => 8,
            _ => continue,
        };
        if page.checked_add(size - 1).is_some_and(|last| memory.span(last).is_some()) {
            let start = aligned_start(memory, page, size).unwrap_or(page + GRANULE);
            walk.blocks.push(RawBlock { start, usable: page + size + lent_bytes - start });
            searched_to = (page + size).next_multiple_of(PAGE);
            walk.owned.push(page..searched_to);
        }
    }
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
