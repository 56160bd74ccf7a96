//! The selected types as they were read, beside their predictions.

use rayon::iter::Either;
use rayon::prelude::*;

use super::entry;
use super::findings::head;
use super::options::{Query, QueryError};
use super::parts::PartTreeBuilder;
use super::scan::{Scan, TypeRef};
use crate::predict::Prediction;
use crate::schema::{Head, Language, Status, TypeEntry};

const CANNOT_KNOW: &str = "a prediction cannot see #ifdef, array bounds computed from sizeof, \
    another platform's library types, or whether a template's `long` was written as int64_t or size_t";

/// One type as it was read, and as it would be on each target.
pub struct Comparison {
    pub read: TypeEntry,
    pub predicted: Vec<TypeEntry>,
}

pub struct Predictions {
    pub head: Head,
    pub comparisons: Vec<Comparison>,
    /// The types that get no prediction, each with the reason.
    pub refused: Vec<String>,
}

/// The selected types on each of the query's targets.
pub fn predict(scan: &Scan, query: &Query) -> Result<Predictions, QueryError> {
    let targets = &query.advice.targets;
    let selected = scan.select(&query.filter)?;
    let (mut head, mut types) = (head(scan, query, &selected).0, selected.kept);
    if query.filter.types.is_empty() {
        types.par_sort_unstable_by_key(|&at| scan.name_key(at));
    }
    types.truncate(query.top.unwrap_or(usize::MAX));
    let on_targets = |read| targets.par_iter().map(|to| Prediction::new(read, to)).collect();
    let predictions: Vec<Vec<Prediction>> = scan.analyses.iter().map(on_targets).collect();
    let compare = |at: TypeRef| {
        let read = scan.describe(at);
        let describe = |prediction: &Prediction| {
            let assumes = Some(prediction.assumptions(at.id)?);
            let tree = PartTreeBuilder::EXPLAINING;
            Some(TypeEntry { assumes, ..entry::describe(&prediction.analysis, at.id, tree) })
        };
        match predictions[at.analysis].iter().map(describe).collect() {
            Some(predicted) => Either::Left(Comparison { read, predicted }),
            None => Either::Right(format!("{}: {}", read.name, refusal(&read))),
        }
    };
    let (comparisons, refused): (Vec<_>, Vec<_>) = types.into_par_iter().partition_map(compare);
    head.selection.predicted = true;
    head.summary.types = comparisons.len() * targets.len();
    head.inputs.iter_mut().take(1).for_each(|input| input.notes.push(CANNOT_KNOW.to_owned()));
    if let [first, rest @ ..] = &refused[..] {
        let more = (!rest.is_empty()).then(|| format!(" (and {} more types)", rest.len()));
        head.warnings.push(format!("no prediction for {first}{}", more.unwrap_or_default()));
    }
    Ok(Predictions { head, comparisons, refused })
}

fn refusal(read: &TypeEntry) -> String {
    match read.verdict.status {
        _ if read.language == Language::Rust => "Rust promises no layout".to_owned(),
        Status::Incomplete => {
            format!("the debug info does not define {}", read.verdict.missing.join(", "))
        }
        _ => "the rules do not explain it, or a type that it holds".to_owned(),
    }
}
