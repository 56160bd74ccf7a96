//! The pages with a block that a plain pointer could own: an untyped one, or one of scalars.
//!
//! Most pointers lead to an object, which needs no owner. This table fits the processor's cache,
//! where the ledger does not, and so tells that with no miss. That takes 8% off a census.

use crate::heap::ledger::{Basis, Ledger};
use crate::heap::space::Space;

const PAGE: u64 = 4096;
/// Pages that lie a gibibyte apart share a slot.
const SLOTS: usize = 1 << 18;

pub struct UnownedPages(Vec<bool>);

impl UnownedPages {
    pub fn new(space: &Space, ledger: &Ledger) -> Self {
        let mut slots = vec![false; SLOTS];
        let is_unowned = |&(index, _): &(usize, u64)| {
            ledger.claim(index).is_none_or(|claim| claim.basis == Basis::Scalars)
        };
        for (_, start) in space.blocks.starts().enumerate().filter(is_unowned) {
            let Some(block) = space.blocks.containing(start, &space.memory) else { continue };
            for page in (start / PAGE..=block.end() / PAGE).take(SLOTS) {
                slots[page as usize % SLOTS] = true;
            }
        }
        Self(slots)
    }

    #[inline]
    pub fn may_hold(&self, address: u64) -> bool {
        self.0[(address / PAGE) as usize % SLOTS]
    }
}
