//! Changes between two builds, in words.

use foldhash::HashSet;

use super::figures::{amount, bytes_and_bits, counted, some_of};
use crate::schema::{Change, ChangeKind, Gate, PartChange, PartChangeKind, SlotChange, Violation};

/// What happened to a type, with at most `most` items spelled out.
pub fn change(change: &Change, most: usize) -> String {
    match change.change {
        ChangeKind::Added => return "added".to_owned(),
        ChangeKind::Removed => return "removed".to_owned(),
        ChangeKind::Changed => {}
    }
    let renamed = change.renamed_from.iter().map(|name| format!("renamed from {name}"));
    if !change.caused_by.is_empty() {
        let causes = some_of(&change.caused_by, most);
        return some_of(renamed.chain([format!("because {causes} changed")]), 2);
    }
    let old_names: HashSet<&String> =
        change.members.iter().filter_map(|member| member.renamed_from.as_ref()).collect();
    let mut members: Vec<&PartChange> = change.members.iter().collect();
    members.retain(|member| !old_names.contains(&member.name));
    // Most moves only follow from another change.
    members.sort_by_key(|member| member.change == PartChangeKind::Moved);
    let align = change.old_align.zip(change.new_align).filter(|(old, new)| old != new);
    let starts =
        |[old, new]: [u64; 2]| format!("a derived class starts at byte {new}, no longer at {old}");
    let items = renamed
        .chain(members.into_iter().map(part_change))
        .chain(change.vtable.iter().map(slot_change))
        .chain(change.data_sizes.map(starts))
        .chain(align.map(|(old, new)| format!("align {old} → {new}")));
    some_of(items, most)
}

/// What one type fails for, and the holders that fail with it, of which `most` are named.
pub fn failure(own: &[&Violation], holders: &[&Violation], most: usize) -> String {
    // Growth under a new name says that it was renamed.
    let tells_of_rename = own.iter().any(|violation| violation.renamed_from.is_some());
    let told = own.iter().filter(|violation| !tells_of_rename || violation.renamed_to.is_none());
    // Growth says more than that a frozen layout changed.
    let has_grown = own.iter().any(|violation| violation.gate == Gate::Baseline);
    let told = told.filter(|violation| {
        !has_grown || violation.gate != Gate::Frozen || violation.renamed_to.is_some()
    });
    let mut said: Vec<String> = told.map(|violation| violation.detail.clone()).collect();
    // A constructor has several symbols.
    said.dedup();
    if !holders.is_empty() {
        let mut seen = HashSet::from_iter(own.iter().map(|violation| &violation.name));
        let holders: Vec<_> = holders.iter().filter(|holder| seen.insert(&holder.name)).collect();
        let names = some_of(holders.iter().filter_map(|holder| holder.name.clone()), most);
        let other = if own[0].caused_by.is_empty() { "holder" } else { "other holder" };
        let count = counted(holders.len(), other);
        said.extend((!holders.is_empty()).then(|| format!("that also changes {count}: {names}")));
    }
    said.join("; ")
}

pub fn part_change(part: &PartChange) -> String {
    let (name, known) =
        (&part.name, |bits: Option<u64>| bits.map_or("?".to_owned(), bytes_and_bits));
    let (old, new) = (known(part.old_bit_offset), known(part.new_bit_offset));
    let size = |bits: Option<u64>| bits.map(amount).unwrap_or_default();
    match part.change {
        PartChangeKind::Added => match &part.renamed_from {
            Some(old_name) => format!("{old_name} renamed to {name}"),
            None => format!("{name} added at {new}"),
        },
        PartChangeKind::Removed => format!("{name} removed"),
        PartChangeKind::Moved => format!("{name} moved {old} → {new}"),
        PartChangeKind::Resized => {
            format!("{name} resized {} → {}", size(part.old_bit_size), size(part.new_bit_size))
        }
        PartChangeKind::Retyped if part.detail.is_some() => {
            let spelling = part.new_type.as_ref().map(|spelling| format!(" behind {spelling}"));
            let detail = part.detail.as_deref().unwrap_or_default();
            format!("{name} changed{}: {detail}", spelling.unwrap_or_default())
        }
        PartChangeKind::Retyped => {
            let [old, new] = [&part.old_type, &part.new_type].map(|ty| ty.as_deref().unwrap_or(""));
            format!("{name} changed type {old} → {new}")
        }
    }
}

pub fn slot_change(slot: &SlotChange) -> String {
    let [old, new] = [&slot.old, &slot.new].map(|name| name.as_deref().unwrap_or("none"));
    format!("vtable slot {} {old} → {new}", slot.slot)
}
