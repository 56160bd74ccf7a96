//! jemalloc 5, shared or static, under any prefix.
//!
//! A radix tree maps each page to the descriptor of its extent. An extent is one large block, or a
//! slab of equal slots with a bitmap of the free ones. `caches` finds the blocks that the bitmaps
//! call used and that wait in a thread's cache.

mod caches;

use super::{Check, Search, Walk};
use crate::heap::blocks::{RawBlock, Rounding};
use crate::heap::process::Memory;
use crate::model::runtime::ReadMemory;
use crate::schema::AllocatorKind;

const PAGE: u64 = 4096;
const LEAF_ENTRIES: u64 = 1 << 18;
/// An entry holds a size class above these bits, and flags below them.
const DESCRIPTOR_BITS: u64 = (1 << 48) - 64;
const IS_SLAB: u64 = 1;
const MAX_EXTENT_BYTES: u64 = 1 << 42;
const SLAB_BITMAP: u64 = 64;
/// The blocks that hold jemalloc's own records start at multiples of this.
const BASE_ALIGNMENT: u64 = 2 << 20;

/// The bits at which a descriptor's first word holds its fields.
#[derive(Clone, Copy, PartialEq)]
struct Version {
    state: u32,
    class: u32,
    free_slots: u32,
}

const UNTIL_5_2: Version = Version { state: 16, class: 18, free_slots: 26 };
const SINCE_5_3: Version = Version { state: 17, class: 20, free_slots: 28 };

/// An entry of the tree, with its descriptor.
#[derive(Clone, Copy)]
struct Entry {
    position: u64,
    word: u64,
    bits: u64,
    /// A large block starts at a random place in its first page.
    address: u64,
    bytes: u64,
}

impl Entry {
    /// None for an entry that was cleared, which keeps a size class.
    fn read(memory: &Memory, (position, word): (u64, u64)) -> Option<Self> {
        let descriptor = Some(word & DESCRIPTOR_BITS).filter(|&descriptor| descriptor != 0)?;
        let [bits, address, size] = [0, 8, 16].map(|offset| memory.field(descriptor, offset));
        let in_range = |figure: u64| figure & ((1 << 48) - 1);
        Some(Self {
            position,
            word,
            bits,
            address: in_range(address),
            bytes: in_range(size) & !(PAGE - 1),
        })
    }

    /// Which page of its extent the entry is for.
    fn page(&self) -> u64 {
        self.position.wrapping_sub(self.address / PAGE) % LEAF_ENTRIES
    }

    fn is_sound(&self, memory: &Memory) -> bool {
        (1..MAX_EXTENT_BYTES).contains(&self.bytes) && memory.span(self.address).is_some()
    }

    fn class(&self) -> u64 {
        self.word >> 48
    }

    /// A free extent keeps the size class that it last had.
    fn is_active(&self, version: Version) -> bool {
        self.bits >> version.state & ((1 << (version.class - version.state)) - 1) == 0
    }

    fn is_in_use(&self, version: Version) -> bool {
        self.is_active(version) && self.bits >> version.class & 0xff == self.class()
    }
}

pub fn walk(search: &Search) -> Option<Walk> {
    let (memory, sizes) = (search.memory, size_classes(search)?);
    let entries =
        |leaf| search.entries(leaf, LEAF_ENTRIES).filter_map(|at| Entry::read(memory, at));
    let is_leaf = |&leaf: &u64| {
        Search::is_convincing(
            entries(leaf)
                .map(|entry| entry.page() < entry.bytes / PAGE && entry.bytes < MAX_EXTENT_BYTES),
        )
    };
    let mut extents: Vec<Entry> = Vec::new();
    for leaf in search.static_targets(64).into_iter().filter(is_leaf) {
        extents.extend(entries(leaf).filter(|entry| entry.page() == 0 && entry.is_sound(memory)));
    }
    extents.sort_by_key(|extent| extent.address);
    extents.dedup_by_key(|extent| extent.address);
    let slabs = || extents.iter().filter(|extent| extent.word & IS_SLAB != 0);
    let used_slabs = |&version: &Version| slabs().filter(|slab| slab.is_in_use(version)).count();
    let version = [UNTIL_5_2, SINCE_5_3].into_iter().max_by_key(used_slabs)?;
    if extents.is_empty() {
        return None;
    }

    let mut walk =
        Walk::new(AllocatorKind::Jemalloc, Rounding::Classes { sizes: sizes.clone(), page: PAGE });
    let mut check = Check::default();
    for extent in &extents {
        let start = extent.address & !(PAGE - 1);
        walk.owned.push(start..start + extent.bytes);
        let Some(&size) = sizes.get(extent.class() as usize).filter(|_| extent.is_active(version))
        else {
            walk.free_bytes += extent.bytes;
            continue;
        };
        if extent.word & IS_SLAB == 0 {
            // Since 5.3.1, a large block's size is whole pages, and may be less than its class.
            let is_padded = extent.address > start || extent.bytes != size;
            let usable = extent.bytes - if is_padded { PAGE } else { 0 };
            let block = RawBlock { start: extent.address, usable };
            walk.blocks.extend(extent.is_in_use(version).then_some(block));
        } else if extent.is_in_use(version) && extent.bytes / size <= 512 {
            let (bitmap, slots) =
                ((extent.word & DESCRIPTOR_BITS) + SLAB_BITMAP, extent.bytes / size);
            let words: [u64; 8] = std::array::from_fn(|word| memory.field(bitmap, 8 * word as u64));
            let is_live = |slot: u64| words[slot as usize / 64] >> (slot % 64) & 1 == 0;
            let free = slots - walk.add_slots(start, size, slots, is_live);
            check.note(free == extent.bits >> version.free_slots & 0x3ff);
        } else {
            check.note(false);
        }
    }
    walk.owned.extend(
        memory.anonymous.multiples_of(BASE_ALIGNMENT).filter_map(|at| base_block(memory, at)),
    );
    let cached = caches::cached_blocks(search, &walk, version);
    walk.remove(cached);
    Some(walk.checked(check, search.thread_pointers.len(), "slabs"))
}

/// The table of sizes, which depends on how jemalloc was configured.
fn size_classes(search: &Search) -> Option<Vec<u64>> {
    let memory = search.memory;
    let table = |(start, _): (u64, u64)| {
        let (mut sizes, words) = (vec![8], memory.words(start + 8..start + 8 * 256));
        for (_, size) in words {
            let last = sizes[sizes.len() - 1];
            if size <= last || size - last > last {
                break;
            }
            sizes.push(size);
        }
        (sizes.len() >= 200 && sizes[sizes.len() - 1] > 1 << 48).then_some(sizes)
    };
    search
        .static_words()
        .filter(|&(at, word)| word == 8 && memory.word(at + 8) == Some(16))
        .find_map(table)
}

/// Such a block starts with its size, a link, and a descriptor of its unused end.
fn base_block(memory: &Memory, start: u64) -> Option<std::ops::Range<u64>> {
    let block = start..start.checked_add(memory.field(start, 0))?;
    let (unused, unused_bytes) = (memory.field(start, 24), memory.field(start, 32));
    (unused > start && unused.checked_add(unused_bytes) == Some(block.end)).then_some(block)
}
