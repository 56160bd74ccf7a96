//! Which type is to blame where a type changed and its own declaration did not.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};

use super::differ::{Differ, differs, held_type, is_base};
use crate::schema::{Change, PartKind, TypeEntry};

/// A type that a changed type holds, as a base or a member.
pub struct Suspect {
    name: String,
    /// The containing type shows that this type changed, so it is to blame even if filters hide it.
    has_visibly_changed: bool,
}

pub struct ChangeAndSuspects {
    pub change: Change,
    pub suspects: Vec<Suspect>,
}

/// The types that a changed type holds. Empty if its own declaration changed too.
/// `old_names` has the old name of each renamed type, by its new one.
pub fn suspects(
    differ: &Differ,
    old_names: &HashMap<&str, &str>,
    old: &TypeEntry,
    new: &TypeEntry,
) -> Vec<Suspect> {
    let [before, after] = [old, new].map(|entry| {
        let mut parts = differ.declared(entry);
        parts.retain(|declared| declared.part.kind == PartKind::Member || is_base(declared.part));
        parts
    });
    if before.len() != after.len() {
        return Vec::new();
    }
    let mut suspects = Vec::new();
    for (was, now) in before.iter().zip(&after) {
        let old_name = held_type(now.part).and_then(|held| old_names.get(held).copied());
        let follows_rename = old_name.is_some()
            && old_name == held_type(was.part)
            && (was.key == now.key || is_base(now.part));
        if !follows_rename && (was.key != now.key || differ.is_retyped(was.part, now.part)) {
            return Vec::new();
        }
        let is_resized = differs(was.part.bit_size, now.part.bit_size);
        match held_type(now.part) {
            Some(name) => {
                suspects.push(Suspect { name: name.to_owned(), has_visibly_changed: is_resized });
            }
            None if is_resized => return Vec::new(),
            None => {}
        }
    }
    suspects
}

/// Fills in each `caused_by` with the innermost types that changed.
pub fn with_root_causes(found: Vec<ChangeAndSuspects>) -> Vec<Change> {
    let changed: HashMap<&str, &[Suspect]> =
        found.iter().map(|one| (one.change.name.as_str(), &one.suspects[..])).collect();
    let causes: Vec<_> = found.iter().map(|one| root_causes(&one.suspects, &changed)).collect();
    let changes = found.into_iter().map(|one| one.change);
    changes.zip(causes).map(|(change, caused_by)| Change { caused_by, ..change }).collect()
}

/// `changed` has each changed type's own suspects.
fn root_causes<'a>(suspects: &'a [Suspect], changed: &HashMap<&str, &'a [Suspect]>) -> Vec<String> {
    let culprits = |suspects: &'a [Suspect]| -> Vec<&'a str> {
        let has_changed =
            |held: &&Suspect| held.has_visibly_changed || changed.contains_key(&*held.name);
        suspects.iter().filter(has_changed).map(|held| held.name.as_str()).collect()
    };
    let (mut roots, mut seen, mut waiting) =
        (BTreeSet::new(), HashSet::default(), culprits(suspects));
    while let Some(name) = waiting.pop() {
        let deeper = changed.get(name).map(|suspects| culprits(suspects)).unwrap_or_default();
        if deeper.is_empty() {
            roots.insert(name);
        } else if seen.insert(name) {
            waiting.extend(deeper);
        }
    }
    roots.into_iter().map(str::to_owned).collect()
}
