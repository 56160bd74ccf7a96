//! Edits in words.

use super::figures::number;
use crate::model::names;
use crate::schema::{Advice, Move, Resized, Side};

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
