//! The process as a census sees it: what kind of memory an address is in, and what a vtable says.

use std::ops::Range;

use super::blocks::{Block, Blocks};
use super::graph::NodeId;
use super::process::{Memory, Snapshot, Span};
use super::runtime::{Root, Runtime, Vtable};
use crate::model::runtime::{ReadMemory, Storage, Thread};

/// A variable that is kept in registers is given a place above all real addresses.
const ASSEMBLED_START: u64 = 1 << 60;
const ASSEMBLED_STRIDE: u64 = 1 << 16;
/// A function may keep its locals this far below the stack pointer.
const RED_ZONE: u64 = 128;
/// glibc puts a thread's own record at the top of its stack, and this covers it.
const THREAD_RECORD_BYTES: u64 = 4096;

pub enum Place {
    Block(Block),
    /// Freed memory, or the part of a stack that no frame uses.
    Dead,
    /// Anonymous memory that glibc's malloc does not manage.
    Unlisted,
    /// A module, a mapped file, or a frame.
    Static,
    Nowhere,
}

pub struct Space<'a> {
    pub memory: Memory<'a>,
    pub blocks: &'a Blocks,
    pub roots: &'a [Root],
    vtables: &'a [Vtable],
    /// Sorted, and apart from each other, as is `dead_stacks`.
    statics: Vec<Range<u64>>,
    dead_stacks: Vec<Range<u64>>,
}

impl<'a> Space<'a> {
    /// `modules` are the addresses that each executable and library takes.
    pub fn new(
        memory: Memory<'a>,
        snapshot: &Snapshot,
        modules: impl Iterator<Item = Range<u64>>,
        blocks: &'a Blocks,
        runtime: &'a Runtime,
    ) -> Self {
        let files = snapshot.files.iter().map(|file| file.addresses.clone());
        let stacks = snapshot.threads.iter().filter_map(|thread| stack_of(thread, &memory));
        let (dead_stacks, frames): (Vec<_>, Vec<_>) = stacks.unzip();
        let assembled = runtime.roots.iter().enumerate().filter_map(|(position, root)| {
            let Storage::Assembled(bytes) = &root.storage else { return None };
            Some(Span::read_only(address_of(position, root), bytes))
        });
        Self {
            statics: merged(files.chain(modules).chain(frames).collect()),
            dead_stacks: merged(dead_stacks),
            memory: memory.with_fallback(assembled),
            blocks,
            roots: &runtime.roots,
            vtables: &runtime.vtables,
        }
    }

    /// The globals or the locals, each with its position among the roots and its address.
    pub fn variables(&self, are_local: bool) -> impl Iterator<Item = (u32, NodeId, u64)> {
        let roots =
            self.roots.iter().enumerate().filter(move |(_, root)| root.is_local == are_local);
        roots.map(|(position, root)| (position as u32, root.ty, address_of(position, root)))
    }

    #[inline]
    pub fn place(&self, address: u64) -> Place {
        if let Some(block) = self.blocks.containing(address, &self.memory) {
            Place::Block(block)
        } else if self.blocks.covers(address) || covers(&self.dead_stacks, address) {
            Place::Dead
        } else if covers(&self.statics, address) {
            Place::Static
        } else if self.memory.span(address).is_some() {
            Place::Unlisted
        } else {
            Place::Nowhere
        }
    }

    /// The start and the class of the complete object that has a vtable pointer at `address`.
    pub fn complete_object(&self, address: u64) -> Option<(u64, NodeId)> {
        let pointer = self.memory.word(address)?;
        // The offset to the object's top and its type info stand before the address point.
        let offset_at = pointer.checked_sub(16)?;
        let after = self.vtables.partition_point(|vtable| vtable.addresses.start <= offset_at);
        let vtable =
            self.vtables[..after].last().filter(|vtable| pointer <= vtable.addresses.end)?;
        let offset = (self.memory.word(offset_at)? as i64).checked_neg()?;
        Some((address.checked_sub(offset.try_into().ok()?)?, vtable.ty))
    }

    /// The type behind a Rust vtable, and whether the linker has merged it with another's.
    pub fn implementor(&self, vtable: u64) -> Option<(NodeId, bool)> {
        let first = self.vtables.partition_point(|known| known.addresses.start < vtable);
        let mut found =
            self.vtables[first..].iter().take_while(|known| known.addresses.start == vtable);
        Some((found.next()?.ty, found.next().is_some()))
    }

    /// The bytes before the first null, if there is one within `most`.
    pub fn text(&self, start: u64, most: u64) -> Option<&'a [u8]> {
        let rest = self.memory.span(start)?.addresses().end - start;
        let bytes = self.memory.get(start, most.min(rest))?;
        Some(&bytes[..memchr::memchr(0, bytes)?])
    }
}

fn address_of(position: usize, root: &Root) -> u64 {
    match root.storage {
        Storage::At(address) => address,
        Storage::Assembled(_) => ASSEMBLED_START + position as u64 * ASSEMBLED_STRIDE,
    }
}

/// The unused and the used part. The kernel may have joined the stack to the mapping above it.
fn stack_of(thread: &Thread, memory: &Memory) -> Option<(Range<u64>, Range<u64>)> {
    let pointer = thread.registers[memory.machine.stack_pointer()];
    let Range { start, mut end } = memory.span(pointer)?.addresses();
    if (pointer..end).contains(&thread.thread_pointer) {
        end = end.min(thread.thread_pointer + THREAD_RECORD_BYTES);
    }
    let lowest = pointer.saturating_sub(RED_ZONE).max(start);
    Some((start..lowest, lowest..end))
}

fn merged(mut ranges: Vec<Range<u64>>) -> Vec<Range<u64>> {
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by(|later, earlier| {
        let touches = later.start <= earlier.end;
        if touches {
            earlier.end = earlier.end.max(later.end);
        }
        touches
    });
    ranges
}

fn covers(ranges: &[Range<u64>], address: u64) -> bool {
    let earlier = &ranges[..ranges.partition_point(|range| range.start <= address)];
    earlier.last().is_some_and(|range| address < range.end)
}
