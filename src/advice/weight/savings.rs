//! What an edit saves: in one object, and over all the counted ones.

use std::collections::BTreeMap;

use foldhash::HashMap;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::advice::advisor::Advisor;
use crate::advice::order::ChosenOrder;
use crate::advice::{Fix, Resized};
use crate::model::{RecordId, reachable};
use crate::verify::Verified;

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct ObjectCount {
    pub all: u64,
    /// The objects that lie in an array or in another object, so that no allocator rounds them.
    pub inline: u64,
}

pub type ObjectCounts = HashMap<RecordId, ObjectCount>;

/// How many objects each record has.
#[derive(Clone, Serialize, Deserialize)]
pub struct Objects {
    counts: ObjectCounts,
    /// The counts were given, and are not just those of the global variables.
    are_given: bool,
    /// For each record: whether it, or a type that contains it, has any objects.
    is_counted: Vec<bool>,
    /// For each record: its counted objects, and those inside the counted objects of other types.
    at_any_depth: Vec<u64>,
}

impl Objects {
    pub fn new(verified: &Verified, given: Option<&ObjectCounts>) -> Self {
        let program = &verified.program;
        let count = |all| ObjectCount { all, inline: all };
        let globals = program.ids().map(|id| (id, count(program[id].globals)));
        let mut counts =
            given.cloned().unwrap_or_else(|| globals.filter(|(_, count)| count.all > 0).collect());
        counts.retain(|_, count| count.all > 0);
        let mut is_counted = vec![false; program.records.len()];
        let mut at_any_depth = vec![0u64; program.records.len()];
        for id in program.ids().rev() {
            let own = counts.get(&id).map_or(0, |count| count.all);
            let all = at_any_depth[id.index()].saturating_add(own);
            at_any_depth[id.index()] = all;
            if all > 0 {
                let declaration = &program[id].declaration;
                let bases = declaration.bases.iter().map(|base| (base.class, 1));
                let members =
                    declaration.fields.iter().map(|one| (one.ty.element, one.ty.extent.count()));
                for (held, count) in
                    bases.chain(members).filter_map(|(ty, n)| Some((ty.record()?, n)))
                {
                    let held = &mut at_any_depth[held.index()];
                    *held = held.saturating_add(all.saturating_mul(count));
                }
            }
            is_counted[id.index()] = counts.contains_key(&id)
                || verified.users.of(id).any(|user| is_counted[user.index()]);
        }
        Self { counts, are_given: given.is_some(), is_counted, at_any_depth }
    }
}

/// The sections of a ranking, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Tier {
    /// It shrinks by a member order, or by an edit to its members.
    Shrinks,
    /// It shrinks only by filling the cache line of an aligned member.
    ShrinksAtARisk,
    /// It shrinks, but it is public, has a twin, or starts with the same members as another type.
    Shared,
    HasFix,
    LargeFuture,
    Padded,
    Tight,
}

/// What an edit saves, in the figures that ranking needs.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Saving {
    /// In one object that lies in an array or in another object.
    pub bytes: u64,
    /// In one object that is allocated alone.
    pub allocated_bytes: u64,
    /// Over the counted objects of the type and of all that holds it, as if all were inline.
    pub total_bytes: u64,
    /// The same, after the allocator's rounding of the objects that are not inline.
    pub allocated_total: u64,
}

impl Advisor<'_> {
    pub fn has_counts(&self) -> bool {
        self.objects.are_given
    }

    pub fn objects(&self, id: RecordId) -> ObjectCount {
        self.objects.counts.get(&id).copied().unwrap_or_default()
    }

    /// The counted objects of the type, with those that lie inside other counted objects.
    pub fn objects_at_any_depth(&self, id: RecordId) -> u64 {
        self.objects.at_any_depth[id.index()]
    }

    /// The new size of each record that changes when all of `ids` get their advised orders. Only
    /// the records that have counted objects, at any depth, are laid out again.
    pub fn sizes_after_orders(&self, ids: &[RecordId]) -> BTreeMap<RecordId, u64> {
        let (verified, is_counted) =
            (self.verified(), |id: RecordId| self.objects.is_counted[id.index()]);
        let users = |held| verified.users.of(held);
        let holding_an_edit = reachable(ids.iter().flat_map(|&id| users(id)), users);
        let edits = |&id: &RecordId| {
            let (chosen, _) = self.smaller(id).filter(|_| is_counted(id))?;
            // The order itself is slow to find, and matters only where sizes around it change.
            let order_matters = holding_an_edit.contains(&id) || self.lends_its_tail(id);
            let order = if order_matters { chosen.order(&self.present) } else { &chosen.known };
            Some(order.apply_to_all(&self.present, [id]))
        };
        let edits = ids.par_iter().with_max_len(1).filter_map(edits).flatten_iter().collect();
        self.present.edited(edits, is_counted).sizes()
    }

    /// What the advised order saves.
    pub fn saving(&self, id: RecordId) -> Option<Saving> {
        let (chosen, size) = self.smaller(id)?;
        Some(self.saving_of(id, size, &self.counted_holders(id, chosen)))
    }

    /// What the best edit to its members saves, the order that follows included.
    pub fn saving_by_edits(&self, id: RecordId) -> Option<Saving> {
        let size = self.least_edited_size(id)?;
        if !self.has_counts() || !self.objects.is_counted[id.index()] {
            return Some(self.saving_of(id, size, &[]));
        }
        let best = self.member_fixes(id).into_iter().min_by_key(|fix| fix.size)?;
        Some(self.saving_by(id, &best))
    }

    pub fn saving_by(&self, id: RecordId, fix: &Fix) -> Saving {
        self.saving_of(id, fix.size, &fix.knock_on)
    }

    fn saving_of(&self, id: RecordId, new_size: u64, holders: &[Resized]) -> Saving {
        let own = Resized { of: id, old_size: self.verified().size(id), new_size };
        let rounded = |one: &Resized| {
            let allocator = self.allocator_of(one.of);
            allocator.cost(one.old_size).saturating_sub(allocator.cost(one.new_size))
        };
        let mut saving =
            Saving { bytes: own.saving(), allocated_bytes: rounded(&own), ..Saving::default() };
        for one in holders.iter().chain([&own]) {
            let ObjectCount { all: objects, inline } = self.objects(one.of);
            let alone = rounded(one).saturating_mul(objects - inline);
            let allocated = alone.saturating_add(one.saving().saturating_mul(inline));
            saving.allocated_total = saving.allocated_total.saturating_add(allocated);
            saving.total_bytes =
                saving.total_bytes.saturating_add(one.saving().saturating_mul(objects));
        }
        saving
    }

    fn counted_holders(&self, id: RecordId, chosen: &ChosenOrder) -> Vec<Resized> {
        if !self.objects.is_counted[id.index()] {
            return Vec::new();
        }
        // A member takes its whole size in any order; only a base's tail depends on which.
        let order =
            if self.lends_its_tail(id) { chosen.order(&self.present) } else { &chosen.known };
        let edits = order.apply_to_all(&self.present, [id]);
        let after = self.present.edited(edits, |user| self.objects.is_counted[user.index()]);
        self.knock_on(id, &after.sizes())
    }
}
