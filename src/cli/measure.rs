//! Runs the workload of `fix --measure`.

use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, Output};

use super::{Failure, Session, heap, output};
use crate::input::Error;
use crate::patch::Trial;
use crate::schema::{Heap, WorkloadCost};

pub struct Workload<'a> {
    pub session: &'a Session,
    pub settings_path: &'a Path,
    /// As the user typed it, for the shell.
    pub command: &'a str,
}

impl Workload<'_> {
    /// The run before any edit, whose failure is the user's to mend.
    pub fn try_first(&self) -> Result<(Trial, Heap), Failure> {
        self.try_out().map_err(|error| format!("--measure '{}': {error}", self.command).into())
    }

    pub fn try_out(&self) -> Result<(Trial, Heap), Failure> {
        output::inform("measuring the workload");
        let [(first, one), (second, other)] = [self.run()?, self.run()?];
        // The plain runs have shown what it prints.
        let quiet = format!("exec >/dev/null 2>&1 </dev/null; {}", self.command);
        let words = ["sh", "-c", &quiet].map(OsString::from);
        let census = heap::census_of_command(self.session, self.settings_path, &words)?;
        let measurement = WorkloadCost {
            live_bytes: census.live_bytes,
            resident_bytes: census.resident_bytes + census.below_peak_bytes,
            cpu_seconds: one.min(other),
        };
        Ok((Trial { measurement, outputs: [first, second] }, census))
    }

    /// Returns what it printed, and its CPU time in seconds.
    fn run(&self) -> Result<(Output, f64), Error> {
        let start = cpu_seconds_of_children();
        let output = crate::compiler::run(Command::new("sh").args(["-c", self.command]), None);
        let refused = |error| {
            Error::new(
                Path::new(self.command),
                format!("it cannot be run: {error}"),
                "Correct --measure.",
            )
        };
        Ok((output.map_err(refused)?, cpu_seconds_of_children() - start))
    }
}

/// The CPU time of all the commands that have ended.
#[cfg(unix)]
fn cpu_seconds_of_children() -> f64 {
    use nix::sys::resource::{UsageWho, getrusage};
    use nix::sys::time::TimeValLike;
    let usage = getrusage(UsageWho::RUSAGE_CHILDREN);
    usage.map_or(0.0, |usage| {
        (usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e6
    })
}

/// No census can be taken of a command here, so no measurement gets as far as needing this.
#[cfg(not(unix))]
fn cpu_seconds_of_children() -> f64 {
    0.0
}
