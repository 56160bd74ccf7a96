//! Compiler extensions that leave no trace in DWARF: `ms_struct`, `gcc_struct` and `__ptr32`.

use super::site::Site;
use crate::model::{BitFieldLayout, Compiler, Element, Scalar, ScalarKind};
use crate::verify::hidden_fact::{HiddenFact, Hypothesis};
use crate::verify::spans::Span;

pub fn hypotheses(site: &Site) -> Vec<Hypothesis> {
    let facts = other_bit_fields(site).into_iter().chain(narrow_pointers(site));
    facts.map(|fact| vec![(site.id, fact)]).collect()
}

/// The attribute that asks for the other family's bit-fields.
fn other_bit_fields(site: &Site) -> Option<HiddenFact> {
    let (declaration, target) = (&site.record().declaration, site.trial.verified.target);
    let has_units = target.has_unit_bit_fields_in(declaration);
    let other = if has_units { BitFieldLayout::Gcc } else { BitFieldLayout::Microsoft };
    let has_bit_fields = declaration.fields.iter().any(|field| field.bit_width.is_some());
    (has_bit_fields && target.takes_bit_field_layout(other, &declaration.dialect))
        .then_some(HiddenFact::BitFieldLayout(other))
}

/// The part that comes too soon, or the one before it, may be a pointer of 4 bytes.
fn narrow_pointers(site: &Site) -> Vec<HiddenFact> {
    let (declaration, dialect) = (&site.record().declaration, site.declaration.dialect);
    // A PDB, which records no alignment, does state the size of each pointer.
    if dialect.compiler != Compiler::Clang
        || !dialect.records_alignment
        || !site.difference.is_too_soon()
    {
        return Vec::new();
    }
    let wide = Element::Scalar(Scalar { kind: ScalarKind::Pointer, size: 8 });
    let is_wide_pointer = |&member: &usize| declaration.fields[member].ty.element == wide;
    let suspects = site.earlier.last().into_iter().chain(&site.part).filter_map(Span::member);
    suspects.filter(is_wide_pointer).map(HiddenFact::Ptr32).collect()
}
