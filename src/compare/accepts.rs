//! The failures that the config file accepts, and the entries there that accept nothing.

use std::cell::Cell;

use foldhash::HashSet;

use super::build::Binaries;
use super::settings::Accepted;
use super::snapshot::Snapshot;
use crate::query::{Names, UnknownType};
use crate::schema::{Gate, Violation};

pub struct Accepts<'a> {
    build: &'a Binaries<'a>,
    entries: Vec<Entry<'a>>,
}

struct Entry<'a> {
    accepted: &'a Accepted,
    /// The full names that its pattern matches.
    names: Result<HashSet<String>, UnknownType>,
    /// Some failure was about one of its types, whether or not that kept within the size limit.
    is_used: Cell<bool>,
}

impl<'a> Accepts<'a> {
    /// A pattern may name a type that only the baseline still has.
    pub fn new(build: &'a Binaries<'a>, baseline: Option<&Snapshot>, list: &'a [Accepted]) -> Self {
        let saved = baseline.iter().filter(|_| !list.is_empty()).flat_map(|side| &side.types);
        let saved = Names::new(saved.map(|entry| (&*entry.name, &*entry.name, &entry.aliases[..])));
        let entry = |accepted: &'a Accepted| {
            let found = match (build.names(&accepted.pattern), saved.find(&accepted.pattern)) {
                (Ok(present), Ok(saved)) => Ok([present, saved].concat()),
                (present, saved) => saved.or(present),
            };
            let names = found.map(|names| names.into_iter().map(str::to_owned).collect());
            Entry { accepted, names, is_used: Cell::new(false) }
        };
        Self { build, entries: list.iter().map(entry).collect() }
    }

    /// The entries about this gate and one type. `names` are the type's old and new names.
    fn about(&self, gate: Gate, names: &[&str]) -> Vec<&'a Accepted> {
        let is_about = |entry: &&Entry| {
            let is_named = |known: &HashSet<String>| names.iter().any(|&name| known.contains(name));
            entry.accepted.gate.is_none_or(|only| only == gate)
                && entry.names.as_ref().is_ok_and(is_named)
        };
        let mut found = Vec::new();
        for entry in self.entries.iter().filter(is_about) {
            entry.is_used.set(true);
            found.push(entry.accepted);
        }
        found
    }

    /// Why a type with these names may fail this gate, if it may.
    pub fn reason(&self, gate: Gate, names: &[&str]) -> Option<String> {
        let fits = |limit| names.iter().all(|name| self.build.size_of(name) <= Some(limit));
        let mut entries = self.about(gate, names).into_iter();
        Some(entries.find(|accepted| accepted.max_size.is_none_or(fits))?.reason.clone())
    }

    /// Accepts a violation if its type is accepted, or says which limit it has outgrown.
    pub fn judge(&self, mut violation: Violation) -> Violation {
        let names = [&violation.name, &violation.renamed_from, &violation.renamed_to];
        let names: Vec<&str> = names.into_iter().filter_map(Option::as_deref).collect();
        violation.accepted = self.reason(violation.gate, &names);
        let entries = self.about(violation.gate, &names).into_iter();
        if violation.accepted.is_none()
            && let Some(limit) = entries.filter_map(|accepted| accepted.max_size).max()
        {
            violation.detail += &format!(" (accepted only up to {limit} bytes)");
        }
        violation
    }

    /// One for each entry that accepts nothing, now that `gates` have been checked.
    pub fn warnings(&self, gates: &[Gate]) -> impl Iterator<Item = String> {
        self.entries.iter().filter_map(|Entry { accepted, names, is_used }| {
            let problem = match (names, accepted.gate) {
                (Err(unknown), _) => format!("no type matches it. {}", unknown.hint()),
                _ if is_used.get() => return None,
                (_, Some(gate)) if !gates.contains(&gate) => return None,
                (_, Some(gate)) => format!("it passes {}. Remove its [[accept]].", gate.name()),
                (_, None) => "it fails no gate. Remove its [[accept]].".to_owned(),
            };
            Some(format!("`{}` is accepted, but {problem}", accepted.pattern))
        })
    }
}
