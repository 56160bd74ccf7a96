//! Hidden facts on trial: revisions laid over the verdicts so far, which can be kept or dropped.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::hidden_fact::{HiddenFact, Hypothesis};
use super::inferred::InferredDeclaration;
use super::verified::Verified;
use crate::abi::{Layout, Layouts};
use crate::model::{Declaration, Record, RecordId};

/// A fact costs this much more if only another type's layout shows it.
pub const PINNED_COST: i64 = 2;

/// One record with hidden facts, and the layout that they give it.
#[derive(Clone)]
pub struct Revision {
    pub inferred: InferredDeclaration,
    pub layout: Layout,
}

#[derive(Clone)]
pub struct Trial<'a> {
    pub verified: &'a Verified,
    revisions: BTreeMap<RecordId, Rc<Revision>>,
    /// What the revisions add to the cost of all assumptions. It is negative if they save some.
    pub cost: i64,
}

impl Layouts for Trial<'_> {
    fn layout(&self, id: RecordId) -> Option<&Layout> {
        let revised = self.revisions.get(&id).map(|revision| &revision.layout);
        revised.or_else(|| self.verified.layout(id))
    }
}

impl<'a> Trial<'a> {
    pub fn new(verified: &'a Verified) -> Self {
        Self { verified, revisions: BTreeMap::new(), cost: 0 }
    }

    pub fn record(&self, id: RecordId) -> &'a Record {
        &self.verified.program[id]
    }

    pub fn inferred(&self, id: RecordId) -> Option<&InferredDeclaration> {
        let revised = self.revisions.get(&id).map(|revision| &revision.inferred);
        revised.or(self.verified.inferred(id))
    }

    pub fn facts(&self, id: RecordId) -> impl Iterator<Item = &HiddenFact> {
        self.inferred(id).into_iter().flat_map(InferredDeclaration::facts)
    }

    pub fn declaration(&self, id: RecordId) -> &Declaration {
        self.inferred(id).map_or(&self.record(id).declaration, |inferred| &inferred.declaration)
    }

    pub fn revise(&mut self, id: RecordId, revision: Revision) {
        let record = self.record(id);
        let cost = |inferred: &InferredDeclaration| {
            inferred.facts().map(|fact| fact.cost(record)).sum::<i64>()
                + PINNED_COST * inferred.pinned.len() as i64
        };
        self.cost += cost(&revision.inferred) - self.inferred(id).map_or(0, cost);
        self.revisions.insert(id, Rc::new(revision));
    }

    /// Marks a fact about a revised type as one that only its containing types need.
    pub fn pin_own_fact(&mut self, id: RecordId, fact: &HiddenFact) {
        if let Some(Revision { inferred, .. }) = self.revisions.get_mut(&id).map(Rc::make_mut)
            && let Some(position) = inferred.own.iter().position(|own| own == fact)
        {
            inferred.pinned.push(inferred.own.remove(position));
        }
    }

    /// The cost with `facts`, if they made all other assumptions about their types needless.
    pub fn least_cost_with(&self, facts: &Hypothesis) -> i64 {
        let change = |(id, fact): &(RecordId, HiddenFact)| {
            let record = self.record(*id);
            let present = self.facts(*id).map(|other| other.cost(record) + PINNED_COST);
            fact.cost(record) - present.sum::<i64>()
        };
        self.cost + facts.iter().map(change).sum::<i64>()
    }

    /// What would make a class POD, if nothing in the debug info forbids it.
    pub fn facts_for_pod(&self, class: RecordId) -> Option<Hypothesis> {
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
        (!facts.is_empty()).then_some(facts)
    }

    pub fn into_revisions(self) -> Vec<(RecordId, Revision)> {
        let owned = |(id, revision)| (id, Rc::unwrap_or_clone(revision));
        self.revisions.into_iter().map(owned).collect()
    }
}
