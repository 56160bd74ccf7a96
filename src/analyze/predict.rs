//! Lays a binary's types out under other ABIs, and names what each answer rests on.

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::document::Head;
use super::entry::{Assumption, Origin, Status, TypeEntry};
use super::pod_doubts::{Doubt, lenders};
use super::verify::{Outcome, Reading, Verified};
use super::waste::Accounts;
use super::what_if::WhatIf;
use super::{Analysis, Findings, verdict};
use crate::abi::{self, Layout, Target};
use crate::model::{Element, Language, RecordId, ScalarKind, names};

const CANNOT_KNOW: &str = "a prediction cannot see #ifdef, array bounds computed from sizeof, \
    another platform's library types, or whether a template's `long` was written as int64_t or size_t";

/// The same declarations on another target. What the rules do not explain gets no layout.
pub(super) fn retargeted(read: &Verified, target: &'static Target) -> Verified {
    let mut moved = Verified {
        program: Arc::clone(&read.program),
        target,
        users: Arc::clone(&read.users),
        outcomes: Vec::new(),
        readings: Vec::new(),
        layouts: Vec::new(),
    };
    for id in read.program.ids() {
        let declaration = abi::retarget(read.declaration(id), read.target, target);
        let is_predictable =
            read.sound(id).is_some() && declaration.dialect.language != Language::Rust;
        let layout =
            is_predictable.then(|| abi::lay_out(&declaration, target, &moved).ok()).flatten();
        moved.outcomes.push(if layout.is_some() {
            Outcome::Explained
        } else {
            Outcome::Unpredicted
        });
        moved
            .readings
            .push(Some(Reading::moved(read.readings[id.index()].as_deref(), declaration).into()));
        moved.layouts.push(layout);
    }
    moved
}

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
        let compare = |listed: &super::Listed| {
            let (at, on_targets) = (listed.at, &predictions[listed.at.analysis]);
            let read = findings.scan.analyses[at.analysis].describe(at.id, true);
            match on_targets.iter().map(|it| it.describe(at.id)).collect() {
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
        _ if read.language == Language::Rust.name() => "Rust promises no layout".to_owned(),
        Status::Incomplete => {
            format!("the debug info does not define {}", read.verdict.missing.join(", "))
        }
        _ => "the rules do not explain it, or a type that it holds".to_owned(),
    }
}

struct Prediction<'a> {
    read: &'a Analysis,
    analysis: Analysis,
    /// For each type, the unproven POD statuses that would change it.
    pod_assumptions: HashMap<RecordId, Vec<Assumption>>,
}

impl<'a> Prediction<'a> {
    fn new(read: &'a Analysis, target: &'static Target) -> Self {
        let verified = retargeted(&read.verified, target);
        let pod_assumptions = pod_assumptions(&read.verified, &verified);
        let (accounts, origins) = (Accounts::new(&verified), read.origins.clone());
        let analysis =
            Analysis { verified, accounts, origins, predicted_from: Some(read.verified.target) };
        Self { read, analysis, pod_assumptions }
    }

    fn describe(&self, id: RecordId) -> Option<TypeEntry> {
        self.analysis.verified.sound(id)?;
        let mut entry = self.analysis.describe(id, true);
        let (read, mut assumes) = (&self.read.verified, BTreeSet::new());
        let (mut seen, mut waiting) = (HashSet::default(), vec![id]);
        assumes.extend(self.pod_assumptions.get(&id).into_iter().flatten().cloned());
        while let Some(held) = waiting.pop() {
            if held != id && self.read.origin(held) == Origin::System {
                assumes.extend(self.library_assumption(held));
                continue;
            }
            assumes.extend(verdict::assumptions_of(read, held));
            assumes.extend(self.template_assumption(held));
            waiting.extend(read.declaration(held).dependencies().filter(|&it| seen.insert(it)));
        }
        entry.assumes = Some(assumes.into_iter().collect());
        Some(entry)
    }

    fn library_assumption(&self, id: RecordId) -> Option<Assumption> {
        let subject = names::without_arguments(&self.read.record(id).name);
        let detail = format!("the target's library declares {subject} as this one does");
        let is_other = self.read.verified.target != self.analysis.verified.target;
        is_other.then(|| Assumption { kind: "library_type".to_owned(), subject, detail })
    }

    /// Debug info keeps no typedef in a template's arguments.
    fn template_assumption(&self, id: RecordId) -> Option<Assumption> {
        let (record, from, to) =
            (self.read.record(id), self.read.verified.target, self.analysis.verified.target);
        let is_long =
            |it: Element| matches!(it, Element::Scalar(it) if it.kind == ScalarKind::Long);
        let is_in_doubt = (to.long != from.long || to.long != to.pointer)
            && record.name.split_once('<').is_some_and(|(_, arguments)| arguments.contains("long"))
            && record.declaration.elements().any(is_long);
        let detail = format!("the `long` in {} was not written as int64_t or size_t", record.name);
        is_in_doubt.then(|| Assumption {
            kind: "template_long".to_owned(),
            subject: record.name.clone(),
            detail,
        })
    }
}

fn pod_assumptions(read: &Verified, moved: &Verified) -> HashMap<RecordId, Vec<Assumption>> {
    let classes: BTreeSet<RecordId> =
        moved.program.ids().flat_map(|id| lenders(moved.declaration(id))).collect();
    let mut assumptions: HashMap<RecordId, Vec<Assumption>> = HashMap::default();
    for doubt in classes.into_iter().filter_map(|class| Doubt::about(moved, class)) {
        let mut changed = BTreeSet::new();
        for (&id, after) in &WhatIf::new(moved, &doubt.edits(moved), |_| true).layouts {
            let differs = |before: &Layout| {
                (before.size, &before.fields, &before.bases, &before.virtual_bases)
                    != (after.size, &after.fields, &after.bases, &after.virtual_bases)
            };
            changed.extend(moved.sound(id).is_some_and(differs).then_some(id));
        }
        if changed.is_empty() || !doubt.is_open_in(read) {
            continue;
        }
        // A derived class shows its bases' members as its own parts.
        while let Some(id) = changed.pop_first() {
            assumptions.entry(id).or_default().push(doubt.assumption(moved));
            changed.extend(
                moved
                    .users
                    .of(id)
                    .filter(|&user| lenders(moved.declaration(user)).any(|it| it == id)),
            );
        }
    }
    assumptions
}
