//! The page of `diff` and `check`: the text report, and each change as a picture.

use std::collections::BTreeMap;
use std::io::{Result, Write};

use super::advice::sizes;
use super::document::{Banner, Document};
use super::index::{Column, Index, Item, Order, Unit};
use super::line::{Line, section};
use super::links::Links;
use super::sheet::{self, Sheet};
use super::sides::{self, Side};
use crate::phrases::{self, counted, place, sentence};
use crate::report::Terminal;
use crate::report::text::{self, Tone, heading};
use crate::schema::{Change, Outcome, Violation};

const COLUMNS: [Column; 3] = [
    Column { title: "old", hint: "Its old size, in bytes", unit: Unit::Count },
    Column { title: "new", hint: "Its new size, in bytes", unit: Unit::Count },
    Column { title: "growth", hint: "The difference, in bytes", unit: Unit::Signed },
];

/// `most` is how many rows the user asked to see on the first screen.
pub fn outcome(out: &mut dyn Write, outcome: &Outcome, most: Option<usize>) -> Result<()> {
    let (old, new) = (heading::files(&outcome.old_inputs), heading::files(&outcome.inputs));
    let (files, badge) = match (outcome.gates.is_empty(), outcome.passed) {
        (true, _) => (format!("{old} → {new}"), "Diff"),
        (false, true) => (new, "Check passed"),
        (false, false) => (new, "Check failed"),
    };
    let about = match &outcome.abi {
        _ if !old.is_empty() => {
            format!("{} compared", counted(outcome.compared + outcome.renames.len(), "type"))
        }
        Some(summary) => format!("{} compared", counted(summary.exports, "export")),
        None => String::new(),
    };
    let passed = (!outcome.gates.is_empty()).then_some(outcome.passed);
    let damage = outcome.damage().cloned().collect();
    let banner = Banner { files: files.clone(), badge, passed, about, damage };
    let text = text::outcome(outcome, most.or(Some(usize::MAX)), Terminal::PLAIN);
    let links =
        Links::new(outcome.changes.iter().chain(&outcome.renames).map(|change| &change.target));
    let mut document = Document::start(out, banner, &text, links)?;
    let mut failures = failures(outcome);
    let mut changes = outcome.paired_changes();
    changes.sort_by_key(|change| !failures.contains_key(&*change.name));
    let failing = changes.partition_point(|change| failures.contains_key(&*change.name));
    let group = |fails: bool| (passed == Some(false)).then_some(usize::from(!fails));
    let add_change = |document: &mut Document, change: &Change, broken: Vec<&Violation>| {
        let Change { name, target, source, .. } = change;
        let growth = Some(change.growth()).filter(|&bytes| bytes != 0);
        let figures =
            vec![change.old_size.map(i128::from), change.new_size.map(i128::from), growth];
        let item = Item::named(name, None, target, source, &mut document.links);
        let mut sheet = sheet(change, &mut document.links);
        sheet.headlines.splice(0..0, broken.iter().map(|violation| broken_gate(violation)));
        document
            .add(Item { figures: Some(figures), group: group(!broken.is_empty()), ..item }, sheet)
    };
    for change in &changes[..failing] {
        add_change(&mut document, change, failures[&*change.name].clone())?;
    }
    changes.iter().for_each(|change| drop(failures.remove(&*change.name)));
    for (name, broken) in failures {
        let target = outcome.inputs.first().map_or("", |input| &input.target);
        let item = Item::named(name, None, target, &broken[0].source, &mut document.links);
        let figures = Some(vec![None; COLUMNS.len()]);
        document.add(Item { figures, group: group(true), ..item }, failure_sheet(&broken))?;
    }
    for change in &changes[failing..] {
        add_change(&mut document, change, Vec::new())?;
    }
    document.finish(Index {
        title: files,
        notes: outcome.warnings.iter().map(|warning| Line::new(Tone::Waste, warning)).collect(),
        columns: COLUMNS.to_vec(),
        order: match passed {
            Some(false) => Order { text: "outcome, failures first", column: None },
            _ => Order { text: "growth, causes first", column: Some(2) },
        },
        groups: ["Fails", "Changed, and passes"].map(str::to_owned).into(),
        cache_line: outcome.cache_line,
        ..Index::default()
    })
}

/// What each type or export fails for.
fn failures(outcome: &Outcome) -> BTreeMap<&str, Vec<&Violation>> {
    let mut failures: BTreeMap<&str, Vec<&Violation>> = BTreeMap::new();
    for violation in outcome.violations.iter().filter(|violation| violation.accepted.is_none()) {
        if let Some(name) = violation.renamed_to.as_ref().or(violation.name.as_ref()) {
            failures.entry(name).or_default().push(violation);
        }
    }
    failures
}

fn broken_gate(violation: &Violation) -> Line {
    Line::new(Tone::Bad, format!("It fails {}: {}.", violation.gate, violation.detail))
}

/// For what fails a gate without having changed.
fn failure_sheet(broken: &[&Violation]) -> Sheet {
    let lines = broken.iter().map(|violation| broken_gate(violation));
    let sections = Vec::from_iter(section("Gates", lines));
    Sheet {
        source: place(&broken[0].source),
        change: Some(sheet::Change { title: "Why it fails", sides: None, sections }),
        ..Sheet::default()
    }
}

fn sheet(change: &Change, links: &mut Links) -> Sheet {
    let (old, new) = (change.old_layout.as_deref(), change.new_layout.as_deref());
    let renamed = change.members.iter();
    let renamed = renamed.filter_map(|member| Some((member.renamed_from.as_ref()?, &member.name)));
    let old_side = Side::of("Old".to_owned(), old).known_as(&renamed.collect());
    let sides = sides::compared([old_side, Side::of("New".to_owned(), new)]);
    let size = match (change.old_size, change.new_size) {
        (Some(old), Some(new)) if old != new => sizes(old, new),
        (old, new) => counted(new.or(old).unwrap_or(0), "byte"),
    };
    let tone = if change.growth() > 0 { Tone::Bad } else { Tone::Plain };
    let cause = |name: &String| Line::plain("").about_type(name, &change.target, links);
    let slots = change.vtable.iter().map(phrases::slot_change);
    let headline = sentence(&format!("{size}: {}", phrases::change(change, 3)));
    let sections = [
        section("Because these changed", change.caused_by.iter().map(cause)),
        section("Members", change.members.iter().map(phrases::part_change).map(Line::plain)),
        section("Virtual functions", slots.map(Line::plain)),
    ];
    let sections = sections.into_iter().flatten().collect();
    Sheet {
        kind: new.or(old).map(|entry| entry.kind.to_string()).unwrap_or_default(),
        facts: vec![size.clone(), change.target.clone()],
        source: place(&change.source),
        headlines: vec![Line::new(tone, headline)],
        change: Some(sheet::Change { title: "Old and new", sides: Some(sides), sections }),
        ..Sheet::default()
    }
}
