//! Settles the pointers whose blocks do not fit their types: arrays, flexible arrays, intrusive
//! links, common headers and pools. Each guess starts from a typed pointer, and never from a size.

use std::cmp::Reverse;

use super::evidence::sole_best;
use super::{Tracer, Trail};
use crate::heap::blocks::{Block, Fit};
use crate::heap::graph::NodeId;
use crate::heap::ledger::{Array, Basis, Claim, Loose};
use crate::heap::plan::{Length, Pointer};
use crate::heap::shapes::{Field, Nested};
use crate::model::Language;

/// With this many doubts waiting, they are settled early, to bound the memory that they take.
const MAX_DOUBTS: usize = 1 << 19;
/// A mapping of its own ends with up to this much that was never asked for.
const PAGE: u64 = 4096;

/// Whether the bytes before a null look like text, and not like a small number.
pub fn is_printable(text: &[u8]) -> bool {
    let is_letter = |&byte: &u8| byte >= b' ' || byte.is_ascii_whitespace() || byte == 0x1b;
    !text.is_empty() && text.iter().all(is_letter) && str::from_utf8(text).is_ok()
}

pub struct Doubt<'a> {
    pub ty: NodeId,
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
        (claim.ty != doubt.ty || claim.basis == Basis::Scalars)
            && self.ledger.is_storage(claim, doubt.address - block.start)
    }

    pub(super) fn settle_doubts(&mut self) {
        self.is_inferring = true;
        self.finish_waiting();
        while !self.doubts.is_empty() {
            let mut doubts = std::mem::take(&mut self.doubts);
            // A pointer to a block's start says most, unless others show the block to be a pool.
            doubts.sort_by_key(|doubt| (Reverse(doubt.address), doubt.trail.is_inferred));
            for doubt in doubts {
                if let Some(block) = self.space.blocks.containing(doubt.address)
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
        let (elements, at) = source.map(|(pointer, at)| (&pointer.length, at)).unzip();
        let read = |field: &Field| field.read(&self.space.memory, at?);
        let array = |length, capacity| Array { length, capacity, owner: trail.owner };
        let figures: Vec<u64> = match elements {
            Some(Length::Slice(length)) => {
                let length =
                    read(length).filter(|&length| block.suits(plan.size.saturating_mul(length)));
                if let (Some(length @ 1..), 0) = (length, offset) {
                    self.claim_array(ty, block, address, array(length, length), trail);
                }
                return;
            }
            Some(Length::Unknown(lengths)) => lengths.iter().filter_map(read).collect(),
            _ => Vec::new(),
        };
        if self.plans.is_scalar(ty) {
            let bounds = self
                .length_beside(ty, block, &figures)
                .filter(|(length, capacity)| length < capacity);
            if let Some((length, capacity)) = bounds {
                self.claim_array(ty, block, address, array(length, capacity), trail.inferred());
            }
            return;
        } else if self.ledger.claim(block.index).is_some_and(|claim| claim.basis != Basis::Scalars)
        {
            return self.settle_in_pool(ty, address, block, trail);
        }
        if let Some(length) = self.length_in_cookie(ty, address, block) {
            self.claim_array(ty, block, address, array(length, length), trail);
        } else if offset == 0
            && let Some((length, capacity)) = self.length_beside(ty, block, &figures)
        {
            self.claim_array(ty, block, address, array(length, capacity), trail.inferred());
        } else if offset == 0 && block.fit(plan.size) == Fit::Exact {
            self.reach_block(ty, block, Basis::Pointer, trail);
        } else if offset > 0 || !self.postpone(&doubt, block) {
            self.settle_by_contents(&doubt, block, &figures);
        }
    }

    fn settle_by_contents(&mut self, doubt: &Doubt, block: Block, figures: &[u64]) {
        let &Doubt { ty, address, source, trail } = doubt;
        let (plan, offset) = (self.plans.of(ty), address - block.start);
        let is_single_site = trail.owner.site.is_some_and(|site| self.single_sites.contains(&site));
        // A class with a vtable may be allocated with some bytes after it.
        let has_trailer =
            source.is_none() && (plan.size..plan.size.saturating_mul(2)).contains(&block.usable);
        if offset == 0 && is_single_site && block.suits(plan.size) {
            self.reach_block(ty, block, Basis::Pointer, trail);
        } else if offset == 0 && plan.tail.is_some_and(|tail| tail.offset <= block.usable) {
            self.claim_inferred(ty, block, trail);
        } else if let Some(holder) = self.likeliest_holder(ty, offset, block) {
            self.claim_inferred(holder, block, trail);
        } else if offset == 0
            && let Some((length, capacity)) = self.length_by_contents(ty, block, figures)
        {
            let array = Array { length, capacity, owner: trail.owner };
            self.claim_array(ty, block, address, array, trail.inferred());
        } else if offset == 0 && has_trailer {
            self.claim_inferred(ty, block, trail);
        } else {
            self.settle_in_pool(ty, address, block, trail);
        }
    }

    pub(super) fn claim_inferred(&mut self, ty: NodeId, block: Block, trail: Trail) {
        self.claim_object(block, Claim::new(ty, Basis::Pointer, true), trail.inferred());
    }

    /// Whether the object counts is decided later, by what else is found in the block.
    fn settle_in_pool(&mut self, ty: NodeId, address: u64, block: Block, trail: Trail) {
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
    fn length_in_cookie(&self, ty: NodeId, first: u64, block: Block) -> Option<u64> {
        let (plan, record) = (self.plans.of(ty), self.plans.types.record(ty)?);
        let (cookie, length) = (plan.align.clamp(8, PAGE), self.space.memory.field(first - 8, 0));
        let fits = block.suits(plan.size.checked_mul(length)?.checked_add(cookie)?);
        let is_cookie = record.language == Language::Cpp && first - block.start == cookie;
        (is_cookie && fits && length > 0).then_some(length)
    }

    /// The length and the capacity, if one of the integers beside the pointer explains the block.
    fn length_beside(&self, ty: NodeId, block: Block, figures: &[u64]) -> Option<(u64, u64)> {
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

    /// The length and the capacity, if the block's leading elements look valid and make it an array.
    fn length_by_contents(&self, ty: NodeId, block: Block, figures: &[u64]) -> Option<(u64, u64)> {
        let size = self.plans.of(ty).size;
        let room = block.usable / size;
        let is_other = |(&start, loose): (&u64, &Loose)| {
            !self.plans.types.holds_at(ty, (start - block.start) % size, loose.claim.ty)
        };
        if room < 2
            || !block.suits(room * size)
            || self.holders.could_fill(ty, block)
            || self.holders.extensions(ty).any(|outer| self.plans.of(outer).tail.is_some())
            || self.ledger.loose.range(block.start..block.end()).any(is_other)
        {
            return None;
        }
        let address = |index: u64| block.start + index * size;
        let evidence = |index: u64| self.evidence(ty, address(index));
        let valid = (0..room).take_while(|&index| evidence(index).is_some()).count() as u64;
        let is_the_end = |&length: &u64| {
            (room / 4 + 1..=valid).contains(&length)
                && (length..valid).all(|index| evidence(index) == Some(0))
        };
        if let Some(length) = figures.iter().copied().find(is_the_end) {
            return Some((length, room));
        }
        // Zeros at the end are spare room, unless the whole array is zeros.
        let written = (0..valid).rfind(|&index| !self.is_zero(address(index), size));
        let length = written.map_or(valid, |last| last + 1);
        (valid >= 2 && valid > room / 4).then_some((length, length))
    }

    fn is_zero(&self, address: u64, size: u64) -> bool {
        self.space.memory.get(address, size).is_none_or(|bytes| bytes.iter().all(|&byte| byte == 0))
    }

    /// The one struct that has `inner` at `offset`, fits the block, and has the most evidence.
    fn likeliest_holder(&self, inner: NodeId, offset: u64, block: Block) -> Option<NodeId> {
        let holders = self.holders.of(inner).iter().filter(|holder| holder.offset == offset);
        let weigh =
            |&Nested { ty, .. }: &Nested| Some((self.weigh_holder(ty, inner, offset, block)?, ty));
        sole_best(holders.filter_map(weigh))
    }

    /// The evidence that the block is a `holder`, and how well that fits. None if it is not one.
    pub(super) fn weigh_holder(
        &self,
        holder: NodeId,
        inner: NodeId,
        offset: u64,
        block: Block,
    ) -> Option<(u32, Reverse<Fit>)> {
        let plan = self.plans.of(holder);
        let (fit, text) = match (plan.tail, block.fit(plan.size)) {
            (Some(tail), _) if self.plans.types.is_byte(tail.ty) => {
                let room = block.usable.checked_sub(tail.offset)?;
                let text = self.space.text(block.start + tail.offset, room)?;
                let fills = block.suits(tail.offset + text.len() as u64 + 1);
                (is_printable(text) && fills).then_some((Fit::Exact, 1))?
            }
            (_, fit @ (Fit::Exact | Fit::Slack)) => (fit, 0),
            (Some(_), Fit::TooLarge) => (Fit::TooLarge, 0),
            _ => return None,
        };
        let evidence = self.evidence(holder, block.start)? + text;
        // A flexible array fits any size, so its own members must speak for it.
        let adds_evidence = || Some(evidence) > self.evidence(inner, block.start + offset);
        (fit != Fit::TooLarge || adds_evidence()).then_some((evidence, Reverse(fit)))
    }
}
