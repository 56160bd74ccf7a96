//! What is needed to make sense of a process's memory: the whole type graph, with what each
//! pointer points to, and the variables from which a search of the heap starts.

use std::ops::{Index, Range};

use super::Language;

/// A type's position in its [`TypeGraph`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TypeId(pub u32);

impl TypeId {
    pub const VOID: Self = Self(0);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A type without its typedefs and qualifiers.
#[derive(Clone, Debug)]
pub struct TypeNode {
    /// Qualified. Empty for most pointers and arrays, and for a record that nothing names.
    pub name: String,
    /// Bytes. Zero where the debug info does not say.
    pub size: u64,
    pub shape: Shape,
}

#[derive(Clone, Debug)]
pub enum Shape {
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
        enumerators: Vec<(String, u64)>,
    },
    /// A float, a pointer to a member, or another value that leads nowhere.
    Plain,
    Pointer(TypeId),
    /// `count` has all dimensions multiplied, and is zero for a flexible array member.
    Array {
        element: TypeId,
        count: u64,
    },
    Record(Box<Composite>),
}

#[derive(Clone, Debug)]
pub struct Composite {
    pub language: Language,
    pub is_union: bool,
    /// Where the debug info states it.
    pub align: Option<u64>,
    pub slots: Vec<Slot>,
    /// The template's type arguments.
    pub arguments: Vec<TypeId>,
    /// For a Rust enum: the slot that holds the discriminant.
    pub tag: Option<Slot>,
}

/// A member, a base, or a variant of a Rust enum.
#[derive(Clone, Debug)]
pub struct Slot {
    pub name: String,
    pub ty: TypeId,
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

impl Default for TypeGraph {
    fn default() -> Self {
        Self { nodes: vec![TypeNode { name: "void".to_owned(), size: 0, shape: Shape::Void }] }
    }
}

impl Index<TypeId> for TypeGraph {
    type Output = TypeNode;

    fn index(&self, id: TypeId) -> &TypeNode {
        &self.nodes[id.index()]
    }
}

impl TypeGraph {
    pub fn add(&mut self, node: TypeNode) -> TypeId {
        self.nodes.push(node);
        TypeId(self.nodes.len() as u32 - 1)
    }

    pub fn ids(&self) -> impl Iterator<Item = TypeId> + use<> {
        (0..self.nodes.len() as u32).map(TypeId)
    }

    pub fn record(&self, id: TypeId) -> Option<&Composite> {
        match &self[id].shape {
            Shape::Record(record) => Some(record),
            _ => None,
        }
    }

    pub fn slots(&self, id: TypeId) -> &[Slot] {
        self.record(id).map_or(&[], |record| &record.slots)
    }

    pub fn pointee(&self, id: TypeId) -> Option<TypeId> {
        match self[id].shape {
            Shape::Pointer(target) => Some(target),
            _ => None,
        }
    }

    /// An array's size comes from its element's, which may be learnt after the array is read.
    pub fn size(&self, id: TypeId) -> u64 {
        match self[id].shape {
            Shape::Array { element, count } => self[element].size.saturating_mul(count),
            _ => self[id].size,
        }
    }
}

/// A variable that is in scope somewhere in the process.
#[derive(Clone, Debug)]
pub struct Root {
    pub name: String,
    pub ty: TypeId,
    pub storage: Storage,
    /// It lives in a frame, where it may be uninitialised or moved from.
    pub is_local: bool,
}

#[derive(Clone, Debug)]
pub enum Storage {
    At(u64),
    /// Put together from registers and stack slots, with zeros for what is optimised out.
    Assembled(Vec<u8>),
}

/// The addresses that an object's vtable pointer can hold, and the type that it then has.
#[derive(Clone, Debug)]
pub struct Vtable {
    pub addresses: Range<u64>,
    pub ty: TypeId,
}

#[derive(Debug, Default)]
pub struct Runtime {
    pub types: TypeGraph,
    /// The names of typedefs, each with the record that it stands for.
    pub aliases: Vec<(String, TypeId)>,
    pub roots: Vec<Root>,
    /// Of C++ classes and of Rust's `dyn` types, sorted by address.
    pub vtables: Vec<Vtable>,
    /// What could not be read.
    pub damage: Vec<String>,
}

/// The processors whose processes can be read. Both are little-endian, with 64-bit pointers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Machine {
    X86_64,
    Aarch64,
}

impl Machine {
    /// The DWARF number of the stack pointer.
    pub fn stack_pointer(self) -> usize {
        match self {
            Self::X86_64 => 7,
            Self::Aarch64 => 31,
        }
    }

    /// The bytes that Rust's hash tables compare at once.
    pub fn simd_group_bytes(self) -> u64 {
        match self {
            Self::X86_64 => 16,
            Self::Aarch64 => 8,
        }
    }

    /// The DWARF number of the frame pointer.
    pub fn frame_pointer(self) -> usize {
        match self {
            Self::X86_64 => 6,
            Self::Aarch64 => 29,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Thread {
    pub pc: u64,
    /// The general registers, by their DWARF numbers.
    pub registers: [u64; 32],
    pub thread_pointer: u64,
}

pub trait ReadMemory {
    /// None unless all of them are there.
    fn bytes(&self, address: u64, length: u64) -> Option<&[u8]>;

    fn word(&self, address: u64) -> Option<u64> {
        Some(u64::from_le_bytes(*self.bytes(address, 8)?.first_chunk()?))
    }

    /// An unsigned integer of `size` bytes, of which only the low eight are read.
    fn integer(&self, address: u64, size: u64) -> Option<u64> {
        let bytes = self.bytes(address, size.min(8))?;
        Some(bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte)))
    }
}
