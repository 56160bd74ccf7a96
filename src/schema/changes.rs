//! What `diff` and `check` find.
//!
//! The comments on these items become the descriptions in `docs/changes.schema.json`.

use serde::{Deserialize, Serialize};

use super::entry::TypeEntry;
use super::report::{InputEntry, SCHEMA};
use super::source::SourceEntry;

/// What `diff` and `check` print.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Outcome {
    pub schema: u32,
    /// For `diff`, nothing changed. For `check`, every gate held. False if an input is damaged.
    pub passed: bool,
    pub inputs: Vec<InputEntry>,
    /// What the baseline, or the old side of a diff, was made from.
    pub old_inputs: Vec<InputEntry>,
    /// Bytes in a cache line.
    pub cache_line: u64,
    /// Types that both sides have.
    pub compared: usize,
    pub changes: Vec<Change>,
    /// The gates that were checked. None for `diff`.
    pub gates: Vec<Gate>,
    /// What broke a gate, accepted or not.
    pub violations: Vec<Violation>,
    pub warnings: Vec<String>,
}

impl Outcome {
    pub fn new(cache_line: u64, inputs: Vec<InputEntry>) -> Self {
        Self {
            schema: SCHEMA,
            passed: false,
            inputs,
            old_inputs: Vec::new(),
            cache_line,
            compared: 0,
            changes: Vec::new(),
            gates: Vec::new(),
            violations: Vec::new(),
            warnings: Vec::new(),
        }
    }

    pub fn damage(&self) -> impl Iterator<Item = &String> {
        self.old_inputs.iter().chain(&self.inputs).flat_map(|input| &input.damage)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum ChangeKind {
    Changed,
    Added,
    Removed,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Change {
    pub name: String,
    pub change: ChangeKind,
    pub target: String,
    pub source: Option<SourceEntry>,
    /// Bytes. Null on the side that lacks the type.
    pub old_size: Option<u64>,
    pub new_size: Option<u64>,
    pub old_align: Option<u32>,
    pub new_align: Option<u32>,
    pub old_padding_bits: Option<u64>,
    pub new_padding_bits: Option<u64>,
    /// Members, bases and hidden pointers that differ.
    pub members: Vec<PartChange>,
    pub vtable: Vec<SlotChange>,
    /// If its own declaration is the same: the types inside it whose change explains this one.
    pub caused_by: Vec<String>,
    /// Both sides whole, for the page's picture.
    #[serde(skip)]
    pub old_layout: Option<TypeEntry>,
    #[serde(skip)]
    pub new_layout: Option<TypeEntry>,
}

impl Change {
    /// In bytes. Zero for a type that only one side has.
    pub fn growth(&self) -> i128 {
        self.old_size.zip(self.new_size).map_or(0, |(old, new)| i128::from(new) - i128::from(old))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum PartChangeKind {
    Added,
    Removed,
    Retyped,
    Resized,
    Moved,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct PartChange {
    pub name: String,
    /// The first kind that applies.
    pub change: PartChangeKind,
    pub old_bit_offset: Option<u64>,
    pub new_bit_offset: Option<u64>,
    pub old_bit_size: Option<u64>,
    pub new_bit_size: Option<u64>,
    pub old_type: Option<String>,
    pub new_type: Option<String>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct SlotChange {
    pub slot: u32,
    /// The function in the slot.
    pub old: Option<String>,
    pub new: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Gate {
    Baseline,
    Frozen,
    MaxSize,
    MaxReclaimable,
    NoPadding,
    OneLayout,
}

impl Gate {
    pub fn name(self) -> &'static str {
        match self {
            Self::Baseline => "baseline",
            Self::Frozen => "frozen",
            Self::MaxSize => "max-size",
            Self::MaxReclaimable => "max-reclaimable",
            Self::NoPadding => "no-padding",
            Self::OneLayout => "one-layout",
        }
    }
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Violation {
    pub gate: Gate,
    /// The type. Null for the budget, which is about all of them.
    pub name: Option<String>,
    pub detail: String,
    pub source: Option<SourceEntry>,
    /// The reason in the config file, if this is accepted and so fails nothing.
    pub accepted: Option<String>,
}
