//! mimalloc 2 and 3.
//!
//! Both cut *pages* of equal slots, and keep three lists of each page's free ones. Version 2 lists
//! its pages in `segments`, and version 3 in a `page_map`. Minor versions move a page's members, so
//! the layout is the one under which most pages agree with their own counts.

mod page_map;
mod segments;

use super::{Check, Search, Walk, mark_free};
use crate::heap::blocks::Rounding;
use crate::heap::process::Memory;
use crate::schema::AllocatorKind;

/// Pages are made of slices of this size.
const SLICE: u64 = 64 << 10;

/// The offsets of a page's members. `capacity` and `used` are read as 16 bits.
struct Layout {
    capacity: u64,
    used: u64,
    free: u64,
    local_free: u64,
    thread_free: u64,
}

#[derive(Clone, Copy)]
struct Page {
    record: u64,
    first: u64,
    size: u64,
}

impl Page {
    /// Which slots are free, and whether that agrees with the page's count of used ones.
    fn free_slots(&self, memory: &Memory, layout: &Layout) -> (Vec<bool>, bool) {
        let figure = |offset| memory.small_field(self.record, offset, 2);
        let (capacity, used) = (figure(layout.capacity), figure(layout.used));
        let mut is_free = vec![false; capacity as usize];
        // The list from other threads has flags in its head, and its slots still count as used.
        let lists = [layout.free, layout.local_free, layout.thread_free];
        let heads = lists.map(|list| memory.field(self.record, list) & !3);
        let [free, local, remote] =
            heads.map(|head| mark_free(memory, head, self.first, self.size, &mut is_free));
        let agrees = free.zip(local).is_some_and(|(free, local)| free + local + used == capacity);
        (is_free, agrees && remote.is_some())
    }
}

/// The pages that one guess at the version finds.
struct Reading {
    layout: &'static Layout,
    pages: Vec<Page>,
    owned: Vec<std::ops::Range<u64>>,
    /// The heads of further lists of freed blocks.
    delayed: Vec<u64>,
}

pub fn walk(search: &Search) -> Option<Walk> {
    const SAMPLE: usize = 256;
    let memory = search.memory;
    let agreeing = |reading: &Reading| {
        let sample = reading.pages.iter().step_by(reading.pages.len().div_ceil(SAMPLE).max(1));
        let (passed, all) = sample.fold((0, 0), |(passed, all), page| {
            (passed + usize::from(page.free_slots(memory, reading.layout).1), all + 1)
        });
        passed * reading.pages.len() / all.max(1)
    };
    let readings = segments::readings(search).into_iter().chain(page_map::readings(search));
    let scored =
        readings.map(|reading| (agreeing(&reading), reading)).filter(|&(score, _)| score > 0);
    let (_, Reading { layout, mut pages, owned, delayed }) =
        scored.max_by_key(|&(score, _)| score)?;

    // Up to 64 KiB there are four classes for each doubling. Larger blocks are rounded coarsely.
    let next = |&size: &u64| {
        Some(if size == 8 { 16 } else { size + ((1u64 << size.ilog2()) / 4).max(16) })
    };
    let sizes = std::iter::successors(Some(8), next).take_while(|&size| size <= SLICE).collect();
    let mut walk = Walk::new(AllocatorKind::Mimalloc, Rounding::Classes { sizes, page: 4 << 20 });
    walk.owned = owned;
    let mut check = Check::default();
    pages.sort_by_key(|page| page.first);
    for page in pages {
        let (is_free, agrees) = page.free_slots(memory, layout);
        check.note(agrees);
        walk.add_slots(page.first, page.size, is_free.len() as u64, |slot| !is_free[slot as usize]);
    }
    walk.sort();
    let listed = |head| walk.linked_blocks(memory, head).take(walk.blocks.len());
    walk.remove(delayed.into_iter().flat_map(listed).collect());
    Some(walk.checked(check, search.thread_pointers.len(), "pages"))
}
