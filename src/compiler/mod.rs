//! Runs the user's compiler, to turn source into an object with debug info. Nothing else is run.
//!
//! A compile database (`database`, `unit`) supplies flags, but only those that `flag` recognises.

mod database;
mod driver;
mod flag;
mod flag_lists;
mod languages;
mod process;
mod source;
mod triple;
mod unit;
mod words;

pub use database::Database;
pub use driver::{Compiler, CompilerError, Job};
pub use languages::is_source;
pub use process::run;
pub use source::compile_source;
pub use unit::Unit;
