//! The process as a census sees it: what kind of memory an address is in, and what a vtable says.

use rayon::prelude::*;

use super::blocks::{Block, Blocks};
use super::graph::NodeId;
use super::process::{Memory, Modules, Snapshot, Span};
use super::resident::Areas;
use super::runtime::{Lifetime, Root, Runtime, Vtable};
use crate::model::runtime::{ReadMemory, Storage, Thread};
use crate::schema::AllocatorKind;

/// A variable that is kept in registers is given a place above all real addresses.
const ASSEMBLED_START: u64 = 1 << 60;
const ASSEMBLED_STRIDE: u64 = 1 << 16;

pub enum Place {
    Block(Block),
    /// An allocator's free space or its own records, or the part of a stack that no frame uses.
    Dead,
    /// Anonymous memory that no allocator manages.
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
    pub areas: &'a Areas,
    pub threads: &'a [Thread],
    /// A garbage collector manages the heap, and keeps its own records outside it.
    pub is_collected: bool,
    modules: &'a Modules,
}

impl<'a> Space<'a> {
    pub fn new(
        memory: Memory<'a>,
        snapshot: &'a Snapshot,
        modules: &'a Modules,
        (areas, blocks): (&'a Areas, &'a Blocks),
        runtime: &'a Runtime,
    ) -> Self {
        let assembled = runtime.roots.iter().enumerate().filter_map(|(position, root)| {
            let Storage::Assembled(bytes) = &root.storage else { return None };
            Some(Span::read_only(address_of(position, root), bytes))
        });
        Self {
            memory: memory.with_fallback(assembled),
            blocks,
            roots: &runtime.roots,
            vtables: &runtime.vtables,
            areas,
            threads: &snapshot.threads,
            is_collected: areas.walks.iter().any(|walk| walk.kind == AllocatorKind::Go),
            modules,
        }
    }

    /// The variables of one lifetime, each with its position among the roots and its address.
    pub fn variables(&self, lifetime: Lifetime) -> impl Iterator<Item = (u32, NodeId, u64)> {
        let roots =
            self.roots.iter().enumerate().filter(move |(_, root)| root.lifetime == lifetime);
        roots.map(|(position, root)| (position as u32, root.ty, address_of(position, root)))
    }

    pub fn module_at(&self, address: u64) -> Option<u32> {
        Some(self.modules.loaded.iter().position(|module| module.addresses.contains(&address))?
            as u32)
    }

    #[inline]
    pub fn place(&self, address: u64) -> Place {
        let Areas { allocated, dead_stacks, modules, frames, .. } = self.areas;
        if let Some(block) = self.blocks.containing(address) {
            Place::Block(block)
        } else if allocated.contains(address) || dead_stacks.contains(address) {
            Place::Dead
        } else if modules.contains(address) || frames.contains(address) {
            Place::Static
        } else if self.is_collected && self.memory.span(address).is_some() {
            Place::Dead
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

    /// The start and the class of each block that is an object with a vtable, in order.
    pub fn blocks_with_vtables(&self) -> Vec<(u64, NodeId)> {
        // The entries for Rust and Go are one address each, which no object starts with.
        if self.vtables.iter().all(|vtable| vtable.addresses.end - vtable.addresses.start <= 1) {
            return Vec::new();
        }
        let object = |block: Block| {
            self.complete_object(block.start).filter(|&(start, _)| start == block.start)
        };
        self.blocks
            .shares()
            .into_par_iter()
            .flat_map_iter(|share| self.blocks.range(share).filter_map(object))
            .collect()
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
