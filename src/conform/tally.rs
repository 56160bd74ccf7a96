//! Counts, rule by rule, how often the compiler agreed.

use super::comparison::Compared;
use super::rules::exercised;
use super::spec::{Family, Probed};
use super::vtables::Judged;
use crate::schema::{Conformance, RuleCount, VtableStatus};

/// Adds a family to the counts, and returns its first disagreement.
pub fn add(tally: &mut Conformance, probed: &Probed, compared: &Compared) -> Option<Family> {
    let Probed { family, probes } = probed;
    let disputed = |class: usize| {
        std::iter::once(class).chain(probes[class].clone()).find(|&at| !compared.agrees(at))
    };
    for at in (0..probes.len()).filter(|&at| !family.classes[at].is_anonymous) {
        tally.types += 1;
        if family.closure(at).iter().any(|&held| held != at && disputed(held).is_some()) {
            tally.not_judged += 1;
            continue;
        }
        let has_held = disputed(at).is_none();
        tally.disagreed += usize::from(!has_held);
        for rule in exercised(family, at, &compared.layouts) {
            let count = count_of(&mut tally.rules, rule);
            count.exercised += 1;
            count.held += usize::from(has_held);
        }
    }
    (0..probes.len()).find_map(disputed).map(|at| family.cut_down_to(at))
}

/// Adds a class of a random hierarchy.
pub fn add_vtables(tally: &mut Conformance, class: &Judged) {
    *tally.vtables.entry(class.status).or_default() += 1;
    tally.disagreed += usize::from(class.failure.is_some());
    // Only a table in the object file shows the offsets and the thunks.
    for rule in class.rules.iter().filter(|_| class.status != VtableStatus::SlotsMatch) {
        let count = count_of(&mut tally.rules, rule);
        count.exercised += 1;
        count.held += usize::from(class.failure.is_none());
    }
}

/// Keeps `counts` sorted by name.
fn count_of<'a>(counts: &'a mut Vec<RuleCount>, rule: &'static str) -> &'a mut RuleCount {
    let position = counts.partition_point(|count| count.rule < rule);
    if counts.get(position).is_none_or(|count| count.rule != rule) {
        counts.insert(position, RuleCount { rule, exercised: 0, held: 0 });
    }
    &mut counts[position]
}
