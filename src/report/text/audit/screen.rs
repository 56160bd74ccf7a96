//! The first screen: the answer, the largest savings, a line for each other group, and a next step.

use std::cmp::Reverse;

use foldhash::HashSet;
use itertools::Itertools;

use super::rows::{Basis, Row, brief_table};
use crate::phrases::{self, counted, row_name, sentence, shell_word};
use crate::query::{Depth, Findings, Group, Listed};
use crate::report::text::{Page, fit, heading};
use crate::schema::{AllocatorKind, Status, TypeEntry};

pub const WIDTH: usize = 100;
const HEIGHT: usize = 40;
/// A table takes an empty line, a title and a row of headings.
const TABLE_LINES: usize = 3;
/// What is kept for the lines whose words depend on the rows: how many more, and the next step.
const CLOSING_LINES: usize = 4;
const FILE_COLUMNS: usize = 20;
const NOTE_LINES: usize = 3;
/// The tables take rows in turn. In each turn, these are the rows that each of `Basis::ALL` takes.
const SHARES: [usize; 3] = [2, 2, 1];

pub fn first_screen(page: &mut Page, findings: &Findings) {
    page.terminal.width = page.terminal.width.map(|width| width.min(WIDTH));
    let in_group =
        |group| findings.listed.iter().filter(move |one| one.is_in(group) && !one.is_repeat);
    let shrinkable: Vec<Listed> = in_group(Group::Shrinkable).copied().collect();
    answer(page, findings, &shrinkable);
    let mut others = Page::new(page.terminal);
    other_groups(&mut others, findings);
    what_was_read(&mut others, findings);

    let lines = HEIGHT.saturating_sub(page.height() + others.height() + CLOSING_LINES);
    let mut tables = describe(findings, pick(findings, &shrinkable, lines));
    // The largest saving of any kind leads.
    let largest =
        |(basis, rows): &(Basis, Vec<Row>)| rows.iter().map(|row| row.figure(*basis)).max();
    if let Some(leading) = (0..tables.len()).rev().max_by_key(|&at| largest(&tables[at])) {
        tables[..=leading].rotate_right(1);
    }
    for (basis, rows) in &mut tables {
        page.gap();
        page.heading(basis.title(findings));
        page.table(brief_table(*basis, rows, page.terminal.width));
    }
    page.gap();
    let shown: usize = tables.iter().map(|(_, rows)| rows.len()).sum();
    if shown < shrinkable.len() {
        let more = counted(shrinkable.len() - shown, "more type");
        with_command(page, findings, &format!("{more} can shrink"), "", "--only shrinkable");
    }
    page.blocks.append(&mut others.blocks);
    match tables.first().map(|(_, rows)| &rows[0].entry) {
        Some(first) => next_step(page, findings, first),
        None if in_group(Group::Risky).next().is_some() => {
            with_command(page, findings, "Next, weigh the risks", "", "--only risky");
        }
        None if findings.head.summary.static_data.is_some() => {
            with_command(page, findings, "Next, see the variables", "statics ", "");
        }
        None => with_command(page, findings, "Next, see the largest types", "list ", ""),
    }
}

fn answer(page: &mut Page, findings: &Findings, shrinkable: &[Listed]) {
    let (summary, file) =
        (&findings.head.summary, fit::path(&heading::files(&findings.head.inputs), 36));
    let is_measured = |listed: &&Listed| Basis::of(findings, listed) == Basis::Measured;
    let (measured, others): (Vec<&Listed>, Vec<_>) = shrinkable.iter().partition(is_measured);
    let mut said = Vec::new();
    if let Some(totals) = &summary.static_data {
        said.push(phrases::static_data(totals));
        let by_edits = measured.iter().filter(|one| one.leads_with_edit || one.saved == 0);
        match by_edits.map(|one| Basis::Measured.figure(one)).fold(0, u64::saturating_add) {
            0 => said.extend(phrases::static_savings(totals)),
            bytes if totals.saves_bytes == 0 => {
                said.push(format!("edits to members free {} of it", phrases::bytes(bytes)));
            }
            bytes => {
                said.extend(phrases::static_savings(totals));
                said.push(format!("edits to members free up to {}", phrases::bytes(bytes)));
            }
        }
    } else if let Some(most) = measured.iter().map(|one| Basis::Measured.figure(one)).max() {
        let (types, most) = (counted(measured.len(), "type"), phrases::bytes(most));
        let objects = if findings.has_counts() { "counted" } else { "global" };
        said.push(format!("{types} with {objects} objects can shrink, and one edit frees {most}"));
    }
    let other = if measured.is_empty() { "type" } else { "other type" };
    match others.iter().map(|listed| listed.saving.bytes).max() {
        Some(most) => {
            let (types, most) = (counted(others.len(), other), phrases::bytes(most));
            let by = if others.len() == 1 { "by" } else { "by up to" };
            said.push(format!("{types} can shrink, {by} {most} in each object"));
        }
        None if findings.listed.iter().any(|listed| listed.is_in(Group::Risky)) => {
            said.push(format!("no {other} can shrink without a risk"));
        }
        None if summary.not_searched > 0 => said.push(format!("no {other} is known to shrink")),
        None => said.push(format!("no {other} can shrink")),
    }
    page.heading(format!("{file}: {}.", said.remove(0)));
    if !said.is_empty() {
        page.heading(said.iter().map(|phrase| sentence(phrase)).join(" "));
    }
    let mut damage = Page::new(page.terminal);
    heading::damage(&mut damage, findings.head.damage());
    page.append_cut(damage, NOTE_LINES);
}

/// The types for each table, within `lines` lines or the rows that `--top` asks for.
fn pick(findings: &Findings, shrinkable: &[Listed], mut lines: usize) -> [Vec<Listed>; 3] {
    let candidates = |basis: Basis| {
        // A type with a few static objects may have many more on the heap.
        let belongs = |listed: &&Listed| {
            Basis::of(findings, listed) == basis
                || (basis == Basis::SeemsMany && Basis::guessed(listed) == basis)
        };
        let mut candidates: Vec<Listed> = shrinkable.iter().filter(belongs).copied().collect();
        candidates.sort_by_key(|listed| Reverse(basis.figure(listed)));
        candidates
    };
    let mut waiting = Basis::ALL.map(candidates);
    let mut turns = [0, 1, 2];
    turns.sort_by_key(|&at| Reverse(waiting[at].first().map(|one| Basis::ALL[at].figure(one))));
    let top = findings.head.selection.top;
    // A type stands in the measured table if that table is sure to have room for it.
    let rows = top.unwrap_or(lines.saturating_sub(3 * TABLE_LINES));
    let share = rows * SHARES[0] / SHARES.iter().sum::<usize>();
    let sure = if shrinkable.len() <= rows { usize::MAX } else { share };
    let reserved: HashSet<_> = waiting[0].iter().take(sure).map(|one| one.at).collect();
    waiting[1].retain(|listed| !reserved.contains(&listed.at));

    let (mut picked, mut seen) = (<[Vec<Listed>; 3]>::default(), HashSet::default());
    let mut waiting = waiting.map(Vec::into_iter);
    while waiting.iter().any(|candidates| candidates.len() > 0) {
        for at in turns.into_iter().flat_map(|at| std::iter::repeat_n(at, SHARES[at])) {
            let Some(listed) = waiting[at].find(|listed| !seen.contains(&listed.at)) else {
                continue;
            };
            let needed = 1 + if picked[at].is_empty() { TABLE_LINES } else { 0 };
            // However small the terminal is, the largest saving is shown.
            if top.map_or(needed > lines && !seen.is_empty(), |top| seen.len() >= top) {
                return picked;
            }
            lines = lines.saturating_sub(needed);
            seen.insert(listed.at);
            picked[at].push(listed);
        }
    }
    picked
}

fn describe(findings: &Findings, picked: [Vec<Listed>; 3]) -> Vec<(Basis, Vec<Row>)> {
    let mut rows = Row::describe(findings, &picked.concat(), Depth::LeadingEdit).into_iter();
    let tables = Basis::ALL.into_iter().zip(&picked).filter(|(_, listed)| !listed.is_empty());
    tables.map(|(basis, listed)| (basis, rows.by_ref().take(listed.len()).collect())).collect()
}

fn other_groups(page: &mut Page, findings: &Findings) {
    let in_group = |group| findings.listed.iter().filter(move |listed| listed.is_in(group));
    let risky = in_group(Group::Risky).filter(|listed| !listed.is_repeat);
    if let Some(most) = risky.clone().map(|listed| listed.saving.bytes).max() {
        let count: usize = risky.map(|listed| 1 + listed.twins).sum();
        let (types, most) = (counted(count, "type"), phrases::bytes(most));
        let said = format!("{types} can shrink at a risk, by up to {most} each");
        with_command(page, findings, &said, "", "--only risky");
    }
    if let Some(most) = in_group(Group::Futures).map(|listed| listed.weight[0]).max() {
        let futures = counted(in_group(Group::Futures).count(), "large future");
        let said = format!("No advice for {futures}, of up to {}", phrases::bytes(most));
        with_command(page, findings, &said, "", "--only futures");
    }
    if let padded @ 1.. = in_group(Group::Padded).count() {
        let said = format!("Padding with no advice in {}", counted(padded, "type"));
        with_command(page, findings, &said, "", "--only padded");
    }
    if let unsearched @ 1.. = findings.head.summary.not_searched {
        let said = format!("No order was searched for {}", counted(unsearched, "type"));
        with_command(page, findings, &said, "", "--only unsearched");
    }
    if let mismatched @ 1.. = findings.head.summary.count(Status::Mismatch) {
        let said = format!("The ABI's rules do NOT explain {}", counted(mismatched, "layout"));
        with_command(page, findings, &said, "verify ", "");
    }
    if let folded @ 1.. = findings.head.summary.folded {
        let said =
            format!("Folded away: {} from the system and libraries", counted(folded, "type"));
        with_command(page, findings, &said, "", "--all");
    }
}

fn what_was_read(page: &mut Page, findings: &Findings) {
    let (head, mut notes) = (&findings.head, Page::new(page.terminal));
    let types = counted(head.summary.examined, "type");
    let is_reproduced = head.summary.count(Status::Match) + head.summary.count(Status::Assumed)
        == head.summary.examined;
    let said = format!("Read {types} ({})", heading::built_with(head, ", "));
    let all = if head.summary.examined == 1 { "it" } else { "them all" };
    let with_verdict = format!("{said}; the ABI's rules reproduce {all}.");
    let tells_verdict = is_reproduced && notes.fits(&with_verdict);
    notes.note(if tells_verdict { with_verdict } else { said + "." });
    let allocators =
        head.summary.allocators.iter().filter(|one| one.allocator != AllocatorKind::None);
    for choice in allocators.filter(|_| findings.has_counts()) {
        let allocator = phrases::allocator(choice);
        notes.note(format!("Allocator: {allocator}; --allocator names another."));
    }
    heading::debug_file(&mut notes, head);
    heading::notes_alone(&mut notes, &head.inputs);
    page.append_cut(notes, 2 + NOTE_LINES);
}

/// Says something, and then the command that tells more. A long path is left out.
fn with_command(page: &mut Page, findings: &Findings, said: &str, command: &str, flags: &str) {
    let file =
        Some(heading::argument(&findings.head)).filter(|file| fit::width(file) <= FILE_COLUMNS);
    let command = format!("padscan {command}{} {flags}", file.as_deref().unwrap_or("FILE"));
    page.line(format!("{said}: `{}`", command.trim_end()));
}

/// The command that shows how to edit `first`.
pub fn next_step(page: &mut Page, findings: &Findings, first: &TypeEntry) {
    let names =
        first.aliases.iter().filter(|_| row_name(&first.name) != first.name).chain([&first.name]);
    let name = names.min_by_key(|name| name.len()).unwrap_or(&first.name);
    let line = |file: &str, name: &str| {
        format!("Next, see the first edit: `padscan suggest {file} {}`", shell_word(name))
    };
    let (file, short) =
        (heading::argument(&findings.head), crate::model::names::without_arguments(name));
    let choices =
        [line(&file, name), line(&file, &short), line("FILE", name), line("FILE", &short)];
    let fitting = choices.into_iter().find(|line| page.fits(line));
    page.heading(fitting.unwrap_or_else(|| line("FILE", "TYPE")));
}
