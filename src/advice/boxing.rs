//! A Rust enum with one oversized variant.

use super::fix::{Edit, Fix};
use crate::abi::{self, Layout, Layouts};
use crate::explain::Analysis;
use crate::model::{Declaration, Field, RecordId, ScalarKind, Type};

/// Boxing costs an allocation, so it must at least halve the type and save this many bytes.
const WORTHWHILE: u64 = 16;

/// The size is that of a tagged layout, which rustc beats only where it finds a niche.
pub fn box_variant(analysis: &Analysis, id: RecordId) -> Option<Fix> {
    let (verified, record) = (&analysis.verified, analysis.record(id));
    let (target, old_size) = (verified.target, verified.size(id));
    let variants = record.declaration.fields.iter().map(|field| field.ty.single_record());
    let variants: Vec<RecordId> = variants.collect::<Option<_>>()?;
    if variants.len() < 2 {
        return None;
    }
    let payload = |variant: usize| {
        let subobjects = analysis.subobjects(variants[variant]);
        subobjects.iter().map(|subobject| subobject.taken / 8).fold(0, u64::saturating_add)
    };
    let largest = (0..variants.len()).max_by_key(|&variant| payload(variant))?;

    let tag = Type::scalar(ScalarKind::Fixed, if variants.len() > 256 { 2 } else { 1 });
    let tagged = |variant: usize| {
        let mut fields = if variant == largest {
            vec![Field::new(0, Type::scalar(ScalarKind::Pointer, target.pointer))]
        } else {
            analysis.record(variants[variant]).declaration.fields.clone()
        };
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
    let mut size = abi::round_up(end, layouts.iter().map(|layout| layout.align).max()?.into());
    // A box is never null, which leaves a value for one variant that holds nothing.
    if variants.len() == 2 && payload(1 - largest) == 0 {
        size = target.pointer.into();
    }
    is_worthwhile(old_size, size).then(|| Fix::new(Edit::BoxVariant { variant: largest }, size))
}

pub fn is_worthwhile(old_size: u64, new_size: u64) -> bool {
    new_size <= old_size / 2 && old_size - new_size >= WORTHWHILE
}
