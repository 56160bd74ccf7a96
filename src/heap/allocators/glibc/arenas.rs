//! Finds glibc's arenas, and the heaps that each one cuts into chunks.

use std::ops::Range;

use super::{GRANULE, PAGE, chunk_bytes, chunks};
use crate::heap::allocators::Search;
use crate::heap::process::Memory;
use crate::heap::ranges::Ranges;
use crate::model::runtime::ReadMemory;

/// The offset of `top` in `struct malloc_state`: from 2.27, before that, and from 2.43. Except in
/// the last, ten fastbins stand before it.
const TOP_OFFSETS: [u64; 3] = [96, 88, 8];
const FASTBIN_BYTES: u64 = 80;
const FLAGS: u64 = 4;
const IS_IN_PIECES: u64 = 2;
// These count from `top`.
const LAST_BIN: u64 = 2032;
const NEXT: u64 = 2064;
/// Before 2.23, `system_mem` stands here. Since then a count of threads does, and it follows.
const AFTER_LINKS: u64 = 2080;

/// A thread's heap starts with a `struct heap_info`, at a multiple of 64 MiB or of four huge pages.
const HEAP_ALIGNMENTS: [u64; 4] = [64 << 20, 8 << 20, 128 << 20, 4 << 30];
const HEAP_PREVIOUS: u64 = 8;
const HEAP_SIZE: u64 = 16;

/// What a heap may lose at its ends, to alignment and to the markers that close it.
pub const ALIGNMENT_LOSS: u64 = 64;
/// More arenas, or more heaps in one, than this are taken for a cycle.
const MAX_LINKS: usize = 1 << 14;
const MAX_HEAP_BYTES: u64 = 1 << 42;

pub struct Arena {
    pub address: u64,
    /// The addresses of the heads of its fastbins.
    pub fastbins: Range<u64>,
    /// What it has taken from the system, by its own count.
    pub system_bytes: u64,
    pub heaps: Vec<Heap>,
}

pub struct Heap {
    pub chunks: Range<u64>,
    /// What stands before the first chunk.
    pub header_bytes: u64,
}

/// The main arena comes last. None if there is none, or if it has never been used.
pub fn find(search: &Search) -> Option<Vec<Arena>> {
    let memory = search.memory;
    // An empty bin's two links point just before themselves, and the last bin is always empty.
    let empty_bins = search.static_words().filter(|&(at, word)| word.wrapping_add(16) == at);
    let mut tops = empty_bins.filter_map(|(bin, _)| bin.checked_sub(LAST_BIN));
    let (top_offset, ring) = tops.find_map(|top| {
        TOP_OFFSETS
            .into_iter()
            .find_map(|offset| Some((offset, ring_from(memory, top.checked_sub(offset)?, offset)?)))
    })?;
    // `system_mem` comes in whole pages and before its own maximum, and no process has that many threads.
    let counts_threads = |arena: &u64| {
        let figure = memory.field(*arena, top_offset + AFTER_LINKS);
        (1..PAGE * 8).contains(&figure)
            || (figure == 0 && memory.field(*arena, top_offset + AFTER_LINKS + 8) > 0)
    };
    let system_offset =
        top_offset + AFTER_LINKS + if ring.iter().any(counts_threads) { 8 } else { 0 };
    let arena = |address: u64, heaps| {
        let top = address + top_offset;
        let fastbins = if top_offset > FASTBIN_BYTES { top - FASTBIN_BYTES..top } else { 0..0 };
        Arena { address, fastbins, system_bytes: memory.field(address, system_offset), heaps }
    };
    let of_thread = |&address: &u64| {
        let top = memory.field(address, top_offset);
        arena(address, thread_heaps(memory, address, top, system_offset + 16))
    };
    let mut arenas: Vec<Arena> = ring[1..].iter().map(of_thread).collect();
    let (mut main, top) = (arena(ring[0], Vec::new()), memory.field(ring[0], top_offset));
    if main.system_bytes > 0 && memory.small_field(main.address, FLAGS, 4) & IS_IN_PIECES != 0 {
        let others = arenas.iter().flat_map(|arena| &arena.heaps).map(|heap| heap.chunks.clone());
        let unknown = memory.anonymous.without(&others.chain(search.taken.iter()).collect());
        main.heaps = pieces(memory, &unknown, top);
    } else {
        main.heaps.extend(whole_heap(memory, top, main.system_bytes));
    }
    arenas.push(main);
    Some(arenas)
}

/// The arenas that are linked to one at `main`, if there is one there.
fn ring_from(memory: &Memory, main: u64, top_offset: u64) -> Option<Vec<u64>> {
    let has_bins = |arena: u64| {
        let last = arena + top_offset + LAST_BIN;
        (memory.field(last, 0), memory.field(last, 8)) == (last - 16, last - 16)
    };
    let next = |&arena: &u64| memory.word(arena.checked_add(top_offset + NEXT)?);
    let is_thread_arena = |&arena: &u64| {
        arena % (1 << 20) <= 64
            && memory.word(arena & !(PAGE - 1)) == Some(arena)
            && has_bins(arena)
    };
    let mut ring = vec![main];
    for arena in std::iter::successors(next(&main), next).take_while(is_thread_arena) {
        if ring.len() > MAX_LINKS || ring.contains(&arena) {
            break;
        }
        ring.push(arena);
    }
    (has_bins(main) && (ring.len() > 1 || next(&main) == Some(main))).then_some(ring)
}

/// The main arena's one heap, which ends with the top chunk and has all the arena's bytes.
fn whole_heap(memory: &Memory, top: u64, system_bytes: u64) -> Option<Heap> {
    let end = top.checked_add(chunk_bytes(memory.word(top.checked_add(8)?)?))?;
    let start = end.checked_sub(system_bytes)?.checked_next_multiple_of(GRANULE)?;
    let start = if memory.span(start).is_some() { start } else { memory.span(top)?.start };
    let is_sound = start <= top && end - start < MAX_HEAP_BYTES && system_bytes > 0;
    is_sound.then_some(Heap { chunks: start..end, header_bytes: 0 })
}

/// Where `sbrk` fails, the main arena goes on in pieces from `mmap`, and keeps no list of them. Each
/// starts a page, and its chunks lead to the top chunk or to the markers that close a piece.
fn pieces(memory: &Memory, unknown: &Ranges, top: u64) -> Vec<Heap> {
    let mut heaps: Vec<Heap> = Vec::new();
    for start in unknown.multiples_of(PAGE) {
        if heaps.last().is_none_or(|last| start >= last.chunks.end)
            && let Some(end) = chunks::end_of_piece(memory, start, top)
        {
            heaps.push(Heap { chunks: start..end, header_bytes: 0 });
        }
    }
    heaps
}

/// The heaps are linked from the newest, which holds the top chunk, to the one that holds the arena.
fn thread_heaps(memory: &Memory, arena: u64, top: u64, arena_bytes: u64) -> Vec<Heap> {
    let holds_top = |&start: &u64| {
        memory.word(start) == Some(arena) && top - start < memory.field(start, HEAP_SIZE)
    };
    let newest =
        HEAP_ALIGNMENTS.into_iter().map(|alignment| top & !(alignment - 1)).find(holds_top);
    // `heap_info` grew in glibc 2.35, and the arena stands right after the first one.
    let info_bytes = arena % PAGE;
    let (mut heaps, mut seen, mut start) = (Vec::new(), Vec::new(), newest.unwrap_or(0));
    while memory.word(start) == Some(arena) && !seen.contains(&start) && seen.len() < MAX_LINKS {
        let arena_bytes = if start + info_bytes == arena { arena_bytes } else { 0 };
        let header_bytes = (info_bytes + arena_bytes).next_multiple_of(GRANULE);
        let size = memory.field(start, HEAP_SIZE);
        if (header_bytes..=4 << 30).contains(&size) {
            heaps.push(Heap { chunks: start + header_bytes..start + size, header_bytes });
        }
        seen.push(start);
        start = memory.field(start, HEAP_PREVIOUS) & !(PAGE - 1);
    }
    heaps.reverse();
    heaps
}
