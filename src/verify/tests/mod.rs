//! The verdicts and their search, without a compiler at hand.

mod by_hand;
mod gaps;
mod recorded;
mod stacked;
mod wide;
