//! How much a type's size matters: what its objects cost, and signs of how many there are.

use serde::{Deserialize, Serialize};

use super::advice::AllocatorKind;

/// What one object costs when it is allocated alone, the allocator's header included.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Allocation {
    pub allocator: AllocatorKind,
    pub size: u64,
    /// The same after the advice.
    pub advised_size: Option<u64>,
    /// The largest `sizeof` that costs less than `size`.
    pub next_class_at: Option<u64>,
    /// What an object of that `sizeof` costs.
    pub next_class_size: Option<u64>,
    /// With counts: what the advice saves over all counted objects, after rounding.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub total_bytes: Option<u64>,
}

/// The allocator that is taken for the types of one target.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct AllocatorChoice {
    pub target: String,
    pub allocator: AllocatorKind,
    pub reason: String,
}

/// A sign of how many objects a type has. It is a heuristic.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Usage {
    pub kind: UsageKind,
    /// The container, the holder, or the type itself.
    pub evidence: String,
}

/// From the most telling to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum UsageKind {
    /// A container holds it, or pointers to it.
    Container,
    /// It points to its own kind.
    Linked,
    Array,
    PointerArray,
    /// It is a base or a member of a type that has one of the signs above.
    Held,
    /// Its only known objects lie in read-only data.
    Constant,
}
