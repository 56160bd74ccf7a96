//! Changes between two builds, in words.

use super::figures::{amount, bytes_and_bits, some_of};
use crate::schema::{Change, ChangeKind, PartChange, PartChangeKind, SlotChange};

/// What happened to a type, with at most `most` items spelled out.
pub fn change(change: &Change, most: usize) -> String {
    let mut members: Vec<&PartChange> = change.members.iter().collect();
    // Most moves only follow from another change.
    members.sort_by_key(|member| member.change == PartChangeKind::Moved);
    let align = change
        .old_align
        .zip(change.new_align)
        .filter(|(old, new)| old != new)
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

pub fn part_change(part: &PartChange) -> String {
    let (name, known) =
        (&part.name, |bits: Option<u64>| bits.map_or("?".to_owned(), bytes_and_bits));
    let (old, new) = (known(part.old_bit_offset), known(part.new_bit_offset));
    let size = |bits: Option<u64>| bits.map(amount).unwrap_or_default();
    match part.change {
        PartChangeKind::Added => format!("{name} added at {new}"),
        PartChangeKind::Removed => format!("{name} removed"),
        PartChangeKind::Moved => format!("{name} moved {old} → {new}"),
        PartChangeKind::Resized => {
            format!("{name} resized {} → {}", size(part.old_bit_size), size(part.new_bit_size))
        }
        PartChangeKind::Retyped => format!(
            "{name} changed type {} → {}",
            part.old_type.as_deref().unwrap_or_default(),
            part.new_type.as_deref().unwrap_or_default()
        ),
    }
}

pub fn slot_change(slot: &SlotChange) -> String {
    format!(
        "vtable slot {} {} → {}",
        slot.slot,
        slot.old.as_deref().unwrap_or("none"),
        slot.new.as_deref().unwrap_or("none")
    )
}
