//! Every byte of a type, and the reason for each.

use itertools::Itertools;

use super::byte_map::ByteMap;
use super::layout_table::layout_table;
use super::page::plain;
use super::{Kind, Page, Table, Tone, advice, heading, named, statics};
use crate::phrases::{self, Notation, counted, number, sentence, some_of};
use crate::query::Findings;
use crate::report::picture::{Lane, Picture};
use crate::schema::{MemberAt, Status, TypeEntry};

/// Without `--all` or `--top`.
const TYPES: usize = 6;
const ROWS: usize = 1000;
const MAP_LINES: usize = 100;
const LISTED: usize = 40;

pub fn show(page: &mut Page, findings: &Findings) {
    let (selection, options) = (&findings.head.selection, &findings.details.show);
    let notation = Notation { is_hex: options.is_hex };
    heading::notes(page, &findings.head.inputs);
    let most = selection.top.unwrap_or(TYPES.max(selection.types.len()));
    let (shown, rest) = findings.listed.split_at(most.min(findings.listed.len()));
    let has_several_targets = !findings.head.inputs.iter().map(|input| &input.target).all_equal();
    let entries = findings.describe_all(shown);
    findings.head.variables.iter().take(most).for_each(|one| statics::variable(page, one));
    for entry in &entries {
        title(page, entry, has_several_targets);
        match options.at.zip(entry.at.as_deref()) {
            Some((byte, members)) => members_at(page, entry, byte, members, notation),
            None => {
                answer(page, entry, findings, entries.len() == 1);
                layout(page, entry, findings, notation);
            }
        }
    }
    if options.at.is_none() && entries.len() > 1 {
        advice::general_risks(page, &entries);
    }
    if !rest.is_empty() {
        page.gap();
        let (more, hint) = (number(rest.len()), "--top N shows more, and a fuller name picks one");
        page.note(format!("… and {more} more that match ({hint})"));
    }
    named::named(page, &findings.head, notation.is_hex);
}

/// The summary and the advice. The risks that every order has are told here if the type `is_alone`.
fn answer(page: &mut Page, entry: &TypeEntry, findings: &Findings, is_alone: bool) {
    summary(page, entry, findings.head.summary.cache_line);
    page.gap();
    advice::edits(page, entry, false);
    if is_alone {
        advice::general_risks(page, std::slice::from_ref(entry));
    }
    page.gap();
}

fn layout(page: &mut Page, entry: &TypeEntry, findings: &Findings, notation: Notation) {
    let most = |usual| if findings.head.selection.all { usize::MAX } else { usual };
    let cache_line = findings.head.summary.cache_line;
    let picture = Picture::new(entry);
    // The states of a future leave most of it unused, which its chain of values has explained.
    let draws =
        |lane: &Lane| findings.head.selection.all || (entry.future.is_none() && lane.tells_more());
    let map = ByteMap::new(&picture, draws, notation);
    let rows = if findings.details.show.expand > 0 { usize::MAX } else { most(ROWS) };
    page.table(layout_table(&picture, &map, notation, cache_line).cut(rows));
    page.verbatim(map.draw(page.terminal.width, most(MAP_LINES)));
    let legend = map.legend();
    if !legend.is_empty() {
        page.note(format!("Key: {}.", legend.join("; ")));
        page.gap();
    }
    super::vtables::vtables(page, entry, most(LISTED));
    users(page, entry, most(LISTED));
    if !findings.details.show.census.is_empty() {
        super::heap::in_census(page, entry);
    }
}

fn members_at(
    page: &mut Page,
    entry: &TypeEntry,
    byte: u64,
    members: &[MemberAt],
    notation: Notation,
) {
    let offset = notation.of(byte.saturating_mul(8));
    page.gap();
    if members.is_empty() {
        let what = if byte >= entry.size {
            "lies past its end"
        } else if entry.bits.unknown > 0 {
            "is padding, or lies in a type that has no definition"
        } else {
            "is padding"
        };
        return page.warn(format!("Byte {offset} {what}."));
    }
    let heading = format!("member at byte {offset}");
    let figures = [("offset", Kind::Number), ("size", Kind::Number)];
    let mut table = Table::new(figures.into_iter().chain([(&*heading, Kind::Word)]));
    for member in members {
        let size = member.bit_size.map_or("?".to_owned(), |bits| notation.size(bits));
        let start = notation.of(member.bit_offset);
        table.row([plain(start), plain(size), Tone::Title.of(&member.path)]);
    }
    page.table(table);
}

fn title(page: &mut Page, entry: &TypeEntry, names_target: bool) {
    let align = entry.align.map_or("unknown".to_owned(), |align| align.to_string());
    let target = if names_target { format!(" on {}", entry.target) } else { String::new() };
    let facts = format!("{}, align {align}{target}", counted(entry.size, "byte"));
    page.title(entry.kind, &entry.name, &facts, &entry.source);
    if !entry.aliases.is_empty() {
        page.note(format!("also named {}", some_of(&entry.aliases, 4)));
    }
    if entry.other_layouts > 0 {
        page.warn(format!("this name has {}", counted(entry.other_layouts, "other layout")));
    }
}

fn summary(page: &mut Page, entry: &TypeEntry, cache_line: u64) {
    let shares = phrases::shares(entry).join(", ");
    if !shares.is_empty() {
        let lines = counted(entry.size.div_ceil(cache_line), "cache line");
        page.line(format!("{shares}; {lines}."));
    }
    page.say(super::verify::tone(entry.verdict.status), phrases::verdict_line(entry, 12));
    if entry.verdict.status == Status::Incomplete {
        page.note(phrases::KEEP_DEFINITIONS);
    }
    entry.notes.iter().for_each(|note| page.line(note));
    cache(page, entry);
}

pub fn cache(page: &mut Page, entry: &TypeEntry) {
    let Some(cache) = &entry.cache else { return };
    for shared in &cache.shared {
        let (line, members) = (shared.line, shared.members.join(", "));
        page.warn(format!("  atomics or locks share cache line {line}: {members}"));
    }
    if !cache.straddling.is_empty() {
        page.line(format!("  on two cache lines: {}", some_of(&cache.straddling, 12)));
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
    table.rows.extend(users.iter().map(|user| {
        vec![plain(user.size), plain(&user.name), plain(user.depth), Tone::Faint.of(&user.through)]
    }));
    page.table(table.cut(most));
}
