//! The three ways to a process's memory: a core dump, a running process, and a command.

mod core_dump;
#[cfg(target_os = "linux")]
mod linux;
mod memory;
mod modules;
mod snapshot;

pub use core_dump::read_core;
#[cfg(target_os = "linux")]
pub use linux::{copy_process, run_command};
pub use memory::{Memory, Span};
pub use modules::{Modules, module_addresses};
pub use snapshot::{Snapshot, Uncopied};
#[cfg(not(target_os = "linux"))]
pub use unsupported::{copy_process, run_command};

#[cfg(not(target_os = "linux"))]
mod unsupported {
    use std::ffi::OsString;

    use super::Snapshot;
    use crate::input::Error;

    fn needs_linux(subject: &str) -> Error {
        let fix =
            "Dump the process on Linux with `gcore PID`, and pass the core with its binaries.";
        Error::new(subject.as_ref(), "a running process can be read only on Linux", fix)
    }

    pub fn copy_process(pid: i32) -> Result<Snapshot, Error> {
        Err(needs_linux(&format!("process {pid}")))
    }

    pub fn run_command(_: &[OsString], _: super::snapshot::Weigh) -> Result<Snapshot, Error> {
        Err(needs_linux("the command"))
    }
}
