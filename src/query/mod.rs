//! Selection, look-up and ranking, once for all commands.

mod advice_entry;
mod advisors;
mod causes;
mod counts;
mod counts_by_type;
mod counts_kernel;
mod counts_slabinfo;
mod declarations;
mod entry;
mod findings;
mod heap;
mod held;
mod ids;
mod list;
mod lookup;
mod named;
mod parts;
mod predictions;
mod ranking;
mod request;
mod rivals;
mod scan;
mod selection;
mod what_if;
mod what_if_edits;

pub use counts::Counts;
pub use declarations::Declarations;
pub use findings::Findings;
pub use heap::{CensusFindings, SavedCensus};
pub use lookup::{Names, UnknownType};
pub use predictions::{Comparison, Predictions};
pub use ranking::{Listed, Population, Tier};
pub use request::{ListOptions, Purpose, Query, QueryError, ShowOptions, SortKey};
pub use scan::{Scan, TypeRef};
pub use selection::Candidate;
pub use what_if::WhatIf;
