//! Sums up the blocks, and the objects that lie outside every allocator.

use super::Counter;
use crate::heap::blocks::Block;
use crate::heap::ledger::{Basis, Claim};
use crate::heap::space::Place;

impl Counter<'_> {
    /// The block's claim, unless the block is a buffer that no container has been charged with. The
    /// container that claimed such a buffer was in an object whose type has since been replaced.
    pub(super) fn standing_claim(&self, block: Block) -> Option<Claim> {
        let stands =
            |claim: &Claim| claim.basis != Basis::Container || self.marks.is_charged(block.index);
        self.ledger.claim(block.index).filter(stands)
    }

    pub(super) fn sum_up(&mut self) {
        let (space, ledger) = (self.space, self.ledger);
        for block in space.blocks.iter() {
            let claim = self.standing_claim(block);
            let totals = &mut self.census.totals;
            totals.blocks += 1;
            totals.live_bytes += block.usable;
            let Some(claim) = claim else {
                *self.census.untyped.entry(block.usable).or_default() += 1;
                self.unowned.add(block);
                continue;
            };
            totals.typed_bytes += block.usable;
            totals.inferred_bytes += if claim.is_inferred { block.usable } else { 0 };
        }
        let (census, mut end) = (&mut self.census, 0);
        for (&start, loose) in &ledger.loose {
            if start >= end && matches!(space.place(start), Place::Unlisted) {
                end = start + loose.bytes;
                census.totals.blocks += 1;
                census.totals.reached_bytes += loose.bytes;
                census.totals.inferred_bytes +=
                    if loose.claim.is_inferred { loose.bytes } else { 0 };
                let resident = space.areas.other.within(start..end);
                census.reached_resident_bytes +=
                    resident.map(|part| part.end - part.start).sum::<u64>();
            }
        }
        census.totals.live_bytes += census.totals.reached_bytes;
        census.totals.typed_bytes += census.totals.reached_bytes;
        for (&index, &[one, other]) in &ledger.conflicts {
            let has_won = ledger.claim(index).is_some_and(|claim| claim.ty == other);
            *census
                .conflicts
                .entry(if has_won { [other, one] } else { [one, other] })
                .or_default() += 1;
        }
    }
}
