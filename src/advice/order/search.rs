//! Runs the searches for one declaration on one target.

use std::borrow::Cow;

use super::constraints::Constraints;
use super::moves::{Arrangement, count_moves, moves};
use super::pack::{self, Packing};
use super::permutation::Order;
use super::problem::Problem;
use super::trial::{self, best_by_trial};
use super::{heuristics, nearest};
use crate::abi::{self, Footprint, Layout};
use crate::model::{Declaration, RecordId};
use crate::verify::Scenario;

/// The steps allowed for proving one type's least size, over all orders of its bases.
pub const THOROUGH: usize = 1_500_000;
/// The steps allowed where many variations of one type are tried, and no proof is claimed.
pub const QUICK: usize = 20_000;
/// With more bases than this, only single moves of a base are tried.
const PERMUTED_BASES: usize = 5;
/// With more bases than this, the bases are not moved.
const MOVED_BASES: usize = 12;

#[derive(Clone, Debug)]
pub struct Least {
    pub size: u64,
    /// Some order of that size. It may move more members than it needs to.
    pub order: Order,
    pub is_proven: bool,
}

/// The declaration has no unnamed bit-fields, so its fields are its members.
pub struct OrderSearch<'a> {
    scenario: &'a Scenario<'a>,
    declaration: Cow<'a, Declaration>,
    constraints: &'a Constraints,
    layout: Cow<'a, Layout>,
    steps: usize,
}

impl<'a> OrderSearch<'a> {
    /// The record as the scenario has it.
    pub fn new(
        scenario: &'a Scenario<'a>,
        id: RecordId,
        constraints: &'a Constraints,
    ) -> Option<Self> {
        let declaration = Cow::Borrowed(scenario.declaration(id));
        let mut layout = Cow::Borrowed(
            scenario.verified.predictive_layout(id).or(scenario.verified.explained(id))?,
        );
        if !scenario.is_unedited() {
            layout = Cow::Owned(scenario.lay_out(&declaration)?);
        }
        Some(Self { scenario, declaration, constraints, layout, steps: THOROUGH })
    }

    pub fn edited(
        scenario: &'a Scenario<'a>,
        declaration: &'a Declaration,
        constraints: &'a Constraints,
    ) -> Option<Self> {
        let (layout, declaration) =
            (Cow::Owned(scenario.lay_out(declaration)?), Cow::Borrowed(declaration));
        Some(Self { scenario, declaration, constraints, layout, steps: QUICK })
    }

    pub fn within(self, steps: usize) -> Self {
        Self { steps, ..self }
    }

    pub fn size(&self) -> u64 {
        self.layout.size
    }

    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    pub fn size_in(&self, order: &Order) -> u64 {
        let layout = self.scenario.lay_out(&order.apply(&self.declaration));
        layout.map_or(u64::MAX, |layout| layout.size)
    }

    /// The bytes that no member takes, which is an upper bound on the padding.
    pub fn bytes_beside_members(&self) -> u64 {
        let target = self.scenario.verified.target;
        let footprints = abi::footprints(&self.declaration, target, self.scenario);
        let payload: u64 = footprints.iter().flatten().map(|footprint| footprint.payload()).sum();
        self.size().saturating_sub(payload / 8)
    }

    /// Where there is a choice, the smaller member is the one said to move.
    pub fn arrangement(&self, order: Order) -> Arrangement {
        let (declaration, target) = (&*self.declaration, self.scenario.verified.target);
        let bits = |field| abi::field_bits(field, declaration, target, self.scenario);
        let size = |member: usize| bits(&declaration.fields[member]).map_or(0, |bits| bits.size);
        Arrangement { moves: moves(&order.members, &self.constraints.unmoved, size), order }
    }

    fn count(&self) -> usize {
        self.declaration.fields.len()
    }

    fn source_order(&self) -> Vec<usize> {
        (0..self.count()).collect()
    }

    fn with_bases(&self, bases: Option<&Vec<usize>>) -> Option<OrderSearch<'a>> {
        let order = Order { members: self.source_order(), bases: bases.cloned() };
        let declaration = order.apply(&self.declaration);
        let layout = Cow::Owned(self.scenario.lay_out(&declaration)?);
        Some(OrderSearch { declaration: Cow::Owned(declaration), layout, ..*self })
    }

    fn problem(&self) -> Option<Problem> {
        Some(Problem::new(&self.footprints()?, self.constraints, self.layout.members_start))
    }

    fn footprints(&self) -> Option<Vec<Footprint>> {
        let target = self.scenario.verified.target;
        let mut footprints = abi::footprints(&self.declaration, target, self.scenario).ok()?;
        for (footprint, field) in footprints.iter_mut().zip(&self.declaration.fields) {
            let bits = || abi::field_bits(field, &self.declaration, target, self.scenario);
            if field.no_unique_address && bits().is_ok_and(|bits| bits.taken == 0) {
                *footprint = Footprint::Whole { size: 0, align: 8 };
            }
        }
        Some(footprints)
    }

    /// The last bit at which the members can end in a record of at most `size` bytes.
    fn limit_for(&self, size: u64, problem: &Problem) -> Option<u64> {
        let fits = |byte: u64| {
            let target = self.scenario.verified.target;
            abi::lay_out_ending_at(&self.declaration, target, self.scenario, byte * 8)
                .is_ok_and(|layout| layout.size <= size)
        };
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
        let mut steps = self.steps;
        let mut best = self.least_by_members(&mut steps)?;
        let (align, has_virtual_bases) =
            (u64::from(self.layout.align), !self.layout.virtual_bases.is_empty());
        let is_rounded = self.size().is_multiple_of(align) && !has_virtual_bases;
        let granule = if is_rounded { align } else { 1 };
        let has_room = |best: &Least| (padding + best.size).saturating_sub(self.size()) >= granule;
        let bases_may_move = self.declaration.bases.len() > 1 && !self.constraints.keeps_bases;
        if bases_may_move && (has_room(&best) || has_virtual_bases) {
            best = self.least_by_bases(best, &mut steps);
        }
        best.is_proven |= !has_room(&best);
        Some(best)
    }

    /// Tries to beat `best` with the bases in another order.
    fn least_by_bases(&self, mut best: Least, steps: &mut usize) -> Least {
        let count = self.declaration.bases.len();
        let mut is_proven = best.is_proven && count <= PERMUTED_BASES;
        let orders = if count <= PERMUTED_BASES {
            trial::permutations(count)
        } else if count <= MOVED_BASES {
            let source: Vec<usize> = (0..count).collect();
            trial::single_moves(&source, &Constraints::default()).collect()
        } else {
            Vec::new()
        };
        for bases in orders.into_iter().filter(|order| !order.is_sorted()) {
            let search = self.with_bases(Some(&bases));
            let Some(found) = search.and_then(|search| search.least_by_members(steps)) else {
                continue;
            };
            is_proven &= found.is_proven;
            if found.size < best.size {
                best = Least { order: Order { bases: Some(bases), ..found.order }, ..found };
            }
        }
        Least { is_proven, ..best }
    }

    fn least_by_members(&self, steps: &mut usize) -> Option<Least> {
        let problem = self.problem()?;
        let mut best =
            Least { size: self.size(), order: Order::source(self.count()), is_proven: true };
        let mut is_first = true;
        while let Some(limit) = self.limit_for(best.size.checked_sub(1)?, &problem) {
            let greedy = is_first.then(|| pack::greedy(&problem));
            is_first = false;
            let packing = match greedy {
                Some(order) if problem.end_of(&order) <= limit => Packing::Found(order),
                _ => pack::pack(&problem, limit, steps),
            };
            let order = match packing {
                Packing::Found(order) => Order::of_members(problem.members_in(&order)),
                Packing::Impossible => break,
                Packing::OutOfSteps => return Some(Least { is_proven: false, ..best }),
            };
            let size = self.size_in(&order);
            if size >= best.size {
                // Empty classes that may not share an address are more than the problem models.
                let starts = vec![best.order.members, order.members];
                let size_in = |order: &Order| Some(self.size_in(order));
                let found = best_by_trial(self.count(), self.constraints, starts, size_in)?;
                let size = self.size_in(&found.order);
                return Some(Least { size, order: found.order, is_proven: found.is_proven });
            }
            best = Least { size, order, is_proven: true };
        }
        Some(best)
    }

    /// The order nearest the source among those of at most `size` bytes, of which `known` is one.
    pub fn nearest(&self, known: &Order, size: u64) -> Order {
        let search = self.with_bases(known.bases.as_ref());
        let found = search.and_then(|search| search.nearest_members(&known.members, size));
        let members = found.unwrap_or_else(|| known.members.clone());
        Order { members, bases: known.bases.clone() }
    }

    fn nearest_members(&self, known: &[usize], size: u64) -> Option<Vec<usize>> {
        if self.size() <= size {
            return Some(self.source_order());
        }
        let problem = self.problem()?;
        let limit = self.limit_for(size, &problem)?;
        let count_moves = |runs: &[usize]| count_moves(&problem.members_in(runs));
        let (filled, known_runs) = (heuristics::filling_holes(&problem), problem.runs_in(known));
        let is_nearer =
            problem.end_of(&filled) <= limit && count_moves(&filled) <= count_moves(&known_runs);
        let quick = if is_nearer { filled } else { known_runs };
        let most_moves = count_moves(&quick);
        let by_members = nearest::nearest(&problem, limit, most_moves);
        let is_near = by_members.as_ref().is_some_and(|order| count_moves(order) <= 2);
        let by_runs = if is_near { None } else { self.nearest_by_runs(limit, most_moves) };
        let by_runs = by_runs.map(|members| problem.runs_in(&members));
        let found = by_runs.into_iter().chain(by_members).chain([quick]);
        let found = found.min_by_key(|order| count_moves(order))?;
        let found = heuristics::untangled(found, &problem, limit);
        let found = Order::of_members(problem.members_in(&found));
        if self.size_in(&found) <= size {
            return Some(found.members);
        }
        let size_or_more = |order: &Order| Some(self.size_in(order).max(size));
        let best =
            best_by_trial(self.count(), self.constraints, vec![known.to_vec()], size_or_more)?;
        Some(best.order.members)
    }

    /// The nearest order that keeps neighbouring bit-fields together. A run may be longer than
    /// the number of members that the plain search can move at once.
    fn nearest_by_runs(&self, limit: u64, most_moves: usize) -> Option<Vec<usize>> {
        let is_free_bit_field = |member: usize| {
            self.declaration.fields[member].bit_width.is_some()
                && !self.constraints.fixed.contains(&member)
        };
        let members = self.source_order();
        let runs =
            members.chunk_by(|&one, &next| is_free_bit_field(one) && is_free_bit_field(next));
        let runs = runs.filter(|run| run.len() > 1).map(|run| run[0]..run[0] + run.len());
        let mut constraints = self.constraints.clone();
        constraints.together.extend(runs);
        if constraints == *self.constraints {
            return None;
        }
        let problem = Problem::new(&self.footprints()?, &constraints, self.layout.members_start);
        Some(problem.members_in(&nearest::nearest(&problem, limit, most_moves)?))
    }

    /// The order that is built member by member, each time with the least waste.
    pub fn greedy(&self) -> Vec<usize> {
        let greedy = |problem: Problem| problem.members_in(&pack::greedy(&problem));
        self.problem().map_or_else(|| self.source_order(), greedy)
    }

    /// The smallest order that is one move away, and its size, if that is at most `size` bytes.
    pub fn by_one_move(&self, mut size: u64) -> Option<(Order, u64)> {
        let (problem, mut best) = (self.problem()?, None);
        while let Some(limit) = self.limit_for(size, &problem)
            && let Some(order) = nearest::nearest(&problem, limit, 1)
        {
            let order = Order::of_members(problem.members_in(&order));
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
        let (problem, mut steps) = (self.problem()?, self.steps / 10);
        let mut best = pack::greedy(&problem);
        while let Packing::Found(order) =
            pack::pack(&problem, problem.end_of(&best).checked_sub(8)?, &mut steps)
        {
            best = order;
        }
        let end = problem.end_of(&best);
        let is_shorter = end < problem.end_of(&self.source_order());
        is_shorter.then(|| {
            let order = nearest::nearest(&problem, end, count_moves(&best)).unwrap_or(best);
            Order::of_members(problem.members_in(&order))
        })
    }
}
