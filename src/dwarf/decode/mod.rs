//! The third layer: turns an indexed entry into the model.

mod decoder;
mod enums;
mod generated;
mod lines;
mod methods;
mod naming;
mod offsets;
mod records;
mod references;
mod symbols;
mod typedefs;
mod types;

pub use decoder::{Decoder, Request};
pub use lines::main_source;
pub use naming::text;
pub use symbols::{has_static_storage, symbol_hash};
pub use typedefs::is_alias;
