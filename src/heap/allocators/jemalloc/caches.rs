//! Finds the blocks in jemalloc's thread caches.
//!
//! A cache lies among its thread's thread-locals, or in a block if the program created it. It is an
//! array with a bin for each size, and each bin points into one block that holds all the bins' stacks.

use super::{SINCE_5_3, Version};
use crate::heap::allocators::{Search, Walk};
use crate::heap::process::Memory;
use crate::heap::ranges::Ranges;

const BIN_BYTES: u64 = 24;
/// Thread-locals are searched this far from the thread pointer.
const REACH: u64 = 1 << 20;
/// Fewer bins in a row are a coincidence. Before 5.3, the few large bins stand apart.
const LEAST_BINS: usize = 4;
const LEAST_SMALL_BINS: usize = 16;
const MAX_STACK_BYTES: u64 = 1 << 15;

#[derive(Clone, Copy)]
struct Bin {
    /// The address of the first cached block's pointer, and the bytes of all those pointers.
    items: u64,
    bytes: u64,
    /// The low 16 bits of the addresses at which its stack starts, if it tells, and ends.
    start: Option<u16>,
    end: u16,
}

impl Bin {
    fn read(memory: &Memory, at: u64, version: Version) -> Option<Self> {
        let bin = if version == SINCE_5_3 {
            let (items, bounds) = (memory.field(at, 0), memory.field(at, 16));
            let (start, end) = ((bounds >> 16) as u16, (bounds >> 32) as u16);
            let bytes = end.wrapping_sub(items as u16);
            let has_room = start != end && bytes <= end.wrapping_sub(start);
            has_room.then_some(Self { items, bytes: bytes.into(), start: Some(start), end })?
        } else {
            let (counts, end) = (memory.field(at, 0), memory.field(at, 16));
            let (least_count, count) = (counts as i32, (counts >> 32) as i32);
            let bytes =
                8 * u64::try_from(count).ok().filter(|_| (-1..=count).contains(&least_count))?;
            Self { items: end.checked_sub(bytes)?, bytes, start: None, end: end as u16 }
        };
        let is_sound = bin.bytes < MAX_STACK_BYTES && (bin.items | bin.bytes).is_multiple_of(8);
        (is_sound && (4096..1 << 48).contains(&bin.items)).then_some(bin)
    }

    fn follows(&self, earlier: &Self) -> bool {
        let gap = self.items.checked_sub(earlier.items + earlier.bytes);
        gap.is_some_and(|gap| gap < MAX_STACK_BYTES && gap + self.bytes > 0)
            && self.start.is_none_or(|start| start == earlier.end)
    }
}

/// The starts of the cached blocks, and of the blocks that hold the stacks.
pub fn cached_blocks(search: &Search, walk: &Walk, version: Version) -> Vec<u64> {
    let memory = search.memory;
    let near =
        search.thread_pointers.iter().map(|at| at.saturating_sub(REACH)..at.saturating_add(REACH));
    let places = memory.anonymous.intersection(&near.collect());
    let places = places.without(&Ranges::from_iter(walk.owned.iter().cloned()));
    let places = places.union(&created_caches(search, walk));
    let (mut cached, mut searched_to) = (Vec::new(), 0);
    for first in places.multiples_of(8) {
        let Some(bin) = Bin::read(memory, first, version).filter(|_| first >= searched_to) else {
            continue;
        };
        let next = |&(at, earlier): &(u64, Bin)| {
            let bin = Bin::read(memory, at + BIN_BYTES, version)?;
            bin.follows(&earlier).then_some((at + BIN_BYTES, bin))
        };
        let bins: Vec<(u64, Bin)> = std::iter::successors(Some((first, bin)), next).collect();
        let items = bins.iter().flat_map(|(_, bin)| memory.words(bin.items..bin.items + bin.bytes));
        let items = items.map(|(_, start)| start);
        let are_blocks = || {
            items.clone().next().is_none()
                || Search::is_convincing(items.clone().map(|start| walk.block_at(start).is_some()))
        };
        if bins.len() >= LEAST_BINS && are_blocks() {
            cached.extend(items);
            let stacks =
                walk.block_around(bins[1].1.items).filter(|_| bins.len() >= LEAST_SMALL_BINS);
            cached.extend(stacks.map(|block| block.start));
            searched_to = first + BIN_BYTES * bins.len() as u64;
        }
    }
    cached
}

/// A static pointer leads to an array among jemalloc's own records, which points to each such cache.
fn created_caches(search: &Search, walk: &Walk) -> Ranges {
    const MAX_CREATED: u64 = 4096;
    const CACHE_BYTES: u64 = 2048;
    let arrays =
        search.static_targets(64).into_iter().filter(|&array| walk.block_around(array).is_none());
    let caches = arrays.flat_map(|array| {
        let words = search.memory.words(array..array + 8 * MAX_CREATED);
        words.map(|(_, cache)| cache).take_while(|&cache| cache != 0)
    });
    caches
        .filter(|&cache| walk.block_around(cache).is_some())
        .map(|cache| cache..cache + CACHE_BYTES)
        .collect()
}
