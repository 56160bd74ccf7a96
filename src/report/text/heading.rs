//! The lines at the top of a report: what was read, and how far the rules explain it.

use super::{Page, Tone};
use crate::phrases::{counted, number, some_of};
use crate::schema::{Head, InputEntry, Status, Summary};

fn distinct(items: impl Iterator<Item = String>) -> std::collections::BTreeSet<String> {
    items.collect()
}

pub fn files(inputs: &[InputEntry]) -> String {
    let mut paths: Vec<String> = inputs.iter().map(|input| input.path.clone()).collect();
    paths.dedup();
    match &paths[..] {
        [first, _, _, ..] => format!("{} files, from {first} on", number(paths.len())),
        _ => paths.join(", "),
    }
}

pub fn heading(page: &mut Page, head: &Head) {
    let (inputs, summary) = (&head.inputs, &head.summary);
    let targets = some_of(distinct(inputs.iter().map(|input| input.target.clone())), 3);
    let compilers = some_of(distinct(inputs.iter().flat_map(|input| input.compilers.clone())), 2);
    let mut facts = vec![targets, compilers, counted(summary.examined, "type")];
    facts.retain(|fact| !fact.is_empty());
    let folded = match summary.folded {
        0 => String::new(),
        folded => format!(" ({} more from the system and libraries: --all)", number(folded)),
    };
    page.say(Tone::Title, format!("{}: {}{folded}", files(inputs), facts.join(", ")));
    if let [InputEntry { debug_file: Some(file), .. }] = &inputs[..] {
        page.say(Tone::Faint, format!("debug info from {file}"));
    }
    notes(page, inputs);
}

pub fn notes(page: &mut Page, inputs: &[InputEntry]) {
    for note in distinct(inputs.iter().flat_map(|input| input.notes.clone())).iter().take(5) {
        page.say(Tone::Faint, format!("note: {note}"));
    }
    damage(page, inputs.iter().flat_map(|input| &input.damage));
}

pub fn damage<'a>(page: &mut Page, damage: impl Iterator<Item = &'a String>) {
    let said = some_of(damage.cloned(), 1);
    if !said.is_empty() {
        page.say(
            Tone::Bad,
            format!("this report is not whole, since the debug info is damaged: {said}"),
        );
    }
}

pub fn reproduced(summary: &Summary) -> String {
    let count = |status| summary.count(status);
    let others = [
        (Status::Assumed, "with an assumption"),
        (Status::Incomplete, "incomplete"),
        (Status::Unpredicted, "bound by no rules"),
        (Status::Mismatch, "MISMATCHED"),
    ];
    let others: Vec<String> = others
        .iter()
        .filter(|&&(status, _)| count(status) > 0)
        .map(|&(status, words)| format!("{} {words}", number(count(status))))
        .collect();
    let others =
        if others.is_empty() { String::new() } else { format!(" ({})", others.join(", ")) };
    format!(
        "rules reproduce {} of {}{others}",
        number(count(Status::Match) + count(Status::Assumed)),
        counted(summary.examined, "layout")
    )
}

/// The file as it would be typed again.
pub fn argument(head: &Head) -> String {
    match &head.inputs[..] {
        [only] => shell_words::quote(&only.path).into_owned(),
        _ => "FILE".to_owned(),
    }
}
