//! glibc's malloc, from 2.17 on.
//!
//! `arenas` finds the heaps, `chunks` walks them and finds the chunks that have a mapping of their
//! own, and `caches` finds the freed chunks that still look as if they were in use.

mod arenas;
mod caches;
mod chunks;

use super::{Search, Walk};
use crate::heap::blocks::Rounding;
use crate::schema::AllocatorKind;

/// Chunks start at multiples of this.
const GRANULE: u64 = 16;
const PAGE: u64 = 4096;

/// The bytes of a chunk, given the word that holds its size and three flags.
fn chunk_bytes(header: u64) -> u64 {
    header & !7
}

pub fn walk(search: &Search) -> Option<Walk> {
    let (memory, arenas) = (search.memory, arenas::find(search)?);
    let mut walk = Walk::new(AllocatorKind::Glibc, Rounding::Glibc);
    for arena in &arenas {
        let (mut walked_bytes, mut has_gap) = (0, false);
        for heap in &arena.heaps {
            let walked = chunks::walk_heap(memory, heap, &mut walk);
            walked_bytes += walked.bytes + heap.header_bytes;
            has_gap |= walked.has_gap;
            walk.owned.push(heap.chunks.start - heap.header_bytes..heap.chunks.end);
        }
        let tolerance = arenas::ALIGNMENT_LOSS * arena.heaps.len() as u64;
        if has_gap || walked_bytes.abs_diff(arena.system_bytes) > tolerance {
            walk.damage.push(format!(
                "the arena at {:#x} holds {} bytes, and only {walked_bytes} could be walked: the \
                 heap is corrupt or cut, was caught inside malloc, or shares `sbrk` with other code",
                arena.address, arena.system_bytes
            ));
        }
    }
    chunks::add_mmapped(search, &mut walk);
    walk.sort();
    let freed = caches::freed_blocks(memory, &mut walk, &arenas);
    // Each has a header beside its usable bytes.
    walk.free_bytes += 8 * freed.len() as u64;
    walk.remove(freed);
    Some(walk)
}
