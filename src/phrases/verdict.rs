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

/// What stands behind a verdict, with at most `most` items spelled out.
pub fn verdict(entry: &TypeEntry, most: usize) -> String {
    let verdict = &entry.verdict;
    match verdict.status {
        Status::Match => "the rules reproduce it".to_owned(),
        Status::Assumed => {
            format!("the rules reproduce it if {}", assumptions(&verdict.assumptions, most))
        }
        Status::Incomplete => format!(
            "the debug info does not define {}",
            some_of(verdict.missing.iter().cloned(), most)
        ),
        Status::Mismatch => some_of(
            verdict.differences.iter().map(difference).chain(verdict.vtable_difference.clone()),
            most,
        ),
        Status::Undecided => format!(
            "the search for hidden facts ran out of work; without them, {}",
            some_of(verdict.differences.iter().map(difference), most)
        ),
        Status::Unpredicted if entry.language == Language::Rust => {
            "Rust promises no layout".to_owned()
        }
        Status::Unpredicted => "no rules bind its layout".to_owned(),
    }
}
