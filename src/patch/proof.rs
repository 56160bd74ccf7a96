//! Builds the patched program, measures it, and takes back the edits that do not hold.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use super::obstacle::{Cause, Obstacle};
use super::plan::{Plan, Planner};
use super::transaction::Transaction;
use super::workload::Trial;
use crate::compiler;
use crate::input::Error;
use crate::model::{Program, Record, RecordId};

/// Lines of a failed command's output that an error shows.
const SHOWN_LINES: usize = 20;

pub struct Build<'a> {
    /// For the shell, as the user typed it.
    pub command: &'a str,
    pub binary: &'a Path,
    /// Reads the binary again.
    pub reload: &'a dyn Fn() -> Result<Program, Error>,
    /// Told how many edits each run of the command tries.
    pub announce: &'a dyn Fn(usize),
    pub measure: Option<Measure<'a>>,
}

pub struct Measure<'a> {
    pub unpatched: &'a Trial,
    /// Runs the workload again. The error says why that failed.
    pub repeat: &'a dyn Fn() -> Result<Trial, String>,
}

#[derive(Default)]
pub struct Proof {
    /// The edits that held.
    pub plan: Plan,
    pub reverted: BTreeMap<usize, Obstacle>,
    /// Each edited type's size in the last build that had its edit.
    pub measured: BTreeMap<RecordId, u64>,
    /// The workload before any edit, and with the edits that held.
    pub trials: Option<[Trial; 2]>,
}

struct Prover<'a> {
    planner: &'a Planner<'a>,
    build: &'a Build<'a>,
    transaction: &'a Transaction,
    proof: Proof,
    /// The files, and the binary, are those of `proof.plan`.
    is_current: bool,
    /// The command has been seen to succeed, so a failure is the edits' fault.
    has_succeeded: bool,
}

pub fn prove(
    planner: &Planner,
    proposed: &Plan,
    build: &Build,
    transaction: &Transaction,
) -> Result<Proof, Error> {
    let mut prover = Prover {
        planner,
        build,
        transaction,
        proof: Proof {
            trials: build
                .measure
                .as_ref()
                .map(|measure| [(); 2].map(|()| measure.unpatched.clone())),
            ..Proof::default()
        },
        is_current: true,
        has_succeeded: false,
    };
    let mut untried: Vec<usize> = proposed.patched.keys().copied().collect();
    // Inner types are settled first, since the orders of their holders depend on them.
    untried.sort_by_key(|&index| planner.survey.candidates[index].instances.last());
    prover.try_out(&untried)?;
    if !prover.is_current {
        let plan = std::mem::take(&mut prover.proof.plan);
        prover.must_build(&plan)?;
        prover.proof.plan = plan;
    }
    Ok(prover.proof)
}

impl Prover<'_> {
    /// Adds to the plan as many of `group` as hold, and halves a group that fails.
    fn try_out(&mut self, group: &[usize]) -> Result<(), Error> {
        let plan = self.planner.plan(self.proof.plan.patched.keys().chain(group).copied());
        if plan.files == self.proof.plan.files {
            return Ok(());
        }
        if let Err(output) = self.run(&plan)? {
            if !self.has_succeeded {
                self.must_build(&Plan::default())?;
            }
            return self.blame(group, Cause::BuildFailed.nowhere().citing(first_error(&output)));
        }
        let rebuilt = (self.build.reload)()?;
        let wrong = self.measure(&plan, &rebuilt);
        // A holder's size is off whenever that of a type inside it is, so it gets another chance.
        let candidates = &self.planner.survey.candidates;
        let verified = self.planner.survey.advisor.verified();
        let holders = wrong
            .keys()
            .flat_map(|&index| &candidates[index].instances)
            .flat_map(|&id| verified.users.all_of(id));
        let holders: Vec<RecordId> = holders.map(|(holder, ..)| holder).collect();
        let is_at_fault = |index: &usize| {
            wrong.contains_key(index)
                && !candidates[*index].instances.iter().any(|id| holders.contains(id))
        };
        let (mut at_fault, mut rest): (Vec<usize>, Vec<usize>) =
            group.iter().partition(|index| is_at_fault(index));
        if wrong.is_empty() {
            if let Some(fault) = self.try_workload(&plan, group) {
                return self.blame(group, fault);
            }
            (self.proof.plan, self.is_current) = (plan, true);
            return Ok(());
        } else if at_fault.is_empty() {
            at_fault.append(&mut rest);
        }
        for index in at_fault {
            self.proof
                .reverted
                .insert(index, wrong.get(&index).unwrap_or(&Cause::WrongSize).nowhere());
        }
        self.try_out(&rest)
    }

    /// Takes back a single edit, and tries the halves of a larger group.
    fn blame(&mut self, group: &[usize], fault: Obstacle) -> Result<(), Error> {
        if let &[culprit] = group {
            self.proof.reverted.insert(culprit, fault);
            return Ok(());
        }
        let (inner, outer) = group.split_at(group.len() / 2);
        self.try_out(inner).and_then(|()| self.try_out(outer))
    }

    /// What is wrong with the workload, now that `plan` has added the edits of `group`.
    fn try_workload(&mut self, plan: &Plan, group: &[usize]) -> Option<Obstacle> {
        let (measure, [unpatched, accepted]) =
            self.build.measure.as_ref().zip(self.proof.trials.as_mut())?;
        let trial = match (measure.repeat)() {
            Ok(trial) => trial,
            Err(error) => return Some(Cause::OutputChanged.nowhere().citing(error)),
        };
        let added = group.iter().filter(|index| plan.patched.contains_key(index));
        let added = added.flat_map(|&index| &self.planner.survey.candidates[index].instances);
        let fault = trial.fault(
            unpatched,
            accepted,
            added.filter_map(|&id| self.planner.freed(plan, id, true)).sum(),
        );
        if fault.is_none() {
            *accepted = trial;
        }
        fault
    }

    /// The inner error is the output of a command that failed.
    fn run(&mut self, plan: &Plan) -> Result<Result<(), String>, Error> {
        self.transaction.write(&self.planner.survey.sources, &plan.files)?;
        self.is_current = false;
        (self.build.announce)(plan.patched.len());
        let output = compiler::run(&mut shell(self.build.command), None).map_err(|error| {
            Error::new(
                self.build.binary,
                format!("the build command cannot be started: {error}"),
                "Check that there is a shell.",
            )
        })?;
        self.has_succeeded |= output.status.success();
        let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        Ok(if output.status.success() { Ok(()) } else { Err(format!("{said}\n{}", output.status)) })
    }

    fn must_build(&mut self, plan: &Plan) -> Result<(), Error> {
        let Err(output) = self.run(plan)? else {
            self.is_current = true;
            return Ok(());
        };
        let lines: Vec<&str> = output.lines().filter(|line| !line.is_empty()).collect();
        let when = if plan.files.is_empty() {
            "without any edit too"
        } else {
            "on edits that it passed before"
        };
        Err(Error::new(
            self.build.binary,
            format!(
                "the build command fails {when}:\n{}",
                lines[lines.len().saturating_sub(SHOWN_LINES)..].join("\n")
            ),
            "Make the command pass in this folder, and run fix again.",
        ))
    }

    /// Notes the sizes in `rebuilt`, and returns the candidates that lack the promised ones.
    fn measure(&mut self, plan: &Plan, rebuilt: &Program) -> BTreeMap<usize, Cause> {
        let verified = self.planner.survey.advisor.verified();
        let mut wrong = BTreeMap::new();
        for &index in plan.patched.keys() {
            for &id in &self.planner.survey.candidates[index].instances {
                let (old, promised) = (&verified.program[id], plan.sizes[&id]);
                let (before, now) = (sizes_of(old, &verified.program), sizes_of(old, rebuilt));
                let count =
                    |sizes: &[u64]| sizes.iter().filter(|&&size| size == old.observed.size).count();
                let is_left_over = promised != old.observed.size && count(&now) >= count(&before);
                let other =
                    if is_left_over { Some(old.observed.size) } else { now.first().copied() };
                let measured =
                    if now.contains(&promised) && !is_left_over { Some(promised) } else { other };
                self.proof.measured.extend(measured.map(|size| (id, size)));
                if measured != Some(promised) {
                    wrong.insert(
                        index,
                        if is_left_over { Cause::NotRebuilt } else { Cause::WrongSize },
                    );
                }
            }
        }
        wrong
    }
}

/// The sizes of the records that have the name and the members of `record`, in any order.
fn sizes_of(record: &Record, program: &Program) -> Vec<u64> {
    let file = |record: &Record| {
        record.source.as_ref().and_then(|source| Some(source.file.rsplit('/').next()?.to_owned()))
    };
    let has_member =
        |other: &Record, name: &str| other.members.iter().any(|member| member.name == name);
    let is_same = |other: &&Record| {
        other.name == record.name
            && file(other) == file(record)
            && record.members.iter().all(|member| has_member(other, &member.name))
    };
    program.records.iter().filter(is_same).map(|other| other.observed.size).collect()
}

/// The line that is likeliest to say what went wrong, or else the exit status.
fn first_error(output: &str) -> &str {
    let is_telling = |line: &&str| {
        ["error", "fail", "assert", "panic"]
            .iter()
            .any(|word| line.to_lowercase().replace("-werror", "").contains(word))
    };
    output.lines().find(is_telling).or(output.lines().last()).unwrap_or_default().trim()
}

#[cfg(not(windows))]
fn shell(script: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", script]);
    command
}

#[cfg(windows)]
fn shell(script: &str) -> Command {
    let mut command = Command::new("cmd");
    std::os::windows::process::CommandExt::raw_arg(command.arg("/C"), script);
    command
}
