//! Proposes hidden facts that could account for one difference.

mod extensions;
mod gap;
mod microsoft;
mod misread_alignment;
mod site;
mod too_soon;

use super::difference::Difference;
use super::hidden_fact::{HiddenFact, Hypothesis};
use super::trial::Trial;
use crate::abi::Layout;
use crate::model::{Declaration, Language, RecordId};
use site::Site;

/// Cheapest first. `layout` is what the engine makes of `declaration`, which is that of `id`.
pub fn hypotheses(
    trial: &Trial,
    id: RecordId,
    declaration: &Declaration,
    layout: &Layout,
    difference: Difference,
) -> Vec<Hypothesis> {
    let site = Site::new(trial, id, declaration, layout, difference);
    let mut found =
        if difference.is_too_soon() { too_soon::hypotheses(&site) } else { gap::hypotheses(&site) };
    found.extend(extensions::hypotheses(&site));
    found.extend(microsoft::hypotheses(&site));
    found.extend(misread_alignment::hypotheses(&site));

    found.retain(|hypothesis| !hypothesis.is_empty());
    // Go has no attributes, but its compiler aligns some types of its own library.
    if declaration.dialect.language == Language::Go {
        found.retain(|hypothesis| hypothesis.iter().all(|(_, fact)| fact.alignment().is_some()));
    }
    let cost = |(about, fact): &(RecordId, HiddenFact)| {
        fact.cost(trial.record(*about)) + i64::from(*about != id)
    };
    found.sort_by_cached_key(|hypothesis| hypothesis.iter().map(cost).sum::<i64>());
    found.dedup();
    found
}
