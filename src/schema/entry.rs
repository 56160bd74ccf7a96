//! What is found out about one type.

use serde::{Deserialize, Serialize};

use super::advice::{Advice, Fix, NoAdvice};
use super::advice_future::Future;
use super::advice_weight::{Allocation, Usage};
use super::interface::Contract;
use super::is_default;
use super::layout::{Bits, Hole, Part, Slot, TailReuse};
use super::lookup::MemberAt;
use super::meaning::Meaning;
use super::source::SourceEntry;
use super::verdict::{Assumption, Verdict};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct TypeEntry {
    /// Qualified, with its template arguments.
    pub name: String,
    /// Where other types have the same name: what tells this one from them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    /// The typedefs that name it.
    #[serde(default)]
    pub aliases: Vec<String>,
    pub kind: TypeKind,
    pub target: String,
    #[serde(default)]
    pub language: Language,
    #[serde(default)]
    pub origin: Origin,
    /// In a baseline: an export leads to it, or it is in an installed or `uapi` header.
    #[serde(default, skip_serializing_if = "is_default")]
    pub public: bool,
    pub source: Option<SourceEntry>,
    /// Bytes.
    pub size: u64,
    pub align: Option<u32>,
    /// The byte at which a derived class may start.
    pub data_size: Option<u64>,
    /// In a baseline.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub contract: Option<Contract>,
    /// The complete object.
    pub parts: Vec<Part>,
    /// The gaps between `parts`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub holes: Vec<Hole>,
    pub bits: Bits,
    /// The primary virtual function table.
    #[serde(default)]
    pub vtable: Vec<Slot>,
    /// The table of each vptr and vbptr, where the rules can derive them. A baseline has none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub vtables: Vec<super::Vtable>,
    #[serde(default)]
    pub tail_reuse: Vec<TailReuse>,
    pub verdict: Verdict,
    /// A smaller size that reordering this type alone reaches.
    pub advice: Option<Advice>,
    /// Why `advice` is null. A baseline and a prediction do not say.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub no_advice: Option<NoAdvice>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub allocation: Option<Allocation>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub usage: Option<Usage>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub future: Option<Future>,
    /// Other edits that save bytes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fixes: Vec<Fix>,
    /// In a prediction: the unrecorded facts that it rests on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub assumes: Option<Vec<Assumption>>,
    /// Live objects from `--counts`, or else objects in global variables.
    #[serde(default, skip_serializing_if = "is_default")]
    pub objects: u64,
    /// From `heap`, or from its report given as `--counts`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub live: Option<super::Live>,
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
    /// With `--at`: the innermost members that cover that byte. None does for padding.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub at: Option<Vec<MemberAt>>,
    /// From `list`: the members and bases through which it passes the filters.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub through: Vec<String>,
    /// What else explains its layout.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}

impl TypeEntry {
    pub fn file(&self) -> Option<&str> {
        Some(&self.source.as_ref()?.file)
    }

    pub fn is_reached(&self) -> bool {
        self.contract.as_ref().is_some_and(|contract| contract.reached)
    }

    /// The meanings of its own members and of its virtual functions.
    pub fn meanings(&self) -> Vec<&Meaning> {
        let mut found: Vec<_> = self.vtable.iter().flat_map(|slot| &slot.meaning).collect();
        let mut parts: Vec<&Part> = self.parts.iter().collect();
        while let Some(part) = parts.pop() {
            found.extend(&part.meaning);
            parts.extend(part.children());
        }
        found
    }

    /// Whether its totals rest on counts from the user or a census, and not on global variables.
    pub fn is_counted(&self) -> bool {
        self.allocation.is_some_and(|cost| cost.total_bytes.is_some())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum TypeKind {
    Struct,
    Class,
    Union,
    /// A Rust enum with data.
    Enum,
}

impl TypeKind {
    /// Whether its members are alternatives, which all start at its beginning.
    pub fn is_layered(self) -> bool {
        matches!(self, Self::Union | Self::Enum)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Language {
    C,
    #[serde(rename = "c++")]
    Cpp,
    Rust,
    Go,
    #[default]
    #[serde(other)]
    Other,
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
