//! The pages with a block that a plain pointer could own: an untyped one, or one of scalars.
//!
//! Most pointers lead to an object, which needs no owner. This table fits the processor's cache,
//! where the ledger does not, and so tells that with no miss. That takes 8% off a census.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rayon::prelude::*;

use crate::heap::blocks::Block;
use crate::heap::ledger::{Basis, Ledger};
use crate::heap::space::Space;

const PAGE: u64 = 4096;
/// Pages that lie a gibibyte apart share a slot.
const SLOTS: usize = 1 << 18;

pub struct UnownedPages(Vec<AtomicBool>);

impl UnownedPages {
    pub fn new(space: &Space, ledger: &Ledger) -> Self {
        let is_unowned = |block: &Block| {
            ledger.claim(block.index).is_none_or(|claim| claim.basis == Basis::Scalars)
        };
        let pages = Self((0..SLOTS).map(|_| false.into()).collect());
        let shares = space.blocks.shares().into_par_iter();
        shares.for_each(|share| {
            space.blocks.range(share).filter(is_unowned).for_each(|block| pages.add(block))
        });
        pages
    }

    pub fn add(&self, block: Block) {
        for page in (block.start / PAGE..=block.end() / PAGE).take(SLOTS) {
            self.0[page as usize % SLOTS].store(true, Relaxed);
        }
    }

    #[inline]
    pub fn may_hold(&self, address: u64) -> bool {
        self.0[(address / PAGE) as usize % SLOTS].load(Relaxed)
    }
}
