//! A picture's rows as a table: each part and hole, with its offset, its size and its reason.

use super::byte_map::{ByteMap, PADDING, UNKNOWN};
use super::page::{Cell, Kind, Table, Tone, plain};
use crate::phrases::{Notation, counted, label};
use crate::report::picture::{Picture, Subject, hole_name, notes};
use crate::schema::{Hole, Part};

pub fn layout_table(
    picture: &Picture,
    map: &ByteMap,
    notation: Notation,
    cache_line: u64,
) -> Table {
    let mut table = Table::drawing([
        ("offset", Kind::Number),
        ("size", Kind::Number),
        ("", Kind::Word),
        ("", Kind::Name),
        ("", Kind::Prose),
    ]);
    let mut last_line = 0;
    for (position, row) in picture.rows.iter().enumerate() {
        let indent = "  ".repeat(row.depth);
        let (start, cells) = match row.subject {
            Subject::Part(part) => {
                (part.bit_offset, part_row(part, indent, map.letter(position), notation))
            }
            Subject::Hole { hole, is_tail } => {
                (Some(hole.bit_offset), hole_row(hole, indent, is_tail, map, notation))
            }
        };
        if let Some(byte) = start.map(|start| start / 8)
            && !row.is_layered
            && byte / cache_line > last_line
        {
            last_line = byte / cache_line;
            let past = byte % cache_line;
            let past =
                if past == 0 { String::new() } else { format!(", {} back", counted(past, "byte")) };
            let start = notation.of(last_line * cache_line * 8);
            let rule = format!("─── cache line {last_line} starts at {start}{past} ───");
            table.row([Tone::Faint.of(rule)]);
        }
        table.rows.push(cells);
    }
    table
}

fn hole_row(
    hole: &Hole,
    indent: String,
    is_tail: bool,
    map: &ByteMap,
    notation: Notation,
) -> Vec<Cell> {
    let mark = Some(if hole.unknown { UNKNOWN } else { PADDING }).filter(|_| !map.is_empty());
    let cells = [
        notation.of(hole.bit_offset),
        notation.size(hole.bit_size),
        String::from_iter(mark),
        indent + hole_name(hole, is_tail),
    ];
    let cells = cells.into_iter().map(|text| Tone::Waste.of(text));
    cells.chain([Tone::Faint.of(&hole.reason)]).collect()
}

fn part_row(part: &Part, indent: String, letter: Option<char>, notation: Notation) -> Vec<Cell> {
    let known = |figure: Option<String>| plain(figure.unwrap_or("?".to_owned()));
    let tone =
        if part.is_named_member() && part.parts.is_none() { Tone::Plain } else { Tone::Title };
    let text = if part.is_named_member() { part.declared.clone() } else { label(part) };
    vec![
        known(part.bit_offset.map(|bits| notation.of(bits))),
        known(part.bit_size.map(|bits| notation.size(bits))),
        Tone::Faint.of(String::from_iter(letter)),
        tone.of(indent + &text),
        Tone::Faint.of(notes(part)),
    ]
}
