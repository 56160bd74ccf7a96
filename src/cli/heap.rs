//! The `heap` command.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::{ArgGroup, Args};

use super::config::Config;
use super::{Exit, Failure, Session, listing, output};
use crate::heap::{self, Modules, Snapshot, Surveyor};
use crate::input::{self, Bytes, Error};
use crate::query::{CensusFindings, Purpose, Query, SavedCensus, Scan};
use crate::report::Format;
use crate::schema::{Report, TypeEntry};

const FORMATS: [Format; 4] = [Format::Text, Format::Json, Format::Markdown, Format::Html];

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
    /// Quote the string that each member repeats most; a heap can hold secrets
    #[arg(long)]
    show_strings: bool,
}

impl HeapArgs {
    fn snapshot(&self) -> Result<Snapshot, Error> {
        match (&self.core, self.pid) {
            (Some(core), _) => heap::read_core(core, &Bytes::map(core)?),
            (None, Some(pid)) => heap::copy_process(pid),
            (None, None) => heap::run_command(&self.command, heap::weigh),
        }
    }
}

pub fn heap(session: &Session, args: &HeapArgs) -> Result<Exit, Failure> {
    session.format_among(&FORMATS, "heap")?;
    if session.common.counts.is_some() {
        return Err(
            "heap makes its own counts\nLeave out --counts, or save them with --write-counts."
                .into(),
        );
    }
    if session.common.allocator.is_some() {
        return Err("heap uses the allocator that the process has\nLeave out --allocator.".into());
    }
    let (query, progress) = (session.query(Purpose::Heap, &[])?, session.progress());
    let take = || progress.time("snapshot", || args.snapshot());
    // A command has the terminal to itself.
    let snapshot =
        if args.command.is_empty() { output::with_progress(progress, take) } else { take() }?;
    let mut modules = Modules::open(&snapshot, &args.files, session.options())?;
    let binaries: Vec<PathBuf> = modules.with_debug_info().map(Path::to_owned).collect();
    let scan = &output::with_progress(progress, || {
        let loaded = modules.load(&snapshot, &session.loader);
        loaded.map(|loaded| progress.time("verify", || Scan::new(loaded)))
    })?;
    let surveyor = Surveyor {
        settings: &session.config.heap,
        settings_path: session.common.config.as_deref().unwrap_or(Config::FILE_NAME.as_ref()),
        program: &scan.analyses[0].verified.program,
        progress,
        target: scan.analyses[0].verified.target,
        shows_strings: args.show_strings,
    };
    let survey = output::with_progress(progress, || surveyor.survey(&snapshot, &modules))?;
    let census = CensusFindings::new(scan, &survey);
    // The ranking by live bytes comes last, and `--top` cuts that one.
    let uncut = Query { top: None, ..query.clone() };
    let findings =
        output::with_progress(progress, || progress.time("weigh", || census.findings(&uncut)));
    let mut findings = findings.map_err(|error| format!("{}: {error}", binaries[0].display()))?;
    findings.query = &query;
    if matches!(session.common.format, Format::Json | Format::Html) {
        findings.listed.truncate(query.top.unwrap_or(usize::MAX));
        (findings.head.summary.types, findings.head.selection.top) =
            (findings.listed.len(), query.top);
    }
    // A long run's report is not lost to a wrong path.
    listing::print(session, &findings)?;
    if let Some(path) = &args.write_counts {
        let inputs = binaries.iter().chain(&args.core).chain(&args.files);
        write_counts(path, &census, inputs)?;
    }
    Ok(Exit::Done)
}

pub fn read_census(path: &Path) -> Result<SavedCensus, Error> {
    let refusal =
        |cause: String| Error::new(path, cause, "Save one with `padscan heap --format json`.");
    let report: Report = serde_json::from_str(&input::read_text(path)?)
        .map_err(|error| refusal(format!("it is not a JSON report: {error}")))?;
    let counted = |entry: TypeEntry| Some(((entry.name, entry.size), entry.live?));
    let census: SavedCensus = report.types.into_iter().filter_map(counted).collect();
    if census.is_empty() {
        return Err(refusal("it counts no live objects".to_owned()));
    }
    Ok(census)
}

fn write_counts<'a>(
    path: &Path,
    census: &CensusFindings,
    mut inputs: impl Iterator<Item = &'a PathBuf>,
) -> Result<(), Failure> {
    if path
        .canonicalize()
        .is_ok_and(|real| inputs.any(|input| input.canonicalize().is_ok_and(|input| input == real)))
    {
        return Err(Error::new(
            path,
            "it is an input, and is left as it is",
            "Name another file for the counts.",
        )
        .into());
    }
    let mut rows = csv::Writer::from_writer(Vec::new());
    rows.write_record(["type", "count", "placement"])?;
    for (name, (alone, inline)) in census.counts() {
        for (count, placement) in [(alone, "allocated"), (inline, "inline")] {
            if count > 0 {
                rows.write_record([name, &count.to_string(), placement])?;
            }
        }
    }
    let cannot_write =
        |error| Error::new(path, format!("it cannot be written: {error}"), "Check its folder.");
    Ok(std::fs::write(path, rows.into_inner()?).map_err(cannot_write)?)
}
