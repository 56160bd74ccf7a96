//! Among the orders that end by a given bit, finds the one that moves the fewest members.
//!
//! It walks the source order. At each member it may keep it, lift it out, or first insert a member
//! that was lifted or will be. It is exact until a step has more states than the beam holds.

use foldhash::HashMap;

use super::problem::Problem;
use crate::abi::Cursor;

/// Members that may be out of place at once.
const IN_HAND: usize = 6;
const LARGE: usize = 24;
const WIDEST_BEAM: usize = 96;
/// States that one walk may make, which narrows the beam for a large struct.
const STEPS: usize = 50_000;
/// As a distance: moving the first member is the last resort, since it may serve as a header.
const FIRST_MEMBER: u32 = 1 << 16;

#[derive(Clone, Copy)]
enum Action {
    Keep,
    Lift,
    Insert(usize),
}

/// Sorted. `class + 1` for a member that is lifted, and its negative for one that is owed.
type Hand = [i32; IN_HAND];

#[derive(Clone, Copy)]
struct State {
    cursor: Cursor,
    waste: u64,
    hand: Hand,
    moves: usize,
    distance: u32,
    /// Its last action's position in the log.
    last: usize,
}

impl State {
    fn held(&self) -> usize {
        self.hand.iter().filter(|&&it| it != 0).count()
    }

    fn holds(&self, class: usize) -> bool {
        self.hand.contains(&(class as i32 + 1))
    }

    fn owed(&self, class: usize) -> usize {
        self.hand.iter().filter(|&&it| it == -(class as i32 + 1)).count()
    }

    /// Lifts (`sign` 1) or inserts (-1) a member. Whichever half of a move comes first pays for it.
    fn exchange(mut self, class: usize, sign: i32) -> Option<Self> {
        let token = sign * (class as i32 + 1);
        if let Some(other_half) = self.hand.iter_mut().find(|it| **it == -token) {
            *other_half = 0;
        } else {
            *self.hand.iter_mut().find(|it| **it == 0)? = token;
            self.moves += 1;
        }
        // One entry is out of place.
        for at in (1..IN_HAND).chain((1..IN_HAND).rev()) {
            let (low, high) =
                (self.hand[at - 1].min(self.hand[at]), self.hand[at - 1].max(self.hand[at]));
            (self.hand[at - 1], self.hand[at]) = (low, high);
        }
        Some(self)
    }
}

/// None if no such order with at most `most_moves` was found.
pub fn nearest(problem: &Problem, limit: u64, most_moves: usize) -> Option<Vec<usize>> {
    let slack = limit.checked_sub(problem.least_end)?;
    let mut tries = vec![1, 2, most_moves];
    tries.retain(|&moves| moves <= most_moves);
    tries.dedup();
    let width =
        (STEPS / (problem.class_of.len() * problem.classes.len()).max(1)).clamp(12, WIDEST_BEAM);
    // The beam can fill with states that lead nowhere, so a last try is wider.
    let tries = tries
        .into_iter()
        .map(|it| (it, width))
        .chain((most_moves > 2).then_some((most_moves, 4 * width)));
    tries.into_iter().find_map(|(most_moves, width)| {
        Walk {
            problem,
            slack,
            most_moves,
            width,
            left: problem.counts(),
            log: vec![(0, Action::Keep)],
        }
        .run()
    })
}

struct Walk<'a> {
    problem: &'a Problem,
    slack: u64,
    most_moves: usize,
    width: usize,
    /// For each class, how many of its members the walk has not passed.
    left: Vec<usize>,
    /// Each action, after the position of the one before it.
    log: Vec<(usize, Action)>,
}

/// The best state for each situation, with the action that led to it.
#[derive(Default)]
struct Beam {
    states: Vec<(State, Option<Action>)>,
    /// By a digest of the situation. Two that share one would only cost the beam a state.
    positions: HashMap<u64, usize>,
}

impl Beam {
    fn offer(&mut self, state: State, action: Option<Action>) -> bool {
        let hand = state
            .hand
            .iter()
            .fold(0u64, |digest, &it| digest.rotate_left(11) ^ u64::from(it as u32));
        let key = (hand ^ state.waste.rotate_left(45)).wrapping_mul(0x9e37_79b9_7f4a_7c15)
            ^ state.cursor.digest();
        let position = *self.positions.entry(key).or_insert(self.states.len());
        match self.states.get_mut(position) {
            None => self.states.push((state, action)),
            Some(kept) if (state.moves, state.distance) < (kept.0.moves, kept.0.distance) => {
                *kept = (state, action)
            }
            Some(_) => return false,
        }
        true
    }
}

impl Walk<'_> {
    fn run(mut self) -> Option<Vec<usize>> {
        let problem = self.problem;
        let start = State {
            cursor: problem.start,
            waste: 0,
            hand: [0; IN_HAND],
            moves: 0,
            distance: 0,
            last: 0,
        };
        let (mut states, mut beam) = (vec![start], Beam::default());
        for (position, &class) in problem.class_of.iter().enumerate() {
            self.insert_before(position, &mut states, &mut beam);
            self.left[class] -= 1;
            for state in &states {
                let distance = state.distance.saturating_add(state.held() as u32);
                let state = State { distance, ..*state };
                let is_fixed = problem.classes[class].is_fixed;
                if state.owed(class) <= self.left[class] && !(is_fixed && state.held() > 0) {
                    self.placed(state, class).map(|kept| beam.offer(kept, Some(Action::Keep)));
                }
                let may_help = !is_fixed && !problem.is_neutral(state.cursor, class);
                let lifted =
                    state.exchange(class, 1).filter(|it| may_help && it.moves <= self.most_moves);
                lifted.map(|lifted| beam.offer(disturbing(lifted, position), Some(Action::Lift)));
            }
            states = self.narrow(&mut beam);
        }
        self.insert_before(problem.class_of.len(), &mut states, &mut beam);
        let fits = |it: &&State| {
            it.held() == 0 && it.waste + it.cursor.end() - it.cursor.next <= self.slack
        };
        let best = states.iter().filter(fits).min_by_key(|it| (it.moves, it.distance, it.waste))?;
        Some(self.replay(best.last))
    }

    fn placed(&self, state: State, class: usize) -> Option<State> {
        let (cursor, skipped) = self.problem.step(state.cursor, class);
        Some(State { cursor, waste: state.waste + skipped, ..state })
            .filter(|it| it.waste <= self.slack)
    }

    /// Adds the states that insert members before the one at `position`.
    fn insert_before(&mut self, position: usize, states: &mut Vec<State>, beam: &mut Beam) {
        let problem = self.problem;
        let next = problem.class_of.get(position).copied();
        let beside = [position.checked_sub(1).map(|it| problem.class_of[it]), next];
        let Some(segment) =
            beside.into_iter().flatten().map(|it| problem.classes[it]).find(|it| !it.is_fixed)
        else {
            return;
        };
        let first = problem.classes.partition_point(|it| it.segment < segment.segment);
        let classes = first..problem.classes.partition_point(|it| it.segment <= segment.segment);
        // What could go before a neutral member can as well go after it.
        let is_open = |state: &State| {
            next.is_none_or(|it| {
                problem.classes[it].is_fixed || !problem.is_neutral(state.cursor, it)
            })
        };
        let (mut fresh_from, is_large) = (0, problem.class_of.len() > LARGE);
        for _ in 0..2 * IN_HAND {
            let is_fresh = |state: &&State| state.last >= fresh_from && is_open(state);
            if !states.iter().any(|state| is_fresh(&state)) {
                break;
            }
            states.iter().for_each(|&state| _ = beam.offer(state, None));
            for state in states.iter().filter(is_fresh) {
                // In a large struct, a member is fetched only to fill a hole or to lead a laxer one.
                let flush = next.filter(|&it| is_large && problem.step(state.cursor, it).1 == 0);
                let align = |class: usize| problem.classes[class].footprint.align();
                let may_help = |class| {
                    !problem.is_neutral(state.cursor, class)
                        && flush.is_none_or(|next| align(class) > align(next))
                };
                for class in classes.clone().filter(|&class| state.holds(class) || may_help(class))
                {
                    let inserted = state.exchange(class, -1);
                    let inserted = inserted.filter(|it| {
                        it.moves <= self.most_moves && it.owed(class) <= self.left[class]
                    });
                    if let Some(inserted) = inserted.and_then(|it| self.placed(it, class)) {
                        beam.offer(disturbing(inserted, position), Some(Action::Insert(class)));
                    }
                }
            }
            fresh_from = self.log.len();
            *states = self.narrow(beam);
        }
    }

    /// Keeps the states with the fewest moves, and those with the least waste.
    fn narrow(&mut self, beam: &mut Beam) -> Vec<State> {
        let states = &mut beam.states;
        if states.len() > self.width {
            let mut ranks: Vec<_> = states
                .iter()
                .zip(0u32..)
                .map(|((it, _), at)| ((it.moves + it.held()) as u32, it.waste, it.distance, at))
                .collect();
            let (_, _, rest) = ranks.select_nth_unstable(self.width / 2 - 1);
            rest.select_nth_unstable_by_key(self.width - self.width / 2, |it| {
                (it.1, it.0, it.2, it.3)
            });
            ranks[..self.width].sort_unstable_by_key(|it| it.3);
            *states = ranks[..self.width].iter().map(|it| states[it.3 as usize]).collect();
        }
        beam.positions.clear();
        let logged = |(mut state, action): (State, Option<Action>)| {
            if let Some(action) = action {
                self.log.push((state.last, action));
                state.last = self.log.len() - 1;
            }
            state
        };
        states.drain(..).map(logged).collect()
    }

    fn replay(&self, last: usize) -> Vec<usize> {
        let positions =
            std::iter::successors(Some(last), |&at| Some(self.log[at].0)).take_while(|&at| at > 0);
        let actions: Vec<Action> = positions.map(|at| self.log[at].1).collect();
        // Backwards, the last member of a class to be lifted is the last to be inserted.
        let mut lifted = vec![std::collections::VecDeque::new(); self.problem.classes.len()];
        let passed = actions.iter().filter(|action| !matches!(action, Action::Insert(_)));
        let mut kept = std::collections::VecDeque::new();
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
