//! Boxes in Rust: the size of an enum or a future with some members boxed, and which variant to box.

use super::edit::Edit;
use super::future_layout::FutureLayout;
use crate::abi::{self, Footprint, Layout, Layouts};
use crate::explain::Analysis;
use crate::model::{Declaration, Field, RecordId, ScalarKind, Type};

/// Boxing costs an allocation, so it must at least halve the type and save this many bytes.
const WORTHWHILE: u64 = 16;

/// The record of each variant of a Rust enum.
pub fn variants(analysis: &Analysis, id: RecordId) -> Option<Vec<RecordId>> {
    analysis.record(id).declaration.fields.iter().map(|field| field.ty.single_record()).collect()
}

/// The bytes of data in a variant's record.
pub fn payload(analysis: &Analysis, variant: RecordId) -> u64 {
    let subobjects = analysis.subobjects(variant);
    subobjects.iter().map(|subobject| subobject.taken / 8).fold(0, u64::saturating_add)
}

/// The bytes that each field of a variant's record takes.
pub fn field_sizes(analysis: &Analysis, variant: RecordId) -> Vec<u64> {
    let (verified, declaration) = (&analysis.verified, &analysis.record(variant).declaration);
    let footprints = abi::footprints(declaration, verified.target, verified).unwrap_or_default();
    let bytes = |footprint| match footprint {
        Footprint::Whole { size, .. } => size / 8,
        _ => 0,
    };
    footprints.into_iter().map(bytes).collect()
}

/// The edit that boxes the variant with the most data.
pub fn box_largest_variant(analysis: &Analysis, id: RecordId) -> Option<Edit> {
    let variants = variants(analysis, id).filter(|variants| variants.len() > 1)?;
    let member = (0..variants.len()).max_by_key(|&at| payload(analysis, variants[at]))?;
    Some(Edit::Box { member })
}

/// The size of a future or an enum after `edits`, which must all be boxes. An enum's size is that
/// of a tagged layout, which rustc beats only where it finds a niche.
pub fn size_with_boxed(analysis: &Analysis, id: RecordId, edits: &[Edit]) -> Option<u64> {
    let (verified, record) = (&analysis.verified, analysis.record(id));
    let member = |edit: &Edit| if let Edit::Box { member } = *edit { Some(member) } else { None };
    let boxed =
        edits.iter().map(member).collect::<Option<Vec<_>>>().filter(|all| !all.is_empty())?;
    let (target, variants) = (verified.target, variants(analysis, id)?);
    if record.closure.is_some() {
        return FutureLayout::read(verified, id)?.size_with_boxed(&boxed, target.pointer.into());
    }
    // A box is never null, which leaves a value for one variant that holds nothing.
    if let ([boxed], 2) = (&boxed[..], variants.len())
        && payload(analysis, variants[1 - boxed]) == 0
    {
        return Some(target.pointer.into());
    }
    size_with_fields(analysis, id, |variant, fields| {
        if boxed.contains(&variant) {
            *fields = vec![pointer(analysis)];
        }
    })
}

/// The size of an enum with a box in place of each of these fields of these variants.
pub fn size_with_boxed_fields(
    analysis: &Analysis,
    id: RecordId,
    boxed: &[(usize, usize)],
) -> Option<u64> {
    size_with_fields(analysis, id, |variant, fields| {
        for &(_, field) in boxed.iter().filter(|(own, _)| *own == variant) {
            fields[field] = pointer(analysis);
        }
    })
}

fn pointer(analysis: &Analysis) -> Field {
    Field::new(0, Type::scalar(ScalarKind::Pointer, analysis.verified.target.pointer))
}

/// The size of an enum's tagged layout, once `edit` has changed the fields of each variant.
fn size_with_fields(
    analysis: &Analysis,
    id: RecordId,
    edit: impl Fn(usize, &mut Vec<Field>),
) -> Option<u64> {
    let (verified, record) = (&analysis.verified, analysis.record(id));
    let (target, variants) = (verified.target, variants(analysis, id)?);
    let tag = Type::scalar(ScalarKind::Fixed, if variants.len() > 256 { 2 } else { 1 });
    let tagged = |variant: usize| {
        let mut fields = analysis.record(variants[variant]).declaration.fields.clone();
        edit(variant, &mut fields);
        fields.sort_by_key(|field| {
            field.align.or(Some(verified.layout(field.ty.element.record()?)?.align))
        });
        fields.insert(0, Field::new(0, tag));
        let declaration =
            Declaration { fields, ..Declaration::new(record.declaration.dialect, false) };
        abi::lay_out(&declaration, target, verified).ok()
    };
    let layouts: Vec<Layout> = (0..variants.len()).map(tagged).collect::<Option<_>>()?;
    let end = layouts.iter().map(|layout| layout.members_end_bit.div_ceil(8)).max()?;
    Some(abi::round_up(end, layouts.iter().map(|layout| layout.align).max()?.into()))
}

pub fn is_worthwhile(old_size: u64, new_size: u64) -> bool {
    new_size <= old_size / 2 && old_size - new_size >= WORTHWHILE
}
