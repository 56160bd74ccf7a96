//! An enum that is only a number. A Rust enum that carries data is a record.

use serde::{Deserialize, Serialize};

use super::Source;

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Enumeration {
    /// The qualified name. An enum with no tag takes its typedef's name, and without a typedef the
    /// name is empty.
    pub name: String,
    /// Whether `name` is its own, so that C spells it `enum name`.
    pub has_tag: bool,
    /// Bytes.
    pub size: u32,
    pub is_signed: bool,
    /// `enum class`, or a Rust enum.
    pub is_scoped: bool,
    /// The enum is scoped, or names its underlying type by a typedef. A plain `: int` leaves no
    /// trace in the debug info.
    pub has_fixed_type: bool,
    pub enumerators: Vec<Enumerator>,
    pub source: Option<Source>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Enumerator {
    pub name: String,
    pub value: i128,
}
