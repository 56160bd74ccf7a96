//! What differs between two layouts of one type.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::alignment::{Aligner, Pair, Rigour, renumbering};
use super::older::spells_another_type;
use super::shallow::LEVELS;
use super::snapshot::{Snapshot, is_stable};
use crate::model::names;
use crate::schema::{
    Change, ChangeKind, Meaning, Part, PartChange, PartChangeKind, PartKind, Slot, SlotChange,
    Status, TypeEntry,
};

pub struct Differ<'a> {
    /// The two sides come from different compilers, so only what all compilers spell alike is compared.
    pub is_mixed: bool,
    pub aligner: Aligner<'a>,
}

/// What makes a part of the old type the same as a part of the new one.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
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
        data_sizes: None,
        members: Vec::new(),
        vtable: Vec::new(),
        caused_by: Vec::new(),
        renamed_from: None,
        renamed_to: None,
        old_layout: None,
        new_layout: None,
    }
}

/// The type that a base is, or that a member holds by value.
pub fn held_type(part: &Part) -> Option<&str> {
    if part.kind.is_base() { Some(&part.name) } else { part.holds.as_deref() }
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
            _ if part.kind.is_base() => found.push((format!("base {}", part.name), part)),
            _ => found.push((format!("{prefix}{}", part.name), part)),
        }
    }
}

/// Whether its anonymous members nest deeper than a comparison looks.
pub fn is_too_deep(entry: &TypeEntry) -> bool {
    let mut found = Vec::new();
    open(&entry.parts, "", LEVELS, &mut found);
    found.iter().any(|(_, part)| !part.kind.is_base() && !part.children().is_empty())
}

/// An alignment that rests on an assumption is no more than a lower bound.
pub fn is_realigned(old: &TypeEntry, new: &TypeEntry) -> bool {
    let align = |entry: &TypeEntry| entry.align.filter(|_| entry.verdict.status == Status::Match);
    differs(align(old), align(new))
}

/// Without a base's definition, its hidden pointers and virtual bases cannot be listed.
pub fn is_certain(part: &Part, sides: [&TypeEntry; 2]) -> bool {
    let is_whole = sides.iter().all(|entry| entry.verdict.status != Status::Incomplete);
    is_whole || matches!(part.kind, PartKind::Member | PartKind::Base)
}

/// How the part's place changed, if it did.
pub fn displacement(old: &Part, new: &Part) -> Option<PartChangeKind> {
    // How much of a base counts as its data can rest on an unrecorded POD status.
    if differs(old.bit_size, new.bit_size) && !new.kind.is_base() {
        return Some(PartChangeKind::Resized);
    }
    differs(old.bit_offset, new.bit_offset).then_some(PartChangeKind::Moved)
}

/// The functions of each slot that either side has. Which class overrides a function is no part of
/// the layout; which slot it has is.
pub fn slot_pairs<'e>(old: &'e TypeEntry, new: &'e TypeEntry) -> Vec<[Option<&'e Slot>; 2]> {
    // A base that only one side defines brings slots that the other side cannot list.
    let is_incomplete = |entry: &TypeEntry| entry.verdict.status == Status::Incomplete;
    if is_incomplete(old) != is_incomplete(new) || old.verdict.missing != new.verdict.missing {
        return Vec::new();
    }
    let mut slots: BTreeMap<u32, [Option<&Slot>; 2]> = BTreeMap::new();
    for (side, entry) in [old, new].into_iter().enumerate() {
        for function in &entry.vtable {
            slots.entry(function.slot).or_default()[side] = Some(function);
        }
    }
    slots.into_values().collect()
}

pub fn slot_change([old, new]: [Option<&Slot>; 2]) -> SlotChange {
    let is_overload = old.map(|slot| &slot.name) == new.map(|slot| &slot.name);
    let label = |slot: &Slot| match slot.meaning.as_ref().filter(|_| is_overload) {
        Some(meaning) => format!("{} ({meaning})", slot.name),
        None => slot.name.clone(),
    };
    SlotChange {
        slot: old.or(new).map_or(0, |one| one.slot),
        old: old.map(label),
        new: new.map(label),
    }
}

/// The variants of a Rust enum whose tags changed.
pub fn tag_change(old: &TypeEntry, new: &TypeEntry) -> Option<PartChange> {
    let [before, after] = [old.contract.as_ref()?, new.contract.as_ref()?].map(|one| &one.tags);
    let is_kept = |name: &String| after.iter().any(|now| now.name == *name);
    let kept: Vec<_> = before.iter().filter(|was| is_kept(&was.name)).cloned().collect();
    let detail = Some(renumbering(&kept, after)?);
    Some(PartChange {
        detail,
        ..part_change("tag".to_owned(), PartChangeKind::Retyped, None, None)
    })
}

/// A name that says where a type stands, and not which type it is.
fn is_made_up(name: &str) -> bool {
    name.is_empty()
        || !is_stable(name)
        || names::unqualified(name).starts_with('(') && name.ends_with(')') && !name.contains(',')
}

impl<'d> Differ<'d> {
    pub fn new(old: &'d Snapshot, new: &'d Snapshot) -> Self {
        Self { is_mixed: old.compilers() != new.compilers(), aligner: Aligner::new([old, new]) }
    }

    pub fn is_same(&self, old: &TypeEntry, new: &TypeEntry) -> bool {
        old.size == new.size
            && !is_realigned(old, new)
            && self.data_sizes(old, new).is_none()
            && self.part_changes(old, new).is_empty()
            && self.slot_changes(old, new).is_empty()
    }

    pub fn change(&self, old: &TypeEntry, new: &TypeEntry) -> Change {
        let (members, vtable) = (self.part_changes(old, new), self.slot_changes(old, new));
        let data_sizes = self.data_sizes(old, new).filter(|_| members.is_empty());
        Change { members, vtable, data_sizes, ..outline(new, Some(old), Some(new)) }
    }

    /// Where a derived class starts on each side, if that moved while the size stayed. Compilers
    /// differ in whether they record `= default`, which decides it.
    pub fn data_sizes(&self, old: &TypeEntry, new: &TypeEntry) -> Option<[u64; 2]> {
        let [before, after] = [old, new].map(|entry| entry.contract.as_ref()?.data_size);
        let is_comparable = old.size == new.size && !self.is_mixed;
        Some([before?, after?]).filter(|[before, after]| is_comparable && before != after)
    }

    /// In order of offset.
    pub fn declared<'a>(&self, entry: &'a TypeEntry) -> Vec<Declared<'a>> {
        let (mut labelled, mut counts) = (Vec::new(), HashMap::<String, usize>::default());
        open(&entry.parts, "", LEVELS, &mut labelled);
        let keyed = |(label, part): (String, &'a Part)| {
            let name = if part.kind.is_base() {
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

    pub fn is_same_name(&self, [old, new]: [&str; 2]) -> bool {
        if old == new || is_made_up(old) || is_made_up(new) {
            return true;
        } else if self.is_mixed {
            return names::identifier(old) == names::identifier(new);
        }
        // gcc leaves the default arguments out of the name of a template that is only declared.
        let [old, new] = [old, new].map(names::canonical);
        let omits = |short: &str, long: &str| {
            short
                .strip_suffix('>')
                .and_then(|start| long.strip_prefix(start))
                .is_some_and(|rest| rest.starts_with(','))
        };
        old == new || omits(&old, &new) || omits(&new, &old)
    }

    /// In words, how two types differ, if they do. A change inside a record is that record's own.
    pub fn difference(&self, meanings: [&Meaning; 2], rigour: Rigour) -> Option<String> {
        let replaced = || Some(format!("{} → {}", meanings[0], meanings[1]));
        let Some(pairs) = self.aligner.align(meanings, rigour) else { return replaced() };
        pairs.into_iter().find_map(|pair| match pair {
            Pair::Records(names, _) => replaced().filter(|_| !self.is_same_name(names)),
            Pair::Enums(keys) => match self.aligner.enums(keys) {
                Some([old, new]) if self.is_same_name([&old.name, &new.name]) => {
                    renumbering(&old.values, &new.values)
                }
                Some(_) => replaced(),
                None => replaced().filter(|_| {
                    !self.is_same_name(keys.map(|key| key.split('(').next().unwrap_or(key)))
                }),
            },
        })
    }

    fn retyping(&self, old: &Part, new: &Part) -> Option<String> {
        if let Some(meanings) = old.meaning.as_ref().zip(new.meaning.as_ref()) {
            // Compilers record different qualifiers, and a PDB records none on an array.
            return self.difference(
                meanings.into(),
                if self.is_mixed { Rigour::Binary } else { Rigour::Source },
            );
        }
        let (old, new) = old.type_name.as_ref().zip(new.type_name.as_ref())?;
        spells_another_type(old, new, self.is_mixed).then(|| format!("{old} → {new}"))
    }

    pub fn is_retyped(&self, old: &Part, new: &Part) -> bool {
        self.retyping(old, new).is_some()
    }

    fn part_changes(&self, old: &TypeEntry, new: &TypeEntry) -> Vec<PartChange> {
        let is_certain = |part: &Part| is_certain(part, [old, new]);
        let before = self.declared(old).into_iter();
        let mut unpaired: BTreeMap<_, _> =
            before.map(|was| (was.key, (was.label, was.part))).collect();
        let mut changes = Vec::new();
        for Declared { key, label, part } in self.declared(new) {
            match unpaired.remove(&key) {
                Some((_, was)) => {
                    changes.extend(paired_change(label, [was, part], self.retyping(was, part)))
                }
                None if is_certain(part) => {
                    changes.push(part_change(label, PartChangeKind::Added, None, Some(part)))
                }
                None => {}
            }
        }
        for (label, was) in unpaired.into_values().filter(|(_, was)| is_certain(was)) {
            changes.push(part_change(label, PartChangeKind::Removed, Some(was), None));
        }
        mark_renamed(&mut changes);
        changes.extend(tag_change(old, new));
        changes
    }

    /// Whether two slots hold the same function.
    pub fn is_same_function(&self, old: &Slot, new: &Slot) -> bool {
        let meanings = old.meaning.as_ref().zip(new.meaning.as_ref());
        let is_same_name = old.name == new.name
            || (old.name.starts_with('~') && new.name.starts_with('~'))
            || self.spelling(&old.name) == self.spelling(&new.name);
        is_same_name
            && meanings.is_none_or(|both| self.difference(both.into(), Rigour::Source).is_none())
    }

    pub fn slot_changes(&self, old: &TypeEntry, new: &TypeEntry) -> Vec<SlotChange> {
        let is_changed = |[old, new]: &[Option<&Slot>; 2]| {
            !old.zip(*new).is_some_and(|(old, new)| self.is_same_function(old, new))
        };
        slot_pairs(old, new).into_iter().filter(is_changed).map(slot_change).collect()
    }
}

/// What became of a part that both sides have. `retyping` says how its type changed, if it did.
pub fn paired_change(
    label: String,
    [old, new]: [&Part; 2],
    retyping: Option<String>,
) -> Option<PartChange> {
    let (displacement, is_spelled_alike) = (displacement(old, new), old.type_name == new.type_name);
    // A `long` on two targets is better called resized.
    let is_only_resized = is_spelled_alike && displacement == Some(PartChangeKind::Resized);
    let retyping = retyping.filter(|_| !is_only_resized);
    let kind = if retyping.is_some() { PartChangeKind::Retyped } else { displacement? };
    let detail = retyping.filter(|_| is_spelled_alike);
    Some(PartChange { detail, ..part_change(label, kind, Some(old), Some(new)) })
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

pub fn part_change(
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
        detail: None,
        line: new.and_then(|part| part.line),
        renamed_from: None,
    }
}
