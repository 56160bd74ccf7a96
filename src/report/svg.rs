//! The pictures of types as one SVG image, for a pull request or a design note.

use std::fmt::Write as _;
use std::io::{Result, Write};
use std::ops::Range;

use super::picture::{Cell, Fill, Lane, Line, Picture};
use super::printable;
use super::text::fit;
use crate::model::names;
use crate::phrases::{amount, bytes_and_bits, counted, label};
use crate::schema::TypeEntry;

const MARGIN: f64 = 64.0;
const MAP_WIDTH: f64 = 832.0;
const LINE_HEIGHT: f64 = 26.0;
/// The advance of the 12-pixel fixed-width font.
const CHARACTER: f64 = 7.3;

/// Padding is hatched and unknown bytes are dotted, so that colour is never the only sign.
const STYLE: &str = "<style>text{font:12px ui-monospace,Menlo,Consolas,monospace;fill:#1b1f24}\
.title{font-size:14px;font-weight:bold}.faint{fill:#59636e}\
.hole{stroke:#fff;stroke-width:4;paint-order:stroke}rect{stroke:#fff}\
.data{fill:#c8e1ff}.data.odd{fill:#c6ecd2}.hidden{fill:#d9d4f5}.alternatives{fill:#e4e8ec}\
.padding{fill:url(#hatch)}.unknown{fill:none;stroke:#59636e;stroke-dasharray:2}</style>\n\
<pattern id=\"hatch\" width=\"6\" height=\"6\" patternUnits=\"userSpaceOnUse\" \
patternTransform=\"rotate(45)\"><path d=\"M1 0v6\" stroke=\"#e8a33d\" stroke-width=\"2\"/></pattern>\n\
<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>";

pub fn types(out: &mut dyn Write, entries: impl Iterator<Item = TypeEntry>) -> Result<()> {
    let mut canvas = Canvas { body: String::new(), top: 0.0 };
    entries.for_each(|entry| canvas.entry(&entry));
    canvas.note("faint", "Offsets are bytes. Hatched: padding. Dotted: unknown.");
    let (width, height) = (MARGIN + MAP_WIDTH + 16.0, canvas.top + 8.0);
    writeln!(
        out,
        "<svg xmlns=\"http://www.w3.org/2000/svg\" role=\"img\" width=\"{width}\" height=\"{height}\" viewBox=\"0 0 {width} {height}\">"
    )?;
    writeln!(out, "<title>Layouts, from padscan</title>\n{STYLE}\n{}</svg>", canvas.body)
}

struct Canvas {
    body: String,
    /// Where the next line goes.
    top: f64,
}

/// XML has no way to write its two non-characters.
fn safe(text: &str) -> String {
    let text = printable(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

/// A part of a base also has the name of that base.
fn cell_name(picture: &Picture, cell: &Cell) -> Option<String> {
    let name = label(picture.part(cell.row)?);
    let owner = picture.part(picture.rows[cell.row?].parent);
    Some(match owner.filter(|owner| owner.kind.is_base()) {
        Some(base) => format!("{name} · {}", names::unqualified(&base.name)),
        None => name,
    })
}

impl Canvas {
    fn entry(&mut self, entry: &TypeEntry) {
        let (size, padding) = (counted(entry.size, "byte"), amount(entry.bits.padding()));
        self.top += 8.0;
        let (kind, name) = (entry.kind, fit::name(&entry.name, 56));
        self.note("title", &format!("{kind} {name}: {size}, {padding} of padding"));
        let picture = Picture::new(entry);
        let width = match entry.size {
            ..=64 => 64,
            65..=512 => 128,
            _ => 256,
        };
        for lane in &picture.lanes {
            if let Some(part) = picture.part(lane.alternative) {
                self.note("faint", &format!("as {}:", fit::name(&label(part), 100)));
            }
            self.lane(&picture, lane, width);
        }
    }

    fn lane(&mut self, picture: &Picture, lane: &Lane, width: u64) {
        let mut runs = lane.divided_runs().into_iter().peekable();
        for line in lane.lines(width, |_| true) {
            match line {
                Line::Drawn(bits) => {
                    self.line(picture, lane, &bits, bits.start - bits.start % width, width);
                    while let Some(run) = runs.next_if(|run| run.end <= bits.end) {
                        self.note("faint", "bit by bit:");
                        for byte in run.step_by(8) {
                            self.line(picture, lane, &(byte..byte + 8), byte, 8);
                        }
                    }
                }
                Line::Folded(bits) => {
                    let bytes = counted((bits.end - bits.start) / 8, "byte");
                    self.note("faint", &format!("⋮ {bytes} of the same"));
                }
            }
        }
    }

    /// Draws `bits` on a line that stands for `width` bits from `origin`.
    fn line(&mut self, picture: &Picture, lane: &Lane, bits: &Range<u64>, origin: u64, width: u64) {
        let x = |bit: u64| MARGIN + (bit - origin) as f64 * MAP_WIDTH / width as f64;
        self.text(8.0, "faint", &bytes_and_bits(origin));
        for cell in lane.cells_in(bits) {
            let (left, right) =
                (x(cell.bits.start.max(bits.start)), x(cell.bits.end.min(bits.end)));
            let name = cell_name(picture, cell);
            let class = match cell.fill {
                Fill::Data if cell.row.is_some_and(|row| row % 2 == 1) => "data odd",
                Fill::Data => "data",
                Fill::Hidden => "hidden",
                Fill::Padding => "padding",
                Fill::Unknown => "unknown",
                Fill::Alternatives => "alternatives",
            };
            let (start, size) =
                (bytes_and_bits(cell.bits.start), amount(cell.bits.end - cell.bits.start));
            let tip = safe(&format!("{}: {size} at {start}", name.as_deref().unwrap_or(class)));
            let (top, room, height) = (self.top, right - left, LINE_HEIGHT - 2.0);
            let _ = writeln!(
                self.body,
                "<rect class=\"{class}\" x=\"{left}\" y=\"{top}\" width=\"{room}\" height=\"{height}\" rx=\"3\"><title>{tip}</title></rect>"
            );
            let columns = ((room - 6.0) / CHARACTER) as usize;
            let starts_a_hole = cell.row.is_some() && cell.bits.start >= bits.start;
            if let Some(name) = name.filter(|name| columns >= name.len().min(3)) {
                self.text(left + 4.0, "", &fit::name(&name, columns));
            } else if cell.fill == Fill::Padding && starts_a_hole && size.len() <= columns {
                self.text(left + 4.0, "hole", &size);
            }
        }
        self.top += LINE_HEIGHT;
    }

    fn note(&mut self, class: &str, text: &str) {
        self.text(MARGIN, class, text);
        self.top += LINE_HEIGHT;
    }

    fn text(&mut self, x: f64, class: &str, text: &str) {
        let (y, text) = (self.top + 16.0, safe(text));
        let _ = writeln!(self.body, "<text class=\"{class}\" x=\"{x}\" y=\"{y}\">{text}</text>");
    }
}
