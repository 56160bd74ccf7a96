//! Finds glibc's arenas, and the heaps that each one cuts into chunks.

use std::ops::Range;

use crate::heap::blocks::{GRANULE, chunk_bytes};
use crate::heap::process::Memory;
use crate::model::runtime::ReadMemory;

// Offsets in `struct malloc_state`, which has been the same since glibc 2.27.
pub const FASTBINS: Range<u64> = 16..96;
const TOP: u64 = 96;
const BINS: Range<u64> = 112..2144;
const NEXT: u64 = 2160;
const SYSTEM_MEM: u64 = 2184;
const ARENA_BYTES: u64 = 2200;

/// A thread's heap starts at a multiple of this, with a `struct heap_info`.
const HEAP_ALIGNMENT: u64 = 64 << 20;
const HEAP_PREVIOUS: u64 = 8;
const HEAP_SIZE: u64 = 16;

/// What a heap may lose at its ends, to alignment and to the markers that close it.
pub const ALIGNMENT_LOSS: u64 = 64;
/// More arenas, or more heaps in one, than this are taken for a cycle.
const MAX_LINKS: usize = 1 << 14;
/// Chunk numbers within a heap fit 32 bits.
const MAX_HEAP_BYTES: u64 = GRANULE << 32;

pub struct Arena {
    pub address: u64,
    /// What it has taken from the system, by its own count.
    pub system_bytes: u64,
    pub heaps: Vec<Heap>,
}

pub struct Heap {
    pub chunks: Range<u64>,
    /// What stands before the first chunk.
    pub header_bytes: u64,
}

/// The main arena comes first. Empty if there is none, or if it has never been used.
pub fn find(memory: &Memory) -> Vec<Arena> {
    // The main arena is initialised data of libc, or of a static executable.
    let data = memory.spans().iter().filter(|span| span.is_writable && !span.is_anonymous);
    let mut candidates = data.flat_map(|span| span.addresses().step_by(8));
    let Some(ring) = candidates.find_map(|address| ring_from(memory, address)) else {
        return Vec::new();
    };
    let arena = |(position, address)| {
        let system_bytes = memory.field(address, SYSTEM_MEM);
        let heaps = match position {
            0 => Vec::from_iter(main_heap(memory, address, system_bytes)),
            _ => thread_heaps(memory, address),
        };
        Arena { address, system_bytes, heaps }
    };
    let arenas: Vec<Arena> = ring.into_iter().enumerate().map(arena).collect();
    if arenas.iter().all(|arena| arena.system_bytes == 0) { Vec::new() } else { arenas }
}

/// The arenas that are linked to one at `main`, if there is one there.
fn ring_from(memory: &Memory, main: u64) -> Option<Vec<u64>> {
    let next = memory.word(main + NEXT)?;
    let is_thread_arena = |arena: u64| memory.word(arena & !(HEAP_ALIGNMENT - 1)) == Some(arena);
    let looks_like_one = |arena: u64| arena % HEAP_ALIGNMENT <= 64 && arena >= HEAP_ALIGNMENT;
    if (next != main && !looks_like_one(next)) || !has_bins(memory, main) {
        return None;
    }
    let others = std::iter::successors(Some(next), |&arena| memory.word(arena.checked_add(NEXT)?));
    let mut ring = vec![main];
    for arena in others.take_while(|&arena| arena != main && is_thread_arena(arena)) {
        if ring.len() > MAX_LINKS || ring.contains(&arena) {
            break;
        }
        ring.push(arena);
    }
    Some(ring)
}

/// An empty bin's two links point just before themselves, and the largest bins are nearly always empty.
fn has_bins(memory: &Memory, arena: u64) -> bool {
    let last = arena + BINS.end - 16;
    (memory.field(last, 0), memory.field(last, 8)) == (last - 16, last - 16)
}

/// It ends with the top chunk, and is as long as all that the arena has taken.
fn main_heap(memory: &Memory, arena: u64, system_bytes: u64) -> Option<Heap> {
    let top = memory.field(arena, TOP);
    let end = top.checked_add(chunk_bytes(memory.word(top.checked_add(8)?)?))?;
    let start = end.checked_sub(system_bytes)?.checked_next_multiple_of(GRANULE)?;
    // If `sbrk` failed, the arena went on in another mapping, and only that part is found.
    let start = if memory.span(start).is_some() { start } else { memory.span(top)?.start };
    let is_sound = start <= top && end - start < MAX_HEAP_BYTES && system_bytes > 0;
    is_sound.then_some(Heap { chunks: start..end, header_bytes: 0 })
}

/// They are linked from the newest, which holds the top chunk, to the one that holds the arena.
fn thread_heaps(memory: &Memory, arena: u64) -> Vec<Heap> {
    let heap_of = |address: u64| address & !(HEAP_ALIGNMENT - 1);
    // `heap_info` grew in glibc 2.35, and the arena stands right after the first one.
    let info_bytes = arena - heap_of(arena);
    let (mut heaps, mut seen) = (Vec::new(), Vec::new());
    let mut start = heap_of(memory.field(arena, TOP));
    while memory.word(start) == Some(arena) && !seen.contains(&start) && seen.len() < MAX_LINKS {
        let arena_bytes = if start == heap_of(arena) { ARENA_BYTES } else { 0 };
        let header_bytes = (info_bytes + arena_bytes).next_multiple_of(GRANULE);
        let size = memory.field(start, HEAP_SIZE);
        if (header_bytes..=HEAP_ALIGNMENT).contains(&size) {
            heaps.push(Heap { chunks: start + header_bytes..start + size, header_bytes });
        }
        seen.push(start);
        start = heap_of(memory.field(start, HEAP_PREVIOUS));
    }
    heaps
}
