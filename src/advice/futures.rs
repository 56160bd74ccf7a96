//! Why a Rust future is large, and which `.await` to box.

use std::cmp::Reverse;

use super::advisor::Advisor;
use super::boxing::is_worthwhile;
use super::fix::{Edit, Fix};
use super::future_layout::{FutureLayout, Slot};
use crate::model::{ClosureKind, Record, RecordId};

/// An allocation costs more than keeping a future smaller than this does.
const WORTH_BOXING: u64 = 256;

/// The largest value that one future keeps.
#[derive(Clone, Copy, Debug)]
pub struct Link {
    pub future: RecordId,
    pub slot: Slot,
}

/// An argument that its function also keeps as a local, or awaits.
#[derive(Clone, Copy, Debug)]
pub struct StoredTwice {
    pub future: RecordId,
    pub argument: Slot,
}

impl Advisor<'_> {
    /// From this future, through each that it awaits, down to the largest local.
    pub fn awaited_chain(&self, id: RecordId) -> Vec<Link> {
        let next = |link: &Link| self.largest_in(self.future_inside(link.slot.record?)?);
        std::iter::successors(self.largest_in(id), next).collect()
    }

    fn largest_in(&self, future: RecordId) -> Option<Link> {
        let slots = FutureLayout::read(self.verified(), future)?.slots.into_iter();
        let slot = slots.min_by_key(|slot| (Reverse(slot.size), slot.is_argument()))?;
        Some(Link { future, slot })
    }

    /// The future that makes up most of `id`, which may be a wrapper such as a timeout or a join.
    fn future_inside(&self, id: RecordId) -> Option<RecordId> {
        let verified = self.verified();
        let largest_part = |&holder: &RecordId| {
            let parts = verified.declaration(holder).dependencies();
            // A variant is as large as its enum, so what it holds tells variants apart.
            let inner =
                |part| verified.declaration(part).dependencies().map(|one| verified.size(one));
            parts.max_by_key(|&part| (verified.size(part), inner(part).max()))
        };
        let mut nested = std::iter::successors(Some(id), largest_part);
        nested.find(|&part| verified.program[part].closure == Some(ClosureKind::Future))
    }

    pub fn stored_twice(&self, future: RecordId) -> Vec<StoredTwice> {
        let Some(layout) = FutureLayout::read(self.verified(), future) else { return Vec::new() };
        let name = |slot: &Slot| &self.state_of(future, slot).members[slot.member].name;
        let is_copied = |argument: &&Slot| {
            let is_copy = |local: &Slot| {
                let is_awaited = local.is_awaited && local.record.is_some();
                (local.size, local.record) == (argument.size, argument.record)
                    && (is_awaited || name(local) == name(argument))
            };
            argument.size > 0 && layout.slots.iter().filter(|slot| !slot.is_argument()).any(is_copy)
        };
        let arguments = layout.slots.iter().filter(|slot| slot.is_argument());
        arguments.filter(is_copied).map(|&argument| StoredTwice { future, argument }).collect()
    }

    /// The record of the state that keeps `slot`.
    pub fn state_of(&self, future: RecordId, slot: &Slot) -> &Record {
        let state = self.analysis.record(future).declaration.fields[slot.state].ty.single_record();
        self.analysis.record(state.unwrap_or(future))
    }

    /// Boxes the fewest of the largest awaited futures that get near the least size.
    pub(super) fn box_future(&self, id: RecordId) -> Option<Fix> {
        let verified = self.verified();
        let layout = FutureLayout::read(verified, id)?;
        let mut awaited = layout.slots.clone();
        awaited.retain(|slot| slot.is_awaited && slot.size >= WORTH_BOXING);
        awaited.sort_by_key(|slot| Reverse(slot.size));
        let states: Vec<usize> = awaited.iter().map(|slot| slot.state).collect();
        let size_with =
            |count| layout.size_with_boxed(&states[..count], verified.target.pointer.into());
        let least = size_with(states.len())?;
        let (count, size) = (1..=states.len()).find_map(|count| {
            let size = size_with(count)?;
            (size <= 2 * least && is_worthwhile(verified.size(id), size)).then_some((count, size))
        })?;
        let mut states = states[..count].to_vec();
        states.sort_unstable();
        Some(Fix::new(Edit::BoxFuture { states }, size))
    }
}
