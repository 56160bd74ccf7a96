//! The frame of a report.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::advice::NoAdvice;
use super::advice_weight::AllocatorChoice;
use super::entry::TypeEntry;
use super::is_default;
use super::lookup::{EnumEntry, TypedefEntry};
use super::statics::{StaticTotals, Statics, VariableEntry};
use super::verdict::Status;

/// The version of the JSON shape, which is also the version of a baseline.
pub const SCHEMA: u32 = 1;

/// The revision of the readers. Raise it with each correction that makes an unchanged binary read
/// differently, and teach `compare/older.rs` to see past the correction.
pub const READER: u32 = 1;

/// What `audit`, `show`, `verify`, `suggest` and `predict` print, and what a baseline holds.
#[derive(Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Report {
    #[serde(flatten)]
    pub head: Head,
    pub types: Vec<TypeEntry>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Head {
    pub schema: u32,
    /// The revision of the readers that made it. The first reports have none, and count as 0.
    #[serde(default)]
    pub reader: u32,
    pub inputs: Vec<InputEntry>,
    pub selection: Selection,
    pub summary: Summary,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    /// From `show`: the enums that were named. In a baseline: those that its `meaning`s name.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub enums: Vec<EnumEntry>,
    /// From `show`: the typedefs that were named, apart from the aliases of records.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub typedefs: Vec<TypedefEntry>,
    /// From `show`: the variables that were named.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub variables: Vec<VariableEntry>,
    /// From `statics`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub statics: Option<Statics>,
    /// In a baseline: the exports of each target that has a linked input.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub interfaces: Option<Vec<super::Interface>>,
    /// From `heap`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub heap: Option<super::Heap>,
}

impl Head {
    pub fn new(inputs: Vec<InputEntry>, selection: Selection, summary: Summary) -> Self {
        Self { schema: SCHEMA, reader: READER, inputs, selection, summary, ..Self::default() }
    }

    /// Each piece of an input that could not be read.
    pub fn damage(&self) -> impl Iterator<Item = &String> {
        self.inputs.iter().flat_map(|input| &input.damage)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct InputEntry {
    pub path: String,
    pub target: String,
    /// `dwarf`, `pdb`, `codeview` or `btf`.
    pub debug_format: String,
    /// The separate file that supplied the debug info.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub debug_file: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub compilers: Vec<String>,
    /// What to know about how it was read.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    /// Pieces that could not be read. With any, the report is not whole.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub damage: Vec<String>,
}

/// The filters in force.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Selection {
    /// System types, and types without waste, are listed too.
    pub all: bool,
    /// Every user type is listed, wasteful or not.
    #[serde(default, skip_serializing_if = "is_default")]
    pub baseline: bool,
    /// In a baseline: Rust's futures and closures are among its types.
    #[serde(default, skip_serializing_if = "is_default")]
    pub closures: bool,
    /// The layouts are predicted, and not read from a binary.
    #[serde(default, skip_serializing_if = "is_default")]
    pub predicted: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub types: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub paths: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub excluded: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub top: Option<usize>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Summary {
    /// Entries in `types`.
    pub types: usize,
    /// What the advice saves, with one object of each examined type.
    pub reclaimable_bytes: u64,
    /// Types that pass the filters, wasteful or not.
    pub examined: usize,
    /// Examined types that have advice.
    pub shrinkable: usize,
    /// Examined types that shrink only by an edit to their members. `list` and `verify` do not say.
    #[serde(skip_serializing_if = "is_default")]
    pub editable: usize,
    /// Examined types for which no order was searched.
    pub not_searched: usize,
    /// How many examined types have each reason for having no advice.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub no_advice: BTreeMap<NoAdvice, usize>,
    /// System and compiler-made types that were left out.
    pub folded: usize,
    /// How many examined types have each verdict.
    pub verdicts: BTreeMap<Status, usize>,
    /// From `verify`: how many examined classes have each verdict on their vtables.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub vtables: BTreeMap<super::VtableStatus, usize>,
    /// How many examined types rest on each kind of assumption.
    pub assumptions: BTreeMap<String, usize>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub allocators: Vec<AllocatorChoice>,
    /// From `audit` and `statics`, where the input is one binary that has sections.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub static_data: Option<StaticTotals>,
    /// Bytes in a cache line.
    pub cache_line: u64,
}

impl Summary {
    pub fn count(&self, status: Status) -> usize {
        self.verdicts.get(&status).copied().unwrap_or(0)
    }
}
