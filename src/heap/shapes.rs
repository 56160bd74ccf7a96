//! Questions about the type graph: what lies where in a record, and whose type it is.

use std::collections::VecDeque;

use super::graph::{NodeId, NodeKind, Slot, SlotKind, TypeGraph};
use super::process::Memory;
use super::site::Site;
use crate::model::runtime::ReadMemory;
use crate::model::{Language, names};

/// A search for a member by name gives up after this many records.
const MAX_SEARCHED: usize = 500;

/// The standard libraries' types only carry the program's: they are seen through, and not counted.
const LIBRARY_PREFIXES: [&str; 8] =
    ["std::", "__", "core::", "alloc::", "hashbrown::", "&", "*", "["];

/// An integer somewhere in an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field {
    /// It wraps around for a field that lies before the place from which it is read.
    pub offset: u64,
    pub size: u64,
    pub shift: u8,
    pub mask: u64,
}

impl Field {
    pub fn new(offset: u64, size: u64) -> Self {
        let size = size.clamp(1, 8);
        Self { offset, size, shift: 0, mask: u64::MAX >> (64 - 8 * size) }
    }

    /// The same field, as it is read from `offset` bytes into the object.
    pub fn seen_from(self, offset: u64) -> Self {
        Self { offset: self.offset.wrapping_sub(offset), ..self }
    }

    #[inline]
    pub fn read(&self, memory: &Memory, object: u64) -> Option<u64> {
        Some(memory.integer(object.wrapping_add(self.offset), self.size)? >> self.shift & self.mask)
    }
}

/// A member at any depth.
#[derive(Clone, Copy, Debug)]
pub struct Nested {
    pub offset: u64,
    pub ty: NodeId,
}

impl TypeGraph {
    /// An array's element, or else the type itself.
    pub fn element(&self, id: NodeId) -> NodeId {
        match self[id].kind {
            NodeKind::Array { element, .. } => element,
            _ => id,
        }
    }

    pub fn is_library(&self, id: NodeId) -> bool {
        let name = &self[id].name;
        let is_tuple = self.language(id) == Some(Language::Rust) && name.starts_with('(');
        let is_built_in = self.record(id).is_some_and(|record| record.is_built_in);
        is_tuple || is_built_in || LIBRARY_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
    }

    /// Whether it is a struct or a class that the program itself declares and names.
    pub fn is_own_struct(&self, id: NodeId) -> bool {
        let is_struct = self.record(id).is_some_and(|record| !record.is_union);
        is_struct && !self[id].name.is_empty() && !self.is_library(id)
    }

    pub fn is_byte(&self, id: NodeId) -> bool {
        self[id].size == 1
            && matches!(self[id].kind, NodeKind::Integer { .. } | NodeKind::Enum { .. })
    }

    pub fn argument(&self, id: NodeId, position: usize) -> Option<NodeId> {
        self.record(id)?.arguments.get(position).copied()
    }

    pub fn align(&self, id: NodeId) -> u64 {
        let id = self.element(id);
        let size = self[id].size.max(1);
        let most = 1 << size.trailing_zeros();
        match self.record(id) {
            Some(record) => record.align.unwrap_or_else(|| {
                let members = record.slots.iter().map(|slot| self.align(slot.ty));
                members.max().unwrap_or(1)
            }),
            None if matches!(self[id].kind, NodeKind::Declared) => 8,
            None => 16,
        }
        .clamp(1, most)
    }

    /// Where an integer, an enum or a pointer is.
    pub fn field(&self, slot: &Slot) -> Option<Field> {
        let whole = Field::new(slot.offset, self[slot.ty].size);
        match (slot.kind, &self[slot.ty].kind) {
            (SlotKind::BitField { shift, width: width @ 1.. }, _) => {
                let bytes = (u64::from(shift) + u64::from(width)).div_ceil(8);
                let mask = u64::MAX >> (64 - width);
                Some(Field { shift, mask, ..Field::new(slot.offset, bytes) })
            }
            (_, NodeKind::Bool | NodeKind::Integer { .. }) => Some(whole),
            (_, NodeKind::Enum { .. } | NodeKind::Pointer { .. }) => Some(whole),
            _ => None,
        }
    }

    /// As `field`, for a value of this type by itself.
    pub fn whole_field(&self, ty: NodeId) -> Option<Field> {
        self.field(&Slot { name: String::new(), ty, offset: 0, kind: SlotKind::Member })
    }

    /// Whether a library's type is for pointers, as a container of them or a smart pointer is.
    pub fn carries_pointer(&self, id: NodeId) -> bool {
        let is_smart = names::identifier(&self[id].name).ends_with("_ptr");
        let is_or_carries = |&argument: &NodeId| {
            self.pointee(argument).is_some()
                || (argument < id && self.is_library(argument) && self.carries_pointer(argument))
                || names::identifier(&self[argument].name).ends_with("_ptr")
        };
        is_smart || self.record(id).is_some_and(|record| record.arguments.iter().any(is_or_carries))
    }

    /// The least deep member of this name.
    pub fn find(&self, id: NodeId, name: &str) -> Option<Nested> {
        let mut waiting = VecDeque::from([Nested { offset: 0, ty: id }]);
        for _ in 0..MAX_SEARCHED {
            let holder = waiting.pop_front()?;
            for slot in self.slots(holder.ty) {
                let nested =
                    Nested { offset: holder.offset.wrapping_add(slot.offset), ty: slot.ty };
                if slot.name == name {
                    return Some(nested);
                }
                waiting.extend(self.record(slot.ty).map(|_| nested));
            }
        }
        None
    }

    pub fn offset_of(&self, id: NodeId, name: &str) -> Option<u64> {
        Some(self.find(id, name)?.offset)
    }

    /// Whether the type of something that covers `offset` passes `test`, which is also told how far
    /// into that thing the offset is.
    fn any_at(&self, id: NodeId, offset: u64, test: &impl Fn(NodeId, u64) -> bool) -> bool {
        if test(id, offset) {
            return true;
        }
        if let NodeKind::Array { element, .. } = self[id].kind {
            return self.any_at(element, offset % self[element].size.max(1), test);
        }
        self.slots_at(id, offset).any(|(_, slot)| self.any_at(slot.ty, offset - slot.offset, test))
    }

    /// The slots that cover `offset`, each with its position. A flexible array covers all after it.
    fn slots_at(&self, id: NodeId, offset: u64) -> impl Iterator<Item = (usize, &Slot)> {
        let slots = self.slots(id);
        slots.iter().enumerate().filter(move |&(position, slot)| {
            let Some(inside) = offset.checked_sub(slot.offset) else { return false };
            inside < self.size(slot.ty)
                || (position + 1 == slots.len() && self.tail(slot.ty).is_some())
        })
    }

    /// The innermost member of the program's own that covers `offset`, in a value or an array of them.
    pub fn member_at(&self, id: NodeId, offset: u64) -> Option<Site> {
        let element = self.element(id);
        let offset = if element == id { offset } else { offset.checked_rem(self.size(element))? };
        let (position, slot) = self.slots_at(element, offset).next()?;
        let is_own = !slot.name.is_empty() && !self.is_library(element);
        let own = is_own.then_some(Site::Member(element, position as u32));
        self.member_at(slot.ty, offset - slot.offset).or(own)
    }

    pub fn holds_at(&self, outer: NodeId, offset: u64, inner: NodeId) -> bool {
        self.any_at(outer, offset, &|ty, inside| ty == inner && inside == 0)
    }

    /// Whether `offset` lies in an array of bytes, from which a pool may cut objects.
    pub fn has_bytes_at(&self, outer: NodeId, offset: u64) -> bool {
        // A library's own storage is read by its entry among the containers.
        let is_known = |ty, _| self.is_library(ty) && names::identifier(&self[ty].name) != "array";
        !self.any_at(outer, offset, &is_known)
            && self.any_at(outer, offset, &|ty, _| {
                ty != self.element(ty) && self.is_byte(self.element(ty))
            })
    }

    /// The first element of its flexible array, or of the array of one that older C writes.
    pub fn tail(&self, id: NodeId) -> Option<Nested> {
        match &self[id].kind {
            NodeKind::Array { element, count: 0 | 1 } => Some(Nested { offset: 0, ty: *element }),
            NodeKind::Record(record) if record.may_run_on() && !record.is_union => {
                let last = record.slots.last().filter(|_| !self.is_library(id))?;
                let tail = self.tail(last.ty)?;
                Some(Nested { offset: last.offset.wrapping_add(tail.offset), ..tail })
            }
            _ => None,
        }
    }

    /// Whether its first word is a vtable pointer.
    pub fn is_polymorphic(&self, id: NodeId) -> bool {
        self.slots(id).iter().any(|slot| match slot.kind {
            SlotKind::Vptr | SlotKind::VirtualBase { .. } => true,
            SlotKind::Base => slot.offset == 0 && self.is_polymorphic(slot.ty),
            _ => false,
        })
    }

    /// Whether a C struct repeats all the members of `header` at its start, and has more.
    pub fn extends(&self, outer: NodeId, header: NodeId) -> bool {
        let (ours, theirs) = (self.slots(outer), self.slots(header));
        let is_same = |(one, other): (&Slot, &Slot)| {
            (&one.name, one.offset, one.ty) == (&other.name, other.offset, other.ty)
        };
        theirs.len() >= 2 && ours.len() > theirs.len() && ours.iter().zip(theirs).all(is_same)
    }
}
