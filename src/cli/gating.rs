//! The commands that compare: diff and check.

use std::fs::Metadata;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::slice::from_ref;

use clap::Args;

use super::flags::{Common, Files, Input};
use super::listing::refuse_damage;
use super::{Exit, Failure, Session, output};
use crate::compare::{self, Binaries, Gates, Snapshot};
use crate::input::{Error, Statics};
use crate::phrases::counted;
use crate::schema::Outcome;
use crate::{query, report};

#[derive(Args)]
pub struct Diff {
    /// The earlier binary, or a report that was saved from it
    old: PathBuf,
    /// The later binary or saved report
    new: PathBuf,
    #[command(flatten)]
    common: Common,
    #[command(flatten)]
    input: Input,
}

#[derive(Args)]
pub struct Check {
    #[command(flatten)]
    files: Files,
    #[command(flatten)]
    gates: Gates,
    /// Save every user type and every export as a baseline, and check nothing
    #[arg(long, value_name = "REPORT.json", conflicts_with = "Gates")]
    write_baseline: Option<PathBuf>,
    #[command(flatten)]
    common: Common,
    #[command(flatten)]
    input: Input,
}

fn session(common: Common, input: Input) -> Result<Session, Failure> {
    let mut session = Session::new(common, input, &[])?;
    session.loader.options.has_other_inputs = true;
    session.loader.options.reads_interface = true;
    Ok(session)
}

fn conclude(session: &Session, outcome: &Outcome) -> Result<Exit, Failure> {
    output::warn(outcome.damage().chain(&outcome.warnings));
    let most = session.query.top.or(session.query.filter.all.then_some(usize::MAX));
    output::print(|out, terminal| report::outcome(out, outcome, most, session.format, terminal))?;
    refuse_damage(outcome.damage())?;
    Ok(Exit::failing_if(!outcome.passed))
}

pub fn diff(Diff { old, new, common, input }: Diff) -> Result<Exit, Failure> {
    let mut session = session(common, input)?;
    if !Snapshot::is_saved(&old) && !Snapshot::is_saved(&new) {
        session.loader.options.statics = Statics::All;
    }
    let mut scans = Vec::new();
    let mut snapshot = |path: PathBuf| -> Result<Snapshot, Failure> {
        if Snapshot::is_saved(&path) {
            return Ok(Snapshot::read(&path, &session.query.filter)?);
        }
        let scan = session.scan(&[path])?;
        scans.push(scan);
        Ok(Binaries::new(scan, &session.query).snapshot()?)
    };
    let mut outcome = compare::diff(snapshot(old)?, snapshot(new)?, &session.query)?;
    if let [old, new] = scans[..] {
        outcome.statics = query::static_changes(old, new);
    }
    conclude(&session, &outcome)
}

pub fn check(args: Check) -> Result<Exit, Failure> {
    let (session, files) = (&session(args.common.or_local_config(), args.input)?, args.files.files);
    if let Some(path) = &args.write_baseline {
        return write_baseline(session, &files, path);
    }
    let (gates, query) = (args.gates.and(session.config.check.clone()), &session.query);
    if let (Some(gate), None) = (gates.needing_baseline(), &gates.baseline) {
        let fix = "Add --baseline REPORT.json.";
        return Err(format!("--{gate} needs a baseline to compare with\n{fix}").into());
    } else if gates.abi.is_none()
        && !gates.public_headers.is_empty()
        && session.config.check.public_headers.is_empty()
    {
        return Err("--public-headers belongs to the abi gate\nAdd --abi OLD.".into());
    } else if (Gates { public_headers: Vec::new(), ..gates.clone() }) == Gates::default() {
        return Err("there is no gate to check\nGive --baseline, --abi, --max-size, --max-reclaimable, --no-padding or --one-layout, or put gates in padscan.toml.".into());
    }
    let baseline =
        gates.baseline.as_deref().map(|path| Snapshot::read(path, &query.filter)).transpose()?;
    let released = |path: &PathBuf| -> Result<Snapshot, Failure> {
        if Snapshot::is_saved(path) {
            return Ok(Snapshot::read_interface(path)?);
        }
        Ok(Binaries::new(session.scan(from_ref(path))?, query).interface()?)
    };
    let released = gates.abi.as_ref().map(released).transpose()?;
    let build = Binaries::new(session.scan(&files)?, query);
    conclude(session, &compare::check(&build, &gates, baseline, released, &session.config.accept)?)
}

fn write_baseline(session: &Session, files: &[PathBuf], path: &Path) -> Result<Exit, Failure> {
    let is_replaceable =
        |file: Metadata| file.is_file() && (file.len() == 0 || Snapshot::is_saved(path));
    if !path.metadata().is_ok_and(is_replaceable) && path.exists() {
        let fix = "Choose another name, such as layouts.json.";
        return Err(Error::new(path, "it exists, and is not a baseline", fix).into());
    }
    let (scan, query) = (session.scan(files)?, &session.query);
    refuse_damage(scan.inputs.iter().flat_map(|input| &input.damage))?;
    let baseline = Binaries::new(scan, query).baseline()?;
    let mut text = Vec::new();
    report::baseline(&mut text, &baseline).and_then(|()| replace(path, &text)).map_err(
        |error| {
            let cause = format!("it could not be written: {}", error.kind());
            Error::new(path, cause, "Check that its folder exists and is writable.")
        },
    )?;
    let exports: usize =
        baseline.head.interfaces.iter().flatten().map(|one| one.exports.len()).sum();
    let exports =
        if exports > 0 { format!(" and {}", counted(exports, "export")) } else { String::new() };
    output::inform(&format!(
        "{}: saved {}{exports}",
        path.display(),
        counted(baseline.types.len(), "type")
    ));
    Ok(Exit::Done)
}

/// The old file stays as it is until the new one is whole, and keeps its permissions.
fn replace(path: &Path, contents: &[u8]) -> io::Result<()> {
    let real = dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(match real.metadata() {
        Ok(old) => old.permissions(),
        Err(_) => std::os::unix::fs::PermissionsExt::from_mode(0o666),
    });
    let mut file = builder.prefix(".padscan").tempfile_in(real.with_file_name("."))?;
    file.write_all(contents)?;
    file.as_file().sync_all()?;
    file.persist(&real)?;
    Ok(())
}
