//! The options that several commands share, and the ways in which a query can fail.

use super::counts::Counts;
use super::heap::SavedCensus;
use super::lookup::UnknownType;
use super::selection::Filter;
use super::what_if::WhatIfError;
use crate::abi::Target;
use crate::model::limits;
use crate::schema::AllocatorKind;

/// Which types a command lists, and what it says about each of them.
#[derive(Clone, Debug, Default)]
pub struct Query {
    pub filter: Filter,
    pub top: Option<usize>,
    /// For a report that people read: how many rows it has room for, unless `top` is given.
    pub screenful: Option<usize>,
    /// Types without waste are listed too.
    pub lists_tight: bool,
    pub lists_users: bool,
    /// An audit also lists the static data, for the page to draw.
    pub lists_variables: bool,
    pub reports_cache: bool,
    /// Each change comes with the whole type on both sides, for the page to draw.
    pub draws_changes: bool,
    pub advice: AdviceOptions,
}

#[derive(Clone, Debug)]
pub struct AdviceOptions {
    pub counts: Option<Counts>,
    /// Overrides the allocator that the binary shows.
    pub allocator: Option<AllocatorKind>,
    /// Patterns of the types that get no advice.
    pub kept: Vec<String>,
    /// Other targets that an advised order must suit.
    pub targets: Vec<&'static Target>,
    pub cache_line: u64,
}

impl Default for AdviceOptions {
    fn default() -> Self {
        Self { counts: None, allocator: None, kept: vec![], targets: vec![], cache_line: 64 }
    }
}

#[derive(Clone, Debug, Default)]
pub struct ShowOptions {
    /// How many levels of named members are opened.
    pub expand: usize,
    /// The byte whose members are asked for.
    pub at: Option<u64>,
    pub is_hex: bool,
    pub census: SavedCensus,
}

#[derive(Debug, thiserror::Error)]
pub enum QueryError {
    #[error(transparent)]
    UnknownType(#[from] UnknownType),
    #[error(transparent)]
    WhatIf(#[from] WhatIfError),
    #[error(
        "no type is declared in a file that matches `{0}`\nList the types and their files with --all."
    )]
    UnknownPath(String),
    #[error(
        "--at {byte} lies past the end of {name}, which has {size} bytes\nGive an offset in bytes from the start of the type."
    )]
    PastTheEnd { byte: u64, name: String, size: u64 },
    #[error("{0} has more than {limit} parts when it is expanded, which is the limit\nOpen fewer levels, as with --expand=2.", limit = limits::PARTS)]
    TooManyParts(String),
    #[error(
        "it has no sections whose data padscan can list\nPass a linked binary or one object file, and not an archive or raw BTF."
    )]
    NoSections,
    #[error("it has no data section named `{name}`\nIts data sections are: {known}.")]
    UnknownSection { name: String, known: String },
    #[error(
        "no variable is declared in a file that matches `{0}`\nList the variables and their files without --path."
    )]
    NoVariableIn(String),
    #[error("no type in it has any of the names in {path}, such as `{}`\n{}", first.pattern, first.hint())]
    NothingCounted { path: String, first: UnknownType },
}

impl Query {
    /// Asks about every type, including the system's and those without waste.
    pub fn everything() -> Self {
        Self { filter: Filter { all: true, ..Filter::default() }, ..Self::default() }
    }
}
