//! Verdicts in words.

use super::figures::{bytes_and_bits, some_of};
use crate::schema::{Assumption, Difference, Language, Status, TypeEntry, Unit};

pub fn assumptions(list: &[Assumption], most: usize) -> String {
    some_of(list.iter().map(|assumption| assumption.detail.clone()), most)
}

pub fn difference(difference: &Difference) -> String {
    let Difference { subject, predicted, actual, unit } = difference;
    match unit {
        Unit::Bits => {
            let (actual, predicted) = (bytes_and_bits(*actual), bytes_and_bits(*predicted));
            format!("{subject} is at {actual}, and the rules put it at {predicted}")
        }
        Unit::Bytes => format!("the {subject} is {actual}, and the rules give {predicted}"),
    }
}

pub const KEEP_DEFINITIONS: &str =
    "-fstandalone-debug (clang) or -femit-class-debug-always (gcc) keeps every definition.";

pub fn verdict_line(entry: &TypeEntry, most: usize) -> String {
    format!("Verdict: {} ({}).", entry.verdict.status.name(), verdict(entry, most))
}

/// What stands behind a verdict, with at most `most` items spelled out.
pub fn verdict(entry: &TypeEntry, most: usize) -> String {
    let verdict = &entry.verdict;
    let differences = verdict.differences.iter().map(difference);
    match verdict.status {
        Status::Match => "the rules reproduce it".to_owned(),
        Status::Assumed => {
            format!("the rules reproduce it if {}", assumptions(&verdict.assumptions, most))
        }
        Status::Incomplete => {
            format!("the debug info does not define {}", some_of(&verdict.missing, most))
        }
        Status::Mismatch => some_of(differences.chain(verdict.vtable_difference.clone()), most),
        Status::Undecided => {
            let differences = some_of(differences, most);
            format!("the search for hidden facts ran out of work; without them, {differences}")
        }
        Status::Unpredicted if entry.language == Language::Rust => {
            "Rust promises no layout".to_owned()
        }
        Status::Unpredicted => "no rules bind its layout".to_owned(),
    }
}
