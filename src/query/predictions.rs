//! The selected types as they were read, beside their predictions.

use rayon::prelude::*;

use super::entry;
use super::findings::Findings;
use super::parts::PartTreeBuilder;
use super::ranking::Listed;
use crate::abi::Target;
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

impl Predictions {
    pub fn new(findings: &Findings, targets: &[&'static Target]) -> Self {
        let on_targets =
            |read| targets.par_iter().map(|target| Prediction::new(read, target)).collect();
        let predictions: Vec<Vec<Prediction>> =
            findings.scan.analyses.iter().map(on_targets).collect();
        let compare = |listed: &Listed| {
            let (at, on_targets) = (listed.at, &predictions[listed.at.analysis]);
            let read = findings.scan.describe(at);
            let describe = |prediction: &Prediction| {
                let assumes = Some(prediction.assumptions(at.id)?);
                let tree = PartTreeBuilder::EXPLAINING;
                Some(TypeEntry { assumes, ..entry::describe(&prediction.analysis, at.id, tree) })
            };
            match on_targets.iter().map(describe).collect() {
                Some(predicted) => Ok(Comparison { read, predicted }),
                None => Err(format!("{}: {}", read.name, refusal(&read))),
            }
        };
        let (mut comparisons, mut refused) = (Vec::new(), Vec::new());
        for result in findings.listed.par_iter().map(compare).collect::<Vec<_>>() {
            match result {
                Ok(comparison) => comparisons.push(comparison),
                Err(reason) => refused.push(reason),
            }
        }
        let mut head = findings.head.clone();
        head.selection.predicted = true;
        head.summary.types = comparisons.len() * targets.len();
        head.inputs.iter_mut().take(1).for_each(|input| input.notes.push(CANNOT_KNOW.to_owned()));
        if let [first, rest @ ..] = &refused[..] {
            let more = if rest.is_empty() {
                String::new()
            } else {
                format!(" (and {} more types)", rest.len())
            };
            head.warnings.push(format!("no prediction for {first}{more}"));
        }
        Self { head, comparisons, refused }
    }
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
