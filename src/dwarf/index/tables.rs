//! A unit's index: where its types, members and scopes are. None of them is decoded.

use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, OnceLock};

use crate::dwarf::fault::{Fault, Result};
use crate::dwarf::raw::{AbbrevTable, Role};
use crate::model::Dialect;

/// An indexed entry. Nodes are in document order, and the root is node 0.
#[derive(Clone)]
pub struct Node {
    pub offset: u32,
    /// The slot of its abbreviation.
    pub abbrev: u32,
    /// The nearest enclosing node.
    pub parent: u32,
    /// The first node after its descendants.
    pub end: u32,
    /// The typedef that names it, if it is a record with no name of its own; else 0.
    pub namer: u32,
    pub code_length: u8,
    pub flags: NodeFlags,
    pub role: Role,
    /// One node stands for a run of plain members: this range of `Tables::members`.
    pub run: Range<u32>,
}

bitflags::bitflags! {
    #[derive(Clone, Copy)]
    pub struct NodeFlags: u8 {
        /// The entry has template parameters.
        const TEMPLATE = 1;
        /// A record or an enum with no name is declared directly inside it.
        const HOLDS_NAMELESS = 1 << 1;
        /// The entry is an instance of a function template, which only the units that use it
        /// describe.
        const FUNCTION_TEMPLATE = 1 << 2;
        const HOLDS_FUNCTION_TEMPLATE = 1 << 3;
    }
}

#[derive(Clone, Copy)]
pub struct PlainMember {
    pub offset: u32,
    pub type_offset: u32,
    /// Covers all but its type.
    pub hash: u64,
}

/// Not every x86-64 processor can count bits, and a table is quicker than doing without.
static ONES: [u8; 256] = {
    let (mut table, mut byte) = ([0; 256], 0);
    while byte < 256 {
        table[byte] = byte.count_ones() as u8;
        byte += 1;
    }
    table
};

/// The nodes that start in 8 bytes of the unit.
#[derive(Clone, Copy, Default)]
#[repr(C, packed)]
struct Stretch {
    starts: u8,
    /// The position after the last of them.
    end: u32,
}

/// Hashes that are worked out once for each node; zero until then.
#[derive(Default)]
pub struct Memo {
    pub identity: AtomicU64,
    pub name: AtomicU64,
}

pub struct Index {
    pub abbrevs: Arc<AbbrevTable>,
    pub dialect: Dialect,
    pub dialect_hash: u64,
    /// An array's lower bound where none is stated: 1 in Fortran or Ada.
    pub first_index: u64,
    pub string_offsets_base: usize,
    /// Across files a name counts by its text, which the short cut for plain entries does not read.
    pub takes_short_cuts: bool,
    /// A hash of each source file's path, worked out when the first is asked for.
    pub file_hashes: OnceLock<Result<Vec<u64>>>,
    pub tables: Tables,
}

/// The index's memory, which a worker carries from one unit to the next.
#[derive(Default)]
pub struct Tables {
    pub nodes: Vec<Node>,
    pub memos: Vec<Memo>,
    pub members: Vec<PlainMember>,
    /// The records, enums, typedefs, variables, and functions that have code.
    pub subjects: Vec<u32>,
    stretches: Vec<Stretch>,
}

impl Tables {
    /// Empties the tables for a unit of this many bytes.
    pub fn reset(&mut self, unit_bytes: usize) {
        self.nodes.clear();
        self.memos.clear();
        self.members.clear();
        self.subjects.clear();
        self.stretches.clear();
        self.stretches.resize(unit_bytes / 8 + 1, Stretch::default());
    }

    /// The position of the node that starts at `offset`.
    #[inline(always)]
    pub fn find(&self, offset: u64) -> Result<u32> {
        let stretch = self.stretches.get((offset / 8) as usize).ok_or(Fault::NoEntry(offset))?;
        let from_here = stretch.starts >> (offset % 8);
        if from_here & 1 == 0 {
            return Err(Fault::NoEntry(offset));
        }
        Ok(stretch.end - u32::from(ONES[usize::from(from_here)]))
    }

    #[inline(always)]
    pub fn run_of(&self, node: &Node) -> &[PlainMember] {
        &self.members[node.run.start as usize..node.run.end as usize]
    }

    #[inline(always)]
    pub fn push(&mut self, node: Node) {
        let stretch = &mut self.stretches[node.offset as usize / 8];
        (stretch.starts, stretch.end) = (stretch.starts | 1 << (node.offset % 8), node.end);
        self.nodes.push(node);
    }
}
