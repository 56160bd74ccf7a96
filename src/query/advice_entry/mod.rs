//! Turns what the advisor finds into a type's entry: positions into names, and kinds into words.

mod fixes;
mod futures;
mod member_edits;
mod naming;
mod reordering;
mod rewrite;
#[cfg(test)]
mod tests;

use super::findings::Details;
use super::scan::TypeRef;
use crate::advice::Advisor;
use crate::model::RecordId;
use crate::schema::{Allocation, TypeEntry, Usage};
use naming::Namer;

pub fn add_advice(entry: &mut TypeEntry, advisor: &Advisor, at: TypeRef, details: &Details) {
    let (id, namer) = (at.id, Namer::new(advisor, at.id));
    entry.advice = advisor.advice(id).map(|advice| namer.advice(&advice, details.rewrites));
    entry.no_advice = entry.advice.is_none().then(|| advisor.why_no_advice(id));
    let proposals = details.questions.proposals.get(at.analysis);
    let asked = proposals.and_then(|proposals| advisor.proposed_fix(id, proposals));
    let fixes = asked.into_iter().chain(advisor.fixes(id));
    entry.fixes = fixes.map(|fix| namer.fix(&fix, &details.questions.asked)).collect();
    entry.objects = advisor.objects(id).all;
    entry.future = namer.future();
    entry.allocation = Some(allocation(advisor, id, entry));
    entry.usage = advisor
        .usage(id)
        .map(|usage| Usage { kind: usage.kind, evidence: namer.name(usage.evidence).to_owned() });
}

fn allocation(advisor: &Advisor, id: RecordId, entry: &TypeEntry) -> Allocation {
    let (allocator, advised) = (advisor.allocator, entry.advice.as_ref().map(|advice| advice.size));
    let saved = || advisor.saving(id).map_or(0, |saving| saving.allocated_total);
    let next_class_at = allocator.next_class_at(entry.size);
    Allocation {
        allocator: allocator.kind,
        size: allocator.cost(entry.size),
        advised_size: advised.map(|size| allocator.cost(size)),
        next_class_at,
        next_class_size: next_class_at.map(|size| allocator.cost(size)),
        total_bytes: advisor.has_counts().then(saved),
    }
}
