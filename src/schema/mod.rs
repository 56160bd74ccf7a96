//! The serialisable types: the JSON contract, and nothing else.
//!
//! The comments on these items become the descriptions in `docs/schema.json`.

mod advice;
mod advice_future;
mod advice_weight;
mod changes;
mod conformance;
mod entry;
mod heap;
mod interface;
mod layout;
mod lookup;
mod meaning;
mod patch;
mod report;
mod source;
mod statics;
mod verdict;
mod vtable;

pub use advice::*;
pub use advice_future::*;
pub use advice_weight::*;
pub use changes::*;
pub use conformance::*;
pub use entry::*;
pub use heap::*;
pub use interface::*;
pub use layout::*;
pub use lookup::*;
pub use meaning::*;
pub use patch::*;
pub use report::*;
pub use source::*;
pub use statics::*;
pub use verdict::*;
pub use vtable::*;

/// Displays each variant of these enums by the name that it has in JSON.
macro_rules! display_as_in_json {
    ($($name:ty),*) => {$(
        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
                serde::Serialize::serialize(self, formatter)
            }
        }
    )*};
}

display_as_in_json!(AllocatorKind, AssumptionKind, Gate, HeapAllocator, Side, SlotOrigin, TypeKind);

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
