//! When a record may be taken for packed, and in which ways.

use super::difference::differences;
use super::hidden_fact::{HiddenFact, Hypothesis};
use super::trial::Trial;
use crate::abi::{Layout, Rule};
use crate::model::{Declaration, Language, Record, RecordId};

/// Packing and unnamed bit-fields together could explain almost anything, so packing needs
/// evidence of its own: a part that is misaligned, crosses its unit, or comes too soon.
pub fn shows_packing(record: &Record, declaration: &Declaration, plain: &Layout) -> bool {
    let observed = &record.observed;
    let is_misaligned = |bits: u64, align: u32| !bits.is_multiple_of(u64::from(align) * 8);
    let mut bases = plain.bases.iter().zip(&observed.base_bytes);
    let mut members =
        declaration.fields.iter().zip(&plain.fields).filter_map(|(field, placed)| {
            Some((field, placed, observed.member_bits[field.member()?]))
        });
    record.language() != Language::Go
        && (differences(record, declaration, plain).any(|difference| difference.is_too_soon())
            || (!observed.is_regrouped && is_misaligned(observed.size * 8, plain.align))
            || bases.any(|(placed, at)| at.is_some_and(|at| is_misaligned(at * 8, placed.align)))
            || observed.virtual_bases.iter().any(|&(class, at)| {
                let placed = plain.virtual_bases.iter().find(|base| base.class == class);
                placed.is_some_and(|base| is_misaligned(at * 8, base.placement.align))
            })
            || members.any(|(field, placed, at)| match field.bit_width {
                Some(width) if placed.rule != Rule::BitFieldTooWide => {
                    let unit = u64::from(placed.align) * 8;
                    at % unit + u64::from(width) > unit
                }
                _ => is_misaligned(at, placed.align),
            }))
}

/// Each attribute and pragma that could pack the record.
pub fn packings(trial: &Trial, id: RecordId, plain: &Layout) -> Vec<Hypothesis> {
    let attribute = (!trial.verified.target.is_msvc()).then_some(HiddenFact::Packed);
    let packs = [1, 2, 4, 8, 16].into_iter().filter(|&pack| pack <= plain.align);
    // A pragma covers the anonymous members too, whose size a PDB does not show.
    let mut regrouped = trial.verified.with_inline_members(id);
    regrouped.retain(|&member| member != id && trial.record(member).observed.is_regrouped);
    let mut hypotheses = Vec::new();
    for fact in attribute.into_iter().chain(packs.map(HiddenFact::Pack)) {
        hypotheses.push(vec![(id, fact.clone())]);
        if !regrouped.is_empty() {
            hypotheses.push(regrouped.iter().chain([&id]).map(|&id| (id, fact.clone())).collect());
        }
    }
    hypotheses
}
