//! Judges whether some bytes could be a value of some type.

use itertools::Itertools;

use super::Tracer;
use crate::heap::containers::{Buffer, Sink};
use crate::heap::graph::{NodeId, NodeKind};
use crate::heap::ledger::{Basis, Claim};
use crate::heap::plan::{Action, Pointer, Probe, Step, UnionMember, walk};
use crate::heap::space::{Place, Space};

/// Programs mark pointers with small numbers such as 1 and -1.
const MARKS: u64 = 16;

impl<'a> Tracer<'a> {
    /// How many of its pointers lead to what they should. None if it cannot be such a value.
    pub(super) fn evidence(&self, ty: NodeId, address: u64) -> Option<u32> {
        let plan = self.plans.of(ty);
        let has_vptr =
            || matches!(self.space.place(self.space.memory.field(address, 0)), Place::Static);
        if !address.is_multiple_of(plan.align.min(8)) || (plan.is_polymorphic && !has_vptr()) {
            return None;
        }
        self.evidence_of_steps(&plan.steps, address)
    }

    /// The one member of a union that has the most evidence for it, if any has some.
    pub(super) fn likeliest(&self, members: &'a [UnionMember], at: u64) -> Option<&'a [Step]> {
        let weighed = members
            .iter()
            .filter_map(|(_, steps)| Some((self.evidence_of_steps(steps, at)?, &steps[..])));
        sole_best(weighed.filter(|&(evidence, _)| evidence > 0))
    }

    pub(super) fn evidence_of_steps(&self, steps: &[Step], base: u64) -> Option<u32> {
        let (memory, mut total) = (&self.space.memory, Some(0u32));
        walk(steps, memory, base, &mut |step, at| {
            let Some(so_far) = total else { return };
            let found = match &step.action {
                Action::Pointer(pointer) => self.evidence_of_pointer(pointer, memory.field(at, 0)),
                Action::Value(Probe::Bool(field)) => {
                    field.read(memory, at).filter(|&value| value <= 1).map(|_| 0)
                }
                Action::Container { container, .. } => {
                    let mut sink = FirstBuffer { space: self.space, is_sound: None };
                    container.visit(memory, at, &mut sink);
                    sink.is_sound.map_or(Some(0), |is_sound| is_sound.then_some(2))
                }
                Action::Union(members) => members
                    .iter()
                    .map(|(_, steps)| self.evidence_of_steps(steps, at).unwrap_or(0))
                    .max(),
                Action::Tail(tail) if tail.declared > 0 => {
                    self.evidence_of_steps(&tail.steps, at).or(Some(0))
                }
                _ => Some(0),
            };
            total = found.map(|found| so_far.saturating_add(found));
        });
        total
    }

    fn evidence_of_pointer(&self, pointer: &Pointer, address: u64) -> Option<u32> {
        let (types, target) = (self.plans.types, pointer.target);
        let (plan, is_function) =
            (self.plans.of(target), matches!(types[target].kind, NodeKind::Function));
        if address.wrapping_add(MARKS) <= 2 * MARKS || (plan.size == 0 && !is_function) {
            return Some(0);
        }
        match self.space.place(address) {
            // A pointer to a type with a hint may have a tag in it.
            place if self.plans.hints.of_types.contains_key(&target) => {
                Some((!matches!(place, Place::Nowhere)).into())
            }
            Place::Static => Some(u32::from(is_function)),
            Place::Nowhere => None,
            _ if is_function || !address.is_multiple_of(plan.align.min(8)) => None,
            Place::Dead => Some(0),
            Place::Unlisted => Some(1),
            Place::Block(block) if block.start != address => Some(1),
            Place::Block(block) => match self.ledger.claim(block.index) {
                Some(held) if held.ty == target => Some(3),
                Some(held) if !held.is_inferred && plan.leads_on => {
                    let claim = Claim::new(target, Basis::Pointer, false);
                    (!held.contradicts(&claim, types)).then_some(2)
                }
                _ if block.suits(plan.size) => Some(2),
                _ => Some(u32::from(block.usable >= plan.size)),
            },
        }
    }
}

/// The item with the highest score, unless another has it too.
pub fn sole_best<S: Ord, T>(scored: impl Iterator<Item = (S, T)>) -> Option<T> {
    let best = scored.max_set_by(|(one, _), (other, _)| one.cmp(other));
    best.into_iter().exactly_one().ok().map(|(_, item)| item)
}

/// Looks at a container's first block, and goes no further.
struct FirstBuffer<'s> {
    space: &'s Space<'s>,
    is_sound: Option<bool>,
}

impl Sink for FirstBuffer<'_> {
    fn buffer(&mut self, buffer: &Buffer) -> bool {
        if buffer.is_view && matches!(self.space.place(buffer.start), Place::Static) {
            return false;
        }
        self.is_sound.get_or_insert_with(|| match self.space.place(buffer.start) {
            Place::Block(block) => buffer.bytes <= block.end() - buffer.start,
            place => matches!(place, Place::Unlisted),
        });
        false
    }

    fn values(&mut self, _: NodeId, _: u64, _: u64) {}
}
