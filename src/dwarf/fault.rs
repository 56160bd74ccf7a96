//! Why a unit could not be read.

use gimli::{DwForm, DwTag};

use crate::model::limits;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    #[error("it ends too early")]
    Truncated,
    #[error("it takes {0} bytes, and padscan reads no unit of 4 GiB or more")]
    UnitTooLarge(u64),
    #[error("its abbreviation {0} is damaged or missing")]
    BadAbbreviation(u64),
    #[error("it has an attribute in form {:#x}, which padscan does not know", .0.0)]
    UnknownForm(DwForm),
    #[error("it has a {0} where none can be")]
    Misplaced(DwTag),
    #[error("it refers to an entry at {0:#x} that is not there")]
    NoEntry(u64),
    #[error("it refers to a string at {0:#x} that is not there")]
    NoString(u64),
    #[error("it refers to type unit {0:016x}, which is not there")]
    NoTypeUnit(u64),
    #[error("its entry at {0:#x} lacks a size, an offset or a value")]
    Unstated(u32),
    #[error("it holds a size of {0}, which cannot be right")]
    BadSize(u64),
    #[error("it holds an offset of {0}, which cannot be right")]
    BadOffset(u64),
    #[error("it holds an alignment of {0}, which cannot be right")]
    BadAlignment(u64),
    #[error("its line table cannot be read ({0})")]
    BadLineTable(gimli::Error),
    #[error("its addresses or locations cannot be read ({0})")]
    BadLocations(#[from] gimli::Error),
    #[error("the sections that hold its addresses and locations are damaged")]
    NoLocations,
    /// No damage: the entry is valid, and the model has no way to say what it does.
    #[error("{0}")]
    Indescribable(&'static str),
    #[error("its types nest more than {} deep, or contain themselves", limits::NESTING)]
    TooDeep,
}

pub type Result<T, E = Fault> = std::result::Result<T, E>;
