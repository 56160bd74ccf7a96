//! Names that have more than one layout: across binaries, or in C and in Rust.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::alignment::{Rigour, renumbering};
use super::differ::{Differ, differs};
use super::snapshot::Snapshot;
use crate::model::names;
use crate::schema::{Language, Part, PartKind, SlotChange, Term, TypeEntry, TypeKind};

/// Types that should have one layout.
pub struct Namesakes<'a>(Vec<&'a TypeEntry>);

impl<'a> Namesakes<'a> {
    /// Whether more than one input, or more than one language, defines the name.
    pub fn is_shared(&self) -> bool {
        self.0.len() > 1 || self.first().inputs.len() > 1
    }

    pub fn first(&self) -> &'a TypeEntry {
        self.0[0]
    }

    /// How the first of them differs from another, if it does.
    pub fn conflict(&self, snapshot: &Snapshot, differ: &Differ) -> Option<String> {
        let first = self.first();
        let with_other = |other: &&TypeEntry| {
            let (here, there) = (place(snapshot, first), place(snapshot, other));
            match difference(first, other).or_else(|| hidden_difference(first, other, differ)) {
                Some([ours, theirs]) => Some(format!("{ours} in {here}, but {theirs} in {there}")),
                None => {
                    Some(format!("from {here} to {there}, {}", retyping(first, other, differ)?))
                }
            }
        };
        let renumbered = || self.0.iter().find_map(|entry| rival_enums(entry, differ));
        self.0[1..].iter().find_map(with_other).or_else(renumbered)
    }
}

/// The types by name. A Rust struct also stands with each C type that has its unqualified name.
pub fn namesakes(snapshot: &Snapshot) -> Vec<Namesakes<'_>> {
    let is_rust = |entry: &&TypeEntry| entry.language == Language::Rust;
    let mut groups: BTreeMap<String, Vec<&TypeEntry>> = BTreeMap::new();
    // Each unit has its own anonymous namespace.
    for entry in snapshot.types.iter().filter(|entry| !entry.name.contains("anonymous namespace")) {
        groups.entry(names::canonical(&entry.name)).or_default().push(entry);
    }
    let mut full_names: BTreeMap<&str, BTreeSet<String>> = BTreeMap::new();
    for entry in snapshot.types.iter().filter(|entry| !is_rust(entry)) {
        for name in entry.aliases.iter().chain([&entry.name]) {
            let known = full_names.entry(names::unqualified(name)).or_default();
            known.insert(names::canonical(&entry.name));
        }
    }
    for entry in snapshot.types.iter().filter(is_rust).filter(|entry| entry.kind != TypeKind::Enum)
    {
        for full_name in full_names.get(names::unqualified(&entry.name)).into_iter().flatten() {
            if let Some(group) = groups.get_mut(full_name) {
                group.push(entry);
            }
        }
    }
    groups.into_values().map(Namesakes).collect()
}

fn place(snapshot: &Snapshot, entry: &TypeEntry) -> String {
    let position = entry.inputs.first().copied().unwrap_or(0);
    let input = &snapshot.inputs[position as usize].path;
    match &entry.source {
        Some(source) => format!("{input} ({}:{})", source.file, source.line),
        None => input.clone(),
    }
}

/// Members that take room, with anonymous ones and bases opened.
fn members(parts: &[Part]) -> Vec<&Part> {
    let opened = parts
        .iter()
        .flat_map(|part| if part.parts.is_some() { members(part.children()) } else { vec![part] });
    opened.filter(|part| part.kind == PartKind::Member && part.bit_size != Some(0)).collect()
}

/// The first thing that differs, in words for each of the two types.
fn difference(one: &TypeEntry, other: &TypeEntry) -> Option<[String; 2]> {
    if one.size != other.size {
        return Some([one, other].map(|entry| format!("{} bytes", entry.size)));
    }
    let (ours, theirs) = (members(&one.parts), members(&other.parts));
    let by_name: BTreeMap<&str, &Part> =
        theirs.iter().rev().map(|&member| (member.name.as_str(), member)).collect();

    let mut counterparts: Vec<[&Part; 2]> = ours
        .iter()
        .unique_by(|member| &member.name)
        .filter_map(|&member| Some([member, *by_name.get(member.name.as_str())?]))
        .collect();
    // Rust has no bit-fields or anonymous members, so its struct may spell those in its own way.
    let is_comparable = one.language == other.language || ours.len() == theirs.len();
    if is_comparable && one.kind != TypeKind::Union {
        counterparts.extend(ours.iter().zip(&theirs).map(|(&ours, &theirs)| [ours, theirs]));
    }
    let differing = counterparts.into_iter().find(|[ours, theirs]| {
        ours.bit_offset != theirs.bit_offset || differs(ours.bit_size, theirs.bit_size)
    });
    if let Some(members) = differing {
        return Some(members.map(placement));
    }
    let is_whole = one.verdict.missing.is_empty() && other.verdict.missing.is_empty();
    (is_comparable && is_whole && ours.len() != theirs.len())
        .then(|| [ours.len(), theirs.len()].map(|count| format!("{count} members")))
}

/// What differs between two types whose members lie in the same places: a slot, or the tail.
fn hidden_difference(one: &TypeEntry, other: &TypeEntry, differ: &Differ) -> Option<[String; 2]> {
    if one.language != other.language {
        return None;
    } else if let Some(SlotChange { slot, old, new }) =
        differ.slot_changes(one, other).into_iter().next()
    {
        return Some([old, new].map(|name| {
            format!("vtable slot {slot} holds {}", name.as_deref().unwrap_or("nothing"))
        }));
    }
    Some(
        differ.data_sizes(one, other)?.map(|byte| format!("a derived class starts at byte {byte}")),
    )
}

/// A member that compiled code would read in two ways.
fn retyping(one: &TypeEntry, other: &TypeEntry, differ: &Differ) -> Option<String> {
    let is_c = |entry: &TypeEntry| matches!(entry.language, Language::C | Language::Cpp);
    let is_one_family = one.language == other.language || (is_c(one) && is_c(other));
    let (ours, theirs) = (members(&one.parts), members(&other.parts));
    let is_parallel = ours.len() == theirs.len();
    ours.into_iter().zip(theirs).find_map(|(ours, theirs)| {
        let meanings = [ours.meaning.as_ref()?, theirs.meaning.as_ref()?];
        // Rust names its own types, and so only a float against another number is sure to be wrong.
        let [is_float, is_other_float] = meanings.map(|meaning| match &meaning.0[..] {
            [Term::Builtin(name)] => Some(name.starts_with("float")),
            _ => None,
        });
        let is_counterpart =
            ours.name == theirs.name || (is_parallel && one.kind != TypeKind::Union);
        let is_comparable = is_counterpart && (is_one_family || differs(is_float, is_other_float));
        let said = differ.difference(meanings, Rigour::Binary).filter(|_| is_comparable)?;
        Some(format!("{} changes type: {said}", ours.name))
    })
}

/// The copies of a type count as one if they differ only in an enum's values.
fn rival_enums(entry: &TypeEntry, differ: &Differ) -> Option<String> {
    members(&entry.parts).into_iter().find_map(|member| {
        let (first, others) = member.rival_enums.split_first()?;
        let [one, other] = others.iter().find_map(|other| {
            let [one, other] = differ.aligner.enums([first, other])?;
            // An enum may be longer in one file, so a difference must show in both directions.
            renumbering(&other.values, &one.values)
                .and(renumbering(&one.values, &other.values))
                .map(|_| [one, other])
        })?;
        Some(format!(
            "the enum of {} has two numberings: {}",
            member.name,
            renumbering(&one.values, &other.values)?
        ))
    })
}

fn placement(member: &Part) -> String {
    let (offset, size) = (member.bit_offset.unwrap_or(0), member.bit_size.unwrap_or(0));
    if member.bit_field {
        format!("{} is {size} bits at bit {offset}", member.name)
    } else {
        format!("{} is {} bytes at offset {}", member.name, size / 8, offset / 8)
    }
}
