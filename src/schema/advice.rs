//! Smaller orders and other edits.

use serde::{Deserialize, Serialize};

use super::is_default;
use super::layout::PartKind;
use super::verdict::Assumption;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Advice {
    pub size: u64,
    /// Every direct member, once.
    pub order: Vec<String>,
    /// Every direct base, if the bases move too.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub base_order: Option<Vec<String>>,
    /// It is proven that no order is smaller, with fixed members left where they are.
    pub optimal: bool,
    /// Each unproven POD status or alignment that would change the size.
    pub assumes: Vec<Assumption>,
    /// Made in turn, these give `order`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub moves: Vec<Move>,
    /// Where each direct part would be.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub parts: Vec<Placed>,
    /// One move that gets most of the saving.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub one_move: Option<OneMove>,
    /// Other types whose size the edit changes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub knock_on: Vec<Resized>,
    /// Other instances of the same template, which share the edit.
    #[serde(default, skip_serializing_if = "is_default")]
    pub other_instances: usize,
    /// With `--target`: what the order does there. Each `name` is a target.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub targets: Vec<Resized>,
    /// Saved over all counted objects, of this type and of those that hold it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub total_bytes: u64,
    /// Cache lines that an aligned object no longer needs.
    #[serde(default, skip_serializing_if = "is_default")]
    pub cache_lines_saved: u64,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub risks: Vec<Risk>,
    /// The best order that avoids a `common_header` risk, if one saves anything.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cautious: Option<Cautious>,
    /// From `suggest`: the declaration's lines, as they are and as advised.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub declaration: Option<Rewrite>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Cautious {
    pub size: u64,
    pub order: Vec<String>,
    #[serde(default)]
    pub moves: Vec<Move>,
}

/// Why a type has no advice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum NoAdvice {
    /// It is proven that no order is smaller.
    Smallest,
    /// The search found no smaller order, and proved nothing.
    NoneFound,
    /// There are no rules for its target or its language, or for a type in it.
    NoRules,
    /// The compiler chooses the order, as for Rust's default representation.
    CompilerOrders,
    /// A type in it has no definition.
    Incomplete,
    /// The rules do not reproduce it, or a type in it.
    Mismatch,
    /// An unnamed bit-field or a reserved member may hold a place on purpose.
    DeliberateGap,
    /// The compiler made it up, so there is no declaration to edit.
    Generated,
    /// The user asked to keep it as it is.
    Kept,
    /// It describes a device's registers, whose offsets the hardware fixes.
    RegisterBlock,
}

impl NoAdvice {
    pub fn was_searched(self) -> bool {
        matches!(self, Self::Smallest | Self::NoneFound)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Placed {
    pub kind: PartKind,
    pub name: String,
    pub bit_offset: u64,
    pub bit_size: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Move {
    pub member: String,
    pub side: Side,
    pub anchor: String,
}

/// Where a moved member lands, next to its anchor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Side {
    Before,
    After,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct OneMove {
    #[serde(rename = "move")]
    pub step: Move,
    pub size: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Resized {
    pub name: String,
    pub old_size: u64,
    pub new_size: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Risk {
    pub kind: RiskKind,
    pub detail: String,
    /// The other type, the exported symbol or the header that shows the risk.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub evidence: Option<String>,
}

impl Risk {
    pub fn new(kind: RiskKind, detail: impl Into<String>) -> Self {
        Self { kind, detail: detail.into(), evidence: None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum RiskKind {
    FalseSharing,
    Grows,
    InitialisationOrder,
    PositionalInitialisers,
    FirstMember,
    TrailingArray,
    Abi,
    /// The order changes leading members that another type has too.
    CommonHeader,
    /// Another type has the same members.
    Twin,
    /// It is declared in an installed header, or an export leads to it.
    Public,
    SharedBits,
    EnumRange,
    AlwaysConstructed,
}

impl RiskKind {
    /// Whether nearly every order has it, so that it says nothing about one type.
    pub fn is_general(self) -> bool {
        matches!(self, Self::InitialisationOrder | Self::PositionalInitialisers | Self::Abi)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Rewrite {
    pub old: Vec<String>,
    pub new: Vec<String>,
    /// For each line, the member that it belongs to.
    #[serde(skip)]
    pub old_members: Vec<Option<String>>,
    #[serde(skip)]
    pub new_members: Vec<Option<String>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum FixKind {
    NoUniqueAddress,
    EmptyBases,
    NonPodBase,
    BitFieldTypes,
    BoxVariant,
    FreeTail,
    OtherTargets,
    NarrowEnum,
    PackBools,
    SplitOptional,
    /// Reorder a member's own type, and then this one.
    ShrinkMember,
    /// Edits of several kinds, which pay only together.
    Combined,
    BoxFuture,
    /// From `--what-if`. It may save nothing.
    WhatIf,
}

/// One of the edits that make up a fix.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct FixStep {
    pub kind: FixKind,
    /// The members that it changes.
    pub subjects: Vec<String>,
    pub detail: String,
    /// The new width of each, for an enum or a `bool`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bits: Option<u32>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Fix {
    pub kind: FixKind,
    /// The members, the base or the variant to edit.
    pub subjects: Vec<String>,
    /// This type's size afterwards.
    pub size: u64,
    pub detail: String,
    /// Each unproven POD status that would change the size.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub assumes: Vec<Assumption>,
    /// What one object then costs if it is allocated alone.
    #[serde(default)]
    pub allocated_size: u64,
    /// Saved over all counted objects, after the allocator's rounding of those allocated alone.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub total_bytes: Option<u64>,
    /// For an edit to members: its steps.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub edits: Vec<FixStep>,
    /// For a fix that is a member order, or is followed by one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub order: Vec<String>,
    /// Made in turn after the edits, these give `order`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub moves: Vec<Move>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub risks: Vec<Risk>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub knock_on: Vec<Resized>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub targets: Vec<Resized>,
}

impl Fix {
    /// The most that it saves in any one type, given this type's present size.
    pub fn saving(&self, size: u64) -> u64 {
        if self.size < size {
            return size - self.size;
        }
        let others = self.knock_on.iter().chain(&self.targets);
        others.map(|other| other.old_size.saturating_sub(other.new_size)).max().unwrap_or(0)
    }
}

/// The allocator whose size classes apply.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum AllocatorKind {
    Glibc,
    Jemalloc,
    Tcmalloc,
    Mimalloc,
    Musl,
    Windows,
    Go,
    Kmalloc,
    None,
}
