//! Follows the pointers that a hint is about.

use super::{Tracer, Trail};
use crate::heap::hints::{Effect, Frame, Outcome, SiteHint};
use crate::heap::ledger::{Basis, Claim};
use crate::heap::plan::Pointer;
use crate::heap::space::Place;

/// One type's hint may lead to a type with a hint of its own, this many times over.
const MAX_REFINEMENTS: u8 = 4;

/// The hint that holds for the pointers on a trail.
#[derive(Clone, Copy)]
pub struct ActiveHint {
    pub position: u32,
    /// The address of the hinted member or variable.
    pub site: u64,
    /// No pointer has been followed since the site.
    pub is_outermost: bool,
}

impl<'a> Tracer<'a> {
    /// Returns whether a hint has dealt with the pointer at `at`, which is not null.
    pub(super) fn follow_by_hint(
        &mut self,
        pointer: &'a Pointer,
        at: u64,
        address: u64,
        trail: Trail,
    ) -> bool {
        let (plans, memory) = (self.plans, &self.space.memory);
        let (source, plain) = (Some((pointer, at)), Trail { hint: None, ..trail });
        let declared = Outcome::new(pointer.target, address);
        let active =
            trail.hint.map(|active| (active, &plans.hints.of_sites[active.position as usize]));
        let Some((
            active @ ActiveHint { site, .. },
            SiteHint { effect: Effect::Pointers { length, rule, .. }, offset, usage, .. },
        )) = active.filter(|(_, hint)| Some(hint.site) == trail.owner.site)
        else {
            return self.refine(declared, source, plain, MAX_REFINEMENTS);
        };
        let index = at.wrapping_sub(site) / 8;
        let frame = Frame { holder: site.wrapping_sub(*offset), this: address, index };
        if plans.types.pointee(pointer.target).is_some() {
            let Some(length) = length.as_ref().filter(|_| active.is_outermost) else {
                return false;
            };
            let trail = Trail { hint: Some(ActiveHint { is_outermost: false, ..active }), ..trail };
            usage.note();
            let length = length.read(memory, frame).unwrap_or(0);
            self.reach_array(pointer.target, address, length, trail);
            return true;
        }
        rule.apply(memory, frame, declared, &mut |outcome| {
            if !matches!(self.space.place(outcome.address), Place::Dead | Place::Nowhere) {
                usage.note();
            }
            if !self.refine(outcome, source, plain, MAX_REFINEMENTS) {
                self.reach_outcome(outcome, source, plain);
            }
        });
        true
    }

    /// Returns whether the hint for the outcome's type has dealt with it.
    fn refine(
        &mut self,
        given: Outcome,
        source: Option<(&'a Pointer, u64)>,
        trail: Trail,
        depth: u8,
    ) -> bool {
        let (hints, memory) = (self.plans.hints, &self.space.memory);
        let Some((rule, usage)) =
            hints.of_types.get(&given.ty).filter(|_| depth > 0 && given.length.is_none())
        else {
            return false;
        };
        let frame = Frame { holder: given.address, ..Frame::default() };
        rule.apply(memory, frame, Outcome { is_one: true, ..given }, &mut |outcome| {
            usage.note();
            if outcome.ty == given.ty || !self.refine(outcome, source, trail, depth - 1) {
                self.reach_outcome(outcome, source, trail);
            }
        })
    }

    fn reach_outcome(
        &mut self,
        outcome: Outcome,
        source: Option<(&'a Pointer, u64)>,
        trail: Trail,
    ) {
        let Outcome { ty, address, length, size, is_part, is_one } = outcome;
        let (plan, place) = (self.plans.of(ty), self.space.place(address));
        match place {
            Place::Dead | Place::Nowhere => {}
            _ if is_part => self.anchor(ty, address, trail),
            _ if length.is_some() => self.reach_array(ty, address, length.unwrap_or(0), trail),
            Place::Block(block) if self.plans.is_scalar(ty) && block.start == address => {
                self.offer(block, Claim::new(ty, Basis::Scalars, trail.is_inferred), trail);
            }
            // A pointer to the block's start may still come, and says more.
            Place::Block(block) if is_one && block.start != address => {
                if self.ledger.has_room_at(block, address) {
                    self.interiors.push((outcome, trail));
                }
            }
            Place::Block(_) if is_one => self.reach_sized(ty, address, size, Basis::Pointer, trail),
            Place::Unlisted if plan.size > 0 => {
                self.reach_sized(ty, address, size, Basis::Pointer, trail)
            }
            _ => self.follow_to(ty, address, source, trail),
        }
    }

    /// Claims the hinted objects that start inside a block. Returns whether any were waiting.
    pub(super) fn settle_interiors(&mut self) -> bool {
        let waiting = std::mem::take(&mut self.interiors);
        for &(Outcome { ty, address, size, .. }, trail) in &waiting {
            if let Place::Block(block) = self.space.place(address)
                && self.ledger.has_room_at(block, address)
            {
                self.reach_sized(ty, address, size, Basis::Pointer, Trail { depth: 0, ..trail });
                self.finish_waiting();
            }
        }
        !waiting.is_empty()
    }
}
