//! What the user asked about.

use super::counts::Counts;
use super::lookup::UnknownType;
use crate::abi::Target;
use crate::schema::Selection;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Audit,
    Show,
    Verify,
    Suggest,
    Predict,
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
    pub cache_line: u64,
    /// Other targets that an advised order must suit.
    pub targets: Vec<&'static Target>,
    /// Types without waste are listed too.
    pub lists_tight: bool,
    pub lists_users: bool,
    pub reports_cache: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum QueryError {
    #[error(transparent)]
    UnknownType(#[from] UnknownType),
    #[error(
        "no type is declared in a file that matches `{0}`\nList the types and their files with --all."
    )]
    UnknownPath(String),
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
            cache_line: 64,
            targets: Vec::new(),
            lists_tight: false,
            lists_users: false,
            reports_cache: false,
        }
    }

    pub fn selection(&self) -> Selection {
        Selection {
            all: self.all,
            baseline: self.purpose == Purpose::Compare,
            predicted: false,
            types: self.types.clone(),
            paths: self.paths.clone(),
            excluded: self.excluded.clone(),
            top: self.top,
        }
    }
}
