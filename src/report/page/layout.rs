//! A picture's rows and lanes, as the scripts read them.

use foldhash::HashMap;
use serde::Serialize;

use super::links::Links;
use super::live::seen;
use crate::phrases::{join_filled, label};
use crate::report::picture::{self, Fill, Picture, Subject, notes};
use crate::report::text::fit;
use crate::schema::TypeEntry;

/// A row cuts a type name that is longer than this. The row's link leads to the whole name.
const TYPE_COLUMNS: usize = 120;

/// Offsets and lengths are in bits.
#[derive(Serialize)]
pub struct Layout {
    size: u64,
    rows: Vec<Row>,
    lanes: Vec<Lane>,
}

#[derive(Default, Serialize)]
struct Row {
    name: String,
    start: Option<u64>,
    size: Option<u64>,
    /// Given unless it is data.
    #[serde(skip_serializing_if = "Option::is_none")]
    fill: Option<Fill>,
    #[serde(skip_serializing_if = "Option::is_none")]
    parent: Option<usize>,
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    type_name: Option<String>,
    #[serde(skip_serializing_if = "String::is_empty")]
    note: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    link: Option<usize>,
    /// The linked type's rows can be put in its place.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    opens: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    is_base: bool,
    /// The part lies in the tail padding of another part.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    is_reused: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    padding_inside: Option<u64>,
}

#[derive(Serialize)]
struct Lane {
    #[serde(skip_serializing_if = "Option::is_none")]
    alternative: Option<usize>,
    start: u64,
    end: u64,
    /// Each is a start, an end, a fill and a row.
    cells: Vec<(u64, u64, Fill, Option<usize>)>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    divided: Vec<(u64, u64)>,
}

impl Layout {
    pub fn new(entry: &TypeEntry, links: &mut Links) -> Self {
        let picture = Picture::new(entry);
        let live = entry.live.iter().flat_map(|live| &live.members);
        let live: HashMap<&String, String> =
            live.map(|member| (&member.name, seen(member))).collect();
        let row = |source: &picture::Row| {
            let mut row = Row::new(source, entry, links);
            if let Some(seen) = live.get(&row.name).filter(|_| source.depth == 0) {
                row.note = join_filled([&row.note, seen], "; ");
            }
            row
        };
        Self {
            size: entry.size.saturating_mul(8),
            rows: picture.rows.iter().map(row).collect(),
            lanes: picture.lanes.iter().map(Lane::new).collect(),
        }
    }
}

impl Row {
    fn new(row: &picture::Row, entry: &TypeEntry, links: &mut Links) -> Self {
        let common = Self { parent: row.parent, ..Self::default() };
        let is_base = matches!(row.subject, Subject::Part(part) if part.kind.is_base());
        let cut = |name: &str| fit::name(name, TYPE_COLUMNS);
        match row.subject {
            Subject::Hole { hole, is_tail } => Self {
                name: picture::hole_name(hole, is_tail).to_owned(),
                start: Some(hole.bit_offset),
                size: Some(hole.bit_size),
                fill: Some(if hole.unknown { Fill::Unknown } else { Fill::Padding }),
                note: hole.reason.clone(),
                ..common
            },
            Subject::Part(part) => Self {
                name: if is_base { cut(&label(part)) } else { label(part) },
                start: part.bit_offset,
                size: part.bit_size,
                fill: Some(picture::fill(part)).filter(|&fill| fill != Fill::Data),
                type_name: part.type_name.as_deref().filter(|_| part.is_named_member()).map(cut),
                note: notes(part),
                link: links.of_part(part, &entry.target),
                opens: part.holds.is_some() && part.parts.is_none(),
                is_base,
                is_reused: row.depth == 0
                    && entry.tail_reuse.iter().any(|reuse| reuse.name == part.name),
                padding_inside: Some(part.padding_bits).filter(|&bits| bits > 0),
                ..common
            },
        }
    }
}

impl Lane {
    fn new(lane: &picture::Lane) -> Self {
        let cell = |cell: &picture::Cell| (cell.bits.start, cell.bits.end, cell.fill, cell.row);
        Self {
            alternative: lane.alternative,
            start: lane.bits.start,
            end: lane.bits.end,
            cells: lane.cells.iter().map(cell).collect(),
            divided: lane.divided_runs().into_iter().map(|run| (run.start, run.end)).collect(),
        }
    }
}
