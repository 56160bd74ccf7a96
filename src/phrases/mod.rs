//! Numbers and findings in words, the same in every format.
//!
//! `edits` and `risks` word what the advisor finds, for the `detail` of an entry. The other files
//! word entries, for the reports.

mod advice;
mod changes;
mod edits;
mod figures;
mod heap;
mod namer;
mod risks;
mod shell;
mod statics;
mod verdict;
mod vtables;

pub use advice::*;
pub use changes::*;
pub use edits::fix_in_short;
pub use figures::*;
pub use heap::*;
pub use namer::Namer;
pub use shell::shell_word;
pub use statics::*;
pub use verdict::*;
pub use vtables::*;
