//! Numbers and findings in words, the same in every format.

use std::sync::LazyLock;

use crate::compare::{Change, ChangeKind, PartChange, PartChangeKind, SlotChange};
use crate::model::{names, paths};
use crate::schema::{
    Advice, Assumption, Difference, Language, Move, Resized, SourceEntry, Status, TypeEntry,
};

/// With commas between the thousands.
pub fn number(value: impl ToString) -> String {
    let mut text = value.to_string();
    for end in (1..text.len()).rev().skip(2).step_by(3) {
        text.insert(end, ',');
    }
    text
}

pub fn counted(count: impl ToString, noun: &str) -> String {
    let count = number(count);
    format!("{count} {noun}{}", if count == "1" { "" } else { "s" })
}

/// Bytes, and after a colon any bits.
pub fn bytes_and_bits(bits: u64) -> String {
    if bits.is_multiple_of(8) {
        (bits / 8).to_string()
    } else {
        format!("{}:{}", bits / 8, bits % 8)
    }
}

pub fn amount(bits: u64) -> String {
    match (bits / 8, bits % 8) {
        (bytes, 0) => counted(bytes, "byte"),
        (0, bits) => counted(bits, "bit"),
        (bytes, bits) => format!("{} {}", counted(bytes, "byte"), counted(bits, "bit")),
    }
}

/// The first `most` items, and how many more there are.
pub fn some_of(items: impl IntoIterator<Item = String>, most: usize) -> String {
    let mut items = items.into_iter();
    let said = items.by_ref().take(most).collect::<Vec<_>>().join(", ");
    match items.count() {
        0 => said,
        more => format!("{said}, and {} more", number(more)),
    }
}

/// A file inside the current folder is named from there.
pub fn place(source: &Option<SourceEntry>) -> String {
    static HERE: LazyLock<String> = LazyLock::new(|| {
        paths::normalize(&std::env::current_dir().unwrap_or_default().to_string_lossy())
    });
    let Some(SourceEntry { file, line, .. }) = source else { return String::new() };
    let file = paths::inside(&HERE, file).unwrap_or(file);
    if *line == 0 { file.to_owned() } else { format!("{file}:{line}") }
}

pub fn step(step: &Move) -> String {
    format!("{} {} {}", step.member, step.side, step.anchor)
}

/// The edit, with at most `most` moves spelled out.
pub fn edit(advice: &Advice, most: usize) -> String {
    let bases = advice.base_order.as_ref().map(|bases| {
        let short = bases
            .iter()
            .map(|it| if most == usize::MAX { it } else { names::identifier(it) }.to_owned());
        format!("order the bases {}", short.collect::<Vec<_>>().join(", "))
    });
    let lands_beside = |one: &Move, next: &Move| {
        let anchor = if next.side == "before" { &one.anchor } else { &one.member };
        one.side == next.side && next.anchor == *anchor
    };
    let together = |run: &[Move]| {
        let members: Vec<&str> = run.iter().map(|it| it.member.as_str()).collect();
        step(&Move { member: members.join(" and "), ..run[0].clone() })
    };
    let (said, rest) = advice.moves.split_at(most.min(advice.moves.len()));
    let runs: Vec<String> = said.chunk_by(lands_beside).map(together).collect();
    let more = (!rest.is_empty()).then(|| format!(", and {} more", number(rest.len())));
    let moves =
        (!said.is_empty()).then(|| format!("move {}{}", runs.join(", "), more.unwrap_or_default()));
    bases.into_iter().chain(moves).collect::<Vec<_>>().join("; ")
}

pub fn resized(it: &Resized) -> String {
    format!("{} {} → {}", it.name, it.old_size, it.new_size)
}

pub fn assumptions(list: &[Assumption], most: usize) -> String {
    some_of(list.iter().map(|it| it.detail.clone()), most)
}

pub fn difference(it: &Difference) -> String {
    match it.unit.as_str() {
        "bits" => format!(
            "{} is at {}, and the rules put it at {}",
            it.subject,
            bytes_and_bits(it.actual),
            bytes_and_bits(it.predicted)
        ),
        _ => format!("the {} is {}, and the rules give {}", it.subject, it.actual, it.predicted),
    }
}

/// What stands behind a verdict, with at most `most` items spelled out.
pub fn verdict(entry: &TypeEntry, most: usize) -> String {
    let verdict = &entry.verdict;
    match verdict.status {
        Status::Match => "the rules reproduce it".to_owned(),
        Status::Assumed => {
            format!("the rules reproduce it if {}", assumptions(&verdict.assumptions, most))
        }
        Status::Incomplete => format!(
            "the debug info does not define {}",
            some_of(verdict.missing.iter().cloned(), most)
        ),
        Status::Mismatch => some_of(verdict.differences.iter().map(difference), most),
        Status::Unpredicted if entry.language == Language::Rust => {
            "Rust promises no layout".to_owned()
        }
        Status::Unpredicted => "no rules bind its layout".to_owned(),
    }
}

/// What happened to a type, with at most `most` items spelled out.
pub fn change(change: &Change, most: usize) -> String {
    let mut members: Vec<&PartChange> = change.members.iter().collect();
    // Most moves only follow from another change.
    members.sort_by_key(|it| it.change == PartChangeKind::Moved);
    let align = change
        .old_align
        .zip(change.new_align)
        .filter(|it| it.0 != it.1)
        .map(|(old, new)| format!("align {old} → {new}"));
    match change.change {
        ChangeKind::Added => "added".to_owned(),
        ChangeKind::Removed => "removed".to_owned(),
        _ if !change.caused_by.is_empty() => {
            format!("because {} changed", some_of(change.caused_by.iter().cloned(), most))
        }
        _ => some_of(
            members
                .into_iter()
                .map(part_change)
                .chain(change.vtable.iter().map(slot_change))
                .chain(align),
            most,
        ),
    }
}

fn part_change(it: &PartChange) -> String {
    let (name, known) = (&it.name, |bits: Option<u64>| bits.map_or("?".to_owned(), bytes_and_bits));
    let (old, new) = (known(it.old_bit_offset), known(it.new_bit_offset));
    let size = |bits: Option<u64>| bits.map(amount).unwrap_or_default();
    match it.change {
        PartChangeKind::Added => format!("{name} added at {new}"),
        PartChangeKind::Removed => format!("{name} removed"),
        PartChangeKind::Moved => format!("{name} moved {old} → {new}"),
        PartChangeKind::Resized => {
            format!("{name} resized {} → {}", size(it.old_bit_size), size(it.new_bit_size))
        }
        PartChangeKind::Retyped => format!(
            "{name} changed type {} → {}",
            it.old_type.as_deref().unwrap_or_default(),
            it.new_type.as_deref().unwrap_or_default()
        ),
    }
}

fn slot_change(it: &SlotChange) -> String {
    format!(
        "vtable slot {} {} → {}",
        it.slot,
        it.old.as_deref().unwrap_or("none"),
        it.new.as_deref().unwrap_or("none")
    )
}

pub fn sentence(phrase: &str) -> String {
    let mut rest = phrase.chars();
    rest.next().into_iter().flat_map(char::to_uppercase).chain(rest).chain(['.']).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn thousands_are_separated() {
        assert_eq!(
            [7, 999, 1000, 1_234_567].map(super::number),
            ["7", "999", "1,000", "1,234,567"]
        );
    }
}
