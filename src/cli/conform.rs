//! The command `conform`.

use clap::Args;
use clap::builder::RangedU64ValueParser;

use super::flags::{Threads, one_of};
use super::{Exit, Failure, output};
use crate::compiler::Compiler;
use crate::input::Progress;
use crate::report::{self, Format};

#[derive(Args)]
pub struct Conform {
    /// The compiler to test, with its flags
    #[arg(long, value_name = "COMMAND")]
    cc: String,
    /// The same seed gives the same types
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// How many types
    #[arg(long, value_name = "N", default_value_t = 1000)]
    #[arg(value_parser = RangedU64ValueParser::<usize>::new().range(1..=10_000_000))]
    count: usize,
    /// The kind of report
    #[arg(long, ignore_case = true, default_value = "text")]
    #[arg(value_parser = one_of(&[Format::Text, Format::Json, Format::Markdown]))]
    format: Format,
    #[command(flatten)]
    _threads: Threads,
}

pub fn conform(Conform { cc, seed, count, format, .. }: Conform) -> Result<Exit, Failure> {
    let with_fix =
        |error| format!("{error}\nName a working C or C++ compiler with --cc 'COMMAND'.");
    let compiler = Compiler::new(&cc).map_err(|error| with_fix(error.into()))?;
    let progress = Progress::default();
    let run = || crate::conform::run(&compiler, seed, count, &progress);
    let tally = output::with_progress(&progress, run).map_err(with_fix)?;
    output::print(|out, terminal| report::conformance(out, &tally, format, terminal))?;
    Ok(Exit::failing_if(tally.disagreed > 0))
}
