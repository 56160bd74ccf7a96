//! Infers the types of blocks that start with a tagged header.
//!
//! One block seldom shows which struct it is. But all blocks with one tag are the same struct, and
//! nearly every one of them must look like it.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::evidence::sole_best;
use super::infer::Doubt;
use super::{Tracer, Trail};
use crate::heap::blocks::{Block, Fit};
use crate::heap::graph::{NodeId, NodeKind, Slot, TypeGraph};
use crate::heap::shapes::Field;

/// A tag's type is judged by about this many of its blocks.
pub const SAMPLE: usize = 256;
/// One block in this many may contradict the type, since a member may be uninitialised.
pub const TOLERATED_ONE_IN: usize = 50;

/// A record's enums, and its integers and pointers whose names say that they are tags.
pub fn tags_of(types: &TypeGraph, header: NodeId) -> impl Iterator<Item = (&Slot, Field)> {
    let is_tag = move |slot: &&Slot| {
        let name = slot.name.to_lowercase();
        matches!(types[slot.ty].kind, NodeKind::Enum { .. })
            || ["tag", "kind", "type"].iter().any(|word| name.contains(word))
            || matches!(name.trim_matches('_'), "tt" | "op")
    };
    types.slots(header).iter().filter(is_tag).filter_map(|slot| Some((slot, types.field(slot)?)))
}

#[derive(Default)]
pub struct Headers {
    tags: foldhash::HashMap<NodeId, Option<Field>>,
    /// The starts of the blocks that wait, by their header and its tag.
    waiting: BTreeMap<(NodeId, u64), Vec<u64>>,
    /// The type for each header and tag, with the bytes of its blocks.
    pub decided: BTreeMap<(NodeId, u64), (NodeId, u64)>,
}

impl<'a> Tracer<'a> {
    /// Takes the block on if it may be a struct with a tagged header. The header's own pointers are
    /// followed at once, since they often lead to the other blocks of its kind.
    pub(super) fn postpone(&mut self, doubt: &Doubt, block: Block) -> bool {
        let (header, types) = (doubt.ty, self.plans.types);
        let tag = *self
            .headers
            .tags
            .entry(header)
            .or_insert_with(|| tags_of(types, header).next().map(|(_, field)| field));
        let Some(tag) = tag.and_then(|tag| tag.read(&self.space.memory, block.start)) else {
            return false;
        };
        if !self.may_start_a_holder(header, block) {
            return false;
        }
        if let Some((ty, bytes)) = self.headers.decided.get_mut(&(header, tag)) {
            *bytes += if self.ledger.claim(block.index).is_none() { block.usable } else { 0 };
            let ty = *ty;
            self.claim_if_it_fits(ty, block);
        } else if self.visited.insert((block.start, header)) {
            self.headers.waiting.entry((header, tag)).or_default().push(block.start);
            self.values(header, block.start, 1, doubt.trail.inferred().on_heap());
        }
        true
    }

    /// Whether a struct that starts with `inner` could have a block of this size.
    fn may_start_a_holder(&self, inner: NodeId, block: Block) -> bool {
        let mut leading = self.holders.of(inner).iter().filter(|holder| holder.offset == 0);
        leading.any(|holder| self.has_room(holder.ty, block))
    }

    fn has_room(&self, ty: NodeId, block: Block) -> bool {
        let plan = self.plans.of(ty);
        block.suits(plan.size) || plan.tail.is_some_and(|tail| tail.offset <= block.usable)
    }

    /// Returns whether any block was waiting. One whose tag stays undecided is left untyped.
    pub(super) fn settle_headers(&mut self) -> bool {
        let (waiting, space) = (std::mem::take(&mut self.headers.waiting), self.space);
        let block_at = |&start: &u64| space.blocks.containing(start);
        for (&(header, tag), starts) in &waiting {
            let sample: Vec<Block> =
                starts.iter().step_by(starts.len().div_ceil(SAMPLE)).filter_map(block_at).collect();
            let Some(ty) = self.likeliest_for_all(header, &sample) else {
                self.ledger.anchors.extend(starts.iter().map(|&start| (start, header)));
                continue;
            };
            let bytes = starts.iter().filter_map(block_at).map(|block| block.usable).sum();
            self.headers.decided.insert((header, tag), (ty, bytes));
            for block in starts.iter().filter_map(block_at) {
                self.claim_if_it_fits(ty, block);
                self.finish_waiting();
            }
        }
        !waiting.is_empty()
    }

    fn claim_if_it_fits(&mut self, ty: NodeId, block: Block) {
        if self.has_room(ty, block) {
            self.claim_inferred(ty, block, Trail::default());
        }
    }

    /// The header itself is a candidate too.
    fn likeliest_for_all(&self, header: NodeId, sample: &[Block]) -> Option<NodeId> {
        let score = |ty: NodeId| {
            let weights: Vec<_> = sample
                .iter()
                .filter_map(|&block| self.weigh_holder(ty, header, 0, block))
                .collect();
            let evidence: u64 = weights.iter().map(|&(evidence, _)| u64::from(evidence)).sum();
            let exact = weights.iter().filter(|&&(_, fit)| fit == Reverse(Fit::Exact)).count();
            // A few blocks of one tag have slack, but not all of them.
            let fits_all = sample.len() - weights.len() <= sample.len() / TOLERATED_ONE_IN;
            let is_flexible = self.plans.of(ty).tail.is_some();
            (fits_all && (is_flexible || exact > 0)).then_some(((evidence, exact), ty))
        };
        let holders = self.holders.of(header).iter().filter(|holder| holder.offset == 0);
        sole_best(holders.map(|holder| holder.ty).chain([header]).filter_map(score))
    }
}
