//! Bounds on input, set well above what real builds bring. `docs/inputs.md` lists them.

/// Types held by value inside one another, and scopes inside scopes.
pub const NESTING: usize = 1024;

/// Base subobjects in one class. Repeated diamonds double this at each level.
pub const SUBOBJECTS: u64 = 65_536;

/// Dynamic base subobjects in a class whose vtables are derived.
pub const VTABLE_SUBOBJECTS: usize = 512;

/// Parts in the complete object of one type, with bases and anonymous members expanded.
pub const PARTS: u64 = 1 << 20;

/// Bytes in one type. Keeps every sum of bit counts far inside 64 bits.
pub const TYPE_BYTES: u64 = 1 << 56;

/// The strictest alignment that any supported compiler accepts.
pub const ALIGNMENT: u64 = 1 << 29;

/// Bytes in one inflated section.
pub const INFLATED_BYTES: u64 = 16 << 30;

/// Bytes in a type's name. A longer one is cut, and keeps a digest of the rest.
pub const NAME_BYTES: usize = 1 << 16;

/// Stack for each thread that walks types, sized for `NESTING` levels of the deepest walk.
/// An unoptimised build has far larger frames.
pub const STACK_BYTES: usize = if cfg!(debug_assertions) { 256 << 20 } else { 16 << 20 };
