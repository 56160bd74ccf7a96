//! Hidden facts on trial: changes laid over the verdicts so far, which can be kept or dropped.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::hidden_fact::HiddenFact;
use super::{InferredDeclaration, Verified, search};
use crate::abi::{Layout, Layouts};
use crate::model::{Declaration, Record, RecordId};

/// Added to the cost of a fact that its own type shows no sign of.
const HEARSAY_COST: i64 = 2;

#[derive(Clone)]
pub struct Trial<'a> {
    pub(super) verified: &'a Verified,
    changes: BTreeMap<RecordId, Rc<(InferredDeclaration, Layout)>>,
    /// What the changes add to the cost of all assumptions. It is negative if they save some.
    pub(super) cost: i64,
}

impl Layouts for Trial<'_> {
    fn layout(&self, id: RecordId) -> Option<&Layout> {
        self.changes.get(&id).map(|change| &change.1).or_else(|| self.verified.layout(id))
    }
}

impl<'a> Trial<'a> {
    pub fn new(verified: &'a Verified) -> Self {
        Self { verified, changes: BTreeMap::new(), cost: 0 }
    }

    pub(super) fn record(&self, id: RecordId) -> &'a Record {
        &self.verified.program[id]
    }

    pub(super) fn reading(&self, id: RecordId) -> Option<&InferredDeclaration> {
        let changed = self.changes.get(&id).map(|change| &change.0);
        changed.or(self.verified.readings[id.index()].as_deref())
    }

    pub(super) fn declaration(&self, id: RecordId) -> &Declaration {
        self.reading(id).map_or(&self.record(id).declaration, |reading| &reading.declaration)
    }

    pub(super) fn set(&mut self, id: RecordId, reading: InferredDeclaration, layout: Layout) {
        let record = self.record(id);
        let cost = |reading: &InferredDeclaration| {
            reading.edits().map(|edit| edit.cost(record)).sum::<i64>()
                + HEARSAY_COST * reading.pinned.len() as i64
        };
        self.cost += cost(&reading) - self.reading(id).map_or(0, cost);
        self.changes.insert(id, Rc::new((reading, layout)));
    }

    /// The cost with `facts`, if they made all other assumptions about their types needless.
    pub(super) fn least_cost_with(&self, facts: &[(RecordId, HiddenFact)]) -> i64 {
        let change = |(id, fact): &(RecordId, HiddenFact)| {
            let present = self.reading(*id).into_iter().flat_map(InferredDeclaration::edits);
            fact.cost(self.record(*id))
                - present.map(|edit| edit.cost(self.record(*id)) + HEARSAY_COST).sum::<i64>()
        };
        self.cost + facts.iter().map(change).sum::<i64>()
    }

    /// Takes `facts` as true, and explains again every judged type that they reach. None if one of
    /// those can then no longer be explained. Counts the layouts that it needs in `work`.
    pub(super) fn pin(&self, facts: &[(RecordId, HiddenFact)], work: &mut usize) -> Option<Self> {
        let mut trial = self.clone();
        let is_judged = |id: &RecordId| id.index() < self.verified.outcomes.len();
        let mut waiting: BTreeSet<RecordId> = facts.iter().map(|fact| fact.0).collect();
        while let Some(id) = waiting.pop_first() {
            let mut facts = facts.iter().filter(|fact| fact.0 == id).peekable();
            if self.verified.explained(id).is_none() {
                if facts.peek().is_some() {
                    return None;
                }
                continue;
            }
            let before = trial.reading(id);
            let mut pinned = before.map(|it| it.pinned.clone()).unwrap_or_default();
            for (_, fact) in facts {
                pinned.retain(|other| !fact.replaces(other));
                pinned.push(fact.clone());
            }
            let own = before.map_or(&[][..], |it| &it.own);
            let (reading, layout) = search::explain_alone(&trial, id, pinned, own, work)?;
            if !trial.layout(id)?.is_interchangeable_with(&layout) {
                waiting.extend(self.verified.users.of(id).filter(is_judged));
            }
            trial.set(id, reading, layout);
        }
        Some(trial)
    }

    /// Whether the binary would look the same if `facts` were true, with nothing else assumed.
    pub fn allows(&self, facts: &[(RecordId, HiddenFact)]) -> bool {
        let price =
            |(id, edit): &(RecordId, HiddenFact)| edit.cost(self.record(*id)) + HEARSAY_COST;
        let price: i64 = facts.iter().map(price).sum();
        self.pin(facts, &mut 0).is_some_and(|trial| trial.cost - self.cost <= price)
    }

    /// What would make a class POD, if nothing in the debug info forbids it.
    pub fn facts_for_pod(&self, class: RecordId) -> Option<Vec<(RecordId, HiddenFact)>> {
        let (mut facts, mut waiting) = (Vec::new(), BTreeSet::from([class]));
        while let Some(id) = waiting.pop_last() {
            let stated = &self.record(id).declaration;
            if self.layout(id)?.is_dynamic || self.layout(id)?.is_pod {
                continue;
            }
            let may_be_defaulted = !stated.dialect.records_defaulted
                && stated.specials.all_defaulted() != stated.specials;
            if may_be_defaulted || self.declaration(id).specials != stated.specials {
                facts.push((id, HiddenFact::Pod));
            }
            waiting.extend(stated.dependencies());
        }
        Some(facts).filter(|facts| !facts.is_empty())
    }

    pub(super) fn into_changes(self) -> Vec<(RecordId, InferredDeclaration, Layout)> {
        let unpack = |(id, change)| {
            let (reading, layout) = Rc::unwrap_or_clone(change);
            (id, reading, layout)
        };
        self.changes.into_iter().map(unpack).collect()
    }
}
