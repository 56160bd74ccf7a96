//! Selection, look-up and ranking, once for all commands.

mod counts;
mod findings;
mod lookup;
mod predictions;
mod request;
mod scan;

pub use counts::Counts;
pub use findings::{Findings, Listed, Tier};
pub use lookup::{Names, UnknownType, path_matcher};
pub use predictions::{Comparison, Predictions};
pub use request::{Purpose, Query};
pub use scan::{Scan, TypeRef};
