//! What differs between two layouts of one type, and which type is to blame.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};

use super::pairing::pairs;
use super::{Change, ChangeKind, Outcome, PartChange, PartChangeKind, SlotChange, Snapshot};
use crate::model::names;
use crate::schema::{Part, PartKind, Status, TypeEntry};

pub fn compare(old: &Snapshot, new: &Snapshot, outcome: &mut Outcome) {
    let makers = |side: &'_ Snapshot| {
        let compilers = side.head.inputs.iter().flat_map(|input| &input.compilers);
        compilers.map(|it| it.split('.').next().map(str::to_owned)).collect::<BTreeSet<_>>()
    };
    let differ = Differ { is_mixed: makers(old) != makers(new) };
    let targets = |side: &Snapshot| {
        side.head
            .inputs
            .iter()
            .map(|it| it.target.clone())
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect::<Vec<_>>()
            .join(", ")
    };
    if targets(old) != targets(new) {
        outcome.warnings.push(format!(
            "the two sides are for different targets: {} and {}",
            targets(old),
            targets(new)
        ));
    }
    // A compiler may leave out the definition of a type that is still there.
    let undefined = |side: &Snapshot| {
        side.types
            .iter()
            .flat_map(|it| &it.verdict.missing)
            .map(|it| names::canonical(it))
            .collect::<HashSet<_>>()
    };
    let (undefined_in_old, undefined_in_new) = (undefined(old), undefined(new));
    let mut found = Vec::new();
    for pair in pairs(&old.types, &new.types, differ.is_mixed, |a, b| differ.change(a, b).is_none())
    {
        outcome.compared += usize::from(pair.0.and(pair.1).is_some());
        found.extend(match pair {
            (Some(old), Some(new)) => {
                differ.change(old, new).map(|change| (change, differ.suspects(old, new)))
            }
            (Some(it), None) if undefined_in_new.contains(&names::canonical(&it.name)) => None,
            (None, Some(it)) if undefined_in_old.contains(&names::canonical(&it.name)) => None,
            (old, new) => new.or(old).map(|entry| (outline(entry, old, new), Vec::new())),
        });
    }
    outcome.changes = with_root_causes(found);
    outcome.changes.sort_by(|a, b| {
        let rank = |it: &Change| (it.change, !it.caused_by.is_empty(), -it.growth());
        rank(a).cmp(&rank(b)).then_with(|| a.name.cmp(&b.name))
    });
    outcome.old_inputs.clone_from(&old.head.inputs);
}

fn outline(entry: &TypeEntry, old: Option<&TypeEntry>, new: Option<&TypeEntry>) -> Change {
    Change {
        name: entry.name.clone(),
        change: match (old, new) {
            (None, _) => ChangeKind::Added,
            (_, None) => ChangeKind::Removed,
            _ => ChangeKind::Changed,
        },
        target: entry.target.clone(),
        source: entry.source.clone(),
        old_size: old.map(|it| it.size),
        new_size: new.map(|it| it.size),
        old_align: old.and_then(|it| it.align),
        new_align: new.and_then(|it| it.align),
        old_padding_bits: old.map(|it| it.bits.padding()),
        new_padding_bits: new.map(|it| it.bits.padding()),
        members: Vec::new(),
        vtable: Vec::new(),
        caused_by: Vec::new(),
    }
}

/// A type inside a changed one, and whether it is seen from outside to have changed its size.
type Suspect = (String, bool);

fn with_root_causes(found: Vec<(Change, Vec<Suspect>)>) -> Vec<Change> {
    let changed = found.iter().filter(|it| it.0.change == ChangeKind::Changed);
    let suspects: HashMap<&str, &[Suspect]> =
        changed.map(|it| (it.0.name.as_str(), &it.1[..])).collect();
    let culprits = |list: &'_ [Suspect]| {
        let guilty = list.iter().filter(|it| it.1 || suspects.contains_key(it.0.as_str()));
        guilty.map(|it| it.0.clone()).collect::<Vec<_>>()
    };
    let roots = |(_, list): &(Change, Vec<Suspect>)| {
        let (mut roots, mut seen, mut waiting) =
            (BTreeSet::new(), HashSet::default(), culprits(list));
        while let Some(name) = waiting.pop() {
            let deeper = suspects.get(name.as_str()).map(|it| culprits(it)).unwrap_or_default();
            if deeper.is_empty() {
                roots.insert(name);
            } else if seen.insert(name) {
                waiting.extend(deeper);
            }
        }
        roots.into_iter().collect()
    };
    let causes: Vec<Vec<String>> = found.iter().map(roots).collect();
    found
        .into_iter()
        .zip(causes)
        .map(|((change, _), caused_by)| Change { caused_by, ..change })
        .collect()
}

fn is_base(part: &Part) -> bool {
    matches!(part.kind, PartKind::Base | PartKind::VirtualBase)
}

/// The parts that a type declares, with anonymous members and variants opened.
fn declared<'a>(parts: &'a [Part], prefix: &str, found: &mut Vec<(String, &'a Part)>) {
    for part in parts {
        match part.kind {
            PartKind::Member if part.parts.is_some() => declared(part.children(), prefix, found),
            PartKind::Variant if !part.children().is_empty() => {
                declared(part.children(), &format!("{prefix}{}.", part.name), found)
            }
            _ if is_base(part) => found.push((format!("base {}", part.name), part)),
            _ => found.push((format!("{prefix}{}", part.name), part)),
        }
    }
}

struct Differ {
    /// Two compilers spelled the names.
    is_mixed: bool,
}

impl Differ {
    /// Each part with what identifies it, in order of offset.
    fn parts<'a>(&self, entry: &'a TypeEntry) -> Vec<((String, usize), String, &'a Part)> {
        let (mut found, mut seen) = (Vec::new(), HashMap::<String, usize>::default());
        declared(&entry.parts, "", &mut found);
        let keyed = |(label, part): (String, &'a Part)| {
            let name = if is_base(part) { self.spelling(&label) } else { label.clone() };
            let count = seen.entry(name.clone()).or_default();
            *count += 1;
            ((name, *count), label, part)
        };
        found.into_iter().map(keyed).collect()
    }

    fn spelling(&self, name: &str) -> String {
        if self.is_mixed {
            names::without_arguments(&names::canonical(name))
        } else {
            names::canonical(name)
        }
    }

    fn is_retyped(&self, old: &Part, new: &Part) -> bool {
        let Some((old_type, new_type)) =
            old.type_name.as_deref().zip(new.type_name.as_deref()).filter(|it| it.0 != it.1)
        else {
            return false;
        };
        let (old_type, new_type) = (names::canonical(old_type), names::canonical(new_type));
        let has_no_common_spelling =
            |it: &str| it.contains(['<', '(']) || it.contains("complex") || it.contains("_Atomic");
        match self.is_mixed {
            true if has_no_common_spelling(&old_type) && has_no_common_spelling(&new_type) => false,
            true => names::unqualified(&old_type) != names::unqualified(&new_type),
            false => old_type != new_type,
        }
    }

    fn change(&self, old: &TypeEntry, new: &TypeEntry) -> Option<Change> {
        let (members, vtable) = (self.part_changes(old, new), self.slot_changes(old, new));
        // An alignment that rests on an assumption is no more than a lower bound.
        let align = |it: &TypeEntry| it.align.filter(|_| it.verdict.status == Status::Match);
        let is_same = members.is_empty()
            && vtable.is_empty()
            && old.size == new.size
            && !differs(align(old), align(new));
        (!is_same).then(|| Change { members, vtable, ..outline(new, Some(old), Some(new)) })
    }

    fn part_changes(&self, old: &TypeEntry, new: &TypeEntry) -> Vec<PartChange> {
        let change = |name, change, old: Option<&Part>, new: Option<&Part>| PartChange {
            name,
            change,
            old_bit_offset: old.and_then(|it| it.bit_offset),
            new_bit_offset: new.and_then(|it| it.bit_offset),
            old_bit_size: old.and_then(|it| it.bit_size),
            new_bit_size: new.and_then(|it| it.bit_size),
            old_type: old.and_then(|it| it.type_name.clone()),
            new_type: new.and_then(|it| it.type_name.clone()),
        };
        let is_whole = [old, new].iter().all(|it| it.verdict.status != Status::Incomplete);
        let is_certain =
            |part: &Part| is_whole || matches!(part.kind, PartKind::Member | PartKind::Base);
        let mut before: BTreeMap<_, _> =
            self.parts(old).into_iter().map(|(key, label, part)| (key, (label, part))).collect();
        let mut changes = Vec::new();
        for (key, label, part) in self.parts(new) {
            let was = before.remove(&key).map(|it| it.1);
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
            changes.push(change(label, kind, was, Some(part)));
        }
        let removed = before.into_values().filter(|it| is_certain(it.1));
        changes.extend(
            removed.map(|(label, part)| change(label, PartChangeKind::Removed, Some(part), None)),
        );
        changes
    }

    /// Which class overrides a function is no part of the layout; which slot it has is.
    fn slot_changes(&self, old: &TypeEntry, new: &TypeEntry) -> Vec<SlotChange> {
        if [old, new].iter().any(|it| it.verdict.status == Status::Incomplete) {
            return Vec::new();
        }
        let mut slots: BTreeMap<u32, [Option<&String>; 2]> = BTreeMap::new();
        for (side, entry) in [old, new].into_iter().enumerate() {
            entry
                .vtable
                .iter()
                .for_each(|it| slots.entry(it.slot).or_default()[side] = Some(&it.name));
        }
        slots.retain(|_, [old, new]| {
            old != new && old.map(|it| self.spelling(it)) != new.map(|it| self.spelling(it))
        });
        slots
            .into_iter()
            .map(|(slot, [old, new])| SlotChange { slot, old: old.cloned(), new: new.cloned() })
            .collect()
    }

    /// The types that it holds, if its own declaration is as it was.
    fn suspects(&self, old: &TypeEntry, new: &TypeEntry) -> Vec<Suspect> {
        let [before, after] = [old, new].map(|entry| {
            let mut parts = self.parts(entry);
            parts.retain(|it| it.2.kind == PartKind::Member || is_base(it.2));
            parts
        });
        let held =
            |part: &Part| if is_base(part) { Some(part.name.clone()) } else { part.holds.clone() };
        let mut suspects = Vec::new();
        for ((old_key, _, was), (key, _, part)) in before.iter().zip(&after) {
            let is_resized = differs(was.bit_size, part.bit_size);
            if before.len() != after.len()
                || old_key != key
                || self.is_retyped(was, part)
                || (is_resized && held(part).is_none())
            {
                return Vec::new();
            }
            suspects.extend(held(part).map(|name| (name, is_resized)));
        }
        suspects
    }
}

/// What one side does not know is no difference.
fn differs<T: PartialEq>(old: Option<T>, new: Option<T>) -> bool {
    old.zip(new).is_some_and(|(old, new)| old != new)
}
