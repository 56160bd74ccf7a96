//! What the user asked about.

use super::counts::Counts;
use super::lookup::UnknownType;
use super::what_if::{WhatIf, WhatIfError};
use crate::abi::Target;
use crate::model::limits;
use crate::schema::{AllocatorKind, Selection};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Audit,
    Show,
    List,
    Verify,
    Suggest,
    Predict,
    Heap,
    /// Bare layouts, for a baseline or a diff.
    Compare,
}

impl Purpose {
    pub(super) fn gives_advice(self) -> bool {
        !matches!(self, Self::Predict | Self::Compare)
    }
}

#[derive(Clone, Debug)]
pub struct Query {
    pub purpose: Purpose,
    pub all: bool,
    pub types: Vec<String>,
    pub paths: Vec<String>,
    /// Patterns of type names or source paths to leave out.
    pub excluded: Vec<String>,
    pub top: Option<usize>,
    /// Without `top`: how many edits of each kind the report has room for.
    pub screenful: Option<usize>,
    pub counts: Option<Counts>,
    /// In place of the one that the binary shows.
    pub allocator: Option<AllocatorKind>,
    pub what_ifs: Vec<WhatIf>,
    /// Patterns of the types that get no advice.
    pub kept: Vec<String>,
    pub cache_line: u64,
    /// Other targets that an advised order must suit.
    pub targets: Vec<&'static Target>,
    /// Types without waste are listed too.
    pub lists_tight: bool,
    pub lists_users: bool,
    pub reports_cache: bool,
    pub show: ShowOptions,
    /// What a saved census found, by each type's name and size.
    pub census: super::SavedCensus,
    pub list: ListOptions,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct ShowOptions {
    /// How many levels of named members are opened.
    pub expand: usize,
    /// The byte whose members are asked for.
    pub at: Option<u64>,
    pub is_hex: bool,
}

#[derive(Clone, Debug, Default)]
pub struct ListOptions {
    pub sort: SortKey,
    pub min_size: u64,
    pub contains: Option<String>,
    pub points_to: Option<String>,
    pub member: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, clap::ValueEnum)]
pub enum SortKey {
    #[default]
    Size,
    Padding,
    Holes,
    Saves,
    Name,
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
    #[error("no type in it has any of the names in {path}, such as `{}`\n{}", first.pattern, first.hint())]
    NothingCounted { path: String, first: UnknownType },
}

impl Query {
    pub fn new(purpose: Purpose) -> Self {
        Self {
            purpose,
            all: false,
            types: Vec::new(),
            paths: Vec::new(),
            excluded: Vec::new(),
            top: None,
            screenful: None,
            counts: None,
            allocator: None,
            what_ifs: Vec::new(),
            kept: Vec::new(),
            cache_line: 64,
            targets: Vec::new(),
            lists_tight: false,
            lists_users: false,
            reports_cache: false,
            show: ShowOptions::default(),
            census: Default::default(),
            list: ListOptions::default(),
        }
    }

    pub fn selection(&self) -> Selection {
        Selection {
            all: self.all,
            baseline: self.purpose == Purpose::Compare,
            closures: false,
            predicted: false,
            types: self.types.clone(),
            paths: self.paths.clone(),
            excluded: self.excluded.clone(),
            top: self.top,
        }
    }
}
