//! Edits that make a type smaller, as member positions and record ids.
//!
//! The `advisor` answers for one program. `chosen_order` picks one member order for each
//! declaration, and `reordering` adds its `knock_on` sizes, its `risks` and its `dangers`. `fixes`,
//! `member_fixes` and `futures` find the other edits. `redesign` sizes edits that a caller proposes.
//! `savings` and `usage` say how much an edit matters.

mod advisor;
mod allocator;
mod boxing;
mod chosen_order;
mod dangers;
mod exposure;
mod fix;
mod fixes;
mod future_layout;
mod futures;
mod groups;
mod kinship;
mod knock_on;
mod member_edits;
mod member_fixes;
mod no_advice;
mod order;
mod permutation;
mod proposals;
mod redesign;
mod reordering;
mod risks;
mod savings;
mod scenario;
mod shapes;
mod step;
mod usage;

pub use advisor::Advisor;
pub use allocator::Allocator;
pub use chosen_order::is_reorderable;
pub use dangers::Danger;
pub use exposure::{Exposure, exposures};
pub use fix::{Edit, Fix, Proposal, Resized};
pub use futures::{Link, StoredTwice};
pub use kinship::SharedRun;
pub use member_edits::has_negative;
pub use order::{Arrangement, Constraints, Move, ends_in, fixed_members};
pub use permutation::Order;
pub use redesign::{Change, MemberEdit, Redesign, with_edits};
pub use reordering::Reordering;
pub use risks::Risk;
pub use savings::Saving;
pub use scenario::Scenario;
pub use step::{Step, members_with};
