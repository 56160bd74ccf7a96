//! The live blocks of all the allocators in a process, found by any address inside them.
//!
//! A heap can have tens of millions, so a region keeps one bit for each place where a block may
//! start, and each block has only the number of its size class.

use std::ops::Range;

use foldhash::HashMap;

/// Blocks start at multiples of this.
const GRANULE: u64 = 8;
/// A larger gap between two blocks' starts begins a new region.
const MAX_GAP: u64 = 1 << 20;
/// The granules of a region are numbered in 32 bits.
const MAX_REGION_BYTES: u64 = GRANULE << 31;

/// A block as a walk of its allocator finds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct RawBlock {
    pub start: u64,
    /// As `malloc_usable_size` gives it.
    pub usable: u64,
}

/// How an allocator rounds a request up.
#[derive(Clone, Debug, Default)]
pub enum Rounding {
    Glibc,
    /// To the next of these ascending sizes, and past the last to a multiple of `page`.
    Classes {
        sizes: Vec<u64>,
        page: u64,
    },
    /// A block's usable size is what was asked for.
    #[default]
    Exact,
}

/// The requests that a block of one size can have come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Requests {
    /// The least that is rounded to this size.
    least: u64,
    /// The least that may be given this size in place of its own.
    least_with_slack: u64,
}

impl Rounding {
    fn requests(&self, usable: u64) -> Requests {
        let within = |spare: u64| usable.saturating_sub(spare - 1);
        let exactly = |least| Requests { least, least_with_slack: least };
        // Only a large request is rounded to pages.
        let in_pages = |page: u64| exactly(within(page).max(usable / 2 + 1));
        match self {
            Self::Exact => Requests { least: usable, least_with_slack: within(8) },
            Self::Classes { sizes, page } => match sizes.binary_search(&usable) {
                Err(position) if position == sizes.len() => in_pages(*page),
                Ok(0) | Err(0) => exactly(0),
                Ok(position) => exactly(sizes[position - 1] + 1),
                // The block is less than its class by a header, as every block near its size is.
                Err(position) => exactly(within(sizes[position] - sizes[position - 1])),
            },
            Self::Glibc if usable == 24 => exactly(0),
            // A chunk in an arena lends a word to the one before it, and a mapped chunk does not.
            Self::Glibc
                if usable.is_multiple_of(16) || (usable > 1 << 16 && usable % 4096 == 4072) =>
            {
                in_pages(if (usable + 32) % (1 << 16) <= 16 { 1 << 16 } else { 4096 } + 16)
            }
            // malloc hands out a larger chunk when the rest would be too small to stand alone.
            Self::Glibc => {
                let slack = if usable < 64 { 33 } else { 32 };
                Requests { least: within(16), least_with_slack: within(slack) }
            }
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Block {
    /// Its position among all live blocks, in the order of their addresses.
    pub index: usize,
    pub start: u64,
    pub usable: u64,
    requests: Requests,
}

/// How well a block's size suits a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    Exact,
    /// The allocator sometimes gives such a block, in place of one of the request's own size.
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
        if request > self.usable {
            Fit::TooSmall
        } else if request >= self.requests.least {
            Fit::Exact
        } else if request >= self.requests.least_with_slack {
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

/// Blocks that lie close together. It begins with its first block.
struct Region {
    addresses: Range<u64>,
    stretches: Vec<Stretch>,
    first_index: usize,
}

impl Region {
    fn position(&self, address: u64) -> (usize, u64) {
        let granule = (address - self.addresses.start) / GRANULE;
        ((granule / 64) as usize, granule % 64)
    }

    /// The index and the start of the last block that starts at or before `address`.
    #[inline]
    fn last_before(&self, address: u64) -> (usize, u64) {
        let (stretch, bit) = self.position(address).min((self.stretches.len() - 1, 63));
        let Stretch { starts, earlier, previous } = self.stretches[stretch];
        let here = starts & (u64::MAX >> (63 - bit));
        let index = self.first_index + earlier as usize + here.count_ones() as usize - 1;
        let granule = here.checked_ilog2().map(|bit| stretch as u64 * 64 + u64::from(bit));
        (index, self.addresses.start + granule.unwrap_or(previous.into()) * GRANULE)
    }

    /// The starts of its blocks, from the given stretch on.
    fn starts(&self, first: usize) -> impl Iterator<Item = u64> {
        self.stretches[first..].iter().zip(first as u64..).flat_map(move |(stretch, number)| {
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
    /// By the block's index: its position in `classes`.
    class_of: Vec<u32>,
    /// Each usable size of each allocator.
    classes: Vec<(u64, Requests)>,
}

impl Blocks {
    /// Each list is one allocator's, and is sorted. A block that overlaps an earlier one is dropped.
    pub fn new(mut lists: Vec<(&Rounding, &[RawBlock])>) -> Self {
        let mut blocks = Self::default();
        blocks.class_of.reserve(lists.iter().map(|(_, list)| list.len()).sum());
        let (mut classes, mut previous) = (HashMap::default(), 0);
        let head = |list: &[RawBlock]| list.first().map_or(u64::MAX, |block| block.start);
        while let Some(next) = (0..lists.len()).min_by_key(|&at| head(lists[at].1)) {
            let others = (0..lists.len()).filter(|&at| at != next).map(|at| head(lists[at].1));
            let (limit, (rounding, list)) = (others.min().unwrap_or(u64::MAX), lists[next]);
            let (run, rest) = list.split_at(list.partition_point(|block| block.start <= limit));
            for &block in run {
                let class = *classes.entry((next, block.usable)).or_insert_with(|| {
                    blocks.classes.push((block.usable, rounding.requests(block.usable)));
                    blocks.classes.len() as u32 - 1
                });
                if blocks.push(block, class, previous) {
                    previous = block.start;
                }
            }
            if run.is_empty() {
                break;
            }
            lists[next].1 = rest;
        }
        blocks
    }

    fn push(&mut self, RawBlock { start, usable }: RawBlock, class: u32, previous: u64) -> bool {
        let Some(end) = start.checked_add(usable).filter(|&end| end > start && end < 1 << 56)
        else {
            return false;
        };
        let last = self.regions.last().map(|region| region.addresses.clone());
        if !start.is_multiple_of(GRANULE) || last.as_ref().is_some_and(|last| start < last.end) {
            return false;
        }
        let first_index = self.class_of.len();
        if last
            .is_none_or(|last| start - previous > MAX_GAP || start - last.start > MAX_REGION_BYTES)
        {
            self.regions.push(Region { addresses: start..end, stretches: Vec::new(), first_index });
        }
        let Some(region) = self.regions.last_mut() else { return false };
        let (stretch, bit) = region.position(start);
        if stretch >= region.stretches.len() {
            let earlier = (first_index - region.first_index) as u32;
            let previous = (previous.saturating_sub(region.addresses.start) / GRANULE) as u32;
            region.stretches.resize(stretch + 1, Stretch { starts: 0, earlier, previous });
        }
        region.stretches[stretch].starts |= 1 << bit;
        region.addresses.end = end;
        self.class_of.push(class);
        true
    }

    pub fn count(&self) -> usize {
        self.class_of.len()
    }

    #[inline]
    pub fn containing(&self, address: u64) -> Option<Block> {
        let after = self.regions.partition_point(|region| region.addresses.start <= address);
        let region =
            self.regions[..after].last().filter(|region| address < region.addresses.end)?;
        let block = self.block(region.last_before(address));
        (address - block.start < block.usable).then_some(block)
    }

    #[inline]
    fn block(&self, (index, start): (usize, u64)) -> Block {
        let (usable, requests) = self.classes[self.class_of[index] as usize];
        Block { index, start, usable, requests }
    }

    pub fn iter(&self) -> impl Iterator<Item = Block> {
        self.range(0..self.count())
    }

    /// The blocks with these indexes.
    pub fn range(&self, indexes: Range<usize>) -> impl Iterator<Item = Block> {
        let first = indexes.start;
        let after = self.regions.partition_point(move |region| region.first_index <= first);
        let regions = self.regions[after.saturating_sub(1)..].iter();
        let numbered = regions.flat_map(move |region| {
            let skipped = first.saturating_sub(region.first_index);
            let stretch =
                region.stretches.partition_point(|one| one.earlier as usize <= skipped) - 1;
            (region.first_index + region.stretches[stretch].earlier as usize..)
                .zip(region.starts(stretch))
        });
        let wanted = numbered.skip_while(move |&(index, _)| index < first).take(indexes.len());
        wanted.map(|found| self.block(found))
    }

    /// The indexes of all blocks, in runs that are each worth a thread's while.
    pub fn shares(&self) -> Vec<Range<usize>> {
        const SHARE: usize = 1 << 16;
        (0..self.count())
            .step_by(SHARE)
            .map(|first| first..self.count().min(first + SHARE))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn extents(list: &[(u64, u64)]) -> Vec<RawBlock> {
        list.iter().map(|&(start, usable)| RawBlock { start, usable }).collect()
    }

    #[test]
    fn two_allocators_blocks_are_found_by_every_address_in_them() {
        let one = extents(&[(4096, 24), (4128, 2000), (9 << 20, 3 << 20), (13 << 20, 8)]);
        let other = extents(&[(4112, 8), (8192, 8), (8200, 16)]);
        let blocks = Blocks::new(vec![(&Rounding::Glibc, &one), (&Rounding::Exact, &other)]);
        let all: Vec<Block> = blocks.iter().collect();
        let starts = Vec::from_iter(all.iter().map(|block| block.start));
        assert_eq!(starts, [4096, 4128, 8192, 8200, 9 << 20, 13 << 20]);
        for address in (0..9000).chain((9000..14 << 20).step_by(4093)) {
            let wanted = all.iter().find(|block| (block.start..block.end()).contains(&address));
            assert_eq!(blocks.containing(address).as_ref(), wanted, "{address}");
        }
        for first in 0..all.len() {
            assert_eq!(Vec::from_iter(blocks.range(first..all.len())), all[first..]);
        }
    }

    #[test]
    fn a_request_fits_only_the_size_that_its_allocator_rounds_it_to() {
        let fits = |rounding: &Rounding, usable, requests: [u64; 4]| {
            let list = extents(&[(4096, usable)]);
            let block = Blocks::new(vec![(rounding, &list)]).containing(4096).unwrap();
            requests.map(|request| block.fit(request))
        };
        use Fit::*;
        assert_eq!(
            fits(&Rounding::Glibc, 104, [72, 88, 89, 105]),
            [TooLarge, Slack, Exact, TooSmall]
        );
        let go = Rounding::Classes { sizes: vec![896, 1024, 1152], page: 8192 };
        assert_eq!(fits(&go, 1024, [896, 897, 1024, 1025]), [TooLarge, Exact, Exact, TooSmall]);
        assert_eq!(fits(&go, 1144, [1016, 1017, 1144, 1145]), [TooLarge, Exact, Exact, TooSmall]);
        assert_eq!(
            fits(&go, 40960, [32768, 32769, 40960, 40961]),
            [TooLarge, Exact, Exact, TooSmall]
        );
    }
}
