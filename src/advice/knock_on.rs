//! What an edit does to other types, and what its own result rests on.

use std::collections::{BTreeMap, BTreeSet};

use super::{Advisor, ChosenOrder};
use crate::model::{Declaration, Naming, RecordId};
use crate::schema::{Assumption, Resized};
use crate::verify::{Edits, PodAmbiguity, WhatIf, potentially_overlapping};

impl Advisor<'_> {
    /// The size, changed or not, of each record that the edits reach.
    pub(super) fn resized_by(&self, edits: &Edits) -> BTreeMap<RecordId, u64> {
        let after = WhatIf::new(self.verified(), edits, |_| true);
        after.layouts.iter().map(|(&id, layout)| (id, layout.size)).collect()
    }

    /// The holders of `id` whose size changes, largest change first.
    pub(super) fn knock_on(&self, id: RecordId, sizes: &BTreeMap<RecordId, u64>) -> Vec<Resized> {
        let verified = self.verified();
        let (mut found, mut waiting) = (Vec::new(), BTreeSet::from([id]));
        while let Some(held) = waiting.pop_first() {
            waiting.extend(verified.users.of(held).filter(|user| sizes.contains_key(user)));
            let (record, old_size) = (&verified.program[held], verified.size(held));
            if let Some(&new_size) =
                sizes.get(&held).filter(|&&size| size != old_size && held != id)
                && record.naming != Naming::Inline
            {
                found.push(Resized { name: record.name.clone(), old_size, new_size });
            }
        }
        found.sort_by_key(|it| std::cmp::Reverse(it.old_size.abs_diff(it.new_size)));
        found
    }

    /// Whether other parts may be placed in the type's tail.
    pub(super) fn lends_its_tail(&self, id: RecordId) -> bool {
        let verified = self.verified();
        verified
            .users
            .of(id)
            .any(|user| potentially_overlapping(verified.declaration(user)).any(|it| it == id))
    }

    /// Saved over the counted objects of the type and of all that holds it.
    pub(super) fn total_bytes(&self, id: RecordId, plan: &ChosenOrder) -> u64 {
        if !self.is_counted[id.index()] {
            return 0;
        }
        let verified = self.verified();
        // A member takes its whole size in any order; only a base's tail depends on which.
        let order = if self.lends_its_tail(id) { plan.order(self) } else { &plan.known };
        let edits = Edits::from([(id, order.apply(verified.declaration(id)))]);
        let after = WhatIf::new(verified, &edits, |user| self.is_counted[user.index()]);
        let saved = after
            .resized()
            .map(|(it, old, new)| old.saturating_sub(new).saturating_mul(self.objects(it)));
        // It may hold another instance of its own template, which shrinks too.
        let own = verified.size(id).saturating_sub(plan.size(id).unwrap_or(u64::MAX));
        saved.fold(0, u64::saturating_add).max(own.saturating_mul(self.objects(id)))
    }

    /// Each unproven POD status that would change the size of `id`, declared as `declaration`.
    pub(super) fn pod_assumptions(
        &self,
        id: RecordId,
        declaration: &Declaration,
    ) -> Vec<Assumption> {
        let verified = self.verified();
        let (mut classes, mut waiting) =
            (BTreeSet::new(), potentially_overlapping(declaration).collect::<Vec<_>>());
        while let Some(class) = waiting.pop() {
            if classes.insert(class) {
                waiting.extend(potentially_overlapping(verified.declaration(class)));
            }
        }
        let size_given = |mut edits: Edits| {
            edits.insert(id, declaration.clone());
            WhatIf::new(verified, &edits, |user| classes.contains(&user)).size(id)
        };
        let assumption = |&class: &RecordId| {
            let doubt = PodAmbiguity::about(verified, class)?;
            let matters = size_given(doubt.edits(verified)) != size_given(Edits::new());
            let is_open =
                || *self.open_doubts[class.index()].get_or_init(|| doubt.is_open_in(verified));
            (matters && is_open()).then(|| doubt.assumption(verified))
        };
        classes.iter().filter_map(assumption).collect()
    }
}
