//! The types that can shrink, as the rows of a table.

use std::cmp::Reverse;

use crate::phrases::{self, counted, number, place, row_name, short_place};
use crate::query::{Abundance, Depth, Findings, Listed};
use crate::report::text::page::{Cell, plain};
use crate::report::text::{Kind, Table, Tone, fit};
use crate::schema::{Advice, Fix, Resized, Risk, TypeEntry};

/// Moves, or edits, that a row spells out.
const SPELLED: usize = 2;
/// A brief row keeps this many columns for a name, before it gives any to the place or the edit.
const NAME_COLUMNS: usize = 30;
const PLACE_COLUMNS: usize = 22;

/// What is known about the number of a type's objects.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Basis {
    /// They were counted: in the static data, by a census, or by the user.
    Measured,
    SeemsMany,
    Unknown,
}

impl Basis {
    pub const ALL: [Self; 3] = [Self::Measured, Self::SeemsMany, Self::Unknown];

    pub fn of(findings: &Findings, listed: &Listed) -> Self {
        let measured = if findings.has_counts() {
            findings.objects(listed)
        } else {
            listed.saving.total_bytes
        };
        if measured > 0 { Self::Measured } else { Self::guessed(listed) }
    }

    pub fn guessed(listed: &Listed) -> Self {
        if listed.abundance == Abundance::Many { Self::SeemsMany } else { Self::Unknown }
    }

    /// The bytes that its table is sorted by.
    pub fn figure(self, listed: &Listed) -> u64 {
        if self == Self::Measured { listed.saving.allocated_total } else { listed.saving.bytes }
    }

    pub fn title(self, findings: &Findings) -> &'static str {
        match self {
            Self::Measured if findings.has_counts() => {
                "Measured over the counted objects, after the allocator's rounding:"
            }
            Self::Measured => "Measured in the static data:",
            Self::SeemsMany => "In each object of the types that seem to have many (a guess):",
            Self::Unknown => "In each object, with no sign of how many there are:",
        }
    }
}

pub struct Row {
    pub listed: Listed,
    pub entry: TypeEntry,
    objects: u64,
}

/// The change that a row names.
#[derive(Clone, Copy)]
enum Change<'a> {
    Order(&'a Advice),
    Fix(&'a Fix),
}

impl Row {
    /// All at once, since one large struct can take as long as the rest.
    pub fn describe(findings: &Findings, listed: &[Listed], depth: Depth) -> Vec<Self> {
        let row = |(&listed, entry)| Self { listed, entry, objects: findings.objects(&listed) };
        listed.iter().zip(findings.describe_to(depth, listed)).map(row).collect()
    }

    fn change(&self) -> Option<Change<'_>> {
        let Self { listed, entry, .. } = self;
        let fixes = entry.fixes.iter().filter(|fix| fix.edits.is_empty() != listed.leads_with_edit);
        let fix = fixes.rev().max_by_key(|fix| fix.saving(entry.size)).map(Change::Fix);
        let order = entry.advice.as_ref().map(Change::Order);
        if listed.leads_with_edit { fix.or(order) } else { order.or(fix) }
    }

    /// The bytes that the change frees over all objects, or saves in one.
    pub fn figure(&self, basis: Basis) -> u64 {
        match self.change() {
            // The ranking does not follow an edit into the types that hold this one.
            Some(Change::Fix(Fix { total_bytes: Some(total), .. })) if basis == Basis::Measured => {
                *total
            }
            _ => basis.figure(&self.listed),
        }
    }

    fn figures(&self, basis: Basis) -> Vec<Cell> {
        let best = match self.change() {
            Some(Change::Order(advice)) => advice.size,
            Some(Change::Fix(fix)) => fix.size,
            None => self.entry.size,
        };
        let objects = (basis == Basis::Measured).then_some(self.objects);
        let others =
            objects.into_iter().chain([self.entry.size, best]).map(|figure| plain(number(figure)));
        [Tone::Good.of(number(self.figure(basis)))].into_iter().chain(others).collect()
    }

    fn words(&self) -> String {
        match self.change() {
            Some(Change::Order(advice)) => phrases::edit(advice, SPELLED),
            Some(Change::Fix(fix)) => phrases::fix(fix, SPELLED),
            None => String::new(),
        }
    }

    fn fewest_words(&self) -> String {
        match self.change() {
            Some(Change::Order(advice)) => phrases::edit_in_short(advice),
            Some(Change::Fix(fix)) => phrases::fix_in_short(fix.kind).to_owned(),
            None => String::new(),
        }
    }

    /// The change, and in brackets all else that bears on it.
    fn words_with_remarks(&self) -> String {
        let entry = &self.entry;
        let mut remarks = match self.change() {
            Some(Change::Order(advice)) => remarks_on_order(entry, advice),
            Some(Change::Fix(fix)) => {
                let by_order = entry.advice.iter().map(|advice| entry.size - advice.size);
                let by_order = by_order.map(|bytes| format!("an order alone saves {bytes}"));
                dangers(&fix.risks).chain(by_order).collect()
            }
            None => Vec::new(),
        };
        if self.listed.twins > 0 {
            remarks.push(format!("stands for {}", counted(self.listed.twins + 1, "twin")));
        }
        let words = self.words();
        if remarks.is_empty() { words } else { format!("{words} ({})", remarks.join(", ")) }
    }
}

fn new_table(basis: Basis) -> Table {
    let figures: &[&str] = if basis == Basis::Measured {
        &["frees", "objects", "size", "best"]
    } else {
        &["saves", "size", "best"]
    };
    let figures = figures.iter().map(|&heading| (heading, Kind::Number));
    Table::new(figures.chain([("type", Kind::Name), ("where", Kind::Path), ("edit", Kind::Prose)]))
}

/// Each change with its risks and its effects on other types, in as many lines as that takes.
pub fn full_table(basis: Basis, rows: &[Row]) -> Table {
    let mut table = new_table(basis);
    for row in rows {
        let (name, place) = (row_name(&row.entry.name), place(&row.entry.source));
        let words = [Tone::Title.of(name), Tone::Faint.of(place), plain(row.words_with_remarks())];
        table.rows.push([row.figures(basis), words.into()].concat());
    }
    table
}

/// One line of at most `width` columns for each type, with the largest saving first. An edit is
/// spelled out where there is room for that.
pub fn brief_table(basis: Basis, rows: &mut [Row], width: Option<usize>) -> Table {
    rows.sort_by_key(|row| Reverse(row.figure(basis)));
    let mut table = new_table(basis);
    for row in &*rows {
        let (name, place) = (row_name(&row.entry.name), short_place(&row.entry.source));
        let words = [Tone::Title.of(name), Tone::Faint.of(place), plain(row.fewest_words())];
        table.rows.push([row.figures(basis), words.into()].concat());
    }
    let (name, place, edit) =
        (table.columns.len() - 3, table.columns.len() - 2, table.columns.len() - 1);
    let name_columns = table.width_of(name).min(NAME_COLUMNS);
    let room = width.map(|width| table.room_from(name, width).saturating_sub(name_columns));
    let place_columns = table.width_of(place).min(PLACE_COLUMNS);
    let keeps_place = room.is_none_or(|room| room >= place_columns + table.width_of(edit));
    let edit_columns = room.map(|room| room - if keeps_place { place_columns } else { 0 });
    for (row, cells) in rows.iter().zip(&mut table.rows) {
        cells[place] = Tone::Faint.of(match width {
            _ if !keeps_place => String::new(),
            Some(_) => fit::path(cells[place].text(), PLACE_COLUMNS),
            None => cells[place].text().to_owned(),
        });
        let words = row.words();
        let fits = |words: &Cell| edit_columns.is_none_or(|room| fit::width(words.text()) <= room);
        let mut spellings = [&words, words.trim_start_matches("move ")].map(plain).into_iter();
        if let Some(words) = spellings.find(fits).filter(|_| !words.ends_with(" more")) {
            cells[edit] = words;
        }
    }
    // Only the names may still be cut.
    (table.columns[place].1, table.columns[edit].1) = (Kind::Word, Kind::Word);
    table
}

fn remarks_on_order(entry: &TypeEntry, advice: &Advice) -> Vec<String> {
    let mut remarks: Vec<String> = dangers(&advice.risks).collect();
    if let Some(cautious) = &advice.cautious {
        remarks.push(format!("saves {} without that risk", entry.size - cautious.size));
    }
    if advice.other_instances > 0 {
        remarks.push(counted(advice.other_instances + 1, "instance"));
    }
    remarks.extend(knock_on(&advice.knock_on));
    if advice.cache_lines_saved > 0 {
        remarks.push(format!("saves {}", counted(advice.cache_lines_saved, "cache line")));
    }
    let edited = entry.fixes.iter().filter(|fix| !fix.edits.is_empty()).map(|fix| fix.size).min();
    if let Some(size) = edited.filter(|&size| size < advice.size) {
        remarks.push(format!("edits save {} more", number(advice.size - size)));
    }
    remarks
}

fn dangers(risks: &[Risk]) -> impl Iterator<Item = String> {
    risks.iter().filter_map(phrases::danger)
}

fn knock_on(holders: &[Resized]) -> Vec<String> {
    let shrunk = holders.iter().filter(|held| held.new_size < held.old_size).count();
    let remarks = [("also shrinks", shrunk), ("GROWS", holders.len() - shrunk)];
    let remarks = remarks.into_iter().filter(|&(_, count)| count > 0);
    remarks.map(|(verb, count)| format!("{verb} {}", counted(count, "type"))).collect()
}
