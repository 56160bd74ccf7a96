//! Edits that make a type smaller, in terms of member positions and record ids.
//!
//! The `advisor` answers for one program. `order` searches for a smaller member order, and `edits`
//! proposes and evaluates every other edit. `hazards` finds what a change could break, and `weight`
//! says how much it matters. `reordering` gathers all of that for the advised order.

mod advisor;
mod edits;
mod hazards;
mod knock_on;
mod no_advice;
mod order;
mod overview;
mod reordering;
mod templates;
mod weight;

pub use advisor::{Advisor, Options};
pub use edits::{
    Edit, Evaluator, FIRST_AWAIT, Fix, KeptValue, NewOrder, drop_needless, field_sizes,
    has_negative, payload, size_with_boxed_fields, sizes_of_rust_holders,
};
pub use hazards::{Danger, Exposure, Risk, SharedRun, exposures};
pub use knock_on::Resized;
pub use order::{Bond, Constraints, Departure, Move, Order, ends_in, is_reorderable};
pub use overview::Overview;
pub use reordering::Reordering;
pub use weight::{Allocator, GO_CLASSES, MUSL_CLASSES, ObjectCount, ObjectCounts, Saving, Tier};
