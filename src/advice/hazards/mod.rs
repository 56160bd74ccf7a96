//! What a change of layout could break.
//!
//! `risks` are those of a new order. `dangers` are signs that other code relies on the layout, from
//! `kinship` and `exposure`. `registers` finds the types that may not change at all.

mod dangers;
mod exposure;
mod kinship;
mod registers;
mod risks;

pub use dangers::Danger;
pub use exposure::{Exposure, exposures, is_uapi};
pub use kinship::{KinIndex, SharedRun};
pub use registers::register_blocks;
pub use risks::Risk;
