//! Searches member orders and base orders. Every size comes from the engine.
//!
//! `problem` reduces the members to classes, `pack` finds the least size, and `nearest` the order of
//! that size with the fewest moves. `exhaustive` serves what those cannot model.

mod exhaustive;
mod fixed;
mod heuristics;
mod moves;
mod nearest;
mod pack;
mod problem;

pub use exhaustive::best_order;
pub use fixed::{ends_in, fixed_members};
pub use moves::{count_moves, moved_members, moves};

use pack::Packing;
use problem::Problem;

use crate::abi::{self, Footprint, Layout};
use crate::model::{Declaration, RecordId};
use crate::verify::Verified;

/// For the proof of one type's least size, over all orders of its bases.
const STEPS: usize = 1_500_000;
/// With more bases than this, only single moves of a base are tried.
const PERMUTED_BASES: usize = 5;
const MOVED_BASES: usize = 12;

/// Positions of the members, and of the bases if those move.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Order {
    pub members: Vec<usize>,
    pub bases: Option<Vec<usize>>,
}

impl Order {
    pub fn of_members(members: Vec<usize>) -> Self {
        Self { members, bases: None }
    }

    pub fn apply(&self, declaration: &Declaration) -> Declaration {
        let mut moved = declaration.clone();
        moved.fields = self.members.iter().map(|&member| declaration.fields[member]).collect();
        if let Some(bases) = &self.bases {
            moved.bases = bases.iter().map(|&base| declaration.bases[base]).collect();
        }
        moved
    }
}

#[derive(Clone, Debug)]
pub struct Least {
    pub size: u64,
    /// One order of that size, and not the nearest.
    pub order: Order,
    pub is_proven: bool,
}

/// One record on one target. It has no unnamed bit-fields, so its fields are its members.
pub struct Subject<'a> {
    verified: &'a Verified,
    declaration: std::borrow::Cow<'a, Declaration>,
    fixed: &'a [bool],
    layout: std::borrow::Cow<'a, Layout>,
}

impl<'a> Subject<'a> {
    pub fn new(verified: &'a Verified, id: RecordId, fixed: &'a [bool]) -> Option<Self> {
        use std::borrow::Cow::Borrowed;
        let (declaration, layout) = (verified.declaration(id), verified.explained(id)?);
        Some(Self { verified, declaration: Borrowed(declaration), fixed, layout: Borrowed(layout) })
    }

    pub fn size(&self) -> u64 {
        self.layout.size
    }

    pub fn lay_out(&self, order: &Order) -> Option<Layout> {
        abi::lay_out(&order.apply(&self.declaration), self.verified.target, self.verified).ok()
    }

    pub fn size_in(&self, order: &Order) -> u64 {
        self.lay_out(order).map_or(u64::MAX, |layout| layout.size)
    }

    fn source_order(&self) -> Vec<usize> {
        (0..self.fixed.len()).collect()
    }

    fn with_bases(&self, bases: Option<&Vec<usize>>) -> Option<Subject<'a>> {
        use std::borrow::Cow::Owned;
        let order = Order { members: self.source_order(), bases: bases.cloned() };
        let (declaration, layout) =
            (Owned(order.apply(&self.declaration)), Owned(self.lay_out(&order)?));
        Some(Subject { declaration, layout, ..*self })
    }

    fn problem(&self) -> Option<Problem> {
        Some(Problem::new(&self.footprints()?, self.fixed, self.layout.members_start))
    }

    /// The nearest order that keeps neighbouring bit-fields together. A run may be longer than
    /// the number of members that the plain search can move at once.
    fn nearest_by_runs(&self, limit: u64, most_moves: usize) -> Option<Vec<usize>> {
        let is_free_bit_field =
            |at: &usize| self.declaration.fields[*at].bit_width.is_some() && !self.fixed[*at];
        let members = self.source_order();
        let runs: Vec<&[usize]> =
            members.chunk_by(|a, b| is_free_bit_field(a) && is_free_bit_field(b)).collect();
        let ranges = runs.iter().map(|run| run[0]..run[0] + run.len());
        let footprints = self.footprints().filter(|_| runs.len() < members.len())?;
        let order = nearest::nearest(
            &Problem::of_runs(&footprints, self.fixed, self.layout.members_start, ranges),
            limit,
            most_moves,
        )?;
        Some(order.into_iter().flat_map(|run| runs[run]).copied().collect())
    }

    fn footprints(&self) -> Option<Vec<Footprint>> {
        let (target, known) = (self.verified.target, self.verified);
        let mut footprints = abi::footprints(&self.declaration, target, known).ok()?;
        for (footprint, field) in footprints.iter_mut().zip(&self.declaration.fields) {
            let taken =
                || abi::field_bits(field, &self.declaration, target, known).map(|it| it.taken);
            if field.no_unique_address && taken() == Ok(0) {
                *footprint = Footprint::Whole { size: 0, align: 8 };
            }
        }
        Some(footprints)
    }

    fn size_ending_at(&self, end: u64) -> u64 {
        let layout =
            abi::lay_out_ending_at(&self.declaration, self.verified.target, self.verified, end);
        layout.map_or(u64::MAX, |layout| layout.size)
    }

    /// The last bit at which the members can end in a record of at most `size` bytes.
    fn limit_for(&self, size: u64, problem: &Problem) -> Option<u64> {
        let fits = |byte: u64| self.size_ending_at(byte * 8) <= size;
        let (mut low, mut high) =
            (problem.least_end.div_ceil(8), size - size % u64::from(self.layout.align));
        if low > size || !fits(low) {
            return None;
        }
        if high >= low && fits(high) && !fits(high + 1) {
            return Some(high * 8);
        }
        high = size;
        while low < high {
            let middle = (low + high).div_ceil(2);
            if fits(middle) { low = middle } else { high = middle - 1 }
        }
        Some(low * 8)
    }

    /// The least size that any order reaches. `padding` is the bytes between and after its parts.
    pub fn least(&self, padding: u64) -> Option<Least> {
        let mut steps = STEPS;
        let mut best = self.least_by_members(&mut steps)?;
        let granule = if self.size().is_multiple_of(self.layout.align.into())
            && self.layout.virtual_bases.is_empty()
        {
            self.layout.align.into()
        } else {
            1
        };
        let has_room = |best: &Least| (padding + best.size).saturating_sub(self.size()) >= granule;
        let count = self.declaration.bases.len();
        if count > 1 && (has_room(&best) || !self.layout.virtual_bases.is_empty()) {
            let mut is_proven = best.is_proven && count <= PERMUTED_BASES;
            let free = vec![false; count];
            let orders = match count {
                ..=PERMUTED_BASES => exhaustive::permutations(&free),
                _ if count <= MOVED_BASES => {
                    exhaustive::single_moves(&(0..count).collect::<Vec<_>>(), &free).collect()
                }
                _ => Vec::new(),
            };
            for bases in orders.into_iter().filter(|order| !order.is_sorted()) {
                let Some(found) =
                    self.with_bases(Some(&bases)).and_then(|it| it.least_by_members(&mut steps))
                else {
                    continue;
                };
                is_proven &= found.is_proven;
                if found.size < best.size {
                    best = Least { order: Order { bases: Some(bases), ..found.order }, ..found };
                }
            }
            best.is_proven = is_proven;
        }
        best.is_proven |= !has_room(&best);
        Some(best)
    }

    fn least_by_members(&self, steps: &mut usize) -> Option<Least> {
        let problem = self.problem()?;
        let mut best = Least {
            size: self.size(),
            order: Order::of_members(self.source_order()),
            is_proven: true,
        };
        let mut is_first = true;
        while let Some(limit) = self.limit_for(best.size.checked_sub(1)?, &problem) {
            let quick =
                is_first.then(|| pack::greedy(&problem)).filter(|it| problem.end_of(it) <= limit);
            is_first = false;
            let order =
                match quick.map_or_else(|| pack::pack(&problem, limit, steps), Packing::Found) {
                    Packing::Found(order) => Order::of_members(order),
                    Packing::Impossible => break,
                    Packing::OutOfSteps => return Some(Least { is_proven: false, ..best }),
                };
            let size = self.size_in(&order);
            if size >= best.size {
                // Empty classes that may not share an address are more than the problem models.
                let starts = vec![best.order.members, order.members];
                let (members, is_proven) =
                    best_order(self.fixed, starts, |it| Some(self.size_in(it)))?;
                let order = Order::of_members(members);
                return Some(Least { size: self.size_in(&order), order, is_proven });
            }
            best = Least { size, order, is_proven: true };
        }
        Some(best)
    }

    /// The order nearest the source among those as small as `known`.
    pub fn nearest(&self, known: &Order, size: u64) -> Order {
        let Some(subject) = self.with_bases(known.bases.as_ref()) else { return known.clone() };
        let fits =
            |members: &Vec<usize>| subject.size_in(&Order::of_members(members.clone())) <= size;
        let found = Some(self.source_order()).filter(fits).or_else(|| {
            let problem = subject.problem()?;
            let limit = subject.limit_for(size, &problem)?;
            let filled =
                Some(heuristics::filling_holes(&problem)).filter(|it| problem.end_of(it) <= limit);
            let quick = filled
                .into_iter()
                .chain([known.members.clone()])
                .min_by_key(|it| count_moves(it))?;
            let most_moves = count_moves(&quick);
            let by_members = nearest::nearest(&problem, limit, most_moves);
            let is_near = by_members.as_ref().is_some_and(|it| count_moves(it) <= 2);
            let by_runs = if is_near { None } else { subject.nearest_by_runs(limit, most_moves) };
            let found = by_runs
                .into_iter()
                .chain(by_members)
                .chain([quick])
                .min_by_key(|it| count_moves(it))?;
            Some(heuristics::untangled(found, &problem, limit)).filter(fits).or_else(|| {
                let size_or_more = |order: &Order| Some(subject.size_in(order).max(size));
                Some(best_order(self.fixed, vec![known.members.clone()], size_or_more)?.0)
            })
        });
        Order {
            members: found.unwrap_or_else(|| known.members.clone()),
            bases: known.bases.clone(),
        }
    }

    /// The order that is built member by member, each time with the least waste.
    pub fn greedy(&self) -> Vec<usize> {
        self.problem().map_or_else(|| self.source_order(), |problem| pack::greedy(&problem))
    }

    /// The smallest order that is one move away, if it has at most `size` bytes.
    pub fn by_one_move(&self, mut size: u64) -> Option<(Order, u64)> {
        let (problem, mut best) = (self.problem()?, None);
        while let Some(order) =
            self.limit_for(size, &problem).and_then(|it| nearest::nearest(&problem, it, 1))
        {
            let order = Order::of_members(order);
            let reached = self.size_in(&order);
            if reached > size || reached == 0 {
                break;
            }
            (best, size) = (Some((order, reached)), reached - 1);
        }
        best
    }

    /// The nearest order among those whose members end soonest, which leaves the longest tail.
    pub fn with_longest_tail(&self) -> Option<Order> {
        let (problem, mut steps) = (self.problem()?, STEPS / 10);
        let mut best = pack::greedy(&problem);
        while let Packing::Found(order) =
            pack::pack(&problem, problem.end_of(&best).checked_sub(8)?, &mut steps)
        {
            best = order;
        }
        let end = problem.end_of(&best);
        let is_shorter = end < problem.end_of(&self.source_order());
        is_shorter.then(|| {
            Order::of_members(nearest::nearest(&problem, end, count_moves(&best)).unwrap_or(best))
        })
    }
}
