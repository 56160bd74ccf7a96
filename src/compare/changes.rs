//! Every change between two snapshots.

use std::collections::BTreeSet;

use foldhash::HashSet;

use super::causes::{ChangeAndSuspects, suspects, with_root_causes};
use super::differ::{Differ, outline};
use super::error::Error;
use super::pairing::{Pair, pairs};
use super::snapshot::{Snapshot, select};
use crate::model::names;
use crate::query::Query;
use crate::schema::{Change, Outcome};

pub fn diff(mut old: Snapshot, mut new: Snapshot, query: &Query) -> Result<Outcome, Error> {
    select(&mut [&mut new, &mut old], query)?;
    let mut outcome = Outcome::new(query.cache_line, new.head.inputs.clone());
    compare(&old, &new, &mut outcome);
    outcome.passed = outcome.changes.is_empty() && outcome.damage().next().is_none();
    Ok(outcome)
}

/// Lists the changes in `outcome`, with causes before their effects and the largest growth first.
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
    let mut found = Vec::new();
    for pair in pairs(&old.types, &new.types, &differ) {
        let (change, suspects) = match pair {
            Pair::Both { old, new } => {
                outcome.compared += 1;
                let Some(change) = differ.change(old, new) else { continue };
                (change, suspects(&differ, old, new))
            }
            Pair::Old(old) if undefined_in_new.contains(&names::canonical(&old.name)) => continue,
            Pair::New(new) if undefined_in_old.contains(&names::canonical(&new.name)) => continue,
            Pair::Old(old) => (outline(old, Some(old), None), Vec::new()),
            Pair::New(new) => (outline(new, None, Some(new)), Vec::new()),
        };
        found.push(ChangeAndSuspects { change, suspects });
    }
    let rank = |change: &Change| (change.change, !change.caused_by.is_empty(), -change.growth());
    outcome.changes = with_root_causes(found);
    outcome.changes.sort_by(|a, b| rank(a).cmp(&rank(b)).then_with(|| a.name.cmp(&b.name)));
    outcome.old_inputs.clone_from(&old.head.inputs);
}

fn targets(side: &Snapshot) -> String {
    let targets: BTreeSet<&str> = side.head.inputs.iter().map(|input| &*input.target).collect();
    Vec::from_iter(targets).join(", ")
}

/// Each compiler up to its major version, within which the spelling of names does not change.
fn compilers(side: &Snapshot) -> BTreeSet<&str> {
    let compilers = side.head.inputs.iter().flat_map(|input| &input.compilers);
    compilers.filter_map(|compiler| compiler.split('.').next()).collect()
}

fn undefined(side: &Snapshot) -> HashSet<String> {
    let missing = side.types.iter().flat_map(|entry| &entry.verdict.missing);
    missing.map(|name| names::canonical(name)).collect()
}
