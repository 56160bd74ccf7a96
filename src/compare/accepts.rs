//! The failures that the config file accepts, and the entries there that accept nothing.

use std::cell::Cell;
use std::slice::from_ref;

use foldhash::{HashMap, HashSet};

use super::build::Binaries;
use super::settings::Accepted;
use super::snapshot::Snapshot;
use crate::query::{Names, UnknownType};
use crate::schema::{Change, Gate, Violation};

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
    /// A pattern may name a type that only one of the `older` sides still has, or an export of theirs.
    pub fn new(build: &'a Binaries<'a>, older: &[&Snapshot], list: &'a [Accepted]) -> Self {
        let older = older.iter().filter(|_| !list.is_empty());
        let interfaces = older.clone().flat_map(|side| side.interfaces.iter().flatten());
        let types = older
            .clone()
            .flat_map(|side| &side.types)
            .chain(interfaces.clone().flat_map(|one| &one.types));
        let types = types.map(|entry| (&*entry.name, &*entry.name, &entry.aliases[..]));
        let enums =
            older.flat_map(|side| &side.enums).map(|entry| (entry.key(), entry.key(), &[][..]));
        let saved = Names::new(types.chain(enums));
        let exports = interfaces.flat_map(|interface| &interface.exports);
        let exports = Names::new(
            exports.map(|export| (&*export.symbol, &*export.name, from_ref(&export.symbol))),
        );
        let entry = |accepted: &'a Accepted| {
            let pattern = &accepted.pattern;
            let searches = [exports.find(pattern), saved.find(pattern), build.names(pattern)];
            let found = searches.into_iter().reduce(|one, other| match (one, other) {
                (Ok(one), Ok(other)) => Ok([one, other].concat()),
                (one, other) => one.or(other),
            });
            let found = found.unwrap_or(Ok(Vec::new()));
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

    /// A containing type is accepted too if, for the same gate, all the causes of its change are.
    pub fn judge_with_causes(
        &self,
        violation: Violation,
        changes: &HashMap<&str, &Change>,
    ) -> Violation {
        let mut violation = self.judge(violation);
        let reason_for = |cause: &String| {
            let old_name = changes.get(&**cause).and_then(|change| change.renamed_from.as_deref());
            self.reason(violation.gate, &[cause, old_name.unwrap_or(cause)])
        };
        if violation.accepted.is_none() {
            let reasons: Option<Vec<String>> = violation.caused_by.iter().map(reason_for).collect();
            violation.accepted = reasons.and_then(|reasons| reasons.into_iter().next());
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
                (_, Some(gate)) => format!("it passes {gate}. Remove its [[accept]]."),
                (_, None) => "it fails no gate. Remove its [[accept]].".to_owned(),
            };
            Some(format!("`{}` is accepted, but {problem}", accepted.pattern))
        })
    }
}
