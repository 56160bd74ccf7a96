//! The program's types as a census needs them: without typedefs or qualifiers, and with one number
//! for each distinct type. `runtime` builds the graph, and `shapes` answers questions about it.

use std::ops::Index;

use super::shapes::Field;
use crate::model::{EnumId, Language, RecordId};

/// A type's position in its [`TypeGraph`]. After `void` come the program's records, in their order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(pub u32);

impl NodeId {
    pub const VOID: Self = Self(0);

    pub fn of_record(id: RecordId) -> Self {
        Self(id.0 + 1)
    }

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A type without its typedefs and qualifiers.
#[derive(Clone, Debug)]
pub struct TypeNode {
    /// Qualified. Empty for a pointer, an array, and a record that has no name of its own.
    pub name: String,
    /// Bytes. Zero where the debug info does not say.
    pub size: u64,
    pub kind: NodeKind,
}

#[derive(Clone, Debug)]
pub enum NodeKind {
    Void,
    Function,
    /// A record that is declared and never defined.
    Declared,
    Bool,
    Integer {
        is_signed: bool,
    },
    Enum {
        is_signed: bool,
        id: EnumId,
    },
    /// A float, a pointer to a member, or another value that leads nowhere.
    Plain,
    Pointer {
        target: NodeId,
        /// It is a Rust `Box`.
        owns: bool,
    },
    /// `count` has all dimensions multiplied, and is zero for a flexible array member.
    Array {
        element: NodeId,
        count: u64,
    },
    Record(Box<Composite>),
}

impl NodeKind {
    pub fn is_signed(&self) -> bool {
        matches!(self, Self::Integer { is_signed: true } | Self::Enum { is_signed: true, .. })
    }
}

#[derive(Clone, Debug)]
pub struct Composite {
    pub language: Language,
    pub is_union: bool,
    /// It is a type that Go itself provides, such as a slice or a map.
    pub is_built_in: bool,
    /// Where the debug info states it.
    pub align: Option<u64>,
    /// The bases and the vptr come first, and the members last.
    pub slots: Vec<Slot>,
    /// The template's type arguments.
    pub arguments: Vec<NodeId>,
    /// The discriminant of a Rust enum.
    pub tag: Option<Field>,
}

impl Composite {
    /// Whether its language lets an object run on past its type's end.
    pub fn may_run_on(&self) -> bool {
        !matches!(self.language, Language::Rust | Language::Go)
    }
}

/// A member, a base, or a variant of a Rust enum.
#[derive(Clone, Debug)]
pub struct Slot {
    pub name: String,
    pub ty: NodeId,
    /// Bytes from the start of the record.
    pub offset: u64,
    pub kind: SlotKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SlotKind {
    Member,
    /// `shift` counts from the lowest bit of the byte at the slot's offset.
    BitField {
        shift: u8,
        width: u8,
    },
    Vptr,
    Base,
    /// Its offset is kept this many bytes before the vtable's address point.
    VirtualBase {
        offset_slot: u64,
    },
    /// Without a discriminant, it stands for every value that no other variant has.
    Variant {
        discriminant: Option<u64>,
    },
}

#[derive(Debug)]
pub struct TypeGraph {
    pub nodes: Vec<TypeNode>,
}

impl Index<NodeId> for TypeGraph {
    type Output = TypeNode;

    fn index(&self, id: NodeId) -> &TypeNode {
        &self.nodes[id.index()]
    }
}

impl TypeGraph {
    pub fn add(&mut self, node: TypeNode) -> NodeId {
        self.nodes.push(node);
        NodeId(self.nodes.len() as u32 - 1)
    }

    pub fn ids(&self) -> impl Iterator<Item = NodeId> + use<> {
        (0..self.nodes.len() as u32).map(NodeId)
    }

    pub fn record(&self, id: NodeId) -> Option<&Composite> {
        match &self[id].kind {
            NodeKind::Record(record) => Some(record),
            _ => None,
        }
    }

    pub fn is_union(&self, id: NodeId) -> bool {
        self.record(id).is_some_and(|record| record.is_union)
    }

    /// The program's id for a type that is a record.
    pub fn record_id(&self, id: NodeId) -> Option<RecordId> {
        self.record(id).map(|_| RecordId(id.0 - 1))
    }

    pub fn slots(&self, id: NodeId) -> &[Slot] {
        self.record(id).map_or(&[], |record| &record.slots)
    }

    pub fn pointee(&self, id: NodeId) -> Option<NodeId> {
        match self[id].kind {
            NodeKind::Pointer { target, .. } => Some(target),
            _ => None,
        }
    }

    pub fn language(&self, id: NodeId) -> Option<Language> {
        self.record(id).map(|record| record.language)
    }

    /// What is left of a type without its arrays and pointers.
    pub fn innermost(&self, id: NodeId) -> NodeId {
        match self[id].kind {
            NodeKind::Pointer { target: inner, .. } | NodeKind::Array { element: inner, .. } => {
                self.innermost(inner)
            }
            _ => id,
        }
    }

    pub fn size(&self, id: NodeId) -> u64 {
        self[id].size
    }
}
