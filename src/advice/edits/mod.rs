//! Edits other than a smaller member order.
//!
//! `edit` says what each kind does to a declaration, and the `evaluator` sizes any set of edits.
//! The other files propose them: `members` and `fewest` those that a new order follows, `attributes`
//! those that leave the order alone, and `boxing` and `futures` those for Rust.

mod attributes;
mod boxing;
mod edit;
mod evaluator;
mod fewest;
mod future_layout;
mod futures;
mod members;

pub use boxing::payload;
pub use edit::Edit;
pub use evaluator::{Evaluator, Fix, NewOrder, drop_needless};
pub use futures::KeptValue;
pub use members::has_negative;
