//! Edits that make a type smaller, as member positions and record ids.
//!
//! The `advisor` answers for one program. `chosen_order` picks one member order for each
//! declaration, and `reordering` adds its `knock_on` sizes, its `risks` and its `dangers`. `fixes`,
//! `member_fixes` and `futures` find the other edits. `redesign` sizes edits that a caller proposes.
//! `savings` and `usage` say how much an edit matters.

mod advisor;
mod allocator;
mod boxing;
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
mod proposals;
mod redesign;
mod registers;
mod reordering;
mod risks;
mod savings;
mod step;
mod usage;

pub use advisor::{Advisor, Options};
pub use allocator::Allocator;
pub use dangers::Danger;
pub use exposure::{Exposure, exposures};
pub use fix::{Edit, Fix, Proposal, Resized};
pub use futures::{Link, StoredTwice};
pub use kinship::SharedRun;
pub use member_edits::has_negative;
pub use order::{Arrangement, Bond, Constraints, Departure, Move, Order, ends_in, is_reorderable};
pub use redesign::{Change, MemberEdit, Redesign, with_edits};
pub use reordering::Reordering;
pub use risks::Risk;
pub use savings::{ObjectCount, ObjectCounts, Saving};
pub use step::{Step, members_with};
