//! Selection, look-up and ranking, once for all commands.

mod advice_entry;
mod counts;
mod counts_by_type;
mod entry;
mod findings;
mod lookup;
mod parts;
mod predictions;
mod ranking;
mod request;
mod rivals;
mod scan;
mod selection;

pub use counts::Counts;
pub use findings::Findings;
pub use lookup::{Names, UnknownType};
pub use predictions::{Comparison, Predictions};
pub use ranking::{Listed, Tier};
pub use request::{Purpose, Query, QueryError};
pub use scan::{Scan, TypeRef};
pub use selection::Candidate;
