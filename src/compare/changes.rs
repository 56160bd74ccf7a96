//! Every change between two snapshots.

use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use rayon::prelude::*;

use super::causes::{ChangeAndSuspects, suspects, with_root_causes};
use super::differ::{Differ, is_too_deep, outline};
use super::error::Error;
use super::pairing::pairs;
use super::renames::take_renamed;
use super::shallow::LEVELS;
use super::snapshot::{Snapshot, select};
use super::unjudged::Notes;
use crate::model::names;
use crate::phrases::KEEP_DEFINITIONS;
use crate::query::Query;
use crate::schema::{Change, Outcome, TypeEntry};

pub fn diff(mut old: Snapshot, mut new: Snapshot, query: &Query) -> Result<Outcome, Error> {
    let left_out = select(&mut [&mut new, &mut old], &query.filter)?;
    if old.types.is_empty() && new.types.is_empty() {
        let fix = "To compare its exports, run `padscan check NEW --abi OLD`.";
        return Err(Error::new(&new.path, "it has no struct, union or class", fix));
    }
    let mut outcome = Outcome::new(query.advice.cache_line, new.inputs.clone());
    outcome.warnings.extend(left_out.warning());
    compare(&old, &new, query.draws_changes, &mut Notes { outcome: &mut outcome, gate: None });
    outcome.passed = outcome.changes.is_empty() && outcome.damage().next().is_none();
    // Freeing the entries takes a while, and nothing waits for it.
    rayon::spawn(move || drop((old, new)));
    Ok(outcome)
}

/// Lists the changes and the renamed types in the outcome of `notes`.
pub fn compare(old: &Snapshot, new: &Snapshot, keeps_layouts: bool, notes: &mut Notes) {
    let (old_targets, new_targets) = (targets(old), targets(new));
    if old_targets != new_targets {
        let warning =
            format!("the two sides are for different targets: {old_targets} and {new_targets}");
        notes.outcome.warnings.push(warning);
    }
    let differ = Differ::new(old, new);
    // A compiler may leave out the definition of a type that is still there.
    let (undefined_in_old, undefined_in_new) = (undefined(old), undefined(new));
    let mut pairs = pairs(&old.types, &new.types, &differ);
    let is_in =
        |names: &HashSet<String>, entry: &TypeEntry| names.contains(&names::canonical(&entry.name));
    let mut undefined: Vec<_> =
        pairs.old.extract_if(.., |old| is_in(&undefined_in_new, old)).collect();
    undefined.extend(pairs.new.extract_if(.., |new| is_in(&undefined_in_old, new)));
    let half_defined = pairs
        .both
        .iter()
        .filter(|[old, new]| old.verdict.missing.is_empty() != new.verdict.missing.is_empty());
    undefined.extend(
        half_defined
            .filter(|pair| pair.iter().any(|entry| !entry.vtable.is_empty()))
            .map(|[_, new]| new),
    );
    let reason = &format!("only one side has the whole definition. {KEEP_DEFINITIONS}");
    notes.types(undefined.iter().map(|entry| &*entry.name), reason);
    let too_deep: Vec<_> = pairs.both.par_iter().filter(|[_, new]| is_too_deep(new)).collect();
    notes.types(
        too_deep.iter().map(|[_, new]| &*new.name),
        &format!("anonymous members nest more than {LEVELS} levels deep"),
    );
    let outcome = &mut *notes.outcome;
    // A type that is no longer taken for the user's is not gone.
    let listed: HashSet<&str> = new.types.iter().map(|entry| &*entry.name).collect();
    pairs.old.retain(|old| !new.folded.contains(&old.name) || listed.contains(&*old.name));
    let renamed = take_renamed(&mut pairs, &differ);
    let old_names: HashMap<&str, &str> =
        renamed.iter().map(|[old, new]| (&*new.name, &*old.name)).collect();

    let finished = |change: Change, old: Option<&TypeEntry>, new: Option<&TypeEntry>| {
        if keeps_layouts { change.with_layouts(old, new) } else { change }
    };
    let changed = pairs.both.par_iter().filter(|[old, new]| !differ.is_same(old, new));
    let changed = changed.map(|pair| (pair, None));
    let renames = renamed.par_iter().map(|pair| (pair, Some(pair[0].name.clone())));
    let found = changed.chain(renames).map(|(&[old, new], renamed_from)| ChangeAndSuspects {
        change: finished(Change { renamed_from, ..differ.change(old, new) }, Some(old), Some(new)),
        suspects: suspects(&differ, &old_names, old, new),
    });
    let found = with_root_causes(found.collect()).into_iter();
    (outcome.renames, outcome.changes) = found.partition(|change| change.renamed_from.is_some());
    let removed = |old| finished(outline(old, Some(old), None), Some(old), None);
    let added = |new| finished(outline(new, None, Some(new)), None, Some(new));
    outcome.changes.extend(pairs.old.iter().copied().map(removed));
    outcome.changes.extend(pairs.new.iter().copied().map(added));
    for [old, new] in renamed {
        outcome.changes.push(Change { renamed_to: Some(new.name.clone()), ..removed(old) });
        outcome.changes.push(Change { renamed_from: Some(old.name.clone()), ..added(new) });
    }
    outcome.changes.sort_by(Change::by_interest);
    outcome.renames.sort_by(Change::by_interest);
    outcome.compared = pairs.both.len();
    outcome.old_inputs.clone_from(&old.inputs);
}

fn targets(side: &Snapshot) -> String {
    side.inputs.iter().map(|input| &input.target).sorted().dedup().join(", ")
}

fn undefined(side: &Snapshot) -> HashSet<String> {
    let missing = side.types.iter().flat_map(|entry| &entry.verdict.missing);
    missing.map(|name| names::canonical(name)).collect()
}
