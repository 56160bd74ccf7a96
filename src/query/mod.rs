//! Answers each command's question about a scan, as `schema` entries.
//!
//! `commands`, `heap`, `predictions` and `declarations` have one function for each command. These
//! are built from shared steps: `selection` picks the types, `advise` makes the advisors, and
//! `ranking` weighs the types and puts them in order. The result is usually `findings`, which
//! describe a listed type on demand, through `entry` and `advice_entry`.

mod advice_entry;
mod advise;
mod causes;
mod commands;
mod counts;
mod declarations;
mod entry;
mod findings;
mod gated;
mod heap;
mod ids;
mod interface;
mod list;
mod lookup;
mod meanings;
mod name_index;
mod named;
mod options;
mod parts;
mod predictions;
mod ranking;
mod rivals;
mod scan;
mod selection;
mod static_changes;
mod statics;
mod vtables;
mod what_if;

pub use commands::{audit, fix, list, show, statics, suggest, verify};
pub use counts::Counts;
pub use declarations::declarations;
pub use findings::{Depth, Findings, SortedBy};
pub use gated::{Gated, Wanted, gated};
pub use heap::{CensusFindings, SavedCensus};
pub use list::{ListOptions, SortKey, parse_bytes};
pub use lookup::{Names, UnknownType, path_matcher};
pub use options::{AdviceOptions, Query, QueryError, ShowOptions};
pub use predictions::{Comparison, Predictions, predict};
pub use ranking::{Abundance, Group, Listed};
pub use scan::{Scan, TypeRef};
pub use selection::{Filter, Selectable};
pub use static_changes::static_changes;
pub use statics::StaticsOptions;
pub use what_if::WhatIf;
