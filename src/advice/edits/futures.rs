//! Why a Rust future is large, and which `.await` to box.

use std::cmp::Reverse;

use super::boxing::is_worthwhile;
use super::edit::Edit;
use super::evaluator::{Evaluator, Fix};
use super::future_layout::{FutureLayout, Slot};
use crate::advice::advisor::Advisor;
use crate::model::{ClosureKind, Record, RecordId};

/// An allocation costs more than keeping a future smaller than this does.
const WORTH_BOXING: u64 = 256;

/// A value that a future keeps.
#[derive(Clone, Copy, Debug)]
pub struct KeptValue {
    pub future: RecordId,
    pub slot: Slot,
}

impl Advisor<'_> {
    /// From this future, through each that it awaits, down to the largest local.
    pub fn awaited_chain(&self, id: RecordId) -> Vec<KeptValue> {
        let next = |link: &KeptValue| self.largest_in(self.future_inside(link.slot.record?)?);
        std::iter::successors(self.largest_in(id), next).collect()
    }

    fn largest_in(&self, future: RecordId) -> Option<KeptValue> {
        let slots = FutureLayout::read(self.verified(), future)?.slots.into_iter();
        let slot = slots.min_by_key(|slot| (Reverse(slot.size), slot.is_argument()))?;
        Some(KeptValue { future, slot })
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

    /// The arguments that the function also keeps as a local, or awaits.
    pub fn stored_twice(&self, future: RecordId) -> Vec<KeptValue> {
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
        arguments.filter(is_copied).map(|&slot| KeptValue { future, slot }).collect()
    }

    /// The record of the state that keeps `slot`.
    pub fn state_of(&self, future: RecordId, slot: &Slot) -> &Record {
        let state = self.analysis.record(future).declaration.fields[slot.state].ty.single_record();
        self.analysis.record(state.unwrap_or(future))
    }

    /// Boxes the fewest of the largest awaited futures that get near the least size.
    pub fn box_future(&self, id: RecordId) -> Option<Fix> {
        let mut awaited = FutureLayout::read(self.verified(), id)?.slots;
        awaited.retain(|slot| slot.is_awaited && slot.size >= WORTH_BOXING);
        awaited.sort_by_key(|slot| Reverse(slot.size));
        let evaluate = |count: usize| {
            let mut states: Vec<usize> = awaited[..count].iter().map(|slot| slot.state).collect();
            states.sort_unstable();
            let edits: Vec<Edit> = states.into_iter().map(|member| Edit::Box { member }).collect();
            Evaluator::new(self, id).evaluate(&edits)
        };
        let (least, present) = (evaluate(awaited.len())?.size, self.verified().size(id));
        let mut fixes = (1..=awaited.len()).filter_map(evaluate);
        fixes.find(|fix| fix.size <= 2 * least && is_worthwhile(present, fix.size))
    }
}
