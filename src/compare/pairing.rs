//! Decides which old type is which new one.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;

use super::differ::Differ;
use crate::model::names;
use crate::schema::TypeEntry;

/// Every type of each side, once.
pub struct Pairs<'a> {
    /// The old type, and the new one.
    pub both: Vec<[&'a TypeEntry; 2]>,
    /// The types of each side that have no partner.
    pub old: Vec<&'a TypeEntry>,
    pub new: Vec<&'a TypeEntry>,
}

pub fn pairs<'a>(old: &'a [TypeEntry], new: &'a [TypeEntry], differ: &Differ) -> Pairs<'a> {
    // Where each side has one target, they are compared even if it is not the same one.
    let has_several_targets =
        [old, new].iter().any(|side| side.iter().any(|entry| entry.target != side[0].target));
    let target = |entry: &'a TypeEntry| if has_several_targets { &*entry.target } else { "" };
    let by_name = |entry: &'a TypeEntry| (names::canonical(&entry.name), target(entry));
    let old_targets: BTreeSet<&str> = old.iter().map(|entry| &*entry.target).collect();
    let is_same = |old: &TypeEntry, new: &TypeEntry| differ.is_same(old, new);

    let mut pairing =
        Pairs { old: old.iter().collect(), new: new.iter().collect(), both: Vec::new() };
    // C lets several types have one name, so the surest matches go first.
    pairing.pair(by_name, |old, new| file_name(old) == file_name(new) && is_same(old, new));
    pairing.pair(by_name, |old, new| file_name(old) == file_name(new));
    pairing.pair(by_name, is_same);
    pairing.pair(by_name, |_, _| true);
    // A later padscan may have a better name for a target.
    let is_new_target = |entry: &TypeEntry| !old_targets.contains(&*entry.target);
    pairing.pair(
        |entry| names::canonical(&entry.name),
        |old, new| is_new_target(new) && is_same(old, new),
    );
    if differ.is_mixed {
        // Compilers write a template's values differently: `(Colour)1`, `Colour::red`.
        let by_template = |entry: &'a TypeEntry| {
            (names::without_arguments(&names::canonical(&entry.name)), target(entry))
        };
        pairing.pair(by_template, |old, new| {
            file_name(old) == file_name(new) && line(old) == line(new) && is_same(old, new)
        });
    }
    pairing
}

/// Without its folder, which a baseline and a binary give from different roots.
pub fn file_name(entry: &TypeEntry) -> Option<&str> {
    entry.file()?.rsplit('/').next()
}

pub fn line(entry: &TypeEntry) -> Option<u32> {
    entry.source.as_ref().map(|source| source.line)
}

impl<'a> Pairs<'a> {
    /// Pairs each new type with the first old one that has its key and fits it.
    fn pair<K: Ord + Send + Sync>(
        &mut self,
        key: impl Fn(&'a TypeEntry) -> K + Sync,
        fits: impl Fn(&'a TypeEntry, &'a TypeEntry) -> bool + Sync,
    ) {
        let keyed: Vec<_> = self.old.par_drain(..).map(|old| (key(old), old)).collect();
        let mut waiting: BTreeMap<K, Vec<&TypeEntry>> = BTreeMap::new();
        for (key, old) in keyed {
            waiting.entry(key).or_default().push(old);
        }
        // Nearly every key has one candidate, so each first candidate is tried ahead, on all cores.
        let try_first = |new| {
            let key = key(new);
            let first = waiting.get(&key).map(|candidates| candidates[0]);
            (new, key, first.map(|first| (first, fits(first, new))))
        };
        let tried: Vec<_> = self.new.par_drain(..).map(try_first).collect();
        for (new, key, first) in tried {
            let fits = |&old: &&'a TypeEntry| match first {
                Some((first, answer)) if std::ptr::eq(first, old) => answer,
                _ => fits(old, new),
            };
            let partner = waiting
                .get_mut(&key)
                .and_then(|candidates| Some(candidates.remove(candidates.iter().position(fits)?)));
            match partner {
                Some(old) => self.both.push([old, new]),
                None => self.new.push(new),
            }
        }
        self.old.extend(waiting.into_values().flatten());
    }
}
