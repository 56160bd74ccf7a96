//! Searches the orders of several types together, inner types first, and turns them into new text.

use std::collections::BTreeMap;

use super::constraints::{PREFERENCES, constraints};
use super::go;
use super::obstacle::{Cause, Obstacle};
use super::other_fixes::{Extras, OtherFix};
use super::study::{Rule, Study};
use super::survey::{Candidate, Survey};
use super::text::{Edit, FileId, FileKind, edited_files, move_members};
use super::tidy::tidied;
use crate::advice::{Constraints, Order, Scenario, fixed_members};
use crate::model::RecordId;

/// The edits of some candidates, which are known by their positions in the survey.
#[derive(Default)]
pub struct Plan {
    /// With what keeps each from a still smaller order, if anything does.
    pub patched: BTreeMap<usize, Option<Obstacle>>,
    pub skipped: BTreeMap<usize, Obstacle>,
    /// The new size of each record that the edits reach.
    pub sizes: BTreeMap<RecordId, u64>,
    /// The new text of each file that changes.
    pub files: BTreeMap<FileId, Vec<u8>>,
}

pub struct Planner<'a> {
    pub survey: &'a Survey<'a>,
    other_fixes: &'a [OtherFix],
}

/// One declaration's edit, made on top of those of the types inside it.
struct Step<'a> {
    after: Scenario<'a>,
    edits: Vec<Edit>,
    held_back_by: Option<Obstacle>,
}

impl<'a> Planner<'a> {
    pub fn new(survey: &'a Survey<'a>, other_fixes: &'a [OtherFix]) -> Self {
        Self { survey, other_fixes }
    }

    /// Every edit that can be made, or the `top` that matter most.
    pub fn propose(&self, top: Option<usize>) -> Plan {
        let mut count = self.survey.candidates.len();
        let mut plan = self.plan(0..count);
        while let Some(&first_too_many) = top.and_then(|top| plan.patched.keys().nth(top)) {
            count = first_too_many;
            plan = self.plan(0..count);
        }
        plan
    }

    pub fn plan(&self, chosen: impl IntoIterator<Item = usize>) -> Plan {
        let Survey { advisor, sources, candidates, .. } = self.survey;
        let mut chosen: Vec<usize> = chosen.into_iter().collect();
        // A record's id is greater than those of all that it holds.
        chosen.sort_by_key(|&index| candidates[index].instances.last());
        let (mut plan, mut scenario, mut edits) =
            (Plan::default(), Scenario::new(advisor.verified()), Vec::new());
        for index in chosen {
            match self.step(&scenario, &candidates[index]) {
                Ok(step) => {
                    scenario = step.after;
                    edits.extend(step.edits);
                    plan.patched.insert(index, step.held_back_by);
                }
                Err(obstacle) => _ = plan.skipped.insert(index, obstacle),
            }
        }
        plan.files = edited_files(sources, &edits);
        for (&file, text) in
            plan.files.iter_mut().filter(|(file, _)| sources[**file].kind == FileKind::Go)
        {
            *text = go::realigned(file, &sources[file].text, std::mem::take(text));
        }
        Plan { sizes: scenario.sizes(), ..plan }
    }

    fn step(&self, before: &Scenario<'a>, candidate: &Candidate) -> Result<Step<'a>, Obstacle> {
        let (study, instances) =
            (candidate.study.as_ref().map_err(Clone::clone)?, &candidate.instances);
        if let Some(frozen) = study.restrictions.iter().find(|known| known.rule == Rule::Frozen) {
            return Err(frozen.obstacle.clone());
        }
        let all = constraints(study, &study.restrictions);
        let extras = Extras::choose(self.survey, self.other_fixes, before, candidate, study, &all);
        let redeclared = extras.apply(before, instances);
        let found = self.tidiest_order(&redeclared, instances, study, all);
        let order = extras
            .free_tail
            .clone()
            .or(found)
            .unwrap_or_else(|| Order::source(study.in_source.len()));
        let after =
            redeclared.edited(redeclared.reordered(instances.iter().copied(), &order), |_| true);
        let held_back_by =
            self.held_back_by(&redeclared, instances, study, total_size(&after, instances));
        let head = study.body.place(study.body.head.start);
        if total_size(&after, instances) >= total_size(before, instances)
            && extras.free_tail.is_none()
        {
            return Err(held_back_by.unwrap_or(Cause::NoAdvice.nowhere()));
        }
        if let Some((&grown, _)) = after.sizes().iter().find(|&(&id, &size)| size > before.size(id))
        {
            return Err(Cause::HolderGrows
                .at(head)
                .citing(&self.survey.advisor.analysis.record(grown).name));
        }
        let mut edits = self.reordering(study, &order)?;
        edits.extend(extras.edits);
        Ok(Step { after, edits, held_back_by })
    }

    /// The least size of all instances together, and an order that has it. None if it saves nothing.
    fn least(
        &self,
        scenario: &Scenario,
        instances: &[RecordId],
        constraints: &Constraints,
    ) -> Option<(u64, Order)> {
        let order = self.survey.advisor.order_under(scenario, instances[0], constraints)?.order;
        Some((sizes_in(scenario, instances, &order).sum(), order))
    }

    /// Of the smallest orders, one that meets each preference that costs nothing.
    fn tidiest_order(
        &self,
        scenario: &Scenario,
        instances: &[RecordId],
        study: &Study,
        mut constraints: Constraints,
    ) -> Option<Order> {
        let (size, mut order) = self.least(scenario, instances, &constraints)?;
        for prefer in PREFERENCES {
            let stricter = prefer(study, constraints.clone());
            if stricter.allows(&order.members) {
                constraints = stricter;
            } else if let Some((_, tidier)) =
                self.least(scenario, instances, &stricter).filter(|(other, _)| *other <= size)
            {
                (constraints, order) = (stricter, tidier);
            }
        }
        // Only the search knows whether an order suits other targets too.
        if self.survey.has_other_targets {
            return Some(order);
        }
        let sizes: Vec<u64> = sizes_in(scenario, instances, &order).collect();
        let constraints = constraints
            .fixing(instances.iter().flat_map(|&id| fixed_members(&scenario.verified.program, id)));
        let fits = |members: &[usize]| {
            constraints.allows(members)
                && sizes_in(scenario, instances, &Order::of_members(members.to_vec()))
                    .eq(sizes.iter().copied())
        };
        Some(Order::of_members(tidied(
            study,
            &self.survey.sources[study.body.file].text,
            order.members,
            fits,
        )))
    }

    /// The first rule with which no order is smaller than `reached`, if one is without any.
    fn held_back_by(
        &self,
        scenario: &Scenario,
        instances: &[RecordId],
        study: &Study,
        reached: u64,
    ) -> Option<Obstacle> {
        let allows_less = |constraints: &Constraints| {
            self.least(scenario, instances, constraints).is_some_and(|(size, _)| size < reached)
        };
        if !allows_less(&Constraints::default()) {
            return None;
        }
        let counts: Vec<usize> = (0..=study.restrictions.len()).collect();
        match counts.partition_point(|&count| {
            allows_less(&constraints(study, &study.restrictions[..count]))
        }) {
            0 => Some(Cause::BaseOrder.at(study.body.place(study.body.head.start))),
            count => study.restrictions.get(count - 1).map(|known| known.obstacle.clone()),
        }
    }

    /// The moves in the declaration, and in each list that follows it.
    fn reordering(&self, study: &Study, order: &Order) -> Result<Vec<Edit>, Obstacle> {
        let (sources, body) = (&self.survey.sources, &study.body);
        if order.members.is_sorted() {
            return Ok(Vec::new());
        }
        let in_source: Vec<usize> =
            order.members.iter().map(|&member| study.in_source[member]).collect();
        let moved = move_members(body, &sources[body.file].text, &in_source);
        let (mut edits, whole_order) =
            moved.ok_or(Cause::Pinned.at(body.place(body.head.start)))?;
        // The search did not see the members that this build lacks, so every rule is checked again.
        let mut rank = vec![0; whole_order.len()];
        for (position, &member) in whole_order.iter().enumerate() {
            rank[member] = position;
        }
        if let Some(broken) = study.restrictions.iter().find(|known| !known.rule.holds(&rank)) {
            return Err(broken.obstacle.clone());
        }
        for list in &study.lists {
            edits.extend(list.edits(body, &sources[list.file].text, &whole_order));
        }
        Ok(edits)
    }
}

fn sizes_in(
    scenario: &Scenario,
    instances: &[RecordId],
    order: &Order,
) -> impl Iterator<Item = u64> {
    let size = |&id: &RecordId| {
        scenario
            .lay_out(&order.apply(scenario.declaration(id)))
            .map_or(scenario.size(id), |layout| layout.size)
    };
    instances.iter().map(size)
}

fn total_size(scenario: &Scenario, instances: &[RecordId]) -> u64 {
    instances.iter().map(|&id| scenario.size(id)).sum()
}
