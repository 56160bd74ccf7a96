//! Which types a query is about. Binaries and saved reports go through the same filters.

use std::cell::LazyCell;
use std::hash::Hash;

use foldhash::HashSet;

use super::lookup::{Names, identifier_of, path_matcher};
use super::options::QueryError;
use crate::schema::{Selection, TypeEntry};

/// The flags that select types, which are also the `[filter]` table of `padscan.toml`.
#[derive(Clone, Debug, Default, clap::Args, serde::Deserialize)]
#[command(next_help_heading = "Selection")]
#[serde(default, deny_unknown_fields)]
pub struct Filter {
    /// Include system and standard-library types, and those without waste
    #[arg(long)]
    #[serde(skip)]
    pub all: bool,
    /// Only types with this name or typedef; * and ? are wildcards
    #[arg(long = "type", value_name = "PATTERN")]
    pub types: Vec<String>,
    /// Only types declared in a file whose path matches
    #[arg(long = "path", value_name = "PATTERN")]
    pub paths: Vec<String>,
    /// Leave out types whose name or path matches
    #[arg(long, value_name = "PATTERN")]
    pub exclude: Vec<String>,
}

/// What the filters need to know of a type. Candidates with one key stand or fall together.
pub struct Selectable<'a, K> {
    pub key: K,
    pub name: &'a str,
    pub aliases: &'a [String],
    pub file: Option<&'a str>,
    /// It is the user's, and neither the system's nor the compiler's.
    pub is_own: bool,
}

impl<'a> Selectable<'a, &'a str> {
    /// An entry of a report, whose key is its name.
    pub fn of(entry: &'a TypeEntry, is_own: bool) -> Self {
        let file = entry.source.as_ref().map(|source| source.file.as_str());
        Self { key: &entry.name, name: &entry.name, aliases: &entry.aliases, file, is_own }
    }
}

pub struct Selected<K> {
    /// In the order of the `--type` patterns, or else in the order of the candidates.
    pub kept: Vec<K>,
    /// The types that pass the filters, and are left out for not being the user's.
    pub folded: Vec<K>,
    pub warnings: Vec<String>,
}

impl Filter {
    /// Whether the user asked for particular types, by name or by path.
    pub fn names_types(&self) -> bool {
        !self.types.is_empty() || !self.paths.is_empty()
    }

    /// The filters as a report records them.
    pub fn selection(&self, top: Option<usize>) -> Selection {
        let Self { all, types, paths, exclude: excluded } = self.clone();
        Selection { all, types, paths, excluded, top, ..Selection::default() }
    }

    /// The identifier that a type must have to match each of `types`. None if one has wildcards.
    pub fn identifiers(&self) -> Option<Vec<String>> {
        self.types.iter().map(|pattern| identifier_of(pattern)).collect()
    }

    /// Applies `--type`, `--path`, `--exclude` and `--all`.
    pub fn select<K: Copy + Ord + Hash + Sync>(
        &self,
        candidates: &[Selectable<K>],
    ) -> Result<Selected<K>, QueryError> {
        let names = LazyCell::new(|| {
            Names::new(candidates.iter().map(|one| (one.key, one.name, one.aliases)))
        });
        let own = candidates.iter().filter(|candidate| self.all || candidate.is_own);
        let own: HashSet<K> = own.map(|candidate| candidate.key).collect();

        let mut kept: Vec<K> = Vec::new();
        if self.types.is_empty() {
            kept.extend(candidates.iter().map(|candidate| candidate.key));
        }
        let mut seen = HashSet::default();
        for pattern in &self.types {
            let mut found = names.find(pattern)?;
            if found.iter().any(|key| own.contains(key)) {
                found.retain(|key| own.contains(key));
            }
            kept.extend(found.into_iter().filter(|&key| seen.insert(key)));
        }
        self.keep_in_paths(candidates, &mut kept)?;

        let mut excluded = HashSet::default();
        for pattern in &self.exclude {
            excluded.extend(names.find(pattern).unwrap_or_default());
            if pattern.contains(['/', '.']) {
                excluded.extend(declared_in(candidates, pattern));
            }
        }
        kept.retain(|key| !excluded.contains(key));

        let has_own = kept.iter().any(|key| own.contains(key));
        let (mut folded, mut warnings) = (Vec::new(), Vec::new());
        if has_own && self.types.is_empty() {
            (kept, folded) = kept.into_iter().partition(|key| own.contains(key));
        } else if !has_own && !self.names_types() && !kept.is_empty() {
            warnings.push("every type here looks like a system's, so none is folded away".into());
        }
        Ok(Selected { kept, folded, warnings })
    }

    fn keep_in_paths<K: Copy + Eq + Hash>(
        &self,
        candidates: &[Selectable<K>],
        kept: &mut Vec<K>,
    ) -> Result<(), QueryError> {
        let Some(first) = self.paths.first() else { return Ok(()) };
        let mut placed = HashSet::default();
        for pattern in &self.paths {
            let found = declared_in(candidates, pattern);
            if found.is_empty() {
                return Err(QueryError::UnknownPath(pattern.clone()));
            }
            placed.extend(found);
        }
        kept.retain(|key| placed.contains(key));
        if kept.is_empty() {
            return Err(QueryError::UnknownPath(first.clone()));
        }
        Ok(())
    }
}

fn declared_in<K: Copy>(candidates: &[Selectable<K>], pattern: &str) -> Vec<K> {
    let matches = path_matcher(pattern);
    let found = candidates.iter().filter(|candidate| candidate.file.is_some_and(&matches));
    found.map(|candidate| candidate.key).collect()
}
