//! Searches the orders of several types together, inner types first, and turns them into new text.

use std::collections::BTreeMap;

use super::bonds::bonds;
use super::builder::Files;
use super::constraints::{first_to_spoil, in_binary, in_source};
use super::go;
use super::obstacle::{Cause, Obstacle};
use super::rust::Boxed;
use super::study::{Rule, Study};
use super::survey::{Candidate, Survey};
use super::text::{Edit, FileKind, edited_files, move_members};
use crate::advice::{Constraints, Departure, Order};
use crate::model::RecordId;
use crate::verify::{Redeclared, Scenario};

/// The edits of some candidates, which are known by their positions in the survey.
#[derive(Default)]
pub struct Plan {
    /// Each patched candidate, with the obstacle to a still smaller order if there is one.
    pub patched: BTreeMap<usize, Option<Obstacle>>,
    /// Why the order of a patched candidate is not the one that `suggest` shows.
    pub departures: BTreeMap<usize, String>,
    /// What is done to each patched candidate, in a few words each.
    pub changes: BTreeMap<usize, Vec<String>>,
    pub skipped: BTreeMap<usize, Obstacle>,
    /// The new size of each record that the edits reach.
    pub sizes: BTreeMap<RecordId, u64>,
    pub files: Files,
}

impl Plan {
    /// What a build of it tries.
    pub fn describe(&self) -> String {
        format!("with {} of the edits", self.patched.len())
    }
}

pub struct Planner<'a> {
    pub survey: &'a Survey<'a>,
}

/// One declaration's edit, made on top of those of the types inside it.
#[derive(Default)]
struct PlannedEdit {
    declarations: Redeclared,
    text: Vec<Edit>,
    changes: Vec<String>,
    departure: Option<String>,
    held_back_by: Option<Obstacle>,
}

impl<'a> Planner<'a> {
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

    /// What a census says that a plan frees in one type. A skipped type has what it would free.
    pub fn freed(&self, plan: &Plan, id: RecordId, is_patched: bool) -> Option<u64> {
        let (weights, record) = (self.survey.weights?, self.survey.advisor.analysis.record(id));
        if is_patched {
            weights.freed(record, *plan.sizes.get(&id)?)
        } else {
            Some(weights.best(record)?.bytes)
        }
    }

    pub fn plan(&self, chosen: impl IntoIterator<Item = usize>) -> Plan {
        let Survey { advisor, sources, candidates, .. } = self.survey;
        let mut chosen: Vec<usize> = chosen.into_iter().collect();
        // A record's id is greater than those of all that it holds.
        chosen.sort_by_key(|&index| candidates[index].instances.last());
        let (mut plan, mut scenario, mut edits) =
            (Plan::default(), Scenario::new(advisor.verified()), Vec::new());
        for index in chosen {
            let candidate = &candidates[index];
            let planned = match &candidate.boxes {
                Some(boxes) => boxes.outcome.clone().map(|boxed| {
                    plan.sizes.insert(candidate.instances[0], boxed.size);
                    let Boxed { text, changes, held_back_by, .. } = boxed;
                    PlannedEdit { text, changes, held_back_by, ..PlannedEdit::default() }
                }),
                None => self.edit(&scenario, candidate),
            };
            match planned {
                Ok(edit) => {
                    scenario.apply(edit.declarations, |_| true);
                    // Two types may narrow one enum.
                    let is_new = |new: &Edit| !new.span.is_empty() || !edits.contains(new);
                    edits.extend(edit.text.into_iter().filter(is_new).collect::<Vec<_>>());
                    plan.changes.insert(index, edit.changes);
                    plan.patched.insert(index, edit.held_back_by);
                    plan.departures.extend(edit.departure.map(|reason| (index, reason)));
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
        plan.sizes.extend(scenario.sizes());
        plan
    }

    fn edit(&self, before: &Scenario, candidate: &Candidate) -> Result<PlannedEdit, Obstacle> {
        let study = candidate.study.as_ref().map_err(Clone::clone)?;
        if let Some(frozen) = study.restrictions.iter().find(|known| known.rule == Rule::Frozen) {
            return Err(frozen.obstacle.clone());
        }
        let (instances, rules) = (&candidate.instances, in_binary(study, &study.restrictions));
        let (advisor, mut extras) = (self.survey.advisor, candidate.extras.clone());
        let head = study.body.place(study.body.head.start);
        let refused = extras.refusal(advisor, instances[0], study);
        let extra_text = extras.write(
            advisor,
            before,
            instances[0],
            study,
            &rules,
            &self.survey.sources[head.file].text,
        );
        let redeclared = extras.apply(before, instances);
        let (order, departure) = match &extras.free_tail {
            Some(order) => (order.clone(), None),
            None => self.order(&redeclared, instances[0], study, &rules),
        };
        let mut declarations = order.apply_to_all(&redeclared, instances.iter().copied());
        declarations.append(&mut extras.sharers(advisor, before, instances));
        let after = before.edited(declarations.clone(), |_| true);
        let held_back_by =
            self.held_back_by(&redeclared, instances, study, total_size(&after, instances));
        let held_back_by = held_back_by.or(refused);
        if total_size(&after, instances) >= total_size(before, instances)
            && extras.free_tail.is_none()
        {
            return Err(held_back_by.unwrap_or(Cause::NoAdvice.nowhere()));
        }
        if let Some((grown, _)) =
            after.sizes().into_iter().find(|&(id, size)| size > before.size(id))
        {
            return Err(Cause::HolderGrows.at(head).citing(&advisor.analysis.record(grown).name));
        }
        let text = [self.reordering(study, &order)?, extra_text].concat();
        let reorders = (!order.members.is_sorted()).then(|| "reorder".to_owned());
        let changes = extras
            .describe(advisor.analysis.record(instances[0]))
            .into_iter()
            .chain(reorders)
            .collect();
        Ok(PlannedEdit { declarations, text, changes, departure, held_back_by })
    }

    /// The order to write, and the reason if it is not the order that `suggest` shows.
    fn order(
        &self,
        scenario: &Scenario,
        id: RecordId,
        study: &Study,
        rules: &Constraints,
    ) -> (Order, Option<String>) {
        let Survey { advisor, sources, .. } = self.survey;
        let found = bonds(study, &sources[study.body.file].text);
        let bonds: Vec<_> = found.iter().map(|found| found.bond.clone()).collect();
        let Some((order, departure)) = advisor.order_to_write(scenario, id, rules, &bonds) else {
            return (Order::source(study.in_source.len()), None);
        };
        let reason = |departure| match (departure, advisor.advised_order(id)) {
            (Departure::Bond(at), _) => {
                format!("{}: {}", sources.describe(found[at].place), found[at].reason)
            }
            (Departure::Rule, Some(advised)) => {
                let broken =
                    first_to_spoil(study, |some| in_binary(study, some).allows(&advised.members));
                broken.map_or("bases are not moved".to_owned(), |rule| {
                    rule.obstacle.describe(sources)
                })
            }
            _ => "the other edits in this patch make another order smaller".to_owned(),
        };
        (order, departure.map(reason))
    }

    /// The obstacle that blocks a smaller layout, or None if `reached` is already the minimum.
    fn held_back_by(
        &self,
        scenario: &Scenario,
        instances: &[RecordId],
        study: &Study,
        reached: u64,
    ) -> Option<Obstacle> {
        let allows_less = |constraints: &Constraints| {
            let chosen = self.survey.advisor.order_under(scenario, instances[0], constraints);
            let size_in = |order: &Order| {
                let edits = order.apply_to_all(scenario, instances.iter().copied());
                total_size(&scenario.edited(edits, |user| instances.contains(&user)), instances)
            };
            chosen.is_some_and(|chosen| size_in(&chosen.known) < reached)
        };
        if !allows_less(&Constraints::default()) {
            return None;
        }
        if !allows_less(&in_binary(study, &[])) {
            return Some(Cause::BaseOrder.at(study.body.place(study.body.head.start)));
        }
        let blocking = first_to_spoil(study, |some| allows_less(&in_binary(study, some)));
        blocking.map(|restriction| restriction.obstacle.clone())
    }

    /// The moves in the declaration, and in each list that follows it.
    fn reordering(&self, study: &Study, order: &Order) -> Result<Vec<Edit>, Obstacle> {
        let (sources, body) = (&self.survey.sources, &study.body);
        if order.members.is_sorted() {
            return Ok(Vec::new());
        }
        let members: Vec<usize> =
            order.members.iter().map(|&member| study.in_source[member]).collect();
        let moved = move_members(body, &sources[body.file].text, &members);
        let (mut edits, whole_order) =
            moved.ok_or(Cause::Pinned.at(body.place(body.head.start)))?;
        // The search did not see the members that this build lacks, so every rule is checked again.
        if let Some(broken) =
            first_to_spoil(study, |some| in_source(study, some).allows(&whole_order))
        {
            return Err(broken.obstacle.clone());
        }
        for list in &study.lists {
            edits.extend(list.edits(body, &sources[list.file].text, &whole_order));
        }
        Ok(edits)
    }
}

fn total_size(scenario: &Scenario, instances: &[RecordId]) -> u64 {
    instances.iter().map(|&id| scenario.size(id)).sum()
}
