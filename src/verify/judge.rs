//! Gives each record its verdict, after those of the records that it holds.

use std::sync::{Arc, Mutex};

use rayon::prelude::*;

use super::anneal::{Annealer, may_have_explanation};
use super::difference::first_difference;
use super::hidden_fact::HiddenFact;
use super::inferred::InferredDeclaration;
use super::trial::Trial;
use super::users::Users;
use super::verified::{Outcome, Verified, stand_in};
use super::{rust, search, vtables};
use crate::abi::{self, Layout, LayoutError, Target};
use crate::model::{Language, Naming, Program, Record, RecordId};

/// What comes of a declaration with nothing assumed about it.
enum AsRead {
    Settled(Outcome, Option<Layout>),
    /// A Rust type that has the layout which C would give it.
    ReprC(Layout),
    /// The engine's layout differs from the binary's, so hidden facts must be searched for.
    Differs(Layout),
}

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
        let (users, waves) = rayon::join(|| Users::new(&program), || program.waves());
        let mut verified = Self {
            users: Arc::new(users),
            program: Arc::clone(&program),
            target,
            outcomes: Vec::with_capacity(count),
            inferred: vec![None; count].into(),
            layouts: Vec::with_capacity(count).into(),
            vtable_checks: Vec::new(),
            wide_records: Mutex::default(),
        };
        for wave in waves {
            let records =
                program.records.as_slice()[wave.clone()].par_iter().with_min_len(Program::SHARE);
            let early: Vec<AsRead> = records.map(|record| verified.judge_as_read(record)).collect();
            // A search can revise the types that the rest of the wave was laid out with.
            let mut is_stale = false;
            for (id, early) in wave.map(RecordId::new).zip(early) {
                let found = if is_stale { verified.judge_as_read(&program[id]) } else { early };
                let (outcome, layout) = match found {
                    AsRead::Settled(outcome, layout) => (outcome, layout),
                    AsRead::ReprC(layout) => {
                        let mut inferred =
                            InferredDeclaration::plain(program[id].declaration.clone());
                        inferred.own.push(HiddenFact::ReprC);
                        verified.inferred[id.index()] = Some(Box::new(inferred));
                        (Outcome::Explained, Some(layout))
                    }
                    AsRead::Differs(plain) => {
                        verified.explain(id, plain, &mut annealer, &mut is_stale)
                    }
                };
                verified.outcomes.push(outcome);
                verified.layouts.push(layout);
            }
        }
        verified.add_stand_ins();
        verified.vtable_checks = vtables::check_all(&verified);
        verified
    }

    fn judge_as_read(&self, record: &Record) -> AsRead {
        if !self.target.has_rules || record.language() == Language::Other {
            return AsRead::Settled(Outcome::Unpredicted, stated_layout(record));
        }
        if record.language() == Language::Rust {
            let Some(layout) = rust::c_layout(self, record) else {
                let layout = stated_layout(record).or_else(|| rust::inferred_layout(self, record));
                return AsRead::Settled(Outcome::Unpredicted, layout);
            };
            return AsRead::ReprC(layout);
        }
        match abi::lay_out(&record.declaration, self.target, self) {
            Err(LayoutError::Incomplete) => AsRead::Settled(Outcome::Incomplete, None),
            Err(LayoutError::PastLimit) => {
                AsRead::Settled(Outcome::Mismatch, Some(Layout::opaque(record.observed.size, 1)))
            }
            Ok(plain) if first_difference(record, &record.declaration, &plain).is_some() => {
                AsRead::Differs(plain)
            }
            Ok(plain) => AsRead::Settled(self.outcome_if_explained(record), Some(plain)),
        }
    }

    fn outcome_if_explained(&self, record: &Record) -> Outcome {
        let mut held = record.declaration.dependencies();
        let holds_unexplained = held.any(|part| self.outcome(part) != Outcome::Explained);
        if holds_unexplained { Outcome::HoldsUnexplained } else { Outcome::Explained }
    }

    /// Sets `revises_others` if the explanation changes the layout of a type that was judged before.
    fn explain(
        &mut self,
        id: RecordId,
        plain: Layout,
        annealer: &mut Annealer,
        revises_others: &mut bool,
    ) -> (Outcome, Option<Layout>) {
        let record = &Arc::clone(&self.program)[id];
        // The compiler lays out a closure or a coroutine frame as it likes.
        let is_generated = record.naming == Naming::Generated;
        let mut found = search::explain(self, id);
        let is_skipped = annealer.skips(self, id);
        if found.is_none() && !is_generated {
            found = annealer.explain(self, id);
        }
        let Some(revisions) = found.map(Trial::into_revisions) else {
            let outcome = if is_generated {
                Outcome::Unpredicted
            } else if is_skipped || may_have_explanation(self, id, &plain) {
                Outcome::Undecided
            } else {
                Outcome::Mismatch
            };
            return (outcome, Some(stand_in(plain, record.observed.size)));
        };
        let mut own_layout = None;
        for (revised, revision) in revisions {
            let has_facts = revision.inferred.facts().next().is_some();
            self.inferred[revised.index()] = has_facts.then(|| Box::new(revision.inferred));
            if revised == id {
                own_layout = Some(revision.layout);
            } else {
                *revises_others |= self.layouts[revised.index()].as_ref() != Some(&revision.layout);
                self.layouts[revised.index()] = Some(revision.layout);
            }
        }
        (self.outcome_if_explained(record), own_layout)
    }
}

/// The size and the alignment, where the debug info states both.
fn stated_layout(record: &Record) -> Option<Layout> {
    record.observed.align.map(|align| Layout::opaque(record.observed.size, align))
}
