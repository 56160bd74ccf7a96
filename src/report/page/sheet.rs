//! All that the page says about one type.

use serde::Serialize;

use super::layout::Layout;
use super::line::{Line, Section, section};
use super::links::Links;
use super::live;
use super::sides::Side;
use crate::phrases::{self, amount, counted, place, sentence, some_of};
use crate::report::text::Tone;
use crate::schema::{CacheReport, Status, TypeEntry};

/// Items that a headline spells out. The sections list them all.
const IN_A_HEADLINE: usize = 3;

#[derive(Default, Serialize)]
pub struct Sheet {
    pub kind: String,
    pub facts: Vec<String>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub source: String,
    pub headlines: Vec<Line>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub layout: Option<Layout>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub change: Option<Change>,
    pub details: Vec<Section>,
}

/// The tab for advice, a diff or a prediction.
#[derive(Serialize)]
pub struct Change {
    pub title: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sides: Option<[Side; 2]>,
    pub sections: Vec<Section>,
}

impl Sheet {
    /// The type as it is, without advice.
    pub fn new(entry: &TypeEntry, cache_line: u64, links: &mut Links) -> Self {
        let align = entry.align.map_or("unknown".to_owned(), |align| align.to_string());
        let padding = match entry.bits.padding() {
            0 => "no padding".to_owned(),
            bits => format!("{} of padding", amount(bits)),
        };
        let mut facts = vec![
            counted(entry.size, "byte"),
            format!("align {align}"),
            padding,
            counted(entry.size.div_ceil(cache_line), "cache line"),
        ];
        facts.extend(entry.live.as_ref().map(live::facts));
        facts.extend(links.names_targets().then(|| entry.target.clone()));
        Self {
            kind: entry.kind.to_string(),
            facts,
            source: place(&entry.source),
            headlines: warnings(entry),
            layout: Some(Layout::new(entry, links)),
            change: None,
            details: details(entry, links),
        }
    }
}

fn verdict(entry: &TypeEntry, most: usize) -> Line {
    let status = entry.verdict.status;
    let tone = if status == Status::Mismatch { Tone::Bad } else { Tone::Plain };
    Line::new(tone, phrases::verdict_line(entry, most))
}

fn warnings(entry: &TypeEntry) -> Vec<Line> {
    let mut lines = Vec::new();
    if !matches!(entry.verdict.status, Status::Match | Status::Unpredicted) {
        lines.push(verdict(entry, IN_A_HEADLINE));
    }
    if entry.other_layouts > 0 {
        let others = counted(entry.other_layouts, "other layout");
        lines.push(Line::new(Tone::Waste, format!("This name has {others}.")));
    }
    lines
}

fn details(entry: &TypeEntry, links: &mut Links) -> Vec<Section> {
    let has_several_tables = phrases::has_several_tables(entry);
    let tables = entry.vtables.iter().filter(|_| has_several_tables).flat_map(|table| {
        let slots = table.slots.iter().map(|slot| {
            let [holds, role, more] = phrases::table_slot(slot);
            Line::new(Tone::Faint, format!("in slot {}, {role} {more}", slot.slot).trim_end())
                .about(&holds)
        });
        [Line::plain(sentence(&phrases::table_title(table)))].into_iter().chain(slots)
    });
    let slots = entry.vtable.iter().filter(|_| !has_several_tables).map(|slot| {
        let from = if slot.owner == entry.name { "" } else { " from " };
        let owner = if from.is_empty() { "" } else { &slot.owner };
        let text = format!("in slot {}, {}{from}{owner}", slot.slot, slot.origin);
        Line::new(Tone::Faint, text).about(&slot.name)
    });
    let users = entry.users.iter().flatten().map(|user| {
        let text = format!("{}, through {}", counted(user.size, "byte"), user.through);
        Line::new(Tone::Faint, text).about_type(&user.name, &entry.target, links)
    });
    let explanation = entry.notes.iter().map(Line::plain);
    let sections = [
        section("Where its bytes go", phrases::shares(entry).map(Line::plain)),
        section("Its objects", objects(entry)),
        section("The rules", [verdict(entry, usize::MAX)].into_iter().chain(explanation)),
        section("Cache lines", entry.cache.iter().flat_map(cache_lines)),
        section("Virtual functions", slots.chain(tables)),
        section("Typedefs", entry.aliases.iter().map(|alias| Line::plain("").about(alias))),
        section("Every type that holds it, however deeply", users),
    ];
    sections.into_iter().flatten().collect()
}

fn objects(entry: &TypeEntry) -> impl Iterator<Item = Line> {
    let cost = entry.allocation.and_then(|cost| phrases::next_class(&cost, entry.size));
    let usage = entry.usage.as_ref().and_then(phrases::usage);
    let usage = usage.map(|usage| format!("it may have many objects, since {usage}"));
    cost.into_iter().chain(usage).map(|text| Line::plain(sentence(&text)))
}

fn cache_lines(cache: &CacheReport) -> Vec<Line> {
    let mut lines = Vec::new();
    for shared in &cache.shared {
        let (line, members) = (shared.line, shared.members.join(", "));
        let text = format!("By their types' names, atomics or locks share line {line}: {members}.");
        lines.push(Line::new(Tone::Waste, text));
    }
    if !cache.straddling.is_empty() {
        let members = some_of(&cache.straddling, usize::MAX);
        lines.push(Line::plain(sentence(&format!("on two cache lines: {members}"))));
    }
    lines
}
