//! Changes between two builds, in words.

use super::figures::{amount, bytes_and_bits, some_of};
use crate::compare::{Change, ChangeKind, PartChange, PartChangeKind, SlotChange};

/// What happened to a type, with at most `most` items spelled out.
pub fn change(change: &Change, most: usize) -> String {
    let mut members: Vec<&PartChange> = change.members.iter().collect();
    // Most moves only follow from another change.
    members.sort_by_key(|it| it.change == PartChangeKind::Moved);
    let align = change
        .old_align
        .zip(change.new_align)
        .filter(|it| it.0 != it.1)
        .map(|(old, new)| format!("align {old} → {new}"));
    match change.change {
        ChangeKind::Added => "added".to_owned(),
        ChangeKind::Removed => "removed".to_owned(),
        _ if !change.caused_by.is_empty() => {
            format!("because {} changed", some_of(change.caused_by.iter().cloned(), most))
        }
        _ => some_of(
            members
                .into_iter()
                .map(part_change)
                .chain(change.vtable.iter().map(slot_change))
                .chain(align),
            most,
        ),
    }
}

fn part_change(it: &PartChange) -> String {
    let (name, known) = (&it.name, |bits: Option<u64>| bits.map_or("?".to_owned(), bytes_and_bits));
    let (old, new) = (known(it.old_bit_offset), known(it.new_bit_offset));
    let size = |bits: Option<u64>| bits.map(amount).unwrap_or_default();
    match it.change {
        PartChangeKind::Added => format!("{name} added at {new}"),
        PartChangeKind::Removed => format!("{name} removed"),
        PartChangeKind::Moved => format!("{name} moved {old} → {new}"),
        PartChangeKind::Resized => {
            format!("{name} resized {} → {}", size(it.old_bit_size), size(it.new_bit_size))
        }
        PartChangeKind::Retyped => format!(
            "{name} changed type {} → {}",
            it.old_type.as_deref().unwrap_or_default(),
            it.new_type.as_deref().unwrap_or_default()
        ),
    }
}

fn slot_change(it: &SlotChange) -> String {
    format!(
        "vtable slot {} {} → {}",
        it.slot,
        it.old.as_deref().unwrap_or("none"),
        it.new.as_deref().unwrap_or("none")
    )
}
