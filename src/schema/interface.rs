//! What a program that is linked to a library depends on.

use serde::{Deserialize, Serialize};

use super::entry::TypeEntry;
use super::is_default;
use super::lookup::EnumValue;
use super::meaning::Meaning;

/// The exports of the linked inputs of one target.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Interface {
    pub target: String,
    /// The names by which ELF programs ask for the libraries.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sonames: Vec<String>,
    pub exports: Vec<ExportEntry>,
    /// The types that the exports lead to. A baseline leaves out those that are among its own `types`.
    pub types: Vec<TypeEntry>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct ExportEntry {
    /// As the source spells it, with its scopes.
    pub name: String,
    /// The name that the linker knows.
    pub symbol: String,
    /// Its ELF symbol version.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    /// The version is kept for old programs, and a new link does not choose it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub old_version: bool,
    /// Null where neither the export table nor the debug info says.
    pub kind: Option<ExportKind>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub role: ExportRole,
    /// A variable's bytes, where the export table has them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub size: Option<u64>,
    /// The class that it is a member of.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub class: Option<String>,
    /// The function takes `this`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub takes_this: bool,
    /// The debug format's number for its calling convention.
    #[serde(default, skip_serializing_if = "is_default")]
    pub convention: u8,
    /// Its type, unless the debug info lacks it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub meaning: Option<Meaning>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum ExportKind {
    Function,
    Variable,
    ThreadLocal,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum ExportRole {
    /// Programs link to it.
    #[default]
    Definition,
    /// Programs link to it, and the compiler made it: a vtable or type information.
    Generated,
    /// A program that uses it has a copy of its own, as of an inline function.
    Copy,
    /// An instance of one of the library's templates. A program has a copy of its own, unless a
    /// header declares the instance `extern`.
    Instance,
}

/// What the gates compare about a type, beyond its layout.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Contract {
    /// `data_size`, where it rests on no assumption.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub data_size: Option<u64>,
    /// For a Rust enum: the tag's value for each variant that has one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<EnumValue>,
    /// An export leads to it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub reached: bool,
    /// For a reached Rust type: rustc reordered it, or it holds a type such as `Vec`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub rust_only: bool,
    /// For a reached type: how a function takes it by value.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub passed: Option<String>,
    /// For a reached type: how a function returns it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub returned: Option<String>,
}
