//! A place in the source.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct SourceEntry {
    pub file: String,
    pub line: u32,
    /// Where it was compiled, which a relative `file` starts from.
    #[serde(skip)]
    pub build_folder: Option<std::sync::Arc<str>>,
}
