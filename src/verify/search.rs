//! Finds the cheapest hidden facts that give a record the layout it has.

use super::difference::{Difference, Subject, differences};
use super::hidden_fact::{HiddenFact, edited};
use super::hypotheses::{Hypothesis, hypotheses};
use super::trial::Trial;
use super::{InferredDeclaration, Verified};
use crate::abi::{self, Layout, Rule};
use crate::model::{Language, Record, RecordId};

/// Explanations up to this cost are looked for first, which spares most deep searches.
const CHEAP: i64 = 29;
/// Layouts that one start may try: this many, and more for each member.
const RUNS: usize = 600;
const RUNS_PER_MEMBER: usize = 40;
/// Members placed, in all, for one record.
const WORK: usize = 30_000_000;
const DEPTH: usize = 2048;

/// Explains a record that is not judged yet, with facts about itself or the types that it holds.
pub fn explain<'a>(verified: &'a Verified, id: RecordId, plain: &Layout) -> Option<Trial<'a>> {
    let trial = Trial::new(verified);
    let mut search = Search::new(&trial, id, Vec::new(), true);
    search.run(&trial, plain);
    let (_, mut trial, reading, layout) = search.best?;
    trial.set(id, reading, layout);
    Some(trial)
}

/// Explains a record again, given `pinned`, with facts about itself alone.
pub fn explain_alone(
    trial: &Trial,
    id: RecordId,
    pinned: Vec<HiddenFact>,
    before: &[HiddenFact],
    work: &mut usize,
) -> Option<(InferredDeclaration, Layout)> {
    let mut search = Search::new(trial, id, pinned, false);
    let (reading, plain) = search.lay_out(trial, &[])?;
    *work += search.work;
    if differences(search.record, &reading.declaration, &plain).next().is_none() {
        return Some((reading, plain));
    }
    if let Some((reading, layout)) = search.lay_out(trial, before)
        && differences(search.record, &reading.declaration, &layout).next().is_none()
    {
        search.best = Some((trial.cost + search.cost(before), trial.clone(), reading, layout));
    }
    search.run(trial, &plain);
    *work += search.work;
    search.best.map(|(_, _, reading, layout)| (reading, layout))
}

struct Search<'a> {
    id: RecordId,
    record: &'a Record,
    pinned: Vec<HiddenFact>,
    may_blame_others: bool,
    ceiling: i64,
    runs_left: usize,
    work: usize,
    best: Option<(i64, Trial<'a>, InferredDeclaration, Layout)>,
}

impl<'a> Search<'a> {
    fn new(
        trial: &Trial<'a>,
        id: RecordId,
        pinned: Vec<HiddenFact>,
        may_blame_others: bool,
    ) -> Self {
        let record = trial.record(id);
        Self { id, record, pinned, may_blame_others, ceiling: 0, runs_left: 0, work: 0, best: None }
    }

    fn cost<'e>(&self, edits: impl IntoIterator<Item = &'e HiddenFact>) -> i64 {
        edits.into_iter().map(|edit| edit.cost(self.record)).sum()
    }

    fn bound(&self) -> i64 {
        self.best.as_ref().map_or(self.ceiling, |best| best.0.min(self.ceiling))
    }

    fn lay_out(
        &mut self,
        trial: &Trial,
        own: &[HiddenFact],
    ) -> Option<(InferredDeclaration, Layout)> {
        if self.pinned.iter().any(|pinned| own.iter().any(|edit| pinned.forbids(edit))) {
            return None;
        }
        let declaration = edited(&self.record.declaration, own.iter().chain(&self.pinned));
        self.runs_left = self.runs_left.saturating_sub(1);
        self.work += declaration.fields.len() + 16;
        let layout = abi::lay_out(&declaration, trial.verified.target, trial).ok()?;
        Some((
            InferredDeclaration { pinned: self.pinned.clone(), own: own.to_vec(), declaration },
            layout,
        ))
    }

    fn run(&mut self, trial: &Trial<'a>, plain: &Layout) {
        let mut starts: Vec<Hypothesis> = vec![Vec::new()];
        if !self.pinned.iter().any(HiddenFact::is_packing) && self.shows_packing(plain) {
            starts.splice(0..0, self.packings(trial, plain));
        }
        for ceiling in [trial.cost + CHEAP, i64::MAX] {
            self.ceiling = ceiling;
            for start in &starts {
                self.runs_left = RUNS + RUNS_PER_MEMBER * self.record.members.len();
                self.follow(trial, &[], start, None, &mut Vec::new());
            }
            if self.best.as_ref().is_some_and(|best| best.0 < ceiling) {
                return;
            }
        }
    }

    /// Packing and unnamed bit-fields together could explain almost anything, so packing needs
    /// evidence of its own: a part that is misaligned, crosses its unit, or comes too soon.
    fn shows_packing(&self, plain: &Layout) -> bool {
        let (declaration, observed) = (&self.record.declaration, &self.record.observed);
        let is_off = |bits: u64, align: u32| !bits.is_multiple_of(u64::from(align) * 8);
        let mut bases = plain.bases.iter().zip(&observed.base_bytes);
        let mut members = declaration.fields.iter().zip(&plain.fields).zip(&observed.member_bits);
        self.record.language() != Language::Go
            && (differences(self.record, declaration, plain).any(|it| it.actual < it.predicted)
                || (!observed.is_regrouped && is_off(observed.size * 8, plain.align))
                || bases.any(|(placed, at)| at.is_some_and(|at| is_off(at * 8, placed.align)))
                || members.any(|((field, placed), &at)| match field.bit_width {
                    Some(width) if placed.rule != Rule::BitFieldTooWide => {
                        let unit = u64::from(placed.align) * 8;
                        at % unit + u64::from(width) > unit
                    }
                    _ => is_off(at, placed.align),
                }))
    }

    fn packings(&self, trial: &Trial, plain: &Layout) -> Vec<Hypothesis> {
        let attribute = (!trial.verified.target.is_msvc()).then_some(HiddenFact::Packed);
        let packs = [1, 2, 4, 8, 16].into_iter().filter(|&pack| pack <= plain.align);
        // A pragma covers the anonymous members too, whose size a PDB does not show.
        let mut regrouped = trial.verified.with_inline_members(self.id);
        regrouped.retain(|&it| it != self.id && trial.record(it).observed.is_regrouped);
        let mut hypotheses = Vec::new();
        for edit in attribute.into_iter().chain(packs.map(HiddenFact::Pack)) {
            hypotheses.push(vec![(self.id, edit.clone())]);
            if !regrouped.is_empty() {
                hypotheses.push(
                    regrouped.iter().chain([&self.id]).map(|&id| (id, edit.clone())).collect(),
                );
            }
        }
        hypotheses
    }

    /// Adds `way` to the facts so far, and goes on if that gets past the difference `last`.
    /// `tried` holds what the sibling hypotheses came to.
    fn follow(
        &mut self,
        trial: &Trial<'a>,
        own: &[HiddenFact],
        way: &Hypothesis,
        last: Option<Difference>,
        tried: &mut Vec<(Option<Difference>, u32, u64)>,
    ) {
        let (mine, theirs): (Hypothesis, Hypothesis) =
            way.iter().cloned().partition(|fact| fact.0 == self.id);
        let kept = own.iter().filter(|edit| !mine.iter().any(|fact| fact.1.replaces(edit)));
        let own: Vec<HiddenFact> = kept.chain(mine.iter().map(|fact| &fact.1)).cloned().collect();
        let is_spent = self.runs_left == 0 || self.work > WORK || own.len() > DEPTH;
        if is_spent || trial.cost + self.cost(&own) >= self.bound() {
            return;
        }
        let pinned;
        let trial = match () {
            () if theirs.is_empty() => trial,
            () if !self.may_blame_others
                || trial.least_cost_with(&theirs) + self.cost(&own) >= self.bound() =>
            {
                return;
            }
            () => {
                let Some(changed) = trial.pin(&theirs, &mut self.work) else { return };
                pinned = changed;
                &pinned
            }
        };
        let cost = trial.cost + self.cost(&own);
        let Some((reading, layout)) = self.lay_out(trial, &own).filter(|_| cost < self.bound())
        else {
            return;
        };
        let first = differences(self.record, &reading.declaration, &layout).next();
        let outcome = (first, layout.align, layout.members_end_bit);
        if theirs.is_empty() && tried.contains(&outcome) {
            return;
        }
        tried.push(outcome);
        let Some(first) = first else {
            self.best = Some((cost, trial.clone(), reading, layout));
            self.runs_left = self.runs_left.min(RUNS);
            return;
        };
        if last.is_none_or(|last| is_progress(last, first, &layout)) {
            let mut tried = Vec::new();
            for way in hypotheses(trial, self.id, &reading.declaration, &layout, first) {
                self.follow(trial, &own, &way, Some(first), &mut tried);
            }
        }
    }
}

/// Virtual bases whose offsets are not known can hide several causes behind one difference.
fn is_progress(last: Difference, next: Difference, layout: &Layout) -> bool {
    let gap = |it: Difference| it.actual.abs_diff(it.predicted);
    let may_have_more_causes =
        !layout.virtual_bases.is_empty() && !matches!(next.subject, Subject::Member(_));
    next.rank > last.rank
        || (next.rank == last.rank && may_have_more_causes && gap(next) < gap(last))
}
