//! The commands that compare: diff and check.

use std::fs::Metadata;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::gate_args::GateArgs;
use super::listing::refuse_damage;
use super::{Exit, Failure, Session, output};
use crate::compare::{self, Build, Gates, Snapshot};
use crate::input::Error;
use crate::query::{Purpose, Query};
use crate::report;
use crate::schema::Outcome;

fn query(session: &Session) -> Result<Query, Failure> {
    Ok(Query { top: None, ..session.query(Purpose::Compare, &[])? })
}

fn conclude(session: &Session, outcome: &Outcome) -> Result<Exit, Failure> {
    output::warn(outcome.damage().chain(&outcome.warnings));
    let common = &session.common;
    let most = common.top.or(common.all.then_some(usize::MAX));
    output::print(|out, terminal| report::outcome(out, outcome, most, common.format, terminal))?;
    refuse_damage(outcome.damage())?;
    Ok(Exit::failing_if(!outcome.passed))
}

pub fn diff(session: &Session, old: PathBuf, new: PathBuf) -> Result<Exit, Failure> {
    let query = query(session)?;
    let snapshot = |path: PathBuf| -> Result<Snapshot, Failure> {
        if Snapshot::is_saved(&path) {
            return Ok(Snapshot::read(&path, &query)?);
        }
        Ok(Build::new(session.scan(&[path], query.purpose)?, &query).snapshot()?)
    };
    conclude(session, &compare::diff(snapshot(old)?, snapshot(new)?, &query)?)
}

pub fn check(session: &Session, files: &[PathBuf], check: GateArgs) -> Result<Exit, Failure> {
    let query = query(session)?;
    if let Some(path) = &check.write_baseline {
        return write_baseline(session, files, &query, path);
    }
    let configured = session.config.check.clone();
    let gates = Gates {
        baseline: check.baseline.or(configured.baseline),
        frozen: check.frozen || configured.frozen,
        freeze: [configured.freeze, check.freeze].concat(),
        freeze_path: [configured.freeze_path, check.freeze_path].concat(),
        freeze_public: check.freeze_public || configured.freeze_public,
        no_new_waste: check.no_new_waste || configured.no_new_waste,
        max_size: configured.max_size.into_iter().chain(check.max_size).collect(),
        max_reclaimable: check.max_reclaimable.or(configured.max_reclaimable),
        no_padding: [configured.no_padding, check.no_padding].concat(),
        one_layout: check.one_layout || configured.one_layout,
    };
    if let (Some(gate), None) = (gates.needing_baseline(), &gates.baseline) {
        let fix = "Add --baseline REPORT.json.";
        return Err(format!("--{gate} needs a baseline to compare with\n{fix}").into());
    } else if gates == Gates::default() {
        return Err("there is no gate to check\nGive --baseline, --max-size, --max-reclaimable, --no-padding or --one-layout, or put gates in padscan.toml.".into());
    }
    let baseline =
        gates.baseline.as_deref().map(|path| Snapshot::read(path, &query)).transpose()?;
    let build = Build::new(session.scan(files, query.purpose)?, &query);
    conclude(session, &compare::check(&build, &gates, baseline, &session.config.accept)?)
}

fn write_baseline(
    session: &Session,
    files: &[PathBuf],
    query: &Query,
    path: &Path,
) -> Result<Exit, Failure> {
    let is_replaceable =
        |file: Metadata| file.is_file() && (file.len() == 0 || Snapshot::is_saved(path));
    if !path.metadata().is_ok_and(is_replaceable) && path.exists() {
        return Err(Error::new(
            path,
            "it exists, and is not a baseline",
            "Choose another name, such as layouts.json.",
        )
        .into());
    }
    let scan = session.scan(files, query.purpose)?;
    refuse_damage(scan.inputs.iter().flat_map(|input| &input.damage))?;
    let baseline = Build::new(scan, query).snapshot()?.into_baseline(query)?;
    let count = baseline.types.len();
    let mut text = Vec::new();
    report::baseline(&mut text, baseline).and_then(|()| replace(path, &text)).map_err(|error| {
        Error::new(
            path,
            format!("it could not be written: {}", error.kind()),
            "Check that its folder exists and is writable.",
        )
    })?;
    output::inform(&format!(
        "{}: saved {count} {}",
        path.display(),
        if count == 1 { "type" } else { "types" }
    ));
    Ok(Exit::Done)
}

/// The old file stays as it is until the new one is whole, and keeps its permissions.
fn replace(path: &Path, contents: &[u8]) -> io::Result<()> {
    let real = std::fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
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
