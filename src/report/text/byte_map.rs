//! Draws a picture's lanes with one character for each byte, and bit-fields with one for each bit.

use std::collections::VecDeque;
use std::ops::Range;

use foldhash::HashMap;

use super::page::{self, Tone, plain};
use crate::phrases::{Notation, counted, label};
use crate::report::picture::{Cell, Fill, Lane, Line, Picture};
use crate::schema::PartKind;

pub const PADDING: char = '·';
pub const UNKNOWN: char = '?';
const DIVIDED: char = ':';

/// No two of this many neighbours share a letter. A lane with more members has no letters.
const LETTERED: usize = 40;
/// A longer lane shows only the lines that have padding.
const WHOLE_LANE_LINES: usize = 16;
const BITS_IN_A_LINE: u64 = 32;

pub struct ByteMap<'a> {
    picture: &'a Picture<'a>,
    /// The lanes that are drawn.
    lanes: Vec<&'a Lane>,
    /// For each row that has one: its initial, if no neighbour has that.
    letters: HashMap<usize, char>,
    notation: Notation,
}

fn is_crowded(lane: &Lane) -> bool {
    lane.cells.iter().filter(|cell| cell.fill != Fill::Padding).count() > LETTERED
}

impl Lane {
    /// Whether a map of it shows what the table does not: how padding or bit-fields lie among
    /// several members.
    pub fn tells_more(&self) -> bool {
        let is_hole = |cell: &&Cell| matches!(cell.fill, Fill::Padding | Fill::Unknown);
        let holes = self.cells.iter().filter(is_hole).count();
        (holes > 0 && self.cells.len() - holes > 1) || !self.divided_runs().is_empty()
    }
}

impl<'a> ByteMap<'a> {
    pub fn new(picture: &'a Picture, draws: impl Fn(&Lane) -> bool, notation: Notation) -> Self {
        let lanes: Vec<&Lane> =
            picture.lanes.iter().filter(|lane| !lane.cells.is_empty() && draws(lane)).collect();
        let (mut letters, mut recent) = (HashMap::default(), VecDeque::new());
        for &lane in &lanes {
            let is_crowded = is_crowded(lane);
            for cell in lane.cells.iter().filter(|cell| cell.fill != Fill::Unknown) {
                let Some((row, part)) = cell.row.zip(picture.part(cell.row)) else { continue };
                let letter = match part.kind {
                    PartKind::Vptr => 'V',
                    PartKind::Vbptr => 'B',
                    PartKind::Vtordisp => 'D',
                    PartKind::Tag => 'T',
                    _ if cell.fill == Fill::Alternatives => 'U',
                    _ if is_crowded && !part.bit_field => continue,
                    _ => fresh_letter(&part.name, &mut recent),
                };
                letters.insert(row, letter);
            }
        }
        Self { picture, lanes, letters, notation }
    }

    pub fn is_empty(&self) -> bool {
        self.lanes.is_empty()
    }

    pub fn letter(&self, row: usize) -> Option<char> {
        self.letters.get(&row).copied()
    }

    /// At most `most` lines, each of which fits `width` columns.
    pub fn draw(&self, width: Option<usize>, most: usize) -> Vec<Vec<page::Cell>> {
        let end = self.lanes.iter().map(|lane| lane.bits.end).max().unwrap_or(0);
        let margin = self.notation.of(end).len().max(6) + 1;
        let bytes = if width.is_some_and(|width| width < margin + 73) { 32 } else { 64 };
        let mut pen = Pen { map: self, margin, lines: Vec::new() };
        for lane in &self.lanes {
            pen.lane(lane, bytes * 8);
        }
        if pen.lines.len() > most {
            let left = counted(pen.lines.split_off(most).len(), "more line");
            pen.note("…", format!("and {left} (--all draws them)"));
        }
        pen.lines
    }

    /// What the marks mean that the table does not show.
    pub fn legend(&self) -> Vec<&'static str> {
        let (lanes, mut legend) = (&self.lanes, Vec::new());
        if lanes.iter().copied().any(is_crowded) {
            legend.push("[=== is one member");
        }
        if lanes.iter().any(|lane| !lane.divided_runs().is_empty()) {
            legend.push(": is a byte that bit-fields divide, drawn bit by bit below it");
        }
        legend
    }

    /// The character for the bits from `start` on, which lie in `cell`.
    fn mark(&self, cell: &Cell, start: u64) -> char {
        match (cell.fill, cell.row.and_then(|row| self.letter(row))) {
            (Fill::Padding, _) => PADDING,
            (Fill::Unknown, _) => UNKNOWN,
            (_, Some(letter)) => letter,
            (_, None) if start == cell.bits.start => '[',
            (_, None) => '=',
        }
    }
}

fn fresh_letter(name: &str, recent: &mut VecDeque<char>) -> char {
    let own = name.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase());
    let others = ('a'..='z').chain('0'..='9').chain("ACEFGHJKLMNPQRSWXYZ".chars());
    let letter = own.chain(others).find(|letter| !recent.contains(letter)).unwrap_or('x');
    recent.push_front(letter);
    recent.truncate(LETTERED);
    letter
}

struct Pen<'a> {
    map: &'a ByteMap<'a>,
    /// Columns for the offsets.
    margin: usize,
    lines: Vec<Vec<page::Cell>>,
}

impl Pen<'_> {
    fn lane(&mut self, lane: &Lane, width: u64) {
        if let Some(part) = self.map.picture.part(lane.alternative) {
            self.note("", super::fit::name(&format!("as {}:", label(part)), 70));
        }
        let mut lines = lane.lines(width, |_| true);
        let is_long = lines.len() > WHOLE_LANE_LINES;
        if is_long {
            let is_divided = |cell: &Cell| !cell.bits.start.is_multiple_of(8);
            lines = lane.lines(width, |cell| {
                matches!(cell.fill, Fill::Padding | Fill::Unknown) || is_divided(cell)
            });
        }
        let mut runs = lane.divided_runs().into_iter().peekable();
        for line in lines {
            match line {
                Line::Drawn(bits) => {
                    self.marks(lane, &bits, 8, "");
                    while let Some(run) = runs.next_if(|run| run.end <= bits.end) {
                        for start in run.clone().step_by(BITS_IN_A_LINE as usize) {
                            let bits = start..run.end.min(start + BITS_IN_A_LINE);
                            self.marks(lane, &bits, 1, " bits");
                        }
                    }
                }
                Line::Folded(bits) => {
                    let is_one_cell = lane.cells_in(&bits).len() == 1;
                    let what = if is_one_cell { "of the same" } else { "with no padding" };
                    let bytes = counted((bits.end - bits.start) / 8, "byte");
                    self.note("⋮", format!("{bytes} {what}"));
                }
            }
        }
    }

    /// One line with a character for each `step` bits.
    fn marks(&mut self, lane: &Lane, bits: &Range<u64>, step: u64, unit: &str) {
        let mark = |start: u64| match lane.cells_in(&(start..start + step)) {
            [cell] => self.map.mark(cell, start),
            _ => DIVIDED,
        };
        let marks: Vec<char> = bits.clone().step_by(step as usize).map(mark).collect();
        let mut line = vec![self.offset(&self.map.notation.of(bits.start))];
        for group in marks.chunks(8) {
            for run in group.chunk_by(|a, b| (*a == PADDING) == (*b == PADDING)) {
                let tone = if run[0] == PADDING { Tone::Waste } else { Tone::Plain };
                line.push(tone.of(String::from_iter(run)));
            }
            line.push(plain(" "));
        }
        line.push(Tone::Faint.of(unit));
        self.lines.push(line);
    }

    fn note(&mut self, sign: &str, text: String) {
        self.lines.push(vec![self.offset(sign), Tone::Faint.of(text)]);
    }

    fn offset(&self, text: &str) -> page::Cell {
        Tone::Faint.of(format!("{text:>0$}  ", self.margin))
    }
}
