//! Advice and source text become edits, and the proof of them.
//!
//! `survey` picks the types, and has `c`, `go` or `rust` make a `study` of each: its declaration, the
//! lists that must follow its order, and the rules that the code sets for that order. `plan` searches
//! the orders under those rules and turns them into edits of the `text`. `proof` writes and builds them.

mod bonds;
mod by_name;
mod c;
mod constraints;
mod go;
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
mod wanted;
mod warned;
mod working_tree;

use std::path::Path;

pub use other_fixes::OtherFix;
pub use outcome::Patch;
pub use proof::Build;

use crate::input::Error;
use crate::query::Findings;
use plan::Planner;
use survey::Survey;
use working_tree::WorkingTree;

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
    /// At most this many declarations are edited.
    pub top: Option<usize>,
    /// The user's `--cc`.
    pub compiler: Option<&'a str>,
}

pub enum Action<'a> {
    Print,
    Write,
    Prove(Build<'a>),
}

pub fn fix(findings: &Findings, request: &Request, action: Action) -> Result<Patch, Error> {
    let survey = Survey::new(findings, request)?;
    let planner = Planner::new(&survey, request.other_fixes);
    let proposed = planner.propose(request.top);
    let mut tree = WorkingTree::new(&survey.sources);
    let proof = match &action {
        Action::Print => None,
        Action::Write => tree.write(&proposed.files).map(|()| None)?,
        Action::Prove(build) => Some(proof::prove(&planner, &proposed, build, &mut tree)?),
    };
    tree.keep();
    Ok(Patch::new(&planner, &proposed, proof.as_ref(), !matches!(action, Action::Print)))
}
