//! Sums up the blocks, and finds the pointers that lead to those without a type.

use super::Counter;
use crate::heap::ledger::Basis;
use crate::heap::process::words;
use crate::heap::site::Owner;
use crate::heap::space::Place;

impl Counter<'_> {
    /// Charges to `owner` the untyped block at `address`, and all that any word in it may lead to.
    pub(super) fn charge_untyped(&mut self, address: u64, owner: Owner) {
        let Some(site) = owner.site else { return };
        let (space, mut waiting, mut bytes) = (self.space, Vec::new(), 0);
        let mut reach = |address: u64, waiting: &mut Vec<u64>| {
            if let Some(block) = space.blocks.containing(address, &space.memory)
                && self.ledger.claim(block.index).is_none()
                && !std::mem::replace(&mut self.is_charged[block.index], true)
            {
                bytes += block.usable;
                waiting.push(block.start);
            }
        };
        reach(address, &mut waiting);
        while let Some(block) =
            waiting.pop().and_then(|start| space.blocks.containing(start, &space.memory))
        {
            let contents = space.memory.get(block.start, block.usable).unwrap_or_default();
            words(contents).for_each(|word| reach(word, &mut waiting));
        }
        if bytes > 0 {
            *self.census.leads.entry(site).or_default() += bytes;
        }
    }

    pub(super) fn sum_up(&mut self) {
        let (space, ledger, census) = (self.space, self.ledger, &mut self.census);
        let totals = &mut census.totals;
        for block in space.blocks.iter(&space.memory) {
            totals.blocks += 1;
            totals.live_bytes += block.usable;
            // A buffer that no container has owned up to was claimed by a type that was replaced.
            let stands = |basis| basis != Basis::Container || self.is_charged[block.index];
            let Some(claim) = ledger.claim(block.index).filter(|claim| stands(claim.basis)) else {
                *census.untyped.entry(block.usable).or_default() += 1;
                continue;
            };
            totals.typed_bytes += block.usable;
            totals.inferred_bytes += if claim.is_inferred { block.usable } else { 0 };
        }
        let mut end = 0;
        for (&start, loose) in &ledger.loose {
            if start >= end && matches!(space.place(start), Place::Unlisted) {
                end = start + loose.bytes;
                totals.blocks += 1;
                totals.reached_bytes += loose.bytes;
                totals.inferred_bytes += if loose.claim.is_inferred { loose.bytes } else { 0 };
            }
        }
        totals.live_bytes += totals.reached_bytes;
        totals.typed_bytes += totals.reached_bytes;
        for (&index, &[one, other]) in &ledger.conflicts {
            let has_won = ledger.claim(index).is_some_and(|claim| claim.ty == other);
            *census
                .conflicts
                .entry(if has_won { [other, one] } else { [one, other] })
                .or_default() += 1;
        }
    }
}
