//! The commands that list types: audit, statics, suggest, verify and predict.

use std::path::{Path, PathBuf};

use clap::Args;

use super::flags::{Common, Describing, Files, Input};
use super::{Exit, Failure, Session, manual, output};
use crate::query::{self, Group, StaticsOptions, WhatIf};
use crate::{input, report};

#[derive(Args)]
pub struct Audit {
    #[command(flatten)]
    pub files: Files,
    /// List one group of types in full, in place of the first screen
    #[arg(long, value_enum, ignore_case = true, value_name = "GROUP", help_heading = "Selection")]
    #[arg(conflicts_with = "cache_report")]
    only: Option<Group>,
    #[command(flatten)]
    flags: Describing,
}

pub fn audit(Audit { files, only, flags }: Audit) -> Result<Exit, Failure> {
    let mut session = Session::describing(flags, &[])?;
    if session.query.lists_variables {
        session.loader.options.statics = input::Statics::All;
    }
    let findings = session.ask(&files.files, |scan, query| query::audit(scan, query, only))?;
    session.print(findings, report::audit)
}

#[derive(Args)]
pub struct Statics {
    /// Linked binaries, or object files
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    #[command(flatten)]
    options: StaticsOptions,
    #[command(flatten)]
    common: Common,
    #[command(flatten)]
    input: Input,
}

pub fn statics(Statics { files, options, common, input }: Statics) -> Result<Exit, Failure> {
    let mut session = Session::new(common, input, &[])?;
    session.loader.options.statics = input::Statics::All;
    session.loader.options.needs_no_records = true;
    let findings = session.ask(&files, |scan, query| query::statics(scan, query, &options))?;
    session.print(findings, report::statics)
}

#[derive(Args)]
pub struct Suggest {
    /// A binary, a debug file, an archive, a build folder, or a C or C++ source
    file: PathBuf,
    /// Only these types, whether or not they can shrink
    #[arg(value_name = "TYPE")]
    names: Vec<String>,
    /// Size an edit of your own: Node.id=uint32_t, Node.kind=:3 or Node.cache=gone
    #[arg(long, value_name = "TYPE.MEMBER=NEW")]
    what_if: Vec<WhatIf>,
    #[command(flatten)]
    flags: Describing,
}

pub fn suggest(Suggest { file, mut names, what_if, flags }: Suggest) -> Result<Exit, Failure> {
    names.extend(what_if.iter().map(|what_if| what_if.owner.clone()));
    let session = Session::describing(flags, &names)?;
    let findings = session.ask(&[file], |scan, query| query::suggest(scan, query, &what_if))?;
    session.print(findings, report::suggest)
}

#[derive(Args)]
pub struct Verify {
    #[command(flatten)]
    files: Files,
    /// Fail on an assumption too, and on a layout that is undecided
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    common: Common,
    #[command(flatten)]
    input: Input,
}

pub fn verify(args: Verify) -> Result<Exit, Failure> {
    let mut session = Session::new(args.common, args.input, &[])?;
    session.loader.options.reads_vtables = true;
    let findings =
        session.ask(&args.files.files, |scan, query| query::verify(scan, query, args.strict))?;
    session.print(findings, report::verify)?;
    refuse_damage(findings.head.damage())?;
    Ok(Exit::failing_if(findings.details.passed == Some(false)))
}

/// A gate never passes on a scan that is not whole.
pub fn refuse_damage<'a>(mut damage: impl Iterator<Item = &'a String>) -> Result<(), Failure> {
    let refusal = |first| {
        format!(
            "part of the debug info could not be read, so the result is not whole: {first}\nCopy or build the file again."
        )
    };
    damage.next().map_or(Ok(()), |first| Err(refusal(report::printable(first)).into()))
}

#[derive(Args)]
pub struct Predict {
    /// A binary, a debug file, an archive, a build folder, or a C or C++ source
    #[arg(required_unless_present = "list_targets")]
    file: Option<PathBuf>,
    /// Only these types
    #[arg(value_name = "TYPE")]
    names: Vec<String>,
    /// List the targets that have rules
    #[arg(long)]
    list_targets: bool,
    #[command(flatten)]
    common: Common,
    #[command(flatten)]
    input: Input,
}

pub fn predict(args: Predict) -> Result<Exit, Failure> {
    let (Some(file), false) = (args.file, args.list_targets) else { return manual::list_targets() };
    let mut session = Session::new(args.common, args.input, &args.names)?;
    // Here `--target` says where the types are going, and not what the file was built for.
    if session.loader.options.target.take().is_none() {
        return Err("predict needs a target\nAdd --target TRIPLE; `padscan predict --list-targets` lists them.".into());
    }
    let predictions = session.ask(std::slice::from_ref(&file), query::predict)?;
    if let ([], [first, ..]) = (&predictions.comparisons[..], &predictions.refused[..]) {
        return Err(see_show(&file, &format!("no prediction for {first}")));
    }
    output::warn(predictions.head.damage().chain(&predictions.head.warnings));
    output::print(|out, terminal| report::predictions(out, predictions, session.format, terminal))?;
    Ok(Exit::Done)
}

/// The failure of a command that could do nothing with the types that it was given.
pub fn see_show(file: &Path, cause: &str) -> Failure {
    let fix = "`padscan show` tells what is known about the type.";
    format!("{}: {}\n{fix}", file.display(), report::printable(cause)).into()
}
