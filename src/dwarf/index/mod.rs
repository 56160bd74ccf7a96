//! The second layer: units, an index of each one's entries, and the hashes that recognise a type.

mod die;
mod identity;
mod line_table;
mod owners;
mod package;
mod plain;
mod root;
mod scan;
mod tables;
mod unit;
mod units;

pub use die::{Die, Parameters, View};
pub use identity::MAX_DEPTH;
pub use line_table::LineTable;
pub use owners::assign_owners;
pub use root::Root;
pub use scan::{SiblingSkipping, build_index};
pub use tables::{NodeFlags, Tables};
pub use unit::{Skeleton, Unit, slice};
pub use units::Dwarf;
