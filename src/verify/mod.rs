//! The engine against the binary.
//!
//! `judge` takes the records in dependency order. Where a declaration as it was read does not give
//! the binary's layout, `search` looks for the cheapest set of hidden facts that does. `hypotheses`
//! proposes facts from the first difference. A fact about a type that this one holds is tried on
//! every type judged so far (`trial`), so that all verdicts rest on one consistent source.
//! Where that fails, `anneal` reconsiders the facts of several types together.
//! On request, `vtables` also checks the tables of each class.

mod anneal;
mod difference;
mod guesses;
mod hidden_fact;
mod hypotheses;
mod inferred;
mod judge;
mod neighbourhood;
mod opaque;
mod packing;
mod pod_ambiguity;
mod random;
mod retarget;
mod rust;
mod scenario;
mod search;
mod spans;
mod sweep;
#[cfg(test)]
mod tests;
mod thunks;
mod trial;
mod unnamed_bitfields;
mod users;
pub mod verdict;
mod verified;
mod vtables;
mod wide_record;

pub use hidden_fact::{HiddenFact, edited};
pub use pod_ambiguity::PodAmbiguity;
pub use random::Random;
pub use retarget::retargeted;
pub use scenario::{Redeclared, Scenario, potentially_overlapping};
pub use verified::{Outcome, Verified};
pub use vtables::Explained;
