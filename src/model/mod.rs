//! Types as plain data, the same for every debug format.
//!
//! A [`Record`] keeps what the source said (its [`Declaration`]) apart from where the compiler
//! put things (its [`Observed`] layout). Readers produce a [`Batch`] each; `link` joins
//! batches into one [`Program`] that holds each distinct type once.

mod batch;
mod by_name;
mod declaration;
mod declared;
mod dialect;
mod enumeration;
mod export;
pub mod limits;
mod named;
pub mod names;
pub mod paths;
mod program;
mod provenance;
mod reach;
mod record;
pub mod runtime;
mod spelling;
mod standard_typedefs;
pub mod statics;
mod stored;
mod table_image;
mod ty;
mod type_expr;

pub use batch::{Alias, Batch, Draft, LeftOut, Link, OffsetTable, Variable};
pub use by_name::ByName;
pub use declaration::*;
pub use declared::Declared;
pub use dialect::*;
pub use enumeration::{Enumeration, Enumerator};
pub use export::{Export, ExportTable, Symbol, SymbolKind};
pub use named::{EnumId, NamedType, TypeId, Typedef, TypedefId};
pub use program::Program;
pub use provenance::Provenance;
pub use reach::reachable;
pub use record::{
    Access, BaseInfo, ClosureKind, Member, Naming, Record, RecordKind, Source, Variant, Variants,
    VirtualFunction,
};
pub use standard_typedefs::*;
pub use stored::{Memo, Stored};
pub use table_image::{TableImage, TableKind, Word};
pub use ty::*;
pub use type_expr::*;
