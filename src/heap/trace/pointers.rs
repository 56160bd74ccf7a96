//! Follows one pointer, where its type and its block leave no doubt.

use super::infer::Doubt;
use super::{Tracer, Trail};
use crate::heap::blocks::{Block, Fit};
use crate::heap::graph::{NodeId, NodeKind};
use crate::heap::ledger::{Array, Basis, Claim};
use crate::heap::plan::{Length, Plan, Pointer};
use crate::heap::space::Place;
use crate::model::Language;

/// Outside the blocks nothing bounds a string, and a longer run is not taken for one.
const MAX_UNLISTED_TEXT: u64 = 1 << 20;

/// An object that starts further into a block suggests a pool.
const MAX_PREFIX: u64 = 64;

impl<'a> Tracer<'a> {
    pub(super) fn follow(&mut self, pointer: &'a Pointer, at: u64, trail: Trail) {
        let (address, hints) = (self.space.memory.field(at, 0), self.plans.hints);
        let may_have_hint = trail.hint.is_some() || !hints.of_types.is_empty();
        if address == 0 || (may_have_hint && self.follow_by_hint(pointer, at, address, trail)) {
            return;
        }
        if let Some((sightings, site)) = self.sightings.as_mut().zip(trail.owner.site)
            && let Some(block) = self.space.blocks.containing(address)
            && self.ledger.claim(block.index).is_none()
        {
            sightings.pointers.entry((site, pointer.target)).or_default().push((at, block));
        }
        self.follow_to(pointer.target, address, Some((pointer, at)), trail);
    }

    /// `source` is the pointer and its place. Without one, the type is beyond doubt.
    #[inline]
    pub(super) fn follow_to(
        &mut self,
        ty: NodeId,
        address: u64,
        source: Option<(&'a Pointer, u64)>,
        trail: Trail,
    ) {
        let (space, plan) = (self.space, self.plans.of(ty));
        if plan.size == 0 && !matches!(self.plans.types[ty].kind, NodeKind::Declared) {
            return;
        }
        // The vtable scan sees only blocks, so a class that is only declared is tried too.
        if (plan.is_polymorphic || plan.size == 0)
            && let Some((start, class)) = space.complete_object(address)
        {
            match space.place(start) {
                Place::Block(block) if block.start == start => self.reach_by_vtable(block, class),
                place => self.reach(class, start, place, None, trail),
            }
        } else if plan.size > 0 {
            match space.place(address) {
                Place::Block(block)
                    if source
                        .is_some_and(|(pointer, _)| self.is_settled(ty, block, pointer, trail)) => {
                }
                Place::Block(block)
                    if space.is_collected && self.reach_tiny(ty, address, block, trail) => {}
                place => self.reach(ty, address, place, source, trail),
            }
        }
    }

    /// Whether the block is known to be one such object, so that this pointer can add nothing.
    /// Asked this early, the cache misses for a block's header and for its claim overlap, which
    /// takes about 5% off a census.
    #[inline]
    fn is_settled(&self, ty: NodeId, block: Block, pointer: &Pointer, trail: Trail) -> bool {
        let basis = if pointer.owns { Basis::OwningPointer } else { Basis::Pointer };
        self.ledger.claim(block.index) == Some(Claim::new(ty, basis, false))
            && trail.owner.site.is_none_or(|site| self.single_sites.contains(&site))
    }

    /// `source` is the pointer and its place. Without one, a vtable has confirmed the type.
    fn reach(
        &mut self,
        ty: NodeId,
        address: u64,
        place: Place,
        source: Option<(&'a Pointer, u64)>,
        trail: Trail,
    ) {
        let (plan, types) = (self.plans.of(ty), self.plans.types);
        let is_scalar = self.plans.is_scalar(ty);
        let elements = source.map(|(pointer, _)| &pointer.length);
        let owns = source.is_some_and(|(pointer, _)| pointer.owns);
        let basis = if owns { Basis::OwningPointer } else { Basis::Pointer };
        match (place, elements) {
            (Place::Block(block), _) if is_scalar => {
                self.reach_scalars(ty, address, block, trail);
                // A length and a capacity beside the pointer would show spare room.
                if matches!(elements, Some(Length::Unknown(lengths)) if lengths.len() > 1 && address == block.start && !types.is_byte(ty))
                {
                    self.doubt(Doubt { ty, address, source, trail }, block);
                }
            }
            (Place::Block(block), _)
                if block.start == address && self.is_alone(ty, block, elements) =>
            {
                self.reach_block(ty, block, basis, trail);
            }
            (Place::Block(block), _) if self.is_over_aligned(ty, address, block) => {
                let offset = (address - block.start) as u16;
                let claim = Claim::new(ty, basis, trail.is_inferred);
                self.claim_object(block, Claim { offset, ..claim }, trail);
            }
            (Place::Block(block), _) => self.doubt(Doubt { ty, address, source, trail }, block),
            (Place::Unlisted, Some(Length::Slice(_))) => {}
            (Place::Unlisted, _) if is_scalar => {
                let text =
                    self.space.text(address, MAX_UNLISTED_TEXT).filter(|_| types.is_byte(ty));
                let bytes = text.map_or(plan.size, |text| text.len() as u64 + 1);
                self.offer_loose(address, bytes, Claim::new(ty, Basis::Scalars, true));
            }
            // A class whose vtable pointer is wrong has been freed.
            (Place::Unlisted, Some(_)) if plan.is_polymorphic => {}
            (Place::Unlisted, Some(_)) if self.evidence(ty, address).is_none() => {}
            // No block's size says that the object is not a larger type that starts with this one.
            (Place::Unlisted, Some(_))
                if self.holders.of(ty).iter().any(|holder| holder.offset == 0) =>
            {
                self.reach_sized(ty, address, None, basis, trail.inferred())
            }
            (Place::Unlisted, _) => self.reach_sized(ty, address, None, basis, trail),
            (Place::Static, _) => self.anchor(ty, address, Trail { may_be_stale: true, ..trail }),
            (Place::Dead | Place::Nowhere, _) => {}
        }
    }

    /// To align an object, an allocator may leave a block larger, or give a place inside a larger one.
    fn is_over_aligned(&self, ty: NodeId, address: u64, block: Block) -> bool {
        let &Plan { size, align, .. } = self.plans.of(ty);
        let (before, room) = (address - block.start, block.end() - address);
        let spare = if before > 0 { size.max(2 * align) } else { size };
        (32..=4096).contains(&align)
            && address == block.start.next_multiple_of(align)
            && room
                .checked_sub(size)
                .is_some_and(|rest| rest < spare || block.suits(size + align - 1))
            && !self.holders.could_fill(ty, block)
    }

    /// Whether the block can only be one object. The smallest blocks have room for a short array.
    fn is_alone(&self, ty: NodeId, block: Block, elements: Option<&Length>) -> bool {
        let size = self.plans.of(ty).size;
        let has_room_for_two = block.usable / 2 >= size;
        let is_rust = self.plans.types.language(ty) == Some(Language::Rust);
        match (block.fit(size), elements) {
            (_, Some(Length::Slice(_))) => false,
            (_, Some(Length::Unknown(lengths))) if has_room_for_two && !lengths.is_empty() => false,
            (Fit::Exact, _) => true,
            // A Go channel's elements may follow it.
            (Fit::TooLarge, _) if self.plans.types[ty].name.starts_with("hchan<") => true,
            (Fit::Slack, _) if is_rust => true,
            (Fit::Slack, _) => !has_room_for_two && !self.holders.could_fill(ty, block),
            _ => false,
        }
    }

    pub(super) fn reach_block(&mut self, ty: NodeId, block: Block, basis: Basis, trail: Trail) {
        let plan = self.plans.of(ty);
        self.single_sites.extend(trail.owner.site);
        // Its members are certain even where the block may be a larger type that starts with it.
        let has_rival = basis == Basis::Pointer && self.holders.could_fill(ty, block);
        let is_inferred = trail.is_inferred || has_rival || plan.is_polymorphic;
        self.claim_object(block, Claim::new(ty, basis, is_inferred), trail);
    }

    /// Offers a claim to one object, and traces the object if the claim is new.
    pub(super) fn claim_object(&mut self, block: Block, claim: Claim, trail: Trail) {
        if self.offer(block, claim, trail) {
            self.values(claim.ty, block.start + u64::from(claim.offset), 1, trail.on_heap());
        }
    }

    pub(super) fn reach_by_vtable(&mut self, block: Block, class: NodeId) {
        let trail = Trail::default();
        if !block.suits(self.plans.of(class).size) {
            self.doubt(Doubt { ty: class, address: block.start, source: None, trail }, block);
        } else if self.offer(block, Claim::new(class, Basis::Vtable, false), trail) {
            self.waiting.push((block.start, class, false));
        }
    }

    /// Claims an object whose type is beyond doubt, wherever in a block it lies. `size` is the
    /// object's size, where a hint gives it.
    pub(super) fn reach_sized(
        &mut self,
        ty: NodeId,
        address: u64,
        size: Option<u64>,
        basis: Basis,
        trail: Trail,
    ) {
        let (plan, claim) = (self.plans.of(ty), Claim::new(ty, basis, trail.is_inferred));
        let least = plan.tail.map_or(plan.size, |tail| tail.offset);
        let bytes = size.or_else(|| plan.hinted_size(&self.space.memory, address));
        let bytes = bytes.unwrap_or(plan.size).max(least);
        let is_new = match self.space.place(address) {
            Place::Block(block) => {
                let offset = address - block.start;
                let fills = block.usable <= bytes.saturating_mul(2).saturating_add(MAX_PREFIX);
                if block.end() - address < least {
                    false
                } else if offset <= MAX_PREFIX && (fills || (plan.tail.is_some() && size.is_none()))
                {
                    self.offer(block, Claim { offset: offset as u16, ..claim }, trail)
                } else {
                    self.offer_loose(address, bytes.min(block.end() - address), claim)
                }
            }
            Place::Unlisted => self.offer_loose(address, bytes, claim),
            Place::Static => return self.anchor(ty, address, trail),
            Place::Dead | Place::Nowhere => false,
        };
        if is_new {
            self.values(ty, address, 1, trail.on_heap());
        }
    }

    /// A block of characters is certain only if the string in it fills it.
    fn reach_scalars(&mut self, ty: NodeId, address: u64, block: Block, trail: Trail) {
        if address != block.start
            || self.ledger.claim(block.index).is_some_and(|old| !old.is_inferred)
        {
            return;
        }
        let is_filled = || {
            let text = self.space.text(address, block.usable);
            text.is_some_and(|text| block.suits(text.len() as u64 + 1))
        };
        let is_certain = !trail.is_inferred && (!self.plans.types.is_byte(ty) || is_filled());
        self.offer(block, Claim::new(ty, Basis::Scalars, !is_certain), trail);
    }

    /// A hint has given the length.
    pub(super) fn reach_array(&mut self, ty: NodeId, first: u64, length: u64, trail: Trail) {
        let size = self.plans.of(ty).size;
        let Some(bytes) = size.checked_mul(length).filter(|_| size > 0) else { return };
        match self.space.place(first) {
            Place::Block(block) if bytes > block.end() - first => {}
            Place::Block(block)
                if block.start == first
                    || (first - block.start <= MAX_PREFIX
                        && self.ledger.claim(block.index).is_none()) =>
            {
                let fills = block.suits(first - block.start + bytes);
                let capacity = if fills { length } else { (block.end() - first) / size };
                let array = Array { length, capacity, owner: trail.owner };
                self.claim_array(ty, block, first, array, trail);
            }
            Place::Block(_) | Place::Unlisted if bytes > 0 => {
                let claim = Claim::new(ty, Basis::Array, trail.is_inferred);
                if self.offer_loose(first, bytes, claim) {
                    self.ledger
                        .arrays
                        .insert(first, Array { length, capacity: length, owner: trail.owner });
                    self.values(ty, first, length, trail.on_heap());
                }
            }
            Place::Static if self.space.memory.get(first, bytes).is_some() => {
                (0..length).for_each(|index| self.anchor(ty, first + index * size, trail));
            }
            _ => {}
        }
    }

    pub(super) fn claim_array(
        &mut self,
        ty: NodeId,
        block: Block,
        first: u64,
        array: Array,
        trail: Trail,
    ) {
        let claim = Claim::new(ty, Basis::Array, trail.is_inferred);
        if self.offer(block, Claim { offset: (first - block.start) as u16, ..claim }, trail) {
            self.ledger.arrays.insert(first, array);
            self.values(ty, first, array.length, trail.on_heap());
        }
    }

    /// A Rust vtable starts with the type's drop function, its size and its alignment.
    pub(super) fn follow_dyn(&mut self, at: u64, vtable: u64, is_shared: bool, trail: Trail) {
        let (space, memory) = (self.space, &self.space.memory);
        let (start, vtable) = (memory.field(at, 0), memory.field(at, vtable));
        let Some((ty, is_ambiguous)) = space.implementor(vtable) else { return };
        let trail = if is_ambiguous { trail.inferred() } else { trail };
        let offset = if is_shared { memory.field(vtable, 16).clamp(16, 4096) } else { 0 };
        let (size, address) = (self.plans.of(ty).size, start.wrapping_add(offset));
        if size == 0 || (is_shared && memory.field(start, 0) == 0) {
            return;
        }
        match space.place(start) {
            Place::Block(block)
                if block.start == start && block.suits(size.saturating_add(offset)) =>
            {
                let claim = Claim::new(ty, Basis::Vtable, trail.is_inferred);
                self.claim_object(block, Claim { offset: offset as u16, ..claim }, trail);
            }
            Place::Block(_) => {}
            _ => self.reach_sized(ty, address, None, Basis::Vtable, trail),
        }
    }
}
