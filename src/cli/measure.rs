//! Runs the workload of `fix --measure`.

use std::ffi::OsString;
use std::path::Path;
use std::process::Output;

use super::{Failure, Session, heap, output};
use crate::input::Error;
use crate::patch::{Measure, Trial, shell};
use crate::schema::{Heap, WorkloadCost};

#[derive(Clone, Copy)]
pub struct Workload<'a> {
    pub session: &'a Session,
    /// As the user typed it, for the shell.
    pub command: &'a str,
}

impl<'a> Workload<'a> {
    /// Runs it before any edit, when a failure is the user's to mend.
    pub fn begin(self) -> Result<(Measure<'a>, Heap), Failure> {
        let (unpatched, census) =
            self.try_out().map_err(|error| format!("--measure '{}': {error}", self.command))?;
        let repeat = move || self.try_out().map(|(trial, _)| trial).map_err(|own| own.to_string());
        Ok((Measure { unpatched, repeat: Box::new(repeat) }, census))
    }

    fn try_out(self) -> Result<(Trial, Heap), Failure> {
        output::inform("measuring the workload");
        let [(first, one), (second, other)] = [self.run()?, self.run()?];
        // The plain runs have shown what it prints.
        let quiet = shell(&format!("exec >/dev/null 2>&1 </dev/null; {}", self.command));
        let words = [quiet.get_program()].into_iter().chain(quiet.get_args());
        let words: Vec<OsString> = words.map(OsString::from).collect();
        let census = heap::census_of_command(self.session, &words)?;
        let measurement = WorkloadCost {
            live_bytes: census.live_bytes,
            resident_bytes: census.resident_bytes + census.below_peak_bytes,
            cpu_seconds: one.min(other),
        };
        Ok((Trial { measurement, outputs: [first, second] }, census))
    }

    /// Returns what it printed, and its CPU time in seconds.
    fn run(self) -> Result<(Output, f64), Error> {
        let start = cpu_seconds_of_children();
        let output = crate::compiler::run(&mut shell(self.command), None);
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
