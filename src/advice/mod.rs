//! Edits that make a type smaller, as member positions and record ids.
//!
//! The `advisor` answers for one program. `chosen_order` picks one member order for each
//! declaration, and `reordering` adds its `knock_on` sizes and its `risks`. `fixes` finds the other
//! edits. `redesign` sizes edits that a caller proposes, and `dangers` says what speaks against any.
#![allow(dead_code, unused_imports, reason = "the commands `heap` and `fix` will use these")]

mod advisor;
mod allocator;
mod boxing;
mod chosen_order;
mod dangers;
mod exposure;
mod fix;
mod fixes;
mod groups;
mod kinship;
mod knock_on;
mod no_advice;
mod order;
mod permutation;
mod redesign;
mod reordering;
mod risks;
mod scenario;
mod shapes;

pub use advisor::Advisor;
pub use allocator::Allocator;
pub use chosen_order::is_reorderable;
pub use dangers::Danger;
pub use exposure::{Exposure, exposures};
pub use fix::{Edit, Fix, Resized};
pub use kinship::SharedRun;
pub use order::{Arrangement, Constraints, Move, ends_in, fixed_members};
pub use permutation::Order;
pub use redesign::{Change, MemberEdit, Redesign, with_edits};
pub use reordering::Reordering;
pub use risks::Risk;
pub use scenario::Scenario;
