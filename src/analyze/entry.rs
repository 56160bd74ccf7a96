//! What is found out about one type, in the shape of the JSON contract.
//!
//! The comments on these items become the descriptions in `docs/schema.json`.

use serde::{Deserialize, Serialize};

pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct TypeEntry {
    /// Qualified, with its template arguments.
    pub name: String,
    /// The typedefs that name it.
    #[serde(default)]
    pub aliases: Vec<String>,
    /// `struct`, `class`, `union`, or `enum` for a Rust enum with data.
    pub kind: String,
    pub target: String,
    /// `c`, `c++`, `rust`, `go` or `other`.
    #[serde(default)]
    pub language: String,
    #[serde(default)]
    pub origin: Origin,
    pub source: Option<SourceEntry>,
    /// Bytes.
    pub size: u64,
    pub align: Option<u32>,
    /// The byte at which a derived class may start.
    pub data_size: Option<u64>,
    /// The complete object.
    pub parts: Vec<Part>,
    /// The gaps between `parts`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub holes: Vec<Hole>,
    pub bits: Bits,
    /// The primary virtual function table.
    #[serde(default)]
    pub vtable: Vec<Slot>,
    #[serde(default)]
    pub tail_reuse: Vec<TailReuse>,
    pub verdict: Verdict,
    /// A smaller size that reordering this type alone reaches.
    pub advice: Option<Advice>,
    /// Other edits that save bytes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fixes: Vec<Fix>,
    /// In a prediction: the unrecorded facts that it rests on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub assumes: Option<Vec<Assumption>>,
    /// Live objects from `--counts`, or else objects in global variables.
    #[serde(default, skip_serializing_if = "is_default")]
    pub objects: u64,
    /// How many other layouts have this name.
    #[serde(default, skip_serializing_if = "is_default")]
    pub other_layouts: usize,
    /// With several inputs: the positions of those that define it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub inputs: Vec<u32>,
    /// With `--users`: the types that hold it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub users: Option<Vec<User>>,
    /// With `--cache-report`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cache: Option<CacheReport>,
    /// What else explains its layout.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}

/// Whose type it is. This is a heuristic, from its source path and its namespace.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    #[default]
    User,
    System,
    /// The compiler made it up, as for a closure.
    Generated,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct SourceEntry {
    pub file: String,
    pub line: u32,
    /// Where it was compiled, which a relative `file` starts from.
    #[serde(skip)]
    pub build_folder: Option<std::sync::Arc<str>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum PartKind {
    Member,
    Base,
    VirtualBase,
    Vptr,
    Vbptr,
    Vtordisp,
    Variant,
    Tag,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Part {
    pub kind: PartKind,
    pub name: String,
    /// A named member's type, as the source spells it.
    #[serde(rename = "type", default, skip_serializing_if = "Option::is_none")]
    pub type_name: Option<String>,
    /// From the start of the outermost type, in the target's bit order.
    pub bit_offset: Option<u64>,
    pub bit_size: Option<u64>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub bit_field: bool,
    /// The record that a named member is, or is an array of.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub holds: Option<String>,
    /// Padding inside a named member.
    #[serde(default, skip_serializing_if = "is_default")]
    pub padding_bits: u64,
    /// For a virtual base: `vtable` or `rules`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub offset_from: Option<String>,
    /// The rule that placed it, where the engine reproduces the type.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rule: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// A member's declaration, for text reports.
    #[serde(skip)]
    pub declared: String,
    /// Inside a base, a variant or an anonymous member.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub parts: Option<Vec<Part>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub holes: Vec<Hole>,
}

impl Part {
    pub fn children(&self) -> &[Self] {
        self.parts.as_deref().unwrap_or_default()
    }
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
    /// `inherited`, `overridden` or `new`.
    pub origin: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct TailReuse {
    pub name: String,
    pub host: String,
}

/// From the best news to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// The rules reproduce it from what the debug info records.
    Match,
    /// They do, given the named assumptions.
    Assumed,
    /// The language promises no layout, or the target has no rules.
    Unpredicted,
    /// It depends on a type that has no definition.
    Incomplete,
    /// No source explains it.
    Mismatch,
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Self::Match => "match",
            Self::Assumed => "assumed",
            Self::Unpredicted => "unpredicted",
            Self::Incomplete => "incomplete",
            Self::Mismatch => "mismatch",
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Verdict {
    pub status: Status,
    pub assumptions: Vec<Assumption>,
    pub differences: Vec<Difference>,
    /// For an incomplete type: the types that have no definition.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub missing: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Assumption {
    pub kind: String,
    pub subject: String,
    /// The same, as a phrase.
    #[serde(default)]
    pub detail: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Difference {
    /// A part's name, `size` or `align`.
    pub subject: String,
    pub predicted: u64,
    pub actual: u64,
    /// `bits` for a part's offset, and `bytes` for a size or an alignment.
    #[serde(default)]
    pub unit: String,
}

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
    /// Each unproven POD status that would change the size.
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
    /// From `suggest`: the declaration's lines, as they are and as advised.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub declaration: Option<Rewrite>,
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
    /// `before` or `after`.
    pub side: String,
    pub anchor: String,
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
    pub kind: String,
    pub detail: String,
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

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Fix {
    /// `no_unique_address`, `empty_bases`, `non_pod_base`, `bit_field_types`, `box_variant`,
    /// `free_tail` or `other_targets`.
    pub kind: String,
    /// The members, the base or the variant to edit.
    pub subjects: Vec<String>,
    /// This type's size afterwards.
    pub size: u64,
    pub detail: String,
    /// Each unproven POD status that would change the size.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub assumes: Vec<Assumption>,
    /// For a fix that is a member order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub order: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub knock_on: Vec<Resized>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub targets: Vec<Resized>,
}

impl Fix {
    /// The most that it saves in any one type, given this type's present size.
    pub fn saving(&self, size: u64) -> u64 {
        let others = self
            .knock_on
            .iter()
            .chain(&self.targets)
            .map(|it| it.old_size.saturating_sub(it.new_size));
        Some(size.saturating_sub(self.size)).filter(|&own| own > 0).or(others.max()).unwrap_or(0)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct User {
    pub name: String,
    pub size: u64,
    /// The base or member through which it holds the type.
    pub through: String,
    /// 1 for a direct user.
    pub depth: usize,
}

/// For an object that starts on a cache line.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct CacheReport {
    /// Lines with more than one atomic or lock. A heuristic tells those by their type's name.
    pub shared: Vec<SharedLine>,
    /// Members that would fit on one line, and lie on two.
    pub straddling: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct SharedLine {
    pub line: u64,
    pub members: Vec<String>,
}
