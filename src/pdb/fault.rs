//! Why a record could not be read.

use crate::model::limits;

#[derive(Clone, Copy, Debug, thiserror::Error)]
pub enum Fault {
    #[error("it ends too early")]
    Truncated,
    #[error("it refers to the record {0:#x}, which is not there")]
    NoSuchRecord(u32),
    #[error("it refers to the record {0:#x}, which is of the wrong kind")]
    WrongKind(u32),
    #[error("the record {0:#x} leads back to itself")]
    Cycle(u32),
    #[error("it holds a size or an offset of {0}, which cannot be right")]
    OutOfRange(u64),
    #[error("it holds a number of the unknown kind {0:#x}")]
    UnknownNumber(u16),
    #[error("it has a field of the unknown kind {0:#x}")]
    UnknownEntry(u16),
    #[error("its type indices start at {0:#x}")]
    FirstIndex(u32),
}

pub type Result<T, E = Fault> = std::result::Result<T, E>;

/// A size or an offset in bytes, if it is within the limit for a type.
pub fn bounded(bytes: u64) -> Result<u64> {
    if bytes <= limits::TYPE_BYTES { Ok(bytes) } else { Err(Fault::OutOfRange(bytes)) }
}
