//! A record's members as a packing problem.
//!
//! Waste depends only on where the cursor stands within the strictest alignment, the period. So
//! members that have one alignment, and one size modulo the period, form a class.

use std::ops::Range;

use foldhash::HashMap;

use crate::abi::{Cursor, Footprint};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Class {
    pub footprint: Footprint,
    /// Members stay between the fixed ones around them. A fixed member is a segment of its own.
    pub segment: u32,
    pub is_fixed: bool,
}

#[derive(Debug)]
pub struct Problem {
    /// In order of segment.
    pub classes: Vec<Class>,
    /// For each class that stands for a run of bit-fields, the rest of the run.
    rests: Vec<Vec<Footprint>>,
    /// For each member, in source order.
    pub class_of: Vec<usize>,
    pub start: Cursor,
    pub period: u64,
    /// Where the members would end with no waste at all, in bits.
    pub least_end: u64,
}

impl Problem {
    pub fn new(footprints: &[Footprint], is_fixed: &[bool], start_byte: u64) -> Self {
        Self::of_runs(footprints, is_fixed, start_byte, (0..footprints.len()).map(|at| at..at + 1))
    }

    /// Each run of members counts as one member.
    pub fn of_runs(
        footprints: &[Footprint],
        is_fixed: &[bool],
        start_byte: u64,
        runs: impl Iterator<Item = Range<usize>>,
    ) -> Self {
        let period = footprints.iter().map(|it| it.align()).fold(8, u64::max);
        let (reduced, start_bit) = reduced(footprints, is_fixed, start_byte * 8);
        let (mut classes, mut rests, mut known, mut segment) =
            (Vec::new(), Vec::new(), HashMap::default(), 0);
        let class_of = runs.map(|run| {
            let (is_fixed, rest) = (is_fixed[run.start], &footprints[run.start + 1..run.end]);
            let footprint = match reduced[run.start] {
                Footprint::Whole { size, align } => Footprint::Whole { size: size % period, align },
                other => other,
            };
            segment += u32::from(is_fixed);
            let class = Class { footprint, segment, is_fixed };
            segment += u32::from(is_fixed);
            *known.entry((class, rest)).or_insert_with(|| {
                classes.push(class);
                rests.push(rest.to_vec());
                classes.len() - 1
            })
        });
        let class_of = class_of.collect();
        let least_end = start_byte * 8 + footprints.iter().map(|it| it.payload()).sum::<u64>();
        Self {
            classes,
            rests,
            class_of,
            start: Cursor::at_byte(start_bit / 8).phase(period),
            period,
            least_end,
        }
    }

    /// Places a member of `class`. Returns the cursor after it, and the bits skipped before it.
    pub fn step(&self, mut cursor: Cursor, class: usize) -> (Cursor, u64) {
        let mut skipped = 0;
        for &footprint in std::iter::once(&self.classes[class].footprint).chain(&self.rests[class])
        {
            let next = cursor.next;
            skipped += cursor.place(footprint).0 - next;
        }
        (cursor.phase(self.period), skipped)
    }

    /// Whether a member of `class` can go here and leave everything as it was.
    pub fn is_neutral(&self, cursor: Cursor, class: usize) -> bool {
        matches!(self.classes[class].footprint, Footprint::Whole { size: 0, align }
            if !cursor.has_open_unit() && cursor.next.is_multiple_of(align))
    }

    pub fn counts(&self) -> Vec<usize> {
        let mut counts = vec![0; self.classes.len()];
        self.class_of.iter().for_each(|&class| counts[class] += 1);
        counts
    }

    /// Turns a sequence of classes into one of members. Those of one class keep their order.
    pub fn members_of(&self, sequence: &[usize]) -> Vec<usize> {
        let mut waiting = vec![Vec::new(); self.classes.len()];
        for (member, &class) in self.class_of.iter().enumerate().rev() {
            waiting[class].push(member);
        }
        sequence.iter().filter_map(|&class| waiting[class].pop()).collect()
    }

    /// Where the members end in this order, in bits.
    pub fn end_of(&self, order: &[usize]) -> u64 {
        let (cursor, waste) = order.iter().fold((self.start, 0), |(cursor, waste), &member| {
            let (cursor, skipped) = self.step(cursor, self.class_of[member]);
            (cursor, waste + skipped)
        });
        self.least_end + waste + (cursor.end() - cursor.next)
    }
}

/// Between two fixed members, waste depends only on the strictest alignment there. So each whole
/// multiple of that in a member's size can count as coming first, which leaves fewer classes.
fn reduced(
    footprints: &[Footprint],
    is_fixed: &[bool],
    mut start_bit: u64,
) -> (Vec<Footprint>, u64) {
    let (mut reduced, mut first) = (footprints.to_vec(), 0);
    for segment in is_fixed.split(|&it| it) {
        let (earlier, rest) = reduced.split_at_mut(first.min(footprints.len()));
        let (members, before) = (&mut rest[..segment.len()], earlier.last_mut());
        first += segment.len() + 1;
        let before = match before {
            None => &mut start_bit,
            Some(Footprint::Whole { size, .. }) => size,
            Some(_) => continue,
        };
        let period = members.iter().map(|it| it.align()).fold(8, u64::max);
        for member in members {
            if let Footprint::Whole { size, .. } = member {
                *before += *size - *size % period;
                *size %= period;
            }
        }
    }
    (reduced, start_bit)
}
