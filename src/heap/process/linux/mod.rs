//! Reads running processes: `live` copies one that runs already, and `command` starts and samples one.

mod command;
mod copier;
mod live;
mod pagemap;
mod procfs;
mod ptrace;
mod samples;
mod schedule;
mod tracees;

pub use command::run_command;
pub use live::copy_process;
