//! Puts what the advisor finds into a type's entry. The words come from `phrases`.

mod rewrite;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;

use super::entry::source;
use super::findings::Details;
use super::scan::TypeRef;
use crate::advice::{self, Advisor, KeptValue, Reordering};
use crate::explain::subobjects::Subobject;
use crate::explain::{Analysis, Object};
use crate::model::RecordId;
use crate::phrases::Namer;
use crate::schema::{
    Advice, Allocation, Assumption, AssumptionKind, Cautious, Fix, FixKind, FixStep, Future, Kept,
    OneMove, Placed, Resized, Risk, TypeEntry, Usage,
};
use crate::verify::{PodAmbiguity, verdict};

pub fn add_advice(
    entry: &mut TypeEntry,
    advisor: &Advisor,
    at: TypeRef,
    details: &Details,
    needs_fixes: bool,
) {
    let (id, namer) = (at.id, &Namer::new(advisor, at.id));
    entry.advice = advisor.advice(id).map(|advice| reordering(namer, &advice, details.rewrites));
    entry.no_advice = entry.advice.is_none().then(|| advisor.why_no_advice(id));
    let asked = details.asked.get(at.analysis).and_then(|asked| advisor.what_if(id, asked));
    let fixes = if needs_fixes { advisor.fixes(id) } else { Vec::new() };
    entry.fixes = asked.iter().chain(&fixes).map(|one| fix(namer, one)).collect();
    entry.objects = advisor.objects(id).all;
    entry.future = future(advisor, id);
    entry.allocation = Some(allocation(advisor, id, entry));
    entry.usage = advisor
        .usage(id)
        .map(|usage| Usage { kind: usage.kind, evidence: namer.name(usage.evidence).to_owned() });
}

/// Names the parts of an edited type.
pub fn placed(analysis: &Analysis, id: RecordId, subobjects: &[Subobject]) -> Vec<Placed> {
    let object = Object::new(analysis, id);
    let placed = |subobject| {
        let (kind, name) = (object.kind(subobject), object.name(subobject).to_owned());
        Some(Placed { kind, name, bit_offset: subobject.start?, bit_size: subobject.taken })
    };
    subobjects.iter().filter_map(placed).collect()
}

fn reordering(namer: &Namer, advice: &Reordering, with_declaration: bool) -> Advice {
    let (analysis, id, order) = (namer.advisor.analysis, namer.id, &advice.arrangement.order);
    let base_name = |&base: &usize| analysis.verified.program.base_name(id, base).to_owned();
    let lines = |size: u64| size.div_ceil(namer.advisor.cache_line);
    let one_move = |(step, size)| OneMove { step: namer.moves(&[step]).remove(0), size };
    let risks = advice.risks.iter().map(|risk| namer.risk(risk));
    let mut assumes = assumptions(namer, &advice.assumes);
    assumes.extend(unrecorded_alignments(namer).into_iter().chain(opaque_members(namer)));
    Advice {
        size: advice.size,
        order: namer.members(&order.members),
        base_order: order.bases.as_ref().map(|bases| bases.iter().map(base_name).collect()),
        optimal: advice.is_optimal,
        assumes,
        moves: namer.moves(&advice.arrangement.moves),
        parts: placed(analysis, id, &advice.subobjects),
        one_move: advice.one_move.map(one_move),
        knock_on: resized(&advice.knock_on, |of| namer.name(of)),
        other_instances: advice.other_instances,
        targets: resized(&advice.targets, |of| of.name),
        total_bytes: advice.total_bytes,
        cache_lines_saved: lines(analysis.verified.size(id)) - lines(advice.size),
        risks: risks.chain(advice.dangers.iter().map(|danger| namer.danger(danger))).collect(),
        cautious: advice.cautious.as_ref().map(|(arrangement, size)| Cautious {
            size: *size,
            order: namer.members(&arrangement.order.members),
            moves: namer.moves(&arrangement.moves),
        }),
        declaration: with_declaration.then(|| rewrite::rewrite(analysis, id, order)),
    }
}

/// A PDB flattens an anonymous struct, whose tail padding then looks like an alignment.
fn unrecorded_alignments(namer: &Namer) -> Vec<Assumption> {
    let verified = namer.advisor.verified();
    if !verified.target.is_msvc() || namer.record().declaration.dialect.records_alignment {
        return Vec::new();
    }
    let mut assumed = verdict::assumptions_of(verified, namer.id);
    assumed
        .retain(|one| one.kind == AssumptionKind::Aligned && namer.labels.contains(&one.subject));
    for one in &mut assumed {
        one.detail += ", and does not follow an anonymous struct, which a PDB flattens";
    }
    assumed
}

fn opaque_members(namer: &Namer) -> Vec<Assumption> {
    let assumption = |member: usize| {
        let name = &namer.labels[member];
        let detail = format!(
            "{name}, whose type is not wholly defined here, is aligned no more strictly than a pointer"
        );
        Assumption::new(AssumptionKind::Aligned, name.clone(), detail)
    };
    namer.advisor.verified().opaque_members(namer.id).map(assumption).collect()
}

fn fix(namer: &Namer, fix: &advice::Fix) -> Fix {
    let (advisor, steps) = (namer.advisor, namer.steps(&fix.edits));
    let (order, moves) = fix.order.as_ref().map(|order| namer.new_order(order)).unwrap_or_default();
    let FixStep { kind, subjects, detail, .. } = namer.whole(fix, &steps, &moves);
    let edits_members = fix.order.is_some() && !steps.is_empty();
    let mut risks: Vec<Risk> = fix.edits.iter().filter_map(|one| namer.risk_of_edit(one)).collect();
    risks.dedup_by(|next, one| next.detail == one.detail);
    if edits_members {
        risks.extend(advisor.dangers_of_edits(namer.id).iter().map(|danger| namer.danger(danger)));
    }
    let saved = advisor.saving_by(namer.id, fix).allocated_total;
    Fix {
        kind,
        subjects,
        size: fix.size,
        detail,
        assumes: assumptions(namer, &fix.assumes),
        allocated_size: advisor.allocator_of(namer.id).cost(fix.size),
        total_bytes: (advisor.has_counts() || saved > 0).then_some(saved),
        edits: if edits_members && kind != FixKind::WhatIf { steps } else { Vec::new() },
        order,
        moves: if edits_members { moves } else { Vec::new() },
        risks,
        knock_on: resized(&fix.knock_on, |of| namer.name(of)),
        targets: resized(&fix.targets, |of| of.name),
    }
}

fn assumptions(namer: &Namer, ambiguities: &[PodAmbiguity]) -> Vec<Assumption> {
    ambiguities.iter().map(|pod| pod.assumption(namer.advisor.verified())).collect()
}

fn resized<'a, T: Copy>(all: &[advice::Resized<T>], name: impl Fn(T) -> &'a str) -> Vec<Resized> {
    let entry = |&advice::Resized { of, old_size, new_size }: &advice::Resized<T>| Resized {
        name: name(of).to_owned(),
        old_size,
        new_size,
    };
    all.iter().map(entry).collect()
}

fn future(advisor: &Advisor, id: RecordId) -> Option<Future> {
    let kept = |KeptValue { future, slot }: KeptValue| {
        let record = advisor.analysis.record(future);
        let member = &advisor.state_of(future, &slot).members[slot.member];
        Kept {
            future: record.name.clone(),
            state: record.members[slot.state].name.clone(),
            source: record.member_source(slot.state).as_ref().map(source),
            member: member.name.clone(),
            type_name: member.ty.spell(),
            size: slot.size,
            is_awaited: slot.is_awaited,
        }
    };
    let chain = advisor.awaited_chain(id);
    let twice = chain.iter().flat_map(|value| advisor.stored_twice(value.future));
    let mut stored_twice: Vec<Kept> = twice.map(kept).collect();
    stored_twice.sort_by_key(|kept| Reverse(kept.size));
    (!chain.is_empty())
        .then(|| Future { chain: chain.into_iter().map(kept).collect(), stored_twice })
}

fn allocation(advisor: &Advisor, id: RecordId, entry: &TypeEntry) -> Allocation {
    let (allocator, advised) =
        (advisor.allocator_of(id), entry.advice.as_ref().map(|advice| advice.size));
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
