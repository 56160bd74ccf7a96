//! Finds an order whose members end by a given bit, or proves that there is none.

use std::cmp::Reverse;
use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::{HashMap, quality::FixedState};

use super::problem::{Advance, Problem};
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
    let mut packer = Packer::new(problem, 0, 0);
    let (mut cursor, mut first) = (problem.start, 0);
    loop {
        let open = packer.open_classes(first);
        first = open.start;
        let Some(&(class, step)) = packer.choices(cursor, open, u64::MAX).first() else {
            return problem.runs_of(&packer.sequence);
        };
        packer.counts[class] -= 1;
        packer.sequence.push(class);
        cursor = step.cursor;
    }
}

pub fn pack(problem: &Problem, limit: u64, steps: &mut usize) -> Packing {
    let Some(slack) = limit.checked_sub(problem.least_end) else { return Packing::Impossible };
    let mut packer = Packer::new(problem, limit, *steps);
    if packer.least_waste(problem.start) > slack {
        return Packing::Impossible;
    }
    if problem.class_of.len() > MOST_MEMBERS {
        return Packing::OutOfSteps;
    }
    let is_found = packer.complete(problem.start, slack, 0);
    *steps = packer.steps;
    if is_found {
        Packing::Found(problem.runs_of(&packer.sequence))
    } else if packer.steps == 0 {
        Packing::OutOfSteps
    } else {
        Packing::Impossible
    }
}

struct Packer<'a> {
    problem: &'a Problem,
    limit: u64,
    counts: Vec<usize>,
    sequence: Vec<usize>,
    /// For each state that failed, the most slack that it failed with.
    failed: HashMap<(u64, Cursor), u64>,
    /// A hash of `counts`: the sum of a random number for the class of each placed run.
    digest: u64,
    /// The alignments above a byte, and the Microsoft unit sizes, that occur.
    aligns: Vec<u64>,
    units: Vec<u64>,
    steps: usize,
}

impl<'a> Packer<'a> {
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

    /// Whether `class` has a member left, and all that must precede it is placed.
    fn is_ready(&self, class: usize) -> bool {
        self.counts[class] > 0
            && self.problem.predecessors[class].iter().all(|&earlier| self.counts[earlier] == 0)
    }

    /// A class that can come next at no cost, so that no other class needs to be tried.
    fn neutral_class(&self, cursor: Cursor, mut open: Range<usize>) -> Option<usize> {
        open.find(|&class| self.is_ready(class) && self.problem.is_neutral(cursor, class))
    }

    /// Each class that could come next, best first.
    fn choices(&self, cursor: Cursor, open: Range<usize>, slack: u64) -> Vec<(usize, Advance)> {
        let problem = self.problem;
        if let Some(class) = self.neutral_class(cursor, open.clone()) {
            return vec![(class, Advance { cursor, waste: 0 })];
        }
        let ready = open.filter(|&class| self.is_ready(class));
        let steps = ready.map(|class| (class, problem.place(cursor, class)));
        let mut choices = Vec::with_capacity(self.counts.len());
        choices.extend(steps.filter(|(_, step)| step.waste <= slack));
        choices.sort_by_key(|&(class, step)| {
            let footprint = problem.classes[class].footprint;
            (step.waste, Reverse(footprint.align()), Reverse(footprint.payload()))
        });
        choices
    }

    /// Places all the remaining runs with at most `slack` bits of waste, if that is possible.
    fn complete(&mut self, cursor: Cursor, slack: u64, first: usize) -> bool {
        let open = self.open_classes(first);
        if open.is_empty() {
            return cursor.end() - cursor.next <= slack;
        }
        let digest = self.digest;
        let state = (digest, cursor);
        if self.failed.get(&state).is_some_and(|&most| slack <= most) {
            return false;
        }
        if self.neutral_class(cursor, open.clone()).is_none() {
            self.steps = self.steps.saturating_sub(open.len());
            if self.steps == 0 || self.least_waste(cursor) > slack {
                self.failed.insert(state, slack);
                return false;
            }
        }
        for (class, step) in self.choices(cursor, open.clone(), slack) {
            let token = FixedState::default().hash_one(class);
            self.digest = self.digest.wrapping_add(token);
            self.counts[class] -= 1;
            self.sequence.push(class);
            if self.complete(step.cursor, slack - step.waste, open.start) {
                return true;
            }
            self.sequence.pop();
            self.counts[class] += 1;
            self.digest = digest;
        }
        self.failed.insert(state, slack);
        false
    }

    /// Bits that the members still to be placed must waste, in any order.
    fn least_waste(&self, cursor: Cursor) -> u64 {
        let left = || {
            let classes = self.counts.iter().enumerate().filter(|(_, count)| **count > 0);
            classes.flat_map(|(class, &count)| {
                self.problem.footprints(class).map(move |footprint| (footprint, count as u64))
            })
        };
        // A strictly aligned member leaves a gap up to the next boundary, which only members
        // with a smaller alignment can fill.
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
                .filter(|&(footprint, _)| matches!(footprint, Footprint::UnitBits { unit, .. } if unit == size));
            let bits = widths.map(|(footprint, count)| footprint.payload() * count).sum::<u64>();
            let bits = bits.saturating_sub(cursor.room_in_unit(size));
            bits.next_multiple_of(size) - bits
        };
        let in_units = self.units.iter().map(in_units).sum::<u64>();
        self.aligns.iter().map(in_gaps).fold(in_units.max(self.before_fixed(cursor)), u64::max)
    }

    /// Bits wasted before the fixed members, even if the members between them pack perfectly.
    fn before_fixed(&self, cursor: Cursor) -> u64 {
        let (mut next, mut waste) = (cursor.next, 0);
        for (at, class) in self.problem.classes.iter().enumerate() {
            let count = self.counts[at];
            if let (true, 1, Footprint::Whole { align, .. }) =
                (class.is_fixed, count, class.footprint)
            {
                waste += round_up(next, align) - next;
                next = round_up(next, align);
            }
            next += self.problem.footprints(at).map(Footprint::payload).sum::<u64>() * count as u64;
        }
        waste
    }
}
