//! What `diff` and `check` find.
//!
//! The comments on these items become the descriptions in `docs/changes.schema.json`.

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

use super::entry::TypeEntry;
use super::report::{InputEntry, SCHEMA};
use super::source::SourceEntry;

/// What `diff` and `check` print.
#[derive(Debug, Default, Serialize)]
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
    /// Types that both sides have under one name.
    pub compared: usize,
    /// A renamed type stands here twice: as removed, and as added.
    pub changes: Vec<Change>,
    /// Each renamed type, compared with its old self.
    pub renames: Vec<Change>,
    /// The gates that were checked. None for `diff`.
    pub gates: Vec<Gate>,
    /// What broke a gate, accepted or not.
    pub violations: Vec<Violation>,
    /// What a gate, or `diff`, could not judge. `warnings` has a sentence for each entry.
    pub unjudged: Vec<Unjudged>,
    /// With `--abi`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub abi: Option<AbiSummary>,
    pub warnings: Vec<String>,
    /// From a `diff` of two binaries. It has no bearing on `passed`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub statics: Option<super::StaticChanges>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Unjudged {
    /// Null for `diff`.
    pub gate: Option<Gate>,
    /// `type` or `export`.
    pub subject: &'static str,
    pub count: usize,
    pub reason: String,
    /// Their names, where they are known.
    pub names: Vec<String>,
}

#[derive(Debug, Default, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct AbiSummary {
    /// What the old side was made from.
    pub old_inputs: Vec<InputEntry>,
    /// The old exports that were looked for.
    pub exports: usize,
    /// The types that they lead to, and that were compared.
    pub types: usize,
    /// The types that they only point to, and that no program can see into.
    pub opaque_types: usize,
    pub added_exports: usize,
}

impl Outcome {
    pub fn new(cache_line: u64, inputs: Vec<InputEntry>) -> Self {
        Self { schema: SCHEMA, inputs, cache_line, ..Self::default() }
    }

    /// The changes, with each renamed type as one.
    pub fn paired_changes(&self) -> Vec<&Change> {
        let keeps_name =
            |change: &&Change| change.renamed_from.is_none() && change.renamed_to.is_none();
        let mut changes: Vec<_> =
            self.changes.iter().filter(keeps_name).chain(&self.renames).collect();
        changes.sort_by(|one, other| one.by_interest(other));
        changes
    }

    pub fn damage(&self) -> impl Iterator<Item = &String> {
        let released = self.abi.iter().flat_map(|abi| &abi.old_inputs);
        self.old_inputs.iter().chain(released).chain(&self.inputs).flat_map(|input| &input.damage)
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
    /// The byte at which a derived class may start, on each side, if only that tells them apart.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub data_sizes: Option<[u64; 2]>,
    /// Members, bases and hidden pointers that differ.
    pub members: Vec<PartChange>,
    pub vtable: Vec<SlotChange>,
    /// If its own declaration is the same: the types inside it whose change explains this one.
    pub caused_by: Vec<String>,
    /// The name that it had on the old side.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub renamed_from: Option<String>,
    /// For a removed type: the name that it has on the new side.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub renamed_to: Option<String>,
    /// The whole type on each side, if a report or a gate needs it. Neither lists its holes.
    #[serde(skip)]
    pub old_layout: Option<Box<TypeEntry>>,
    #[serde(skip)]
    pub new_layout: Option<Box<TypeEntry>>,
}

impl Change {
    pub fn with_layouts(self, old: Option<&TypeEntry>, new: Option<&TypeEntry>) -> Self {
        let [old_layout, new_layout] = [old, new].map(|entry| entry.cloned().map(Box::new));
        Self { old_layout, new_layout, ..self }
    }

    /// Causes come before their effects, and the largest growth first.
    pub fn by_interest(&self, other: &Self) -> Ordering {
        let rank = |change: &Self| (change.change, !change.caused_by.is_empty(), -change.growth());
        rank(self).cmp(&rank(other)).then_with(|| self.name.cmp(&other.name))
    }

    /// Where the member is declared that most likely was edited. Most moves only follow from an edit.
    pub fn member_source(&self) -> Option<SourceEntry> {
        let placed =
            self.members.iter().filter(|member| member.line.is_some() && self.caused_by.is_empty());
        let line = placed.min_by_key(|member| member.change)?.line?;
        Some(SourceEntry { line, ..self.source.clone()? })
    }

    /// In bytes. Zero for a type that only one side has.
    pub fn growth(&self) -> i128 {
        self.old_size.zip(self.new_size).map_or(0, |(old, new)| i128::from(new) - i128::from(old))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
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
    /// For a retyped part whose type is spelled as before: what changed behind the spelling.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
    /// Where the new side declares it, in the type's own file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    /// For an added part: the removed one whose place and type it has.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub renamed_from: Option<String>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct SlotChange {
    pub slot: u32,
    /// The function in the slot. Where its name is the same on both sides, with its type.
    pub old: Option<String>,
    pub new: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Gate {
    Baseline,
    Frozen,
    NoNewWaste,
    MaxSize,
    MaxReclaimable,
    NoPadding,
    OneLayout,
    Abi,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Violation {
    pub gate: Gate,
    /// The type, or for `abi` the export. Null for the budget, which is about all types.
    pub name: Option<String>,
    pub detail: String,
    pub source: Option<SourceEntry>,
    /// The reason in the config file, if this is accepted and so fails nothing.
    pub accepted: Option<String>,
    /// The types inside it that are to blame. Accepting them all accepts this too.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub caused_by: Vec<String>,
    /// The name that the type has in the baseline.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub renamed_from: Option<String>,
    /// For a frozen type that lost its name: the new one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub renamed_to: Option<String>,
    /// Where the member is declared that was added, changed or moved.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub member_source: Option<SourceEntry>,
    /// For `abi`: the symbol that broke, or through which the type is reached.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub export: Option<String>,
}

impl Violation {
    /// One that is about no type in particular.
    pub fn new(gate: Gate, detail: String) -> Self {
        Self {
            gate,
            name: None,
            detail,
            source: None,
            accepted: None,
            caused_by: Vec::new(),
            renamed_from: None,
            renamed_to: None,
            member_source: None,
            export: None,
        }
    }

    pub fn about(gate: Gate, name: &str, source: &Option<SourceEntry>, detail: String) -> Self {
        Self { name: Some(name.to_owned()), source: source.clone(), ..Self::new(gate, detail) }
    }

    pub fn of(gate: Gate, change: &Change, detail: impl Into<String>) -> Self {
        Self {
            renamed_from: change.renamed_from.clone(),
            member_source: change.member_source(),
            ..Self::about(gate, &change.name, &change.source, detail.into())
        }
    }
}
