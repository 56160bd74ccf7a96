//! A record's members as a packing problem.
//!
//! A *run* is one member, or several adjacent members that a constraint makes move as one. The
//! searches put runs in order.
//!
//! How much a run wastes depends only on where it starts within the record's strictest alignment,
//! which is the *period*. So runs with the same alignment, and the same size modulo the period, are
//! interchangeable. They form a *class*.

use std::ops::Range;

use foldhash::HashMap;

use super::constraints::Constraints;
use crate::abi::{Cursor, Footprint};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Class {
    pub footprint: Footprint,
    /// The stretch between two boundaries that its runs stay in. A fixed run is a segment of its own.
    pub segment: u32,
    pub is_fixed: bool,
    pub is_movable: bool,
    /// The member that a constraint names, if any. Such a run is alone in its class.
    pub named: Option<usize>,
}

#[derive(Debug)]
pub struct Problem {
    /// In order of segment.
    pub classes: Vec<Class>,
    /// For each class, the footprints of the members after the first in its runs.
    rests: Vec<Vec<Footprint>>,
    /// For each class, the classes that must be placed before it.
    pub predecessors: Vec<Vec<usize>>,
    /// The members that move as one, in source order.
    runs: Vec<Range<usize>>,
    /// The class of each run.
    pub class_of: Vec<usize>,
    pub start: Cursor,
    pub period: u64,
    /// Where the members would end with no waste at all, in bits.
    pub least_end: u64,
}

/// What placing one run does.
#[derive(Clone, Copy)]
pub struct Advance {
    pub cursor: Cursor,
    /// The bits skipped before and inside the run.
    pub waste: u64,
}

impl Problem {
    pub fn new(footprints: &[Footprint], constraints: &Constraints, start_byte: u64) -> Self {
        let (period, named) = (strictest_align(footprints), constraints.named_members());
        let runs = constraints.runs(footprints.len());
        let is_fixed: Vec<bool> = runs
            .iter()
            .flat_map(|run| std::iter::repeat_n(constraints.fixes(run), run.len()))
            .collect();
        let (reduced, start_bit) = reduced(footprints, &is_fixed, start_byte * 8);
        let (mut classes, mut rests, mut known, mut segment) =
            (Vec::new(), Vec::new(), HashMap::default(), 0);
        let class_of = runs.iter().map(|run| {
            let (first, rest) = (run.start, &reduced[run.start + 1..run.end]);
            let footprint = match reduced[first] {
                Footprint::Whole { size, align } => Footprint::Whole { size: size % period, align },
                other => other,
            };
            let is_fixed = is_fixed[first];
            segment += u32::from(is_fixed || constraints.boundaries.contains(&first));
            let class = Class {
                footprint,
                segment,
                is_fixed,
                is_movable: !is_fixed && constraints.unmoved.range(run.clone()).next().is_none(),
                named: named.range(run.clone()).next().copied(),
            };
            segment += u32::from(is_fixed);
            *known.entry((class, rest)).or_insert_with(|| {
                classes.push(class);
                rests.push(rest.to_vec());
                classes.len() - 1
            })
        });
        let class_of: Vec<usize> = class_of.collect();
        let class_holding = |member| class_of[runs.partition_point(|run| run.end <= member)];
        let mut predecessors = vec![Vec::new(); classes.len()];
        for (earlier, later) in constraints.pairs() {
            if class_holding(earlier) != class_holding(later) {
                predecessors[class_holding(later)].push(class_holding(earlier));
            }
        }
        let payload: u64 = footprints.iter().map(|footprint| footprint.payload()).sum();
        Self {
            classes,
            rests,
            predecessors,
            runs,
            class_of,
            start: Cursor::at_byte(start_bit / 8).phase(period),
            period,
            least_end: start_byte * 8 + payload,
        }
    }

    /// The footprint of each member in a run of `class`.
    pub fn footprints(&self, class: usize) -> impl Iterator<Item = Footprint> {
        std::iter::once(self.classes[class].footprint).chain(self.rests[class].iter().copied())
    }

    /// How many members a run of `class` has.
    pub fn members(&self, class: usize) -> usize {
        1 + self.rests[class].len()
    }

    /// Turns an order of runs into one of members.
    pub fn members_in(&self, order: &[usize]) -> Vec<usize> {
        order.iter().flat_map(|&run| self.runs[run].clone()).collect()
    }

    /// Turns an order of members into one of runs.
    pub fn runs_in(&self, order: &[usize]) -> Vec<usize> {
        let run_from = |member| self.runs.binary_search_by_key(member, |run| run.start).ok();
        order.iter().filter_map(run_from).collect()
    }

    /// Places a run of `class`.
    pub fn place(&self, mut cursor: Cursor, class: usize) -> Advance {
        let mut waste = 0;
        for footprint in self.footprints(class) {
            let next = cursor.next;
            let (offset, _) = cursor.place(footprint);
            waste += offset - next;
        }
        Advance { cursor: cursor.phase(self.period), waste }
    }

    /// Whether a run of `class` can go here without waste, and leaves the cursor in the same phase.
    pub fn is_neutral(&self, cursor: Cursor, class: usize) -> bool {
        matches!(self.classes[class].footprint, Footprint::Whole { size: 0, align }
            if !cursor.has_open_unit() && cursor.next.is_multiple_of(align))
            && self.rests[class].is_empty()
    }

    pub fn counts(&self) -> Vec<usize> {
        let mut counts = vec![0; self.classes.len()];
        self.class_of.iter().for_each(|&class| counts[class] += 1);
        counts
    }

    /// Turns a sequence of classes into one of runs. Runs of one class keep their order.
    pub fn runs_of(&self, sequence: &[usize]) -> Vec<usize> {
        let mut waiting = vec![Vec::new(); self.classes.len()];
        for (run, &class) in self.class_of.iter().enumerate().rev() {
            waiting[class].push(run);
        }
        sequence.iter().filter_map(|&class| waiting[class].pop()).collect()
    }

    /// Where the members end with the runs in this order, in bits.
    pub fn end_of(&self, order: &[usize]) -> u64 {
        let (cursor, waste) = order.iter().fold((self.start, 0), |(cursor, waste), &run| {
            let step = self.place(cursor, self.class_of[run]);
            (step.cursor, waste + step.waste)
        });
        self.least_end + waste + (cursor.end() - cursor.next)
    }
}

fn strictest_align(footprints: &[Footprint]) -> u64 {
    footprints.iter().map(|footprint| footprint.align()).fold(8, u64::max)
}

/// Between two fixed members, waste depends only on the strictest alignment in that stretch. So each
/// size is cut to its remainder modulo that alignment, which leaves fewer classes. The bits that
/// are cut are added to whatever precedes the stretch. Returns the footprints and the new start.
fn reduced(
    footprints: &[Footprint],
    is_fixed: &[bool],
    mut start_bit: u64,
) -> (Vec<Footprint>, u64) {
    let (mut reduced, mut first) = (footprints.to_vec(), 0);
    for segment in is_fixed.split(|&is_fixed| is_fixed) {
        let (earlier, rest) = reduced.split_at_mut(first.min(footprints.len()));
        let (members, before) = (&mut rest[..segment.len()], earlier.last_mut());
        first += segment.len() + 1;
        let before = match before {
            None => &mut start_bit,
            Some(Footprint::Whole { size, .. }) => size,
            Some(_) => continue,
        };
        let period = strictest_align(members);
        for member in members {
            if let Footprint::Whole { size, .. } = member {
                *before += *size - *size % period;
                *size %= period;
            }
        }
    }
    (reduced, start_bit)
}
