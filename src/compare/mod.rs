//! Two analyses give changes, and an analysis and some limits give gates that pass or fail.

mod changes;
mod config;
mod gates;
mod outcome;
mod pairing;
mod snapshot;
mod twins;

pub use config::{Accepted, Config, Gate, Gates};
pub use gates::check;
pub use outcome::{Change, ChangeKind, Outcome, PartChange, PartChangeKind, SlotChange, Violation};
pub use snapshot::Snapshot;

use crate::input::Error;
use crate::query::Query;

pub fn diff(mut old: Snapshot, mut new: Snapshot, query: &Query) -> Result<Outcome, Error> {
    snapshot::select(&mut [&mut new, &mut old], query)?;
    let mut outcome = Outcome::new(query.cache_line, new.head.inputs.clone());
    changes::compare(&old, &new, &mut outcome);
    outcome.passed = outcome.changes.is_empty() && outcome.damage().next().is_none();
    Ok(outcome)
}
