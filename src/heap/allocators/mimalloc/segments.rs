//! Finds the pages of mimalloc 2. A segment starts with a record for each of its slices, and the
//! record of a page's first slice describes the page.

use itertools::Itertools;

use super::{Layout, Page, Reading, SLICE};
use crate::heap::allocators::Search;
use crate::heap::process::Memory;

const SEGMENT_ALIGNMENT: u64 = 4 << 20;
const MAX_RECORDS: u64 = 1024;
const RESERVED_SLOTS: u64 = 12;

struct Version {
    /// In a segment: where its number of slices stands, and where the slices' records start.
    slice_count: u64,
    records: u64,
    record_bytes: u64,
    layout: Layout,
    first: First,
    /// The offset of a page's pointer to its heap, and in that of the list of delayed blocks.
    delayed: (u64, u64),
}

/// Where a page's first block is.
enum First {
    /// This far into the page, for a size of block.
    Offset(fn(u64) -> u64),
    Stated,
}

const fn early(offset: fn(u64) -> u64) -> Version {
    let layout = Layout { capacity: 10, used: 24, free: 16, local_free: 32, thread_free: 40 };
    Version {
        slice_count: 224,
        records: 264,
        record_bytes: 80,
        layout,
        first: First::Offset(offset),
        delayed: (48, 2840),
    }
}

const fn late(slice_count: u64, records: u64, delayed: u64) -> Version {
    let layout = Layout { capacity: 10, used: 32, free: 16, local_free: 24, thread_free: 56 };
    Version {
        slice_count,
        records,
        record_bytes: 96,
        layout,
        first: First::Stated,
        delayed: (64, delayed),
    }
}

/// 2.0.9, 2.1.0 to 2.1.2, 2.1.4 to 2.1.7, and the later ones.
static VERSIONS: [Version; 4] = [
    early(|size| if size <= 1024 { 384 } else { 0 }),
    early(|size| match size {
        ..=64 => 3 * size,
        65..=512 => size,
        _ => 0,
    }),
    late(224, 264, 8),
    late(248, 288, 8),
];

pub fn readings(search: &Search) -> Vec<Reading> {
    let memory = search.memory;
    let read = |version: &'static Version| {
        let (pages, owned, delayed) = Default::default();
        let mut reading = Reading { layout: &version.layout, pages, owned, delayed };
        for segment in memory.anonymous.multiples_of(SEGMENT_ALIGNMENT) {
            version.add_segment(memory, segment, &mut reading);
        }
        let (heap, list) = version.delayed;
        let heaps = reading.pages.iter().map(|page| memory.field(page.record, heap));
        let heads = heaps.filter(|&heap| heap != 0).map(|heap| memory.field(heap, list));
        reading.delayed = heads.sorted_unstable().dedup().collect();
        reading
    };
    VERSIONS.iter().map(read).collect()
}

impl Version {
    fn add_segment(&self, memory: &Memory, segment: u64, reading: &mut Reading) {
        let [slices, own_slices, _, records] =
            [0, 8, 16, 24].map(|offset| memory.field(segment, self.slice_count + offset));
        let record = |slice: u64| segment + self.records + slice * self.record_bytes;
        let is_segment = (1..=MAX_RECORDS).contains(&records)
            && (records..1 << 30).contains(&slices)
            && (1..records).contains(&own_slices)
            && memory.field(record(0), 0) == own_slices;
        if !is_segment {
            return;
        }
        reading.owned.push(segment..segment + slices * SLICE);
        let mut slice = own_slices;
        while slice < records {
            let (start, record) = (segment + slice * SLICE, record(slice));
            let count = memory.small_field(record, 0, 4).max(1);
            reading.pages.extend(self.page(memory, record, start, count * SLICE));
            slice += count;
        }
    }

    /// None for free slices, and where the page's number of slots shows that the version is another.
    fn page(&self, memory: &Memory, record: u64, start: u64, bytes: u64) -> Option<Page> {
        let (size, first) = match self.first {
            First::Stated => (memory.field(record, 40), memory.field(record, 48)),
            First::Offset(offset) => match memory.small_field(record, 28, 4) {
                // A size of 2 GiB or more is not stated.
                0x8000_0000.. => (bytes, start),
                size => (size, start + offset(size)),
            },
        };
        let room = (start + bytes).checked_sub(first).filter(|&room| room <= bytes && size >= 8)?;
        let has_its_slots = room / size == memory.small_field(record, RESERVED_SLOTS, 2);
        has_its_slots.then_some(Page { record, first, size })
    }
}
