//! The lines at the top of a report: what was read, and how far the rules explain it.

use itertools::Itertools;

use super::{Page, Tone};
use crate::phrases::{counted, join_filled, number, shell_word, some_of};
use crate::schema::{Head, InputEntry, Status, Summary};

pub fn files(inputs: &[InputEntry]) -> String {
    let paths = inputs.iter().map(|input| &*input.path).dedup().collect_vec();
    match &paths[..] {
        [first, _, _, ..] => format!("{} files, from {first} on", number(paths.len())),
        _ => paths.join(", "),
    }
}

/// The targets and the compilers.
pub fn built_with(head: &Head, separator: &str) -> String {
    let targets = head.inputs.iter().map(|input| &input.target).sorted().dedup();
    let compilers = head.inputs.iter().flat_map(|input| &input.compilers).sorted().dedup();
    join_filled([some_of(targets, 3), some_of(compilers, 2)], separator)
}

pub fn heading(page: &mut Page, head: &Head) {
    let folded = match head.summary.folded {
        0 => String::new(),
        folded => format!(" ({} more from the system and libraries: --all)", number(folded)),
    };
    let types = counted(head.summary.examined, "type");
    let (files, built_with) = (files(&head.inputs), built_with(head, ", "));
    page.heading(format!("{files}: {built_with}, {types}{folded}"));
    debug_file(page, head);
    notes(page, &head.inputs);
}

pub fn debug_file(page: &mut Page, head: &Head) {
    if let [InputEntry { debug_file: Some(file), .. }] = &head.inputs[..] {
        page.note(format!("debug info from {file}"));
    }
}

pub fn notes(page: &mut Page, inputs: &[InputEntry]) {
    notes_alone(page, inputs);
    damage(page, inputs.iter().flat_map(|input| &input.damage));
}

pub fn notes_alone(page: &mut Page, inputs: &[InputEntry]) {
    for note in inputs.iter().flat_map(|input| &input.notes).sorted().dedup().take(5) {
        page.note(format!("note: {note}"));
    }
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

/// How the rules fared on the layouts that they bind, and how many they could not check.
pub fn reproduced(summary: &Summary) -> String {
    let count = |status| summary.count(status);
    let reproduced = count(Status::Match) + count(Status::Assumed);
    let checked = match (reproduced, count(Status::Mismatch), number(reproduced)) {
        (0, 0, _) => "no layout could be checked against the ABI's rules".to_owned(),
        (_, 0, all) => format!("the ABI's rules reproduce every layout that was checked ({all})"),
        (_, mismatched, rest) => {
            let layouts = counted(mismatched, "layout");
            format!("the ABI's rules do NOT explain {layouts}, and reproduce {rest}")
        }
    };
    let others = [
        (Status::Assumed, "with an assumption"),
        (Status::Undecided, "undecided"),
        (Status::Incomplete, "not checked for a missing definition"),
        (Status::Unpredicted, "with a layout that the compiler is free to choose"),
    ];
    let others = others.into_iter().filter(|&(status, _)| count(status) > 0);
    let others = others.map(|(status, words)| format!("{} {words}", number(count(status))));
    [checked].into_iter().chain(others).join("; ")
}

/// The file as it would be typed again.
pub fn argument(head: &Head) -> String {
    match &head.inputs[..] {
        [only] => shell_word(&only.path).into_owned(),
        _ => "FILE".to_owned(),
    }
}
