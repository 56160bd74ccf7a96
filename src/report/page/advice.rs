//! What to change in a type: a headline, a picture, and the consequences.

use super::links::Links;
use super::sheet::{Change, Line, Section, section};
use super::sides;
use crate::report::phrases::{self, counted, sentence};
use crate::report::text::Tone;
use crate::schema::{Advice, Assumption, Fix, Resized, TypeEntry};

/// Moves that a summary spells out.
const MOVES: usize = 2;

/// The bytes that its best edit saves in one object, and that edit in a few words.
pub fn best_edit(entry: &TypeEntry) -> Option<(u64, String)> {
    if let Some(advice) = &entry.advice {
        return Some((entry.size - advice.size, phrases::edit(advice, MOVES)));
    }
    let fix = entry.fixes.iter().max_by_key(|fix| fix.saving(entry.size))?;
    Some((fix.saving(entry.size), fix.detail.clone()))
}

pub fn headlines(entry: &TypeEntry) -> Vec<Line> {
    let order = entry.advice.as_ref().map(|advice| {
        let risks = match advice.risks.len() {
            0 => String::new(),
            count => format!(" Advice lists {}.", counted(count, "risk")),
        };
        let proof = if advice.optimal { "the least possible" } else { "the least found" };
        let (sizes, edit) = (sizes(entry.size, advice.size), phrases::edit(advice, MOVES));
        Line::new(Tone::Good, format!("{sizes}, {proof}: {edit}.{risks}"))
    });
    let why_none = entry.no_advice.map(phrases::no_advice);
    let why_none = why_none.map(|reason| Line::new(Tone::Faint, format!("Reordering: {reason}.")));
    let fixes = entry.fixes.iter().map(|fix| Line::new(Tone::Good, fix_in_words(entry, fix)));
    order.into_iter().chain(fixes).chain(why_none).collect()
}

fn sizes(old: u64, new: u64) -> String {
    format!("{} → {}", phrases::number(old), counted(new, "byte"))
}

fn fix_in_words(entry: &TypeEntry, fix: &Fix) -> String {
    if fix.size == entry.size {
        return sentence(&fix.detail);
    }
    format!("{}: {}.", sizes(entry.size, fix.size), fix.detail)
}

pub fn change(entry: &TypeEntry, links: &mut Links) -> Option<Change> {
    let mut sections = Vec::new();
    if let Some(advice) = &entry.advice {
        sections.extend(reordering(entry, advice));
        sections.extend(holders("Types that hold it", &advice.knock_on, entry, links));
    }
    for fix in &entry.fixes {
        let lines = [Line::new(Tone::Good, fix_in_words(entry, fix))];
        let lines = lines.into_iter().chain(on_targets(&fix.targets)).chain(assumed(&fix.assumes));
        sections.extend(section("Another fix", lines));
        sections.extend(holders("Types that this fix changes", &fix.knock_on, entry, links));
    }
    let placed = entry.advice.as_ref().filter(|advice| !advice.parts.is_empty());
    let sides = placed.map(|advice| sides::advised(entry, advice));
    (!sections.is_empty()).then_some(Change { title: "Advice", sides, sections })
}

fn reordering(entry: &TypeEntry, advice: &Advice) -> impl Iterator<Item = Section> {
    let bases =
        advice.base_order.iter().map(|bases| format!("order the bases {}", bases.join(", ")));
    let moves = advice
        .moves
        .iter()
        .map(|step| Line::plain(format!("{} {}", step.side, step.anchor)).about(&step.member));
    let risks = advice.risks.iter().map(|risk| Line::new(Tone::Waste, &risk.detail));
    let sections = [
        section("Move, in this order", bases.map(Line::plain).chain(moves)),
        section("Risks", risks),
        section("What it gains", gains(entry, advice).into_iter().map(Line::plain)),
        section("On other targets", on_targets(&advice.targets)),
        section("Assumptions", assumed(&advice.assumes)),
    ];
    sections.into_iter().flatten()
}

fn gains(entry: &TypeEntry, advice: &Advice) -> Vec<String> {
    let saved = entry.size - advice.size;
    let mut gains = vec![format!("{} in each object.", counted(saved, "byte"))];
    if advice.cache_lines_saved > 0 {
        gains.push(format!("{} fewer.", counted(advice.cache_lines_saved, "cache line")));
    }
    if advice.total_bytes > saved {
        gains.push(format!("{} over all counted objects.", counted(advice.total_bytes, "byte")));
    }
    if let Some(one) = &advice.one_move {
        let (step, size) = (phrases::step(&one.step), counted(one.size, "byte"));
        gains.push(format!("With one move, {step}: {size}."));
    }
    if advice.other_instances > 0 {
        let others = counted(advice.other_instances, "other instance");
        gains.push(format!("The edit reaches {others} of this template."));
    }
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
