//! Lists the live blocks of glibc's malloc, without libc's debug info.
//!
//! `arenas` finds the heaps, `chunks` walks them and finds the chunks that have a mapping of their
//! own, and `caches` finds the freed chunks that still look as if they were in use.

mod arenas;
mod caches;
mod chunks;

use super::blocks::Blocks;
use super::process::Memory;

#[derive(Default)]
pub struct Walk {
    pub blocks: Blocks,
    /// False where the process uses another allocator, or none.
    pub has_arenas: bool,
    /// What the allocator holds and the program does not.
    pub free_bytes: u64,
    pub damage: Vec<String>,
}

pub fn walk(memory: &Memory) -> Walk {
    let arenas = arenas::find(memory);
    if arenas.is_empty() {
        return Walk::default();
    }
    let (mut regions, mut free_bytes, mut damage) = (Vec::new(), 0, Vec::new());
    for arena in &arenas {
        let (mut walked_bytes, mut has_gap) = (0, false);
        for heap in &arena.heaps {
            let walked = chunks::walk_heap(memory, heap);
            walked_bytes += walked.bytes + heap.header_bytes;
            free_bytes += walked.free_bytes;
            has_gap |= walked.has_gap;
            regions.push(walked.region);
        }
        let tolerance = arenas::ALIGNMENT_LOSS * arena.heaps.len() as u64;
        if has_gap || walked_bytes.abs_diff(arena.system_bytes) > tolerance {
            damage.push(format!(
                "the arena at {:#x} holds {} bytes, and only {walked_bytes} could be walked: the \
                 heap is corrupt or cut, was caught inside malloc, or shares `sbrk` with other code",
                arena.address, arena.system_bytes
            ));
        }
    }
    let mmapped = chunks::find_mmapped(memory, &regions);
    regions.extend(mmapped);
    let mut blocks = Blocks::new(regions);
    let cached = caches::freed_blocks(memory, &blocks, &arenas, &mut damage);
    free_bytes +=
        cached.iter().map(|block| block.usable + super::blocks::HEADER_BYTES).sum::<u64>();
    blocks.remove(cached.iter().map(|block| block.start));
    Walk { blocks, has_arenas: true, free_bytes, damage }
}
