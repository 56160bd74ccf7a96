//! Gives each record its verdict, after those of the records that it holds.

use std::sync::{Arc, OnceLock};

use super::anneal::Annealer;
use super::difference::first_difference;
use super::hidden_fact::HiddenFact;
use super::inferred::InferredDeclaration;
use super::trial::Trial;
use super::users::Users;
use super::verified::{Outcome, Verified, stand_in};
use super::{rust, search};
use crate::abi::{self, Layout, LayoutError, Target};
use crate::model::{Language, Naming, Program, Record, RecordId};

impl Verified {
    pub fn new(program: Program, target: &'static Target) -> Self {
        Self::judged(program, target, Annealer::default())
    }

    pub(super) fn judged(
        program: Program,
        target: &'static Target,
        mut annealer: Annealer,
    ) -> Self {
        let count = program.records.len();
        let program = Arc::new(program);
        let mut verified = Self {
            users: Arc::new(Users::new(&program)),
            program: Arc::clone(&program),
            target,
            outcomes: Vec::with_capacity(count),
            inferred: vec![None; count],
            layouts: Vec::with_capacity(count),
            wide_holders: OnceLock::new(),
        };
        for (id, record) in program.ids().zip(&program.records) {
            let (outcome, layout) = match record.language() {
                _ if !target.has_rules => (Outcome::Unpredicted, stated_layout(record)),
                Language::Other => (Outcome::Unpredicted, stated_layout(record)),
                Language::Rust => verified.judge_rust(id, record),
                _ => verified.judge(id, record, &mut annealer),
            };
            verified.outcomes.push(outcome);
            verified.layouts.push(layout);
        }
        verified
    }

    fn judge_rust(&mut self, id: RecordId, record: &Record) -> (Outcome, Option<Layout>) {
        let Some(layout) = rust::c_layout(self, record) else {
            let layout = stated_layout(record).or_else(|| rust::inferred_layout(self, record));
            return (Outcome::Unpredicted, layout);
        };
        let mut inferred = InferredDeclaration::plain(record.declaration.clone());
        inferred.own.push(HiddenFact::ReprC);
        self.inferred[id.index()] = Some(Box::new(inferred));
        (Outcome::Explained, Some(layout))
    }

    fn judge(
        &mut self,
        id: RecordId,
        record: &Record,
        annealer: &mut Annealer,
    ) -> (Outcome, Option<Layout>) {
        let plain = match abi::lay_out(&record.declaration, self.target, self) {
            Ok(layout) => layout,
            Err(LayoutError::Incomplete) => return (Outcome::Incomplete, None),
            Err(LayoutError::PastLimit) => {
                return (Outcome::Mismatch, Some(Layout::opaque(record.observed.size, 1)));
            }
        };
        let mut held = record.declaration.dependencies();
        let holds_unexplained = held.any(|part| self.outcome(part) != Outcome::Explained);
        let explained =
            if holds_unexplained { Outcome::HoldsUnexplained } else { Outcome::Explained };
        if first_difference(record, &record.declaration, &plain).is_none() {
            return (explained, Some(plain));
        }
        // The compiler lays out a closure or a coroutine frame as it likes.
        let is_generated = record.naming == Naming::Generated;
        let mut found = search::explain(self, id);
        if found.is_none() && !is_generated {
            found = annealer.explain(self, id);
        }
        let Some(revisions) = found.map(Trial::into_revisions) else {
            let outcome = if is_generated { Outcome::Unpredicted } else { Outcome::Mismatch };
            return (outcome, Some(stand_in(plain, record.observed.size)));
        };
        let mut own_layout = None;
        for (revised, revision) in revisions {
            let has_facts = revision.inferred.facts().next().is_some();
            self.inferred[revised.index()] = has_facts.then(|| Box::new(revision.inferred));
            if revised == id {
                own_layout = Some(revision.layout);
            } else {
                self.layouts[revised.index()] = Some(revision.layout);
            }
        }
        (explained, own_layout)
    }
}

/// The size and the alignment, where the debug info states both.
fn stated_layout(record: &Record) -> Option<Layout> {
    record.observed.align.map(|align| Layout::opaque(record.observed.size, align))
}
