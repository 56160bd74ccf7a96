//! References that do not decide layout: what a pointer leads to, and what a spelling mentions.
//!
//! Unlike a record's dependencies, these may form cycles and lead to larger ids. In a batch, each
//! holds a `Link` in place of its id.

use super::{RecordId, RecordKind};

/// A position in `Program::enums`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EnumId(pub u32);

/// A position in `Program::typedefs`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TypedefId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum TypeId {
    Record(RecordId),
    Enum(EnumId),
    /// Only a [`Mention`] leads to a typedef.
    Typedef(TypedefId),
}

/// The record or enum under a type's typedefs, qualifiers, arrays, pointers and references.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NamedType<T = TypeId> {
    pub target: T,
    /// The pointers and references on the way: 0 for `T` or `T[4]`, 1 for `T*`, 2 for `T**`.
    pub pointers: u8,
}

impl<T> NamedType<T> {
    pub fn map<U>(self, convert: impl FnOnce(T) -> U) -> NamedType<U> {
        NamedType { target: convert(self.target), pointers: self.pointers }
    }
}

impl NamedType {
    pub fn record(self) -> Option<RecordId> {
        match self.target {
            TypeId::Record(id) => Some(id),
            _ => None,
        }
    }

    pub fn is_by_value(self) -> bool {
        self.pointers == 0
    }
}

/// A typedef, record or enum that a type's spelling names, in a function's parameters too.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Mention<T = Option<TypeId>> {
    /// None if the debug info only declares it.
    pub target: T,
    /// Qualified, and without a keyword. Empty for a type with no name.
    pub name: String,
    /// The keyword that declares it. None for a typedef.
    pub kind: Option<RecordKind>,
    /// No pointer or function type stands in between, so it must be complete.
    pub is_by_value: bool,
}

impl<T> Mention<T> {
    pub fn map<U>(self, convert: impl FnOnce(T) -> U) -> Mention<U> {
        let Self { target, name, kind, is_by_value } = self;
        Mention { target: convert(target), name, kind, is_by_value }
    }
}

/// A function or variable that the binary exports.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Export<T = TypeId> {
    /// As the source spells it, with its scopes.
    pub symbol: String,
    pub is_function: bool,
    /// What its type, or its result and parameters (`this` included), lead to.
    pub types: Vec<NamedType<T>>,
}
