//! Runs the user's workload before and after an edit, and judges what the edit did to it.

use std::process::Output;

use super::obstacle::{Cause, Obstacle};
use crate::phrases::memory;
use crate::schema::WorkloadCost;

/// An edit makes the workload clearly slower if it adds this share of CPU time, and this many seconds.
const SLOWER_SHARE: f64 = 0.25;
const SLOWER_SECONDS: f64 = 0.05;

pub struct Measure<'a> {
    pub unpatched: Trial,
    /// Runs the workload again. The error says why that failed.
    pub repeat: Box<dyn Fn() -> Result<Trial, String> + 'a>,
}

/// Two plain runs of the workload, and a census.
pub struct Trial {
    /// The CPU time is the lesser of the two runs'.
    pub measurement: WorkloadCost,
    pub outputs: [Output; 2],
}

impl Trial {
    /// Why the edits between an `accepted` trial and this one do not hold. They promised `bytes`.
    pub fn fault(&self, unpatched: &Self, accepted: &Self, bytes: u64) -> Option<Obstacle> {
        let [first, second] = &unpatched.outputs;
        let differs = |run: &Output| {
            (first.status == second.status && run.status != first.status)
                || (first.stdout == second.stdout && run.stdout != first.stdout)
                || (first.stderr == second.stderr && run.stderr != first.stderr)
        };
        let (before, after) = (unpatched.measurement.cpu_seconds, self.measurement.cpu_seconds);
        // Two censuses need not catch the same moment, and an allocator need not give pages back. So
        // either figure may show the saving.
        let fall = |figure: fn(&WorkloadCost) -> u64| {
            figure(&accepted.measurement).saturating_sub(figure(&self.measurement))
        };
        let freed = fall(|cost| cost.live_bytes).max(fall(|cost| cost.resident_bytes));
        if self.outputs.iter().any(differs) {
            Some(Cause::OutputChanged.nowhere())
        } else if freed < bytes / 2 {
            Some(Cause::NoSaving.nowhere().citing(format!(
                "{} of {}",
                memory(freed),
                memory(bytes)
            )))
        } else if after - before > (before * SLOWER_SHARE).max(SLOWER_SECONDS) {
            Some(
                Cause::Slower
                    .nowhere()
                    .citing(format!("{before:.2} s of CPU time became {after:.2} s")),
            )
        } else {
            None
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn trial(live_bytes: u64, cpu_seconds: f64, printed: [&str; 2]) -> Trial {
        let output = |text: &str| Output {
            status: Default::default(),
            stdout: text.into(),
            stderr: Vec::new(),
        };
        Trial {
            measurement: WorkloadCost { live_bytes, resident_bytes: 0, cpu_seconds },
            outputs: printed.map(output),
        }
    }

    #[test]
    fn an_edit_must_save_keep_the_output_and_not_slow_the_workload() {
        let cause = |before: &Trial, after: Trial| {
            after.fault(before, before, 400).map(|fault| fault.cause)
        };
        let steady = trial(1000, 1.0, ["a", "a"]);
        assert_eq!(cause(&steady, trial(700, 1.1, ["a", "a"])), None);
        assert_eq!(cause(&steady, trial(900, 1.0, ["a", "a"])), Some(Cause::NoSaving));
        assert_eq!(cause(&steady, trial(600, 1.5, ["a", "a"])), Some(Cause::Slower));
        assert_eq!(cause(&steady, trial(600, 1.0, ["a", "b"])), Some(Cause::OutputChanged));
        assert_eq!(
            cause(&trial(1000, 1.0, ["1 ms", "2 ms"]), trial(600, 1.0, ["3 ms", "4 ms"])),
            None
        );
    }
}
