//! A binary's static data: its sections, the variables in them, and how both change between builds.

use serde::{Deserialize, Serialize};

use super::is_default;
use super::source::SourceEntry;

/// The static data of all the inputs. A thread-local counts once, as for one thread.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct StaticTotals {
    /// All data sections, and the variables that lie among code.
    pub bytes: u64,
    /// The data that can be written, and so needs RAM.
    pub ram_bytes: u64,
    /// The data that the file stores, and so needs flash: constants and initial values.
    pub file_bytes: u64,
    /// What else the file stores to be loaded: code, and tables for the loader and the unwinder.
    pub code_bytes: u64,
    /// Padding inside variables, at any depth.
    pub padding_bytes: u64,
    /// What the advised orders free together.
    pub saves_bytes: u64,
    /// The part of `saves_bytes` that needs an order with a risk of `false_sharing`,
    /// `common_header`, `twin` or `public`.
    pub risky_bytes: u64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Statics {
    /// In the order of the file.
    pub sections: Vec<SectionEntry>,
    /// Largest first.
    pub variables: Vec<VariableEntry>,
}

/// `variable_bytes`, `gap_bytes` and `unknown_bytes` add up to `size`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct SectionEntry {
    pub name: String,
    pub address: u64,
    pub size: u64,
    pub writable: bool,
    /// The file stores some of its bytes.
    pub in_file: bool,
    /// How many bytes the file stores. The rest start as zeros.
    pub file_bytes: u64,
    /// It is listed for the variables in it. Its code counts as unknown.
    #[serde(default, skip_serializing_if = "is_default")]
    pub executable: bool,
    /// Each thread has a copy.
    #[serde(default, skip_serializing_if = "is_default")]
    pub thread_local: bool,
    pub variable_bytes: u64,
    /// Bytes that only align a variable, or the end of the section.
    pub gap_bytes: u64,
    /// Bytes that no variable or symbol covers, such as string literals, tables and stacks.
    pub unknown_bytes: u64,
    /// The padding inside its variables.
    pub padding_bytes: u64,
    /// What the advised orders free in its variables.
    pub saves_bytes: u64,
    /// With several inputs: the position of the one that has it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub input: Option<usize>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct VariableEntry {
    /// Qualified. A function's static is `function::name`.
    pub name: String,
    /// Other variables and symbols that the linker put in the same bytes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub aliases: Vec<String>,
    pub section: String,
    /// For a thread-local, this is the address of its initial value.
    pub address: u64,
    pub size: u64,
    /// Neither a type nor a symbol gives its size, so it is taken to reach the next symbol.
    #[serde(default, skip_serializing_if = "is_default")]
    pub size_estimated: bool,
    /// Null for a symbol with no debug info.
    #[serde(rename = "type")]
    pub type_name: Option<String>,
    /// The record that it is, or is an array of.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub holds: Option<String>,
    /// Padding at any depth, in all its elements.
    pub padding_bytes: u64,
    /// What the advised orders free in it.
    pub saves_bytes: u64,
    pub source: Option<SourceEntry>,
    /// With several inputs: the position of the one that has it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub input: Option<usize>,
}

/// The sections and variables whose sizes differ between two binaries, largest growth first.
#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct StaticChanges {
    pub sections: Vec<SizeChange>,
    pub variables: Vec<SizeChange>,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct SizeChange {
    pub name: String,
    /// For a variable: its section, on the new side if it is there.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub section: Option<String>,
    /// Bytes. Null on the side that lacks it.
    pub old_size: Option<u64>,
    pub new_size: Option<u64>,
}

impl SizeChange {
    pub fn growth(&self) -> i128 {
        i128::from(self.new_size.unwrap_or(0)) - i128::from(self.old_size.unwrap_or(0))
    }
}
