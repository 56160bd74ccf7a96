//! An enum that is only a number. A Rust enum that carries data is a record.

use super::Source;

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Enumeration {
    /// Qualified. One with no tag takes its typedef's name, and is empty if it has none.
    pub name: String,
    /// Whether `name` is its own, so that C spells it `enum name`.
    pub has_tag: bool,
    /// Bytes.
    pub size: u32,
    pub is_signed: bool,
    /// `enum class`, or a Rust enum.
    pub is_scoped: bool,
    /// It is scoped, or names its integer by a typedef. `: int` leaves no trace.
    pub has_fixed_type: bool,
    pub enumerators: Vec<Enumerator>,
    pub source: Option<Source>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Enumerator {
    pub name: String,
    pub value: i128,
}
