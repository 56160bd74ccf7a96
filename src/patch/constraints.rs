//! A study's rules, as the order search takes them.

use std::ops::Range;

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

/// What makes a patch easier to read, in order of importance.
pub const PREFERENCES: [fn(&Study, Constraints) -> Constraints; 2] =
    [without_new_labels, without_splits];

fn without_new_labels(study: &Study, mut constraints: Constraints) -> Constraints {
    let changes = study.body.statements.windows(2).filter(|pair| pair[0].access != pair[1].access);
    let starts = changes
        .map(|pair| in_binary(study, &pair[1].members))
        .filter(|members| !members.is_empty());
    constraints.boundaries.extend(starts.map(|members| members.start));
    constraints
}

fn without_splits(study: &Study, mut constraints: Constraints) -> Constraints {
    let statements =
        study.body.statements.iter().map(|statement| in_binary(study, &statement.members));
    constraints.together.extend(statements.filter(|members| members.len() > 1));
    constraints
}

/// The search counts only the members that the binary has.
fn in_binary(study: &Study, members: &Range<usize>) -> Range<usize> {
    let first_from = |member: usize| study.in_source.partition_point(|&built| built < member);
    first_from(members.start)..first_from(members.end)
}

pub fn constraints(study: &Study, restrictions: &[Restriction]) -> Constraints {
    let built = |members: &Range<usize>| in_binary(study, members);
    let mut constraints = Constraints { keeps_bases: true, ..Constraints::default() };
    for restriction in restrictions {
        match &restriction.rule {
            Rule::Frozen => constraints.fixed.extend(0..study.in_source.len()),
            Rule::Stay(members) if members.is_empty() => {}
            Rule::Stay(members) => {
                constraints.fixed.extend(built(members));
                constraints.boundaries.insert(built(members).start);
            }
            Rule::Unmoved(members) => constraints.unmoved.extend(built(members)),
            Rule::Together(members) => constraints.together.push(built(members)),
            &Rule::InOrder(one, other) => {
                match [one.min(other), one.max(other)]
                    .map(|member| study.in_source.binary_search(&member))
                {
                    [Ok(earlier), Ok(later)] => constraints.before.push((earlier, later)),
                    ends => constraints.boundaries.extend(ends.into_iter().filter_map(Result::err)),
                }
            }
        }
    }
    constraints.boundaries.retain(|&boundary| 0 < boundary && boundary < study.in_source.len());
    constraints
}
