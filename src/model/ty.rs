//! The type of a member, reduced to what decides its layout.

use serde::{Deserialize, Serialize};

/// A record's position in its program. A record's dependencies have smaller ids.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct RecordId(pub u32);

impl RecordId {
    pub fn new(index: usize) -> Self {
        Self(index as u32)
    }

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// How a scalar's size follows the target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ScalarKind {
    /// An integer or `bool` of the same size everywhere.
    Fixed,
    Short,
    Int,
    Long,
    /// A pointer, or an integer as wide as one.
    Pointer,
    Reference,
    WideChar,
    Float,
    Double,
    LongDouble,
    /// `_Float128`, decimal floats and their kin, which are aligned to their size.
    OtherFloat,
    /// `_BitInt(N)`.
    BitInt,
    DataMemberPointer(Inheritance),
    FunctionMemberPointer(Inheritance),
}

/// The shape of a class's hierarchy, which sizes its member pointers under MSVC.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Inheritance {
    Single,
    Multiple,
    Virtual,
    Unknown,
}

impl Inheritance {
    /// A class's shape and whether it has virtual functions, from the same about each of its bases.
    pub fn of_class(declares_virtual: bool, bases: &[(Self, bool)]) -> (Self, bool) {
        let moves_a_base = bases.len() > 1 || matches!(bases, [(_, false)] if declares_virtual);
        let own = if moves_a_base { Self::Multiple } else { Self::Single };
        let shape = bases.iter().map(|&(shape, _)| shape).fold(own, Self::max);
        (shape, declares_virtual || bases.iter().any(|&(_, is_dynamic)| is_dynamic))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Scalar {
    pub kind: ScalarKind,
    /// Bytes.
    pub size: u32,
}

/// A type with its array dimensions taken off.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Element {
    Scalar(Scalar),
    Complex(Scalar),
    Vector {
        size: u32,
        is_integer: bool,
    },
    Record(RecordId),
    /// The debug info holds no definition.
    Unknown,
}

impl Element {
    /// The size in bytes of anything but a record or an unknown type.
    pub fn plain_size(self) -> Option<u64> {
        match self {
            Self::Scalar(scalar) => Some(scalar.size.into()),
            Self::Complex(half) => Some(2 * u64::from(half.size)),
            Self::Vector { size, .. } => Some(size.into()),
            Self::Record(_) | Self::Unknown => None,
        }
    }

    pub fn record(self) -> Option<RecordId> {
        match self {
            Self::Record(id) => Some(id),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Extent {
    Single,
    /// All dimensions multiplied.
    Array(u64),
    Flexible,
}

impl Extent {
    pub fn count(self) -> u64 {
        match self {
            Self::Single => 1,
            Self::Array(count) => count,
            Self::Flexible => 0,
        }
    }

    /// The extent of an array of `outer` elements that each have this extent.
    pub fn within(self, outer: Self) -> Self {
        match (outer, self) {
            (Self::Single, inner) => inner,
            (Self::Flexible, _) | (_, Self::Flexible) => Self::Flexible,
            (Self::Array(count), inner) => Self::Array(count.saturating_mul(inner.count())),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Type {
    pub element: Element,
    pub extent: Extent,
    /// Alignment that a typedef or an enum asks for. It can be lower than the natural one.
    pub align: Option<u32>,
    pub is_atomic: bool,
}

impl Type {
    pub const UNKNOWN: Self = Self::of(Element::Unknown);

    pub const fn of(element: Element) -> Self {
        Self { element, extent: Extent::Single, align: None, is_atomic: false }
    }

    pub const fn scalar(kind: ScalarKind, size: u32) -> Self {
        Self::of(Element::Scalar(Scalar { kind, size }))
    }

    pub fn is_reference(&self) -> bool {
        matches!(self.element, Element::Scalar(Scalar { kind: ScalarKind::Reference, .. }))
    }

    /// The record that this is exactly one of, and not an array of.
    pub fn single_record(&self) -> Option<RecordId> {
        if self.extent == Extent::Single { self.element.record() } else { None }
    }
}
