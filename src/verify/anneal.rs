//! The last resort before a mismatch: simulated annealing over the facts of several types at once.
//!
//! Each type took the cheapest explanation of its own layout, and those choices together may leave
//! a later type with none. So this adds and drops facts about any type in the neighbourhood, and
//! keeps a step that leaves fewer differences, or now and then a few more. It ends when the engine
//! reproduces every type there, so it can excuse no layout that source could not give.

use super::difference::{Difference, Subject, differences, first_difference};
use super::guesses::guess;
use super::hidden_fact::{HiddenFact, Hypothesis, edited};
use super::hypotheses::hypotheses;
use super::inferred::InferredDeclaration;
use super::neighbourhood::neighbourhood;
use super::packing::shows_packing;
use super::random::Random;
use super::trial::{Revision, Trial};
use super::verified::{Outcome, Verified};
use crate::abi::{self, Layout, Layouts};
use crate::model::{Element, Record, RecordId};

/// The annealer gives up on a record after this much work for each type in the neighbourhood. A
/// layout counts as `WORK_PER_LAYOUT`, plus one for each of its members.
const WORK_PER_TYPE: usize = 600_000;
const MOST_WORK: usize = 10 * WORK_PER_TYPE;
const WORK_PER_LAYOUT: usize = 16;
/// The annealer gives up on a program when it has done this much work without success.
const WASTED_WORK: usize = 3 * MOST_WORK;
/// The annealer starts afresh after this many steps, at the next of these temperatures. A step that
/// raises the energy by the temperature is kept half of the time.
const STEPS: usize = 1000;
const TEMPERATURES: [i64; 3] = [20, 35, 60];

/// The energy of a type that differs, of a gap before a member, and of any other difference.
const DIFFERS: i64 = 60;
const GAP: i64 = 30;
const OTHER_DIFFERENCE: i64 = 60;

#[derive(Default)]
pub struct Annealer {
    wasted_work: usize,
}

impl Annealer {
    /// An annealer that has already given up.
    #[cfg(test)]
    pub const SPENT: Self = Self { wasted_work: WASTED_WORK };

    /// Whether it would try the record, if it had not given up on the program.
    pub fn skips(&self, verified: &Verified, id: RecordId) -> bool {
        self.wasted_work >= WASTED_WORK && may_stack_facts(verified, &verified.program[id])
    }

    pub fn explain<'a>(&mut self, verified: &'a Verified, id: RecordId) -> Option<Trial<'a>> {
        if self.wasted_work >= WASTED_WORK || !may_stack_facts(verified, &verified.program[id]) {
            return None;
        }
        let mut walk = Walk::new(verified, id);
        let found = walk.run(Trial::new(verified));
        if found.is_none() {
            self.wasted_work += walk.work;
        }
        found
    }
}

/// Whether the searches may have failed only for want of work. The facts about one record are few
/// enough to be tried out. Those about the types inside it multiply, once one of them is known to
/// hide something, or is an anonymous member whose extent a PDB does not record.
/// Under MSVC, virtual bases hide the effect of facts about the members, too.
pub fn may_have_explanation(verified: &Verified, id: RecordId, plain: &Layout) -> bool {
    let record = &verified.program[id];
    let first = first_difference(record, &record.declaration, plain);
    let is_obscured = verified.target.is_msvc()
        && !plain.virtual_bases.is_empty()
        && first.is_some_and(|difference| matches!(difference.subject, Subject::Member(_)));
    let hides_something = |&part: &RecordId| {
        let record = &verified.program[part];
        record.observed.is_regrouped
            || (part != id
                && (verified.outcome(part) == Outcome::Undecided
                    || verified.assumed(part).next().is_some()))
    };
    let (mut inside, mut seen) = (vec![id], foldhash::HashSet::default());
    let mut next = || {
        let part = inside.pop()?;
        inside.extend(
            verified.program[part].declaration.dependencies().filter(|&held| seen.insert(held)),
        );
        Some(part)
    };
    may_stack_facts(verified, record)
        && (is_obscured || std::iter::from_fn(&mut next).any(|part| hides_something(&part)))
}

/// Whether annealing could explain the record. In C it cannot, since a member's type shows only its
/// size and alignment, unless a PDB has flattened the type. Nor can any fact explain scalars that
/// overlap or pass the record's end.
fn may_stack_facts(verified: &Verified, record: &Record) -> bool {
    let Record { declaration, observed, .. } = record;
    let mut free = 0;
    for (field, &offset) in declaration.fields.iter().zip(&observed.member_bits) {
        let Element::Scalar(scalar) = field.ty.element else { continue };
        let whole = (u64::from(scalar.size) * 8).saturating_mul(field.ty.extent.count());
        let end = offset.saturating_add(field.bit_width.map_or(whole, u64::from));
        if offset < free || (end > observed.size * 8 && !observed.is_regrouped) {
            return false;
        }
        if !declaration.is_union {
            free = end;
        }
    }
    declaration.dialect.is_cpp() || verified.target.is_msvc()
}

#[derive(Clone)]
struct State<'a> {
    trial: Trial<'a>,
    /// For each type, how far the engine is from its layout in the binary. Zero if it is there.
    errors: Vec<i64>,
}

impl State<'_> {
    fn is_solved(&self) -> bool {
        self.errors.iter().all(|&error| error == 0)
    }

    /// A fact that does no good raises it a little, so that such facts come and go.
    fn energy(&self) -> i64 {
        self.errors.iter().sum::<i64>() + self.trial.cost / 2
    }
}

/// Types with the facts that each is to have.
type FactChange = Vec<(RecordId, Vec<HiddenFact>)>;

struct Walk {
    types: Vec<RecordId>,
    /// For each type: itself, and those of `types` inside it at any depth.
    suspects: Vec<Vec<RecordId>>,
    /// Packing needs evidence of its own, in the layout of one of the types.
    may_pack: bool,
    random: Random,
    work: usize,
}

impl Walk {
    fn new(verified: &Verified, id: RecordId) -> Self {
        let types = neighbourhood(verified, id);
        let (mut suspects, mut may_pack) = (Vec::<Vec<RecordId>>::new(), false);
        for &id in &types {
            let record = &verified.program[id];
            let held = record.declaration.dependencies();
            let held = held.filter_map(|part| types.binary_search(&part).ok());
            let mut inside: Vec<_> = held.flat_map(|at| &suspects[at]).copied().collect();
            inside.push(id);
            inside.sort_unstable();
            inside.dedup();
            suspects.push(inside);
            may_pack |= verified.assumed(id).any(needs_evidence)
                || abi::lay_out(&record.declaration, verified.target, verified)
                    .is_ok_and(|plain| shows_packing(record, &record.declaration, &plain));
        }
        Self { types, suspects, may_pack, random: Random::default(), work: 0 }
    }

    fn run<'a>(&mut self, trial: Trial<'a>) -> Option<Trial<'a>> {
        let (id, count) = (*self.types.last()?, self.types.len());
        let start = self.take(&State { trial, errors: vec![0; count] }, &vec![(id, Vec::new())])?;
        let budget = MOST_WORK.min(WORK_PER_TYPE * count);
        for temperature in TEMPERATURES.into_iter().cycle() {
            let (mut state, mut hints) = (start.clone(), vec![None; count]);
            for _ in 0..STEPS {
                self.work += 1;
                if self.work > budget {
                    return None;
                }
                let step = self.step(&state, &mut hints);
                let Some(next) = step.and_then(|step| self.take(&state, &step)) else { continue };
                if next.is_solved() {
                    return Some(self.tidied(next));
                }
                if next.energy() - state.energy() <= temperature * i64::from(self.random.streak()) {
                    state = next;
                    hints.fill(None);
                }
            }
        }
        None
    }

    /// A change to the facts about a type that differs, or about one inside it. `hints` keeps the
    /// hypotheses for each type while the state stays the same.
    fn step(&mut self, state: &State, hints: &mut [Option<Vec<Hypothesis>>]) -> Option<FactChange> {
        let differing: Vec<usize> =
            (0..self.types.len()).filter(|&at| state.errors[at] > 0).collect();
        let (trial, at) = (&state.trial, self.random.pick(&differing)?);
        let suspect = self.random.pick(&self.suspects[at])?;
        let added = match self.random.below(8) {
            0 | 1 => {
                let id = self.types[at];
                if hints[at].is_none() {
                    let (declaration, layout) = (trial.declaration(id), trial.layout(id)?);
                    let difference = first_difference(trial.record(id), declaration, layout)?;
                    hints[at] = Some(hypotheses(trial, id, declaration, layout, difference));
                    self.work += 4 * (WORK_PER_LAYOUT + declaration.fields.len());
                }
                self.random.pick(hints[at].as_ref()?)?
            }
            2 | 3 => {
                let mut facts = present_facts(trial, suspect);
                let dropped = self.random.pick(&facts)?;
                facts.retain(|fact| *fact != dropped);
                return Some(vec![(suspect, facts)]);
            }
            _ => vec![(suspect, guess(&mut self.random, trial, suspect)?)],
        };
        let mut step = FactChange::new();
        // A new fact may explain what the others were there for.
        let keeps_others = self.random.below(4) > 0;
        for (about, fact) in added {
            if !self.types.contains(&about) || (needs_evidence(&fact) && !self.may_pack) {
                return None;
            }
            let position = step.iter().position(|(id, _)| *id == about).unwrap_or_else(|| {
                step.push((
                    about,
                    if keeps_others { present_facts(trial, about) } else { Vec::new() },
                ));
                step.len() - 1
            });
            let (_, facts) = &mut step[position];
            facts.retain(|other| !fact.replaces(other));
            facts.extend((!fact.is_constraint()).then_some(fact));
        }
        Some(step)
    }

    /// Lays out the types that `step` names, and then each type that contains a changed type.
    fn take<'a>(&mut self, state: &State<'a>, step: &FactChange) -> Option<State<'a>> {
        let (mut next, mut changed) = (state.clone(), Vec::new());
        for (at, &id) in self.types.iter().enumerate() {
            let (trial, record) = (&mut next.trial, state.trial.record(id));
            let inferred = match step.iter().find(|(about, _)| *about == id) {
                Some((_, facts)) => InferredDeclaration {
                    declaration: edited(&record.declaration, facts),
                    own: facts.clone(),
                    pinned: Vec::new(),
                },
                None if record.declaration.dependencies().any(|part| changed.contains(&part)) => {
                    let plain = || InferredDeclaration::plain(record.declaration.clone());
                    trial.inferred(id).cloned().unwrap_or_else(plain)
                }
                None => continue,
            };
            self.work += WORK_PER_LAYOUT + inferred.declaration.fields.len();
            let layout = abi::lay_out(&inferred.declaration, trial.verified.target, trial).ok()?;
            next.errors[at] = error(differences(record, &inferred.declaration, &layout));
            let is_alike =
                |old: &abi::Layout| *old == layout || old.is_interchangeable_with(&layout);
            if !trial.layout(id).is_some_and(is_alike) {
                changed.push(id);
            }
            trial.revise(id, Revision { inferred, layout });
        }
        Some(next)
    }

    /// Drops every fact that no layout needs, and pins each fact that only the layout of a
    /// containing type needs.
    fn tidied<'a>(&mut self, mut state: State<'a>) -> Trial<'a> {
        let mut pinned = Hypothesis::new();
        let mut waiting = self.all_facts(&state.trial);
        while let Some((id, fact)) = waiting.pop() {
            let mut others = present_facts(&state.trial, id);
            others.retain(|other| *other != fact);
            let Some(without) = self.take(&state, &vec![(id, others)]) else { continue };
            if without.is_solved() {
                // A fact that was kept earlier may only have compensated for the dropped fact, so
                // check all the facts again.
                (waiting, state) = (self.all_facts(&without.trial), without);
                pinned.clear();
            } else if self.types.binary_search(&id).is_ok_and(|at| without.errors[at] == 0) {
                pinned.push((id, fact));
            }
        }
        for (id, fact) in pinned {
            state.trial.pin_own_fact(id, &fact);
        }
        state.trial
    }

    fn all_facts(&self, trial: &Trial) -> Hypothesis {
        let about = |&id| present_facts(trial, id).into_iter().map(move |fact| (id, fact));
        self.types.iter().flat_map(about).collect()
    }
}

/// A mild `#pragma pack` misaligns no scalar, and so cannot explain just any offset.
fn needs_evidence(fact: &HiddenFact) -> bool {
    matches!(fact, HiddenFact::Packed | HiddenFact::Pack(_) | HiddenFact::MemberPacked(_))
}

fn present_facts(trial: &Trial, id: RecordId) -> Vec<HiddenFact> {
    trial.facts(id).filter(|fact| !fact.is_constraint()).cloned().collect()
}

/// Parts that are out of place by the same distance as the one before have no cause of their own.
fn error(differences: impl Iterator<Item = Difference>) -> i64 {
    let (mut error, mut last_shift) = (0, 0);
    for Difference { subject, predicted, actual, .. } in differences {
        let shift = actual.wrapping_sub(predicted) as i64;
        if shift != last_shift {
            let is_gap = shift > last_shift && matches!(subject, Subject::Member(_));
            let distance = 2 * i64::from(shift.abs_diff(last_shift).ilog2());
            error += distance + if is_gap { GAP } else { OTHER_DIFFERENCE };
        }
        last_shift = shift;
    }
    if error == 0 { 0 } else { error + DIFFERS }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Language;
    use crate::verify::tests::by_hand::{CHAR, FIRST, INT, judged, record};

    #[test]
    fn each_change_in_the_shift_counts_once() {
        let error_of = |shifts: &[(Subject, u64)]| {
            let difference =
                |&(subject, actual)| Difference { subject, predicted: 64, actual, rank: 0 };
            error(shifts.iter().map(difference))
        };
        let member = Subject::Member(0);
        assert_eq!(error_of(&[]), 0);
        assert_eq!(error_of(&[(member, 72), (Subject::Size, 72)]), DIFFERS + GAP + 6);
        assert_eq!(error_of(&[(Subject::Size, 72)]), DIFFERS + OTHER_DIFFERENCE + 6);
        assert_eq!(error_of(&[(member, 96), (member, 80)]), DIFFERS + GAP + OTHER_DIFFERENCE + 18);
    }

    #[test]
    fn a_fact_adds_half_its_cost_to_the_energy() {
        let verified = judged([]);
        let mut state = State { trial: Trial::new(&verified), errors: vec![100, 0, 7] };
        state.trial.cost = 30;
        assert!(state.energy() == 122 && !state.is_solved());
    }

    #[test]
    fn no_effort_goes_into_c_or_into_scalars_that_no_fact_can_place() {
        let verified = judged([]);
        for (language, size, second, is_union, is_tried) in [
            (Language::Cpp, 8, 4, false, true),
            (Language::C, 8, 4, false, false),
            (Language::Cpp, 8, 3, false, false),
            (Language::Cpp, 7, 4, false, false),
            (Language::Cpp, 8, 0, true, true),
        ] {
            let mut record = record(size, &[(INT, 0), (INT, second)]);
            (record.declaration.dialect.language, record.declaration.is_union) =
                (language, is_union);
            assert_eq!(may_stack_facts(&verified, &record), is_tried, "{size} {second}");
        }
    }

    #[test]
    fn packing_is_guessed_only_on_evidence() {
        for (size, offset, has_evidence) in [(12, 8, false), (5, 1, true), (6, 4, true)] {
            let verified = judged([record(size, &[(CHAR, 0), (INT, offset)])]);
            let mut walk = Walk::new(&verified, FIRST);
            let state = State { trial: Trial::new(&verified), errors: vec![1] };
            let steps = (0..2000).filter_map(|_| walk.step(&state, &mut [None]));
            let facts: Vec<_> = steps.flatten().flat_map(|(_, facts)| facts).collect();
            assert_eq!(facts.contains(&HiddenFact::Pack(2)), has_evidence, "{size}");
            assert_eq!(facts.contains(&HiddenFact::Pack(8)), has_evidence, "{size}");
        }
    }
}
