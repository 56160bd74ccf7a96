//! Gives blocks their types, by following typed pointers from the roots.
//!
//! What is certain is followed first: globals, vtables, then locals. A pointer whose block does not
//! fit its type waits as a doubt, and `infer` settles those last, with the help of `evidence`,
//! `holders` and `headers`. Nothing is counted here, since a later claim may replace an earlier one.

mod evidence;
mod go;
mod headers;
mod hinted;
mod holders;
mod infer;
mod pointers;
mod pools;
mod propose;
mod recall;

use foldhash::HashSet;

use super::blocks::Block;
use super::containers::{Buffer, Sink};
use super::hints::Outcome;
use super::ledger::{Basis, Claim, Ledger};
use super::plan::{Action, Plans, Step, walk};
use super::runtime::Lifetime;
use super::site::{Owner, Site, SiteNames};
use super::space::{Place, Space};
use crate::heap::graph::NodeId;
use crate::input::Progress;
use go::View;
use headers::Headers;
use hinted::ActiveHint;
use holders::Holders;
use infer::Doubt;
pub use propose::Proposal;
use propose::Sightings;

/// Pointers are followed by recursion this deep, and the rest waits on a list.
pub const MAX_DEPTH: u8 = 48;
/// An aligned allocation can leave a container's block this much larger than was asked.
const ALIGNMENT_SLACK: u64 = 64;
const BLOCKS_PER_REPORT: usize = 1 << 12;

pub fn trace<'a>(space: &'a Space, plans: &'a Plans<'a>, progress: &'a Progress) -> Ledger<'a> {
    traced(space, plans, progress, None).ledger
}

/// Traces, and returns the hints that would type more.
pub fn propose<'a>(
    space: &'a Space,
    plans: &'a Plans<'a>,
    progress: &'a Progress,
    names: &SiteNames,
) -> Vec<Proposal> {
    let mut tracer = traced(space, plans, progress, Some(Sightings::default()));
    let sightings = tracer.sightings.take().unwrap_or_default();
    tracer.propose(&sightings, names)
}

fn traced<'a>(
    space: &'a Space,
    plans: &'a Plans<'a>,
    progress: &'a Progress,
    sightings: Option<Sightings<'a>>,
) -> Tracer<'a> {
    let mut tracer = Tracer {
        sightings,
        interiors: Vec::new(),
        views: Vec::new(),
        space,
        plans,
        progress,
        ledger: Ledger::new(plans.types, space.blocks.count()),
        holders: Holders::new(plans.types),
        headers: Headers::default(),
        visited: HashSet::default(),
        single_sites: HashSet::default(),
        waiting: Vec::new(),
        waiting_runs: Vec::new(),
        doubts: Vec::new(),
        is_inferring: false,
        is_recalling: false,
        claimed: 0,
    };
    tracer.trace_variables(Lifetime::Static);
    for (start, class) in space.blocks_with_vtables() {
        if let Some(block) = space.blocks.containing(start) {
            tracer.reach_by_vtable(block, class);
            tracer.finish_waiting();
        }
    }
    tracer.trace_variables(Lifetime::Frame);
    tracer.settle_all();
    tracer.recall();
    pools::settle(&mut tracer.ledger, space);
    tracer
}

/// How the tracer came to a place.
#[derive(Clone, Copy, Default)]
struct Trail {
    owner: Owner,
    is_inferred: bool,
    /// The place is in a frame, where a value may be uninitialised or moved from.
    may_be_stale: bool,
    depth: u8,
    hint: Option<ActiveHint>,
}

impl Trail {
    fn inferred(self) -> Self {
        Self { is_inferred: true, ..self }
    }

    fn on_heap(self) -> Self {
        Self { may_be_stale: false, ..self }
    }
}

struct Tracer<'a> {
    space: &'a Space<'a>,
    plans: &'a Plans<'a>,
    progress: &'a Progress,
    ledger: Ledger<'a>,
    holders: Holders<'a>,
    headers: Headers,
    /// The objects that have been traced and have no claim to say so.
    visited: HashSet<(u64, NodeId)>,
    /// The pointers that have been seen to point to a block of exactly one object.
    single_sites: HashSet<Site>,
    /// Single objects, with whether they are inferred. Millions may wait, so each is kept small.
    waiting: Vec<(u64, NodeId, bool)>,
    waiting_runs: Vec<(NodeId, u64, u64, Trail)>,
    doubts: Vec<Doubt<'a>>,
    /// The hinted objects that start inside a block.
    interiors: Vec<(Outcome, Trail)>,
    views: Vec<View>,
    /// It is there only while hints are proposed.
    sightings: Option<Sightings<'a>>,
    is_inferring: bool,
    /// The roots are from another sample, and may add to what is known but not change it.
    is_recalling: bool,
    claimed: usize,
}

impl<'a> Tracer<'a> {
    fn trace_variables(&mut self, lifetime: Lifetime) {
        for (position, ty, address) in self.space.variables(lifetime) {
            if self.visited.insert((address, ty)) {
                let hint = self.plans.hints.at(Site::Variable(position), |_, _| false);
                let active = |position| ActiveHint { position, site: address, is_outermost: true };
                let trail = Trail {
                    hint: hint.map(active),
                    owner: Owner { site: Some(Site::Variable(position)), object: None },
                    may_be_stale: lifetime != Lifetime::Static,
                    is_inferred: lifetime == Lifetime::Remembered,
                    ..Trail::default()
                };
                self.values(ty, address, 1, trail);
                self.finish_waiting();
            }
        }
    }

    fn settle_all(&mut self) {
        loop {
            self.settle_doubts();
            if !(self.settle_headers() || self.settle_views() || self.settle_interiors()) {
                return;
            }
        }
    }

    fn finish_waiting(&mut self) {
        loop {
            if let Some((address, ty, is_inferred)) = self.waiting.pop() {
                self.values(ty, address, 1, Trail { is_inferred, ..Trail::default() });
            } else if let Some((ty, first, count, trail)) = self.waiting_runs.pop() {
                self.values(ty, first, count, Trail { depth: 0, ..trail });
            } else {
                return;
            }
        }
    }

    fn values(&mut self, ty: NodeId, first: u64, count: u64, trail: Trail) {
        let plan = self.plans.of(ty);
        if !plan.leads_on {
            return;
        }
        if trail.depth < MAX_DEPTH {
            let trail = Trail { depth: trail.depth + 1, ..trail };
            for index in 0..count {
                self.steps(&plan.steps, first.wrapping_add(index * plan.size), trail);
            }
        } else if count == 1 && !trail.may_be_stale && plan.steps[0].owner.object.is_some() {
            self.waiting.push((first, ty, trail.is_inferred));
        } else {
            self.waiting_runs.push((ty, first, count, trail));
        }
    }

    fn steps(&mut self, steps: &'a [Step], base: u64, trail: Trail) {
        let space = self.space;
        walk(steps, &space.memory, base, &mut |step, at| {
            let trail = Trail { owner: step.owner.or(trail.owner), ..trail };
            match &step.action {
                Action::Pointer(pointer) => self.follow(pointer, at, trail),
                &Action::Dyn { vtable, is_shared } => self.follow_dyn(at, vtable, is_shared, trail),
                &Action::Container { ref container, has_own_allocator, .. } => {
                    let mut claims = Claims { tracer: self, trail, has_own_allocator };
                    container.visit(&space.memory, at, &mut claims);
                }
                Action::Tail(tail) => {
                    let (length, is_guess) = self.ledger.tail_length(space, tail, at);
                    for index in 0..length {
                        let is_beyond = is_guess && index >= tail.declared;
                        let trail = if is_beyond { trail.inferred() } else { trail };
                        self.steps(&tail.steps, at.wrapping_add(index * tail.stride), trail);
                    }
                }
                &Action::Interface { has_table } => self.follow_interface(at, has_table, trail),
                &Action::Embedded(hint) => {
                    self.plans.embedded(hint, space, at, &mut |ty, first, count| {
                        self.values(ty, first, count, trail)
                    })
                }
                &Action::Hinted { hint: position, ref steps } => {
                    let hint = Some(ActiveHint { position, site: at, is_outermost: true });
                    self.steps(steps, at, Trail { hint, ..trail });
                }
                Action::Union(members) => {
                    if let Some((sightings, site)) = self.sightings.as_mut().zip(step.owner.site) {
                        sightings.unions.entry(site).or_insert((members, Vec::new())).1.push(at);
                    }
                    if let Some(steps) = self.likeliest(members, at) {
                        self.steps(steps, at, trail.inferred());
                    }
                }
                _ => {}
            }
        });
    }

    /// Traces an object that is not a block's.
    fn anchor(&mut self, ty: NodeId, address: u64, trail: Trail) {
        if self.plans.of(ty).leads_on && self.visited.insert((address, ty)) {
            self.ledger.anchors.push((address, ty));
            self.values(ty, address, 1, trail);
        }
    }

    /// Returns whether the block's contents must be traced.
    fn offer(&mut self, block: Block, new: Claim, trail: Trail) -> bool {
        if self.is_recalling {
            let is_possible =
                || self.evidence(new.ty, block.start + u64::from(new.offset)).is_some();
            if self.ledger.claim(block.index).is_some() || (new.is_one_object() && !is_possible()) {
                return false;
            }
        }
        let Some(old) = self.ledger.claim(block.index) else {
            self.claimed += 1;
            if self.claimed.is_multiple_of(BLOCKS_PER_REPORT) {
                self.progress.advance(BLOCKS_PER_REPORT);
            }
            return self.ledger.offer(block, new);
        };
        if old.is_inferred || new.is_inferred || !old.contradicts(&new, self.plans.types) {
            return self.ledger.offer(block, new);
        } else if trail.may_be_stale {
            return false;
        }
        let is_first = !self.ledger.conflicts.contains_key(&block.index);
        self.ledger.conflicts.entry(block.index).or_insert([old.ty, new.ty]);
        // One of two plain pointers dangles, and the block's contents may tell which.
        let is_possible = |ty| self.evidence(ty, block.start).is_some();
        let are_plain = old.basis == Basis::Pointer && new.basis == Basis::Pointer;
        if is_first && are_plain && !is_possible(old.ty) && is_possible(new.ty) {
            self.ledger.set(block, new);
            return true;
        }
        self.ledger.offer(block, new)
    }

    /// Claims memory that is no block of its own. Returns whether it must be traced.
    fn offer_loose(&mut self, start: u64, bytes: u64, claim: Claim) -> bool {
        self.space.memory.get(start, bytes).is_some()
            && self.ledger.offer_loose(start, bytes, claim)
    }
}

/// Claims the blocks of one container.
struct Claims<'t, 'a> {
    tracer: &'t mut Tracer<'a>,
    trail: Trail,
    has_own_allocator: bool,
}

impl Sink for Claims<'_, '_> {
    fn buffer(&mut self, buffer: &Buffer) -> bool {
        let claim = Claim::new(buffer.element(), Basis::Container, self.trail.is_inferred);
        let fits = |block: Block| {
            let spare = block.usable.checked_sub(buffer.bytes);
            block.suits(buffer.bytes)
                || spare.is_some_and(|spare| spare <= ALIGNMENT_SLACK && !buffer.is_view)
        };
        match self.tracer.space.place(buffer.start) {
            Place::Block(block) if block.start == buffer.start && fits(block) => {
                self.tracer.offer(block, claim, self.trail)
            }
            Place::Block(_) | Place::Static if !self.has_own_allocator => false,
            Place::Dead | Place::Nowhere => false,
            _ => self.tracer.offer_loose(buffer.start, buffer.bytes, claim),
        }
    }

    fn values(&mut self, ty: NodeId, first: u64, count: u64) {
        self.tracer.values(ty, first, count, self.trail.on_heap());
    }

    fn view(&mut self, ty: NodeId, first: u64, length: u64) {
        self.tracer.note_view(View { ty, first, length, trail: self.trail });
    }
}
