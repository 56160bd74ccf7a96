//! The search for the least disruptive order among those that end by a given bit.
//!
//! This is a beam search that walks through the source order. At each run of members it may keep
//! the run, lift it out, or first insert a run that was lifted earlier or will be lifted later. The
//! result is exact unless some step has more states than the beam holds.

use std::collections::VecDeque;

use super::beam::{Action, Beam, IN_HAND, State};
use super::problem::{Class, Problem};

/// With more runs than this, only the insertions that can fill a hole are tried.
const LARGE: usize = 24;
/// With no more runs than this, every insertion is tried.
const SMALL: usize = 8;
const WIDEST_BEAM: usize = 96;
/// One walk makes about this many states, so a large struct gets a narrower beam.
const STEPS: usize = 50_000;
/// The distance that is charged for changing the first member, which may serve as a header.
const FIRST_MEMBER: u32 = 1 << 16;

/// Returns an order of runs, or None if none was found that moves at most `most_moves` members.
pub fn nearest(problem: &Problem, limit: u64, most_moves: usize) -> Option<Vec<usize>> {
    let slack = limit.checked_sub(problem.least_end)?;
    let width =
        (STEPS / (problem.class_of.len() * problem.classes.len()).max(1)).clamp(12, WIDEST_BEAM);
    let mut tries = vec![(1, width), (2, width), (most_moves, width)];
    tries.retain(|&(moves, _)| moves <= most_moves);
    tries.dedup();
    if most_moves > 2 {
        // The beam can fill with states that lead nowhere, so a last try is wider.
        tries.push((most_moves, 4 * width));
    }
    tries.into_iter().find_map(|(most_moves, width)| {
        Walk { problem, slack, most_moves, left: problem.counts(), beam: Beam::new(width) }.run()
    })
}

struct Walk<'a> {
    problem: &'a Problem,
    slack: u64,
    most_moves: usize,
    /// For each class, how many of its runs the walk has not yet passed.
    left: Vec<usize>,
    beam: Beam,
}

impl Walk<'_> {
    fn run(mut self) -> Option<Vec<usize>> {
        let problem = self.problem;
        let mut states = vec![State::new(problem.start)];
        for (position, &class) in problem.class_of.iter().enumerate() {
            self.insert_before(position, &mut states);
            self.left[class] -= 1;
            for &state in &states {
                self.pass(state, position, class);
            }
            states = self.beam.narrow();
        }
        self.insert_before(problem.class_of.len(), &mut states);
        let fits = |state: &&State| {
            state.held() == 0 && state.waste + state.cursor.end() - state.cursor.next <= self.slack
        };
        let cost = |state: &&State| (state.cost, state.waste);
        Some(self.replay(states.iter().filter(fits).min_by_key(cost)?))
    }

    /// Offers the states that keep the member at `position`, and that lift it out.
    fn pass(&mut self, mut state: State, position: usize, class: usize) {
        state.cost.distance = state.cost.distance.saturating_add(state.held() as u32);
        let Class { is_fixed, is_movable, .. } = self.problem.classes[class];
        if state.owed(class) <= self.left[class]
            && !(is_fixed && state.held() > 0)
            && let Some(kept) = self.placed(state, class)
        {
            self.beam.offer(kept, Some(Action::Keep));
        }
        if is_movable
            && !self.is_idle(&state, class)
            && let Some(lifted) = state.lifting(class, self.problem.members(class))
            && lifted.cost.moves <= self.most_moves
        {
            self.beam.offer(charged_if_first(lifted, position), Some(Action::Lift));
        }
    }

    /// Whether a run of `class` can come next without any effect on the others.
    fn is_idle(&self, state: &State, class: usize) -> bool {
        self.problem.is_neutral(state.cursor, class) && self.problem.classes[class].named.is_none()
    }

    /// Places a run of `class`. None if that wastes too much, or if a run that must precede it is
    /// not yet placed.
    #[inline]
    fn placed(&self, state: State, class: usize) -> Option<State> {
        let is_placed =
            |&earlier: &usize| self.left[earlier] == state.owed(earlier) && !state.holds(earlier);
        let step = self.problem.place(state.cursor, class);
        let waste = state.waste + step.waste;
        if waste > self.slack || !self.problem.predecessors[class].iter().all(is_placed) {
            return None;
        }
        Some(State { cursor: step.cursor, waste, ..state })
    }

    /// Adds the states that insert members before the one at `position`.
    fn insert_before(&mut self, position: usize, states: &mut Vec<State>) {
        let problem = self.problem;
        let open_segment = |position: usize| {
            let class = problem.classes[*problem.class_of.get(position)?];
            (!class.is_fixed).then_some(class.segment)
        };
        let next = problem.class_of.get(position).copied();
        match (position.checked_sub(1).and_then(open_segment), open_segment(position)) {
            (Some(ending), Some(starting)) if ending != starting => {
                self.insert(ending, position, None, states);
                states.retain(|state| state.held() == 0);
                self.insert(starting, position, next, states);
            }
            (Some(segment), _) | (_, Some(segment)) => self.insert(segment, position, next, states),
            (None, None) => {}
        }
    }

    /// Adds the states that insert members of `segment` before a member of the class `next`.
    fn insert(
        &mut self,
        segment: u32,
        position: usize,
        next: Option<usize>,
        states: &mut Vec<State>,
    ) {
        let problem = self.problem;
        let classes = problem.classes.partition_point(|class| class.segment < segment)
            ..problem.classes.partition_point(|class| class.segment <= segment);
        let mut fresh_from = 0;
        for _ in 0..2 * IN_HAND {
            // What could go before an idle member can as well go after it.
            let is_open = |state: &&State| {
                next.is_none_or(|next| problem.classes[next].is_fixed || !self.is_idle(state, next))
            };
            let fresh = states.iter().filter(|state| state.last >= fresh_from);
            let fresh: Vec<State> = fresh.filter(is_open).copied().collect();
            if fresh.is_empty() {
                break;
            }
            states.iter().for_each(|&state| self.beam.offer(state, None));
            for state in fresh {
                // Where there is no hole to fill, a large struct fetches only a run that is aligned
                // more strictly than the next one.
                let flush = next.filter(|&next| {
                    problem.class_of.len() > LARGE && problem.place(state.cursor, next).waste == 0
                });
                for class in classes.clone() {
                    if let Some(inserted) = self.inserted(state, class, flush) {
                        let inserted = charged_if_first(inserted, position);
                        self.beam.offer(inserted, Some(Action::Insert(class)));
                    }
                }
            }
            fresh_from = self.beam.logged();
            *states = self.beam.narrow();
        }
    }

    /// Inserts a run of `class`. If it is fetched from later in the source, it must be aligned more
    /// strictly than the class `must_lead`.
    fn inserted(&self, state: State, class: usize, must_lead: Option<usize>) -> Option<State> {
        let align = |class: usize| self.problem.classes[class].footprint.align();
        let members = self.problem.members(class);
        // Fetching an idle run seldom beats moving the runs that it would pass.
        let may_fetch = || {
            state.cost.moves + members <= self.most_moves
                && self.problem.classes[class].is_movable
                && must_lead.is_none_or(|next| align(class) > align(next))
                && state.owed(class) < self.left[class]
                && (self.problem.class_of.len() <= SMALL || !self.is_idle(&state, class))
        };
        if !state.holds(class) && !may_fetch() {
            return None;
        }
        self.placed(state, class)?.inserting(class, members)
    }

    /// Turns the actions that led to `state` into an order of runs.
    fn replay(&self, state: &State) -> Vec<usize> {
        let actions = self.beam.actions_backwards(state);
        // Backwards, the last member of a class to be lifted is the last to be inserted.
        let mut lifted = vec![VecDeque::new(); self.problem.classes.len()];
        let passed = actions.iter().filter(|action| !matches!(action, Action::Insert(_)));
        let mut kept = VecDeque::new();
        for (action, member) in passed.zip((0..self.problem.class_of.len()).rev()) {
            match action {
                Action::Lift => lifted[self.problem.class_of[member]].push_back(member),
                _ => kept.push_back(member),
            }
        }
        let member = |action: &Action| match *action {
            Action::Keep => kept.pop_front(),
            Action::Insert(class) => lifted[class].pop_front(),
            Action::Lift => None,
        };
        let mut order: Vec<usize> = actions.iter().filter_map(member).collect();
        order.reverse();
        order
    }
}

fn charged_if_first(mut state: State, position: usize) -> State {
    if position == 0 {
        state.cost.distance = state.cost.distance.saturating_add(FIRST_MEMBER);
    }
    state
}
