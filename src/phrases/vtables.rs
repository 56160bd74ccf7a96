//! Vtables and vbtables in words.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::figures::number;
use crate::schema::{PartKind, SlotKind, TableSlot, TypeEntry, Vtable, VtableStatus};

/// Whether a list of the primary table's functions would leave something out that matters.
pub fn has_several_tables(entry: &TypeEntry) -> bool {
    let mut slots = entry.vtables.iter().flat_map(|table| &table.slots);
    entry.vtables.len() > 1
        || slots.any(|slot| slot.kind == SlotKind::VirtualBaseOffset || slot.thunk.is_some())
}

pub fn table_title(table: &Vtable) -> String {
    let noun = if table.kind == PartKind::Vbptr { "vbtable" } else { "vtable" };
    format!("{noun} for {}, at offset {}", table.subobject, table.bit_offset / 8)
}

/// What the slot holds, what that is, and what its thunk does.
pub fn table_slot(slot: &TableSlot) -> [String; 3] {
    let TableSlot { name, parameters, .. } = slot;
    let function = format!("{}::{name}{parameters}", slot.owner.as_deref().unwrap_or_default());
    let (offset, origin) = (slot.offset.unwrap_or(0).to_string(), slot.origin.iter().join(""));
    let thunk = slot.thunk.as_ref().map(|steps| format!("thunk: {steps}")).unwrap_or_default();
    match slot.kind {
        SlotKind::Function => [function, origin, thunk],
        SlotKind::DeletingDestructor => [function + ", deleting", origin, thunk],
        SlotKind::Unused => [function, "unused".to_owned(), thunk],
        SlotKind::OffsetToTop => [offset, "offset to top".to_owned(), thunk],
        SlotKind::TypeInfo => [name.clone(), "type info".to_owned(), thunk],
        SlotKind::VirtualBaseOffset => [offset, "base offset".to_owned(), format!("to {name}")],
        SlotKind::VirtualCallOffset => {
            [offset, "call offset".to_owned(), format!("for {function}")]
        }
    }
}

/// How many classes have each verdict on their tables.
pub fn vtable_verdicts(counts: &BTreeMap<VtableStatus, usize>) -> String {
    let mut tables = counts.iter().map(|(status, count)| {
        let meaning = match status {
            VtableStatus::Match => "as in the binary",
            VtableStatus::SlotsMatch => "as in the debug info, with no table in the binary",
            VtableStatus::NotDerived => "not derived, for want of a layout",
            VtableStatus::Mismatch => "NOT as the rules give them",
        };
        format!("{} {meaning}", number(count))
    });
    tables.join("; ")
}
