//! What `list` and `show` find beyond a record's layout.

use serde::{Deserialize, Serialize};

use super::source::SourceEntry;

/// An innermost member that covers the byte which `--at` names.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct MemberAt {
    /// What C would write after the dot, with array indexes and without anonymous members.
    pub path: String,
    /// From the start of the outermost type.
    pub bit_offset: u64,
    /// Null where its type has no definition.
    pub bit_size: Option<u64>,
}

/// An enum that is only a number.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct EnumEntry {
    pub name: String,
    /// In a baseline, for an enum with no name or with another's: what a `meaning` calls it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    pub source: Option<SourceEntry>,
    /// Bytes.
    pub size: u64,
    pub signed: bool,
    pub values: Vec<EnumValue>,
}

impl EnumEntry {
    /// What a `meaning` calls it.
    pub fn key(&self) -> &str {
        self.id.as_ref().unwrap_or(&self.name)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct EnumValue {
    pub name: String,
    /// Null for one that does not fit 64 bits.
    pub value: Option<serde_json::Number>,
}

/// A typedef that is not simply another name for a record.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct TypedefEntry {
    pub name: String,
    pub source: Option<SourceEntry>,
    /// Bytes. Null for a function, `void`, or a type with no definition.
    pub size: Option<u64>,
    /// What it stands for, then what that stands for, down to a type that is no typedef.
    pub leads_to: Vec<String>,
}
