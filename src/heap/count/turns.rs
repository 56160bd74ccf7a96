//! Lets all cores count at once, with the result that one core would give.
//!
//! The work is a list of *turns*, and a buffer that several owners share goes to the earliest turn
//! that reaches it. A later turn may get there first. The earlier turn then takes the buffer over,
//! and the later one is counted again.

use std::sync::atomic::{AtomicBool, AtomicU8, Ordering::Relaxed};

use foldhash::HashMap;

use crate::heap::ledger::{Basis, Ledger};

/// A mark holds a turn's number and a bit.
pub const MAX_TURNS: usize = 100;
const UNMARKED: u8 = u8::MAX;

/// The lesser of two turns wins, and a turn's second try wins over its first.
#[derive(Clone, Copy)]
pub struct Turn(u8);

impl Turn {
    pub fn first_try(number: usize) -> Self {
        Self(2 * number as u8 + 1)
    }

    pub fn second_try(number: usize) -> Self {
        Self(2 * number as u8)
    }
}

/// The turn that each block has been charged in.
pub struct Marks {
    /// By the block's index.
    blocks: Vec<AtomicU8>,
    /// By the address of a container's buffer that is no block.
    loose: HashMap<u64, AtomicU8>,
    /// By the turn's number: an earlier turn has taken a block from it.
    is_spoilt: [AtomicBool; MAX_TURNS],
}

impl Marks {
    pub fn new(blocks: usize, ledger: &Ledger) -> Self {
        let buffers =
            ledger.loose.iter().filter(|(_, loose)| loose.claim.basis == Basis::Container);
        Self {
            blocks: (0..blocks).map(|_| UNMARKED.into()).collect(),
            loose: buffers.map(|(&start, _)| (start, UNMARKED.into())).collect(),
            is_spoilt: std::array::from_fn(|_| false.into()),
        }
    }

    pub fn is_charged(&self, index: usize) -> bool {
        self.blocks[index].load(Relaxed) != UNMARKED
    }

    pub fn is_spoilt(&self, number: usize) -> bool {
        self.is_spoilt[number].load(Relaxed)
    }

    /// Returns whether the block is this turn's to charge, and has not been charged in it yet.
    pub fn take(&self, index: usize, turn: Turn) -> bool {
        self.take_mark(&self.blocks[index], turn)
    }

    pub fn take_loose(&self, start: u64, turn: Turn) -> bool {
        self.loose.get(&start).is_some_and(|mark| self.take_mark(mark, turn))
    }

    #[inline]
    fn take_mark(&self, mark: &AtomicU8, Turn(own): Turn) -> bool {
        if mark.load(Relaxed) <= own {
            return false;
        }
        let before = mark.fetch_min(own, Relaxed);
        if before != UNMARKED && before / 2 > own / 2 {
            self.is_spoilt[usize::from(before / 2)].store(true, Relaxed);
        }
        before > own
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::heap::graph::TypeGraph;

    #[test]
    fn a_shared_block_goes_to_the_earliest_turn_in_any_order() {
        let marks = Marks::new(2, &Ledger::new(&TypeGraph { nodes: Vec::new() }, 2));
        let (early, late) = (Turn::first_try(3), Turn::first_try(7));
        assert!(marks.take(0, late) && marks.take(1, late) && !marks.take(1, late));
        assert!(!marks.is_spoilt(7));
        assert!(marks.take(0, early) && marks.is_spoilt(7) && !marks.is_spoilt(3));
        let again = Turn::second_try(7);
        assert_eq!([0, 1, 1].map(|block| marks.take(block, again)), [false, true, false]);
    }
}
