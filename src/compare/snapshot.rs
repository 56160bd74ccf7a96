//! One side of a comparison: the layouts of a binary, or of a saved report.

use std::collections::BTreeSet;
use std::path::PathBuf;

use foldhash::HashSet;

use super::error::Error;
use super::unjudged::Notes;
use crate::model::names;
use crate::query::{Filter, QueryError, Selectable};
use crate::schema::{EnumEntry, InputEntry, Interface, Language, Origin, TypeEntry};

/// How compilers begin the name of a closure or an unnamed type. Such a name holds a position or a
/// serial number, which an unrelated edit changes.
const UNSTABLE_NAMES: [&str; 8] =
    ["(lambda", "<lambda", "{lambda", "(unnamed", "<unnamed", "{closure", "{async", "{impl#"];

pub const FILTERED: &str = "the filters do not select such a name";

pub struct Snapshot {
    pub path: PathBuf,
    pub inputs: Vec<InputEntry>,
    /// Whether it would list a Rust closure if the program had one.
    pub has_closures: bool,
    /// Whether it would list a type that has no file on record. The first baselines left those out
    /// under `--path`.
    pub has_placeless_types: bool,
    pub types: Vec<TypeEntry>,
    pub enums: Vec<EnumEntry>,
    /// None for a report that records no exports.
    pub interfaces: Option<Vec<Interface>>,
    /// For a binary: the names of its other types, which are the system's or the compiler's.
    pub folded: HashSet<String>,
}

impl Snapshot {
    /// Each compiler up to its major version, within which the spelling of names does not change.
    pub fn compilers(&self) -> BTreeSet<&str> {
        let compilers = self.inputs.iter().flat_map(|input| &input.compilers);
        compilers.filter_map(|compiler| compiler.split('.').next()).collect()
    }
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

/// The user's types that [`select`] took out of the first side, and those that it could not place.
#[derive(Default)]
pub struct LeftOut {
    pub filtered: Vec<TypeEntry>,
    pub unstable: Vec<TypeEntry>,
    /// Another side is too old to list their kind.
    pub unrecorded: Vec<TypeEntry>,
    /// How many types stayed, though they have no file for `--path` to match.
    pub placeless: usize,
}

impl LeftOut {
    /// Notes those of the types that `concerns` the gate.
    pub fn note(&self, notes: &mut Notes, concerns: impl Fn(&TypeEntry) -> bool) {
        for (types, reason) in [
            (&self.filtered, FILTERED),
            (&self.unstable, "such a name changes from one build to the next"),
            (&self.unrecorded, "the baseline is too old to list such a type. Write it again."),
        ] {
            notes.types(
                types.iter().filter(|entry| concerns(entry)).map(|entry| &*entry.name),
                reason,
            );
        }
    }

    pub fn warning(&self) -> Option<String> {
        let count = crate::phrases::counted(self.placeless, "type");
        let warning = format!(
            "the debug info gives no file for {count}, so --path keeps them all. --exclude TYPE leaves one out."
        );
        (self.placeless > 0).then_some(warning)
    }
}

/// Keeps the types that pass `filter`. A name that is selected on one side stays on all, so that
/// a type which moved to another file is not taken for a removed one.
pub fn select(sides: &mut [&mut Snapshot], filter: &Filter) -> Result<LeftOut, Error> {
    let with_closures = sides.iter().all(|side| side.has_closures);
    let is_comparable = |entry: &TypeEntry| {
        (entry.origin != Origin::Generated && is_stable(&entry.name))
            || (with_closures && is_closure(entry))
    };
    let entries = || sides.iter().flat_map(|side| &side.types);
    let is_own = |entry: &TypeEntry| entry.origin == Origin::User && is_comparable(entry);
    let candidates: Vec<_> = entries().map(|entry| Selectable::of(entry, is_own(entry))).collect();
    let path = &sides[0].path;
    let passing = |filter: &Filter| {
        filter.select(&candidates).map(|selected| HashSet::from_iter(selected.kept))
    };

    // rustc records no file for a struct or an enum, which may well lie on the path.
    let mut placeless = Vec::new();
    if !filter.paths.is_empty() {
        let anywhere = passing(&Filter { paths: Vec::new(), ..filter.clone() })
            .map_err(Error::filtering(path))?;
        placeless.extend(entries().filter(|entry| {
            entry.source.is_none() && is_own(entry) && anywhere.contains(&*entry.name)
        }));
    }
    let selected = match passing(filter) {
        Err(QueryError::UnknownPath(_))
            if placeless.iter().any(|entry| entry.language == Language::Rust) =>
        {
            HashSet::default()
        }
        selected => selected.map_err(Error::filtering(path))?,
    };
    let kept = entries().filter(|entry| selected.contains(&*entry.name) && is_comparable(entry));
    let mut kept: HashSet<String> = kept.map(|entry| entry.name.clone()).collect();
    let placeless: HashSet<String> =
        placeless.into_iter().map(|entry| entry.name.clone()).collect();
    let mut left_out = LeftOut::default();
    if sides.iter().all(|side| side.has_placeless_types) {
        left_out.placeless = placeless.len();
        kept.extend(placeless.iter().cloned());
    }
    if kept.is_empty() && !candidates.is_empty() {
        let fix = "Loosen --type, --path or --exclude.";
        return Err(Error::new(path, "the filters leave no type to compare", fix));
    }
    for entry in sides[0].types.extract_if(.., |entry| !kept.contains(&entry.name)) {
        match entry.origin {
            Origin::User if placeless.contains(&entry.name) => left_out.unrecorded.push(entry),
            Origin::User if is_comparable(&entry) => left_out.filtered.push(entry),
            Origin::User if is_closure(&entry) => left_out.unrecorded.push(entry),
            Origin::User => left_out.unstable.push(entry),
            _ => {}
        }
    }
    for side in sides {
        side.types.retain(|entry| kept.contains(&entry.name));
    }
    Ok(left_out)
}
