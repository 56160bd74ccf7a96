//! Flattens each type once into a plan: the steps that read one of its objects.
//!
//! `step` defines the steps, and `builder` derives them from a type's members.

mod builder;
mod step;

use std::sync::OnceLock;

use super::graph::{NodeId, TypeGraph};
use super::hints::{Effect, Frame, Hints, Outcome, SiteHint};
use super::process::Memory;
use super::shapes::Nested;
use super::space::Space;
pub use step::*;

pub struct Plan {
    pub steps: Vec<Step>,
    pub size: u64,
    pub align: u64,
    pub is_polymorphic: bool,
    /// Where its flexible array starts.
    pub tail: Option<Nested>,
    /// Some step may lead to another block.
    pub leads_on: bool,
}

impl Plan {
    /// The bytes of the object at `address`, if a hint gives the length of its flexible array.
    pub fn hinted_size(&self, memory: &Memory, address: u64) -> Option<u64> {
        let (step, tail) = self.steps.iter().rev().find_map(|step| match &step.action {
            Action::Tail(tail) => Some((step, tail)),
            _ => None,
        })?;
        let length = tail.length.as_ref()?.read(memory, address.wrapping_add(step.offset))?;
        length.checked_mul(tail.stride)?.checked_add(step.offset)
    }

    /// Each type that counts in one value, with how many of it there is room for.
    pub fn objects(&self) -> Vec<(NodeId, u64)> {
        objects_in(&self.steps)
    }
}

fn objects_in(steps: &[Step]) -> Vec<(NodeId, u64)> {
    let in_step = |step: &Step| match &step.action {
        Action::Object(ty) => vec![(*ty, 1)],
        Action::Repeat { count, steps, .. } => objects_in(steps)
            .into_iter()
            .map(|(ty, each)| (ty, count.saturating_mul(each)))
            .collect(),
        // Of several alternatives, one that shrinks may leave the whole as large as it was.
        Action::Choice { cases, .. }
            if cases.iter().filter(|case| !case.1.is_empty()).count() == 1 =>
        {
            cases.iter().flat_map(|(_, steps)| objects_in(steps)).collect()
        }
        _ => Vec::new(),
    };
    steps.iter().flat_map(in_step).collect()
}

pub struct Plans<'a> {
    pub types: &'a TypeGraph,
    pub hints: &'a Hints,
    plans: Vec<OnceLock<Box<Plan>>>,
}

impl<'a> Plans<'a> {
    pub fn new(types: &'a TypeGraph, hints: &'a Hints) -> Self {
        Self { types, hints, plans: types.ids().map(|_| OnceLock::new()).collect() }
    }

    #[inline]
    pub fn of(&self, id: NodeId) -> &Plan {
        self.plans[id.index()].get_or_init(|| Box::new(self.flatten(id)))
    }

    /// A number or a character, or an array of those.
    pub fn is_scalar(&self, id: NodeId) -> bool {
        !self.of(id).leads_on && self.types.record(self.types.element(id)).is_none()
    }

    /// Calls `visit` with the type, the address and the number of each run of values that the hint
    /// puts in the array of bytes at `at`.
    pub fn embedded(
        &self,
        hint: u32,
        space: &Space,
        at: u64,
        visit: &mut dyn FnMut(NodeId, u64, u64),
    ) {
        let SiteHint { effect: Effect::Embedded(rule), offset, usage, .. } =
            &self.hints.of_sites[hint as usize]
        else {
            return;
        };
        let frame = Frame { holder: at.wrapping_sub(*offset), this: at, index: 0 };
        let end = space.blocks.containing(at).map_or(u64::MAX, |block| block.end());
        rule.apply(&space.memory, frame, Outcome::new(NodeId::VOID, at), &mut |outcome| {
            let Outcome { ty, address, length, .. } = outcome;
            let bytes = self.of(ty).size.saturating_mul(length.unwrap_or(1));
            // Values that lay before the array could hold the array again, without end.
            let is_inside = address >= at && address.saturating_add(bytes) <= end;
            let is_own_holder = address == at && self.types.has_bytes_at(ty, 0);
            if is_inside && !is_own_holder && space.memory.get(address, bytes).is_some() {
                usage.note();
                visit(ty, address, length.unwrap_or(1));
            }
        });
    }

    fn flatten(&self, id: NodeId) -> Plan {
        let types = self.types;
        let steps = builder::steps_of(types, self.hints, id);
        Plan {
            leads_on: steps.iter().any(Step::may_lead_on),
            steps,
            size: types.size(id),
            align: types.align(id),
            is_polymorphic: types.is_polymorphic(id),
            tail: types.record(id).and_then(|_| types.tail(id)),
        }
    }
}
