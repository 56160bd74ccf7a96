//! Edits other than a smaller member order.
//!
//! `edit` says what each kind does to a declaration, and the `evaluator` sizes any set of edits.
//! The other files propose them: `members` and `fewest` those that a new order follows, `attributes`
//! those that leave the order alone, and `boxing` and `futures` those for Rust, where
//! `rust_holders` estimates what the types around an edited one gain.

mod attributes;
mod boxing;
mod edit;
mod evaluator;
mod fewest;
mod future_layout;
mod futures;
mod members;
mod rust_holders;

pub use boxing::{field_sizes, payload, size_with_boxed_fields};
pub use edit::Edit;
pub use evaluator::{Evaluator, Fix, NewOrder, drop_needless};
pub use future_layout::FIRST_AWAIT;
pub use futures::KeptValue;
pub use members::has_negative;
pub use rust_holders::sizes_of_rust_holders;
