//! Estimates the sizes of the Rust types that hold a type which has shrunk. rustc promises no layout,
//! so the rule engine does not lay them out, and each estimate errs towards the larger size.

use std::collections::BTreeMap;

use super::boxing::{payload, variants};
use crate::abi::round_up;
use crate::explain::Analysis;
use crate::model::{Field, RecordId};

/// The new size of each type that shrinks once `id` has `new_size`.
pub fn sizes_of_rust_holders(
    analysis: &Analysis,
    id: RecordId,
    new_size: u64,
) -> BTreeMap<RecordId, u64> {
    let verified = &analysis.verified;
    let mut holders: Vec<RecordId> =
        verified.users.all_of(id).into_iter().map(|(holder, ..)| holder).collect();
    // A record's id is greater than those of all that it holds.
    holders.sort_unstable();
    let mut sizes = BTreeMap::from([(id, new_size)]);
    for holder in holders {
        let size = size_of_holder(analysis, holder, &sizes);
        sizes.extend(size.filter(|&size| size < verified.size(holder)).map(|size| (holder, size)));
    }
    sizes
}

fn size_of_holder(
    analysis: &Analysis,
    id: RecordId,
    sizes: &BTreeMap<RecordId, u64>,
) -> Option<u64> {
    let (record, align) = (analysis.record(id), u64::from(analysis.align(id)?));
    let shed_by = |field: &Field| {
        let held = field.ty.element.record()?;
        let each = analysis.verified.size(held).saturating_sub(*sizes.get(&held)?);
        Some(each.saturating_mul(field.ty.extent.count()))
    };
    let shed_in = |id: RecordId| -> u64 {
        analysis.record(id).declaration.fields.iter().filter_map(shed_by).sum()
    };
    let end = if let Some(own) = &record.variants {
        // The variant that holds the niche needs no room for a tag.
        let tags = own.cases.iter().map(|case| u64::from(case.discriminant.is_some()));
        let end =
            |(variant, tag)| payload(analysis, variant).saturating_sub(shed_in(variant)) + tag;
        variants(analysis, id)?.into_iter().zip(tags).map(end).max()?
    } else if record.declaration.is_union {
        let end = |field: &Field| {
            let size = analysis.verified.size(field.ty.element.record()?);
            Some((size * field.ty.extent.count()).saturating_sub(shed_by(field).unwrap_or(0)))
        };
        record.declaration.fields.iter().try_fold(0, |most, field| Some(end(field)?.max(most)))?
    } else {
        analysis.verified.size(id).saturating_sub(shed_in(id))
    };
    Some(round_up(end, align))
}
