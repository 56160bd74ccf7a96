//! Draws an object with one character for each byte.

use foldhash::HashMap;

use super::Tone;
use super::page::{Cell, plain};
use crate::schema::{Hole, Part, PartKind, TypeEntry, TypeKind};

pub const PADDING: char = '·';
pub const UNKNOWN: char = '?';
const MOST_LINES: usize = 16;

/// The letter that stands for each innermost part: its initial, if no near neighbour has that.
pub struct Letters(HashMap<*const Part, char>);

fn leaves(parts: &[Part]) -> Vec<&Part> {
    parts
        .iter()
        .flat_map(|part| if part.parts.is_some() { leaves(part.children()) } else { vec![part] })
        .collect()
}

impl Letters {
    pub fn new(entry: &TypeEntry) -> Self {
        let mut recent = std::collections::VecDeque::new();
        let mut letter = |part: &Part| match part.kind {
            PartKind::Vptr => 'V',
            PartKind::Vbptr => 'B',
            PartKind::Vtordisp => 'D',
            PartKind::Tag => 'T',
            _ => {
                let own = part
                    .name
                    .chars()
                    .filter(char::is_ascii_alphanumeric)
                    .map(|c| c.to_ascii_lowercase());
                let letter = own.chain('a'..='z').find(|c| !recent.contains(c)).unwrap_or('x');
                recent.push_front(letter);
                recent.truncate(20);
                letter
            }
        };
        let drawn = leaves(&entry.parts).into_iter().filter(|part| part.bit_size != Some(0));
        Self(drawn.map(|part| (std::ptr::from_ref(part), letter(part))).collect())
    }

    pub fn of(&self, part: &Part) -> Option<char> {
        self.0.get(&std::ptr::from_ref(part)).copied()
    }
}

/// Bytes that share a character. Of two that overlap, the later in the list shows.
struct Stretch {
    start: u64,
    end: u64,
    mark: char,
}

fn stretches(parts: &[Part], holes: &[Hole], letters: &Letters) -> Vec<Stretch> {
    let unknown =
        holes.iter().filter(|it| it.unknown).map(|it| (it.bit_offset, it.bit_size, UNKNOWN));
    let mut found: Vec<_> = unknown.collect();
    // An empty member shares its address with data.
    found.extend(
        leaves(parts)
            .into_iter()
            .filter(|it| it.rule.as_deref() != Some("empty_member"))
            .filter_map(|part| Some((part.bit_offset?, part.bit_size?, letters.of(part)?))),
    );
    found
        .into_iter()
        .map(|(start, size, mark)| Stretch {
            start: start / 8,
            end: start.saturating_add(size).div_ceil(8),
            mark,
        })
        .collect()
}

/// Parts with no definition reach up to whatever comes next.
fn undefined(parts: &[Part], size: u64) -> Vec<Stretch> {
    let mut found = Vec::new();
    for (position, part) in parts.iter().enumerate() {
        let later = parts[position + 1..]
            .iter()
            .filter_map(|it| it.bit_offset)
            .find(|&at| Some(at) > part.bit_offset);
        let end = later.map_or(size, |at| at / 8);
        found.extend(part.bit_offset.filter(|_| part.bit_size.is_none()).map(|at| Stretch {
            start: at / 8,
            end,
            mark: UNKNOWN,
        }));
        found.extend(undefined(part.children(), end));
    }
    found
}

pub fn draw(entry: &TypeEntry, letters: &Letters, width: Option<usize>) -> Vec<Vec<Cell>> {
    let per_line = if width.is_some_and(|it| it < 84) { 32 } else { 64 };
    let is_variant = |part: &&Part| part.kind == PartKind::Variant;
    if entry.kind == TypeKind::Enum {
        let tags = || {
            entry
                .parts
                .iter()
                .filter(|it| it.kind == PartKind::Tag)
                .flat_map(|it| stretches(std::slice::from_ref(it), &[], letters))
        };
        let variant = |part: &Part| {
            let own = tags().chain(stretches(part.children(), &[], letters)).collect::<Vec<_>>();
            let mut lines = lines(&own, entry.size, per_line, 3);
            lines.iter_mut().take(1).for_each(|line| line.push(plain(format!(" {}", part.name))));
            lines
        };
        return entry.parts.iter().filter(is_variant).take(MOST_LINES).flat_map(variant).collect();
    }
    let mut all =
        if entry.bits.unknown > 0 { undefined(&entry.parts, entry.size) } else { Vec::new() };
    all.extend(stretches(&entry.parts, &entry.holes, letters));
    lines(&all, entry.size, per_line, MOST_LINES)
}

fn lines(stretches: &[Stretch], size: u64, per_line: u64, most: usize) -> Vec<Vec<Cell>> {
    let (mut lines, mut start, digits) = (Vec::new(), 0, size.to_string().len().max(6) + 1);
    while start < size {
        if lines.len() >= most {
            lines.push(vec![
                Tone::Faint.of(format!("{start:>digits$}  … and {} more bytes", size - start)),
            ]);
            break;
        }
        let end = size.min(start + per_line);
        let mut marks = vec![PADDING; (end - start) as usize];
        for it in stretches.iter().filter(|it| it.start < end && it.end > start) {
            marks[(it.start.max(start) - start) as usize..(it.end.min(end) - start) as usize]
                .fill(it.mark);
        }
        let mut line = vec![Tone::Faint.of(format!("{start:>digits$}  "))];
        for group in marks.chunks(8) {
            let run = |run: &[char]| {
                if run[0] == PADDING { Tone::Waste } else { Tone::Plain }
                    .of(run.iter().collect::<String>())
            };
            line.extend(group.chunk_by(|a, b| a == b).map(run).chain([plain(" ")]));
        }
        lines.push(line);
        // A large array is one line, however many it fills.
        let next_edge = stretches
            .iter()
            .flat_map(|it| [it.start, it.end])
            .filter(|&edge| edge > start)
            .fold(size, u64::min);
        start = end;
        if next_edge / per_line > end / per_line + 1 {
            lines.push(vec![Tone::Faint.of(format!("{:>digits$}  the same", "⋮"))]);
            start = next_edge - next_edge % per_line;
        }
    }
    lines
}
