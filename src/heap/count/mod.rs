//! Reads every typed block once: counts the objects, notes their members' values, and charges each
//! buffer to its owner. `buffers` does the charging, `totals` sums up, and `keepers` finds what
//! keeps the untyped blocks alive.

mod buffers;
mod keepers;
mod totals;
mod unowned;

use foldhash::{HashMap, HashSet};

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
use unowned::UnownedPages;

const BLOCKS_PER_REPORT: usize = 1 << 12;

pub struct Counter<'a> {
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
    /// By the block's index: it has been charged to an owner or, if untyped, a pointer to it is known.
    is_charged: Vec<bool>,
    charged_loose: HashSet<u64>,
    unowned: UnownedPages,
    /// The copies of each string, by its hash.
    copies: HashMap<u64, u32>,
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
    pub fn new(
        space: &'a Space,
        plans: &'a Plans,
        ledger: &'a Ledger,
        allocator: Allocator,
        shows_strings: bool,
    ) -> Self {
        Self {
            space,
            plans,
            ledger,
            allocator,
            shows_strings,
            census: Census::default(),
            populations: plans.types.ids().map(|_| None).collect(),
            rooms: HashMap::default(),
            is_charged: vec![false; space.blocks.count()],
            charged_loose: HashSet::default(),
            unowned: UnownedPages::new(space, ledger),
            copies: HashMap::default(),
            waiting: Vec::new(),
        }
    }

    /// Locals come last, since one that was moved from may still describe another's buffer.
    pub fn count(mut self, progress: &Progress) -> Census {
        let (space, ledger) = (self.space, self.ledger);
        self.read_variables(Lifetime::Static);
        for block in space.blocks.iter() {
            if let Some(claim) = ledger.claim(block.index) {
                self.read_claimed(claim, block.start, Some(block));
            }
            if block.index.is_multiple_of(BLOCKS_PER_REPORT) {
                progress.advance(BLOCKS_PER_REPORT);
            }
        }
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
        self.sum_up();
        self.find_keepers();
        self.share_out_rooms();
        let populations = self.plans.types.ids().zip(self.populations);
        self.census.populations =
            populations.filter_map(|(ty, found)| Some((ty, *found?))).collect();
        self.census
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
                        observed.values.add(Values::Container {
                            empty: container.is_empty(memory, at).into(),
                        });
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
                    members.iter().for_each(|(_, steps)| {
                        self.steps(steps, at, Scope { counts: false, ..scope })
                    });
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
