//! One side of a comparison: the layouts of a binary, or of a saved report.

use std::path::PathBuf;

use foldhash::HashSet;

use super::error::Error;
use crate::model::names;
use crate::query::{Candidate, Query};
use crate::schema::{Head, Language, Origin, TypeEntry};

/// How compilers begin the name of a closure or an unnamed type. Such a name holds a position or a
/// serial number, which an unrelated edit changes.
const UNSTABLE_NAMES: [&str; 8] =
    ["(lambda", "<lambda", "{lambda", "(unnamed", "<unnamed", "{closure", "{async", "{impl#"];

pub struct Snapshot {
    pub path: PathBuf,
    pub head: Head,
    pub types: Vec<TypeEntry>,
    /// For a binary: the names of its other types, which are the system's or the compiler's.
    pub folded: HashSet<String>,
}

/// Whether the next build will give the type this name again.
pub fn is_stable(name: &str) -> bool {
    !UNSTABLE_NAMES.iter().any(|mark| name.contains(mark))
}

/// A future or closure of the user's crate, which rustc names after its function.
fn is_closure(entry: &TypeEntry) -> bool {
    entry.language == Language::Rust
        && entry.origin == Origin::User
        && names::unqualified(&entry.name).starts_with('{')
        && !entry.name.contains("{impl#")
}

impl Snapshot {
    /// Whether it would list a closure if there were one. The first release left them out.
    fn covers_closures(&self) -> bool {
        self.head.selection.closures || self.types.iter().any(is_closure)
    }
}

/// Keeps the types that `query` is about. A name that is selected on one side stays on all, so that
/// a type which moved to another file is not taken for a removed one.
pub fn select(sides: &mut [&mut Snapshot], query: &Query) -> Result<(), Error> {
    let with_closures = sides.iter().all(|side| side.covers_closures());
    let is_comparable = |entry: &TypeEntry| {
        (entry.origin != Origin::Generated && is_stable(&entry.name))
            || (with_closures && is_closure(entry))
    };
    let entries = || sides.iter().flat_map(|side| &side.types);
    let candidates: Vec<Candidate<&str>> = entries()
        .map(|entry| Candidate {
            key: entry.name.as_str(),
            name: &entry.name,
            aliases: &entry.aliases,
            file: entry.source.as_ref().map(|source| source.file.as_str()),
            is_own: entry.origin == Origin::User && is_comparable(entry),
        })
        .collect();
    let path = &sides[0].path;
    let selected =
        query.select(&candidates).map_err(|error| Error::Filter { path: path.clone(), error })?;
    let selected: HashSet<&str> = selected.kept.into_iter().collect();
    let kept = entries().filter(|entry| selected.contains(&*entry.name) && is_comparable(entry));
    let kept: HashSet<String> = kept.map(|entry| entry.name.clone()).collect();
    if kept.is_empty() {
        let fix = "Loosen --type, --path or --exclude.";
        return Err(Error::new(path, "the filters leave no type to compare", fix));
    }
    for side in sides {
        side.types.retain(|entry| kept.contains(&entry.name));
    }
    Ok(())
}
