//! The command line. The help, the man page and the completions all come from here.

use std::path::PathBuf;

use clap::builder::RangedU64ValueParser;
use clap::{Args, Parser, Subcommand, ValueHint};

use super::files::Files;
use super::gate_args::GateArgs;
use super::lookup::{List, Show};
use crate::abi::Target;
use crate::input::ChosenFormat;
use crate::report::Format;

const EPILOGUE: &str = "\
Examples:
  padscan ./app                  what is wasted, largest saving first
  padscan show ./app Crate       every byte of one type, and why it is there
  padscan suggest ./app Crate    the declaration with its members reordered

Exit status: 0 done, 1 a gate failed, 2 wrong usage or unusable input.";

/// Finds wasted bytes in struct and class layouts, from a binary's debug info.
#[derive(Parser)]
#[command(name = "padscan", version, after_help = EPILOGUE, arg_required_else_help = true, subcommand_negates_reqs = true)]
#[command(override_usage = "padscan [OPTIONS] <FILE>...\n       padscan <COMMAND> [OPTIONS] ...")]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub audit: Files,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Subcommand)]
pub enum Command {
    /// What is wasted, largest saving first (the default)
    Audit(Files),
    /// Every byte of a type, and the rule behind each offset
    Show(Show),
    /// Types by size, padding or name, or by what they hold and point to
    List(List),
    /// The ABI rules against the binary; exit 1 on a mismatch
    Verify {
        #[command(flatten)]
        files: Files,
        /// Fail on an assumption too
        #[arg(long)]
        strict: bool,
    },
    /// Smaller member orders, as declarations to paste
    Suggest {
        file: PathBuf,
        #[arg(value_name = "TYPE")]
        names: Vec<String>,
        /// Size an edit of your own: Node.id=uint32_t, Node.kind=:3 or Node.cache=gone
        #[arg(long, value_name = "TYPE.MEMBER=NEW")]
        what_if: Vec<crate::query::WhatIf>,
    },
    /// The advice as a patch, with all that depends on the order rewritten
    Fix(super::fix::FixArgs),
    /// The same types under the ABI of each --target
    Predict {
        #[arg(required_unless_present = "list_targets")]
        file: Option<PathBuf>,
        #[arg(value_name = "TYPE")]
        names: Vec<String>,
        /// List the targets that have rules
        #[arg(long)]
        list_targets: bool,
    },
    /// Which types hold a process's memory, and what would free it
    Heap(super::heap::HeapArgs),
    /// Layout changes between two binaries or saved reports; exit 1 if there are any
    Diff { old: PathBuf, new: PathBuf },
    /// Gates for CI, from flags and padscan.toml; exit 1 if one fails
    Check {
        #[command(flatten)]
        files: Files,
        #[command(flatten)]
        gates: GateArgs,
    },
    /// Random types through a real compiler, against the rules; exit 1 if they disagree
    Conform {
        /// The same seed gives the same types
        #[arg(long, value_name = "N", default_value_t = 1)]
        seed: u64,
        /// How many types
        #[arg(long, value_name = "N", default_value_t = 1000, value_parser = RangedU64ValueParser::<usize>::new().range(1..=10_000_000))]
        count: usize,
    },
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
    /// Print the man page
    Man,
}

#[derive(Args)]
pub struct Common {
    #[arg(long, global = true, value_enum, ignore_case = true, default_value_t = Format::Text, help = "The kind of report", help_heading = "Output")]
    pub format: Format,
    /// List only the first N types
    #[arg(long, global = true, value_name = "N", help_heading = "Output")]
    pub top: Option<usize>,
    /// Also list the types that hold each type
    #[arg(long, global = true, help_heading = "Output")]
    pub users: bool,
    /// List atomics and locks that share a cache line, and members that straddle one
    #[arg(long, global = true, help_heading = "Output")]
    pub cache_report: bool,
    /// Print the time of each phase on standard error
    #[arg(long, global = true, help_heading = "Output")]
    pub timings: bool,

    /// Include system and standard-library types, and those without waste
    #[arg(long, global = true, help_heading = "Selection")]
    pub all: bool,
    /// Only types with this name or typedef; * and ? are wildcards
    #[arg(long = "type", global = true, value_name = "PATTERN", help_heading = "Selection")]
    pub types: Vec<String>,
    /// Only types declared in a file whose path matches
    #[arg(long = "path", global = true, value_name = "PATTERN", help_heading = "Selection")]
    pub paths: Vec<String>,
    /// Leave out types whose name or path matches
    #[arg(long, global = true, value_name = "PATTERN", help_heading = "Selection")]
    pub exclude: Vec<String>,
    /// Filters and gates [default: for check and fix, ./padscan.toml]
    #[arg(long, global = true, value_name = "FILE", help_heading = "Selection")]
    pub config: Option<PathBuf>,

    /// Type names and live object counts, as CSV or TSV, to rank by total bytes
    #[arg(long, global = true, value_name = "FILE", help_heading = "Analysis")]
    pub counts: Option<PathBuf>,
    /// The allocator whose size classes apply [default: the one that the binary shows]
    #[arg(
        long,
        global = true,
        value_enum,
        ignore_case = true,
        value_name = "NAME",
        help_heading = "Analysis"
    )]
    pub allocator: Option<crate::schema::AllocatorKind>,
    /// The size of a cache line
    #[arg(long, global = true, value_name = "BYTES", default_value_t = 64, value_parser = cache_line, help_heading = "Analysis")]
    pub cache_line: u64,
    /// A target to predict for, or that an order must suit too; also the target of raw BTF
    #[arg(long = "target", global = true, value_name = "TRIPLE", value_delimiter = ',', value_parser = target, help_heading = "Analysis")]
    pub targets: Vec<&'static Target>,

    /// The separate debug file: .debug, .pdb, .dwp, .dSYM, or BTF's base
    #[arg(long, global = true, value_name = "FILE", help_heading = "Input")]
    pub debug_file: Vec<PathBuf>,
    /// Another folder in which to look for debug files
    #[arg(long, global = true, value_name = "DIR", value_hint = ValueHint::DirPath, help_heading = "Input")]
    pub debug_dir: Vec<PathBuf>,
    /// Fetch missing debug info from the servers in DEBUGINFOD_URLS or _NT_SYMBOL_PATH
    #[arg(long, global = true, help_heading = "Input")]
    pub download: bool,
    /// Which debug info to read, where a file has both [default: dwarf]
    #[arg(
        long,
        global = true,
        value_enum,
        ignore_case = true,
        value_name = "FORMAT",
        help_heading = "Input"
    )]
    pub debug_format: Option<ChosenFormat>,
    /// The slice of a universal Mach-O file
    #[arg(long, global = true, value_name = "NAME", help_heading = "Input")]
    pub arch: Option<String>,
    /// The compiler and its flags, for source files and conform [default: $CC or $CXX]
    #[arg(long, global = true, value_name = "COMMAND", help_heading = "Input")]
    pub cc: Option<String>,
    /// Threads [default: one for each core]
    #[arg(long, short, global = true, value_name = "N", value_parser = RangedU64ValueParser::<usize>::new().range(..=1024), help_heading = "Input")]
    pub jobs: Option<usize>,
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
