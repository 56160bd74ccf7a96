//! What Go adds: interfaces, and slices and strings that show only a part of their block.

use super::{Tracer, Trail};
use crate::heap::blocks::Block;
use crate::heap::graph::{NodeId, NodeKind};
use crate::heap::ledger::{Array, Basis, Claim};
use crate::heap::space::Place;

/// Go packs small objects without pointers into blocks of this size.
const TINY_BYTES: u64 = 16;

/// A slice or a string that waits for a better claim to its block.
pub struct View {
    pub ty: NodeId,
    pub first: u64,
    pub length: u64,
    pub trail: Trail,
}

impl Tracer<'_> {
    /// `at` is the interface's data word. The word before it is the type, or a table that has the
    /// type second.
    pub(super) fn follow_interface(&mut self, at: u64, has_table: bool, trail: Trail) {
        let (space, memory) = (self.space, &self.space.memory);
        let first = memory.field(at.wrapping_sub(8), 0);
        let Some((ty, _)) =
            space.implementor(if has_table { memory.field(first, 8) } else { first })
        else {
            return;
        };
        if self.is_pointer_shaped(ty) {
            self.values(ty, at, 1, trail);
        } else if let data @ 1.. = memory.field(at, 0) {
            self.follow_to(ty, data, None, trail);
        }
    }

    /// An interface holds such a value in its data word, and points to any other.
    fn is_pointer_shaped(&self, ty: NodeId) -> bool {
        let types = self.plans.types;
        types.size(ty) == 8
            && match &types[ty].kind {
                NodeKind::Pointer { .. } => true,
                &NodeKind::Array { element, .. } => self.is_pointer_shaped(element),
                _ => types.slots(ty).iter().any(|slot| self.is_pointer_shaped(slot.ty)),
            }
    }

    pub(super) fn note_view(&mut self, view: View) {
        let View { ty, first, length, trail } = view;
        let size = self.plans.of(ty).size;
        match self.space.place(first) {
            Place::Block(block) if self.ledger.claim(block.index).is_none() && size > 0 => {
                self.views.push(view)
            }
            Place::Static
                if self.plans.of(ty).leads_on
                    && self.space.memory.get(first, length.saturating_mul(size)).is_some() =>
            {
                (0..length).for_each(|index| self.anchor(ty, first + index * size, trail));
            }
            _ => {}
        }
    }

    /// Gives each waiting view its block, with the elements before the view's first, which it keeps
    /// alive too. Returns whether any view was waiting.
    pub(super) fn settle_views(&mut self) -> bool {
        let mut views = std::mem::take(&mut self.views);
        let bytes = |view: &View| view.length.saturating_mul(self.plans.of(view.ty).size);
        views.sort_by_key(|view| std::cmp::Reverse(view.first.saturating_add(bytes(view))));
        for &View { ty, first, length, trail } in &views {
            let Place::Block(block) = self.space.place(first) else { continue };
            let (size, before) = (self.plans.of(ty).size, first - block.start);
            let (length, capacity) = ((before / size).saturating_add(length), block.usable / size);
            let length = if length == 0 && trail.may_be_stale { capacity } else { length };
            if self.ledger.claim(block.index).is_some() || length > capacity {
                continue;
            } else if self.plans.is_scalar(ty) {
                self.offer(block, Claim::new(ty, Basis::Scalars, trail.is_inferred), trail);
            } else if before.is_multiple_of(size) {
                let array = Array { length, capacity, owner: trail.owner };
                let trail = Trail { depth: 0, ..trail }.inferred();
                self.claim_array(ty, block, block.start, array, trail);
                self.finish_waiting();
            }
        }
        !views.is_empty()
    }

    /// Returns whether the object is one of several small ones in a block.
    pub(super) fn reach_tiny(
        &mut self,
        ty: NodeId,
        address: u64,
        block: Block,
        trail: Trail,
    ) -> bool {
        let plan = self.plans.of(ty);
        let is_tiny = block.usable == TINY_BYTES && plan.size <= TINY_BYTES / 2 && !plan.leads_on;
        if is_tiny {
            self.offer(block, Claim::new(ty, Basis::Scalars, trail.is_inferred), trail);
        }
        if is_tiny
            && !self.plans.is_scalar(ty)
            && self.ledger.claim(block.index).is_some_and(|claim| claim.basis == Basis::Scalars)
        {
            self.offer_loose(address, plan.size, Claim::new(ty, Basis::Pointer, trail.is_inferred));
        }
        is_tiny
    }
}
