//! Types as plain data, the same for every debug format.
//!
//! A [`Record`] keeps what the source said (its [`Declaration`]) apart from where the compiler
//! put things (its [`Observed`] layout). Readers produce a [`Batch`] each; `link` joins
//! batches into one [`Program`] that holds each distinct type once.

mod batch;
mod declaration;
mod dialect;
pub mod limits;
pub mod names;
pub mod paths;
mod program;
mod record;
mod standard_typedefs;
mod ty;

pub use batch::{Alias, Batch, Draft, Global, Link, OffsetTable};
pub use declaration::{Base, Declaration, Field, Specials, VtordispMode};
pub use dialect::{Compiler, Dialect, Language};
pub use program::Program;
pub use record::{
    Access, BaseInfo, Member, Naming, Record, RecordKind, Source, Spelling, Variant, Variants,
    VirtualFunction,
};
pub use standard_typedefs::standard_typedef;
pub use ty::{Element, Extent, Inheritance, RecordId, Scalar, ScalarKind, Type};
