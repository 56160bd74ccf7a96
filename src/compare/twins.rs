//! Names that have more than one layout: across binaries, or in C and in Rust.

use std::collections::{BTreeMap, BTreeSet};

use super::Snapshot;
use crate::model::names;
use crate::schema::{Language, Part, PartKind, TypeEntry, TypeKind};

pub struct Twins<'a> {
    /// Names that two inputs, or two languages, both define.
    pub shared: usize,
    /// One of two types that should agree, and how they do not.
    pub conflicts: Vec<(&'a TypeEntry, String)>,
}

pub fn twins(snapshot: &Snapshot) -> Twins<'_> {
    let is_rust = |it: &&TypeEntry| it.language == Language::Rust;
    let mut groups: BTreeMap<String, Vec<&TypeEntry>> = BTreeMap::new();
    // Each unit has its own anonymous namespace.
    for entry in snapshot.types.iter().filter(|it| !it.name.contains("anonymous namespace")) {
        groups.entry(names::canonical(&entry.name)).or_default().push(entry);
    }
    let mut by_plain_name: BTreeMap<&str, BTreeSet<String>> = BTreeMap::new();
    for entry in snapshot.types.iter().filter(|it| !is_rust(it)) {
        for name in entry.aliases.iter().chain([&entry.name]) {
            by_plain_name
                .entry(names::unqualified(name))
                .or_default()
                .insert(names::canonical(&entry.name));
        }
    }
    for entry in snapshot.types.iter().filter(is_rust).filter(|it| it.kind != TypeKind::Enum) {
        for key in by_plain_name.get(names::unqualified(&entry.name)).into_iter().flatten() {
            groups.get_mut(key).into_iter().for_each(|group| group.push(entry));
        }
    }
    let place = |entry: &TypeEntry| {
        let input = &snapshot.head.inputs[entry.inputs.first().map_or(0, |&it| it as usize)].path;
        entry
            .source
            .as_ref()
            .map_or(input.clone(), |it| format!("{input} ({}:{})", it.file, it.line))
    };
    let mut twins = Twins { shared: 0, conflicts: Vec::new() };
    for group in groups.values() {
        twins.shared += usize::from(group.len() > 1 || group[0].inputs.len() > 1);
        let conflict = |other: &&TypeEntry| {
            let (ours, theirs) = difference(group[0], other)?;
            Some((
                group[0],
                format!("{ours} in {}, but {theirs} in {}", place(group[0]), place(other)),
            ))
        };
        twins.conflicts.extend(group[1..].iter().find_map(conflict));
    }
    twins
}

/// Members that take room, with anonymous ones and bases opened.
fn members(parts: &[Part]) -> Vec<&Part> {
    let opened = parts
        .iter()
        .flat_map(|part| if part.parts.is_some() { members(part.children()) } else { vec![part] });
    opened.filter(|part| part.kind == PartKind::Member && part.bit_size != Some(0)).collect()
}

fn difference(one: &TypeEntry, other: &TypeEntry) -> Option<(String, String)> {
    if one.size != other.size {
        return Some((format!("{} bytes", one.size), format!("{} bytes", other.size)));
    }
    let (ours, theirs) = (members(&one.parts), members(&other.parts));
    let said = |it: &Part| {
        let (offset, size) = (it.bit_offset.unwrap_or(0), it.bit_size.unwrap_or(0));
        match it.bit_field {
            true => format!("{} is {size} bits at bit {offset}", it.name),
            false => format!("{} is {} bytes at offset {}", it.name, size / 8, offset / 8),
        }
    };
    let differ = |a: &Part, b: &Part| {
        a.bit_offset != b.bit_offset || a.bit_size.zip(b.bit_size).is_some_and(|it| it.0 != it.1)
    };
    let by_name: BTreeMap<&str, &Part> =
        theirs.iter().rev().map(|it| (it.name.as_str(), *it)).collect();
    let mut seen = BTreeSet::new();
    let namesakes = ours
        .iter()
        .filter(|it| seen.insert(&it.name))
        .filter_map(|&it| Some((it, *by_name.get(it.name.as_str())?)));
    // Rust has no bit-fields or anonymous members, so a twin may spell those in its own way.
    let is_comparable = one.language == other.language || ours.len() == theirs.len();
    let in_order = ours
        .iter()
        .copied()
        .zip(theirs.iter().copied())
        .filter(|_| is_comparable && one.kind != TypeKind::Union);
    if let Some((a, b)) = namesakes.chain(in_order).find(|it| differ(it.0, it.1)) {
        return Some((said(a), said(b)));
    }
    let is_whole = one.verdict.missing.is_empty() && other.verdict.missing.is_empty();
    (is_comparable && is_whole && ours.len() != theirs.len())
        .then(|| (format!("{} members", ours.len()), format!("{} members", theirs.len())))
}
