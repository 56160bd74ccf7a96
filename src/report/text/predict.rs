//! One type on several targets, side by side.

use std::collections::BTreeSet;

use super::page::{Cell, plain};
use super::{Kind, Page, ROWS, Table, Tone, heading};
use crate::phrases::{bytes_and_bits, counted, label, number, some_of};
use crate::query::{Comparison, Predictions};
use crate::report::Terminal;
use crate::schema::{Assumption, Part, PartKind, TypeEntry};

/// With more types than this, only their sizes are compared.
const IN_DETAIL: usize = 8;

pub fn predictions(predictions: &Predictions, terminal: Terminal) -> Page {
    let (mut page, head, comparisons) =
        (Page::new(terminal), &predictions.head, &predictions.comparisons);
    if comparisons.len() <= IN_DETAIL.max(head.selection.types.len()) {
        comparisons.iter().for_each(|comparison| in_detail(&mut page, comparison));
        page.note("Each cell is offset +size, in bytes. * marks what differs from the binary.");
    } else {
        sizes(&mut page, predictions);
    }
    heading::notes(&mut page, &head.inputs);
    page
}

fn sides(comparison: &Comparison) -> impl Iterator<Item = &TypeEntry> {
    [&comparison.read].into_iter().chain(&comparison.predicted)
}

fn assumptions(comparison: &Comparison) -> impl Iterator<Item = &Assumption> {
    comparison.predicted.iter().flat_map(|entry| entry.assumes.iter().flatten())
}

fn table<'a>(first: &'a str, comparison: &'a Comparison) -> Table {
    let targets = sides(comparison).map(|entry| (entry.target.as_str(), Kind::Number));
    Table::new([(first, Kind::Name)].into_iter().chain(targets))
}

/// The first value is the binary's.
fn row(label: Cell, values: Vec<String>) -> Vec<Cell> {
    let cell = |value: &String| match *value == values[0] {
        true => plain(format!("{value}  ")),
        false => Tone::Waste.of(format!("{value} *")),
    };
    [label].into_iter().chain(values.iter().map(cell)).collect()
}

/// Each part under the labels of those around it.
fn flatten<'a>(parts: &'a [Part], path: &[String], found: &mut Vec<(Vec<String>, &'a Part)>) {
    for part in parts {
        let is_plain = part.is_named_member();
        let mut path =
            [path, &[if is_plain { part.declared.clone() } else { label(part) }]].concat();
        while part.kind == PartKind::Vtordisp && found.iter().any(|(known, _)| *known == path) {
            path.last_mut().into_iter().for_each(|label| label.push(' '));
        }
        found.push((path.clone(), part));
        flatten(part.children(), &path, found);
    }
}

fn flattened(entry: &TypeEntry) -> Vec<(Vec<String>, &Part)> {
    let mut found = Vec::new();
    flatten(&entry.parts, &[], &mut found);
    found
}

fn in_detail(page: &mut Page, comparison: &Comparison) {
    let read = &comparison.read;
    page.title(read.kind, &read.name, "", &read.source);
    page.gap();
    let parts: Vec<_> = sides(comparison).map(flattened).collect();
    // A hidden pointer that only one target has goes after the part that it follows there.
    let mut paths: Vec<&Vec<String>> = parts[0].iter().map(|(path, _)| path).collect();
    let mut seen: BTreeSet<&Vec<String>> = paths.iter().copied().collect();
    for side in &parts[1..] {
        for (position, (path, _)) in
            side.iter().enumerate().filter(|(_, (path, _))| seen.insert(path))
        {
            let previous = side[..position].last().map(|(path, _)| path);
            let after = paths.iter().position(|&known| Some(known) == previous);
            paths.insert(after.map_or(0, |at| at + 1), path);
        }
    }
    let by_path: Vec<foldhash::HashMap<_, _>> =
        parts.iter().map(|side| side.iter().map(|(path, part)| (path, *part)).collect()).collect();
    let mut table = Table { is_drawing: true, ..table("", comparison) };
    for path in paths {
        let said = |part: &&Part| {
            let [offset, size] = [part.bit_offset?, part.bit_size?].map(bytes_and_bits);
            Some(format!("{offset} +{size}"))
        };
        let values =
            by_path.iter().map(|side| side.get(path).and_then(said).unwrap_or("none".to_owned()));
        let label = plain("  ".repeat(path.len() - 1) + &path[path.len() - 1]);
        table.rows.push(row(label, values.collect()));
    }
    type Figure = fn(&TypeEntry) -> String;
    let totals: [(&str, Figure); 3] = [
        ("size", |entry| entry.size.to_string()),
        ("align", |entry| entry.align.unwrap_or(0).to_string()),
        ("padding", |entry| bytes_and_bits(entry.bits.padding())),
    ];
    for (label, value) in totals {
        table.rows.push(row(Tone::Title.of(label), sides(comparison).map(value).collect()));
    }
    page.table(table);
    page.gap();
    let assumed: BTreeSet<&String> = assumptions(comparison).map(|one| &one.detail).collect();
    if !assumed.is_empty() {
        page.line(format!("This assumes: {}.", some_of(assumed.into_iter().cloned(), 8)));
        page.gap();
    }
}

fn sizes(page: &mut Page, predictions: &Predictions) {
    let (head, comparisons) = (&predictions.head, &predictions.comparisons);
    let change = |comparison: &Comparison| {
        comparison.predicted.iter().map(|other| other.size.abs_diff(comparison.read.size)).max()
    };
    let changed = comparisons.iter().filter(|comparison| change(comparison) > Some(0)).count();
    let (files, all) = (heading::files(&head.inputs), counted(comparisons.len(), "type"));
    page.heading(format!("{files}: {} of {all} change their size", number(changed)));
    let mut ranked: Vec<&Comparison> = comparisons.iter().collect();
    ranked.sort_by_key(|comparison| std::cmp::Reverse(change(comparison)));
    let most = head.selection.top.unwrap_or(ROWS);
    let mut table = table("size of", &comparisons[0]);
    let label = |comparison: &Comparison| {
        let assumes = assumptions(comparison).next().is_some();
        plain(format!("{}{}", comparison.read.name, if assumes { " †" } else { "" }))
    };
    table.rows.extend(ranked.iter().take(most).map(|comparison| {
        row(label(comparison), sides(comparison).map(|entry| entry.size.to_string()).collect())
    }));
    page.spaced_table(table);
    page.more(ranked.len().saturating_sub(most));
    page.gap();
    page.note("* marks what differs from the binary, and † a prediction with assumptions. Name a type to see them, and its members.");
}
