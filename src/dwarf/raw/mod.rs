//! The first layer: entries and attributes, straight from a unit's bytes.
//!
//! This is the only code that bypasses gimli. `docs/architecture.md` says what that gains, and
//! `against_gimli` checks that both read the same.

mod abbrev;
#[cfg(test)]
mod against_gimli;
mod attr;
mod bytes;
mod form;
mod hash;
mod plain_format;
mod role;

pub use abbrev::{AbbrevTable, CompiledAbbrev};
pub use attr::Attr;
pub use bytes::Reader;
pub use form::{Class, Value};
pub use hash::{hash_inline_string, hash_string_offset, hash_text, mix};
pub use plain_format::{Kind, Plain, PlainFormat, Slot, StringOffsets};
pub use role::Role;
