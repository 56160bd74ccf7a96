//! A type's advice in words.

use itertools::Itertools;

use super::figures::{counted, number};
use crate::advice::Tier;
use crate::model::names;
use crate::schema::{
    Advice, Allocation, AllocatorChoice, AllocatorKind, Cautious, Fix, FixKind, FixStep, Move,
    NoAdvice, OneMove, Resized, Risk, RiskKind, Side, Summary, TypeEntry, Usage, UsageKind,
};

pub fn one_move(step: &Move) -> String {
    format!("{} {} {}", step.member, step.side, step.anchor)
}

/// What one move alone saves, and which other instances of a template an order reaches.
pub fn scope_of(advice: &Advice) -> impl Iterator<Item = String> {
    let with_one_move = advice.one_move.iter().map(|OneMove { step, size }| {
        format!("with one move, {}: {}", one_move(step), counted(size, "byte"))
    });
    let others = counted(advice.other_instances, "other instance");
    let others = format!("the edit reaches {others} of this template, and makes none larger");
    with_one_move.chain((advice.other_instances > 0).then_some(others))
}

/// The edit, with at most `most` moves spelled out.
pub fn edit(advice: &Advice, most: usize) -> String {
    let short = |base| if most == usize::MAX { base } else { names::identifier(base) };
    let bases =
        advice.base_order.iter().map(|bases| bases.iter().map(|base| short(base)).join(", "));
    bases
        .map(|bases| format!("order the bases {bases}"))
        .chain(moves(&advice.moves, most))
        .join("; ")
}

/// At most `most` moves are spelled out. None if there are none.
pub fn moves(moves: &[Move], most: usize) -> Option<String> {
    let lands_beside = |one: &Move, next: &Move| {
        let anchor = if next.side == Side::Before { &one.anchor } else { &one.member };
        one.side == next.side && next.anchor == *anchor
    };
    let together = |run: &[Move]| {
        let members: Vec<&str> = run.iter().map(|step| step.member.as_str()).collect();
        one_move(&Move { member: members.join(" and "), ..run[0].clone() })
    };
    let (said, rest) = moves.split_at(most.min(moves.len()));
    let runs: Vec<String> = said.chunk_by(lands_beside).map(together).collect();
    let more = (!rest.is_empty()).then(|| format!(", and {} more", number(rest.len())));
    (!said.is_empty()).then(|| format!("move {}{}", runs.join(", "), more.unwrap_or_default()))
}

/// The edits of a fix and the moves that follow. With more than `most` of either, it is cut short.
pub fn fix(fix: &Fix, most: usize) -> String {
    let brief = |edit: &FixStep| match edit.kind {
        FixKind::PackBools if edit.subjects.len() > most => {
            format!("make {} bools one-bit fields", number(edit.subjects.len()))
        }
        _ => edit.detail.clone(),
    };
    let mut said: Vec<String> = fix.edits.iter().take(most).map(brief).collect();
    if fix.edits.is_empty() {
        said.push(fix.detail.clone());
    } else if fix.edits.len() > most {
        said.push(counted(fix.edits.len() - most, "more edit"));
    }
    if fix.moves.len() < most {
        said.extend(moves(&fix.moves, most));
    } else {
        said.push(counted(fix.moves.len(), "move"));
    }
    said.join("; ")
}

/// An order in as few words as say what kind of change it is.
pub fn edit_in_short(advice: &Advice) -> String {
    match (&advice.base_order, advice.moves.len()) {
        (None, moves) => counted(moves, "move"),
        (Some(_), 0) => "reorder the bases".to_owned(),
        (Some(_), moves) => format!("bases, {}", counted(moves, "move")),
    }
}

/// What a new `sizeof`, which costs `allocated_size`, saves in an object that is allocated alone.
/// None if the size stays the same, or if no allocator is known.
pub fn allocated(entry: &TypeEntry, size: u64, allocated_size: u64) -> Option<String> {
    let allocation = entry.allocation.filter(|_| size != entry.size)?;
    let Allocation { allocator, size: cost, .. } = allocation;
    let outcome = match allocation.next_class_at.zip(allocation.next_class_size) {
        _ if allocator == AllocatorKind::None => return None,
        _ if allocated_size != cost => {
            format!("{} → {} bytes", number(cost), number(allocated_size))
        }
        Some((at, cheaper)) if at < size => {
            let (fewer, saved) = (counted(size - at, "byte"), number(cost - cheaper));
            format!(
                "no saving after rounding to {}; {fewer} fewer would save {saved}",
                number(cost)
            )
        }
        _ => format!("no saving after rounding to {}", number(cost)),
    };
    Some(format!("allocated alone ({allocator}): {outcome}"))
}

/// The `total` that a new `size` saves, and the objects that it is counted over. None if that says
/// no more than the saving in one object does.
pub fn total_saved(
    entry: &TypeEntry,
    size: u64,
    total: Option<u64>,
) -> Option<(String, &'static str)> {
    let total =
        total.filter(|&total| entry.is_counted() || total > entry.size.saturating_sub(size))?;
    let objects =
        if entry.is_counted() { "the counted objects" } else { "the objects in global variables" };
    Some((counted(total, "byte"), objects))
}

pub fn proof(advice: &Advice) -> &'static str {
    if advice.optimal { "the least possible" } else { "the least found" }
}

/// What one object costs as it is, and what it takes to cost less. None if no allocator is known.
pub fn next_class(allocation: &Allocation, size: u64) -> Option<String> {
    let Allocation { allocator, size: cost, .. } = *allocation;
    let next = allocation.next_class_at.zip(allocation.next_class_size).map(|(at, cheaper)| {
        format!("; {} fewer would save {}", counted(size - at, "byte"), number(cost - cheaper))
    });
    let cost = counted(cost, "byte") + &next.unwrap_or_default();
    (allocator != AllocatorKind::None).then(|| format!("allocated alone ({allocator}): {cost}"))
}

pub fn allocator(choice: &AllocatorChoice) -> String {
    format!("{} ({})", choice.allocator, choice.reason)
}

/// The sign that a type has many objects. None if it has only constant ones.
pub fn usage(usage: &Usage) -> Option<String> {
    let other = names::identifier(&usage.evidence);
    Some(match usage.kind {
        UsageKind::Container if usage.evidence.starts_with("[]") => "it is in a slice".to_owned(),
        UsageKind::Container => format!("it is an element of {other}"),
        UsageKind::Linked => "it points to its own kind".to_owned(),
        UsageKind::Array => "it is in an array".to_owned(),
        UsageKind::PointerArray => format!("{other} has an array of pointers to it"),
        UsageKind::Held => format!("it is a part of {other}"),
        UsageKind::Constant => return None,
    })
}

/// A risk that has evidence, in a few words.
pub fn danger(risk: &Risk) -> Option<String> {
    let evidence = risk.evidence.as_deref()?;
    Some(match risk.kind {
        RiskKind::CommonHeader => format!("starts as {evidence} does"),
        RiskKind::Twin => format!("twin of {evidence}"),
        _ => format!("public: {evidence}"),
    })
}

pub fn cautious(cautious: &Cautious) -> String {
    let moves = moves(&cautious.moves, usize::MAX).unwrap_or_default();
    format!("to keep the shared members in place, {moves}: {}", counted(cautious.size, "byte"))
}

/// The heading of a section of the ranking.
pub fn tier(tier: Tier) -> &'static str {
    match tier {
        Tier::Shrinks => "Smaller by an order or an edit",
        Tier::ShrinksAtARisk => "Smaller only by filling the cache line of an aligned member",
        Tier::Shared => "Smaller only by changing a layout that other code may rely on",
        Tier::HasFix => "Other fixes",
        Tier::LargeFuture => "Large futures",
        Tier::Padded => "Padding with no advice",
        Tier::Tight => "No padding",
    }
}

pub fn resized(sizes: &Resized) -> String {
    format!("{} {} → {}", sizes.name, sizes.old_size, sizes.new_size)
}

pub fn no_advice(reason: NoAdvice) -> &'static str {
    match reason {
        NoAdvice::Smallest => "no member order is smaller",
        NoAdvice::NoneFound => "no smaller member order was found",
        NoAdvice::NoRules => "not searched, since there are no layout rules for it",
        NoAdvice::CompilerOrders => "not searched, since the compiler orders the fields",
        NoAdvice::Incomplete => "not searched, since a type in it has no definition",
        NoAdvice::Mismatch => "not searched, since the rules do not reproduce it or a type in it",
        NoAdvice::DeliberateGap => "not searched, since its gaps may be reserved on purpose",
        NoAdvice::Generated => "not searched, since the compiler made it up",
        NoAdvice::Kept => "not searched, since it is marked to be kept",
        NoAdvice::RegisterBlock => "not searched, since it describes a device's registers",
    }
}

/// How many types were not searched, and why. None if all were.
pub fn not_searched(summary: &Summary) -> Option<String> {
    let share = |(reason, count): (&NoAdvice, &usize)| {
        let words = match reason {
            NoAdvice::Smallest | NoAdvice::NoneFound => return None,
            NoAdvice::NoRules => "without rules",
            NoAdvice::CompilerOrders => "ordered by the compiler",
            NoAdvice::Incomplete => "incomplete",
            NoAdvice::Mismatch => "not reproduced",
            NoAdvice::DeliberateGap => "with reserved gaps",
            NoAdvice::Generated => "generated",
            NoAdvice::Kept => "kept",
            NoAdvice::RegisterBlock => "of device registers",
        };
        Some(format!("{} {words}", number(count)))
    };
    let shares: Vec<String> = summary.no_advice.iter().filter_map(share).collect();
    let types = counted(summary.not_searched, "type");
    (!shares.is_empty()).then(|| format!("{types} not searched: {}", shares.join(", ")))
}
