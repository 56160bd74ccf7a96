//! The commands that compare: diff and check.

use std::path::{Path, PathBuf};

use super::args::Check;
use super::listing::refuse_damage;
use super::{Exit, Failure, Session, output};
use crate::compare::{self, Gates, Outcome, Snapshot};
use crate::input::Error;
use crate::query::{Purpose, Query};
use crate::report;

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
    let snapshot = |path: PathBuf| match Snapshot::is_saved(&path) {
        true => Ok(Snapshot::read(&path, &query)?),
        false => Ok::<_, Failure>(Snapshot::of(session.scan(&[path], query.purpose)?, &query)?),
    };
    conclude(session, &compare::diff(snapshot(old)?, snapshot(new)?, &query)?)
}

pub fn check(session: &Session, check: Check) -> Result<Exit, Failure> {
    let query = query(session)?;
    if let Some(path) = &check.write_baseline {
        return write_baseline(session, &check.files.files, &query, path);
    }
    let configured = session.config.check.clone();
    let gates = Gates {
        baseline: check.baseline.or(configured.baseline),
        frozen: check.frozen || configured.frozen,
        max_size: configured.max_size.into_iter().chain(check.max_size).collect(),
        max_reclaimable: check.max_reclaimable.or(configured.max_reclaimable),
        no_padding: [configured.no_padding, check.no_padding].concat(),
        one_layout: check.one_layout || configured.one_layout,
    };
    if gates.frozen && gates.baseline.is_none() {
        return Err("--frozen needs a baseline to compare with\nAdd --baseline REPORT.json.".into());
    } else if gates == Gates::default() {
        return Err("there is no gate to check\nGive --baseline, --max-size, --max-reclaimable, --no-padding or --one-layout, or put gates in padscan.toml.".into());
    }
    let baseline =
        gates.baseline.as_deref().map(|path| Snapshot::read(path, &query)).transpose()?;
    let scan = session.scan(&check.files.files, query.purpose)?;
    conclude(session, &compare::check(scan, &query, &gates, baseline, &session.config.accept)?)
}

/// The old file stays as it is until the new one is whole.
fn write_baseline(
    session: &Session,
    files: &[PathBuf],
    query: &Query,
    path: &Path,
) -> Result<Exit, Failure> {
    let is_replaceable =
        |it: std::fs::Metadata| it.is_file() && (it.len() == 0 || Snapshot::is_saved(path));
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
    let baseline = Snapshot::of(scan, query)?.into_baseline(query)?;
    let count = baseline.types.len();
    let real = std::fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let write = || {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(
            real.metadata()
                .map_or(std::os::unix::fs::PermissionsExt::from_mode(0o666), |it| it.permissions()),
        );
        let mut file = builder.prefix(".padscan").tempfile_in(real.with_file_name("."))?;
        let mut text = Vec::new();
        report::baseline(&mut text, baseline)?;
        std::io::Write::write_all(&mut file, &text)?;
        file.as_file().sync_all()?;
        file.persist(&real).map(drop).map_err(|it| it.error)
    };
    write().map_err(|error| {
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
