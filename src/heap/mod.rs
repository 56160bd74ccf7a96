//! Process memory → blocks → typed objects → measured savings.
//!
//! `process` takes a snapshot, `allocators` lists its live `blocks`, and `resident` says what the rest
//! of its memory is for. `runtime` turns the program's types into the type `graph`, and `plan`
//! flattens each type into steps, with the help of `containers` and `hints`. `trace` follows the
//! steps from the roots and writes each block's type in the `ledger`. `count` then reads every block
//! once to make the `census`, `counted` arranges the census by record, `observed_edits` proposes
//! edits to those records, and `savings` weighs them.

mod allocators;
mod blocks;
mod census;
mod containers;
mod count;
mod counted;
#[cfg(fuzzing)]
mod fuzzing;
mod graph;
mod hints;
mod ledger;
mod observed_edits;
mod plan;
mod process;
mod proposals;
mod ranges;
mod resident;
mod runtime;
mod savings;
mod shapes;
mod site;
mod space;
mod survey;
mod trace;

pub use census::{Keeper, LEAST_SAMPLES, Observed, Values};
pub use counted::Counted;
#[cfg(fuzzing)]
pub use fuzzing::survey_core;
pub use hints::Settings;
pub use observed_edits::observed_effect;
pub use process::{Modules, Snapshot, copy_process, read_core, run_command};
pub use proposals::{HINTS_BANNER, hints_file};
pub use resident::{Resident, weigh};
pub use savings::{MeasuredSaving, Weigher, mark_overlaps};
pub use site::{Site, SiteNames};
pub use survey::{Survey, Surveyor};
