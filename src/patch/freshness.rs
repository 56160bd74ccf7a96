//! Notices sources that were saved after the binary was built.

use std::collections::BTreeSet;
use std::path::Path;

use super::plan::Plan;
use super::survey::Survey;
use super::wanted::recorded_path;

/// A warning about the binary's units, and the files that the patch is about, that are newer than it.
pub fn newer_sources(survey: &Survey, plan: &Plan) -> Option<String> {
    let binary = survey.binary;
    let modified = |path: &Path| path.metadata().and_then(|metadata| metadata.modified()).ok();
    let (sources, built) = (&survey.sources, modified(binary)?);
    let units = survey.advisor.verified().program.units.iter();
    let declaring = survey.candidates.iter().filter_map(|candidate| match &candidate.study {
        Ok(study) => Some(study.body.file),
        Err(obstacle) => Some(obstacle.place?.file),
    });
    let newer: BTreeSet<&str> = units
        .filter_map(|unit| sources.recorded_as(&recorded_path(unit)))
        .chain(declaring)
        .chain(plan.files.keys().copied())
        .filter(|&file| modified(&sources[file].path) > Some(built))
        .map(|file| sources[file].name.as_str())
        .collect();
    let subject = match (newer.first()?, newer.len() - 1) {
        (only, 0) => format!("{only} is"),
        (first, more) => format!("{first} and {more} more of the sources are"),
    };
    Some(format!(
        "{subject} newer than {}, which may no longer match; build it again",
        binary.display()
    ))
}
