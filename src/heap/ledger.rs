//! The type that each block has been given, and the rules by which one claim replaces another.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::blocks::Block;
use super::graph::{NodeId, TypeGraph};
use super::plan::Tail;
use super::site::Owner;
use super::space::{Place, Space};

/// What a claim rests on, from the weakest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Basis {
    /// A pointer to characters or numbers, which may alias anything.
    Scalars,
    Pointer,
    OwningPointer,
    Vtable,
    /// A pointer to several objects. The ledger has their number.
    Array,
    Container,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Claim {
    /// Of the object, or of the elements.
    pub ty: NodeId,
    /// Of the first object in the block.
    pub offset: u16,
    pub basis: Basis,
    pub is_inferred: bool,
}

impl Claim {
    pub fn new(ty: NodeId, basis: Basis, is_inferred: bool) -> Self {
        Self { ty, offset: 0, basis, is_inferred }
    }

    pub fn is_one_object(&self) -> bool {
        matches!(self.basis, Basis::Pointer | Basis::OwningPointer | Basis::Vtable)
    }

    fn strength(&self) -> impl Ord {
        (self.basis != Basis::Scalars, !self.is_inferred, self.basis)
    }

    /// Whether the other's object is this one's, or a part of it.
    fn holds(&self, other: &Self, types: &TypeGraph) -> bool {
        let Some(offset) = other.offset.checked_sub(self.offset) else { return false };
        types.holds_at(self.ty, offset.into(), other.ty) || types.extends(self.ty, other.ty)
    }

    pub fn contradicts(&self, other: &Self, types: &TypeGraph) -> bool {
        // Iterators and nodes' links are library types that point to the start of a node.
        let is_open = |claim: &Self| {
            claim.basis == Basis::Scalars
                || (claim.basis == Basis::Pointer && types.is_library(claim.ty))
        };
        self.ty != other.ty
            && !(is_open(self) || is_open(other))
            && !(self.holds(other, types) || other.holds(self, types))
    }

    /// What stands after `new` is offered, if that is a change. A claim only ever gets stronger or
    /// larger, so tracing ends.
    fn replaced_by(&self, new: Self, types: &TypeGraph) -> Option<Self> {
        if self.ty != new.ty && self.is_one_object() && new.is_one_object() {
            if self.holds(&new, types) {
                return None;
            } else if new.holds(self, types) && new.is_inferred <= self.is_inferred {
                return Some(Self { basis: new.basis.max(self.basis), ..new });
            }
        }
        (new.strength() > self.strength()).then_some(new)
    }
}

/// The objects behind a plain pointer.
#[derive(Clone, Copy)]
pub struct Array {
    pub length: u64,
    pub capacity: u64,
    pub owner: Owner,
}

/// An object or a buffer that is no block: it is in a pool, or in an arena of the program's own.
#[derive(Clone, Copy)]
pub struct Loose {
    pub bytes: u64,
    pub claim: Claim,
}

pub struct Ledger<'a> {
    types: &'a TypeGraph,
    /// By the block's index.
    claims: Vec<Option<Claim>>,
    pub loose: BTreeMap<u64, Loose>,
    /// By the address of the first element.
    pub arrays: HashMap<u64, Array>,
    /// By the block's index: the first two types that contradicted each other.
    pub conflicts: HashMap<usize, [NodeId; 2]>,
    /// Objects that do not count, and whose containers do.
    pub anchors: Vec<(u64, NodeId)>,
}

impl<'a> Ledger<'a> {
    pub fn new(types: &'a TypeGraph, blocks: usize) -> Self {
        let (loose, arrays, conflicts, anchors) = Default::default();
        Self { types, claims: vec![None; blocks], loose, arrays, conflicts, anchors }
    }

    #[inline]
    pub fn claim(&self, index: usize) -> Option<Claim> {
        self.claims[index]
    }

    pub fn set(&mut self, block: Block, claim: Claim) {
        self.claims[block.index] = Some(claim);
    }

    /// Returns whether the block's contents must be traced anew.
    #[inline]
    pub fn offer(&mut self, block: Block, new: Claim) -> bool {
        let held = &mut self.claims[block.index];
        let Some(old) = *held else {
            *held = Some(new);
            return true;
        };
        let Some(new) = old.replaced_by(new, self.types) else { return false };
        *held = Some(new);
        !is_same_object(old, new)
    }

    /// As `offer`. What starts inside another loose object is taken for a part of it.
    pub fn offer_loose(&mut self, start: u64, bytes: u64, new: Claim) -> bool {
        let (claim, is_new) = match self.loose.range(..=start).next_back() {
            Some((&at, held)) if at == start => match held.claim.replaced_by(new, self.types) {
                Some(claim) => (claim, !is_same_object(held.claim, claim)),
                None => return false,
            },
            Some((&at, held))
                if start - at < held.bytes && !self.is_storage(held.claim, start - at) =>
            {
                return false;
            }
            _ => (new, true),
        };
        self.loose.insert(start, Loose { bytes, claim });
        is_new
    }

    /// Whether a pool could cut an object from the bytes at `offset`.
    pub fn is_storage(&self, claim: Claim, offset: u64) -> bool {
        match claim.basis {
            Basis::Scalars => true,
            Basis::Container | Basis::Array => self.types.is_byte(claim.ty),
            _ => self.types.has_bytes_at(claim.ty, offset.wrapping_sub(claim.offset.into())),
        }
    }

    /// Whether the block has no type yet, or a type with an array of bytes at `address`.
    pub fn has_room_at(&self, block: Block, address: u64) -> bool {
        self.claim(block.index).is_none_or(|claim| self.is_storage(claim, address - block.start))
    }

    /// The elements of the flexible array at `at`, and whether their number is a guess.
    pub fn tail_length(&self, space: &Space, tail: &Tail, at: u64) -> (u64, bool) {
        let hinted = tail.length.as_ref().and_then(|length| length.read(&space.memory, at));
        let Place::Block(block) = space.place(at) else {
            let is_there =
                |&length: &u64| space.memory.get(at, length.saturating_mul(tail.stride)).is_some();
            return (hinted.filter(is_there).unwrap_or(tail.declared), false);
        };
        let room = (block.end() - at) / tail.stride;
        match hinted {
            Some(length) => (length.min(room), false),
            None if self.claim(block.index).is_some_and(|claim| claim.is_one_object()) => {
                (room, room > tail.declared)
            }
            None => (tail.declared, false),
        }
    }
}

fn is_same_object(old: Claim, new: Claim) -> bool {
    old.is_one_object() && new.is_one_object() && Claim { basis: new.basis, ..old } == new
}
