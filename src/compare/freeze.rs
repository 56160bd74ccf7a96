//! Which types of a baseline may not change at all.

use foldhash::HashSet;
use itertools::Itertools;

use super::differ::held_type;
use super::error::Error;
use super::settings::Gates;
use super::snapshot::{LeftOut, Snapshot};
use super::unjudged::Notes;
use crate::model::reachable;
use crate::query::{Filter, Selectable, path_matcher};
use crate::schema::{Part, TypeEntry};

/// The names of the frozen types, or none if no gate freezes any. What a frozen type holds by value
/// is part of its layout, and so is frozen with it.
pub fn frozen_names<'a>(
    gates: &Gates,
    baseline: &'a Snapshot,
    present: &'a Snapshot,
) -> Result<Option<HashSet<&'a str>>, Error> {
    let entries = || baseline.types.iter().chain(&present.types);
    let by_name = Filter { types: gates.freeze.clone(), ..Filter::default() };
    let by_path = Filter { paths: gates.freeze_path.clone(), ..Filter::default() };
    let mut named: Vec<&str> = Vec::new();
    for filter in [by_name, by_path].into_iter().filter(Filter::names_types) {
        let candidates: Vec<_> = entries().map(|entry| Selectable::of(entry, true)).collect();
        named.extend(filter.select(&candidates).map_err(Error::filtering(&present.path))?.kept);
    }
    if gates.freeze_public && !entries().any(|entry| entry.public) {
        return Err(Error::new(
            &present.path,
            "the freeze-public gate matches no type: it exports none, and has no uapi header",
            "Check the shared library itself, or name its headers with --freeze-path.",
        ));
    }
    let is_frozen = |entry: &&TypeEntry| gates.frozen || (gates.freeze_public && entry.public);
    named.extend(entries().filter(is_frozen).map(|entry| entry.name.as_str()));
    Ok((!named.is_empty()).then(|| with_held_types(named, baseline)))
}

/// Notes the types that may be meant to be frozen, and whose changes could go unseen.
pub fn note_unjudged(
    gates: &Gates,
    frozen: &HashSet<&str>,
    baseline: &Snapshot,
    left_out: &LeftOut,
    notes: &mut Notes,
) {
    let paths: Vec<_> = gates.freeze_path.iter().map(|pattern| path_matcher(pattern)).collect();
    left_out.note(notes, |entry| {
        gates.frozen
            || (gates.freeze_public && entry.public)
            || frozen.contains(&*entry.name)
            || entry.file().is_some_and(|file| paths.iter().any(|matches| matches(file)))
    });
    let names = |test: &dyn Fn(&TypeEntry) -> bool| -> Vec<&str> {
        baseline.types.iter().filter(|entry| test(entry)).map(|entry| &*entry.name).collect()
    };
    let is_frozen = |entry: &TypeEntry| frozen.contains(&*entry.name);
    let placeless =
        names(&|entry| !paths.is_empty() && entry.source.is_none() && !is_frozen(entry));
    notes.types(
        placeless,
        "the debug info gives no file for --freeze-path to match. Use --freeze TYPE.",
    );
    let reason = "the baseline has layouts, but not what typedefs and enums mean. Write it again with --write-baseline.";
    notes.types(names(&|entry| is_frozen(entry) && entry.contract.is_none()), reason);
}

fn with_held_types<'a>(named: Vec<&'a str>, baseline: &'a Snapshot) -> HashSet<&'a str> {
    let by_name = baseline.types.iter().into_group_map_by(|entry| &*entry.name);
    let entries = |name| by_name.get(name).into_iter().flatten();
    reachable(named, |name| entries(name).flat_map(|&entry| held_types(&entry.parts)))
}

/// The types that these parts hold by value, also inside anonymous members.
fn held_types(parts: &[Part]) -> Vec<&str> {
    let held =
        |part| held_type(part).map_or_else(|| held_types(part.children()), |name| vec![name]);
    parts.iter().flat_map(held).collect()
}
