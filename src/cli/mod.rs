//! Arguments, exit status and progress.

mod args;
mod config;
mod files;
mod fix;
mod gate_args;
mod gating;
mod heap;
mod listing;
mod lookup;
mod manual;
mod output;
mod session;

use std::mem::ManuallyDrop;
use std::process::ExitCode;

use clap::Parser;

use crate::compiler::Compiler;
use crate::query::Purpose;
use crate::{conform, load, report};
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
    let cli = Cli::parse();
    crate::input::catch_interrupts();
    crate::input::catch_truncation();
    let threads = load::thread_pool(cli.common.jobs.unwrap_or(0));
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

fn run(Cli { command, audit, common }: Cli) -> Result<Exit, Failure> {
    if command.is_none() {
        manual::refuse_mistyped_command(&audit.files)?;
    }
    let command = command.unwrap_or(Command::Audit(audit));
    let finds_config =
        matches!(command, Command::Check { .. } | Command::Heap(_) | Command::Fix(_));
    let mut session = Session::new(common, finds_config)?;
    if !matches!(command, Command::Show(_)) {
        session.format_among(&report::USUAL_FORMATS, "this command")?;
    }
    let exit = match command {
        Command::Audit(audit) => listing::list(&session, Purpose::Audit, &audit.files, &[]),
        Command::Show(show) => lookup::show(&mut session, show),
        Command::List(list) => lookup::list(&mut session, list),
        Command::Suggest { file, names, what_if } => {
            listing::suggest(&session, file, names, what_if)
        }
        Command::Verify { files, strict } => listing::verify(&session, &files.files, strict),
        Command::Predict { file: Some(file), names, list_targets: false } => {
            listing::predict(&session, file, &names)
        }
        Command::Predict { .. } => manual::list_targets(),
        Command::Heap(args) => heap::heap(&session, &args),
        Command::Fix(args) => fix::fix(&session, &args),
        Command::Diff { old, new } => gating::diff(&session, old, new),
        Command::Check { files, gates } => gating::check(&session, &files.files, gates),
        Command::Conform { seed, count } => run_conform(&session, seed, count),
        Command::Completions { shell } => manual::completions(shell),
        Command::Man => manual::man_page(),
    };
    session.print_timings();
    exit
}

fn run_conform(session: &Session, seed: u64, count: usize) -> Result<Exit, Failure> {
    let format = session.format_among(&report::CONFORM_FORMATS, "conform")?;
    let command = session
        .common
        .cc
        .as_deref()
        .ok_or("conform needs a compiler\nName one: --cc 'gcc', say.")?;
    let with_fix =
        |error| format!("{error}\nName a working C or C++ compiler with --cc 'COMMAND'.");
    let compiler = Compiler::new(command).map_err(|error| with_fix(error.into()))?;
    let run = || conform::run(&compiler, seed, count, session.progress());
    let tally = output::with_progress(session.progress(), run).map_err(with_fix)?;
    output::print(|out, terminal| report::conformance(out, &tally, format, terminal))?;
    Ok(Exit::failing_if(tally.disagreed > 0))
}
