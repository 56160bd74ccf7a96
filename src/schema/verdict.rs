//! Whether the rules reproduce a type.

use serde::{Deserialize, Serialize};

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
    /// The search for a source that explains it ran out of work.
    Undecided,
    /// No source explains it, or its vtables are not those that the rules give.
    Mismatch,
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Self::Match => "match",
            Self::Assumed => "assumed",
            Self::Unpredicted => "unpredicted",
            Self::Incomplete => "incomplete",
            Self::Undecided => "undecided",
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
    /// From `verify`, for a class that has a vptr or a vbptr.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub vtables: Option<VtableStatus>,
    /// Where its tables first differ from those that the rules give.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub vtable_difference: Option<String>,
}

/// Whether the rules reproduce a class's vtables and vbtables.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum VtableStatus {
    /// They give the tables in the binary.
    Match,
    /// They give the slots that the debug info states. The binary's tables were not found.
    SlotsMatch,
    /// The layout of the class, or of a class that one of its functions returns, is not known.
    NotDerived,
    Mismatch,
}

/// What an assumption is about. Reports list the kinds in this order, which is that of their names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AssumptionKind {
    Aligned,
    /// In a prediction: the build for the target has this layout flag too.
    CompilerFlag,
    EmptyBases,
    /// In a prediction: the compiler chooses an enum's size, and in the usual way.
    EnumSize,
    GccStruct,
    /// In a prediction: the target's library declares a type as this one does.
    LibraryType,
    MsStruct,
    NoUniqueAddress,
    NonPod,
    Packed,
    Pod,
    Ptr32,
    ReprC,
    /// In a prediction: a `long` among a template's arguments was not written as a typedef.
    TemplateLong,
    UnnamedBitField,
    Vtordisp,
    /// A kind that a later padscan wrote into a baseline.
    #[serde(other)]
    Other,
}

impl PartialEq<AssumptionKind> for String {
    fn eq(&self, kind: &AssumptionKind) -> bool {
        kind.to_string().as_str() == self.as_str()
    }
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

impl Assumption {
    pub fn new(kind: AssumptionKind, subject: String, detail: String) -> Self {
        Self { kind: kind.to_string(), subject, detail }
    }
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
    pub unit: Unit,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Unit {
    Bits,
    #[default]
    Bytes,
}
