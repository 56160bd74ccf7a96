//! Which type is to blame where a type changed and its own declaration did not.

use foldhash::HashMap;
use itertools::Itertools;

use super::differ::{Differ, differs, held_type};
use crate::model::reachable;
use crate::schema::{Change, PartKind, TypeEntry};

/// A type that a changed type holds, as a base or a member.
pub struct Suspect {
    name: String,
    /// The containing type shows that this type changed, so it is to blame even if filters hide it.
    has_visibly_changed: bool,
    is_base: bool,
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
        parts.retain(|declared| {
            declared.part.kind == PartKind::Member || declared.part.kind.is_base()
        });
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
            && (was.key == now.key || now.part.kind.is_base());
        if !follows_rename && (was.key != now.key || differ.is_retyped(was.part, now.part)) {
            return Vec::new();
        }
        let is_resized = differs(was.part.bit_size, now.part.bit_size);
        match held_type(now.part) {
            Some(name) => {
                let (name, is_base) = (name.to_owned(), now.part.kind.is_base());
                suspects.push(Suspect { name, has_visibly_changed: is_resized, is_base });
            }
            None if is_resized => return Vec::new(),
            None => {}
        }
    }
    suspects
}

/// Fills in each `caused_by` with the innermost types that changed.
pub fn with_root_causes(mut found: Vec<ChangeAndSuspects>) -> Vec<Change> {
    let aligns: HashMap<&str, Option<u32>> =
        found.iter().map(|one| (one.change.name.as_str(), one.change.new_align)).collect();
    let is_own: Vec<bool> = found.iter().map(|one| has_a_reason_of_its_own(one, &aligns)).collect();
    for (one, _) in found.iter_mut().zip(is_own).filter(|(_, is_own)| *is_own) {
        one.suspects.clear();
    }
    let changed: HashMap<&str, &[Suspect]> =
        found.iter().map(|one| (one.change.name.as_str(), &one.suspects[..])).collect();
    let causes: Vec<_> = found.iter().map(|one| root_causes(&one.suspects, &changed)).collect();
    let changes = found.into_iter().map(|one| one.change);
    changes.zip(causes).map(|(change, caused_by)| Change { caused_by, ..change }).collect()
}

/// Whether a type has a new virtual function or a stricter alignment that nothing inside it accounts
/// for. `aligns` has the new alignment of each changed type.
fn has_a_reason_of_its_own(one: &ChangeAndSuspects, aligns: &HashMap<&str, Option<u32>>) -> bool {
    let ChangeAndSuspects { change, suspects } = one;
    let culprits = || {
        suspects.iter().filter(|held| held.has_visibly_changed || aligns.contains_key(&*held.name))
    };
    let may_align = |held: &Suspect| {
        let align = aligns.get(&*held.name).copied().flatten();
        align.is_none() || align >= change.new_align
    };
    let is_stricter = change.old_align.is_some() && change.new_align > change.old_align;
    (!change.vtable.is_empty() && !culprits().any(|held| held.is_base))
        || (is_stricter && !culprits().any(may_align))
}

/// `changed` has each changed type's own suspects.
fn root_causes<'a>(suspects: &'a [Suspect], changed: &HashMap<&str, &'a [Suspect]>) -> Vec<String> {
    let culprits = |suspects: &'a [Suspect]| -> Vec<&'a str> {
        let has_changed =
            |held: &&Suspect| held.has_visibly_changed || changed.contains_key(&*held.name);
        suspects.iter().filter(has_changed).map(|held| held.name.as_str()).collect()
    };
    let deeper = |name| changed.get(name).map(|suspects| culprits(suspects)).unwrap_or_default();
    let roots =
        reachable(culprits(suspects), deeper).into_iter().filter(|&name| deeper(name).is_empty());
    roots.sorted().map(str::to_owned).collect()
}
