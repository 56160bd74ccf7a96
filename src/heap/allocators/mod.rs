//! Lists the live blocks of every allocator in a process.
//!
//! Each allocator has a folder with one function, which takes a [`Search`] and gives a [`Walk`]. Only
//! Go's needs debug info; the others recognise their structures by what those hold. A process can
//! have several allocators at once, so every walk is tried.

mod glibc;
mod go;
mod jemalloc;
mod mimalloc;
mod musl;
#[cfg(test)]
mod recorded;
mod tcmalloc;

use std::ops::Range;

use itertools::Itertools;
use rayon::prelude::*;

use super::blocks::{RawBlock, Rounding};
use super::process::Memory;
use super::ranges::Ranges;
use super::runtime::Runtime;
use crate::schema::AllocatorKind;

/// glibc comes last, since it searches the memory that no other allocator owns.
const WALKERS: [fn(&Search) -> Option<Walk>; 6] =
    [jemalloc::walk, tcmalloc::walk, mimalloc::walk, musl::walk, go::walk, glibc::walk];

/// What a walk starts from.
pub struct Search<'a> {
    memory: &'a Memory<'a>,
    /// The modules' writable data, where every allocator has its roots.
    static_data: &'a Ranges,
    /// The aligned words in that data that point to anonymous memory, each with its address.
    static_pointers: Vec<(u64, u64)>,
    thread_pointers: &'a [u64],
    /// None while a command's samples are compared.
    runtime: Option<&'a Runtime>,
    /// What the earlier walks own.
    taken: Ranges,
}

/// One allocator's memory.
pub struct Walk {
    pub kind: AllocatorKind,
    pub rounding: Rounding,
    /// The live blocks. They are sorted when `walk_all` returns.
    pub blocks: Vec<RawBlock>,
    /// Its blocks, its free space and its own records.
    pub owned: Vec<Range<u64>>,
    /// The stacks that it has cut from its memory.
    pub stacks: Vec<Range<u64>>,
    /// What it holds that no block uses, resident or not.
    pub free_bytes: u64,
    pub damage: Vec<String>,
}

pub fn walk_all(
    memory: &Memory,
    static_data: &Ranges,
    thread_pointers: &[u64],
    runtime: Option<&Runtime>,
) -> Vec<Walk> {
    let lowest = memory.anonymous.iter().next().map_or(u64::MAX, |range| range.start);
    let is_pointer = |&(_, word): &(u64, u64)| {
        (lowest..1 << 48).contains(&word)
            && word.is_multiple_of(8)
            && memory.span(word).is_some_and(|span| span.is_anonymous)
    };
    let static_pointers =
        static_data.iter().flat_map(|range| memory.words(range)).filter(is_pointer).collect();
    let taken = Ranges::default();
    let mut search =
        Search { memory, static_data, static_pointers, thread_pointers, runtime, taken };
    let mut walks = Vec::new();
    for walker in WALKERS {
        if let Some(mut walk) = walker(&search) {
            walk.sort();
            search.taken = search.taken.iter().chain(walk.owned.iter().cloned()).collect();
            walks.push(walk);
        }
    }
    walks
}

impl Search<'_> {
    fn static_words(&self) -> impl Iterator<Item = (u64, u64)> {
        self.static_data.iter().flat_map(|range| self.memory.words(range))
    }

    /// The distinct targets of the static pointers that are multiples of `alignment`.
    fn static_targets(&self, alignment: u64) -> Vec<u64> {
        let targets = self.static_pointers.iter().map(|&(_, target)| target);
        targets
            .filter(|target| target.is_multiple_of(alignment))
            .sorted_unstable()
            .dedup()
            .collect()
    }

    /// The words of a table that are not zero, each with its position.
    fn entries(&self, table: u64, length: u64) -> impl Iterator<Item = (u64, u64)> {
        let written = self.memory.anonymous.within(table..table + length * 8);
        let words = written.flat_map(|range| self.memory.words(range));
        words.filter(|&(_, word)| word != 0).map(move |(at, word)| ((at - table) / 8, word))
    }

    /// Whether at least nine in ten of the first 64 judgements are true. False if there are none.
    fn is_convincing(judgements: impl Iterator<Item = bool>) -> bool {
        let (mut seen, mut wrong) = (0, 0);
        for is_right in judgements.take(64) {
            (seen, wrong) = (seen + 1, wrong + u32::from(!is_right));
            if wrong > 6 {
                return false;
            }
        }
        seen > 0 && wrong * 10 <= seen
    }
}

impl Walk {
    fn new(kind: AllocatorKind, rounding: Rounding) -> Self {
        let (blocks, owned, stacks, damage) = Default::default();
        Self { kind, rounding, blocks, owned, stacks, free_bytes: 0, damage }
    }

    /// For an allocator that is there, and cannot be read.
    fn unsupported(kind: AllocatorKind, why: &str) -> Self {
        let mut walk = Self::new(kind, Rounding::Exact);
        walk.damage.push(unsupported(kind, why));
        walk
    }

    pub fn live_bytes(&self) -> u64 {
        self.blocks.iter().map(|block| block.usable).sum()
    }

    /// Adds a run of `count` slots of one size, and returns how many of them are live.
    fn add_slots(
        &mut self,
        first: u64,
        size: u64,
        count: u64,
        is_live: impl Fn(u64) -> bool,
    ) -> u64 {
        let known = self.blocks.len();
        let live = (0..count).filter(|&slot| is_live(slot));
        self.blocks.extend(live.map(|slot| RawBlock { start: first + slot * size, usable: size }));
        let live = (self.blocks.len() - known) as u64;
        self.free_bytes += (count - live) * size;
        live
    }

    /// Marks the page of one of the allocator's own records.
    fn own_record(&mut self, address: u64) {
        let page = address & !4095..(address | 4095) + 1;
        if self.owned.iter().rev().take(4).all(|known| *known != page) {
            self.owned.push(page);
        }
    }

    fn sort(&mut self) {
        if !self.blocks.is_sorted_by_key(|block| block.start) {
            self.blocks.par_sort_by_key(|block| block.start);
        }
        self.blocks.dedup_by_key(|block| block.start);
    }

    /// The blocks must be sorted.
    fn block_around(&self, address: u64) -> Option<RawBlock> {
        let earlier = &self.blocks[..self.blocks.partition_point(|block| block.start <= address)];
        earlier.last().copied().filter(|block| address - block.start < block.usable)
    }

    fn block_at(&self, start: u64) -> Option<RawBlock> {
        self.block_around(start).filter(|block| block.start == start)
    }

    /// The blocks on a list in which each starts with the address of the next. It may never end.
    fn linked_blocks(&self, memory: &Memory, head: u64) -> impl Iterator<Item = u64> {
        let links = std::iter::successors(Some(head), |&link| Some(memory.field(link, 0)));
        links.take_while(|&link| self.block_at(link).is_some())
    }

    /// Drops the blocks that wait in a cache. The blocks must be sorted.
    fn remove(&mut self, mut freed: Vec<u64>) {
        freed.sort_unstable();
        let mut freed = freed.into_iter().peekable();
        self.blocks.retain(|block| {
            while freed.next_if(|&start| start < block.start).is_some() {}
            let is_freed = freed.peek() == Some(&block.start);
            self.free_bytes += if is_freed { block.usable } else { 0 };
            !is_freed
        });
    }

    /// Judges the walk by the allocator's own counts. A thread that was stopped inside malloc leaves
    /// a run of slots at odds with its count, and that is a matter of a few blocks.
    fn checked(mut self, check: Check, threads: usize, runs: &str) -> Self {
        let Check { passed, failed } = check;
        let what =
            format!("{failed} of its {} {runs} disagree with its own counts", passed + failed);
        if failed > passed / 4 + 1 {
            return Self::unsupported(self.kind, &what);
        } else if failed > threads as u64 {
            self.damage.push(format!("the heap of {} is corrupt or cut: {what}", self.kind));
        }
        self
    }
}

pub fn unsupported(kind: AllocatorKind, why: &str) -> String {
    format!("this version or build of {kind} is unsupported, so its blocks are not listed: {why}")
}

/// How many runs of slots agree with the allocator's own count of them.
#[derive(Clone, Copy, Default)]
struct Check {
    passed: u64,
    failed: u64,
}

impl Check {
    fn note(&mut self, agrees: bool) {
        *if agrees { &mut self.passed } else { &mut self.failed } += 1;
    }
}

/// Marks the slots on a list of free ones, each of which starts with its link. Returns their
/// number, or None if the list leaves the slots or comes back on itself.
fn mark_free(
    memory: &Memory,
    mut link: u64,
    first: u64,
    size: u64,
    is_free: &mut [bool],
) -> Option<u64> {
    let mut count = 0;
    while link != 0 {
        let offset = link.checked_sub(first).filter(|offset| offset.is_multiple_of(size))?;
        *is_free.get_mut((offset / size) as usize).filter(|is_free| !**is_free)? = true;
        (link, count) = (memory.field(link, 0), count + 1);
    }
    Some(count)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::heap::process::Snapshot;

    #[test]
    fn a_free_list_that_leaves_its_slots_or_loops_is_refused() {
        let marked = |links: &[(u64, u64)]| {
            let (snapshot, mut is_free) = (Snapshot::of_words(4096, 128, links), [false; 4]);
            mark_free(&Memory::new(&snapshot), 4128, 4096, 32, &mut is_free).map(|_| is_free)
        };
        assert_eq!(marked(&[(4128, 4192)]), Some([false, true, false, true]));
        for wrong in [4128, 4104, 4224, 32] {
            assert_eq!(marked(&[(4128, wrong)]), None, "{wrong}");
        }
    }

    #[test]
    fn a_walk_that_fails_its_check_is_named_and_lists_no_block() {
        let judged = |failed| {
            let mut walk = Walk::new(AllocatorKind::Mimalloc, Rounding::Exact);
            walk.add_slots(4096, 16, 4, |slot| slot != 2);
            let walk = walk.checked(Check { passed: 100, failed }, 2, "pages");
            (walk.blocks.len(), walk.damage.concat())
        };
        assert_eq!(judged(2), (3, String::new()));
        assert!(
            matches!(judged(3), (3, text) if text.contains("corrupt or cut: 3 of its 103 pages"))
        );
        assert!(matches!(judged(50), (0, text) if text.contains("mimalloc is unsupported")));
    }
}
