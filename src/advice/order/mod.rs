//! Searches member orders and base orders. Every size comes from the engine.
//!
//! A `subject` is the record to search. `problem` reduces its members to classes, `pack` finds the
//! least size, and `nearest` the order of that size with the fewest moves. `exhaustive` serves what
//! those cannot model. All of them obey the `constraints`.

mod beam;
mod constraints;
mod exhaustive;
mod fixed;
mod heuristics;
mod moves;
mod nearest;
mod pack;
mod problem;
mod subject;

#[cfg(test)]
mod against_brute_force;
#[cfg(test)]
mod against_the_engine;
#[cfg(test)]
mod shortcuts;

pub use constraints::Constraints;
pub use exhaustive::best_order;
pub use fixed::{ends_in, fixed_members, immovable_members, reserved_members};
pub use moves::{Arrangement, Move, count_moves};
pub use subject::{Least, Subject};
