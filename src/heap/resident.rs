//! Says what each part of a process's resident memory is for.

use super::allocators::{self, Walk};
use super::blocks::RawBlock;
use super::process::{Memory, Snapshot, Uncopied, module_addresses};
use super::ranges::Ranges;
use super::runtime::Runtime;

/// The areas of a process. No address is in two of `allocated`, `stacks`, `static_data` and `other`.
pub struct Areas {
    pub walks: Vec<Walk>,
    /// What the allocators own, resident or not.
    pub allocated: Ranges,
    /// The executable, the libraries, and all mapped files.
    pub modules: Ranges,
    /// The parts of stacks that frames use, and the rest of them.
    pub frames: Ranges,
    pub dead_stacks: Ranges,
    /// The modules' writable data, as far as it has been written.
    pub static_data: Ranges,
    /// The anonymous memory that is resident and is none of those.
    pub other: Ranges,
}

/// The parts add up to the resident size.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Resident {
    pub live: u64,
    pub allocator: u64,
    pub other_anonymous: u64,
    pub stacks: u64,
    pub static_data: u64,
    pub files: u64,
}

impl Areas {
    /// `modules` adds to those whose headers the snapshot holds.
    pub fn new(
        snapshot: &Snapshot,
        memory: &Memory,
        modules: Ranges,
        runtime: Option<&Runtime>,
    ) -> Self {
        let images = modules.union(&module_addresses(snapshot, memory).collect());
        let of_files = memory.spans().iter().filter(|span| span.is_writable && !span.is_anonymous);
        let written = memory.anonymous.union(&of_files.map(|span| span.addresses()).collect());
        let static_data = written.intersection(&images);
        let thread_pointers = Vec::from_iter(snapshot.threads.iter().map(|one| one.thread_pointer));
        let walks = allocators::walk_all(memory, &static_data, &thread_pointers, runtime);

        let cut_stacks: Ranges =
            walks.iter().flat_map(|walk| walk.stacks.iter().cloned()).collect();
        let owned: Ranges = walks.iter().flat_map(|walk| walk.owned.iter().cloned()).collect();
        // A stack may be a block or a static array, and then it is no mapping of its own.
        let known = owned.union(&images);
        let stacks = snapshot.threads.iter().filter_map(|thread| memory.stack_of(thread));
        let (dead, frames): (Vec<_>, Vec<_>) =
            stacks.filter(|(_, used)| !known.contains(used.start)).unzip();
        let frames = Ranges::from_iter(frames).without(&known).union(&cut_stacks);
        let dead_stacks = Ranges::from_iter(dead).without(&known).without(&frames);
        let other = memory.anonymous.without(&known.union(&frames).union(&dead_stacks));
        Self {
            allocated: owned.without(&cut_stacks),
            modules: images
                .union(&snapshot.files.iter().map(|file| file.addresses.clone()).collect()),
            static_data: static_data.without(&owned),
            walks,
            frames,
            dead_stacks,
            other,
        }
    }

    pub fn resident(&self, snapshot: &Snapshot, memory: &Memory) -> Resident {
        let of_files = |is_writable| {
            let spans = memory.spans().iter().filter(|span| !span.is_anonymous);
            spans
                .filter(|span| span.is_writable == is_writable)
                .map(|span| span.bytes.len() as u64)
                .sum()
        };
        let uncopied = snapshot.uncopied.unwrap_or_else(|| Uncopied {
            anonymous_bytes: 0,
            written_file_bytes: of_files(true),
            file_bytes: of_files(false),
        });
        let in_memory = |area: &Ranges| area.intersection(&memory.anonymous);
        let allocated = in_memory(&self.allocated);
        let live: u64 = self.walks.iter().map(|walk| bytes_within(&walk.blocks, &allocated)).sum();
        let live = live.min(allocated.bytes());
        Resident {
            live,
            allocator: allocated.bytes() - live,
            other_anonymous: self.other.bytes() + uncopied.anonymous_bytes,
            stacks: in_memory(&self.frames.union(&self.dead_stacks)).bytes(),
            static_data: in_memory(&self.static_data).bytes() + uncopied.written_file_bytes,
            files: uncopied.file_bytes,
        }
    }
}

/// The bytes of sorted blocks that lie in `area`.
fn bytes_within(blocks: &[RawBlock], area: &Ranges) -> u64 {
    let in_range = |range: std::ops::Range<u64>| {
        let first = blocks.partition_point(|block| block.start < range.start).saturating_sub(1);
        let near = blocks[first..].iter().take_while(|block| block.start < range.end);
        let overlap = |&RawBlock { start, usable }: &RawBlock| {
            start.saturating_add(usable).min(range.end).saturating_sub(start.max(range.start))
        };
        near.map(overlap).sum::<u64>()
    };
    area.iter().map(in_range).sum()
}

/// How good a sample of a process is: the resident bytes that are in use. So a block that was
/// reserved weighs more as it is filled.
pub fn weigh(snapshot: &Snapshot) -> u64 {
    let memory = Memory::new(snapshot);
    let areas = Areas::new(snapshot, &memory, Ranges::default(), None);
    let weight = areas.resident(snapshot, &memory).live + areas.other.bytes();
    // A sample from inside malloc may be inconsistent, so an intact one of nearly its size is preferred.
    let is_intact = areas.walks.iter().all(|walk| walk.damage.is_empty());
    if is_intact { weight } else { weight - weight / 8 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_written_part_of_a_block_is_resident() {
        let blocks =
            [(100, 20), (130, 1000), (2000, 8)].map(|(start, usable)| RawBlock { start, usable });
        let written = Ranges::from_iter([0..140, 500..510, 1120..2004]);
        assert_eq!(bytes_within(&blocks, &written), 20 + 10 + 10 + 10 + 4);
    }

    #[test]
    fn memory_of_no_allocator_is_a_stack_or_else_is_counted_as_other() {
        let mut snapshot = Snapshot::of_words(1 << 20, 3 << 12, &[]);
        snapshot.segments.extend(Snapshot::of_words(2 << 20, 5 << 12, &[]).segments);
        snapshot.threads.push(Default::default());
        snapshot.threads[0].registers[snapshot.machine.stack_pointer()] = (1 << 20) + 9000;
        let memory = Memory::new(&snapshot);
        let resident =
            Areas::new(&snapshot, &memory, Ranges::default(), None).resident(&snapshot, &memory);
        assert_eq!(
            resident,
            Resident { stacks: 3 << 12, other_anonymous: 5 << 12, ..Resident::default() }
        );
    }
}
