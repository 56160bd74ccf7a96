//! Process memory → blocks → typed objects → measured savings.
//!
//! `process` takes a snapshot, and `glibc` lists its live `blocks`. `plan` flattens each type into
//! steps, with the help of `containers` and `hints`. `trace` follows those from the roots and writes
//! each block's type in the `ledger`, and `count` then reads every block once to make the `census`.
//! `records` ties the result to the audit's types, and `savings` weighs edits to them.

mod blocks;
mod census;
mod containers;
mod count;
#[cfg(fuzzing)]
mod fuzzing;
mod glibc;
mod hints;
mod ledger;
mod plan;
mod process;
mod records;
mod savings;
mod shapes;
mod site;
mod space;
mod survey;
mod trace;

pub use census::{LEAST_SAMPLES, Observed, Values};
#[cfg(fuzzing)]
pub use fuzzing::survey_core;
pub use hints::Settings;
pub use process::{Modules, Snapshot, copy_process, read_core, run_command};
pub use records::Counted;
pub use savings::{Edit, Saving, Weigher, mark_overlaps};
pub use site::{Site, SiteNames};
pub use survey::{Survey, Surveyor, weigh};
