//! What makes a Rust future large.

use serde::{Deserialize, Serialize};

use super::source::SourceEntry;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Future {
    /// Its largest value, then that of the future in this value, and so on down to a local.
    pub chain: Vec<Kept>,
    /// The arguments of those futures that are kept a second time, the largest first.
    pub stored_twice: Vec<Kept>,
}

/// A value that a future keeps.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Kept {
    pub future: String,
    pub state: String,
    /// Where that state begins, which for a suspended one is its `.await`.
    pub source: Option<SourceEntry>,
    pub member: String,
    #[serde(rename = "type")]
    pub type_name: String,
    pub size: u64,
    pub is_awaited: bool,
}
