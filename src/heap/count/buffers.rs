//! Charges buffers to their owners, and finds the spare capacity in them.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;

use super::strings::Text;
use super::{Counter, Scope};
use crate::heap::blocks::Block;
use crate::heap::census::Target;
use crate::heap::containers::{Buffer, Container, Sink};
use crate::heap::graph::NodeId;
use crate::heap::ledger::{Array, Basis, Claim};
use crate::heap::shapes::Nested;
use crate::heap::site::Owner;
use crate::heap::space::Place;

const MAX_HEADER_BYTES: u64 = 16;
const PAGE: u64 = 4096;

impl<'a> Counter<'a> {
    pub(super) fn charge_container(&mut self, container: &dyn Container, at: u64, scope: Scope) {
        let memory = &self.space.memory;
        container.visit(memory, at, &mut Charges { counter: self, scope });
    }

    pub(super) fn charge_array(
        &mut self,
        claim: Claim,
        start: u64,
        block: Option<Block>,
        array: &Array,
    ) {
        let (size, offset) = (self.plans.of(claim.ty).size, u64::from(claim.offset));
        let holds = [Nested { offset, ty: claim.ty }];
        let full = Buffer::full(start, offset + size * array.capacity, &holds, array.capacity);
        let buffer = Buffer { needed: offset + size * array.length, ..full };
        self.charge(&buffer, block, array.owner);
    }

    /// A plain pointer owns the string or the numbers that it points to, if it is the first to.
    pub(super) fn charge_pointer(&mut self, address: u64, owner: Owner) {
        if !self.unowned.may_hold(address) {
            return;
        }
        let Some(block @ Block { index, start, .. }) = self.space.blocks.containing(address) else {
            return;
        };
        let Some(claim) = self.ledger.claim(index) else {
            if let Some(site) = owner.site.filter(|_| self.marks.take(index, self.turn)) {
                self.census.untyped_targets.push(Target { site, address });
            }
            return;
        };
        // A string may follow a short header, and Go's pointers may lead anywhere in a block.
        let may_own = start == address
            || self.space.is_collected
            || (address - start <= MAX_HEADER_BYTES && !claim.is_inferred);
        if claim.basis != Basis::Scalars || !may_own || !self.marks.take(index, self.turn) {
            return;
        }
        let is_text =
            self.plans.types.is_byte(claim.ty) && !claim.is_inferred && !self.space.is_collected;
        let text = if is_text { self.space.text(start, block.usable) } else { None };
        let text_bytes =
            text.map(|text| text.len() as u64).filter(|length| block.suits(length + 1));
        let bytes = text_bytes.map_or(block.usable, |length| length + 1);
        let buffer = Buffer { text_bytes, ..Buffer::full(start, bytes, &[], 0) };
        self.charge(&buffer, Some(block), owner);
    }

    /// `block` is none for a buffer in a pool, or outside every allocator.
    fn charge(&mut self, buffer: &Buffer, block: Option<Block>, owner: Owner) {
        let allocator = self.allocator;
        let cost = |request| if request == 0 { 0 } else { allocator.cost(request) };
        let usable = block.map_or(buffer.bytes, |block| block.usable);
        self.census.totals.rounding_bytes += usable.saturating_sub(buffer.bytes);
        if let Some(object) = owner.object {
            self.population(object).owned_bytes += usable;
        }
        let holds_objects =
            |held: &&Nested| buffer.slots > 0 && !self.plans.of(held.ty).steps.is_empty();
        for held in buffer.holds.iter().filter(holds_objects) {
            *self.rooms.entry((held.ty, Some(buffer.bytes), buffer.slots)).or_default() += 1;
        }
        let first = buffer.start + buffer.holds.first().map_or(0, |held| held.offset);
        let text = buffer.text_bytes.and_then(|length| self.space.memory.get(first, length));
        let spare = if buffer.needed < buffer.bytes {
            cost(buffer.bytes).saturating_sub(cost(buffer.needed))
        } else {
            0
        };
        let unwritten = self.unwritten_bytes(buffer).min(spare);
        if let Some((text, cost)) =
            text.filter(|text| !text.is_empty()).zip(cost(buffer.bytes).try_into().ok())
        {
            let (hash, site) = (FixedState::default().hash_one(text), owner.site);
            let (spare_bytes, unwritten_bytes) = (spare as u32, unwritten as u32);
            self.texts.all.push(Text { hash, site, cost, spare_bytes, unwritten_bytes });
            self.texts.contents.extend(self.shows_strings.then_some(text));
        }
        let Some(observed) = self.observed(owner) else { return };
        observed.owned_bytes += usable;
        observed.spare_bytes += spare;
        observed.unwritten_bytes += unwritten;
    }

    /// The whole pages of spare capacity that hold only zeros, as untouched ones do.
    fn unwritten_bytes(&self, buffer: &Buffer) -> u64 {
        let memory = &self.space.memory;
        let (first, end) =
            ((buffer.start + buffer.needed).div_ceil(PAGE), (buffer.start + buffer.bytes) / PAGE);
        let is_zero = |page: &u64| {
            memory.get(page * PAGE, PAGE).is_some_and(|bytes| bytes == [0; PAGE as usize])
        };
        (first..end).filter(is_zero).count() as u64 * PAGE
    }
}

/// Charges the blocks of one container, each only if the tracer gave it to such a container.
struct Charges<'c, 'a> {
    counter: &'c mut Counter<'a>,
    scope: Scope,
}

impl Sink for Charges<'_, '_> {
    fn buffer(&mut self, buffer: &Buffer) -> bool {
        let counter = &mut *self.counter;
        let is_ours =
            |claim: &Claim| claim.basis == Basis::Container && claim.ty == buffer.element();
        let (claim, block) =
            match (counter.ledger.loose.get(&buffer.start), counter.space.place(buffer.start)) {
                (Some(loose), _) if is_ours(&loose.claim) && buffer.bytes <= loose.bytes => {
                    if !counter.marks.take_loose(buffer.start, counter.turn) {
                        return false;
                    }
                    (loose.claim, None)
                }
                (_, Place::Block(block))
                    if block.start == buffer.start && buffer.bytes <= block.usable =>
                {
                    let Some(claim) = counter.ledger.claim(block.index).filter(is_ours) else {
                        return false;
                    };
                    if !counter.marks.take(block.index, counter.turn) {
                        return false;
                    }
                    (claim, Some(block))
                }
                _ => return false,
            };
        self.scope =
            Scope { counts: true, is_inferred: claim.is_inferred, is_alone: false, ..self.scope };
        counter.charge(buffer, block, self.scope.owner);
        true
    }

    fn values(&mut self, ty: NodeId, first: u64, count: u64) {
        self.counter.values(ty, first, count, self.scope);
    }

    fn view(&mut self, _: NodeId, first: u64, _: u64) {
        self.counter.charge_pointer(first, self.scope.owner);
    }
}
