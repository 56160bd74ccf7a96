//! What differs between two layouts of one type.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::shallow::LEVELS;
use crate::model::names;
use crate::schema::{
    Change, ChangeKind, Part, PartChange, PartChangeKind, PartKind, SlotChange, Status, TypeEntry,
};

pub struct Differ {
    /// The two sides come from different compilers, so only what all compilers spell alike is compared.
    pub is_mixed: bool,
}

/// What makes a part of the old type the same as a part of the new one.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct PartKey {
    name: String,
    /// Counts the parts with this name, of which anonymous members can bring several.
    occurrence: usize,
}

/// A part that a type's own declaration gives it.
pub struct Declared<'a> {
    pub key: PartKey,
    /// What a report calls it.
    pub label: String,
    pub part: &'a Part,
}

/// A change that names no member.
pub fn outline(entry: &TypeEntry, old: Option<&TypeEntry>, new: Option<&TypeEntry>) -> Change {
    Change {
        name: entry.name.clone(),
        change: match (old, new) {
            (None, _) => ChangeKind::Added,
            (_, None) => ChangeKind::Removed,
            _ => ChangeKind::Changed,
        },
        target: entry.target.clone(),
        source: entry.source.clone(),
        old_size: old.map(|old| old.size),
        new_size: new.map(|new| new.size),
        old_align: old.and_then(|old| old.align),
        new_align: new.and_then(|new| new.align),
        old_padding_bits: old.map(|old| old.bits.padding()),
        new_padding_bits: new.map(|new| new.bits.padding()),
        members: Vec::new(),
        vtable: Vec::new(),
        caused_by: Vec::new(),
        renamed_from: None,
        renamed_to: None,
        old_layout: old.cloned(),
        new_layout: new.cloned(),
    }
}

pub fn is_base(part: &Part) -> bool {
    matches!(part.kind, PartKind::Base | PartKind::VirtualBase)
}

/// The type that a base is, or that a member holds by value.
pub fn held_type(part: &Part) -> Option<&str> {
    if is_base(part) { Some(&part.name) } else { part.holds.as_deref() }
}

/// A value that one side does not know does not count as a difference.
pub fn differs<T: PartialEq>(old: Option<T>, new: Option<T>) -> bool {
    old.zip(new).is_some_and(|(old, new)| old != new)
}

/// Labels each part, with anonymous members and variants opened down to `levels`.
fn open<'a>(parts: &'a [Part], prefix: &str, levels: usize, found: &mut Vec<(String, &'a Part)>) {
    for part in parts {
        match part.kind {
            PartKind::Member if levels > 1 && part.parts.is_some() => {
                open(part.children(), prefix, levels - 1, found);
            }
            PartKind::Variant if levels > 1 && !part.children().is_empty() => {
                open(part.children(), &format!("{prefix}{}.", part.name), levels - 1, found);
            }
            _ if is_base(part) => found.push((format!("base {}", part.name), part)),
            _ => found.push((format!("{prefix}{}", part.name), part)),
        }
    }
}

impl Differ {
    pub fn is_same(&self, old: &TypeEntry, new: &TypeEntry) -> bool {
        // An alignment that rests on an assumption is no more than a lower bound.
        let align = |entry: &TypeEntry| match entry.verdict.status {
            Status::Match => entry.align,
            _ => None,
        };
        old.size == new.size
            && !differs(align(old), align(new))
            && self.part_changes(old, new).is_empty()
            && self.slot_changes(old, new).is_empty()
    }

    pub fn change(&self, old: &TypeEntry, new: &TypeEntry) -> Change {
        let (members, vtable) = (self.part_changes(old, new), self.slot_changes(old, new));
        Change { members, vtable, ..outline(new, Some(old), Some(new)) }
    }

    /// In order of offset.
    pub fn declared<'a>(&self, entry: &'a TypeEntry) -> Vec<Declared<'a>> {
        let (mut labelled, mut counts) = (Vec::new(), HashMap::<String, usize>::default());
        open(&entry.parts, "", LEVELS, &mut labelled);
        let keyed = |(label, part): (String, &'a Part)| {
            let name = if is_base(part) {
                format!("base {}", self.spelling(&part.name))
            } else {
                label.clone()
            };
            let count = counts.entry(name.clone()).or_default();
            *count += 1;
            Declared { key: PartKey { name, occurrence: *count }, label, part }
        };
        labelled.into_iter().map(keyed).collect()
    }

    fn spelling(&self, name: &str) -> String {
        let name = names::canonical(name);
        if self.is_mixed { names::without_arguments(&name) } else { name }
    }

    pub fn is_retyped(&self, old: &Part, new: &Part) -> bool {
        let (Some(old_type), Some(new_type)) = (&old.type_name, &new.type_name) else {
            return false;
        };
        // An unnamed type is called after its first user, which says nothing about this member.
        let declarators = [old_type, new_type].map(|name| names::after_made_up_name(name));
        if old_type == new_type || (declarators[0].is_some() && declarators[0] == declarators[1]) {
            return false;
        }
        // A PDB drops the typedef of an unnamed enum, which leaves no name to compare.
        if [old_type, new_type].iter().any(|name| *name == "<unnamed-tag>") {
            return false;
        }
        let (old_type, new_type) = (names::canonical(old_type), names::canonical(new_type));
        if !self.is_mixed {
            return old_type != new_type;
        }
        let has_common_spelling = |name: &str| {
            !name.contains(['<', '(']) && !name.contains("complex") && !name.contains("_Atomic")
        };
        (has_common_spelling(&old_type) || has_common_spelling(&new_type))
            && names::unqualified(&old_type) != names::unqualified(&new_type)
    }

    fn part_changes(&self, old: &TypeEntry, new: &TypeEntry) -> Vec<PartChange> {
        // Without a base's definition, its hidden pointers and virtual bases cannot be listed.
        let is_whole = [old, new].iter().all(|entry| entry.verdict.status != Status::Incomplete);
        let is_certain =
            |part: &Part| is_whole || matches!(part.kind, PartKind::Member | PartKind::Base);
        let mut unpaired: BTreeMap<PartKey, (String, &Part)> = BTreeMap::new();
        for Declared { key, label, part } in self.declared(old) {
            unpaired.insert(key, (label, part));
        }
        let mut changes = Vec::new();
        for Declared { key, label, part } in self.declared(new) {
            let was = unpaired.remove(&key).map(|(_, was)| was);
            let kind = match was {
                None if is_certain(part) => PartChangeKind::Added,
                Some(was) if self.is_retyped(was, part) => PartChangeKind::Retyped,
                // How much of a base counts as its data can rest on an unrecorded POD status.
                Some(was) if differs(was.bit_size, part.bit_size) && !is_base(part) => {
                    PartChangeKind::Resized
                }
                Some(was) if differs(was.bit_offset, part.bit_offset) => PartChangeKind::Moved,
                _ => continue,
            };
            changes.push(part_change(label, kind, was, Some(part)));
        }
        for (label, was) in unpaired.into_values().filter(|(_, was)| is_certain(was)) {
            changes.push(part_change(label, PartChangeKind::Removed, Some(was), None));
        }
        mark_renamed(&mut changes);
        changes
    }

    /// Which class overrides a function is no part of the layout; which slot it has is.
    fn slot_changes(&self, old: &TypeEntry, new: &TypeEntry) -> Vec<SlotChange> {
        if [old, new].iter().any(|entry| entry.verdict.status == Status::Incomplete) {
            return Vec::new();
        }
        let mut slots: BTreeMap<u32, [Option<&String>; 2]> = BTreeMap::new();
        for (side, entry) in [old, new].into_iter().enumerate() {
            for function in &entry.vtable {
                slots.entry(function.slot).or_default()[side] = Some(&function.name);
            }
        }
        let spelling = |name: &String| self.spelling(name);
        slots
            .into_iter()
            .filter(|(_, [old, new])| old != new && old.map(spelling) != new.map(spelling))
            .map(|(slot, [old, new])| SlotChange { slot, old: old.cloned(), new: new.cloned() })
            .collect()
    }
}

/// A part that was added in the place, and with the type, of a removed one was renamed.
fn mark_renamed(changes: &mut [PartChange]) {
    let mut removed = HashMap::default();
    for gone in changes.iter().rev().filter(|part| part.change == PartChangeKind::Removed) {
        let place = (gone.old_bit_offset, gone.old_bit_size, gone.old_type.clone());
        removed.insert(place, gone.name.clone());
    }
    for added in changes.iter_mut().filter(|part| part.change == PartChangeKind::Added) {
        let place = (added.new_bit_offset, added.new_bit_size, added.new_type.clone());
        added.renamed_from = removed.remove(&place);
    }
}

fn part_change(
    name: String,
    change: PartChangeKind,
    old: Option<&Part>,
    new: Option<&Part>,
) -> PartChange {
    PartChange {
        name,
        change,
        old_bit_offset: old.and_then(|part| part.bit_offset),
        new_bit_offset: new.and_then(|part| part.bit_offset),
        old_bit_size: old.and_then(|part| part.bit_size),
        new_bit_size: new.and_then(|part| part.bit_size),
        old_type: old.and_then(|part| part.type_name.clone()),
        new_type: new.and_then(|part| part.type_name.clone()),
        line: new.and_then(|part| part.line),
        renamed_from: None,
    }
}
