//! What to change in a type: a headline, a picture, and the consequences.

use super::census::Census;
use super::line::{Line, Section, section};
use super::links::Links;
use super::sheet::Change;
use super::sides;
use crate::phrases::{self, counted, place, sentence};
use crate::report::text::Tone;
use crate::schema::{
    Advice, Assumption, Fix, FixKind, Future, Kept, Move, Resized, Risk, TypeEntry,
};

/// Moves that a summary spells out.
const MOVES: usize = 2;

/// The bytes that the edit for which it is ranked saves in one object, and that edit in a few words.
pub fn best_edit(entry: &TypeEntry, leads_with_edit: bool) -> Option<(u64, String)> {
    if let Some(advice) = entry.advice.as_ref().filter(|_| !leads_with_edit) {
        let edit = with_dangers(phrases::edit(advice, MOVES), &advice.risks);
        return Some((entry.size - advice.size, edit));
    }
    let rank = |fix: &&Fix| (fix.edits.is_empty() != leads_with_edit, fix.saving(entry.size));
    let fix = entry.fixes.iter().rev().max_by_key(rank)?;
    let edit = with_dangers(phrases::fix(fix, MOVES), &fix.risks);
    Some((fix.saving(entry.size), edit)).filter(|&(saved, _)| saved > 0)
}

fn with_dangers(edit: String, risks: &[Risk]) -> String {
    let dangers: Vec<String> = risks.iter().filter_map(phrases::danger).collect();
    if dangers.is_empty() { edit } else { format!("{edit} ({})", dangers.join(", ")) }
}

pub fn headlines(entry: &TypeEntry) -> Vec<Line> {
    let order = entry.advice.as_ref().map(|advice| {
        let proof = phrases::proof(advice);
        let edit = with_dangers(phrases::edit(advice, MOVES), &advice.risks);
        Line::new(Tone::Good, format!("{}, {proof}: {edit}.", sizes(entry.size, advice.size)))
    });
    let why_none =
        if entry.kind.is_layered() { None } else { entry.no_advice.map(phrases::no_advice) };
    let why_none = why_none.map(|reason| Line::new(Tone::Faint, sentence(reason)));
    let best_fix = entry.fixes.iter().rev().max_by_key(|fix| fix.saving(entry.size));
    let best_fix = best_fix.map(|fix| fix_line(entry, fix, MOVES));
    order.into_iter().chain(best_fix).chain(why_none).collect()
}

pub fn sizes(old: u64, new: u64) -> String {
    format!("{} → {}", phrases::number(old), counted(new, "byte"))
}

fn fix_line(entry: &TypeEntry, fix: &Fix, most: usize) -> Line {
    let tone = if fix.saving(entry.size) > 0 { Tone::Good } else { Tone::Waste };
    let edit = with_dangers(phrases::fix(fix, most), &fix.risks);
    if fix.size == entry.size && fix.kind != FixKind::WhatIf {
        return Line::new(tone, sentence(&edit));
    }
    Line::new(tone, format!("{}: {edit}.", sizes(entry.size, fix.size)))
}

/// What a census measured stands first, and the picture shows the edit that the headline names.
pub fn change(entry: &TypeEntry, census: Option<&Census>, links: &mut Links) -> Option<Change> {
    let mut sections = Vec::from_iter(census.and_then(|own| own.savings_section(&entry.name)));
    sections.extend(entry.future.iter().flat_map(|future| large_future(future, entry, links)));
    if let Some(advice) = &entry.advice {
        sections.extend(reordering(entry, advice));
        sections.extend(holders("Types that hold it", &advice.knock_on, entry, links));
    }
    for fix in &entry.fixes {
        let weight = weight(entry, fix.size, Some(fix.allocated_size), fix.total_bytes);
        let lines = [fix_line(entry, fix, usize::MAX)].into_iter().chain(weight);
        let lines = lines.chain(on_targets(&fix.targets)).chain(assumed(&fix.assumes));
        let title = if entry.advice.is_some() { "Another fix" } else { "A fix" };
        sections.extend(section(title, lines.chain(risks(&fix.risks))));
        sections.extend(holders("Types that this fix changes", &fix.knock_on, entry, links));
    }
    let placed = entry.advice.as_ref().filter(|advice| !advice.parts.is_empty());
    let sides = match census.and_then(|census| census.first_saving(&entry.name)) {
        Some(saving) if !saving.edits.is_empty() => sides::saved(entry, saving),
        _ => placed.map(|advice| sides::advised(entry, advice)),
    };
    (!sections.is_empty()).then_some(Change { title: "Advice", sides, sections })
}

fn large_future(future: &Future, entry: &TypeEntry, links: &mut Links) -> Vec<Section> {
    let mut line =
        |kept: &Kept, text| Line::plain(text).about_type(&kept.future, &entry.target, links);
    let chain = future.chain.iter().map(|kept| {
        let Kept { state, member, type_name, .. } = kept;
        let value = if kept.is_awaited { "awaits" } else { &format!("keeps {member}:") };
        let at = kept.source.as_ref().map(|_| format!(" at {}", place(&kept.source)));
        let size = counted(kept.size, "byte");
        line(kept, format!("in {state}{} {value} {type_name}, {size}", at.unwrap_or_default()))
    });
    let chain = section("Its largest value, and the largest in that", chain);
    let twice = future.stored_twice.iter().map(|kept| {
        line(kept, format!("keeps {} twice, {} each", kept.member, counted(kept.size, "byte")))
    });
    chain.into_iter().chain(section("Arguments to pass by reference or in a Box", twice)).collect()
}

fn reordering(entry: &TypeEntry, advice: &Advice) -> impl Iterator<Item = Section> {
    let bases =
        advice.base_order.iter().map(|bases| format!("order the bases {}", bases.join(", ")));
    let step =
        |step: &Move| Line::plain(format!("{} {}", step.side, step.anchor)).about(&step.member);
    let moves = advice.moves.iter().map(step);
    let cautious = advice.cautious.iter().map(phrases::cautious);
    let cautious = cautious.map(|text| Line::new(Tone::Good, sentence(&text)));
    let sections = [
        section("Move, in this order", bases.map(Line::plain).chain(moves)),
        section("What it gains", gains(entry, advice)),
        section("Risks", risks(&advice.risks).chain(cautious)),
        section("On other targets", on_targets(&advice.targets)),
        section("Assumptions", assumed(&advice.assumes)),
    ];
    sections.into_iter().flatten()
}

/// A risk that nearly every order has is faint.
fn risks(risks: &[Risk]) -> impl Iterator<Item = Line> {
    let tone = |risk: &Risk| if risk.kind.is_general() { Tone::Faint } else { Tone::Waste };
    risks.iter().map(move |risk| Line::new(tone(risk), &risk.detail))
}

/// What a new size means on the heap, and over all objects.
fn weight(entry: &TypeEntry, size: u64, allocated: Option<u64>, total: Option<u64>) -> Vec<Line> {
    let alone = allocated.and_then(|allocated| phrases::allocated(entry, size, allocated));
    let total = phrases::total_saved(entry, size, total);
    let total = total.map(|(bytes, objects)| format!("{bytes} over {objects}"));
    alone.into_iter().chain(total).map(|text| Line::plain(sentence(&text))).collect()
}

fn gains(entry: &TypeEntry, advice: &Advice) -> Vec<Line> {
    let saved = counted(entry.size - advice.size, "byte");
    let mut gains = vec![Line::plain(format!("{saved} in each object."))];
    let allocated = entry.allocation.and_then(|cost| cost.advised_size);
    let total = entry.allocation.and_then(|cost| cost.total_bytes).unwrap_or(advice.total_bytes);
    gains.extend(weight(entry, advice.size, allocated, Some(total)));
    let mut remarks = Vec::new();
    if advice.cache_lines_saved > 0 {
        remarks.push(format!("{} fewer", counted(advice.cache_lines_saved, "cache line")));
    }
    remarks.extend(phrases::scope_of(advice));
    gains.extend(remarks.iter().map(|remark| Line::plain(sentence(remark))));
    gains
}

fn resized(resized: &Resized) -> Line {
    let tone = if resized.new_size > resized.old_size { Tone::Bad } else { Tone::Faint };
    Line::new(tone, sizes(resized.old_size, resized.new_size))
}

fn on_targets(targets: &[Resized]) -> impl Iterator<Item = Line> {
    targets.iter().map(|target| resized(target).about(&target.name))
}

fn assumed(assumptions: &[Assumption]) -> impl Iterator<Item = Line> {
    let line = |assumption: &Assumption| format!("This assumes that {}.", assumption.detail);
    assumptions.iter().map(line).map(Line::plain)
}

fn holders(
    title: &str,
    holders: &[Resized],
    entry: &TypeEntry,
    links: &mut Links,
) -> Option<Section> {
    let line = |holder: &Resized| resized(holder).about_type(&holder.name, &entry.target, links);
    section(format!("{title} ({})", phrases::number(holders.len())), holders.iter().map(line))
}
