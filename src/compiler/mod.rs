//! Runs the user's compiler, to turn source into an object with debug info. Nothing else is run.

mod database;
mod driver;
mod languages;
mod process;
mod source;

pub use driver::{Compiler, CompilerError, Job};
pub use languages::is_source;
#[allow(unused_imports, reason = "no other command runs a program yet")]
pub use process::run;
pub use source::compile_source;
