//! Takes back an `alignas` that was assumed for a type, and that a containing type disproves.

use std::collections::BTreeSet;

use super::site::{SUSPECTS, Site, VISITS};
use crate::abi::{Layout, Layouts};
use crate::model::RecordId;
use crate::verify::hidden_fact::{HiddenFact, Hypothesis};

pub fn hypotheses(site: &Site) -> Vec<Hypothesis> {
    let aligned = assumed_alignments(site);
    let mut found: Vec<Hypothesis> =
        aligned.iter().map(|&(class, _)| vec![(class, HiddenFact::NoMemberAligned)]).collect();
    let strictest = aligned.iter().map(|&(_, align)| align).max().unwrap_or(0);
    for most in [strictest / 2, 0] {
        let stricter = aligned.iter().filter(|&&(_, align)| align > most);
        let all: Hypothesis =
            stricter.map(|&(class, _)| (class, HiddenFact::AlignedAtMost(most))).collect();
        found.extend(all.iter().map(|fact| vec![fact.clone()]));
        found.push(all);
    }
    found
}

/// Types inside the record, at any depth, each with the strictest alignment that is assumed for it.
fn assumed_alignments(site: &Site) -> Vec<(RecordId, u32)> {
    let (trial, mut seen, mut aligned) = (site.trial, BTreeSet::new(), Vec::new());
    let mut waiting: Vec<RecordId> = site.declaration.dependencies().collect();
    while seen.len() < VISITS
        && let Some(class) = waiting.pop()
    {
        if seen.insert(class) && trial.layout(class).is_some_and(Layout::has_requested_alignment) {
            let assumed = trial.facts(class).filter(|fact| !fact.is_recorded(trial.record(class)));
            if let Some(align) = assumed.filter_map(HiddenFact::alignment).max() {
                aligned.push((class, align));
            }
            waiting.extend(trial.declaration(class).dependencies());
        }
    }
    aligned.truncate(SUSPECTS);
    aligned
}
