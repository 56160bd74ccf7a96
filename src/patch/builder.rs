//! Writes a state of the sources, and runs the user's build command on it.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use super::plan::Plan;
use super::text::{FileId, Sources};
use super::transaction::Transaction;
use super::workload::Measure;
use crate::compiler;
use crate::input::Error;
use crate::model::Program;

/// Lines of a failed command's output that an error shows.
const SHOWN_LINES: usize = 20;

/// The new text of each file that changes.
pub type Files = BTreeMap<FileId, Vec<u8>>;

pub struct Build<'a> {
    /// For the shell, as the user typed it.
    pub command: &'a str,
    pub binary: &'a Path,
    /// Reads the binary again.
    pub reload: &'a dyn Fn() -> Result<Program, Error>,
    /// Told what each run of the command is for.
    pub announce: &'a dyn Fn(&str),
    pub measure: Option<Measure<'a>>,
}

/// One run of the command.
#[derive(Clone)]
pub struct Built {
    pub is_success: bool,
    /// What it printed on both streams, without colours, and then its exit status.
    pub output: String,
}

impl Built {
    /// The line that is likeliest to say what went wrong, or else the exit status.
    pub fn first_error(&self) -> &str {
        let is_telling = |line: &&str| {
            ["error", "fail", "assert", "panic"]
                .iter()
                .any(|word| line.to_lowercase().replace("-werror", "").contains(word))
        };
        let mut lines = self.output.lines();
        lines.clone().find(is_telling).or(lines.next_back()).unwrap_or_default().trim()
    }
}

pub struct Builder<'a> {
    pub build: &'a Build<'a>,
    transaction: &'a Transaction,
    /// The files that the latest run saw, and its result.
    latest: Option<(Files, Built)>,
    /// The command has been seen to succeed, so a failure is the edits' fault.
    has_succeeded: bool,
}

impl<'a> Builder<'a> {
    pub fn new(build: &'a Build<'a>, transaction: &'a Transaction) -> Self {
        Self { build, transaction, latest: None, has_succeeded: false }
    }

    /// Runs the command on `files`, unless it has just run on them. `purpose` follows "building".
    pub fn run(&mut self, sources: &Sources, files: &Files, purpose: &str) -> Result<Built, Error> {
        if let Some((_, built)) = self.latest.as_ref().filter(|(seen, _)| seen == files) {
            return Ok(built.clone());
        }
        self.transaction.write(sources, files)?;
        (self.build.announce)(&format!("building {purpose}"));
        let ran = compiler::run(&mut shell(self.build.command), None).map_err(|error| {
            Error::new(
                self.build.binary,
                format!("the build command cannot be started: {error}"),
                "Check that there is a shell.",
            )
        })?;
        let said = String::from_utf8_lossy(&[ran.stdout, ran.stderr].concat()).into_owned();
        let output = format!("{}\n{}", anstream::adapter::strip_str(&said), ran.status);
        let built = Built { is_success: ran.status.success(), output };
        self.has_succeeded |= built.is_success;
        self.latest = Some((files.clone(), built.clone()));
        Ok(built)
    }

    /// After a failure: makes sure that the command can succeed at all.
    pub fn require_a_success(&mut self, sources: &Sources) -> Result<(), Error> {
        if self.has_succeeded { Ok(()) } else { self.settle(sources, &Plan::default()) }
    }

    /// Leaves the sources and the binary as `plan` has them.
    pub fn settle(&mut self, sources: &Sources, plan: &Plan) -> Result<(), Error> {
        if self.latest.is_none() && plan.files.is_empty() {
            return Ok(());
        }
        let built = self.run(sources, &plan.files, &plan.describe())?;
        if built.is_success {
            return Ok(());
        }
        let lines: Vec<&str> = built.output.lines().filter(|line| !line.is_empty()).collect();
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
}

#[cfg(not(windows))]
pub fn shell(script: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", script]);
    command
}

#[cfg(windows)]
pub fn shell(script: &str) -> Command {
    let mut command = Command::new("cmd");
    std::os::windows::process::CommandExt::raw_arg(command.arg("/C"), script);
    command
}
