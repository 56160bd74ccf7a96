//! The page of `predict`: each predicted layout, beside the one that was read.

use std::io::{Result, Write};

use itertools::Itertools;

use super::document::{Banner, Document};
use super::index::{Column, Index, Item, Order, Tab, Unit};
use super::line::{Line, section};
use super::links::Links;
use super::sheet::{Change, Sheet};
use super::sides::{self, Side};
use super::types::notes;
use crate::phrases::{counted, place};
use crate::query::Predictions;
use crate::report::Terminal;
use crate::report::text::{self, Tone, heading};
use crate::schema::TypeEntry;

const COLUMNS: [Column; 3] = [
    Column { title: "read", hint: "Its size in the binary, in bytes", unit: Unit::Count },
    Column { title: "predicted", hint: "Its predicted size, in bytes", unit: Unit::Count },
    Column { title: "change", hint: "The difference, in bytes", unit: Unit::Signed },
];

pub fn predictions(out: &mut dyn Write, predictions: &Predictions) -> Result<()> {
    let (head, comparisons) = (&predictions.head, &predictions.comparisons);
    let predicted = comparisons.iter().take(1).flat_map(|comparison| &comparison.predicted);
    let targets: Vec<String> = predicted.map(|entry| entry.target.clone()).collect();
    let files = heading::files(&head.inputs);
    let banner = Banner {
        files: files.clone(),
        badge: "Predicted",
        passed: None,
        about: format!("for {}, by the rules and not from a build", targets.join(", ")),
        damage: head.damage().cloned().collect(),
    };
    let text = text::predictions(predictions, Terminal::PLAIN);
    let mut document = Document::start(out, banner, &text, Links::new(targets.iter()))?;
    let sharing = comparisons.iter().counts_by(|comparison| &*comparison.read.name);
    for comparison in comparisons {
        let read = &comparison.read;
        // A member's link holds only a name, which must not lead to the wrong one of several.
        let id =
            (sharing[&*read.name] > 1).then(|| format!("{}@{}", read.name, place(&read.source)));
        for entry in &comparison.predicted {
            let entry = TypeEntry { id: id.clone(), ..entry.clone() };
            let (old, new) = (i128::from(read.size), i128::from(entry.size));
            let figures = Some(vec![Some(old), Some(new), (old != new).then_some(new - old)]);
            let item = Item { figures, ..Item::new(&entry, &mut document.links) };
            let sheet = sheet(read, &entry, head.summary.cache_line, &mut document.links);
            document.add(item, sheet)?;
        }
    }
    let is_named = !head.selection.types.is_empty();
    document.finish(Index {
        title: files,
        notes: notes(head),
        columns: COLUMNS.to_vec(),
        order: Order { text: if is_named { "the order given" } else { "name" }, column: None },
        first_tab: Some(Tab::Change),
        cache_line: head.summary.cache_line,
        ..Index::default()
    })
}

fn sheet(read: &TypeEntry, predicted: &TypeEntry, cache_line: u64, links: &mut Links) -> Sheet {
    let [new, old] = [predicted, read].map(|entry| counted(entry.size, "byte"));
    let (to, from) = (&predicted.target, &read.target);
    let headline = format!("Predicted for {to}: {new}. The binary, for {from}, has {old}.");
    let sides = sides::compared([
        Side::of(format!("Read: {}", read.target), Some(read)),
        Side::of(format!("Predicted: {}", predicted.target), Some(predicted)),
    ]);
    let assumed = predicted.assumes.iter().flatten();
    let assumed = assumed.map(|assumption| Line::plain(&assumption.detail));
    let sections = Vec::from_iter(section("This assumes", assumed));
    Sheet {
        headlines: vec![Line::new(Tone::Title, headline)],
        change: Some(Change { title: "Beside the binary's", sides: Some(sides), sections }),
        ..Sheet::new(predicted, cache_line, links)
    }
}
