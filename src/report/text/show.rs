//! Every byte of a type, and the reason for each.

use super::byte_map::ByteMap;
use super::layout_table::layout_table;
use super::page::plain;
use super::{Kind, Page, Table, Tone, advice, heading, named, statics};
use crate::phrases::{self, Notation, amount, counted, number, sentence, some_of};
use crate::query::Findings;
use crate::report::picture::{Lane, Picture};
use crate::schema::{MemberAt, Status, TypeEntry, TypeKind};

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
    let inputs = &findings.head.inputs;
    let has_several_targets = inputs.iter().any(|input| input.target != inputs[0].target);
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
        page.say(Tone::Faint, format!("… and {more} more that match ({hint})"));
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
        page.say(Tone::Faint, format!("Key: {}.", legend.join("; ")));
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
        return page.say(Tone::Waste, format!("Byte {offset} {what}."));
    }
    let heading = format!("member at byte {offset}");
    let mut table = Table::new([
        ("offset", Kind::Number),
        ("size", Kind::Number),
        (heading.as_str(), Kind::Word),
    ]);
    for member in members {
        let size = member.bit_size.map_or("?".to_owned(), |bits| notation.size(bits));
        table.row([
            plain(notation.of(member.bit_offset)),
            plain(size),
            Tone::Title.of(&member.path),
        ]);
    }
    page.table(table);
}

fn title(page: &mut Page, entry: &TypeEntry, names_target: bool) {
    let align = entry.align.map_or("unknown".to_owned(), |align| align.to_string());
    let target = if names_target { format!(" on {}", entry.target) } else { String::new() };
    let facts = format!("{}, align {align}{target}", counted(entry.size, "byte"));
    page.title(entry.kind, &entry.name, &facts, &entry.source);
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
        .filter(|&&(bits, _)| bits > 0)
        .map(|&(bits, what)| format!("{} {what}", amount(bits)))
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
        let (line, members) = (shared.line, shared.members.join(", "));
        page.say(Tone::Waste, format!("  atomics or locks share cache line {line}: {members}"));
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
    table.rows.extend(users.iter().map(|user| {
        vec![plain(user.size), plain(&user.name), plain(user.depth), Tone::Faint.of(&user.through)]
    }));
    page.table(table.cut(most));
}
