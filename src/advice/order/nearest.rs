//! Among the orders that end by a given bit, finds the one that moves the fewest members.
//!
//! It walks the source order. At each member it may keep it, lift it out, or first insert a member
//! that was lifted or will be. It is exact until a step has more states than the beam holds.

use std::collections::VecDeque;

use super::beam::{Action, Beam, IN_HAND, State};
use super::problem::{Class, Problem};

/// With more members than this, fewer insertions are tried.
const LARGE: usize = 24;
/// With no more than this, every insertion is.
const SMALL: usize = 8;
const WIDEST_BEAM: usize = 96;
/// States that one walk may make, which narrows the beam for a large struct.
const STEPS: usize = 50_000;
/// As a distance: moving the first member is the last resort, since it may serve as a header.
const FIRST_MEMBER: u32 = 1 << 16;

/// None if no such order with at most `most_moves` was found.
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
    /// For each class, how many of its members the walk has not passed.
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
        let cost = |state: &&State| (state.moves, state.distance, state.waste);
        Some(self.replay(states.iter().filter(fits).min_by_key(cost)?))
    }

    /// Offers the states that keep the member at `position`, and that lift it out.
    fn pass(&mut self, mut state: State, position: usize, class: usize) {
        state.distance = state.distance.saturating_add(state.held() as u32);
        let Class { is_fixed, is_movable, .. } = self.problem.classes[class];
        if state.owed(class) <= self.left[class]
            && !(is_fixed && state.held() > 0)
            && let Some(kept) = self.placed(state, class)
        {
            self.beam.offer(kept, Some(Action::Keep));
        }
        if is_movable
            && !self.is_idle(&state, class)
            && let Some(lifted) = state.lifting(class)
            && lifted.moves <= self.most_moves
        {
            self.beam.offer(disturbing(lifted, position), Some(Action::Lift));
        }
    }

    /// Whether it makes no difference if a member of `class` comes next.
    fn is_idle(&self, state: &State, class: usize) -> bool {
        self.problem.is_neutral(state.cursor, class) && self.problem.classes[class].named.is_none()
    }

    /// None if that wastes too much, or if a member that must precede it is not yet placed.
    #[inline]
    fn placed(&self, state: State, class: usize) -> Option<State> {
        let is_placed =
            |&earlier: &usize| self.left[earlier] == state.owed(earlier) && !state.holds(earlier);
        let step = self.problem.step(state.cursor, class);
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
                // In a large struct, a member is fetched only to fill a hole or to lead a laxer one.
                let flush = next.filter(|&next| {
                    problem.class_of.len() > LARGE && problem.step(state.cursor, next).waste == 0
                });
                for class in classes.clone() {
                    if let Some(inserted) = self.inserted(state, class, flush) {
                        let inserted = disturbing(inserted, position);
                        self.beam.offer(inserted, Some(Action::Insert(class)));
                    }
                }
            }
            fresh_from = self.beam.logged();
            *states = self.beam.narrow();
        }
    }

    /// With `must_lead`, a member that is not in hand must be aligned more strictly than that class.
    fn inserted(&self, state: State, class: usize, must_lead: Option<usize>) -> Option<State> {
        let align = |class: usize| self.problem.classes[class].footprint.align();
        // Fetching an idle member seldom beats moving those that it passes.
        let may_fetch = || {
            state.moves < self.most_moves
                && self.problem.classes[class].is_movable
                && must_lead.is_none_or(|next| align(class) > align(next))
                && state.owed(class) < self.left[class]
                && (self.problem.class_of.len() <= SMALL || !self.is_idle(&state, class))
        };
        if !state.holds(class) && !may_fetch() {
            return None;
        }
        self.placed(state.inserting(class)?, class)
    }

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

fn disturbing(state: State, position: usize) -> State {
    State {
        distance: state.distance.saturating_add(if position == 0 { FIRST_MEMBER } else { 0 }),
        ..state
    }
}
