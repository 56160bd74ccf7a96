//! Types what only a forgotten local leads to.
//!
//! An optimiser gives a variable no location after its last use. An earlier sample of the process
//! may still show the variable, and the objects that it led to then are often still there. All that
//! is found this way is marked as inferred.

use itertools::Itertools;

use super::{Tracer, Trail};
use crate::heap::blocks::{Block, Fit};
use crate::heap::graph::NodeId;
use crate::heap::plan::Action;
use crate::heap::runtime::Lifetime;

impl Tracer<'_> {
    pub(super) fn recall(&mut self) {
        self.is_recalling = true;
        self.trace_variables(Lifetime::Remembered);
        self.settle_all();
        let locals = [Lifetime::Frame, Lifetime::Remembered].map(|one| self.space.variables(one));
        let pointees =
            locals.into_iter().flatten().filter_map(|(_, ty, _)| self.plans.types.pointee(ty));
        let linked = pointees.flat_map(|ty| self.links(ty)).sorted_unstable().dedup().collect_vec();
        if !linked.is_empty() {
            self.extend_backwards(&linked);
            self.settle_all();
        }
    }

    /// The offsets at which a type points to another of its kind.
    fn links(&self, ty: NodeId) -> Vec<(NodeId, u64)> {
        let steps = self.plans.of(ty).steps.iter();
        let links =
            steps.filter(|step| matches!(&step.action, Action::Pointer(to) if to.target == ty));
        links.map(|step| (ty, step.offset)).collect()
    }

    /// A local shows a list from some node on. The nodes before that one have its size, and lead to it.
    fn extend_backwards(&mut self, links: &[(NodeId, u64)]) {
        let space = self.space;
        let mut leading: Vec<(u64, NodeId, u64)> = Vec::new();
        for block in space.blocks.iter().filter(|block| self.ledger.claim(block.index).is_none()) {
            let fitting =
                links.iter().filter(|&&(ty, _)| block.fit(self.plans.of(ty).size) == Fit::Exact);
            let targets = fitting
                .map(|&(ty, offset)| (space.memory.field(block.start, offset), ty, block.start));
            leading.extend(targets.filter(|&(target, ..)| target != 0));
        }
        leading.sort_unstable();
        let is_typed = |&(target, ty): &(u64, NodeId)| {
            let claim =
                |block: Block| self.ledger.claim(block.index).filter(|_| block.start == target);
            space
                .blocks
                .containing(target)
                .and_then(claim)
                .is_some_and(|claim| claim.ty == ty && claim.is_one_object())
        };
        let targets = leading.iter().map(|&(target, ty, _)| (target, ty));
        let mut waiting = targets.filter(is_typed).dedup().collect_vec();
        while let Some(node) = waiting.pop() {
            let first = leading.partition_point(|&(target, ty, _)| (target, ty) < node);
            for &(_, ty, start) in leading[first..].iter().take_while(|one| (one.0, one.1) == node)
            {
                if let Some(block) = space.blocks.containing(start)
                    && self.ledger.claim(block.index).is_none()
                {
                    self.claim_inferred(ty, block, Trail::default());
                    self.finish_waiting();
                    waiting.extend(self.ledger.claim(block.index).map(|_| (start, ty)));
                }
            }
        }
    }
}
