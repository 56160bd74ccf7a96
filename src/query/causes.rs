//! Traces padding to the innermost type that has it, so that a report names that type once.

use std::cmp::Reverse;

use foldhash::HashMap;

use super::ranking::Listed;
use super::scan::{Scan, TypeRef};
use crate::advice::Advisor;
use crate::explain::Analysis;
use crate::model::{Naming, RecordId, names};
use crate::schema::Origin;

/// The types that cause the padding in `padded`, with the cause of the most padding first. A cause
/// that has advice is left out, since it is listed with that advice.
pub fn causes(scan: &Scan, advisors: &[Advisor], padded: &[Listed]) -> Vec<Listed> {
    let mut causes: HashMap<TypeRef, (Listed, u64)> = HashMap::default();
    for &listed in padded {
        let analysis = scan.analysis(listed.at);
        let at = TypeRef { id: innermost(analysis, listed.at.id), ..listed.at };
        // Instances of one template have one cause between them.
        let declared = TypeRef { id: advisors[at.analysis].first_instance(at.id), ..at };
        let (cause, padding) = causes.entry(declared).or_insert((Listed { at, ..listed }, 0));
        cause.pads += usize::from(at != listed.at);
        *padding = padding.saturating_add(analysis.bits(listed.at.id).padding());
    }
    let has_advice = |at: TypeRef| {
        let advisor = &advisors[at.analysis];
        advisor.saving(at.id).or_else(|| advisor.saving_by_edits(at.id)).is_some()
    };
    let mut causes: Vec<(Listed, u64)> = causes.into_values().collect();
    causes.retain(|(cause, _)| cause.pads == 0 || !has_advice(cause.at));
    causes.sort_by_key(|(cause, padding)| (Reverse(*padding), scan.name_key(cause.at)));
    causes.into_iter().map(|(cause, _)| cause).collect()
}

/// Descends into the base or member with the most padding, while that exceeds the type's own.
fn innermost(analysis: &Analysis, id: RecordId) -> RecordId {
    let most_padded = |&holder: &RecordId| {
        let declaration = &analysis.record(holder).declaration;
        let bases = declaration.bases.iter().map(|base| (base.class, 1));
        let members =
            declaration.fields.iter().map(|field| (field.ty.element, field.ty.extent.count()));
        let padded = bases.chain(members).filter_map(|(element, count)| {
            // An empty class's one byte is nothing to act on.
            let held = element.record().filter(|&held| analysis.bits(held).data > 0)?;
            Some((analysis.bits(held).padding().saturating_mul(count), held))
        });
        let (bits, (padding, held)) = (analysis.bits(holder), padded.max()?);
        let inside = bits.nested_padding + bits.inherited_padding;
        (padding.min(inside) > bits.own_padding).then_some(held)
    };
    // The user knows `std::map`, and not the `_Rb_tree` inside it.
    let is_known = |&held: &RecordId| {
        let record = analysis.record(held);
        let is_internal = analysis.origin(held) == Origin::System
            && names::identifier(&record.name).starts_with('_');
        record.naming == Naming::Named && !is_internal
    };
    std::iter::successors(Some(id), most_padded).filter(is_known).last().unwrap_or(id)
}
