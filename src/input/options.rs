//! What the user says about where debug info is, and which of it to read.

use std::path::PathBuf;

use serde::{Serialize, Serializer};

use super::progress::Progress;
use crate::abi::Target;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, clap::ValueEnum)]
pub enum ChosenFormat {
    Dwarf,
    Btf,
}

/// Which enums and typedefs to read, beyond those that an audit needs.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub enum Declarations {
    #[default]
    None,
    /// At least the enums and typedefs that have one of these identifiers, given in lower case, and
    /// the ones that they refer to.
    Named(Vec<String>),
    /// All of them.
    All,
}

/// Which variables with static storage to read and to place in their sections.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub enum Statics {
    #[default]
    None,
    /// Only what the totals need: the variables that hold records, without their sources.
    Totals,
    All,
}

/// Every field is a part of the cache's key.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Options {
    pub debug_files: Vec<PathBuf>,
    pub debug_dirs: Vec<PathBuf>,
    /// Which slice of a universal Mach-O file to read.
    pub arch: Option<String>,
    /// Which debug info to read, where a file has both kinds.
    pub format: Option<ChosenFormat>,
    /// Set if missing debug info may be fetched from a server. The downloaded bytes are counted
    /// here.
    #[serde(serialize_with = "is_set")]
    pub download: Option<Progress>,
    /// The target of raw BTF, which names none.
    pub target: Option<&'static Target>,
    /// There is more than one input, so a `--debug-file` may be meant for another.
    pub has_other_inputs: bool,
    pub declarations: Declarations,
    /// List the identifiers of the enums and typedefs, whether or not they are read.
    pub lists_declarations: bool,
    pub statics: Statics,
    /// A file whose debug info describes no record is no error.
    pub needs_no_records: bool,
    /// Read the export table, the type of each export and every enum, as the gates need.
    pub reads_interface: bool,
    /// Read the binary's vtables whole, to check them against the rules.
    pub reads_vtables: bool,
}

impl Options {
    /// Whether a `--debug-file` was given that can only be meant for this input.
    pub(super) fn names_the_debug_file(&self) -> bool {
        !self.debug_files.is_empty() && !self.has_other_inputs
    }
}

fn is_set<S: Serializer>(option: &Option<Progress>, serializer: S) -> Result<S::Ok, S::Error> {
    option.is_some().serialize(serializer)
}
