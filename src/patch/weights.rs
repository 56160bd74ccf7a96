//! What a census of the heap says that each type's safe edits would free.

use crate::model::Record;
use crate::schema::{Heap, HeapSaving, HeapSavingKind};

/// An edit that frees less than one part in this many of the heap is not worth a change to the source.
const LEAST_PARTS: u64 = 500;

pub fn nothing_has_weight() -> String {
    let percent = 100.0 / LEAST_PARTS as f64;
    format!(
        "no safe edit to the selected types frees as much as {percent}% of this heap, so nothing is built"
    )
}

#[derive(Clone, Copy)]
pub struct Weights<'a>(pub &'a Heap);

impl<'a> Weights<'a> {
    fn safe_savings(self, record: &Record) -> impl Iterator<Item = &'a HeapSaving> {
        let is_for_it = |saving: &&HeapSaving| {
            saving.type_name.as_ref() == Some(&record.name)
                && saving.old_size == Some(record.observed.size)
        };
        self.0.savings.iter().filter(|saving| saving.safe).filter(is_for_it)
    }

    /// The best safe saving in a type, if it has weight.
    pub fn best(self, record: &Record) -> Option<&'a HeapSaving> {
        let best = self.safe_savings(record).find(|saving| !saving.alternative);
        best.filter(|saving| saving.bytes * LEAST_PARTS >= self.0.live_bytes.max(1))
    }

    /// Whether any safe saving puts this member behind a pointer.
    pub fn boxes(self, record: &Record, member: usize) -> bool {
        let mut edits = self.safe_savings(record).flat_map(|saving| &saving.edits);
        edits.any(|edit| {
            matches!(edit.kind, HeapSavingKind::MostlyEmpty | HeapSavingKind::BoxVariant)
                && edit.member.name == record.members[member].name
        })
    }

    /// What the type frees at `new_size`. Where the source allowed only some of the edits, and the census
    /// did not weigh those by themselves, it is their share of the best saving.
    pub fn freed(self, record: &Record, new_size: u64) -> Option<u64> {
        let exact = self.safe_savings(record).find(|saving| saving.new_size == Some(new_size));
        let shed = |size: u64| record.observed.size.saturating_sub(size);
        let share =
            |best: &HeapSaving| (best.bytes * shed(new_size)).checked_div(shed(best.new_size?));
        exact.map(|saving| saving.bytes).or_else(|| share(self.best(record)?))
    }
}
