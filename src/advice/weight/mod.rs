//! How much a smaller type matters: how many objects it has, and what the allocator gives back.

mod allocator;
mod savings;
mod usage;

pub use allocator::{Allocator, GO_CLASSES, MUSL_CLASSES};
pub use savings::{ObjectCount, ObjectCounts, Objects, Saving, Tier};
pub use usage::{Usage, usages};
