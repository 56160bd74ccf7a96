//! Turns a study's rules into the constraints that the order search obeys and checks.

use super::obstacle::Cause;
use super::study::{Restriction, Rule, Study};
use crate::advice::Constraints;

/// Adds the rules that the declaration's own text sets.
pub fn restrict_by_text(study: &mut Study) {
    for statement in study.body.statements.clone() {
        let (members, place) = (statement.members, study.body.place(statement.code.start));
        if statement.is_pinned {
            study.restrict(Rule::Unmoved(members.clone()), Cause::Pinned.at(place));
        }
        if !statement.can_split && members.len() > 1 {
            let cause = if statement.is_pinned { Cause::Pinned } else { Cause::Unsplittable };
            study.restrict(Rule::Together(members), cause.at(place));
        }
    }
}

/// The constraints on all the members in the source, including those that this build lacks.
pub fn in_source(study: &Study, restrictions: &[Restriction]) -> Constraints {
    let mut constraints = Constraints { keeps_bases: true, ..Constraints::default() };
    for restriction in restrictions {
        match &restriction.rule {
            Rule::Frozen => constraints.fixed.extend(0..study.body.members.len()),
            Rule::Stay(members) => constraints.fixed.extend(members.clone()),
            Rule::Unmoved(members) => constraints.unmoved.extend(members.clone()),
            Rule::Together(members) => constraints.together.push(members.clone()),
            &Rule::InOrder(one, other) => constraints.before.push((one.min(other), one.max(other))),
        }
    }
    constraints
}

/// The constraints on the members that the binary has, which are those that the search orders.
pub fn in_binary(study: &Study, restrictions: &[Restriction]) -> Constraints {
    in_source(study, restrictions).renumbered(&study.in_source)
}

/// The restriction that makes `holds` false, when the study's restrictions are added one by one.
/// None if it is false without any restriction, or true with all of them.
pub fn first_to_spoil(
    study: &Study,
    holds: impl Fn(&[Restriction]) -> bool,
) -> Option<&Restriction> {
    let counts: Vec<usize> = (0..=study.restrictions.len()).collect();
    let count = counts.partition_point(|&count| holds(&study.restrictions[..count]));
    study.restrictions.get(count.checked_sub(1)?)
}
