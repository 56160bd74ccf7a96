//! Reads every typed block once: counts the objects, notes their members' values, and charges each
//! buffer to its owner. `turns` shares the work among the cores, `buffers` and `strings` do the
//! charging, `totals` sums up, and `keepers` finds what keeps the untyped blocks alive.

mod buffers;
mod keepers;
mod strings;
mod totals;
mod turns;
mod unowned;

use foldhash::HashMap;
use rayon::prelude::*;

use super::blocks::Block;
use super::census::{Census, Observed, Population, Room, Values};
use super::ledger::{Basis, Claim, Ledger};
use super::plan::{Action, Plans, Probe, Step, walk};
use super::runtime::Lifetime;
use super::site::{Owner, Site};
use super::space::{Place, Space};
use super::trace::MAX_DEPTH;
use crate::advice::Allocator;
use crate::heap::graph::NodeId;
use crate::input::Progress;
use strings::Texts;
use turns::{MAX_TURNS, Marks, Turn};
use unowned::UnownedPages;

/// A turn of fewer blocks is not worth a thread's while.
const LEAST_BLOCKS_IN_TURN: usize = 1 << 15;

pub fn count(
    space: &Space,
    plans: &Plans,
    ledger: &Ledger,
    allocator: Allocator,
    shows_strings: bool,
    progress: &Progress,
) -> Census {
    let blocks = space.blocks.count();
    let (marks, unowned) =
        &rayon::join(|| Marks::new(blocks, ledger), || UnownedPages::new(space, ledger));
    let new = |turn| {
        let (census, rooms, texts, waiting) = Default::default();
        let populations = plans.types.ids().map(|_| None).collect();
        Counter {
            space,
            plans,
            ledger,
            allocator,
            shows_strings,
            census,
            populations,
            rooms,
            marks,
            turn,
            unowned,
            texts,
            waiting,
        }
    };
    // Locals come last, since one that was moved from may still describe another's buffer.
    let each = blocks.div_ceil(MAX_TURNS - 2).max(LEAST_BLOCKS_IN_TURN);
    let last = blocks.div_ceil(each) + 1;
    let take = |number: usize, turn| {
        let mut counter = new(turn);
        match number {
            0 => counter.read_variables(Lifetime::Static),
            _ if number == last => counter.read_the_rest(),
            _ => counter.read_blocks((number - 1) * each..blocks.min(number * each), progress),
        }
        counter
    };
    let numbers = (0..last + 1).into_par_iter().with_max_len(1);
    let mut counters: Vec<Counter> =
        numbers.map(|number| take(number, Turn::first_try(number))).collect();
    // A turn that lost a buffer to an earlier turn is counted again.
    let spoilt = counters.par_iter_mut().enumerate().filter(|&(number, _)| marks.is_spoilt(number));
    spoilt.for_each(|(number, counter)| *counter = take(number, Turn::second_try(number)));

    let mut total = new(Turn::first_try(last));
    let texts: Vec<Texts> = counters.into_iter().map(|counter| total.absorb(counter)).collect();
    // Neither reads what the other writes.
    let mut observed =
        Census { members: std::mem::take(&mut total.census.members), ..Census::default() };
    rayon::join(|| strings::charge_duplicates(&texts, &mut observed), || total.finish());
    Census { members: observed.members, ..total.census }
}

/// Counts one turn.
struct Counter<'a> {
    space: &'a Space<'a>,
    plans: &'a Plans<'a>,
    ledger: &'a Ledger<'a>,
    allocator: Allocator,
    shows_strings: bool,
    census: Census,
    /// By type. Most stay empty.
    populations: Vec<Option<Box<Population>>>,
    /// The number of blocks with each type of value, request and number of slots.
    rooms: HashMap<(NodeId, Option<u64>, u64), u64>,
    /// A block is marked once it has been charged to an owner or, if untyped, a pointer to it is known.
    marks: &'a Marks,
    turn: Turn,
    unowned: &'a UnownedPages,
    texts: Texts<'a>,
    waiting: Vec<(NodeId, u64, u64, Scope)>,
}

/// What holds for the values that are being read.
#[derive(Clone, Copy, Default)]
struct Scope {
    owner: Owner,
    /// False outside the heap, and in a union.
    counts: bool,
    is_inferred: bool,
    is_alone: bool,
    depth: u8,
}

impl<'a> Counter<'a> {
    fn read_blocks(&mut self, indexes: std::ops::Range<usize>, progress: &Progress) {
        for block in self.space.blocks.range(indexes.clone()) {
            if let Some(claim) = self.ledger.claim(block.index) {
                self.read_claimed(claim, block.start, Some(block));
            }
        }
        progress.advance(indexes.len());
    }

    fn read_the_rest(&mut self) {
        let (space, ledger) = (self.space, self.ledger);
        for (&start, loose) in &ledger.loose {
            if !matches!(space.place(start), Place::Static) {
                self.read_claimed(loose.claim, start, None);
            }
        }
        self.read_variables(Lifetime::Frame);
        self.read_variables(Lifetime::Remembered);
        for &(address, ty) in &ledger.anchors {
            self.read(ty, address, 1, Scope::default());
        }
    }

    /// Adds another turn's figures, and returns its strings.
    fn absorb(&mut self, other: Self) -> Texts<'a> {
        for (ty, population) in self.plans.types.ids().zip(other.populations) {
            population.into_iter().for_each(|population| self.population(ty).add(&population));
        }
        other
            .rooms
            .into_iter()
            .for_each(|(room, count)| *self.rooms.entry(room).or_default() += count);
        for (site, observed) in other.census.members {
            self.census.members.entry(site).or_default().add(&observed);
        }
        self.census.untyped_targets.extend(other.census.untyped_targets);
        self.census.totals.rounding_bytes += other.census.totals.rounding_bytes;
        other.texts
    }

    fn finish(&mut self) {
        self.sum_up();
        self.find_keepers();
        self.share_out_rooms();
        let populations = self.plans.types.ids().zip(std::mem::take(&mut self.populations));
        self.census.populations =
            populations.filter_map(|(ty, found)| Some((ty, *found?))).collect();
    }

    fn read_variables(&mut self, lifetime: Lifetime) {
        for (position, ty, address) in self.space.variables(lifetime) {
            let owner = Owner { site: Some(Site::Variable(position)), object: None };
            self.read(ty, address, 1, Scope { owner, ..Scope::default() });
        }
    }

    /// A container's blocks are not read from here, but from the container.
    fn read_claimed(&mut self, claim: Claim, start: u64, block: Option<Block>) {
        let (plan, first) = (self.plans.of(claim.ty), start + u64::from(claim.offset));
        let scope = Scope { counts: true, is_inferred: claim.is_inferred, ..Scope::default() };
        let is_allocated = block.is_some() || matches!(self.space.place(start), Place::Unlisted);
        if claim.is_one_object() {
            let bytes = plan.size.saturating_add(claim.offset.into());
            let tail_bytes = match block {
                Some(block) if plan.tail.is_none() && (block.suits(bytes) || plan.align > 16) => 0,
                Some(block) => block.usable.saturating_sub(bytes),
                None => self
                    .ledger
                    .loose
                    .get(&start)
                    .map_or(0, |loose| loose.bytes.saturating_sub(bytes)),
            };
            if tail_bytes > 0 {
                self.population(claim.ty).tail_bytes += tail_bytes;
            } else if let Some(block) = block {
                self.census.totals.rounding_bytes += block.usable.saturating_sub(bytes);
            }
            let request = (is_allocated && tail_bytes == 0).then_some(bytes);
            *self.rooms.entry((claim.ty, request, 1)).or_default() += 1;
            self.read(claim.ty, first, 1, Scope { is_alone: is_allocated, ..scope });
        } else if let Some(array) =
            self.ledger.arrays.get(&first).filter(|_| claim.basis == Basis::Array)
        {
            self.charge_array(claim, start, block, array);
            self.read(claim.ty, first, array.length, Scope { owner: array.owner, ..scope });
        }
    }

    fn read(&mut self, ty: NodeId, first: u64, count: u64, scope: Scope) {
        self.values(ty, first, count, scope);
        while let Some((ty, first, count, scope)) = self.waiting.pop() {
            self.values(ty, first, count, Scope { depth: 0, ..scope });
        }
    }

    fn values(&mut self, ty: NodeId, first: u64, count: u64, scope: Scope) {
        let plan = self.plans.of(ty);
        if scope.depth >= MAX_DEPTH {
            self.waiting.push((ty, first, count, scope));
        } else if plan.leads_on || (scope.counts && !plan.steps.is_empty()) {
            let scope = Scope { depth: scope.depth + 1, ..scope };
            for index in 0..count {
                self.steps(&plan.steps, first.wrapping_add(index * plan.size), scope);
            }
        }
    }

    fn steps(&mut self, steps: &'a [Step], base: u64, scope: Scope) {
        let (space, memory) = (self.space, &self.space.memory);
        walk(steps, memory, base, &mut |step, at| {
            let own = Owner { object: step.owner.object.filter(|_| scope.counts), ..step.owner };
            let owner = own.or(scope.owner);
            match &step.action {
                &Action::Object(ty) if scope.counts => {
                    let population = self.population(ty);
                    population.objects += 1;
                    population.inferred += u64::from(scope.is_inferred);
                    population.alone += u64::from(scope.is_alone);
                }
                &Action::Value(probe) if scope.counts => self.observe(owner, probe, at),
                Action::Hinted { steps, .. } => self.steps(steps, at, scope),
                &Action::Embedded(hint) => {
                    let (plans, scope) = (self.plans, Scope { owner, is_alone: false, ..scope });
                    plans.embedded(hint, space, at, &mut |ty, first, count| {
                        self.values(ty, first, count, scope)
                    });
                }
                Action::Pointer(_) | Action::Dyn { .. } | Action::Interface { .. } => {
                    self.charge_pointer(memory.field(at, 0), owner)
                }
                Action::Container { container, is_whole_member, .. } => {
                    if let Some(observed) =
                        self.observed(owner).filter(|_| *is_whole_member && scope.counts)
                    {
                        let empty = container.is_empty(memory, at).into();
                        observed.values.add(Values::Container { empty });
                        observed.samples += 1;
                    }
                    self.charge_container(&**container, at, Scope { owner, ..scope });
                }
                Action::Tail(tail) => {
                    let (length, is_guess) = self.ledger.tail_length(space, tail, at);
                    let scope = Scope { counts: scope.counts && !is_guess, ..scope };
                    (0..length).for_each(|index| {
                        self.steps(&tail.steps, at.wrapping_add(index * tail.stride), scope)
                    });
                }
                Action::Union(members) => {
                    let scope = Scope { counts: false, ..scope };
                    members.iter().for_each(|(_, steps)| self.steps(steps, at, scope));
                }
                _ => {}
            }
        });
    }

    fn population(&mut self, ty: NodeId) -> &mut Population {
        self.populations[ty.index()].get_or_insert_default()
    }

    fn observed(&mut self, owner: Owner) -> Option<&mut Observed> {
        Some(self.census.members.entry(owner.site?).or_default())
    }

    fn observe(&mut self, owner: Owner, probe: Probe, at: u64) {
        let (Probe::Integer { field, .. } | Probe::Bool(field) | Probe::Nullable { field, .. }) =
            probe;
        let Some(bits) = field.read(&self.space.memory, at) else { return };
        let Some(observed) = self.observed(owner) else { return };
        observed.samples += 1;
        if let Probe::Nullable { null, .. } = probe {
            return observed.values.add(Values::Nullable { null: (bits == null).into() });
        }
        let is_signed = matches!(probe, Probe::Integer { is_signed: true, .. });
        let is_negative = is_signed && bits > field.mask >> 1;
        let value = i128::from(bits) - if is_negative { i128::from(field.mask) + 1 } else { 0 };
        observed.values.add(Values::Range { min: value, max: value, is_signed });
    }

    /// Gives each room to the counted types that its values hold.
    fn share_out_rooms(&mut self) {
        let mut objects = HashMap::default();
        for ((ty, request, slots), blocks) in std::mem::take(&mut self.rooms) {
            let plan = self.plans.of(ty);
            for &(object, objects_each) in &*objects.entry(ty).or_insert_with(|| plan.objects()) {
                let align = if object == ty { 1 } else { plan.align };
                self.population(object)
                    .rooms
                    .push((Room { request, slots, objects_each, align }, blocks));
            }
        }
    }
}
