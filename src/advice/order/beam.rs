//! The beam of the search in `nearest`: the partial orders that are still being extended.

use foldhash::HashMap;

use crate::abi::Cursor;

/// At most this many runs can be lifted out, or inserted ahead of their turn, at one time.
pub const IN_HAND: usize = 6;

#[derive(Clone, Copy)]
pub enum Action {
    Keep,
    Lift,
    Insert(usize),
}

/// The cost of an order, which the search minimises. The fields are compared in turn.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Disruption {
    /// How many members move.
    pub moves: usize,
    /// How far the moved members travel.
    pub distance: u32,
}

#[derive(Clone, Copy)]
pub struct State {
    pub cursor: Cursor,
    /// The bits skipped so far.
    pub waste: u64,
    /// The moves that are half made, sorted. A run that is lifted and not yet inserted has its
    /// class's token here. A run that is inserted and not yet lifted (*owed*) has the negative.
    pub hand: [i32; IN_HAND],
    pub cost: Disruption,
    /// The position in the log of the action that led to this state.
    pub last: usize,
}

fn token(class: usize) -> i32 {
    class as i32 + 1
}

impl State {
    pub fn new(cursor: Cursor) -> Self {
        Self { cursor, waste: 0, hand: [0; IN_HAND], cost: Disruption::default(), last: 0 }
    }

    pub fn held(&self) -> usize {
        self.hand.iter().filter(|&&slot| slot != 0).count()
    }

    pub fn holds(&self, class: usize) -> bool {
        self.hand.contains(&token(class))
    }

    pub fn owed(&self, class: usize) -> usize {
        self.hand.iter().filter(|&&slot| slot == -token(class)).count()
    }

    pub fn lifting(self, class: usize, members: usize) -> Option<Self> {
        self.exchange(token(class), members)
    }

    pub fn inserting(self, class: usize, members: usize) -> Option<Self> {
        self.exchange(-token(class), members)
    }

    /// Makes half of a move. The half that comes first pays for it. None if the hand is full.
    #[inline]
    fn exchange(mut self, token: i32, members: usize) -> Option<Self> {
        let completes = self.hand.contains(&-token);
        let (old, new) = if completes { (-token, 0) } else { (0, token) };
        let mut at = self.hand.iter().position(|&slot| slot == old)?;
        self.cost.moves += if completes { 0 } else { members };
        while at > 0 && self.hand[at - 1] > new {
            (self.hand[at], at) = (self.hand[at - 1], at - 1);
        }
        while at + 1 < IN_HAND && self.hand[at + 1] < new {
            (self.hand[at], at) = (self.hand[at + 1], at + 1);
        }
        self.hand[at] = new;
        Some(self)
    }

    /// A hash that is equal for states which can be completed in the same ways. A collision only
    /// drops a state from the beam.
    fn situation(&self) -> u64 {
        let mix = |digest: u64, &slot: &i32| digest.rotate_left(11) ^ u64::from(slot as u32);
        let hand = self.hand.iter().fold(0, mix);
        (hand ^ self.waste.rotate_left(45)).wrapping_mul(0x9e37_79b9_7f4a_7c15)
            ^ self.cursor.digest()
    }
}

struct Logged {
    action: Action,
    /// The position in the log of the action before it.
    previous: usize,
}

/// The best state that was offered for each situation.
pub struct Beam {
    width: usize,
    /// Each state with the action that led to it, or None if that action is logged already.
    offers: Vec<(State, Option<Action>)>,
    by_situation: HashMap<u64, usize>,
    /// The first entry stands for the start.
    log: Vec<Logged>,
}

impl Beam {
    pub fn new(width: usize) -> Self {
        let log = vec![Logged { action: Action::Keep, previous: 0 }];
        Self { width, offers: Vec::new(), by_situation: HashMap::default(), log }
    }

    pub fn offer(&mut self, state: State, action: Option<Action>) {
        let position = *self.by_situation.entry(state.situation()).or_insert(self.offers.len());
        match self.offers.get(position) {
            None => self.offers.push((state, action)),
            Some((kept, _)) if state.cost < kept.cost => {
                self.offers[position] = (state, action);
            }
            Some(_) => {}
        }
    }

    /// Ends a step. Half of the beam is kept for having the fewest moves, and half for the least waste.
    pub fn narrow(&mut self) -> Vec<State> {
        let width = self.width;
        if self.offers.len() > width {
            let rank = |((state, _), at): (&(State, _), u32)| {
                ((state.cost.moves + state.held()) as u32, state.waste, state.cost.distance, at)
            };
            let mut ranks: Vec<_> = self.offers.iter().zip(0..).map(rank).collect();
            let (_, _, rest) = ranks.select_nth_unstable(width / 2 - 1);
            rest.select_nth_unstable_by_key(width - width / 2, |&(moves, waste, distance, at)| {
                (waste, moves, distance, at)
            });
            ranks[..width].sort_unstable_by_key(|&(.., at)| at);
            self.offers = ranks[..width].iter().map(|&(.., at)| self.offers[at as usize]).collect();
        }
        self.by_situation.clear();
        let logged = |(mut state, action): (State, Option<Action>)| {
            if let Some(action) = action {
                self.log.push(Logged { action, previous: state.last });
                state.last = self.log.len() - 1;
            }
            state
        };
        self.offers.drain(..).map(logged).collect()
    }

    /// The position that the next action will have in the log.
    pub fn logged(&self) -> usize {
        self.log.len()
    }

    pub fn actions_backwards(&self, state: &State) -> Vec<Action> {
        let positions = std::iter::successors(Some(state.last), |&at| Some(self.log[at].previous));
        positions.take_while(|&at| at > 0).map(|at| self.log[at].action).collect()
    }
}
