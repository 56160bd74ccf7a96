//! Finds an order whose members end by a given bit, or proves that there is none.

use std::cmp::Reverse;
use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::{HashMap, quality::FixedState};

use super::problem::Problem;
use crate::abi::{Cursor, Footprint, round_up};

/// The search recurses once for each member.
const MOST_MEMBERS: usize = 10_000;

pub enum Packing {
    Found(Vec<usize>),
    Impossible,
    OutOfSteps,
}

/// The order that takes, at each step, the member that wastes least.
pub fn greedy(problem: &Problem) -> Vec<usize> {
    let mut search = Search::new(problem, 0, 0);
    let (mut cursor, mut first) = (problem.start, 0);
    loop {
        let open = search.open_classes(first);
        first = open.start;
        let Some(&(_, class, next)) = search.choices(cursor, open, u64::MAX).first() else {
            return problem.members_of(&search.sequence);
        };
        search.counts[class] -= 1;
        search.sequence.push(class);
        cursor = next;
    }
}

pub fn pack(problem: &Problem, limit: u64, steps: &mut usize) -> Packing {
    let Some(slack) = limit.checked_sub(problem.least_end) else { return Packing::Impossible };
    let mut search = Search::new(problem, limit, *steps);
    if search.least_waste(problem.start) > slack {
        return Packing::Impossible;
    }
    if problem.class_of.len() > MOST_MEMBERS {
        return Packing::OutOfSteps;
    }
    let is_found = search.complete(problem.start, slack, 0);
    *steps = search.steps;
    match is_found {
        true => Packing::Found(problem.members_of(&search.sequence)),
        false if search.steps == 0 => Packing::OutOfSteps,
        false => Packing::Impossible,
    }
}

struct Search<'a> {
    problem: &'a Problem,
    limit: u64,
    counts: Vec<usize>,
    sequence: Vec<usize>,
    /// For each state that failed, the most slack that it failed with.
    failed: HashMap<(u64, Cursor), u64>,
    /// Stands for `counts`: the sum of a random number for each member that is placed.
    digest: u64,
    /// The alignments above a byte, and the Microsoft unit sizes, that occur.
    aligns: Vec<u64>,
    units: Vec<u64>,
    steps: usize,
}

impl<'a> Search<'a> {
    fn new(problem: &'a Problem, limit: u64, steps: usize) -> Self {
        let (mut aligns, mut units) = (Vec::new(), Vec::new());
        for class in &problem.classes {
            match class.footprint {
                Footprint::Whole { align, .. } if align > 8 && !aligns.contains(&align) => {
                    aligns.push(align)
                }
                Footprint::UnitBits { unit, .. } if unit > 0 && !units.contains(&unit) => {
                    units.push(unit)
                }
                _ => {}
            }
        }
        let (counts, sequence) = (problem.counts(), Vec::with_capacity(problem.class_of.len()));
        Self {
            problem,
            limit,
            counts,
            sequence,
            failed: HashMap::default(),
            digest: 0,
            aligns,
            units,
            steps,
        }
    }

    /// The classes of the first segment that has members left, looking from class `first`.
    fn open_classes(&self, first: usize) -> Range<usize> {
        let classes = &self.problem.classes;
        let start =
            (first..classes.len()).find(|&class| self.counts[class] > 0).unwrap_or(classes.len());
        let is_later = |&class: &usize| classes[class].segment != classes[start].segment;
        start..(start..classes.len()).find(is_later).unwrap_or(classes.len())
    }

    /// Each class that could come next, with its waste and the cursor after it, best first.
    fn choices(&self, cursor: Cursor, open: Range<usize>, slack: u64) -> Vec<(u64, usize, Cursor)> {
        let problem = self.problem;
        let open = open.filter(|&class| self.counts[class] > 0);
        if let Some(class) = open.clone().find(|&class| problem.is_neutral(cursor, class)) {
            return vec![(0, class, cursor)];
        }
        let choice = |class| {
            let (next, waste) = problem.step(cursor, class);
            (waste, class, next)
        };
        let mut choices = Vec::with_capacity(self.counts.len());
        choices.extend(open.map(choice).filter(|choice| choice.0 <= slack));
        choices.sort_by_key(|&(waste, class, _)| {
            let footprint = problem.classes[class].footprint;
            (waste, Reverse(footprint.align()), Reverse(footprint.payload()))
        });
        choices
    }

    fn complete(&mut self, cursor: Cursor, slack: u64, first: usize) -> bool {
        let open = self.open_classes(first);
        if open.is_empty() {
            return cursor.end() - cursor.next <= slack;
        }
        let state = (self.digest, cursor);
        if self.failed.get(&state).is_some_and(|&most| slack <= most) {
            return false;
        }
        if !open.clone().any(|it| self.counts[it] > 0 && self.problem.is_neutral(cursor, it)) {
            self.steps = self.steps.saturating_sub(open.len());
            if self.steps == 0 || self.least_waste(cursor) > slack {
                self.failed.insert(state, slack);
                return false;
            }
        }
        for (waste, class, next) in self.choices(cursor, open.clone(), slack) {
            let token = FixedState::default().hash_one(class);
            self.digest = self.digest.wrapping_add(token);
            self.counts[class] -= 1;
            self.sequence.push(class);
            if self.complete(next, slack - waste, open.start) {
                return true;
            }
            self.sequence.pop();
            self.counts[class] += 1;
            self.digest = state.0;
        }
        self.failed.insert(state, slack);
        false
    }

    /// Bits that the members still to be placed must waste, in any order.
    fn least_waste(&self, cursor: Cursor) -> u64 {
        let left = || {
            let classes = self.problem.classes.iter().zip(&self.counts);
            classes.filter(|it| *it.1 > 0).map(|(class, &count)| (class.footprint, count as u64))
        };
        // A strictly aligned member leaves a gap up to the next boundary, which only laxer ones fill.
        let in_gaps = |&boundary: &u64| {
            let gap = |end: u64| round_up(end, boundary) - end;
            let (mut gaps, mut widest, mut filling) = (gap(cursor.next), gap(cursor.next), 0);
            for (footprint, count) in left() {
                match footprint {
                    Footprint::Whole { size, align } if align >= boundary => {
                        gaps += gap(size) * count;
                        widest = widest.max(gap(size));
                    }
                    _ => filling += (footprint.payload() & (boundary - 1)) * count,
                }
            }
            let last_is_free = if self.limit.is_multiple_of(boundary) { 0 } else { widest };
            gaps.saturating_sub(filling + last_is_free)
        };
        let in_units = |&size: &u64| {
            let widths = left()
                .filter(|it| matches!(it.0, Footprint::UnitBits { unit, .. } if unit == size));
            let bits = widths.map(|(footprint, count)| footprint.payload() * count).sum::<u64>();
            let bits = bits.saturating_sub(cursor.room_in_unit(size));
            bits.next_multiple_of(size) - bits
        };
        let in_units = self.units.iter().map(in_units).sum::<u64>();
        self.aligns.iter().map(in_gaps).fold(in_units.max(self.before_fixed(cursor)), u64::max)
    }

    /// Bits wasted before the fixed members, even if all between them pack perfectly.
    fn before_fixed(&self, cursor: Cursor) -> u64 {
        let (mut next, mut waste) = (cursor.next, 0);
        for (class, &count) in self.problem.classes.iter().zip(&self.counts) {
            if let (true, 1, Footprint::Whole { align, .. }) =
                (class.is_fixed, count, class.footprint)
            {
                waste += round_up(next, align) - next;
                next = round_up(next, align);
            }
            next += class.footprint.payload() * count as u64;
        }
        waste
    }
}
