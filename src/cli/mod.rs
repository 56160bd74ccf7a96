//! Arguments, exit status and progress.

mod args;
mod cached;
mod config;
mod conform;
mod fix;
mod flags;
mod gating;
mod heap;
mod listing;
mod lookup;
mod manual;
mod measure;
mod output;
mod session;

use std::mem::ManuallyDrop;
use std::process::ExitCode;

use clap::{ArgMatches, CommandFactory, FromArgMatches};

use crate::load;
use args::{Cli, Command};
use session::Session;

/// How a command that ran to its end came out.
#[derive(Clone, Copy, PartialEq)]
enum Exit {
    Done = 0,
    GateFailed = 1,
}

impl Exit {
    fn failing_if(has_failed: bool) -> Self {
        if has_failed { Self::GateFailed } else { Self::Done }
    }
}

/// Wrong usage or unusable input: the cause, and on a line of its own the fix.
type Failure = Box<dyn std::error::Error + Send + Sync>;

/// The `padscan` binary's `main`. It is no part of the supported library.
pub fn run_command_line() -> ExitCode {
    let matches = parse_arguments();
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let jobs = matches.subcommand().map_or(&matches, |(_, own)| own).try_get_one("jobs");
    crate::input::catch_interrupts();
    crate::input::catch_truncation();
    let threads = load::thread_pool(jobs.ok().flatten().copied().unwrap_or(0));
    // Ending the threads would have each give back its memory first, which takes 20 ms.
    let threads = threads.map(ManuallyDrop::new).map_err(Failure::from);
    match threads.and_then(|threads| threads.install(|| run(cli))) {
        Ok(exit) => ExitCode::from(exit as u8),
        Err(failure) => {
            output::complain(&failure.to_string());
            ExitCode::from(2)
        }
    }
}

/// A flag that stands before the command's name belongs to that command too.
fn parse_arguments() -> ArgMatches {
    let mut words: Vec<_> = std::env::args_os().collect();
    if words.get(1).is_some_and(|first| first.as_encoded_bytes().starts_with(b"-"))
        && let Ok(rough) = Cli::command().ignore_errors(true).try_get_matches_from(&words)
        && let Some(at) =
            words.iter().position(|word| rough.subcommand_name().is_some_and(|name| word == name))
    {
        words[1..=at].rotate_right(1);
    }
    Cli::command().get_matches_from(words)
}

fn run(Cli { command, audit }: Cli) -> Result<Exit, Failure> {
    if command.is_none() {
        manual::refuse_mistyped_command(&audit.files.files)?;
    }
    match command.unwrap_or(Command::Audit(audit)) {
        Command::Audit(args) => listing::audit(args),
        Command::Show(args) => lookup::show(args),
        Command::Statics(args) => listing::statics(args),
        Command::List(args) => lookup::list(args),
        Command::Verify(args) => listing::verify(args),
        Command::Suggest(args) => listing::suggest(args),
        Command::Fix(args) => fix::fix(args),
        Command::Predict(args) => listing::predict(args),
        Command::Heap(args) => heap::heap(args),
        Command::Diff(args) => gating::diff(args),
        Command::Check(args) => gating::check(args),
        Command::Conform(args) => conform::conform(args),
        Command::Completions { shell } => manual::completions(shell),
        Command::Man => manual::man_page(),
    }
}
