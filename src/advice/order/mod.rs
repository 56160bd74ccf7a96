//! Searches member orders and base orders. Every size comes from the rule engine.
//!
//! An order is found in two steps, which `search` runs for one declaration on one target. `pack`
//! finds the least size exactly, and `nearest` then finds the least disruptive order of that size.
//! Both work on a `problem`, which reduces the members to classes that waste space alike. `trial`
//! lays whole orders out, for the few records that a problem cannot model. All obey `constraints`.
//!
//! `chosen` picks the one order that is advised for a declaration, with the help of `common` if it
//! has several instances or targets. `bonds` adapts that order to what the source code asks for.

mod beam;
mod bonds;
mod chosen;
mod common;
mod constraints;
mod fixed;
mod heuristics;
mod moves;
mod nearest;
mod pack;
mod permutation;
mod problem;
mod search;
mod trial;

#[cfg(test)]
mod against_brute_force;
#[cfg(test)]
mod against_the_engine;
#[cfg(test)]
mod shortcuts;

pub use bonds::{Bond, Departure};
pub use chosen::{Chooser, ChosenOrder, has_slack, is_reorderable, spare_bytes};
pub use constraints::Constraints;
pub use fixed::{ends_in, fixed_members, immovable_members, reserved_members};
pub use moves::{Arrangement, Move};
pub use permutation::Order;
pub use search::{Least, OrderSearch, THOROUGH};
