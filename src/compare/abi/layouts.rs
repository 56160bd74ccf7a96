//! The changes to one record that would break a program which was compiled with its old definition.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::compare::alignment::{Pair, Reach};
use crate::compare::differ::{
    Declared, Differ, displacement, is_certain, is_realigned, outline, paired_change, part_change,
    slot_change, slot_pairs, tag_change,
};
use crate::schema::{
    Change, Meaning, Part, PartChange, PartChangeKind, PartKind, Slot, SlotChange, TypeEntry,
};

/// What the name of a member that is kept for later use ends in.
const RESERVED: [&str; 9] =
    ["reserved", "rsvd", "resv", "unused", "spare", "padding", "pad", "filler", "dummy"];

/// Pairs the named types in two meanings, unless compiled code could tell the two apart.
pub type Fit<'a, 'f> = &'f dyn Fn([&'a Meaning; 2]) -> Option<Vec<Pair<'a>>>;

pub struct Comparison<'a> {
    /// Only the differences that break a program, if there are any.
    pub broken: Option<Change>,
    /// The types that the two versions hold or name in the same places.
    pub next: Vec<Pair<'a>>,
}

pub fn compare<'a>(
    [old, new]: [&'a TypeEntry; 2],
    differ: &Differ,
    fit: Fit<'a, '_>,
) -> Comparison<'a> {
    let mut comparer = Comparer { differ, fit, next: Vec::new() };
    let (members, vtable) = (comparer.parts(old, new), comparer.slots(old, new));
    let data_sizes = differ.data_sizes(old, new).filter(|_| members.is_empty());
    let is_broken = old.size != new.size
        || is_realigned(old, new)
        || data_sizes.is_some()
        || !members.is_empty()
        || !vtable.is_empty();
    let broken = is_broken.then(|| Change {
        members,
        vtable,
        data_sizes,
        renamed_from: Some(old.name.clone()).filter(|name| !differ.is_same_name([name, &new.name])),
        ..outline(new, Some(old), Some(new)).with_layouts(Some(old), Some(new))
    });
    Comparison { broken, next: comparer.next }
}

/// `reserved`, `_pad2`, `m_unused` and `__glibc_reserved` are such names. `bytes_reserved` is not.
fn is_reserved(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '_');
    let is_marked = name.starts_with('_') || name.ends_with(|c: char| c.is_ascii_digit());
    let is_only_prefix = |prefix: &str| match prefix.trim_matches('_') {
        "" | "m" => true,
        "n" | "nr" | "num" | "is" => false,
        word => prefix.ends_with('_') && (is_marked || word.len() <= 3),
    };
    RESERVED.iter().filter_map(|word| stem.strip_suffix(word)).any(is_only_prefix)
        || stem.trim_start_matches('_').starts_with("reserved_for")
}

fn bits(part: &Part) -> Range<u64> {
    let start = part.bit_offset.unwrap_or(0);
    start..start.saturating_add(part.bit_size.unwrap_or(0))
}

struct Comparer<'a, 'c> {
    differ: &'c Differ<'c>,
    fit: Fit<'a, 'c>,
    next: Vec<Pair<'a>>,
}

impl<'a> Comparer<'a, '_> {
    /// Whether the new part has the old one's type. If so, the types inside them are compared later.
    fn follow(&mut self, old: &'a Part, new: &'a Part) -> bool {
        if old.kind.is_base() {
            self.next.push(Pair::Records([&old.name, &new.name], Reach::Value));
            return true;
        }
        old.meaning
            .as_ref()
            .zip(new.meaning.as_ref())
            .is_none_or(|both| self.follow_meanings(both.into()))
    }

    fn follow_meanings(&mut self, meanings: [&'a Meaning; 2]) -> bool {
        (self.fit)(meanings).map(|pairs| self.next.extend(pairs)).is_some()
    }

    fn parts(&mut self, old: &'a TypeEntry, new: &'a TypeEntry) -> Vec<PartChange> {
        let before = self.differ.declared(old);
        let mut gone: BTreeMap<_, &Declared> = before.iter().map(|was| (&was.key, was)).collect();
        let (mut kept, mut added) = (Vec::new(), Vec::new());
        for now in self.differ.declared(new) {
            match gone.remove(&now.key) {
                Some(was) => kept.push((was.part, now)),
                None => added.push(now),
            }
        }
        let mut gone: Vec<&Declared> = gone.into_values().collect();
        let mut changes = Vec::new();
        for (was, Declared { label, part, .. }) in kept {
            let gives_way = || added.iter().any(|now| bits(was).contains(&bits(now.part).start));
            if !(is_reserved(&was.name) && gives_way()) {
                let is_same_type = self.follow(was, part);
                let meanings =
                    was.meaning.as_ref().zip(part.meaning.as_ref()).filter(|_| !is_same_type);
                changes.extend(paired_change(
                    label,
                    [was, part],
                    meanings.map(|(old, new)| format!("{old} → {new}")),
                ));
            }
        }
        for Declared { label, part, .. } in added {
            let is_renamed = |was: &&Declared<'a>| {
                was.part.kind == part.kind
                    && !is_reserved(&was.part.name)
                    && displacement(was.part, part).is_none()
                    && self.follow(was.part, part)
            };
            if let Some(position) = gone.iter().position(is_renamed) {
                gone.remove(position);
                continue;
            }
            // In the bytes of an old member, it uses a reserved field or is a union's new alternative.
            // If that member had to move or go for it, that is a failure of its own.
            let shares = |was: &Declared| {
                was.part.kind == PartKind::Member && bits(was.part).contains(&bits(part).start)
            };
            let is_harmless = matches!(part.kind, PartKind::Member | PartKind::Variant)
                && old.size == new.size
                && (part.bit_size == Some(0) || old.kind.is_layered() || before.iter().any(shares));
            if !is_harmless && is_certain(part, [old, new]) {
                changes.push(part_change(label, PartChangeKind::Added, None, Some(part)));
            }
        }
        gone.retain(|was| !is_reserved(&was.part.name) && is_certain(was.part, [old, new]));
        changes.extend(gone.iter().map(|was| {
            part_change(was.label.clone(), PartChangeKind::Removed, Some(was.part), None)
        }));
        changes.extend(tag_change(old, new));
        changes
    }

    fn slots(&mut self, old: &'a TypeEntry, new: &'a TypeEntry) -> Vec<SlotChange> {
        let differ = self.differ;
        let mut is_kept = |was: &'a Slot, now: &'a Slot| {
            let is_in =
                |entry: &TypeEntry, name: &str| entry.vtable.iter().any(|slot| slot.name == name);
            let has_moved = || {
                new.vtable
                    .iter()
                    .any(|other| other.slot != was.slot && differ.is_same_function(was, other))
            };
            let is_same = differ.is_same_function(was, now)
                || (was.name == now.name && !has_moved())
                || (!is_in(new, &was.name)
                    && !is_in(old, &now.name)
                    && was.meaning.is_some() == now.meaning.is_some());
            let meanings = was.meaning.as_ref().zip(now.meaning.as_ref());
            (is_reserved(&was.name) && !is_in(old, &now.name))
                || (is_same && meanings.is_none_or(|both| self.follow_meanings(both.into())))
        };
        let mut pairs = slot_pairs(old, new);
        pairs.retain(|[was, now]| !was.zip(*now).is_some_and(|(was, now)| is_kept(was, now)));
        pairs.into_iter().map(slot_change).collect()
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_reserved_member_is_known_by_its_name() {
        for name in [
            "reserved",
            "_pad2",
            "m_unused",
            "__glibc_reserved",
            "st_spare",
            "Reserved1",
            "gtk_reserved4",
        ] {
            assert!(super::is_reserved(name), "{name}");
        }
        for name in ["bytes_reserved", "num_unused", "reserved_bytes", "keypad", "left_padding"] {
            assert!(!super::is_reserved(name), "{name}");
        }
    }
}
