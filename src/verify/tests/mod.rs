//! The verdicts and their search, without a compiler at hand.

pub mod by_hand;
mod gaps;
mod proposals;
mod recorded;
mod stacked;
mod wide;
