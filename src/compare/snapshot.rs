//! One side of a comparison: the layouts of a binary, or of a saved report.

use std::path::PathBuf;

use foldhash::HashSet;

use super::error::Error;
use crate::model::names;
use crate::query::{Filter, Selectable};
use crate::schema::{InputEntry, Language, Origin, TypeEntry};

/// How compilers begin the name of a closure or an unnamed type. Such a name holds a position or a
/// serial number, which an unrelated edit changes.
const UNSTABLE_NAMES: [&str; 8] =
    ["(lambda", "<lambda", "{lambda", "(unnamed", "<unnamed", "{closure", "{async", "{impl#"];

pub struct Snapshot {
    pub path: PathBuf,
    pub inputs: Vec<InputEntry>,
    /// Whether it would list a Rust closure if the program had one.
    pub has_closures: bool,
    pub types: Vec<TypeEntry>,
    /// For a binary: the names of its other types, which are the system's or the compiler's.
    pub folded: HashSet<String>,
}

/// Whether the next build will give the type this name again.
pub fn is_stable(name: &str) -> bool {
    !UNSTABLE_NAMES.iter().any(|mark| name.contains(mark))
}

/// A future or closure of the user's crate, which rustc names after its function.
pub fn is_closure(entry: &TypeEntry) -> bool {
    entry.language == Language::Rust
        && entry.origin == Origin::User
        && names::unqualified(&entry.name).starts_with('{')
        && !entry.name.contains("{impl#")
}

/// Keeps the types that pass `filter`. A name that is selected on one side stays on all, so that
/// a type which moved to another file is not taken for a removed one.
pub fn select(sides: &mut [&mut Snapshot], filter: &Filter) -> Result<(), Error> {
    let with_closures = sides.iter().all(|side| side.has_closures);
    let is_comparable = |entry: &TypeEntry| {
        (entry.origin != Origin::Generated && is_stable(&entry.name))
            || (with_closures && is_closure(entry))
    };
    let entries = || sides.iter().flat_map(|side| &side.types);
    let is_own = |entry: &TypeEntry| entry.origin == Origin::User && is_comparable(entry);
    let candidates: Vec<_> = entries().map(|entry| Selectable::of(entry, is_own(entry))).collect();
    let path = &sides[0].path;
    let selected = filter.select(&candidates).map_err(Error::filtering(path))?;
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
