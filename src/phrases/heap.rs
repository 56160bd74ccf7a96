//! A heap's savings, and the evidence for them, in words.

use super::figures::{counted, number};
use crate::schema::{Heap, HeapSaving, HeapSavingKind, LiveMember, MemoryKind, ObservedEdit};

/// In decimal units, to about three digits.
pub fn memory(bytes: u64) -> String {
    let units = [(1e9, "GB"), (1e6, "MB"), (1e3, "kB")];
    match units.into_iter().find(|&(unit, _)| bytes as f64 >= unit * 0.9995) {
        Some((unit, name)) if bytes as f64 >= unit * 99.95 => {
            format!("{:.0} {name}", bytes as f64 / unit)
        }
        Some((unit, name)) => format!("{:.1} {name}", bytes as f64 / unit),
        None => format!("{bytes} B"),
    }
}

/// Rounded down, so that only the whole is 100%.
pub fn share(part: u64, whole: u64) -> String {
    let thousandths = (u128::from(part) * 1000).checked_div(whole.into()).unwrap_or(1000);
    match thousandths {
        1..10 | 991..1000 => format!("{}.{}%", thousandths / 10, thousandths % 10),
        _ => format!("{}%", thousandths / 10),
    }
}

/// What a member was seen to hold. Empty if that is not told.
pub fn observed(member: &LiveMember) -> String {
    let how_often = |state: &str, count: u64| match count {
        0 => format!("never {state}"),
        _ if count == member.samples => format!("always {state}"),
        _ => format!("{state} in {}", share(count, member.samples)),
    };
    match member {
        LiveMember { min: Some(min), max: Some(max), .. } if min == max => format!("always {min}"),
        LiveMember { min: Some(min), max: Some(max), .. } => format!("{min} to {max}"),
        LiveMember { null: Some(null), .. } => how_often("null", *null),
        LiveMember { empty: Some(empty), .. } => how_often("empty", *empty),
        _ => String::new(),
    }
}

pub fn observed_edit(edit: &ObservedEdit) -> String {
    let (name, seen) = (&edit.member.name, observed(&edit.member));
    match edit.kind {
        HeapSavingKind::AlwaysNull => format!("remove {name} ({seen})"),
        HeapSavingKind::MostlyEmpty => format!("put {name} behind a pointer ({seen})"),
        HeapSavingKind::NarrowEnum => {
            format!("narrow the enum of {name} to {}", counted(edit.size, "byte"))
        }
        HeapSavingKind::NeverGrows => {
            format!("make {name} a boxed slice, if it never grows (it has no spare capacity)")
        }
        HeapSavingKind::BoxVariant => {
            let in_use = edit.member.samples - edit.member.empty.unwrap_or(0);
            format!("box {name} ({} of the values)", share(in_use, edit.member.samples))
        }
        _ => format!("narrow {name} to {} ({seen})", counted(edit.size, "byte")),
    }
}

/// The change, without the edits to members that it takes.
pub fn heap_change(saving: &HeapSaving) -> String {
    let member = saving.member.as_deref().unwrap_or_default();
    let (old, new) = (saving.old_size.unwrap_or(0), saving.new_size.unwrap_or(0));
    let sizes = format!("{} → {} bytes", number(old), number(new));
    match saving.kind {
        HeapSavingKind::Reorder => format!("{sizes}: reorder its members"),
        HeapSavingKind::SizeClass => format!("{sizes} would reach a cheaper size class"),
        HeapSavingKind::SpareCapacity if saving.unwritten_bytes > 0 => format!(
            "trim the spare capacity of {member} ({} of it may never have been resident)",
            memory(saving.unwritten_bytes)
        ),
        HeapSavingKind::SpareCapacity => format!("trim the spare capacity of {member}"),
        HeapSavingKind::DuplicateStrings => {
            let example = saving.example.as_ref().map(|text| format!(", such as \"{text}\""));
            format!("share the duplicate strings in {member}{}", example.unwrap_or_default())
        }
        _ => format!("{sizes}, in the best order"),
    }
}

/// The change with its edits, on one line.
pub fn heap_saving(saving: &HeapSaving) -> String {
    let edits: Vec<String> = saving.edits.iter().map(observed_edit).collect();
    let colon = if edits.is_empty() { "" } else { ": " };
    format!("{}{colon}{}{}", heap_change(saving), edits.join("; "), heap_risks(saving))
}

/// A clause that follows a change, or nothing.
pub fn heap_risks(saving: &HeapSaving) -> String {
    let risks: Vec<String> = saving.risks.iter().filter_map(super::danger).collect();
    if risks.is_empty() { String::new() } else { format!(" (risky: {})", risks.join("; ")) }
}

/// What a part of the resident memory is for.
pub fn memory_kind(kind: MemoryKind) -> &'static str {
    match kind {
        MemoryKind::Live => "live blocks",
        MemoryKind::Allocator => "the allocator's free space and overhead",
        MemoryKind::OtherAnonymous => "other anonymous memory, which was not walked",
        MemoryKind::Stacks => "stacks",
        MemoryKind::Static => "static data",
        MemoryKind::Files => "code and mapped files",
    }
}

/// What `resident_bytes` measures.
pub fn resident(heap: &Heap) -> &'static str {
    if heap.from_core { "in the core" } else { "resident" }
}

/// The share of the live bytes that have a type. Go's garbage is left out.
pub fn typed_share(heap: &Heap) -> String {
    share(heap.typed_bytes, heap.live_bytes.saturating_sub(heap.garbage_bytes()))
}

/// A warning, if the command's peak was clearly above the sample.
pub fn below_peak(heap: &Heap) -> Option<String> {
    let anonymous = heap.resident_bytes.saturating_sub(heap.resident(MemoryKind::Files));
    let more = memory(heap.below_peak_bytes);
    let warning = format!("at another time, the command had {more} more resident");
    (heap.below_peak_bytes > (anonymous / 8).max(1 << 20))
        .then(|| format!("This sample may be short of the peak: {warning}."))
}
