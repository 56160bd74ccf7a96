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

#[allow(unused_imports, reason = "no other command compiles a project's units yet")]
pub use {
    database::Database,
    process::run,
    unit::{Flags, Unit},
};

pub use driver::{Compiler, CompilerError, Job};
pub use languages::is_source;
pub use source::compile_source;
