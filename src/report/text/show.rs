//! Every byte of a type, and the reason for each.

use super::byte_map::{self, Letters};
use super::page::{Cell, plain};
use super::{Kind, Page, Table, Tone, advice, heading};
use crate::query::Findings;
use crate::report::phrases::{
    self, amount, bytes_and_bits, counted, number, place, sentence, some_of,
};
use crate::schema::{Hole, OffsetSource, Part, PartKind, SlotOrigin, Status, TypeEntry, TypeKind};

/// Without `--all` or `--top`.
const TYPES: usize = 6;
const ROWS: usize = 1000;
const LISTED: usize = 40;

pub fn show(page: &mut Page, findings: &Findings) {
    let query = findings.query;
    heading::notes(page, &findings.head.inputs);
    let most = query.top.unwrap_or(TYPES.max(query.types.len()));
    let (shown, rest) = findings.listed.split_at(most.min(findings.listed.len()));
    let has_several_targets =
        findings.head.inputs.iter().any(|it| it.target != findings.head.inputs[0].target);
    for entry in findings.describe_all(shown) {
        page.gap();
        title(page, &entry, has_several_targets);
        let letters = Letters::new(&entry);
        let mut rows = Rows {
            letters: &letters,
            table: layout_table(),
            line: query.cache_line * 8,
            next_line: 1,
        };
        rows.add(&entry.parts, &entry.holes, 0, entry.size * 8, entry.kind.is_layered());
        page.gap();
        page.table(cut(rows.table, if query.all { usize::MAX } else { ROWS }));
        page.verbatim(byte_map::draw(&entry, &letters, page.terminal.width));
        vtable(page, &entry, if query.all { usize::MAX } else { LISTED });
        summary(page, &entry, query.cache_line);
        users(page, &entry, if query.all { usize::MAX } else { LISTED });
        page.gap();
        advice::edits(page, &entry, false);
    }
    if !rest.is_empty() {
        page.gap();
        page.say(
            Tone::Faint,
            format!(
                "… and {} more that match (--top N shows more, and a fuller name picks one)",
                number(rest.len())
            ),
        );
    }
}

fn layout_table() -> Table {
    Table::drawing([
        ("offset", Kind::Number),
        ("size", Kind::Number),
        ("", Kind::Word),
        ("", Kind::Name),
        ("", Kind::Prose),
    ])
}

fn cut(mut table: Table, most: usize) -> Table {
    if table.rows.len() > most {
        let left = table.rows.split_off(most).len();
        table.rows.push(vec![
            Tone::Faint.of(format!("… and {} (--all lists them)", counted(left, "more row"))),
        ]);
    }
    table
}

fn title(page: &mut Page, entry: &TypeEntry, names_target: bool) {
    let align = entry.align.map_or("unknown".to_owned(), |it| it.to_string());
    let target = if names_target { format!(" on {}", entry.target) } else { String::new() };
    let facts = format!("{}, align {align}{target}", counted(entry.size, "byte"));
    page.say(
        Tone::Title,
        format!(
            "{} {}   {facts}   {}",
            entry.kind,
            page.name(&entry.name, 10),
            place(&entry.source)
        )
        .trim_end(),
    );
    if !entry.aliases.is_empty() {
        page.say(Tone::Faint, format!("also named {}", some_of(entry.aliases.iter().cloned(), 4)));
    }
    if entry.other_layouts > 0 {
        page.say(
            Tone::Waste,
            format!("this name has {}", counted(entry.other_layouts, "other layout")),
        );
    }
}

struct Rows<'a> {
    letters: &'a Letters,
    table: Table,
    /// Bits in a cache line.
    line: u64,
    next_line: u64,
}

impl Rows<'_> {
    /// `end` is where the owner ends. Layered parts all start again from its beginning.
    fn add(&mut self, parts: &[Part], holes: &[Hole], depth: usize, end: u64, is_layered: bool) {
        let mut holes = holes.iter().peekable();
        for part in parts {
            while let Some(hole) =
                holes.next_if(|hole| part.bit_offset.is_none_or(|at| hole.bit_offset < at))
            {
                self.hole(hole, depth, false, is_layered);
            }
            self.part(part, depth, is_layered);
        }
        holes.for_each(|hole| {
            self.hole(hole, depth, hole.bit_offset + hole.bit_size == end, is_layered)
        });
    }

    fn mark_cache_line(&mut self, offset: u64) {
        let line = offset / self.line;
        if line >= self.next_line {
            let past = offset / 8 - line * self.line / 8;
            let past =
                if past == 0 { String::new() } else { format!(", {} back", counted(past, "byte")) };
            self.table.rows.push(vec![Tone::Faint.of(format!(
                "─── cache line {line} starts at {}{past} ───",
                line * self.line / 8
            ))]);
            self.next_line = line + 1;
        }
    }

    fn hole(&mut self, hole: &Hole, depth: usize, is_tail: bool, is_layered: bool) {
        if !is_layered {
            self.mark_cache_line(hole.bit_offset);
        }
        let (mark, label) = match () {
            () if hole.unknown => (byte_map::UNKNOWN, "unknown"),
            () if is_tail => (byte_map::PADDING, "tail padding"),
            () => (byte_map::PADDING, "padding"),
        };
        let cells = [
            bytes_and_bits(hole.bit_offset),
            bytes_and_bits(hole.bit_size),
            mark.to_string(),
            "  ".repeat(depth) + label,
        ];
        self.table.rows.push(
            cells
                .into_iter()
                .map(|it| Tone::Waste.of(it))
                .chain([Tone::Faint.of(&hole.reason)])
                .collect(),
        );
    }

    fn part(&mut self, part: &Part, depth: usize, is_layered: bool) {
        if let Some(offset) = part.bit_offset.filter(|_| !is_layered) {
            self.mark_cache_line(offset);
        }
        let known = |bits: Option<u64>| plain(bits.map_or("?".to_owned(), bytes_and_bits));
        let label: Cell = match part.kind {
            PartKind::Member if part.parts.is_none() => plain("  ".repeat(depth) + &part.declared),
            _ => Tone::Title.of("  ".repeat(depth) + &label(part)),
        };
        let inside = (part.padding_bits > 0)
            .then(|| format!("{} of padding inside", amount(part.padding_bits)));
        let source = part.offset_from.map(|source| match source {
            OffsetSource::Vtable => "offset read from the binary".to_owned(),
            OffsetSource::Rules => "offset from the rules".to_owned(),
        });
        let notes: Vec<String> = part.note.iter().cloned().chain(inside).chain(source).collect();
        let letter = self.letters.of(part).map(String::from).unwrap_or_default();
        self.table.rows.push(vec![
            known(part.bit_offset),
            known(part.bit_size),
            Tone::Faint.of(letter),
            label,
            Tone::Faint.of(notes.join("; ")),
        ]);
        let end = part
            .bit_offset
            .zip(part.bit_size)
            .map_or(0, |(start, size)| start.saturating_add(size));
        self.add(part.children(), &part.holes, depth + 1, end, is_layered || part.is_union);
    }
}

pub fn label(part: &Part) -> String {
    match part.kind {
        PartKind::Base => format!("base {}", part.name),
        PartKind::VirtualBase => format!("virtual base {}", part.name),
        PartKind::Variant => format!("variant {}", part.name),
        PartKind::Member if part.parts.is_some() => {
            format!("{} {}", if part.is_union { "union" } else { "struct" }, part.name)
        }
        _ => part.name.clone(),
    }
}

fn vtable(page: &mut Page, entry: &TypeEntry, most: usize) {
    let mut table = Table::new([
        ("slot", Kind::Number),
        ("virtual function", Kind::Name),
        ("", Kind::Word),
        ("from", Kind::Name),
    ]);
    for slot in &entry.vtable {
        let (tone, owner) = if slot.origin == SlotOrigin::Inherited {
            (Tone::Faint, slot.owner.as_str())
        } else {
            (Tone::Plain, "")
        };
        table.rows.push(vec![
            plain(slot.slot),
            plain(&slot.name),
            tone.of(slot.origin),
            tone.of(owner),
        ]);
    }
    page.table(cut(table, most));
    page.gap();
}

fn summary(page: &mut Page, entry: &TypeEntry, cache_line: u64) {
    let bits = &entry.bits;
    let shares = [
        (bits.data, "of data"),
        (bits.hidden, if entry.kind == TypeKind::Enum { "of tag" } else { "of hidden pointers" }),
        (bits.own_padding, "of padding"),
        (bits.inherited_padding, "of padding in bases"),
        (bits.nested_padding, "of padding in members"),
        (bits.unknown, "unknown"),
    ];
    let said: Vec<String> = shares
        .iter()
        .filter(|it| it.0 > 0)
        .map(|it| format!("{} {}", amount(it.0), it.1))
        .collect();
    if !said.is_empty() {
        page.line(format!(
            "{}; {}.",
            said.join(", "),
            counted(entry.size.div_ceil(cache_line), "cache line")
        ));
    }
    let tone = if entry.verdict.status == Status::Mismatch { Tone::Bad } else { Tone::Plain };
    page.say(
        tone,
        format!("Verdict: {} ({}).", entry.verdict.status.name(), phrases::verdict(entry, 12)),
    );
    if entry.verdict.status == Status::Incomplete {
        page.say(
            Tone::Faint,
            "-fstandalone-debug (clang) or -femit-class-debug-always (gcc) keeps every definition.",
        );
    }
    entry.notes.iter().for_each(|note| page.line(note));
    cache(page, entry);
}

pub fn cache(page: &mut Page, entry: &TypeEntry) {
    let Some(cache) = &entry.cache else { return };
    for shared in &cache.shared {
        page.say(
            Tone::Waste,
            format!(
                "  atomics or locks share cache line {}: {}",
                shared.line,
                shared.members.join(", ")
            ),
        );
    }
    if !cache.straddling.is_empty() {
        page.line(format!(
            "  on two cache lines: {}",
            some_of(cache.straddling.iter().cloned(), 12)
        ));
    }
}

fn users(page: &mut Page, entry: &TypeEntry, most: usize) {
    let Some(users) = &entry.users else { return };
    page.gap();
    if users.is_empty() {
        page.line(sentence("no other type holds it"));
    }
    let mut table = Table::new([
        ("size", Kind::Number),
        ("held by", Kind::Name),
        ("depth", Kind::Number),
        ("through", Kind::Name),
    ]);
    table.rows.extend(users.iter().map(|it| {
        vec![plain(it.size), plain(&it.name), plain(it.depth), Tone::Faint.of(&it.through)]
    }));
    page.table(cut(table, most));
}
