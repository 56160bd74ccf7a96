//! Advice that people can apply.
//!
//! `plan` chooses one order for each edit. This file turns it into advice, with `knock_on` sizes,
//! `risks` and the `rewrite` of the declaration. `fixes` finds the edits that are no reordering.

mod boxing;
mod fixes;
mod groups;
mod knock_on;
mod order;
mod plan;
mod rewrite;
mod risks;

use std::sync::OnceLock;

use foldhash::HashMap;

use crate::abi::{self, Layout, Target};
use crate::advice::order::{Order, Subject, moved_members, moves};
use crate::explain::{Analysis, Object, subobjects};
use crate::model::{Declaration, RecordId};
use crate::schema::{Advice, OneMove, Placed, Resized};
use crate::verify::Verified;
use groups::Groups;
use plan::ChosenOrder;

pub struct Advisor<'a> {
    pub analysis: &'a Analysis,
    /// The same types on each other target that an order must suit.
    others: Vec<Verified>,
    groups: Groups,
    /// Filled on demand, for the first instance of each group.
    plans: Vec<OnceLock<Option<Box<ChosenOrder>>>>,
    /// Filled on demand: whether a class's other POD reading fits the binary too.
    open_doubts: Vec<OnceLock<bool>>,
    objects: Vec<u64>,
    /// Whether a type, or one that holds it, has any objects.
    is_counted: Vec<bool>,
    cache_line: u64,
}

/// As much about a type's advice as ranking needs.
#[derive(Clone, Copy, Debug)]
pub struct Saving {
    pub bytes: u64,
    pub total_bytes: u64,
}

impl<'a> Advisor<'a> {
    /// Without `counts`, the objects in global variables count.
    pub fn new(
        analysis: &'a Analysis,
        targets: &[&'static Target],
        counts: Option<HashMap<RecordId, u64>>,
        cache_line: u64,
    ) -> Self {
        let (verified, program) = (&analysis.verified, &analysis.verified.program);
        let count = |id| {
            counts.as_ref().map_or(program[id].globals, |it| it.get(&id).copied().unwrap_or(0))
        };
        let objects: Vec<u64> = program.ids().map(count).collect();
        let mut is_counted = vec![false; objects.len()];
        for id in program.ids().rev() {
            is_counted[id.index()] =
                objects[id.index()] > 0 || verified.users.of(id).any(|it| is_counted[it.index()]);
        }
        Self {
            analysis,
            others: targets
                .iter()
                .map(|target| crate::verify::retargeted(verified, target))
                .collect(),
            groups: Groups::new(program),
            plans: program.ids().map(|_| OnceLock::new()).collect(),
            open_doubts: program.ids().map(|_| OnceLock::new()).collect(),
            objects,
            is_counted,
            cache_line,
        }
    }

    fn verified(&self) -> &'a Verified {
        &self.analysis.verified
    }

    pub fn objects(&self, id: RecordId) -> u64 {
        self.objects[id.index()]
    }

    /// Equal for types that one edit changes.
    pub fn edit_of(&self, id: RecordId) -> RecordId {
        self.groups.first(id)
    }

    fn plan(&self, id: RecordId) -> Option<&ChosenOrder> {
        let first = self.groups.first(id);
        self.plans[first.index()]
            .get_or_init(|| ChosenOrder::new(self, &self.groups.of(first)).map(Box::new))
            .as_deref()
    }

    /// The plan and the size that it reaches, if that is smaller.
    fn smaller(&self, id: RecordId) -> Option<(&ChosenOrder, u64)> {
        let plan = self.plan(id)?;
        Some((plan, plan.size(id).filter(|&size| size < self.verified().size(id))?))
    }

    fn reordered(&self, id: RecordId, order: &Order) -> Option<(Declaration, Layout)> {
        let declaration = order.apply(self.verified().declaration(id));
        let layout = abi::lay_out(&declaration, self.verified().target, self.verified()).ok()?;
        Some((declaration, layout))
    }

    pub fn saving(&self, id: RecordId) -> Option<Saving> {
        let (plan, size) = self.smaller(id)?;
        Some(Saving {
            bytes: self.verified().size(id) - size,
            total_bytes: self.total_bytes(id, plan),
        })
    }

    /// This needs the order itself, which costs more than the saving does.
    pub fn risks_false_sharing(&self, id: RecordId) -> bool {
        self.has_cache_aligned_member(id)
            && self.plan(id).is_some_and(|plan| self.false_sharing(id, plan.order(self)).is_some())
    }

    pub fn advice(&self, id: RecordId, with_declaration: bool) -> Option<Advice> {
        let (plan, size) = self.smaller(id)?;
        let (verified, order, old_size) =
            (self.verified(), plan.order(self), self.verified().size(id));
        let (declaration, layout) = self.reordered(id, order)?;
        let labels = verified.program[id].member_labels();
        let moved = self.moved(id, order);
        let knock_on = self.knock_on(id, plan.resized(self));
        let base_name = |&base: &usize| verified.program.base_name(id, base).to_owned();
        Some(Advice {
            size,
            order: order.members.iter().map(|&member| labels[member].clone()).collect(),
            base_order: order.bases.as_ref().map(|bases| bases.iter().map(base_name).collect()),
            optimal: plan.is_optimal(id),
            assumes: self.pod_assumptions(id, &declaration),
            moves: moves(&order.members, &moved, &labels),
            parts: self.placed(id, &declaration, &layout),
            one_move: self.one_move(id, plan, &moved, &labels),
            other_instances: plan.instances() - 1,
            targets: self.on_other_targets(id, order),
            total_bytes: self.total_bytes(id, plan),
            cache_lines_saved: old_size.div_ceil(self.cache_line) - size.div_ceil(self.cache_line),
            risks: self.risks(id, order, &knock_on),
            declaration: with_declaration.then(|| rewrite::rewrite(self.analysis, id, order)),
            knock_on,
        })
    }

    /// Where there is a choice, the smaller member is the one said to move.
    fn moved(&self, id: RecordId, order: &Order) -> Vec<bool> {
        let (verified, declaration) = (self.verified(), self.verified().declaration(id));
        let bits = |member| {
            abi::field_bits(&declaration.fields[member], declaration, verified.target, verified)
        };
        moved_members(&order.members, |member| bits(member).map_or(0, |it| it.size))
    }

    fn placed(&self, id: RecordId, declaration: &Declaration, layout: &Layout) -> Vec<Placed> {
        let level = Object::new(self.analysis, id);
        let mut subobjects = subobjects::by_the_rules(
            self.verified(),
            self.analysis.outlines(),
            declaration,
            layout,
        );
        subobjects.sort_by_key(|subobject| subobject.start);
        let placed = |subobject| {
            let (kind, name) = (level.kind(subobject), level.name(subobject).to_owned());
            Some(Placed { kind, name, bit_offset: subobject.start?, bit_size: subobject.taken })
        };
        subobjects.iter().filter_map(placed).collect()
    }

    fn one_move(
        &self,
        id: RecordId,
        plan: &ChosenOrder,
        moved: &[bool],
        labels: &[String],
    ) -> Option<OneMove> {
        let is_alone = plan.instances() == 1 && self.others.is_empty();
        if !is_alone || moved.iter().filter(|&&it| it).count() < 2 {
            return None;
        }
        let subject = Subject::new(self.verified(), id, &plan.fixed)?;
        let half = (subject.size() - plan.size(id)?).div_ceil(2);
        let (order, size) = subject.by_one_move(subject.size() - half)?;
        Some(OneMove { step: moves(&order.members, &self.moved(id, &order), labels).pop()?, size })
    }

    fn on_other_targets(&self, id: RecordId, order: &Order) -> Vec<Resized> {
        let resized = |other: &Verified| {
            let new_size =
                abi::lay_out(&order.apply(other.declaration(id)), other.target, other).ok()?.size;
            Some(Resized {
                name: other.target.name.to_owned(),
                old_size: other.predictive_layout(id)?.size,
                new_size,
            })
        };
        self.others.iter().filter_map(resized).collect()
    }
}
