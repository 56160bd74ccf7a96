//! What an edit saves: in one object, and over all the counted ones.

use super::advisor::Advisor;
use super::fix::{Fix, Resized};
use super::order::ChosenOrder;
use crate::model::RecordId;

/// As much about an edit as ranking needs.
#[derive(Clone, Copy, Debug, Default)]
pub struct Saving {
    /// In one object that lies in an array or a holder.
    pub bytes: u64,
    /// In one object that is allocated alone.
    pub allocated_bytes: u64,
    /// Over the counted objects of the type and of all that holds it, as if all were inline.
    pub total_bytes: u64,
    /// The same, after the allocator's rounding of those that are not.
    pub allocated_total: u64,
}

impl Advisor<'_> {
    /// What the advised order saves.
    pub fn saving(&self, id: RecordId) -> Option<Saving> {
        let (chosen, size) = self.smaller(id)?;
        Some(self.saving_of(id, size, &self.counted_holders(id, chosen)))
    }

    /// What the best edit to its members saves, the order that follows included.
    pub fn saving_by_edits(&self, id: RecordId) -> Option<Saving> {
        let size = self.least_edited_size(id)?;
        if !self.has_counts || !self.is_counted[id.index()] {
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
        let cost = |size| self.allocator.cost(size);
        let rounded = |one: &Resized| cost(one.old_size).saturating_sub(cost(one.new_size));
        let mut saving =
            Saving { bytes: own.saving(), allocated_bytes: rounded(&own), ..Saving::default() };
        for one in holders.iter().chain([&own]) {
            let (objects, inline) = (self.objects(one.of), self.inline_objects(one.of));
            let alone = rounded(one).saturating_mul(objects - inline);
            let allocated = alone.saturating_add(one.saving().saturating_mul(inline));
            saving.allocated_total = saving.allocated_total.saturating_add(allocated);
            saving.total_bytes =
                saving.total_bytes.saturating_add(one.saving().saturating_mul(objects));
        }
        saving
    }

    fn counted_holders(&self, id: RecordId, chosen: &ChosenOrder) -> Vec<Resized> {
        if !self.is_counted[id.index()] {
            return Vec::new();
        }
        // A member takes its whole size in any order; only a base's tail depends on which.
        let order =
            if self.lends_its_tail(id) { chosen.order(&self.present) } else { &chosen.known };
        let edits = order.apply_to_all(&self.present, [id]);
        let after = self.present.edited(edits, |user| self.is_counted[user.index()]);
        self.knock_on(id, &after.sizes())
    }
}
