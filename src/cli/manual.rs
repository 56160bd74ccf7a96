//! What padscan says about itself: completions, the man page, and its targets.

use std::path::PathBuf;

use clap::{Arg, CommandFactory};
use clap_mangen::Man;

use super::args::Cli;
use super::{Exit, Failure, output};
use crate::abi::TARGETS;

pub fn completions(shell: clap_complete::Shell) -> Result<Exit, Failure> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "padscan", &mut script);
    output::print(|out, _| out.write_all(&script)).map(|()| Exit::Done)
}

/// One page. The audit's flags come first, and each command's section names those that it shares.
pub fn man_page() -> Result<Exit, Failure> {
    let (page, mut cli) = (Man::new(Cli::command()), Cli::command());
    cli.build();
    output::print(|out, _| {
        page.render_title(out)?;
        page.render_name_section(out)?;
        page.render_synopsis_section(out)?;
        page.render_options_section(out)?;
        for command in cli.get_subcommands().filter(|command| command.get_name() != "help") {
            let is_shared = |argument: &Arg| {
                let is_same = |other: &Arg| other.get_help() == argument.get_help();
                !argument.is_positional() && cli.get_arguments().any(is_same)
            };
            let own_only = |argument: Arg| argument.clone().hide(is_shared(&argument));
            let section = Man::new(command.clone().mut_args(own_only));
            let mut text = Vec::new();
            Man::new(command.clone()).render_synopsis_section(&mut text)?;
            section.render_description_section(&mut text)?;
            section.render_options_section(&mut text)?;
            section.render_extra_section(&mut text)?;
            writeln!(out, ".SH \"PADSCAN {}\"", command.get_name().to_uppercase())?;
            for line in String::from_utf8_lossy(&text).lines() {
                writeln!(out, "{}", if line.starts_with(".SH") { ".PP" } else { line })?;
            }
        }
        page.render_extra_section(out)?;
        page.render_version_section(out)
    })
    .map(|()| Exit::Done)
}

pub fn list_targets() -> Result<Exit, Failure> {
    output::print(|out, _| TARGETS.iter().try_for_each(|target| writeln!(out, "{}", target.name)))
        .map(|()| Exit::Done)
}

/// A mistyped command would otherwise read as a file that is missing.
pub fn refuse_mistyped_command(files: &[PathBuf]) -> Result<(), Failure> {
    let Some(word) = files.first().filter(|path| !path.exists()).and_then(|path| path.to_str())
    else {
        return Ok(());
    };
    match Cli::command().get_subcommands().find(|command| {
        strsim::osa_distance(command.get_name(), word) <= command.get_name().len() / 4
    }) {
        Some(near) => Err(format!(
            "{word}: no such file or command\nDid you mean `padscan {}`?",
            near.get_name()
        )
        .into()),
        None => Ok(()),
    }
}
