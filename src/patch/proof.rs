//! Builds the patched program, measures it, and takes back the edits that do not hold.

use std::collections::BTreeMap;

use super::builder::Builder;
use super::obstacle::{Cause, Obstacle};
use super::plan::{Plan, Planner};
use super::workload::{Measure, Trial};
use crate::input::Error;
use crate::model::{Program, Record, RecordId};

#[derive(Default)]
pub struct Proof {
    /// The edits that held.
    pub plan: Plan,
    pub reverted: BTreeMap<usize, Obstacle>,
    /// Each edited type's size in the last build that had its edit.
    pub measured: BTreeMap<RecordId, u64>,
    /// The workload with the edits that held, if there are any.
    pub accepted: Option<Trial>,
}

struct Prover<'a, 'b> {
    planner: &'a Planner<'a>,
    builder: &'a mut Builder<'b>,
    proof: Proof,
}

pub fn prove(planner: &Planner, proposed: &Plan, builder: &mut Builder) -> Result<Proof, Error> {
    let mut prover = Prover { planner, builder, proof: Proof::default() };
    let mut untried: Vec<usize> = proposed.patched.keys().copied().collect();
    // Inner types are settled first, since the orders of their holders depend on them.
    untried.sort_by_key(|&index| planner.survey.candidates[index].instances.last());
    prover.try_out(&untried)?;
    prover.builder.settle(&planner.survey.sources, &prover.proof.plan)?;
    Ok(prover.proof)
}

impl Prover<'_, '_> {
    /// Adds to the plan as many of `group` as hold, and halves a group that fails.
    fn try_out(&mut self, group: &[usize]) -> Result<(), Error> {
        let plan = self.planner.plan(self.proof.plan.patched.keys().chain(group).copied());
        if plan.files == self.proof.plan.files {
            return Ok(());
        }
        let sources = &self.planner.survey.sources;
        let built = self.builder.run(sources, &plan.files, &plan.describe())?;
        if !built.is_success {
            self.builder.require_a_success(sources)?;
            return self.blame(group, Cause::BuildFailed.nowhere().citing(built.first_error()));
        }
        let rebuilt = (self.builder.build.reload)()?;
        let wrong = self.measure(&plan, &rebuilt);
        // A holder's size is off whenever that of a type inside it is, so it gets another chance.
        let candidates = &self.planner.survey.candidates;
        let verified = self.planner.survey.advisor.verified();
        let holders = wrong
            .keys()
            .flat_map(|&index| &candidates[index].instances)
            .flat_map(|&id| verified.users.all_of(id));
        let holders: Vec<RecordId> = holders.map(|(holder, ..)| holder).collect();
        let is_at_fault = |index: &usize| {
            wrong.contains_key(index)
                && !candidates[*index].instances.iter().any(|id| holders.contains(id))
        };
        let (mut at_fault, mut rest): (Vec<usize>, Vec<usize>) =
            group.iter().partition(|index| is_at_fault(index));
        if wrong.is_empty() {
            if let Some(fault) = self.try_workload(&plan, group) {
                return self.blame(group, fault);
            }
            self.proof.plan = plan;
            return Ok(());
        } else if at_fault.is_empty() {
            at_fault.append(&mut rest);
        }
        for index in at_fault {
            self.proof
                .reverted
                .insert(index, wrong.get(&index).unwrap_or(&Cause::WrongSize).nowhere());
        }
        self.try_out(&rest)
    }

    /// Takes back a single edit, and tries the halves of a larger group.
    fn blame(&mut self, group: &[usize], fault: Obstacle) -> Result<(), Error> {
        if let &[culprit] = group {
            self.proof.reverted.insert(culprit, fault);
            return Ok(());
        }
        let (inner, outer) = group.split_at(group.len() / 2);
        self.try_out(inner).and_then(|()| self.try_out(outer))
    }

    /// What is wrong with the workload, now that `plan` has added the edits of `group`.
    fn try_workload(&mut self, plan: &Plan, group: &[usize]) -> Option<Obstacle> {
        let Measure { unpatched, repeat } = self.builder.build.measure.as_ref()?;
        let accepted = self.proof.accepted.as_ref().unwrap_or(unpatched);
        let added = group.iter().filter(|index| plan.patched.contains_key(index));
        let added = added.flat_map(|&index| &self.planner.survey.candidates[index].instances);
        let promised = added.filter_map(|&id| self.planner.freed(plan, id, true)).sum();
        let attempt = || {
            let trial = repeat().map_err(|error| Cause::OutputChanged.nowhere().citing(error))?;
            trial.fault(unpatched, accepted, promised).map_or(Ok(trial), Err)
        };
        // A busy machine slows a run too, so a slow trial gets a second chance.
        let outcome = match attempt() {
            Err(fault) if fault.cause == Cause::Slower => attempt(),
            outcome => outcome,
        };
        outcome.map(|trial| self.proof.accepted = Some(trial)).err()
    }

    /// Notes the sizes in `rebuilt`, and returns the candidates that lack the promised ones.
    fn measure(&mut self, plan: &Plan, rebuilt: &Program) -> BTreeMap<usize, Cause> {
        let verified = self.planner.survey.advisor.verified();
        let mut wrong = BTreeMap::new();
        for &index in plan.patched.keys() {
            for &id in &self.planner.survey.candidates[index].instances {
                let (old, promised) = (&verified.program[id], plan.sizes[&id]);
                let (before, now) = (sizes_of(old, &verified.program), sizes_of(old, rebuilt));
                let count =
                    |sizes: &[u64]| sizes.iter().filter(|&&size| size == old.observed.size).count();
                let is_left_over = promised != old.observed.size && count(&now) >= count(&before);
                let other =
                    if is_left_over { Some(old.observed.size) } else { now.first().copied() };
                let measured =
                    if now.contains(&promised) && !is_left_over { Some(promised) } else { other };
                self.proof.measured.extend(measured.map(|size| (id, size)));
                // rustc promises no layout, so the size after boxing is an estimate.
                let is_estimate = self.planner.survey.candidates[index].boxes.is_some();
                let has_shrunk = measured.is_some_and(|size| size < old.observed.size);
                if measured != Some(promised) && !(is_estimate && has_shrunk) {
                    wrong.insert(
                        index,
                        if is_left_over { Cause::NotRebuilt } else { Cause::WrongSize },
                    );
                }
            }
        }
        wrong
    }
}

/// The sizes of the records that have the name and the members of `record`, in any order.
fn sizes_of(record: &Record, program: &Program) -> Vec<u64> {
    let file = |record: &Record| {
        record.source.as_ref().and_then(|source| Some(source.file.rsplit('/').next()?.to_owned()))
    };
    let has_member =
        |other: &Record, name: &str| other.members.iter().any(|member| member.name == name);
    let is_same = |other: &&Record| {
        other.name == record.name
            && file(other) == file(record)
            && record.members.iter().all(|member| has_member(other, &member.name))
    };
    program.records.iter().filter(is_same).map(|other| other.observed.size).collect()
}
