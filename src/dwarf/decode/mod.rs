//! The third layer: turns an indexed entry into the model.

mod decoder;
mod enums;
mod generated;
mod lines;
mod methods;
mod naming;
mod objc;
mod offsets;
mod provenance;
mod records;
mod rust;
mod statics;
mod symbols;
mod type_exprs;
mod typedefs;
mod types;

pub use decoder::{Decoder, Request};
pub use lines::main_source;
pub use methods::has_constructor_template;
pub use naming::{Namer, text};
pub use objc::InstanceVariables;
pub use provenance::ProvenanceReader;
pub use rust::{ImplName, finish_rust, impl_names};
pub use statics::static_variables;
pub use symbols::{has_static_storage, is_absolute, symbol_hash};
pub use typedefs::is_alias;
