//! Finds the pages of mimalloc 3. A table has a submap for each 512 MiB, and a submap has the record
//! of the page that each slice belongs to.

use super::{Layout, Page, Reading, SLICE};
use crate::heap::allocators::Search;
use crate::heap::process::Memory;
use crate::heap::ranges::Ranges;

const SUBMAP_ENTRIES: u64 = 1 << 13;
const SUBMAP_REACH: u64 = SUBMAP_ENTRIES * SLICE;
/// Later versions put some words before the table.
const MAX_HEADER_BYTES: u64 = 128;

struct Version {
    layout: Layout,
    size: u64,
    first: fn(&Memory, u64) -> u64,
}

const EARLY: Layout = Layout { capacity: 18, used: 16, free: 8, local_free: 24, thread_free: 32 };

/// Until 3.3, 3.4, and 3.7.
static VERSIONS: [Version; 3] = [
    Version { layout: EARLY, size: 40, first: |memory, page| memory.field(page, 48) },
    Version {
        layout: EARLY,
        size: 40,
        first: |memory, page| page + 8 * memory.small_field(page, 48, 4),
    },
    Version {
        layout: Layout { capacity: 56, used: 40, free: 16, local_free: 24, thread_free: 64 },
        size: 32,
        first: |memory, page| memory.field(page, 8),
    },
];

pub fn readings(search: &Search) -> Vec<Reading> {
    let memory = search.memory;
    let reaches = memory
        .anonymous
        .iter()
        .map(|range| range.start / SUBMAP_REACH..range.end.div_ceil(SUBMAP_REACH));
    let numbers: Vec<u64> = Ranges::from_iter(reaches).multiples_of(1).collect();
    let mut submaps = Vec::new();
    for table in search.static_targets(4096) {
        for header in (0..=MAX_HEADER_BYTES).step_by(8) {
            let listed =
                numbers.iter().map(|&number| (number, memory.field(table + header, 8 * number)));
            submaps.extend(listed.filter(|&(_, submap)| {
                submap != 0 && submap.is_multiple_of(64) && submap < 1 << 48
            }));
        }
    }
    submaps.sort_unstable();
    submaps.dedup();
    VERSIONS.iter().map(|version| version.read(search, &submaps)).collect()
}

impl Version {
    fn read(&'static self, search: &Search, submaps: &[(u64, u64)]) -> Reading {
        let (mut pages, mut owned) = (Vec::new(), Vec::new());
        for &(number, submap) in submaps {
            let found = || {
                search.entries(submap, SUBMAP_ENTRIES).map(|(position, record)| {
                    let slice = number * SUBMAP_REACH + position * SLICE;
                    self.page_over(search.memory, record, slice).map(|page| (page, slice))
                })
            };
            if Search::is_convincing(found().map(|page| page.is_some())) {
                owned.push(submap..submap + 8 * SUBMAP_ENTRIES);
                for (page, slice) in found().flatten() {
                    owned.extend([slice..slice + SLICE, page.record..page.record + 128]);
                    pages.push(page);
                }
            }
        }
        pages.sort_by_key(|page| page.record);
        pages.dedup_by_key(|page| page.record);
        // Only the first slices of a huge block are in the map.
        owned.extend(pages.iter().map(|page| page.first..page.first + page.size));
        let owned = with_free_slices(search.memory, owned);
        Reading { layout: &self.layout, pages, owned, delayed: Vec::new() }
    }

    /// The page that `record` describes, if it reaches to the given slice.
    fn page_over(&self, memory: &Memory, record: u64, slice: u64) -> Option<Page> {
        let size =
            Some(memory.field(record, self.size)).filter(|size| (8..1 << 44).contains(size))?;
        let (first, slots) =
            ((self.first)(memory, record), memory.small_field(record, self.layout.capacity + 2, 2));
        let is_over = first < slice + 2 * SLICE && slice < first + slots * size + 8 * SLICE;
        (is_over && slots > 0 && size.is_multiple_of(8)).then_some(Page { record, first, size })
    }
}

/// An arena's free slices are in no map. They lie between its pages, in the same mapping.
fn with_free_slices(
    memory: &Memory,
    owned: Vec<std::ops::Range<u64>>,
) -> Vec<std::ops::Range<u64>> {
    const MAX_GAP: u64 = 256 << 20;
    let mut owned: Vec<_> = Ranges::from_iter(owned).iter().collect();
    owned.dedup_by(|later, earlier| {
        let is_same_arena = later.start - earlier.end <= MAX_GAP
            && (earlier.end | later.start).is_multiple_of(SLICE)
            && memory.get(earlier.end, later.start - earlier.end).is_some();
        earlier.end = if is_same_arena { later.end } else { earlier.end };
        is_same_arena
    });
    owned
}
