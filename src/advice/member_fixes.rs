//! Finds the fewest edits to members that make a type smaller than any order alone does.

use foldhash::HashSet;

use super::advisor::Advisor;
use super::fix::{Edit, Fix};
use super::member_edits::Candidate;
use super::order::{Constraints, reserved_members};
use super::order::{is_reorderable, spare_bytes};
use super::redesign::{MemberEdit, Redesign, fewest, with_edits};
use super::step::Step;
use crate::model::RecordId;
use crate::verify::Redeclared;
use crate::verify::Scenario;

/// Of more steps than this, all are advised, and none is tried for whether it is needed.
const PRUNED_STEPS: usize = 64;

/// One type, and the steps that are open to it.
struct Designer<'a> {
    advisor: &'a Advisor<'a>,
    id: RecordId,
    steps: Vec<Step>,
    constraints: Constraints,
    /// What reordering alone reaches, and so what an edit must beat.
    to_beat: u64,
    /// The records inside it, if a step edits any.
    inside: HashSet<RecordId>,
}

impl Advisor<'_> {
    /// The size after the best of `member_fixes`, which costs much less to find than they do.
    pub(super) fn least_edited_size(&self, id: RecordId) -> Option<u64> {
        let designer = self.designer(id)?;
        let mut own = designer.steps.clone();
        own.retain(|step| !matches!(step, Step::ReorderHeld { .. }));
        let has_held = own.len() < designer.steps.len();
        designer.gain(&designer.steps).or_else(|| if has_held { designer.gain(&own) } else { None })
    }

    /// One for each kind of edit that gains alone, and then what only several kinds reach.
    pub(super) fn member_fixes(&self, id: RecordId) -> Vec<Fix> {
        let Some(designer) = self.designer(id) else { return Vec::new() };
        let alone = |steps: &[Step]| designer.fix(steps, designer.gain(steps)?);
        let kinds = designer.steps.chunk_by(|one, next| one.rank() == next.rank());
        let mut fixes: Vec<Fix> = kinds.filter_map(alone).collect();
        if let Some(least) = designer.gain(&designer.steps) {
            // Fewer edits may reach the same size class as all of them do.
            for goal in [self.allocator.largest_like(least, designer.to_beat), least] {
                if goal < designer.to_beat && fixes.iter().all(|fix| fix.size > goal) {
                    fixes.extend(designer.fix(&designer.steps, goal));
                }
            }
        }
        fixes
    }

    fn designer(&self, id: RecordId) -> Option<Designer<'_>> {
        let (verified, declaration) = (self.verified(), self.verified().declaration(id));
        let layout = verified.predictive_layout(id)?;
        if self.kept.contains(&id) {
            return None;
        }
        // Packing and reserved members are signs of a format that others read.
        let is_format = || {
            declaration.is_packed
                || declaration.pack.is_some()
                || reserved_members(&verified.program, id).next().is_some()
        };
        if !is_reorderable(verified, id) || self.candidates(id, 0).is_empty() || is_format() {
            return None;
        }
        let is_twin = self.kinship().twin(id).is_some();
        let run = if is_twin { None } else { self.kinship().shared_run(id) };
        let header = run.map_or(0, |run| run.members);
        let candidates = self.candidates(id, header);
        let to_beat = self.smaller(id).map_or(layout.size, |(_, size)| size);

        let freed = candidates.iter().map(|one| one.bytes).fold(0, u64::saturating_add);
        let room = freed.saturating_add(spare_bytes(self.analysis, id));
        let narrows = |one: &Candidate| matches!(one.step, Step::NarrowEnum { .. });
        let granule = if candidates.iter().any(narrows) { 1 } else { layout.align.into() };
        if candidates.is_empty() || room < layout.size - to_beat + granule {
            return None;
        }
        let members = 0..layout.fields.len();
        let aligned = members.filter(|&member| self.is_cache_aligned(layout.fields[member].align));
        let constraints = Constraints { keeps_bases: true, ..Constraints::default() };
        let reaches_inside = candidates
            .iter()
            .any(|one| narrows(one) || matches!(one.step, Step::ReorderHeld { .. }));
        Some(Designer {
            advisor: self,
            id,
            steps: candidates.iter().map(|candidate| candidate.step).collect(),
            constraints: constraints.fixing((0..header).chain(aligned)),
            to_beat,
            inside: if reaches_inside { self.records_inside(id) } else { HashSet::default() },
        })
    }

    fn records_inside(&self, id: RecordId) -> HashSet<RecordId> {
        let (mut inside, mut waiting) = (HashSet::default(), vec![id]);
        while let Some(holder) = waiting.pop() {
            let held = self.verified().declaration(holder).dependencies();
            waiting.extend(held.filter(|&held| inside.insert(held)));
        }
        inside
    }

    /// What `steps` make of each record for which `matters` holds, apart from their owner.
    fn edits_elsewhere(
        &self,
        steps: &[Step],
        matters: impl Fn(RecordId) -> bool,
        is_final: bool,
    ) -> Redeclared {
        let (verified, mut edits) = (self.verified(), Redeclared::new());
        for &step in steps {
            if let Step::NarrowEnum { enumeration, .. } = step {
                for &user in self.users_of_enum(enumeration).iter().filter(|&&user| matters(user)) {
                    let before = edits.get(&user).unwrap_or(verified.declaration(user));
                    let after = with_edits(before, &step.member_edits(&verified.program, user));
                    edits.insert(user, after);
                }
            } else if let Step::ReorderHeld { held } = step
                && let Some(chosen) = self.chosen(held)
            {
                // Any order of the least size serves the search, and the nearest is dear to find.
                let order = if is_final { chosen.order(&self.present) } else { &chosen.known };
                let instances = self.instances(held).into_iter();
                for one in instances.filter(|&one| matters(one) && chosen.size(one).is_some()) {
                    let after = order.apply(edits.get(&one).unwrap_or(verified.declaration(one)));
                    edits.insert(one, after);
                }
            }
        }
        edits
    }

    /// The fix that gives `id` a new design, with `edits` made in other records.
    pub(super) fn redesigned(
        &self,
        id: RecordId,
        redesign: &Redesign,
        mut edits: Redeclared,
        edit: Edit,
    ) -> Fix {
        let assumes = self.pod_assumptions(id, &redesign.ordered());
        edits.insert(id, redesign.ordered());
        let knock_on = self.knock_on(id, &self.resized_by(edits));
        Fix { assumes, knock_on, ..Fix::new(edit, redesign.size) }
    }
}

impl<'a> Designer<'a> {
    fn scenario(&self, steps: &[Step], is_final: bool) -> Scenario<'a> {
        let is_inside = |record| self.inside.contains(&record);
        let edits = self.advisor.edits_elsewhere(steps, is_inside, is_final);
        self.advisor.present.edited(edits, is_inside)
    }

    fn member_edits(&self, steps: &[Step]) -> Vec<MemberEdit> {
        let program = &self.advisor.verified().program;
        steps.iter().flat_map(|step| step.member_edits(program, self.id)).collect()
    }

    fn size(&self, steps: &[Step]) -> Option<u64> {
        self.scenario(steps, false).least_size(
            self.id,
            &self.member_edits(steps),
            &self.constraints,
        )
    }

    /// The size that `steps` reach, unless the type's own advice or that of its members does too.
    fn gain(&self, steps: &[Step]) -> Option<u64> {
        let size = self.size(steps).filter(|&size| size < self.to_beat)?;
        let mut held = steps.to_vec();
        held.retain(|step| matches!(step, Step::ReorderHeld { .. }));
        let declaration = self.advisor.verified().declaration(self.id);
        (held.is_empty() || size < self.scenario(&held, false).lay_out(declaration)?.size)
            .then_some(size)
    }

    /// The fewest of `steps` that reach `goal` bytes.
    fn fix(&self, steps: &[Step], goal: u64) -> Option<Fix> {
        let suffices = |some: &[Step]| self.size(some).is_some_and(|size| size <= goal);
        let steps =
            if steps.len() > PRUNED_STEPS { steps.to_vec() } else { fewest(steps, suffices)? };
        self.gain(&steps)?;
        let edits = self.member_edits(&steps);
        let redesign = self.scenario(&steps, true).redesign(self.id, &edits, &self.constraints)?;
        let elsewhere = self.advisor.edits_elsewhere(&steps, |record| record != self.id, true);
        let edit = Edit::Members { steps, redesign: redesign.clone() };
        let fix = self.advisor.redesigned(self.id, &redesign, elsewhere, edit);
        (fix.size < self.to_beat).then_some(fix)
    }
}
