//! Where the RAM and the flash go: the sections, their largest variables, and the types to reorder.

use std::cmp::Reverse;

use super::audit::{Basis, Row, WIDTH, brief_table, next_step};
use super::page::{Cell, plain};
use super::{Kind, Page, ROWS, Table, Tone, heading};
use crate::phrases::{self, bytes, counted, number, place, sentence, short_place};
use crate::query::{Depth, Findings};
use crate::schema::{Head, SectionEntry, SizeChange, StaticChanges, StaticTotals, VariableEntry};

/// Without `--all`. An object file can have a section for each variable.
const SECTIONS: usize = 10;
const TYPES: usize = 5;
const CHANGES: usize = 10;

pub fn statics(page: &mut Page, findings: &Findings) {
    let head = &findings.head;
    let Some((statics, totals)) = head.statics.as_ref().zip(head.summary.static_data) else {
        return;
    };
    let most = |usual| if head.selection.all { usize::MAX } else { usual };
    answer(page, head, &totals);
    page.spaced_table(sections(head, &statics.sections).cut(most(SECTIONS)));

    let rows = head.selection.top.unwrap_or(most(ROWS)).min(statics.variables.len());
    page.spaced_table(variables(&statics.variables[..rows]));
    if let more @ 1.. = statics.variables.len() - rows + findings.details.variables_left_out {
        let more = counted(more, "more variable");
        page.note(format!(" … and {more} (--top N or --all lists more)"));
    }

    let mut listed = findings.listed.clone();
    listed.truncate(most(TYPES));
    let mut rows = Row::describe(findings, &listed, Depth::LeadingEdit);
    if !rows.is_empty() {
        page.gap();
        page.heading("The types to reorder:");
        let width = page.terminal.width.map(|width| width.min(WIDTH));
        page.table(brief_table(Basis::Measured, &mut rows, width));
        if let more @ 1.. = findings.listed.len() - rows.len() {
            page.note(format!(" … and {} (--all lists them)", counted(more, "more type")));
        }
        page.gap();
        next_step(page, findings, &rows[0].entry);
    }
}

fn answer(page: &mut Page, head: &Head, totals: &StaticTotals) {
    let (file, ram, stored) =
        (heading::files(&head.inputs), bytes(totals.ram_bytes), bytes(totals.file_bytes));
    let code = bytes(totals.code_bytes);
    page.heading(format!("{file}: {}.", phrases::static_data(totals)));
    if let Some(savings) = phrases::static_savings(totals) {
        page.heading(sentence(&savings));
    }
    page.line(format!(
        "RAM: {ram}. Flash, or the file: {stored} of data, beside {code} of code and tables."
    ));
    heading::debug_file(page, head);
    heading::notes(page, &head.inputs);
}

fn unless_zero(tone: Tone, figure: u64) -> Cell {
    tone.of(if figure == 0 { String::new() } else { number(figure) })
}

fn sections(head: &Head, sections: &[SectionEntry]) -> Table {
    let figures = ["size", "variables", "gaps", "no symbol", "padding", "frees"];
    let words = [("section", Kind::Name), ("takes", Kind::Word), ("file", Kind::Path)];
    let mut table =
        Table::new(figures.map(|heading| (heading, Kind::Number)).into_iter().chain(words));
    let mut sections: Vec<&SectionEntry> = sections.iter().collect();
    sections.sort_by_key(|one| Reverse(if one.executable { one.variable_bytes } else { one.size }));
    for section in sections {
        let takes = match (section.writable, section.in_file) {
            (true, true) => "RAM and flash",
            (false, true) => "flash",
            (_, false) => "RAM",
        };
        let remark = match (section.thread_local, section.executable) {
            (true, _) => ", for each thread",
            (_, true) => ", with code",
            _ => "",
        };
        table.row([
            plain(number(section.size)),
            plain(number(section.variable_bytes)),
            unless_zero(Tone::Waste, section.gap_bytes),
            unless_zero(Tone::Faint, section.unknown_bytes),
            unless_zero(Tone::Waste, section.padding_bytes),
            unless_zero(Tone::Good, section.saves_bytes),
            Tone::Title.of(&section.name),
            plain(format!("{takes}{remark}")),
            Tone::Faint.of(section.input.map_or("", |input| &head.inputs[input].path)),
        ]);
    }
    table
}

fn variables(variables: &[VariableEntry]) -> Table {
    let mut table = Table::new([
        ("size", Kind::Number),
        ("padding", Kind::Number),
        ("frees", Kind::Number),
        ("variable", Kind::Name),
        ("type", Kind::Name),
        ("section", Kind::Word),
        ("where", Kind::Path),
    ]);
    for variable in variables {
        let at_most = if variable.size_estimated { "≤ " } else { "" };
        table.row([
            plain(format!("{at_most}{}", number(variable.size))),
            unless_zero(Tone::Waste, variable.padding_bytes),
            unless_zero(Tone::Good, variable.saves_bytes),
            Tone::Title.of(&variable.name),
            variable.type_name.as_ref().map_or(Tone::Faint.of("(no debug info)"), plain),
            plain(&variable.section),
            Tone::Faint.of(short_place(&variable.source)),
        ]);
    }
    table
}

/// The lines that `show` has for a variable, before the layout of its type.
pub fn variable(page: &mut Page, variable: &VariableEntry) {
    let VariableEntry { name, section, address, size, padding_bytes, saves_bytes, .. } = variable;
    let facts = format!("{} in {section}, at {address:#x}", counted(size, "byte"));
    page.gap();
    let (name, place) = (page.name(name, 20), place(&variable.source));
    page.heading(format!("variable {name}   {facts}   {place}").trim_end());
    let type_name = variable.type_name.as_deref().unwrap_or("unknown");
    let mut said = format!("Its type is {}", page.name(type_name, 20));
    if *padding_bytes > 0 {
        said += &format!(", with {} of padding", counted(padding_bytes, "byte"));
    }
    if *saves_bytes > 0 {
        said += &format!(". Reordering frees {}", counted(saves_bytes, "byte"));
    }
    page.line(said + ".");
}

/// What a `diff` of two binaries says of their static data.
pub fn changes(page: &mut Page, changes: &StaticChanges, most: Option<usize>) {
    let signed =
        |growth: i128| format!("{}{}", if growth < 0 { "-" } else { "+" }, number(growth.abs()));
    if changes.sections.is_empty() && changes.variables.is_empty() {
        return;
    }
    let growth: i128 = changes.sections.iter().map(SizeChange::growth).sum();
    page.gap();
    page.heading(match growth {
        0 => "The static data has the same size in all.".to_owned(),
        1.. => format!("The static data grew by {}.", counted(growth, "byte")),
        _ => format!("The static data shrank by {}.", counted(-growth, "byte")),
    });
    for (heading, all) in [("section", &changes.sections), ("variable", &changes.variables)] {
        let mut table = Table::new([
            ("change", Kind::Number),
            ("size", Kind::Number),
            (heading, Kind::Name),
            ("section", Kind::Word),
        ]);
        let mut largest: Vec<&SizeChange> = all.iter().collect();
        largest.sort_by_key(|change| Reverse(change.growth().abs()));
        largest.truncate(most.unwrap_or(CHANGES));
        for change in &largest {
            let size = |size: Option<u64>| size.map_or("none".to_owned(), number);
            let tone = if change.growth() > 0 { Tone::Bad } else { Tone::Good };
            table.row([
                tone.of(signed(change.growth())),
                plain(format!("{} → {}", size(change.old_size), size(change.new_size))),
                Tone::Title.of(&change.name),
                plain(change.section.as_deref().unwrap_or_default()),
            ]);
        }
        page.spaced_table(table);
        page.more(all.len() - largest.len());
    }
}
