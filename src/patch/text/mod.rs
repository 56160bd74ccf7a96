//! Source text, whatever its language: files, syntax trees, and the edits that move things.

mod body;
mod diff;
mod edit;
mod fields;
mod list;
mod moves;
mod sources;
mod syntax;
pub mod trivia;

pub use body::{Access, Body, Member, Statement};
pub use diff::unified_diff;
pub use edit::{Edit, Origin, Piece, edited_files, origin};
pub use fields::Fields;
pub use list::{Filler, Item, List, Style};
pub use moves::move_members;
pub use sources::{FileId, FileKind, Place, Sources};
pub use syntax::{Grammar, Node, NodeKey, Tree};

/// Bytes of a file.
pub type Span = std::ops::Range<usize>;
