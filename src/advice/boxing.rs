//! A Rust enum with one oversized variant.

use crate::abi::{self, Layouts};
use crate::explain::Analysis;
use crate::model::{Declaration, Field, RecordId, ScalarKind, Type};
use crate::schema::Fix;

/// Boxing costs an allocation, so it must at least halve the enum and save this many bytes.
const WORTHWHILE: u64 = 16;

/// The size is that of a tagged layout, which rustc beats only where it finds a niche.
pub fn box_variant(analysis: &Analysis, id: RecordId) -> Option<Fix> {
    let (verified, record) = (&analysis.verified, analysis.record(id));
    let (target, old_size) = (verified.target, verified.size(id));
    let variants: Vec<RecordId> =
        record.declaration.fields.iter().map(|it| it.ty.single_record()).collect::<Option<_>>()?;
    let payload = |variant: RecordId| {
        analysis
            .subobjects(variant)
            .iter()
            .map(|subobject| subobject.taken / 8)
            .fold(0, u64::saturating_add)
    };
    let largest = (0..variants.len())
        .max_by_key(|&at| payload(variants[at]))
        .filter(|_| variants.len() > 1)?;

    let tag = Type::scalar(ScalarKind::Fixed, if variants.len() > 256 { 2 } else { 1 });
    let tagged = |mut fields: Vec<Field>| {
        let align = |field: &Field| {
            field.align.or(Some(verified.layout(field.ty.element.record()?)?.align))
        };
        fields.sort_by_key(align);
        fields.insert(0, Field::new(0, tag));
        let declaration =
            Declaration { fields, ..Declaration::new(record.declaration.dialect, false) };
        abi::lay_out(&declaration, target, verified).ok()
    };
    let fields = |at: usize| match at == largest {
        true => vec![Field::new(0, Type::scalar(ScalarKind::Pointer, target.pointer))],
        false => analysis.record(variants[at]).declaration.fields.clone(),
    };
    let layouts: Vec<_> =
        (0..variants.len()).map(|at| tagged(fields(at))).collect::<Option<_>>()?;
    let end = layouts.iter().map(|it| it.members_end_bit.div_ceil(8)).max()?;
    let mut size = abi::round_up(end, layouts.iter().map(|it| it.align).max()?.into());
    // A box is never null, which leaves a value for one variant that holds nothing.
    if variants.len() == 2 && payload(variants[1 - largest]) == 0 {
        size = target.pointer.into();
    }
    let name = &record.members[largest].name;
    (size <= old_size / 2 && old_size - size >= WORTHWHILE).then(|| Fix {
        kind: "box_variant".to_owned(),
        subjects: vec![name.clone()],
        size,
        detail: format!("put the data of the variant {name} in a Box (a niche may save more)"),
        ..Fix::default()
    })
}
