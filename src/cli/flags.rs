//! The flags that several commands have. A command takes only the groups that it has a use for.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, RangedU64ValueParser, TypedValueParser};
use clap::{Arg, Args, ValueEnum, ValueHint};

use crate::abi::Target;
use crate::input::ChosenFormat;
use crate::query::Filter;
use crate::report::Format::{self, Html, Json, Markdown, Sarif, Text};
use crate::schema::AllocatorKind;

#[derive(Args)]
pub struct Files {
    /// Binaries, debug files, archives, build folders, or C or C++ sources
    #[arg(value_name = "FILE", required = true)]
    pub files: Vec<PathBuf>,
}

/// For every command that reads debug info.
#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct Common {
    /// The kind of report
    #[arg(long, ignore_case = true, default_value = "text")]
    #[arg(value_parser = one_of(&[Text, Json, Markdown, Sarif, Html]))]
    pub format: Format,
    /// List only the first N types
    #[arg(long, value_name = "N")]
    pub top: Option<usize>,
    /// The size of a cache line
    #[arg(long, value_name = "BYTES", default_value_t = 64, value_parser = cache_line)]
    pub cache_line: u64,
    /// Print the time of each phase on standard error
    #[arg(long)]
    pub timings: bool,
    #[command(flatten)]
    pub filter: Filter,
    /// Filters, gates and hints [default: for check, fix and heap, ./padscan.toml]
    #[arg(long, value_name = "FILE", help_heading = "Selection")]
    pub config: Option<PathBuf>,
    /// The separate debug file: .debug, .pdb, .dwp, .dSYM, or BTF's base
    #[arg(long, value_name = "FILE", help_heading = "Input")]
    pub debug_file: Vec<PathBuf>,
    /// Another folder in which to look for debug files
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath, help_heading = "Input")]
    pub debug_dir: Vec<PathBuf>,
    /// Fetch missing debug info from the servers in DEBUGINFOD_URLS or _NT_SYMBOL_PATH
    #[arg(long, help_heading = "Input")]
    pub download: bool,
    #[command(flatten)]
    _threads: Threads,
}

/// `run_command_line` reads this flag, since it starts the threads before any command runs.
#[derive(Args)]
pub struct Threads {
    /// Threads [default: one for each core]
    #[arg(long, short, value_name = "N", help_heading = "Input")]
    #[arg(value_parser = RangedU64ValueParser::<usize>::new().range(..=1024))]
    jobs: Option<usize>,
}

/// For the commands that read files of any kind, where `heap` reads those of a Linux process.
#[derive(Args, Default)]
#[command(next_help_heading = "Input")]
pub struct Input {
    /// A target to predict for, or that an order must suit too; also the target of raw BTF
    #[arg(long = "target", value_name = "TRIPLE", value_delimiter = ',', value_parser = target)]
    pub targets: Vec<&'static Target>,
    /// Which debug info to read, where a file has both [default: dwarf]
    #[arg(long, value_enum, ignore_case = true, value_name = "FORMAT")]
    pub debug_format: Option<ChosenFormat>,
    /// The slice of a universal Mach-O file
    #[arg(long, value_name = "NAME")]
    pub arch: Option<String>,
    /// The compiler and its flags, for source files [default: $CC or $CXX]
    #[arg(long, value_name = "COMMAND")]
    pub cc: Option<String>,
    /// Neither read nor write the cache of large inputs
    #[arg(long)]
    pub no_cache: bool,
}

/// For the commands that weigh savings without a process to measure.
#[derive(Args)]
#[command(next_help_heading = "Savings")]
pub struct Weights {
    /// Type names and live object counts, as CSV or TSV, to rank by total bytes
    #[arg(long, value_name = "FILE")]
    pub counts: Option<PathBuf>,
    /// The allocator whose size classes apply [default: the one that the binary shows]
    #[arg(long, value_enum, ignore_case = true, value_name = "NAME")]
    pub allocator: Option<AllocatorKind>,
}

/// For the commands that describe types in full: `audit`, `show`, `list` and `suggest`.
#[derive(Args)]
pub struct Describing {
    /// Also list the types that hold each type
    #[arg(long, help_heading = "Output")]
    pub users: bool,
    /// List atomics and locks that share a cache line, and members that straddle one
    #[arg(long, help_heading = "Output")]
    pub cache_report: bool,
    #[command(flatten)]
    pub common: Common,
    #[command(flatten)]
    pub weights: Weights,
    #[command(flatten)]
    pub input: Input,
}

/// Gives a command's `--format` its own choice of values.
pub fn formats(formats: &[Format]) -> impl FnOnce(Arg) -> Arg {
    |argument| argument.value_parser(one_of(formats))
}

pub fn one_of(formats: &[Format]) -> impl TypedValueParser<Value = Format> + use<> {
    let names = PossibleValuesParser::new(formats.iter().filter_map(Format::to_possible_value));
    names.try_map(|name| Format::from_str(&name, true))
}

fn cache_line(text: &str) -> Result<u64, &'static str> {
    let bytes = text
        .parse()
        .ok()
        .filter(|bytes: &u64| bytes.is_power_of_two() && (4..=65_536).contains(bytes));
    bytes.ok_or("give a power of two from 4 to 65536")
}

fn target(triple: &str) -> Result<&'static Target, &'static str> {
    Target::from_triple(triple)
        .ok_or("there are no rules for it; `padscan predict --list-targets` lists the targets")
}
