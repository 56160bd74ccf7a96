//! What only MSVC lets a class with bases say: `__declspec(empty_bases)` and `#pragma vtordisp`.

use super::site::{SUSPECTS, Site};
use crate::abi::Layouts;
use crate::model::VtordispMode;
use crate::verify::hidden_fact::{HiddenFact, Hypothesis};

pub fn hypotheses(site: &Site) -> Vec<Hypothesis> {
    if !site.is_msvc() || site.declaration.bases.is_empty() {
        return Vec::new();
    }
    let mut facts = Vec::new();
    if !site.declaration.empty_bases {
        facts.push((site.id, HiddenFact::EmptyBases));
    }
    let bases = site.spans.iter().filter(|span| span.member().is_none());
    for class in bases.filter_map(|span| span.class).take(SUSPECTS) {
        let is_empty = site.trial.layout(class).is_some_and(|layout| layout.is_empty);
        if is_empty || !site.trial.declaration(class).bases.is_empty() {
            facts.push((class, HiddenFact::EmptyBases));
        }
    }
    if site.has_unseen_parts() || site.part.is_some_and(|part| part.is_virtual()) {
        let modes = [VtordispMode::Default, VtordispMode::Never, VtordispMode::Always];
        facts.extend(modes.map(|mode| (site.id, HiddenFact::Vtordisp(mode))));
    }
    facts.into_iter().map(|fact| vec![fact]).collect()
}
