//! Every change between two snapshots.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};

use super::causes::{ChangeAndSuspects, suspects, with_root_causes};
use super::differ::{Differ, outline};
use super::error::Error;
use super::pairing::pairs;
use super::renames::take_renamed;
use super::snapshot::{Snapshot, select};
use crate::model::names;
use crate::query::Query;
use crate::schema::{Change, Outcome};

pub fn diff(mut old: Snapshot, mut new: Snapshot, query: &Query) -> Result<Outcome, Error> {
    select(&mut [&mut new, &mut old], &query.filter)?;
    let mut outcome = Outcome::new(query.advice.cache_line, new.inputs.clone());
    compare(&old, &new, &mut outcome);
    outcome.passed = outcome.changes.is_empty() && outcome.damage().next().is_none();
    Ok(outcome)
}

/// Lists the changes and the renamed types in `outcome`.
pub fn compare(old: &Snapshot, new: &Snapshot, outcome: &mut Outcome) {
    let (old_targets, new_targets) = (targets(old), targets(new));
    if old_targets != new_targets {
        let warning =
            format!("the two sides are for different targets: {old_targets} and {new_targets}");
        outcome.warnings.push(warning);
    }
    let differ = Differ { is_mixed: compilers(old) != compilers(new) };
    // A compiler may leave out the definition of a type that is still there.
    let (undefined_in_old, undefined_in_new) = (undefined(old), undefined(new));
    let mut pairs = pairs(&old.types, &new.types, &differ);
    pairs.old.retain(|old| !undefined_in_new.contains(&names::canonical(&old.name)));
    pairs.new.retain(|new| !undefined_in_old.contains(&names::canonical(&new.name)));
    // A type that is no longer taken for the user's is not gone.
    let listed: HashSet<&str> = new.types.iter().map(|entry| &*entry.name).collect();
    pairs.old.retain(|old| !new.folded.contains(&old.name) || listed.contains(&*old.name));
    let renamed = take_renamed(&mut pairs, &differ);
    let old_names: HashMap<&str, &str> =
        renamed.iter().map(|[old, new]| (&*new.name, &*old.name)).collect();

    let changed = pairs.both.iter().filter(|[old, new]| !differ.is_same(old, new));
    let changed = changed.map(|pair| (pair, None));
    let renames = renamed.iter().map(|pair| (pair, Some(pair[0].name.clone())));
    let found = changed.chain(renames).map(|([old, new], renamed_from)| ChangeAndSuspects {
        change: Change { renamed_from, ..differ.change(old, new) },
        suspects: suspects(&differ, &old_names, old, new),
    });
    let found = with_root_causes(found.collect()).into_iter();
    (outcome.renames, outcome.changes) = found.partition(|change| change.renamed_from.is_some());
    outcome.changes.extend(pairs.old.iter().map(|old| outline(old, Some(old), None)));
    outcome.changes.extend(pairs.new.iter().map(|new| outline(new, None, Some(new))));
    for [old, new] in renamed {
        let (renamed_from, renamed_to) = (Some(old.name.clone()), Some(new.name.clone()));
        outcome.changes.push(Change { renamed_to, ..outline(old, Some(old), None) });
        outcome.changes.push(Change { renamed_from, ..outline(new, None, Some(new)) });
    }
    outcome.changes.sort_by(Change::by_interest);
    outcome.renames.sort_by(Change::by_interest);
    outcome.compared = pairs.both.len();
    outcome.old_inputs.clone_from(&old.inputs);
}

fn targets(side: &Snapshot) -> String {
    let targets: BTreeSet<&str> = side.inputs.iter().map(|input| &*input.target).collect();
    Vec::from_iter(targets).join(", ")
}

/// Each compiler up to its major version, within which the spelling of names does not change.
fn compilers(side: &Snapshot) -> BTreeSet<&str> {
    let compilers = side.inputs.iter().flat_map(|input| &input.compilers);
    compilers.filter_map(|compiler| compiler.split('.').next()).collect()
}

fn undefined(side: &Snapshot) -> HashSet<String> {
    let missing = side.types.iter().flat_map(|entry| &entry.verdict.missing);
    missing.map(|name| names::canonical(name)).collect()
}
