//! Settles the pointers whose blocks do not fit their types: arrays, flexible arrays, intrusive
//! links, common headers and pools. Each guess starts from a typed pointer, and never from a size.

use std::cmp::Reverse;

use super::evidence::sole_best;
use super::{Tracer, Trail};
use crate::heap::blocks::{Block, Fit};
use crate::heap::ledger::{Array, Basis, Claim};
use crate::heap::plan::{Extent, Pointer};
use crate::heap::shapes::{Field, Nested};
use crate::heap::space::Place;
use crate::model::Language;
use crate::model::runtime::TypeId;

/// With this many doubts waiting, they are settled early, to bound the memory that they take.
const MAX_DOUBTS: usize = 1 << 19;
/// A mapping of its own ends with up to this much that was never asked for.
const PAGE: u64 = 4096;

pub struct Doubt<'a> {
    pub ty: TypeId,
    pub address: u64,
    /// The pointer and its place. Without one, a vtable has confirmed the type.
    pub source: Option<(&'a Pointer, u64)>,
    pub trail: Trail,
}

impl<'a> Tracer<'a> {
    pub(super) fn doubt(&mut self, doubt: Doubt<'a>, block: Block) {
        if self.is_open(&doubt, block) {
            self.doubts.push(doubt);
        }
        if self.doubts.len() >= MAX_DOUBTS && !self.is_inferring {
            self.settle_doubts();
        }
    }

    /// Whether the pointer could still add to what is known about its block.
    fn is_open(&self, doubt: &Doubt, block: Block) -> bool {
        let Some(claim) = self.ledger.claim(block.index) else { return true };
        claim.ty != doubt.ty && self.ledger.is_storage(claim, doubt.address - block.start)
    }

    pub(super) fn settle_doubts(&mut self) {
        self.is_inferring = true;
        self.finish_waiting();
        while !self.doubts.is_empty() {
            let mut doubts = std::mem::take(&mut self.doubts);
            // A pointer to a block's start says most, unless others show the block to be a pool.
            doubts.sort_by_key(|doubt| (Reverse(doubt.address), doubt.trail.is_inferred));
            for doubt in doubts {
                if let Place::Block(block) = self.space.place(doubt.address)
                    && self.is_open(&doubt, block)
                {
                    self.settle(Doubt { trail: Trail { depth: 0, ..doubt.trail }, ..doubt }, block);
                    self.finish_waiting();
                }
            }
        }
        self.is_inferring = false;
    }

    fn settle(&mut self, doubt: Doubt<'a>, block: Block) {
        let Doubt { ty, address, source, trail } = doubt;
        let (plan, offset) = (self.plans.of(ty), address - block.start);
        let (extent, at) = source.map(|(pointer, at)| (&pointer.extent, at)).unzip();
        let read = |field: &Field| field.read(&self.space.memory, at?);
        let array = |length, capacity| Array { length, capacity, owner: trail.owner };
        let figures: Vec<u64> = match extent {
            Some(Extent::Slice(length)) => {
                let length =
                    read(length).filter(|&length| block.suits(plan.size.saturating_mul(length)));
                if let (Some(length @ 1..), 0) = (length, offset) {
                    self.claim_array(ty, block, address, array(length, length), trail);
                }
                return;
            }
            Some(Extent::Unknown(lengths)) => lengths.iter().filter_map(read).collect(),
            _ => Vec::new(),
        };
        if self.ledger.claim(block.index).is_some_and(|claim| claim.basis != Basis::Scalars) {
            return self.settle_in_pool(ty, address, block, trail);
        }
        let is_single_site = trail.owner.site.is_some_and(|site| self.single_sites.contains(&site));
        if let Some(length) = self.length_in_cookie(ty, address, block) {
            self.claim_array(ty, block, address, array(length, length), trail);
        } else if offset == 0
            && let Some((length, capacity)) = self.length_beside(ty, block, &figures)
        {
            self.claim_array(ty, block, address, array(length, capacity), trail.inferred());
        } else if offset == 0
            && (block.fit(plan.size) == Fit::Exact || (is_single_site && block.suits(plan.size)))
        {
            self.reach_block(ty, block, Basis::Pointer, trail);
        } else if offset == 0 && plan.tail.is_some_and(|tail| tail.offset <= block.usable) {
            self.claim_inferred(ty, block, trail);
        } else if let Some(holder) = self.likeliest_holder(ty, offset, block) {
            self.claim_inferred(holder, block, trail);
        } else if offset == 0
            && let Some(length) = self.length_by_contents(ty, block, &figures)
        {
            let capacity =
                if figures.contains(&length) { block.usable / plan.size } else { length };
            self.claim_array(ty, block, address, array(length, capacity), trail.inferred());
        } else if offset == 0
            && source.is_none()
            && block.usable / 2 < plan.size
            && plan.size < block.usable
        {
            self.claim_inferred(ty, block, trail);
        } else {
            self.settle_in_pool(ty, address, block, trail);
        }
    }

    fn claim_inferred(&mut self, ty: TypeId, block: Block, trail: Trail) {
        if self.offer(block, Claim::new(ty, Basis::Pointer, true), trail) {
            self.values(ty, block.start, 1, trail.inferred().on_heap());
        }
    }

    /// Whether the object counts is decided later, by what else is found in the block.
    fn settle_in_pool(&mut self, ty: TypeId, address: u64, block: Block, trail: Trail) {
        let size = self.plans.of(ty).size;
        if self.plans.types.record(ty).is_some()
            && size <= block.end() - address
            && self.ledger.loose.get(&address).is_none_or(|known| known.claim.ty != ty)
            && self.evidence(ty, address).is_some()
            && self.offer_loose(address, size, Claim::new(ty, Basis::Pointer, true))
        {
            self.values(ty, address, 1, trail.inferred().on_heap());
        }
    }

    /// `new T[n]` keeps `n` before the elements, if they have a destructor.
    fn length_in_cookie(&self, ty: TypeId, first: u64, block: Block) -> Option<u64> {
        let (plan, record) = (self.plans.of(ty), self.plans.types.record(ty)?);
        let (cookie, length) = (plan.align.clamp(8, PAGE), self.space.memory.field(first - 8, 0));
        let fits = block.suits(plan.size.checked_mul(length)?.checked_add(cookie)?);
        let is_cookie = record.language == Language::Cpp && first - block.start == cookie;
        (is_cookie && fits && length > 0).then_some(length)
    }

    /// The length and the capacity, if one of the integers beside the pointer explains the block.
    fn length_beside(&self, ty: TypeId, block: Block, figures: &[u64]) -> Option<(u64, u64)> {
        let size = self.plans.of(ty).size;
        if self.plans.of(ty).tail.is_some() {
            return None;
        }
        let explains = |&count: &u64| count > 0 && block.suits(size.saturating_mul(count));
        let capacity = figures.iter().copied().filter(explains).max()?;
        // A hash table's count says nothing of where its entries are, and it fills every slot.
        let is_sparse = |length: u64| {
            let rest =
                (length..capacity).map(|index| self.evidence(ty, block.start + index * size));
            rest.take(64).all(|evidence| evidence.is_some())
                && (0..length.min(64)).any(|index| self.is_zero(block.start + index * size, size))
        };
        let length = figures.iter().copied().find(|&length| length < capacity);
        let length = length.filter(|&length| !is_sparse(length)).unwrap_or(capacity);
        let is_sound = length == 0 || self.evidence(ty, block.start).is_some();
        (is_sound && (capacity > 1 || length == 0)).then_some((length, capacity))
    }

    /// The number of leading elements that look valid, if they make the block an array.
    fn length_by_contents(&self, ty: TypeId, block: Block, figures: &[u64]) -> Option<u64> {
        let size = self.plans.of(ty).size;
        let room = block.usable / size;
        let has_other_objects = {
            let mut inside = self.ledger.loose.range(block.start..block.end());
            inside.any(|(&start, loose)| {
                let offset = (start - block.start) % size;
                !self.plans.types.holds_at(ty, offset, loose.claim.ty)
            })
        };
        let is_header = self.holders.extensions(ty).next().is_some() && room < 16;
        if room < 2
            || !block.suits(room * size)
            || is_header
            || has_other_objects
            || self.holders.could_fill(ty, block)
        {
            return None;
        }
        let address = |index: u64| block.start + index * size;
        let valid = (0..room)
            .take_while(|&index| self.evidence(ty, address(index)).is_some())
            .count() as u64;
        if let Some(&length) = figures.iter().find(|&&length| length <= valid && length > room / 4)
        {
            return Some(length);
        }
        // Zeros at the end are spare room, unless the whole array is zeros.
        let written = (0..valid).rfind(|&index| !self.is_zero(address(index), size));
        (valid >= 2 && valid > room / 4).then(|| written.map_or(valid, |last| last + 1))
    }

    fn is_zero(&self, address: u64, size: u64) -> bool {
        self.space.memory.get(address, size).is_none_or(|bytes| bytes.iter().all(|&byte| byte == 0))
    }

    /// The one struct that has `inner` at `offset`, fits the block, and has the most evidence.
    fn likeliest_holder(&self, inner: TypeId, offset: u64, block: Block) -> Option<TypeId> {
        let weigh = |&Nested { ty, .. }: &Nested| {
            let plan = self.plans.of(ty);
            let (fit, text) = match (plan.tail, block.fit(plan.size)) {
                (Some(tail), _) if self.plans.types.is_byte(tail.ty) => {
                    let room = block.usable.checked_sub(tail.offset)?;
                    let text = self.space.text(block.start + tail.offset, room)?;
                    let is_printable = !text.is_empty()
                        && text.iter().all(|&byte| byte >= b'\t')
                        && str::from_utf8(text).is_ok();
                    let fills = block.suits(tail.offset + text.len() as u64 + 1);
                    (is_printable && fills).then_some((Fit::Exact, 1))?
                }
                (_, fit @ (Fit::Exact | Fit::Slack)) => (fit, 0),
                (Some(_), Fit::TooLarge) => (Fit::TooLarge, 0),
                _ => return None,
            };
            let evidence = self.evidence(ty, block.start)? + text;
            // A flexible array fits any size, so its own members must speak for it.
            let adds_evidence = || Some(evidence) > self.evidence(inner, block.start + offset);
            (fit != Fit::TooLarge || adds_evidence()).then_some(((evidence, Reverse(fit)), ty))
        };
        let holders = self.holders.of(inner).iter().filter(|holder| holder.offset == offset);
        sole_best(holders.filter_map(weigh))
    }
}
