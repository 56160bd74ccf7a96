//! Two reports give changes, and a build and some limits give gates that pass or fail.
//!
//! Everything here works on `schema` entries, so a saved report and a binary are treated alike.
//! `build` asks `query` for the entries of a binary, and `snapshot` applies its filters to them.
//! `differ` compares two layouts, and `alignment` the meanings of two members' types. `abi` is the
//! gate that starts from a library's exports.

mod abi;
mod accepts;
mod alignment;
mod baseline;
mod build;
mod causes;
mod changes;
mod differ;
mod error;
mod freeze;
mod gates;
mod older;
mod one_layout;
mod pairing;
mod regressions;
mod renames;
mod settings;
mod shallow;
mod snapshot;
mod unjudged;
mod waste;

pub use build::Binaries;
pub use changes::diff;
pub use gates::check;
pub use settings::{Accepted, Gates};
pub use snapshot::Snapshot;
