//! Finds the freed blocks in fastbins and thread caches, whose chunks still look in use.

use super::GRANULE;
use super::arenas::Arena;
use crate::heap::allocators::Walk;
use crate::heap::process::Memory;
use crate::model::runtime::ReadMemory;

/// The shape of `tcache_perthread_struct`: a count for each bin, then a list for each.
struct CacheLayout {
    bins: u64,
    count_bytes: u64,
    /// Since glibc 2.42 a count is of the room that is left, and so says nothing about its list.
    counts_entries: bool,
}

const CACHE_LAYOUTS: [CacheLayout; 3] = [
    CacheLayout { bins: 64, count_bytes: 1, counts_entries: true },
    CacheLayout { bins: 64, count_bytes: 2, counts_entries: true },
    CacheLayout { bins: 76, count_bytes: 2, counts_entries: false },
];
/// The bins that each hold one size.
const SMALL_BINS: u64 = 64;
const MAX_CACHED_IN_BIN: usize = u16::MAX as usize;

struct Lists<'a> {
    memory: &'a Memory<'a>,
    walk: &'a Walk,
}

/// Returns the start of each freed block once. The walk's blocks must be sorted.
pub fn freed_blocks(memory: &Memory, walk: &mut Walk, arenas: &[Arena]) -> Vec<u64> {
    let (lists, mut damage) = (Lists { memory, walk }, Vec::new());
    let mut freed = Vec::new();
    for arena in arenas {
        for (head, bin) in arena.fastbins.clone().step_by(8).zip(0..) {
            // A fastbin points at chunks, and a thread's cache at the blocks in them.
            let first = memory.field(head, 0);
            if !lists.follow(first, GRANULE, bin, walk.blocks.len(), &mut freed) {
                damage.push(format!(
                    "a list of freed blocks in the arena at {:#x} is corrupt, so some may count as live",
                    arena.address
                ));
            }
        }
    }
    for block in &walk.blocks {
        let fits = |layout: &&CacheLayout| {
            let request = layout.bins * (layout.count_bytes + 8);
            (request..request + 2 * GRANULE).contains(&block.usable)
        };
        if let Some(layout) = CACHE_LAYOUTS.iter().find(fits) {
            freed.extend(lists.thread_cache(block.start, layout).unwrap_or_default());
        }
    }
    walk.damage.append(&mut damage);
    freed.sort_unstable();
    freed.dedup();
    freed
}

impl Lists<'_> {
    /// The blocks in the cache at `cache`. None if any of its lists shows that it is not one.
    fn thread_cache(&self, cache: u64, layout: &CacheLayout) -> Option<Vec<u64>> {
        let mut freed = Vec::new();
        for bin in 0..layout.bins {
            let count =
                self.memory.integer(cache + bin * layout.count_bytes, layout.count_bytes)?;
            let first = self.memory.word(cache + layout.bins * layout.count_bytes + bin * 8)?;
            let before = freed.len();
            let is_sound = self.follow(first, 0, bin, MAX_CACHED_IN_BIN, &mut freed);
            if !is_sound || (layout.counts_entries && (freed.len() - before) as u64 != count) {
                return None;
            }
        }
        Some(freed)
    }

    /// Adds a bin's blocks to `freed`. Each link points `lead` bytes before a block. Returns
    /// whether the list ends as it should, within `most` blocks.
    fn follow(&self, first: u64, lead: u64, bin: u64, most: usize, freed: &mut Vec<u64>) -> bool {
        let block_at = |link: u64| {
            let block = self.walk.block_at(link.checked_add(lead)?)?;
            let size = 24 + bin.min(SMALL_BINS) * GRANULE;
            (block.usable == size || (bin >= SMALL_BINS && block.usable > size)).then_some(block)
        };
        let mut link = first;
        for _ in 0..most {
            let Some(block) = block_at(link) else { break };
            freed.push(block.start);
            // Since glibc 2.32, a link is mixed with its own address.
            let stored = self.memory.field(block.start, 0);
            let is_plain = stored == 0 || block_at(stored).is_some();
            link = if is_plain { stored } else { stored ^ (block.start >> 12) };
        }
        link == 0
    }
}
