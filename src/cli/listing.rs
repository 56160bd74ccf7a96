//! The commands that list types: audit, suggest, verify and predict.

use std::path::PathBuf;

use super::{Exit, Failure, Session, output};
use crate::query::{Findings, Predictions, Purpose, Query, WhatIf};
use crate::report;
use crate::schema::{Head, Status};

fn warn_of(head: &Head) {
    output::warn(head.damage().chain(&head.warnings));
}

pub fn print(session: &Session, findings: &Findings) -> Result<(), Failure> {
    warn_of(&findings.head);
    let write = || {
        output::print(|out, terminal| {
            report::findings(out, findings, session.common.format, terminal)
        })
    };
    session.progress().time("print", write)
}

pub fn list(
    session: &Session,
    purpose: Purpose,
    files: &[PathBuf],
    names: &[String],
) -> Result<Exit, Failure> {
    let query = session.query(purpose, names)?;
    print(session, session.findings(session.scan(files, purpose)?, &query)?)?;
    Ok(Exit::Done)
}

pub fn suggest(
    session: &Session,
    file: PathBuf,
    mut names: Vec<String>,
    what_ifs: Vec<WhatIf>,
) -> Result<Exit, Failure> {
    names.extend(what_ifs.iter().map(|what_if| what_if.owner.clone()));
    let query = Query { what_ifs, ..session.query(Purpose::Suggest, &names)? };
    print(session, session.findings(session.scan(&[file], query.purpose)?, &query)?)?;
    Ok(Exit::Done)
}

pub fn verify(session: &Session, files: &[PathBuf], is_strict: bool) -> Result<Exit, Failure> {
    let query = session.query(Purpose::Verify, &[])?;
    let findings = session.findings(session.scan(files, query.purpose)?, &query)?;
    print(session, findings)?;
    refuse_damage(findings.head.damage())?;
    let has = |status| findings.head.summary.count(status) > 0;
    Ok(Exit::failing_if(has(Status::Mismatch) || (is_strict && has(Status::Assumed))))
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

pub fn predict(session: &Session, file: PathBuf, names: &[String]) -> Result<Exit, Failure> {
    let format = session.format_among(&report::PREDICT_FORMATS, "predict")?;
    let query = session.query(Purpose::Predict, names)?;
    if query.targets.is_empty() {
        return Err("predict needs a target\nAdd --target TRIPLE; `padscan predict --list-targets` lists them.".into());
    }
    let findings =
        session.findings(session.scan(std::slice::from_ref(&file), query.purpose)?, &query)?;
    let predictions =
        session.progress().time("predict", || Predictions::new(findings, &query.targets));
    if let ([], [first, ..]) = (&predictions.comparisons[..], &predictions.refused[..]) {
        let first = report::printable(first);
        return Err(format!(
            "{}: no prediction for {first}\n`padscan show` tells what is known about the type.",
            file.display()
        )
        .into());
    }
    warn_of(&predictions.head);
    output::print(|out, terminal| report::predictions(out, &predictions, format, terminal))?;
    Ok(Exit::Done)
}
