//! The CodeView reader, for PDBs (`streams`) and for COFF objects that carry their own types (`coff`).
//!
//! pdb2 opens the container and finds the streams and symbols. The type records are decoded here
//! (`leaf`, `fields`), since an object's are outside any PDB, and since a damaged one must not panic.

mod batch;
mod built_in;
mod class;
mod codeview;
mod coff;
mod declarations;
mod enums;
mod fault;
mod fields;
mod flat;
mod leaf;
mod members;
mod methods;
mod origin;
mod reader;
mod records;
mod regroup;
mod rust_enum;
mod sources;
mod streams;
mod symbols;
mod table_images;
mod type_exprs;
mod types;
mod vbtables;

pub use coff::read_object;
pub use streams::read;
