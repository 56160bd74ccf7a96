//! The ids of named types, and the typedefs that refer to them.
//!
//! Unlike a record's dependencies, these references may form cycles and lead to larger ids.

use serde::{Deserialize, Serialize};

use super::{RecordId, RecordKind, Source, Type, TypeExpr, TypeName};

/// A position in `Program::enums`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct EnumId(pub u32);

/// A position in `Program::typedefs`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TypedefId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum TypeId {
    Record(RecordId),
    Enum(EnumId),
    Typedef(TypedefId),
}

/// The record or enum under a type's typedefs, qualifiers, arrays, pointers and references.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct NamedType {
    pub target: TypeId,
    /// The pointers and references on the way: 0 for `T` or `T[4]`, 1 for `T*`, 2 for `T**`.
    pub pointers: u8,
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

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Typedef {
    /// Qualified.
    pub name: String,
    pub source: Option<Source>,
    /// The type that its declaration names, which may be another typedef.
    pub written: TypeExpr,
    /// The layout of what it finally stands for. `link` fills in a record.
    pub ty: Type,
}

impl Typedef {
    /// Before linking: whether it stands for one record that its batch defines.
    pub fn names_a_record(&self) -> bool {
        let is_record = |name: &TypeName| name.kind != Some(RecordKind::Enum);
        self.written.dimensions().is_empty()
            && matches!(self.written.innermost(), Some((name, 0)) if is_record(name) && name.key().is_some())
    }
}
