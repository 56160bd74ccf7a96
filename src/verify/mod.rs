//! The engine against the binary.
//!
//! `judge` takes the records in dependency order. Where a declaration as it was read does not give
//! the binary's layout, `search` looks for the cheapest set of hidden facts that does. `hypotheses`
//! proposes facts from the first difference. A fact about a type that this one holds is tried on
//! every type judged so far (`trial`), so that all verdicts rest on one consistent source.

mod difference;
mod hidden_fact;
mod hypotheses;
mod inferred;
mod judge;
mod packing;
mod pod_ambiguity;
mod retarget;
mod rust;
mod search;
mod spans;
#[cfg(test)]
mod tests;
mod trial;
mod unnamed_bitfields;
mod users;
pub mod verdict;
mod verified;
mod what_if;

pub use hidden_fact::{HiddenFact, edited};
pub use pod_ambiguity::{PodAmbiguity, potentially_overlapping};
pub use retarget::retargeted;
pub use verified::{Outcome, Verified};
pub use what_if::{Edits, WhatIf};
