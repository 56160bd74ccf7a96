//! What each bit of a type is for: subobjects, holes and their reasons, and vtables.

mod analysis;
pub mod at;
mod bit_counts;
mod declare;
mod object;
mod origin;
pub mod reasons;
pub mod sharing;
pub mod subobjects;
#[cfg(test)]
mod tests;
pub mod values;
pub mod vtable;

pub use analysis::Analysis;
pub use declare::declare;
pub use object::{Gap, GapKind, Object};
