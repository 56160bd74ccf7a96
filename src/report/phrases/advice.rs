//! Edits in words.

use super::figures::{counted, number};
use crate::model::names;
use crate::schema::{Advice, Move, NoAdvice, Resized, Side, Summary};

pub fn step(step: &Move) -> String {
    format!("{} {} {}", step.member, step.side, step.anchor)
}

/// The edit, with at most `most` moves spelled out.
pub fn edit(advice: &Advice, most: usize) -> String {
    let bases = advice.base_order.as_ref().map(|bases| {
        let short = bases
            .iter()
            .map(|base| if most == usize::MAX { base } else { names::identifier(base) }.to_owned());
        format!("order the bases {}", short.collect::<Vec<_>>().join(", "))
    });
    let lands_beside = |one: &Move, next: &Move| {
        let anchor = if next.side == Side::Before { &one.anchor } else { &one.member };
        one.side == next.side && next.anchor == *anchor
    };
    let together = |run: &[Move]| {
        let members: Vec<&str> = run.iter().map(|step| step.member.as_str()).collect();
        step(&Move { member: members.join(" and "), ..run[0].clone() })
    };
    let (said, rest) = advice.moves.split_at(most.min(advice.moves.len()));
    let runs: Vec<String> = said.chunk_by(lands_beside).map(together).collect();
    let more = (!rest.is_empty()).then(|| format!(", and {} more", number(rest.len())));
    let moves =
        (!said.is_empty()).then(|| format!("move {}{}", runs.join(", "), more.unwrap_or_default()));
    bases.into_iter().chain(moves).collect::<Vec<_>>().join("; ")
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
    }
}

/// What reordering saves in all the examined types.
pub fn savings(summary: &Summary) -> String {
    let is_proven = summary.no_advice.keys().all(|&reason| reason == NoAdvice::Smallest);
    if summary.shrinkable > 0 {
        let bytes = counted(summary.reclaimable_bytes, "byte");
        format!("{} can shrink, by {bytes} in all", counted(summary.shrinkable, "type"))
    } else if is_proven {
        no_advice(NoAdvice::Smallest).to_owned()
    } else if summary.not_searched == summary.examined {
        "no member order was searched".to_owned()
    } else {
        no_advice(NoAdvice::NoneFound).to_owned()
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
        };
        Some(format!("{} {words}", number(count)))
    };
    let shares: Vec<String> = summary.no_advice.iter().filter_map(share).collect();
    let types = counted(summary.not_searched, "type");
    (!shares.is_empty()).then(|| format!("{types} not searched: {}", shares.join(", ")))
}
