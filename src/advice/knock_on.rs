//! What an edit does to other types, and what its own result rests on.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::advisor::Advisor;
use super::order::Order;
use crate::abi::Target;
use crate::model::{Declaration, Naming, RecordId, reachable};
use crate::verify::{PodAmbiguity, Redeclared, Scenario, Verified, potentially_overlapping};

/// Sizes before and after an edit, of another record or on another target.
#[derive(Clone, Copy, Debug)]
pub struct Resized<T = RecordId> {
    pub of: T,
    pub old_size: u64,
    pub new_size: u64,
}

impl<T> Resized<T> {
    pub fn saving(&self) -> u64 {
        self.old_size.saturating_sub(self.new_size)
    }
}

impl Advisor<'_> {
    /// The size, changed or not, of each record that the edits reach.
    pub(super) fn resized_by(&self, edits: Redeclared) -> BTreeMap<RecordId, u64> {
        self.present.edited(edits, |_| true).sizes()
    }

    /// The types that contain `id` and whose size changes, largest change first.
    pub(super) fn knock_on(&self, id: RecordId, sizes: &BTreeMap<RecordId, u64>) -> Vec<Resized> {
        let verified = self.verified();
        let (mut found, mut waiting) = (Vec::new(), BTreeSet::from([id]));
        while let Some(held) = waiting.pop_first() {
            waiting.extend(verified.users.of(held).filter(|user| sizes.contains_key(user)));
            let old_size = verified.size(held);
            if let Some(&new_size) = sizes.get(&held)
                && new_size != old_size
                && held != id
                && verified.program[held].naming != Naming::Inline
            {
                found.push(Resized { of: held, old_size, new_size });
            }
        }
        found.sort_by_key(|holder| Reverse(holder.old_size.abs_diff(holder.new_size)));
        found
    }

    pub(super) fn on_other_targets(
        &self,
        id: RecordId,
        order: &Order,
    ) -> Vec<Resized<&'static Target>> {
        let resized = |other: &Verified| {
            let new_size = Scenario::new(other).lay_out(&order.apply(other.declaration(id)))?.size;
            Some(Resized {
                of: other.target,
                old_size: other.predictive_layout(id)?.size,
                new_size,
            })
        };
        self.others.iter().filter_map(resized).collect()
    }

    /// Whether other parts may be placed in the type's tail.
    pub(super) fn lends_its_tail(&self, id: RecordId) -> bool {
        let verified = self.verified();
        let overlapping = |user| potentially_overlapping(verified.declaration(user));
        verified.users.of(id).flat_map(overlapping).any(|class| class == id)
    }

    /// Each unproven POD status that would change the size of `id`, declared as `declaration`.
    pub(super) fn pod_assumptions(
        &self,
        id: RecordId,
        declaration: &Declaration,
    ) -> Vec<PodAmbiguity> {
        let verified = self.verified();
        let overlapping = |class| potentially_overlapping(verified.declaration(class));
        let classes = reachable(potentially_overlapping(declaration), overlapping);
        let size_given = |mut edits: Redeclared| {
            edits.insert(id, declaration.clone());
            self.present.edited(edits, |user| classes.contains(&user)).size(id)
        };
        let assumption = |&class: &RecordId| {
            let ambiguity = PodAmbiguity::about(verified, class)?;
            let matters = size_given(ambiguity.edits(verified)) != size_given(Redeclared::new());
            let is_open = &self.pod_is_open[class.index()];
            (matters && *is_open.get_or_init(|| ambiguity.is_open_in(verified)))
                .then_some(ambiguity)
        };
        classes.iter().sorted().filter_map(assumption).collect()
    }
}
