//! Finds the fewest edits to members that make a type smaller than any order alone does.

use super::edit::Edit;
use super::evaluator::{Evaluator, Fix, PRUNED};
use super::members::disturbance;
use crate::advice::Advisor;
use crate::advice::order::{Constraints, is_reorderable, reserved_members, spare_bytes};
use crate::model::RecordId;

/// The search among the edits that are open to one type.
struct EditSearch<'a> {
    advisor: &'a Advisor<'a>,
    id: RecordId,
    edits: Vec<Edit>,
    evaluator: Evaluator<'a>,
    /// The size that reordering alone reaches, which the edits must beat.
    to_beat: u64,
}

fn reorders_held(edit: &Edit) -> bool {
    matches!(edit, Edit::ReorderHeld { .. })
}

impl Advisor<'_> {
    /// The size after the best of `member_fixes`, which is much quicker to find than they are.
    pub fn least_edited_size(&self, id: RecordId) -> Option<u64> {
        let search = EditSearch::new(self, id)?;
        let (held, own): (Vec<_>, Vec<_>) = search.edits.iter().cloned().partition(reorders_held);
        search.gain(&search.edits).or_else(|| held.first().and_then(|_| search.gain(&own)))
    }

    /// One fix for each kind of edit that gains alone, and then what only several kinds reach.
    pub fn member_fixes(&self, id: RecordId) -> Vec<Fix> {
        let Some(search) = EditSearch::new(self, id) else { return Vec::new() };
        let kind = |edit: &Edit| disturbance(edit, self.analysis.record(id));
        let kinds = search.edits.chunk_by(|one, next| kind(one) == kind(next));
        let mut fixes: Vec<Fix> =
            kinds.filter_map(|edits| search.fix(edits, search.gain(edits)?)).collect();
        if let Some(least) = search.gain(&search.edits) {
            // Fewer edits may reach the same size class as all of them do.
            for goal in [self.allocator.largest_like(least, search.to_beat), least] {
                if goal < search.to_beat && fixes.iter().all(|fix| fix.size > goal) {
                    fixes.extend(search.fix(&search.edits, goal));
                }
            }
        }
        fixes
    }
}

impl<'a> EditSearch<'a> {
    /// None if no edit to the type's members could gain anything.
    fn new(advisor: &'a Advisor<'a>, id: RecordId) -> Option<Self> {
        let (verified, declaration) = (advisor.verified(), advisor.verified().declaration(id));
        let layout = verified.predictive_layout(id).filter(|_| !advisor.kept.contains(&id))?;
        // Packing and reserved members are signs of a format that others read.
        let is_format = || {
            declaration.is_packed
                || declaration.pack.is_some()
                || reserved_members(&verified.program, id).next().is_some()
        };
        if !is_reorderable(verified, id) || advisor.member_edits(id, 0).0.is_empty() || is_format()
        {
            return None;
        }
        let is_twin = advisor.kinship().twin(id).is_some();
        let run = if is_twin { None } else { advisor.kinship().shared_run(id) };
        let header = run.map_or(0, |run| run.members);
        let (edits, freed) = advisor.member_edits(id, header);
        let to_beat = advisor.smaller(id).map_or(layout.size, |(_, size)| size);

        // A size falls in steps of the alignment, unless a narrower enum lowers that too.
        let room = freed.saturating_add(spare_bytes(advisor.analysis, id));
        let narrows = edits.iter().any(|edit| matches!(edit, Edit::NarrowEnum { .. }));
        let granule = if narrows { 1 } else { layout.align.into() };
        if edits.is_empty() || room < layout.size - to_beat + granule {
            return None;
        }
        let members = 0..layout.fields.len();
        let aligned = members.filter(|&at| advisor.is_cache_aligned(layout.fields[at].align));
        let constraints = Constraints { keeps_bases: true, ..Constraints::default() };
        let evaluator =
            Evaluator::new(advisor, id).reordering(constraints.fixing((0..header).chain(aligned)));
        Some(Self { advisor, id, edits, evaluator, to_beat })
    }

    /// The size that `edits` reach, unless the type's own advice or that of its members does too.
    fn gain(&self, edits: &[Edit]) -> Option<u64> {
        let size = self.evaluator.size(edits).filter(|&size| size < self.to_beat)?;
        let held: Vec<Edit> = edits.iter().filter(|edit| reorders_held(edit)).cloned().collect();
        let unordered = Evaluator::new(self.advisor, self.id);
        (held.is_empty() || size < unordered.size(&held)?).then_some(size)
    }

    /// The fix with the fewest of `edits` that reach `goal` bytes.
    fn fix(&self, edits: &[Edit], goal: u64) -> Option<Fix> {
        let edits =
            if edits.len() > PRUNED { edits } else { &self.evaluator.fewest(edits, goal)? };
        self.gain(edits)?;
        let fix = self.evaluator.evaluate(edits).filter(|fix| fix.size < self.to_beat)?;
        Some(self.advisor.with_consequences(self.id, fix))
    }
}
