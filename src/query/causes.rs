//! Traces padding to the innermost type that has it, so that a report names that type once.

use std::cmp::Reverse;

use foldhash::HashMap;

use super::findings::Findings;
use super::ranking::Listed;
use super::scan::TypeRef;
use crate::explain::Analysis;
use crate::model::{Naming, RecordId, names};
use crate::schema::Origin;

pub struct Cause {
    pub listed: Listed,
    /// Listed types that owe most of their padding to it.
    pub holders: usize,
    padding: u64,
}

impl Findings<'_> {
    /// The causes of the padding in `padded`, those of the most padding first. A cause that has
    /// advice is left out, since it is listed with that advice.
    pub fn causes(&self, padded: &[Listed]) -> Vec<Cause> {
        let mut causes: HashMap<TypeRef, Cause> = HashMap::default();
        for &listed in padded {
            let analysis = self.scan.analysis(listed.at);
            let at = TypeRef { id: innermost(analysis, listed.at.id), ..listed.at };
            let listed_instead = listed.standing_for(at);
            // Instances of one template have one cause between them.
            let declared = TypeRef { id: self.advisors[at.analysis].edit_of(at.id), ..at };
            let cause = causes.entry(declared).or_insert(Cause {
                listed: listed_instead,
                holders: 0,
                padding: 0,
            });
            cause.holders += usize::from(at != listed.at);
            cause.padding = cause.padding.saturating_add(analysis.bits(listed.at.id).padding());
        }
        let mut causes: Vec<Cause> = causes.into_values().collect();
        causes.retain(|Cause { listed: Listed { at, .. }, holders, .. }| {
            let advisor = &self.advisors[at.analysis];
            *holders == 0
                || (advisor.saving(at.id).is_none() && advisor.saving_by_edits(at.id).is_none())
        });
        causes.sort_by_key(|cause| {
            (Reverse(cause.padding), &self.scan.record(cause.listed.at).name, cause.listed.at)
        });
        causes
    }
}

/// Goes into the base or member with the most padding, while that is more than the type's own.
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
