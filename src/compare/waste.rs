//! The gates that rest on the search for smaller orders. A type that was not searched is counted.

use std::cmp::Reverse;

use foldhash::HashSet;
use itertools::Itertools;

use super::accepts::Accepts;
use super::build::Binaries;
use super::error::Error;
use crate::schema::{Change, Gate, NoAdvice, Outcome, Part, TypeEntry, Violation};

/// What one of these gates found.
pub struct Judged {
    pub violations: Vec<Violation>,
    /// How many of the gate's types were not searched for a smaller order.
    pub not_searched: usize,
}

pub fn within_budget(build: &Binaries, budget: u64, accepts: &Accepts) -> Result<Judged, Error> {
    let gate = Gate::MaxReclaimable;
    build.require_rules(gate)?;
    let (mut savings, not_searched) = build.savings()?;
    savings.retain(|(name, _)| accepts.reason(gate, &[name]).is_none());
    savings.sort_by_key(|&(_, bytes)| Reverse(bytes));
    let total = savings.iter().map(|&(_, bytes)| bytes).fold(0, u64::saturating_add);
    let mut violations = Vec::new();
    if total > budget {
        let largest = savings.iter().take(3);
        let largest = largest.map(|(name, bytes)| format!("{bytes} in {name}")).join(", ");
        let detail =
            format!("reordering can save {total} bytes, over the budget of {budget}: {largest}");
        violations.push(Violation::new(gate, detail));
    }
    Ok(Judged { violations, not_searched })
}

/// Fails each new or changed type that another order makes smaller.
pub fn no_new_waste(
    build: &Binaries,
    outcome: &Outcome,
    accepts: &Accepts,
) -> Result<Judged, Error> {
    let gate = Gate::NoNewWaste;
    build.require_rules(gate)?;
    let mut changes = outcome.paired_changes();
    changes.retain(|change| may_bring_waste(change));
    let names: HashSet<&str> = changes.iter().map(|change| change.name.as_str()).collect();
    let advised = build.with_advice(&names)?.into_iter().into_group_map_by(|one| one.name.clone());
    let mut judged = Judged { violations: Vec::new(), not_searched: 0 };
    for change in changes {
        let is_changed_one = |entry: &&TypeEntry| {
            change.new_layout.as_ref().is_some_and(|new| is_placed_alike(new, entry))
        };
        let mut namesakes = advised.get(&change.name).into_iter().flatten();
        let Some(entry) = namesakes.find(is_changed_one) else { continue };
        if let Some(advice) = &entry.advice {
            let detail =
                format!("it is {} bytes, and {} in another order", entry.size, advice.size);
            judged.violations.push(accepts.judge(Violation::of(gate, change, detail)));
        } else if !entry.no_advice.is_some_and(NoAdvice::was_searched) {
            judged.not_searched += 1;
        }
    }
    Ok(judged)
}

/// The waste is old where only names changed, or where a held type changed and opened no hole.
fn may_bring_waste(change: &Change) -> bool {
    match (&change.old_layout, &change.new_layout) {
        (_, None) => false,
        (None, _) => true,
        (Some(old), Some(new)) if change.caused_by.is_empty() => !is_placed_alike(old, new),
        (Some(old), Some(new)) => new.bits.own_padding > old.bits.own_padding,
    }
}

fn is_placed_alike(one: &TypeEntry, other: &TypeEntry) -> bool {
    let place = |part: &Part| (part.bit_offset, part.bit_size);
    one.size == other.size && one.parts.iter().map(place).eq(other.parts.iter().map(place))
}
