//! The `heap` command.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::{ArgGroup, Args};

use super::flags::{Common, Input};
use super::{Exit, Failure, Session, output};
use crate::heap::{self, Modules, Snapshot, Survey, Surveyor};
use crate::input::{self, Bytes, Error};
use crate::phrases::{counted, memory};
use crate::query::{CensusFindings, Counts, Query, SavedCensus, Scan};
use crate::report;
use crate::schema::{Heap, HeapSavingKind, Report, TypeEntry};

#[derive(Args)]
#[command(group(ArgGroup::new("process").required(true).args(["core", "pid", "command"])))]
#[command(
    override_usage = "padscan heap [OPTIONS] <CORE> [FILE]...\n       padscan heap [OPTIONS] --pid <PID>\n       padscan heap [OPTIONS] -- <COMMAND>..."
)]
pub struct HeapArgs {
    /// A core dump of a Linux process
    core: Option<PathBuf>,
    /// Executables and libraries that stand in for the paths that the core records
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// A running process, which is stopped only while its memory is copied
    #[arg(long, value_parser = clap::value_parser!(i32).range(1..))]
    pid: Option<i32>,
    /// Run this command, and report on its heap near the peak; its output goes to standard error
    #[arg(last = true)]
    command: Vec<OsString>,
    /// Save the live objects of each type, for --counts
    #[arg(long, value_name = "FILE")]
    write_counts: Option<PathBuf>,
    /// Save the hints that would give more blocks a type, for --config
    #[arg(long, value_name = "FILE")]
    write_hints: Option<PathBuf>,
    /// Quote the string that each member repeats most; a heap can hold secrets
    #[arg(long)]
    show_strings: bool,
    /// Give each integer member's exact range, which is otherwise rounded outwards to powers of two
    #[arg(long)]
    show_values: bool,
    #[command(flatten)]
    common: Common,
}

pub fn heap(args: HeapArgs) -> Result<Exit, Failure> {
    let common = args.common.or_local_config();
    let session = Session::new(common, Input::default(), &[])?;
    let progress = &session.loader.progress;
    let snapshot = || match (&args.core, args.pid) {
        (Some(core), _) => heap::read_core(core, &Bytes::map(core)?),
        (None, Some(pid)) => heap::copy_process(pid),
        (None, None) => heap::run_command(&args.command, heap::weigh),
    };
    let take = || progress.time("snapshot", snapshot);
    // A command has the terminal to itself.
    let snapshot =
        if args.command.is_empty() { output::with_progress(progress, take) } else { take() }?;
    let (scan, survey, binaries) =
        &survey(&session, &snapshot, &args.files, args.show_strings, args.write_hints.is_some())?;
    let census = CensusFindings::new(scan, survey, args.show_values);
    let findings = session.phase("weigh", || census.findings(&session.query));
    let findings = findings.map_err(|error| format!("{}: {error}", binaries[0].display()))?;
    // The report comes first, so that a wrong path for the counts does not lose a long run.
    session.print(&findings, report::census)?;
    let inputs = Vec::from_iter(
        binaries.iter().chain(&args.core).chain(&args.files).chain([&session.config_path]),
    );
    if let Some(path) = &args.write_counts {
        save(path, &Counts::to_csv(census.counts()), &inputs)?;
    }
    if let Some(path) = &args.write_hints {
        // A config file holds more than hints, and is the user's own work.
        if input::read_text(path).is_ok_and(|text| !text.starts_with(heap::HINTS_BANNER)) {
            let cause = "it exists and holds no proposed hints, so it is left as it is";
            return Err(Error::new(
                path,
                cause,
                "Name a new file, and copy the hints that you want.",
            )
            .into());
        }
        save(path, &heap::hints_file(&session.config.heap, &survey.proposals, memory), &inputs)?;
        let (hints, path) = (counted(survey.proposals.len(), "proposed hint"), path.display());
        output::inform(&format!("Wrote {hints} to {path}; --config applies them."));
    }
    Ok(Exit::Done)
}

/// The types of a snapshot's modules, its census, and the files that had debug info.
fn survey(
    session: &Session,
    snapshot: &Snapshot,
    files: &[PathBuf],
    shows_strings: bool,
    proposes_hints: bool,
) -> Result<(Scan, Survey, Vec<PathBuf>), Failure> {
    let progress = &session.loader.progress;
    let mut modules = Modules::open(snapshot, files, &session.loader.options)?;
    let binaries: Vec<PathBuf> = modules.with_debug_info().map(Path::to_owned).collect();
    let loaded = output::with_progress(progress, || modules.load(snapshot, &session.loader))?;
    let scan = session.phase("verify", || Scan::new(loaded));
    let surveyor = Surveyor {
        settings: &session.config.heap,
        settings_path: &session.config_path,
        program: &scan.analyses[0].verified.program,
        progress,
        target: scan.analyses[0].verified.target,
        shows_strings,
        proposes_hints,
    };
    let survey = output::with_progress(progress, || surveyor.survey(snapshot, &modules))?;
    Ok((scan, survey, binaries))
}

/// Runs a command, and returns the totals and the savings of its heap, for all types.
pub fn census_of_command(session: &Session, command: &[OsString]) -> Result<Heap, Failure> {
    let snapshot = heap::run_command(command, heap::weigh)?;
    let (scan, survey, _) = survey(session, &snapshot, &[], false, false)?;
    let query = Query { advice: session.query.advice.clone(), ..Query::default() };
    Ok(CensusFindings::new(&scan, &survey, false).findings(&query)?.head.heap.unwrap_or_default())
}

fn refusal(path: &Path, cause: impl Into<String>) -> Error {
    Error::new(path, cause.into(), "Save one with `padscan heap --format json`.")
}

fn read_report(path: &Path) -> Result<Report, Error> {
    serde_json::from_str(&input::read_text(path)?)
        .map_err(|error| refusal(path, format!("it is not a JSON report: {error}")))
}

pub fn read_savings(path: &Path) -> Result<Heap, Error> {
    let mut heap =
        read_report(path)?.head.heap.ok_or_else(|| refusal(path, "it is no report of a heap"))?;
    // A report of version 1 does not say which savings are safe, but their kinds do.
    for saving in &mut heap.savings {
        let is_box = saving.edits.iter().all(|edit| edit.kind == HeapSavingKind::MostlyEmpty);
        saving.safe |=
            saving.kind == HeapSavingKind::Reorder || (is_box && !saving.edits.is_empty());
    }
    Ok(heap)
}

pub fn read_census(path: &Path) -> Result<SavedCensus, Error> {
    let report = read_report(path)?;
    let counted = |entry: TypeEntry| Some(((entry.name, entry.size), entry.live?));
    let census: SavedCensus = report.types.into_iter().filter_map(counted).collect();
    if census.is_empty() {
        return Err(refusal(path, "it counts no live objects"));
    }
    Ok(census)
}

fn save(path: &Path, text: &str, inputs: &[&PathBuf]) -> Result<(), Error> {
    let is_input = |real| {
        inputs.iter().any(|input| dunce::canonicalize(input).is_ok_and(|input| input == real))
    };
    if dunce::canonicalize(path).is_ok_and(is_input) {
        return Err(Error::new(path, "it is an input, and is left as it is", "Name another file."));
    }
    let cannot_write =
        |error| Error::new(path, format!("it cannot be written: {error}"), "Check its folder.");
    std::fs::write(path, text).map_err(cannot_write)
}
