//! Numbers and findings in words, the same in every format.

mod advice;
mod changes;
mod figures;
mod heap;
mod verdict;

pub use advice::*;
pub use changes::*;
pub use figures::*;
pub use heap::*;
pub use verdict::*;
