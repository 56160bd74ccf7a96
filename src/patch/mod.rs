//! Advice and source text become edits, and the proof of them.
//!
//! `survey` picks the types, and has `c`, `go` or `rust` make a `study` of each: its declaration, the
//! lists that must follow its order, and the rules that the code sets for that order. `plan` searches
//! the orders under those rules and turns them into edits of the `text`. A `transaction` writes them,
//! the `builder` runs the user's command on them, and `proof` takes back those that do not hold.

mod bonds;
mod builder;
mod by_name;
mod c;
mod constraints;
mod freshness;
mod go;
mod lazy;
mod obstacle;
mod other_fixes;
mod outcome;
mod plan;
mod proof;
mod remarks;
mod rust;
mod study;
mod survey;
mod text;
mod transaction;
mod wanted;
mod warned;
mod weights;
mod workload;

use std::path::Path;

pub use builder::{Build, shell};
pub use other_fixes::OtherFix;
pub use outcome::Patch;
pub use survey::Survey;
pub use transaction::{Transaction, Warn, refuse_unfinished_patch};
pub use workload::{Measure, Trial};

use crate::input::{Error, Progress};
use crate::schema::Heap;
use builder::Builder;
use plan::Planner;

/// The `[fix]` table of `padscan.toml`.
#[derive(Debug, Default, serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Types, and members as `Type.member`, that stay as they are.
    pub keep: Vec<String>,
}

pub struct Request<'a> {
    pub source_root: &'a Path,
    /// The patterns that the user gave on the command line.
    pub named: &'a [String],
    pub settings: &'a Settings,
    pub other_fixes: &'a [OtherFix],
    /// With a census, the types are chosen by what they free in it, and get its safe edits.
    pub census: Option<&'a Heap>,
    /// At most this many declarations are edited.
    pub top: Option<usize>,
    /// The user's `--cc`.
    pub compiler: Option<&'a str>,
    pub progress: &'a Progress,
    /// For what the user must hear before a long build, and even if the run then fails.
    pub warn: &'a dyn Fn(&str),
}

pub enum Action<'a> {
    Print,
    Write(Transaction),
    Prove(Transaction, Box<Build<'a>>),
}

pub fn fix(mut survey: Survey, request: &Request, action: Action) -> Result<Patch, Error> {
    let mut proposed = Planner { survey: &survey }.propose(request.top);
    let light = request.census.filter(|_| survey.candidates.is_empty());
    let stale = freshness::newer_sources(&survey, &proposed);
    for warning in light.map(|_| weights::nothing_has_weight()).into_iter().chain(stale) {
        (request.warn)(&warning);
    }
    let mut builder = match &action {
        Action::Prove(transaction, build) => Some(Builder::new(build, transaction)),
        _ => None,
    };
    if survey.candidates.iter().any(|candidate| candidate.boxes.is_some()) {
        rust::write_boxes(&mut survey, builder.as_mut())?;
        proposed = Planner { survey: &survey }.propose(request.top);
    }
    let planner = Planner { survey: &survey };
    let proof = builder.as_mut().map(|own| proof::prove(&planner, &proposed, own)).transpose()?;
    let measure = builder.and_then(|builder| builder.build.measure.as_ref());
    let unpatched = measure.map(|measure| measure.unpatched.measurement);
    let is_written = !matches!(action, Action::Print);
    match action {
        Action::Print => {}
        Action::Write(transaction) => {
            transaction.write(&survey.sources, &proposed.files)?;
            transaction.commit()?;
            if !proposed.files.is_empty() {
                let binary = survey.binary.display();
                (request.warn)(&format!("{binary} no longer matches the sources; build it again"));
            }
        }
        Action::Prove(transaction, _) => transaction.commit()?,
    }
    Ok(Patch::new(&planner, &proposed, proof.as_ref(), unpatched, is_written))
}
