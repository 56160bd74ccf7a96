//! The command line. The help, the man page and the completions all come from here.

use clap::{Parser, Subcommand};

use super::flags::formats;
use super::{conform, fix, gating, heap, listing, lookup};
use crate::report::Format::{Html, Json, Markdown, Sarif, Svg, Text};

const EPILOGUE: &str = "\
Examples:
  padscan ./app                  what is wasted, largest saving first
  padscan statics ./app          every data section, by variable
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
    pub audit: listing::Audit,
}

#[derive(Subcommand)]
pub enum Command {
    /// What is wasted, largest saving first (the default)
    #[command(after_help = "Example: padscan audit ./app --top 10")]
    Audit(listing::Audit),
    /// Every byte of a type, and the rule behind each offset
    #[command(after_help = "Example: padscan show ./app Crate --expand")]
    #[command(mut_arg("format", formats(&[Text, Json, Markdown, Sarif, Html, Svg])))]
    Show(lookup::Show),
    /// Where the RAM and the flash go: every data section, by variable
    #[command(after_help = "Example: padscan statics ./firmware.elf --section .bss")]
    #[command(mut_arg("top", |top| top.help("List only the N largest variables")))]
    #[command(mut_arg("all", |all| all.help("List every variable, and count the advice for libraries' types too")))]
    #[command(mut_arg("types", |types| types.help("Only variables of this type; * and ? are wildcards")))]
    #[command(mut_arg("paths", |paths| paths.help("Only variables declared in a file whose path matches")))]
    #[command(mut_arg("exclude", |exclude| exclude.help("Leave out variables whose name, type or path matches")))]
    Statics(listing::Statics),
    /// Types by size, padding or name, or by what they hold and point to
    #[command(after_help = "Example: padscan list ./app --contains Crate --sort padding")]
    List(lookup::List),
    /// The ABI rules against the binary; exit 1 on a mismatch
    #[command(after_help = "Example: padscan verify ./app --all")]
    Verify(listing::Verify),
    /// Smaller member orders, as declarations to paste
    #[command(after_help = "Example: padscan suggest ./app Crate")]
    Suggest(listing::Suggest),
    /// The advice as a patch, with all that depends on the order rewritten
    #[command(after_help = "Example: padscan fix ./app --build 'make test'")]
    #[command(mut_arg("format", formats(&[Text, Json])))]
    Fix(fix::FixArgs),
    /// The same types under the ABI of each --target
    #[command(after_help = "Example: padscan predict ./app Crate --target i686-pc-windows-msvc")]
    #[command(mut_arg("format", formats(&[Text, Json, Markdown, Html])))]
    Predict(listing::Predict),
    /// Which types hold a process's memory, and what would free it
    #[command(after_help = "Example: padscan heap -- ./app input.txt")]
    #[command(mut_arg("format", formats(&[Text, Json, Markdown, Html])))]
    Heap(heap::HeapArgs),
    /// Layout changes between two binaries or saved reports; exit 1 if there are any
    #[command(after_help = "Example: padscan diff old/app new/app")]
    Diff(gating::Diff),
    /// Gates for CI, from flags and padscan.toml; exit 1 if one fails
    #[command(after_help = "Example: padscan check ./app --baseline layouts.json")]
    Check(gating::Check),
    /// Random types through a real compiler, against the rules; exit 1 if they disagree
    #[command(after_help = "Example: padscan conform --cc 'gcc -m32' --count 10000")]
    Conform(conform::Conform),
    /// Print a completion script for a shell
    #[command(after_help = "Example: padscan completions bash > padscan.bash")]
    Completions {
        /// The shell that will read the script
        shell: clap_complete::Shell,
    },
    /// Print the man page
    #[command(after_help = "Example: padscan man > padscan.1")]
    Man,
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    #[test]
    fn every_argument_has_a_description_and_every_command_an_example() {
        for command in super::Cli::command().get_subcommands() {
            assert!(command.get_after_help().is_some(), "{command}");
            for argument in command.get_arguments() {
                assert!(argument.get_help().is_some(), "{command} {}", argument.get_id());
            }
        }
    }
}
