//! Charges each block without a type to whatever keeps it alive, as a conservative collector would.
//!
//! The best evidence goes first: declared pointers, then any word of a variable or of a typed block,
//! and last the memory that has no types at all. What none of them reaches is probably leaked.

use rayon::prelude::*;

use super::Counter;
use crate::heap::blocks::Block;
use crate::heap::census::Keeper;
use crate::heap::graph::NodeId;
use crate::heap::ledger::{Basis, Claim};
use crate::heap::ranges::Ranges;
use crate::heap::runtime::Lifetime;
use crate::heap::site::Site;

/// Programs keep tags in the bits above these.
const ADDRESS_BITS: u64 = (1 << 48) - 1;

impl Counter<'_> {
    pub(super) fn find_keepers(&mut self) {
        let space = self.space;
        let mut is_kept = vec![false; space.blocks.count()];
        let declared = std::mem::take(&mut self.census.untyped_targets);
        let by_site = declared.iter().map(|target| (target.address, Keeper::Site(target.site)));
        self.keep(by_site.collect(), &mut is_kept);
        self.census.untyped_targets = declared;
        self.keep(self.words_of_variables(Lifetime::Static), &mut is_kept);
        self.keep(self.words_of_objects(&is_kept), &mut is_kept);
        self.keep(self.words_of_variables(Lifetime::Frame), &mut is_kept);
        let (areas, in_module) = (space.areas, |at| Keeper::StaticData(space.module_at(at)));
        self.keep(self.words_of(&areas.static_data, in_module), &mut is_kept);
        let mut stacks =
            self.words_of(&areas.frames.intersection(&space.memory.anonymous), |_| Keeper::Stacks);
        let registers = space.threads.iter().flat_map(|thread| thread.registers);
        stacks.extend(registers.map(|word| (word, Keeper::Stacks)));
        self.keep(stacks, &mut is_kept);
        // Go's collector does not look there, and its own records point to garbage too.
        if !space.is_collected {
            self.keep(self.words_of(&areas.other, |_| Keeper::OtherMemory), &mut is_kept);
        }
        for block in space.blocks.iter().filter(|block| !is_kept[block.index]) {
            if self.standing_claim(block).is_none() {
                self.census.totals.unreached_blocks += 1;
                self.census.totals.unreached_bytes += block.usable;
            }
        }
    }

    fn untyped_block(&self, word: u64) -> Option<Block> {
        let address =
            Some(word & ADDRESS_BITS).filter(|&address| self.unowned.may_hold(address))?;
        self.space.blocks.containing(address).filter(|&block| self.standing_claim(block).is_none())
    }

    /// Charges the blocks that these words point to, and then, nearest first, what those lead to.
    fn keep(&mut self, mut words: Vec<(u64, Keeper)>, is_kept: &mut [bool]) {
        while !words.is_empty() {
            let mut onward = Vec::new();
            for (word, keeper) in words {
                let Some(block) = self.untyped_block(word) else { continue };
                if !std::mem::replace(&mut is_kept[block.index], true) {
                    *self.census.kept.entry(keeper).or_default() += block.usable;
                    let found = self.pointers_in(block.start..block.end(), is_kept);
                    onward.extend(found.map(|(_, word)| (word, keeper)));
                }
            }
            words = onward;
        }
    }

    /// The words that point to an untyped block that has no keeper yet, each with its address.
    fn pointers_in(
        &self,
        addresses: std::ops::Range<u64>,
        is_kept: &[bool],
    ) -> impl Iterator<Item = (u64, u64)> {
        let words = self.space.memory.written_words(addresses);
        words.filter(|&(_, word)| {
            self.untyped_block(word)
                .is_some_and(|block| !is_kept.get(block.index).is_some_and(|&kept| kept))
        })
    }

    fn words_of(&self, area: &Ranges, keeper: impl Fn(u64) -> Keeper) -> Vec<(u64, Keeper)> {
        area.iter()
            .flat_map(|range| self.pointers_in(range, &[]))
            .map(|(at, word)| (word, keeper(at)))
            .collect()
    }

    fn words_of_variables(&self, lifetime: Lifetime) -> Vec<(u64, Keeper)> {
        let of_variable = |(position, ty, start): (u32, NodeId, u64)| {
            let words =
                self.pointers_in(start..start.saturating_add(self.plans.types.size(ty)), &[]);
            words.map(move |(at, word)| {
                let member = self.plans.types.member_at(ty, at - start);
                (word, Keeper::Site(member.unwrap_or(Site::Variable(position))))
            })
        };
        self.space.variables(lifetime).flat_map(of_variable).collect()
    }

    /// The words of typed blocks, and of the objects that lie outside every allocator.
    fn words_of_objects(&self, is_kept: &[bool]) -> Vec<(u64, Keeper)> {
        let of_object = |start: u64, end: u64, claim: Claim| {
            self.pointers_in(start..end, is_kept)
                .map(move |(at, word)| (word, self.keeper_at(claim, start, at)))
        };
        let blocks = self.space.blocks;
        let mut words: Vec<_> = (blocks.shares().into_par_iter())
            .flat_map_iter(|share| {
                let typed = blocks
                    .range(share)
                    .filter_map(|block| Some((block, self.standing_claim(block)?)));
                typed.flat_map(|(block, claim)| of_object(block.start, block.end(), claim))
            })
            .collect();
        let loose = self.ledger.loose.iter();
        words.extend(
            loose.flat_map(|(&start, loose)| of_object(start, start + loose.bytes, loose.claim)),
        );
        words
    }

    fn keeper_at(&self, claim: Claim, start: u64, at: u64) -> Keeper {
        let (types, first) = (self.plans.types, start + u64::from(claim.offset));
        let offset = at.checked_sub(first).filter(|_| claim.basis != Basis::Container);
        let size = if claim.is_one_object() { u64::MAX } else { types.size(claim.ty).max(1) };
        let member = offset.and_then(|offset| types.member_at(claim.ty, offset % size));
        let array = || self.ledger.arrays.get(&first).and_then(|array| array.owner.site);
        member.or_else(array).map_or(Keeper::Block(claim.ty), Keeper::Site)
    }
}
