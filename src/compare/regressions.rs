//! The changes that fail against a baseline: growth, and any change to a frozen type.

use foldhash::{HashMap, HashSet};

use super::accepts::Accepts;
use crate::schema::{Change, ChangeKind, Gate, Outcome, Violation};

pub fn regressions(outcome: &Outcome, frozen: &HashSet<&str>, accepts: &Accepts) -> Vec<Violation> {
    let changes = outcome.paired_changes();
    let by_name = changes.iter().map(|&change| (change.name.as_str(), change)).collect();
    let judge = Judge { by_name, frozen };
    let violations = changes.iter().flat_map(|change| judge.violations(change));
    violations.map(|violation| accepts.judge_with_causes(violation, &judge.by_name)).collect()
}

struct Judge<'a> {
    by_name: HashMap<&'a str, &'a Change>,
    frozen: &'a HashSet<&'a str>,
}

impl Judge<'_> {
    fn violations(&self, change: &Change) -> Vec<Violation> {
        let old_name = change.renamed_from.as_ref().unwrap_or(&change.name);
        let is_frozen = [old_name, &change.name].iter().any(|name| self.frozen.contains(&***name));
        let mut found = Vec::from_iter(self.growth(change));
        match change.change {
            _ if !is_frozen => {}
            ChangeKind::Changed if change.renamed_from.is_some() => found.push(Violation {
                name: Some(old_name.clone()),
                renamed_from: None,
                renamed_to: Some(change.name.clone()),
                ..Violation::of(Gate::Frozen, change, format!("it was renamed to {}", change.name))
            }),
            ChangeKind::Changed => {
                found.push(blaming(&change.caused_by, Gate::Frozen, change, "its layout changed"));
            }
            ChangeKind::Removed => found.push(Violation::of(Gate::Frozen, change, "it is gone")),
            _ => {}
        }
        found
    }

    fn growth(&self, change: &Change) -> Option<Violation> {
        let (old, new) = change.old_size.zip(change.new_size).filter(|(old, new)| new > old)?;
        // A held type that only changed inside does not make its holder grow.
        let takes_more_room = |cause: &&String| {
            let cause = self.by_name.get(cause.as_str());
            cause.is_none_or(|cause| cause.growth() > 0 || cause.new_align > cause.old_align)
        };
        let growing: Vec<String> =
            change.caused_by.iter().filter(takes_more_room).cloned().collect();
        let causes = if growing.is_empty() { &change.caused_by } else { &growing };
        let was = change.renamed_from.as_ref().map(|name| format!("was {name}, and "));
        let detail = format!("it {}grew from {old} to {new} bytes", was.unwrap_or_default());
        Some(blaming(causes, Gate::Baseline, change, &detail))
    }
}

fn blaming(causes: &[String], gate: Gate, change: &Change, detail: &str) -> Violation {
    let because = if causes.is_empty() { "" } else { ", because of " };
    let detail = format!("{detail}{because}{}", causes.join(", "));
    Violation { caused_by: causes.to_vec(), ..Violation::of(gate, change, detail) }
}
