//! What the user asked about, and which types that covers.

use foldhash::{HashMap, HashSet};

use super::{Counts, Scan, Tier, TypeRef, UnknownType, path_matcher};
use crate::abi::Target;
use crate::model::RecordId;
use crate::schema::{Origin, Selection, Status};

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

type CountsByAnalysis = Vec<HashMap<RecordId, u64>>;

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

    /// The last tier that is listed.
    pub(super) fn least_interesting(&self) -> Tier {
        match self.purpose {
            _ if self.all || self.lists_tight || self.reports_cache || !self.types.is_empty() => {
                Tier::Tight
            }
            Purpose::Audit => Tier::Padded,
            Purpose::Suggest => Tier::HasFix,
            _ => Tier::Tight,
        }
    }

    /// The types that pass the filters, and how many more were folded away as not the user's.
    pub(super) fn scope(
        &self,
        scan: &Scan,
        warnings: &mut Vec<String>,
    ) -> Result<(Vec<TypeRef>, usize), QueryError> {
        let is_own = |at: &TypeRef| self.all || scan.origin(*at) == Origin::User;
        let mut scope: Vec<TypeRef> = Vec::new();
        if self.types.is_empty() {
            scope.extend(scan.types());
        } else {
            let (names, mut seen) = (scan.names(), HashSet::default());
            for pattern in &self.types {
                let found = names.find(pattern)?;
                let has_own = found.iter().any(is_own);
                scope.extend(
                    found.into_iter().filter(|at| (is_own(at) || !has_own) && seen.insert(*at)),
                );
            }
        }
        let file = |at: &TypeRef| scan.record(*at).source.as_ref().map(|source| &*source.file);
        let matchers: Vec<_> = self.paths.iter().map(|pattern| path_matcher(pattern)).collect();
        for (pattern, matches) in self.paths.iter().zip(&matchers) {
            if !scope.iter().filter_map(file).any(matches) {
                return Err(QueryError::UnknownPath(pattern.clone()));
            }
        }
        scope.retain(|at| {
            matchers.is_empty() || file(at).is_some_and(|file| matchers.iter().any(|it| it(file)))
        });
        if !self.excluded.is_empty() {
            let names = scan.names();
            let named: HashSet<TypeRef> =
                self.excluded.iter().flat_map(|it| names.find(it).unwrap_or_default()).collect();
            let paths: Vec<_> = self
                .excluded
                .iter()
                .filter(|it| it.contains(['/', '.']))
                .map(|it| path_matcher(it))
                .collect();
            scope.retain(|at| {
                !named.contains(at) && !file(at).is_some_and(|file| paths.iter().any(|it| it(file)))
            });
        }
        let before = scope.len();
        if !scope.iter().any(is_own) {
            let is_unasked = self.types.is_empty() && self.paths.is_empty() && before > 0;
            warnings.extend(is_unasked.then(|| {
                "every type here looks like a system's, so none is folded away".to_owned()
            }));
        } else if self.types.is_empty() {
            // A mismatch is never folded out of `verify`.
            let status = |at: &TypeRef| scan.analyses[at.analysis].verified.status(at.id);
            scope.retain(|at| {
                is_own(at) || (self.purpose == Purpose::Verify && status(at) == Status::Mismatch)
            });
        }
        let folded = before - scope.len();
        Ok((scope, folded))
    }

    pub(super) fn counted(
        &self,
        scan: &Scan,
        warnings: &mut Vec<String>,
    ) -> Result<Option<CountsByAnalysis>, QueryError> {
        let Some(counts) = &self.counts else { return Ok(None) };
        let (names, path) = (scan.names(), counts.path.display().to_string());
        let (mut objects, mut unknown) =
            (vec![HashMap::default(); scan.analyses.len()], Vec::new());
        for (name, count) in &counts.rows {
            let found = names.find(name).unwrap_or_else(|error| {
                unknown.push(error);
                Vec::new()
            });
            if found.iter().any(|&at| scan.record(at).name != scan.record(found[0]).name) {
                warnings.push(format!(
                    "{path}: `{name}` matches {} types, and counts for each",
                    found.len()
                ));
            }
            for at in found {
                let total: &mut u64 = objects[at.analysis].entry(at.id).or_default();
                *total = total.saturating_add(*count);
            }
        }
        if unknown.len() == counts.rows.len() {
            return Err(QueryError::NothingCounted { path, first: unknown.swap_remove(0) });
        }
        let uncounted = counts.titles.iter().filter(|title| names.find(title).is_ok());
        warnings.extend(
            uncounted.map(|it| {
                format!("{path}: `{it}` has no count, so its row is taken for a heading")
            }),
        );
        let near = |it: &UnknownType| {
            it.near.first().map(|near| format!(" (did you mean {near}?)")).unwrap_or_default()
        };
        warnings.extend(
            unknown
                .iter()
                .map(|it| format!("{path}: no type is named `{}`{}", it.pattern, near(it))),
        );
        Ok(Some(objects))
    }
}
