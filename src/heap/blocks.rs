//! The allocator's live blocks, found by any address inside them.
//!
//! A heap can have tens of millions, so a region keeps one bit for each place where a block may
//! start, and a block's size is read from its header when it is needed.

use std::ops::Range;

use super::process::Memory;

/// Blocks start at multiples of this.
pub const GRANULE: u64 = 16;
/// The size that stands before each block, with flags in its low bits.
pub const HEADER_BYTES: u64 = 8;
pub const IS_MMAPPED: u64 = 2;

/// The bytes of a chunk, given the word that holds its size.
pub fn chunk_bytes(header: u64) -> u64 {
    header & !7
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Block {
    /// Its position among all live blocks, in the order of their addresses.
    pub index: usize,
    pub start: u64,
    /// As `malloc_usable_size` gives it.
    pub usable: u64,
    pub is_mmapped: bool,
}

/// How well a block's size suits a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    Exact,
    /// malloc hands out a larger chunk when the rest would be too small to stand alone.
    Slack,
    TooLarge,
    TooSmall,
}

impl Block {
    pub fn end(&self) -> u64 {
        self.start.saturating_add(self.usable)
    }

    /// Whether malloc could have given this block for `request` bytes.
    pub fn suits(&self, request: u64) -> bool {
        self.fit(request) <= Fit::Slack
    }

    pub fn fit(&self, request: u64) -> Fit {
        /// The largest page of either processor.
        const PAGE: u64 = 1 << 16;
        let Some(spare) = self.usable.checked_sub(request) else { return Fit::TooSmall };
        let is_smallest = self.usable == 2 * GRANULE - HEADER_BYTES;
        let page = if (self.usable + GRANULE).is_multiple_of(PAGE) { PAGE } else { 4096 };
        // Only a large request gets a mapping of its own.
        let is_rounded_to_pages = self.is_mmapped && spare < page + GRANULE && spare < request;
        if spare < GRANULE || is_smallest || is_rounded_to_pages {
            Fit::Exact
        } else if spare < 2 * GRANULE || (request < 2 * GRANULE && spare <= 2 * GRANULE) {
            Fit::Slack
        } else {
            Fit::TooLarge
        }
    }
}

/// Sixty-four granules.
#[derive(Clone, Copy, Default)]
struct Stretch {
    starts: u64,
    /// Blocks of the region that start before it.
    earlier: u32,
    /// The granule at which the last of those starts.
    previous: u32,
}

/// A run of chunks that the allocator owns, live or free.
pub struct Region {
    pub addresses: Range<u64>,
    stretches: Vec<Stretch>,
    first_index: usize,
}

impl Region {
    pub fn new(addresses: Range<u64>) -> Self {
        Self { addresses, stretches: Vec::new(), first_index: 0 }
    }

    fn position(&self, address: u64) -> (usize, u64) {
        let granule = (address - self.addresses.start) / GRANULE;
        ((granule / 64) as usize, granule % 64)
    }

    pub fn add(&mut self, start: u64) {
        let (stretch, bit) = self.position(start);
        if stretch >= self.stretches.len() {
            self.stretches.resize(stretch + 1, Stretch::default());
        }
        self.stretches[stretch].starts |= 1 << bit;
    }

    /// The index within the region and the start of the last block that starts at or before `address`.
    fn last_before(&self, address: u64) -> Option<(usize, u64)> {
        let (stretch, bit) = self.position(address).min((self.stretches.len().checked_sub(1)?, 63));
        let Stretch { starts, earlier, previous } = self.stretches[stretch];
        let here = starts & (u64::MAX >> (63 - bit));
        let index = (earlier as usize + here.count_ones() as usize).checked_sub(1)?;
        let granule = here.checked_ilog2().map(|bit| stretch as u64 * 64 + u64::from(bit));
        Some((index, self.addresses.start + granule.unwrap_or(previous.into()) * GRANULE))
    }

    fn starts(&self) -> impl Iterator<Item = u64> {
        self.stretches.iter().zip(0u64..).flat_map(move |(stretch, number)| {
            let rest = |bits: &u64| Some(bits & bits.wrapping_sub(1));
            let all =
                std::iter::successors(Some(stretch.starts), rest).take_while(|&bits| bits != 0);
            all.map(move |bits| {
                self.addresses.start + (number * 64 + u64::from(bits.trailing_zeros())) * GRANULE
            })
        })
    }
}

#[derive(Default)]
pub struct Blocks {
    /// Sorted, and apart from each other.
    regions: Vec<Region>,
    count: usize,
}

impl Blocks {
    pub fn new(mut regions: Vec<Region>) -> Self {
        regions.sort_by_key(|region| region.addresses.start);
        regions.dedup_by(|later, earlier| later.addresses.start < earlier.addresses.end);
        let mut blocks = Self { regions, count: 0 };
        blocks.renumber();
        blocks
    }

    fn renumber(&mut self) {
        self.count = 0;
        for region in &mut self.regions {
            region.first_index = self.count;
            let (mut earlier, mut previous) = (0, 0);
            for (stretch, number) in region.stretches.iter_mut().zip(0u32..) {
                (stretch.earlier, stretch.previous) = (earlier, previous);
                earlier += stretch.starts.count_ones();
                if let Some(bit) = stretch.starts.checked_ilog2() {
                    previous = number.wrapping_mul(64) + bit;
                }
            }
            self.count += earlier as usize;
        }
    }

    pub fn remove(&mut self, starts: impl IntoIterator<Item = u64>) {
        for start in starts {
            if let Some(region) = self.region(start) {
                let (stretch, bit) = self.regions[region].position(start);
                self.regions[region].stretches[stretch].starts &= !(1 << bit);
            }
        }
        self.renumber();
    }

    pub fn count(&self) -> usize {
        self.count
    }

    fn region(&self, address: u64) -> Option<usize> {
        let after = self.regions.partition_point(|region| region.addresses.start <= address);
        after.checked_sub(1).filter(|&region| address < self.regions[region].addresses.end)
    }

    /// Whether the address lies in the allocator's memory, live or free.
    pub fn covers(&self, address: u64) -> bool {
        self.region(address).is_some()
    }

    /// The index and the start of the block that `address` may lie in, without a read of memory.
    pub fn nearest(&self, address: u64) -> Option<(usize, u64)> {
        let region = &self.regions[self.region(address)?];
        let (index, start) = region.last_before(address)?;
        Some((region.first_index + index, start))
    }

    pub fn containing(&self, address: u64, memory: &Memory) -> Option<Block> {
        let (index, start) = self.nearest(address)?;
        let block = block_at(index, start, memory);
        (address - start < block.usable).then_some(block)
    }

    /// In the order of the blocks' indexes.
    pub fn starts(&self) -> impl Iterator<Item = u64> {
        self.regions.iter().flat_map(Region::starts)
    }

    pub fn iter(&self, memory: &Memory) -> impl Iterator<Item = Block> {
        self.starts().enumerate().map(|(index, start)| block_at(index, start, memory))
    }
}

fn block_at(index: usize, start: u64, memory: &Memory) -> Block {
    let header = memory.field(start - HEADER_BYTES, 0);
    let is_mmapped = header & IS_MMAPPED != 0;
    // A chunk in an arena also uses the first word of the next one.
    let overhead = if is_mmapped { 2 * HEADER_BYTES } else { HEADER_BYTES };
    Block { index, start, usable: chunk_bytes(header).saturating_sub(overhead), is_mmapped }
}
