//! Advice and source text become edits, and the proof of them.
//!
//! `survey` picks the types, and has `c`, `go` or `rust` make a `study` of each: its declaration, the
//! lists that must follow its order, and the rules that the code sets for that order. `plan` searches
//! the orders under those rules and turns them into edits of the `text`. A `transaction` writes them,
//! and `proof` builds them.

mod bonds;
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

pub use other_fixes::OtherFix;
pub use outcome::Patch;
pub use proof::{Build, Measure};
pub use survey::Survey;
pub use transaction::{Transaction, Warn, refuse_unfinished_patch};
pub use workload::Trial;

use crate::input::{Error, Progress};
use crate::schema::Heap;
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
    Prove(Transaction, Build<'a>),
}

pub fn fix(survey: &Survey, request: &Request, action: Action) -> Result<Patch, Error> {
    let (planner, binary) = (Planner { survey }, survey.binary);
    let proposed = planner.propose(request.top);
    if let Some(warning) = freshness::newer_sources(survey, &proposed, binary) {
        (request.warn)(&warning);
    }
    let is_written = !matches!(action, Action::Print);
    let proof = match action {
        Action::Print => None,
        Action::Write(transaction) => {
            transaction.write(&survey.sources, &proposed.files)?;
            transaction.commit()?;
            if !proposed.files.is_empty() {
                (request.warn)(&format!(
                    "{} no longer matches the sources; build it again",
                    binary.display()
                ));
            }
            None
        }
        Action::Prove(transaction, build) => {
            let proof = proof::prove(&planner, &proposed, &build, &transaction)?;
            transaction.commit()?;
            Some(proof)
        }
    };
    Ok(Patch::new(&planner, &proposed, proof.as_ref(), is_written))
}
