//! Finds the cheapest hidden facts that give a record the layout it has.
//!
//! The search is depth first. It lays the record out, takes the first difference from the binary,
//! and tries each hypothesis that could account for it. A hypothesis is followed only if it gets
//! past that difference, and only while it costs less than the best explanation so far.

use std::collections::BTreeSet;

use super::difference::{Difference, Subject, first_difference};
use super::hidden_fact::{HiddenFact, Hypothesis, edited};
use super::hypotheses::hypotheses;
use super::inferred::InferredDeclaration;
use super::packing::{packings, shows_packing};
use super::sweep::sweep;
use super::trial::{PINNED_COST, Revision, Trial};
use super::verified::Verified;
use crate::abi::{self, Layout, Layouts};
use crate::model::{Record, RecordId};

/// Explanations up to this cost are looked for first, which spares most deep searches.
const CHEAP: i64 = 29;
/// From each starting hypothesis, the search tries this many layouts, and more for each member.
const LAYOUTS: usize = 600;
const LAYOUTS_PER_MEMBER: usize = 40;
/// The search for one record ends when the engine has placed this many members in all.
const WORK: usize = 30_000_000;
/// At most this many hypotheses are stacked on one another, which bounds the recursion.
const DEPTH: usize = 256;
/// A record whose members need more facts than this gets them all from one sweep.
const MANY_FACTS: usize = 16;

/// Explains a record that is not judged yet, with facts about itself or the types that it holds.
pub fn explain(verified: &Verified, id: RecordId) -> Option<Trial<'_>> {
    let trial = Trial::new(verified);
    let mut search = Search::new(&trial, id, Vec::new(), Blame::HeldTypesToo);
    let plain = search.lay_out(&trial, &[])?;
    search.run(&trial, &plain);
    let Explanation { mut trial, revision, .. } = search.best?;
    trial.revise(id, revision);
    Some(trial)
}

/// Whether the binary would look the same if `facts` were true, with nothing else assumed.
pub fn leaves_no_trace(verified: &Verified, facts: &Hypothesis) -> bool {
    let costs = facts.iter().map(|(id, fact)| fact.cost(&verified.program[*id]) + PINNED_COST);
    let cost: i64 = costs.sum();
    pin(&Trial::new(verified), facts, &mut 0).is_some_and(|trial| trial.cost <= cost)
}

/// Takes `facts` as true, and explains again every judged type that they reach. None if one of
/// those can then no longer be explained. Adds the members that it places to `work`.
fn pin<'a>(trial: &Trial<'a>, facts: &Hypothesis, work: &mut usize) -> Option<Trial<'a>> {
    let (verified, mut trial) = (trial.verified, trial.clone());
    let is_judged = |id: &RecordId| id.index() < verified.outcomes.len();
    let mut waiting: BTreeSet<RecordId> = facts.iter().map(|&(id, _)| id).collect();
    while let Some(id) = waiting.pop_first() {
        let mut new_facts = facts.iter().filter(|(about, _)| *about == id).peekable();
        if verified.explained(id).is_none() {
            if new_facts.peek().is_some() {
                return None;
            }
            continue;
        }
        let before = trial.inferred(id);
        let mut pinned = before.map(|inferred| inferred.pinned.clone()).unwrap_or_default();
        for (_, fact) in new_facts {
            pinned.retain(|other| !fact.replaces(other));
            pinned.push(fact.clone());
        }
        let own = before.map_or(&[][..], |inferred| &inferred.own);
        let revision = explain_again(&trial, id, pinned, own, work)?;
        if !trial.layout(id)?.is_interchangeable_with(&revision.layout) {
            waiting.extend(verified.users.of(id).filter(is_judged));
        }
        trial.revise(id, revision);
    }
    Some(trial)
}

/// Explains a record again, given `pinned`, with facts about itself alone. `before` explained it
/// until now.
fn explain_again(
    trial: &Trial,
    id: RecordId,
    pinned: Vec<HiddenFact>,
    before: &[HiddenFact],
    work: &mut usize,
) -> Option<Revision> {
    let mut search = Search::new(trial, id, pinned, Blame::OwnFactsOnly);
    let plain = search.lay_out(trial, &[])?;
    if search.first_difference(&plain).is_none() {
        *work += search.work;
        return Some(plain);
    }
    if let Some(revision) = search.lay_out(trial, before)
        && search.first_difference(&revision).is_none()
    {
        let cost = trial.cost + search.cost(before);
        search.best = Some(Explanation { cost, trial: trial.clone(), revision });
    }
    search.run(trial, &plain);
    *work += search.work;
    search.best.map(|best| best.revision)
}

/// Which types a search may assume facts about.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Blame {
    OwnFactsOnly,
    HeldTypesToo,
}

struct Explanation<'a> {
    cost: i64,
    /// What it changes in the other types.
    trial: Trial<'a>,
    revision: Revision,
}

/// What a hypothesis led to. If several hypotheses have the same effect, only the cheapest is
/// followed.
#[derive(PartialEq)]
struct Effect {
    first_difference: Option<Difference>,
    align: u32,
    members_end_bit: u64,
}

struct Search<'a> {
    id: RecordId,
    record: &'a Record,
    pinned: Vec<HiddenFact>,
    blame: Blame,
    /// Only explanations that cost less than this are looked for.
    ceiling: i64,
    layouts_left: usize,
    work: usize,
    depth: usize,
    best: Option<Explanation<'a>>,
}

impl<'a> Search<'a> {
    fn new(trial: &Trial<'a>, id: RecordId, pinned: Vec<HiddenFact>, blame: Blame) -> Self {
        let record = trial.record(id);
        Self {
            id,
            record,
            pinned,
            blame,
            ceiling: 0,
            layouts_left: 0,
            work: 0,
            depth: 0,
            best: None,
        }
    }

    fn cost(&self, facts: &[HiddenFact]) -> i64 {
        facts.iter().map(|fact| fact.cost(self.record)).sum()
    }

    /// The cost that a further explanation must stay below.
    fn bound(&self) -> i64 {
        self.best.as_ref().map_or(self.ceiling, |best| best.cost.min(self.ceiling))
    }

    fn first_difference(&self, revision: &Revision) -> Option<Difference> {
        first_difference(self.record, &revision.inferred.declaration, &revision.layout)
    }

    fn lay_out(&mut self, trial: &Trial, own: &[HiddenFact]) -> Option<Revision> {
        if self.pinned.iter().any(|pinned| own.iter().any(|fact| pinned.forbids(fact))) {
            return None;
        }
        let declaration = edited(&self.record.declaration, own.iter().chain(&self.pinned));
        self.layouts_left = self.layouts_left.saturating_sub(1);
        self.work += declaration.fields.len() + 16;
        let layout = abi::lay_out(&declaration, trial.verified.target, trial).ok()?;
        let (own, pinned) = (own.to_vec(), self.pinned.clone());
        Some(Revision { inferred: InferredDeclaration { own, pinned, declaration }, layout })
    }

    fn run(&mut self, trial: &Trial<'a>, plain: &Revision) {
        let declaration = &plain.inferred.declaration;
        let mut starts = Vec::new();
        if !self.pinned.iter().any(HiddenFact::is_packing)
            && shows_packing(self.record, declaration, &plain.layout)
        {
            starts = packings(trial, self.id, &plain.layout);
        }
        starts.push(Hypothesis::new());

        self.ceiling = trial.cost + CHEAP;
        self.follow_each(trial, &starts);
        if self.best.as_ref().is_some_and(|best| best.cost < self.ceiling) {
            return;
        }
        self.ceiling = i64::MAX;
        let swept: Vec<Hypothesis> =
            starts.iter().filter_map(|start| self.swept(trial, start)).collect();
        if !swept.is_empty() {
            // A start that needs no sweep may be the cheaper one, and cannot lead far.
            self.ceiling = trial.cost + MANY_FACTS as i64 * CHEAP;
            self.follow_each(trial, &starts);
            self.ceiling = i64::MAX;
            self.follow_each(trial, &swept);
        }
        if swept.is_empty() || self.best.is_none() {
            self.follow_each(trial, &starts);
        }
    }

    /// `start` with a fact for each member that needs one, if those are many.
    fn swept(&mut self, trial: &Trial, start: &Hypothesis) -> Option<Hypothesis> {
        if self.record.members.len() <= MANY_FACTS {
            return None;
        }
        let about_self = start.iter().filter(|(about, _)| *about == self.id);
        let own: Vec<HiddenFact> = about_self.map(|(_, fact)| fact.clone()).collect();
        let facts = sweep(trial, self.record, &self.lay_out(trial, &own)?);
        let is_many = facts.len() > MANY_FACTS;
        let facts = facts.into_iter().map(|fact| (self.id, fact));
        is_many.then(|| start.iter().cloned().chain(facts).collect())
    }

    fn follow_each(&mut self, trial: &Trial<'a>, starts: &[Hypothesis]) {
        for start in starts {
            self.layouts_left =
                LAYOUTS + LAYOUTS_PER_MEMBER * self.record.members.len().min(4 * MANY_FACTS);
            self.follow(trial, &[], start, None, &mut Vec::new());
        }
    }

    /// Adds `hypothesis` to the facts so far, and goes on if that gets past the difference `last`.
    /// `effects` holds what the earlier hypotheses for that difference led to.
    fn follow(
        &mut self,
        trial: &Trial<'a>,
        own: &[HiddenFact],
        hypothesis: &Hypothesis,
        last: Option<Difference>,
        effects: &mut Vec<Effect>,
    ) {
        let (about_self, about_others): (Hypothesis, Hypothesis) =
            hypothesis.iter().cloned().partition(|(about, _)| *about == self.id);
        let added = || about_self.iter().map(|(_, fact)| fact);
        let kept = own.iter().filter(|old| !added().any(|new| new.replaces(old)));
        let own: Vec<HiddenFact> = kept.chain(added()).cloned().collect();
        let is_spent = self.layouts_left == 0 || self.work > WORK || self.depth > DEPTH;
        if is_spent || trial.cost + self.cost(&own) >= self.bound() {
            return;
        }
        let revised;
        let trial = if about_others.is_empty() {
            trial
        } else {
            let least_cost = trial.least_cost_with(&about_others) + self.cost(&own);
            if self.blame == Blame::OwnFactsOnly || least_cost >= self.bound() {
                return;
            }
            let Some(pinned) = pin(trial, &about_others, &mut self.work) else { return };
            revised = pinned;
            &revised
        };
        let cost = trial.cost + self.cost(&own);
        let Some(revision) = self.lay_out(trial, &own) else { return };
        let (first_difference, layout) = (self.first_difference(&revision), &revision.layout);
        let effect = Effect {
            first_difference,
            align: layout.align,
            members_end_bit: layout.members_end_bit,
        };
        if cost >= self.bound() || (about_others.is_empty() && effects.contains(&effect)) {
            return;
        }
        effects.push(effect);
        let Some(difference) = first_difference else {
            self.best = Some(Explanation { cost, trial: trial.clone(), revision });
            self.layouts_left = self.layouts_left.min(LAYOUTS);
            return;
        };
        if last.is_none_or(|last| is_progress(last, difference, layout)) {
            let (declaration, mut effects) = (&revision.inferred.declaration, Vec::new());
            self.depth += 1;
            for hypothesis in hypotheses(trial, self.id, declaration, layout, difference) {
                self.follow(trial, &own, &hypothesis, Some(difference), &mut effects);
            }
            self.depth -= 1;
        }
    }
}

/// Whether `next` is a later difference than `last`. A smaller one in the same place counts too
/// where virtual bases, whose offsets may be unknown, can hide several causes behind it.
fn is_progress(last: Difference, next: Difference, layout: &Layout) -> bool {
    let may_have_more_causes =
        !layout.virtual_bases.is_empty() && !matches!(next.subject, Subject::Member(_));
    let distance = |difference: Difference| difference.actual.abs_diff(difference.predicted);
    next.rank > last.rank
        || (may_have_more_causes && next.rank == last.rank && distance(next) < distance(last))
}
