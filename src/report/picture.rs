//! A type's picture as rows and lanes, which the terminal, the page and SVG all draw.
//!
//! Rows are the parts and holes, in order of offset. A lane is a stretch of the object in which
//! nothing overlaps: the whole object, or one alternative of a union or an enum. The cells of a
//! lane cover each of its bits exactly once.

use std::ops::Range;

use serde::Serialize;

use crate::phrases::amount;
use crate::schema::{Hole, OffsetSource, Part, PartKind, TypeEntry};

pub struct Picture<'a> {
    pub rows: Vec<Row<'a>>,
    pub lanes: Vec<Lane>,
}

pub struct Row<'a> {
    pub subject: Subject<'a>,
    pub depth: usize,
    /// The row of the part that it lies in.
    pub parent: Option<usize>,
    /// It lies in one of several alternatives, so offsets start again around it.
    pub is_layered: bool,
}

#[derive(Clone, Copy)]
pub enum Subject<'a> {
    Part(&'a Part),
    Hole { hole: &'a Hole, is_tail: bool },
}

pub struct Lane {
    /// The row of the alternative that it shows. None for the whole object.
    pub alternative: Option<usize>,
    pub bits: Range<u64>,
    pub cells: Vec<Cell>,
}

#[derive(Clone)]
pub struct Cell {
    pub bits: Range<u64>,
    pub fill: Fill,
    /// None for the room that an alternative leaves unused.
    pub row: Option<usize>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Fill {
    #[default]
    Data,
    /// A vptr, vbptr, vtordisp or tag.
    Hidden,
    Padding,
    Unknown,
    /// A union or an enum, whose alternatives have lanes of their own.
    Alternatives,
}

/// A stretch of a lane that is cut into lines, in bits.
pub enum Line {
    Drawn(Range<u64>),
    Folded(Range<u64>),
}

/// The parts of an object or of an opened part, and where they stand in the picture.
#[derive(Clone)]
struct Owner<'a> {
    parts: &'a [Part],
    holes: &'a [Hole],
    bits: Range<u64>,
    row: Option<usize>,
    depth: usize,
    is_layered: bool,
}

impl<'a> Picture<'a> {
    pub fn new(entry: &'a TypeEntry) -> Self {
        let mut picture = Self { rows: Vec::new(), lanes: Vec::new() };
        let (parts, holes, bits) = (&entry.parts[..], &entry.holes[..], 0..entry.size * 8);
        let whole = Owner { parts, holes, bits, row: None, depth: 0, is_layered: false };
        if entry.kind.is_layered() && parts.iter().any(|part| part.kind != PartKind::Tag) {
            picture.add_alternatives(&whole);
        } else {
            let lane = Lane { alternative: None, bits: whole.bits.clone(), cells: Vec::new() };
            picture.lanes.push(lane);
            picture.add_sequence(&whole, 0);
        }
        picture.lanes.iter_mut().for_each(Lane::close_gaps);
        picture
    }

    pub fn part(&self, row: Option<usize>) -> Option<&'a Part> {
        match self.rows[row?].subject {
            Subject::Part(part) => Some(part),
            Subject::Hole { .. } => None,
        }
    }

    fn add_row(&mut self, owner: &Owner, subject: Subject<'a>) -> usize {
        let Owner { depth, row: parent, is_layered, .. } = *owner;
        self.rows.push(Row { subject, depth, parent, is_layered });
        self.rows.len() - 1
    }

    fn add_cell(&mut self, lane: usize, owner: &Owner, bits: Range<u64>, fill: Fill, row: usize) {
        let bits = bits.start.max(owner.bits.start)..bits.end.min(owner.bits.end);
        if !bits.is_empty() {
            self.lanes[lane].cells.push(Cell { bits, fill, row: Some(row) });
        }
    }

    fn add_sequence(&mut self, owner: &Owner<'a>, lane: usize) {
        let mut holes = owner.holes.iter().peekable();
        for (position, part) in owner.parts.iter().enumerate() {
            let is_before = |hole: &Hole| part.bit_offset.is_none_or(|at| hole.bit_offset < at);
            while let Some(hole) = holes.next_if(|hole| is_before(hole)) {
                self.add_hole(owner, hole, false, Some(lane));
            }
            self.add_part(owner, position, lane);
        }
        holes.for_each(|hole| self.add_hole(owner, hole, true, Some(lane)));
    }

    fn add_hole(&mut self, owner: &Owner, hole: &'a Hole, is_last: bool, lane: Option<usize>) {
        let bits = hole.bit_offset..hole.bit_offset.saturating_add(hole.bit_size);
        let is_tail = is_last && bits.end == owner.bits.end;
        let row = self.add_row(owner, Subject::Hole { hole, is_tail });
        if let Some(lane) = lane {
            let fill = if hole.unknown { Fill::Unknown } else { Fill::Padding };
            self.add_cell(lane, owner, bits, fill, row);
        }
    }

    fn add_part(&mut self, owner: &Owner<'a>, position: usize, lane: usize) {
        let part = &owner.parts[position];
        let row = self.add_row(owner, Subject::Part(part));
        let bits = extent(part);
        if part.children().is_empty() && part.holes.is_empty() {
            return self.add_cell(lane, owner, bits, fill(part), row);
        }
        let bits = bits.start..bits.end.min(owner.bits.end);
        let (parts, holes, depth) = (part.children(), &part.holes[..], owner.depth + 1);
        let inner = Owner { parts, holes, bits: bits.clone(), row: Some(row), depth, ..*owner };
        if part.overlapping {
            self.add_cell(lane, owner, bits, Fill::Alternatives, row);
            self.add_alternatives(&inner);
        } else {
            self.add_sequence(&inner, lane);
        }
    }

    fn add_alternatives(&mut self, owner: &Owner<'a>) {
        let owner = &Owner { is_layered: true, ..owner.clone() };
        let (mut tag, mut lanes) = (None, Vec::new());
        for (position, part) in owner.parts.iter().enumerate() {
            if part.kind == PartKind::Tag {
                let row = Some(self.add_row(owner, Subject::Part(part)));
                tag = Some(Cell { bits: extent(part), fill: Fill::Hidden, row });
                continue;
            }
            lanes.push(self.lanes.len());
            let alternative = Some(self.rows.len());
            self.lanes.push(Lane { alternative, bits: owner.bits.clone(), cells: Vec::new() });
            self.add_part(owner, position, self.lanes.len() - 1);
        }
        for hole in owner.holes {
            self.add_hole(owner, hole, true, None);
        }
        let Some(tag) = tag else { return };
        for lane in lanes {
            // The variant whose data holds the niche has no tag of its own.
            let cells = &mut self.lanes[lane].cells;
            if !cells.iter().any(|cell| overlap(&cell.bits, &tag.bits)) {
                cells.push(tag.clone());
            }
        }
    }
}

/// The bits that a part takes. A flexible array takes whatever is left.
fn extent(part: &Part) -> Range<u64> {
    let Some(start) = part.bit_offset else { return 0..0 };
    let size = if part.flexible { Some(u64::MAX) } else { part.taken_bits.or(part.bit_size) };
    start..start.saturating_add(size.unwrap_or(0))
}

pub fn fill(part: &Part) -> Fill {
    match part.kind {
        _ if part.bit_size.is_none() => Fill::Unknown,
        PartKind::Vptr | PartKind::Vbptr | PartKind::Vtordisp | PartKind::Tag => Fill::Hidden,
        _ => Fill::Data,
    }
}

pub fn hole_name(hole: &Hole, is_tail: bool) -> &'static str {
    match (hole.unknown, is_tail) {
        (true, _) => "unknown",
        (false, true) => "tail padding",
        (false, false) => "padding",
    }
}

/// What stands beside a part's row.
pub fn notes(part: &Part) -> String {
    let mut notes = Vec::from_iter(part.note.clone());
    if part.padding_bits > 0 {
        notes.push(format!("{} of padding inside", amount(part.padding_bits)));
    }
    notes.extend(part.offset_from.map(|source| match source {
        OffsetSource::Vtable => "offset read from the binary".to_owned(),
        OffsetSource::Rules => "offset from the rules".to_owned(),
    }));
    notes.join("; ")
}

pub fn overlap(one: &Range<u64>, other: &Range<u64>) -> bool {
    one.start.max(other.start) < one.end.min(other.end)
}

impl Lane {
    /// Ends each cell where the next begins, and makes padding of what none covers.
    fn close_gaps(&mut self) {
        let mut given = std::mem::take(&mut self.cells);
        given.sort_by_key(|cell| cell.bits.start);
        let padding = |bits| Cell { bits, fill: Fill::Padding, row: None };
        let mut reached = self.bits.start;
        for (position, cell) in given.iter().enumerate() {
            let next = given.get(position + 1).map_or(u64::MAX, |next| next.bits.start);
            let bits = cell.bits.start.max(reached)..cell.bits.end.min(next).min(self.bits.end);
            if bits.is_empty() {
                continue;
            }
            if bits.start > reached {
                self.cells.push(padding(reached..bits.start));
            }
            reached = bits.end;
            self.cells.push(Cell { bits, ..*cell });
        }
        if reached < self.bits.end {
            self.cells.push(padding(reached..self.bits.end));
        }
    }

    pub fn cells_in(&self, bits: &Range<u64>) -> &[Cell] {
        let first = self.cells.partition_point(|cell| cell.bits.end <= bits.start);
        let count = self.cells[first..].partition_point(|cell| cell.bits.start < bits.end);
        &self.cells[first..first + count]
    }

    /// Cuts the lane at multiples of `width` bits. Two or more lines in a row are folded where no
    /// notable cell begins or ends.
    pub fn lines(&self, width: u64, is_notable: impl Fn(&Cell) -> bool) -> Vec<Line> {
        let notable = self.cells.iter().filter(|cell| is_notable(cell));
        let edges = notable.flat_map(|cell| [cell.bits.start / width, (cell.bits.end - 1) / width]);
        let (mut next, end) = (self.bits.start / width, self.bits.end.div_ceil(width));
        let bits = |lines: Range<u64>| {
            (lines.start * width).max(self.bits.start)..(lines.end * width).min(self.bits.end)
        };
        let mut lines = Vec::new();
        for edge in edges.chain([end]) {
            match edge.checked_sub(next) {
                None => continue,
                Some(0) => {}
                Some(1) => lines.push(Line::Drawn(bits(next..edge))),
                Some(_) => lines.push(Line::Folded(bits(next..edge))),
            }
            if edge < end {
                lines.push(Line::Drawn(bits(edge..edge + 1)));
            }
            next = edge + 1;
        }
        lines
    }

    /// Each run of whole bytes that bit-fields divide, in bits. These need a closer look.
    pub fn divided_runs(&self) -> Vec<Range<u64>> {
        let mut runs: Vec<Range<u64>> = Vec::new();
        let edges = self.cells.iter().map(|cell| cell.bits.start);
        for byte in edges.filter(|edge| edge % 8 != 0).map(|edge| edge - edge % 8) {
            match runs.last_mut() {
                // A wide bit-field between two divided bytes belongs to their run.
                Some(run) if byte <= run.end + 24 => run.end = byte + 8,
                _ => runs.push(byte..byte + 8),
            }
        }
        runs
    }
}
