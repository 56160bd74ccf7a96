//! The changes that fail against a baseline: growth, and any change to a frozen type.

use foldhash::{HashMap, HashSet};

use super::accepts::Accepts;
use crate::schema::{Change, ChangeKind, Gate, Outcome, Violation};

pub fn regressions(outcome: &Outcome, frozen: &HashSet<&str>, accepts: &Accepts) -> Vec<Violation> {
    let changes = outcome.paired_changes();
    let by_name = changes.iter().map(|&change| (change.name.as_str(), change)).collect();
    let judge = Judge { by_name, frozen, accepts };
    let violations = changes.iter().flat_map(|change| judge.violations(change));
    violations.map(|violation| judge.with_acceptance(violation)).collect()
}

struct Judge<'a, 'build> {
    by_name: HashMap<&'a str, &'a Change>,
    frozen: &'a HashSet<&'a str>,
    accepts: &'a Accepts<'build>,
}

impl Judge<'_, '_> {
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
            ChangeKind::Changed if found.is_empty() => {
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

    /// A containing type is accepted if it is accepted itself, or if all the causes of its change are.
    fn with_acceptance(&self, violation: Violation) -> Violation {
        let mut violation = self.accepts.judge(violation);
        if violation.accepted.is_none() {
            let causes = violation.caused_by.iter();
            let reasons: Option<Vec<String>> =
                causes.map(|cause| self.reason_for(cause, violation.gate)).collect();
            violation.accepted = reasons.and_then(|reasons| reasons.into_iter().next());
        }
        violation
    }

    /// The reason for which a cause is accepted, at its containing type's gate or at its own.
    fn reason_for(&self, cause: &str, holders_gate: Gate) -> Option<String> {
        let change = self.by_name.get(cause);
        let old_name = change.and_then(|change| change.renamed_from.as_deref());
        let names = [cause, old_name.unwrap_or(cause)];
        let has_grown = change.is_some_and(|change| change.growth() > 0);
        let own_gate = if has_grown { Gate::Baseline } else { Gate::Frozen };
        self.accepts.reason(holders_gate, &names).or_else(|| self.accepts.reason(own_gate, &names))
    }
}

fn blaming(causes: &[String], gate: Gate, change: &Change, detail: &str) -> Violation {
    let because = if causes.is_empty() { "" } else { ", because of " };
    let detail = format!("{detail}{because}{}", causes.join(", "));
    Violation { caused_by: causes.to_vec(), ..Violation::of(gate, change, detail) }
}
