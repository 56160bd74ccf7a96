//! Where the bits of a type are.

use serde::{Deserialize, Serialize};

use super::is_default;
use super::meaning::Meaning;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum PartKind {
    #[default]
    Member,
    Base,
    VirtualBase,
    Vptr,
    Vbptr,
    Vtordisp,
    Variant,
    Tag,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Part {
    pub kind: PartKind,
    pub name: String,
    /// A named member's type, as the source spells it.
    #[serde(rename = "type", default, skip_serializing_if = "Option::is_none")]
    pub type_name: Option<String>,
    /// In a baseline: the type of one of the outermost type's own members.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub meaning: Option<Meaning>,
    /// The enums that the inputs give this member, where they differ.
    #[serde(skip)]
    pub rival_enums: Vec<String>,
    /// From the start of the outermost type, in the target's bit order.
    pub bit_offset: Option<u64>,
    pub bit_size: Option<u64>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub bit_field: bool,
    /// An array with no length, or with a length of 0.
    #[serde(default, skip_serializing_if = "is_default")]
    pub flexible: bool,
    /// The room that no other part shares, where that is not `bit_size`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub taken_bits: Option<u64>,
    /// A member's line, where it is declared in the same file as the outermost type.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    /// The record that a named member is, or is an array of.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub holds: Option<String>,
    /// The record that a named member points or refers to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub points_to: Option<String>,
    /// The `id` of the record that it is, holds or points to, where that has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub type_id: Option<String>,
    /// Padding inside a named member.
    #[serde(default, skip_serializing_if = "is_default")]
    pub padding_bits: u64,
    /// For a virtual base.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub offset_from: Option<OffsetSource>,
    /// The rule that placed it, where the engine reproduces the type.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rule: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// A member's declaration, for text reports.
    #[serde(skip)]
    pub declared: String,
    /// Its parts are alternatives, as in a union.
    #[serde(default, skip_serializing_if = "is_default")]
    pub overlapping: bool,
    /// Inside a base, a variant or an anonymous member; with `--expand`, a named member too.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub parts: Option<Vec<Part>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub holes: Vec<Hole>,
}

impl PartKind {
    pub fn is_base(self) -> bool {
        matches!(self, Self::Base | Self::VirtualBase)
    }
}

impl Part {
    pub fn is_named_member(&self) -> bool {
        self.kind == PartKind::Member && (self.parts.is_none() || self.holds.is_some())
    }

    pub fn children(&self) -> &[Self] {
        self.parts.as_deref().unwrap_or_default()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum OffsetSource {
    /// Read from the binary's vtable or vbtable.
    Vtable,
    /// Computed, since the binary holds no such table.
    Rules,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Hole {
    pub bit_offset: u64,
    pub bit_size: u64,
    /// It may belong to a type that has no definition, and so is not known to be padding.
    #[serde(default, skip_serializing_if = "is_default")]
    pub unknown: bool,
    pub reason: String,
}

/// Every bit once. The sum is the size in bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Bits {
    pub data: u64,
    /// vptr, vbptr, vtordisp and enum tags.
    pub hidden: u64,
    pub own_padding: u64,
    /// Inside a base's data.
    pub inherited_padding: u64,
    /// Inside a member.
    pub nested_padding: u64,
    /// Covered by a type that has no definition.
    pub unknown: u64,
}

impl Bits {
    pub fn padding(&self) -> u64 {
        self.own_padding.saturating_add(self.inherited_padding).saturating_add(self.nested_padding)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Slot {
    pub slot: u32,
    pub name: String,
    /// The class whose function fills the slot.
    pub owner: String,
    pub origin: SlotOrigin,
    /// In a baseline: the function's type, which is `const` if the function is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub meaning: Option<Meaning>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum SlotOrigin {
    Inherited,
    Overridden,
    New,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct TailReuse {
    pub name: String,
    pub host: String,
}
