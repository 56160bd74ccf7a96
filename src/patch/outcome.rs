//! The diff, and what became of each type.

use super::obstacle::{Cause, Obstacle};
use super::plan::{Plan, Planner};
use super::proof::Proof;
use super::study::Doubt;
use super::survey::Survey;
use super::text::{Sources, unified_diff};
use crate::model::RecordId;
use crate::schema::{
    EditStatus, Measured, PatchReport, SCHEMA, TypeEdit, UncheckedUse, WorkloadCost,
};

pub struct Patch {
    /// In the encoding of the files, which JSON cannot always hold.
    pub diff: Vec<u8>,
    pub report: PatchReport,
}

impl Patch {
    pub(super) fn new(
        planner: &Planner,
        proposed: &Plan,
        proof: Option<&Proof>,
        unpatched: Option<WorkloadCost>,
        written: bool,
    ) -> Self {
        let Survey { advisor, sources, candidates, .. } = planner.survey;
        let plan = proof.map_or(proposed, |proof| &proof.plan);
        let mut files: Vec<_> =
            plan.files.iter().map(|(&file, text)| (&sources[file], text)).collect();
        files.sort_by_key(|(file, _)| &file.name);
        let diff: Vec<u8> = files
            .into_iter()
            .flat_map(|(file, text)| unified_diff(&file.name, &file.text, text))
            .collect();

        let mut edits = Vec::new();
        for (index, candidate) in candidates.iter().enumerate() {
            let reverted = proof.and_then(|proof| proof.reverted.get(&index));
            let needless = Cause::NoAdvice.nowhere();
            let (status, sizes, obstacle) =
                match (plan.patched.get(&index), reverted, proposed.skipped.get(&index)) {
                    (Some(held_back_by), ..) => {
                        (EditStatus::Patched, Some(&plan.sizes), held_back_by.as_ref())
                    }
                    (None, Some(obstacle), _) => {
                        (EditStatus::Reverted, Some(&proposed.sizes), Some(obstacle))
                    }
                    _ if !candidate.is_expected => continue,
                    (None, None, Some(obstacle)) => (EditStatus::Skipped, None, Some(obstacle)),
                    _ if proposed.patched.contains_key(&index) => {
                        (EditStatus::Skipped, None, Some(&needless))
                    }
                    _ => continue,
                };
            let words = obstacle.map(|obstacle: &Obstacle| obstacle.describe(sources));
            let doubts = candidate.study.iter().flat_map(|study| &study.doubts);
            let doubts = doubts.chain(candidate.boxes.iter().flat_map(|boxes| &boxes.doubts));
            let unchecked: Vec<_> = doubts.map(|doubt| unchecked_use(sources, doubt)).collect();
            let edit = |&id: &RecordId| TypeEdit {
                name: advisor.analysis.record(id).name.clone(),
                status,
                old_size: advisor.verified().size(id),
                new_size: sizes.and_then(|sizes| sizes.get(&id).copied()),
                measured_size: proof
                    .filter(|_| status != EditStatus::Skipped)
                    .and_then(|proof| proof.measured.get(&id).copied()),
                reason: words.clone().filter(|_| status != EditStatus::Patched),
                cause: obstacle.map(|obstacle| obstacle.cause),
                order_changed_by: plan.departures.get(&index).cloned(),
                held_back_by: words.clone().filter(|_| status == EditStatus::Patched),
                unchecked: unchecked.clone(),
                changes: plan.changes.get(&index).cloned().unwrap_or_default(),
                saves_bytes: planner.freed(plan, id, status == EditStatus::Patched),
            };
            edits.extend(candidate.instances.iter().map(edit));
        }
        edits.dedup_by(|one, other| {
            (&one.name, one.old_size, one.status) == (&other.name, other.old_size, other.status)
        });
        let patch = String::from_utf8_lossy(&diff).into_owned();
        let lossy = "a file is not UTF-8, so `patch` does not apply as it is; use --write or the text format";
        let warnings = Vec::from_iter((patch.as_bytes() != diff).then(|| lossy.to_owned()));
        let accepted = proof.and_then(|proof| proof.accepted.as_ref());
        let measured = unpatched.map(|before| Measured {
            before,
            after: accepted.map_or(before, |trial| trial.measurement),
        });
        Self {
            diff,
            report: PatchReport { schema: SCHEMA, patch, written, edits, measured, warnings },
        }
    }
}

fn unchecked_use(sources: &Sources, doubt: &Doubt) -> UncheckedUse {
    let file = &sources[doubt.place.file];
    UncheckedUse {
        file: file.name.clone(),
        line: file.line_at(doubt.place.offset),
        reason: doubt.reason.clone(),
    }
}
