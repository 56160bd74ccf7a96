//! Turns every use of a wanted type into a rule for its order, a list to rewrite, or a doubt.

mod boxes;
mod constructors;
mod effects;
mod enums;
mod gaps;
mod lists;
mod mentions;
mod notes;
mod plugins;
mod targets;
mod unseen_lists;

pub use plugins::Plugins;

use super::declaration::Declared;
use super::facts::Linked;
use super::finding::Finding;
use super::project::Project;
use crate::patch::study::{Obstacle, Study};
use crate::patch::text::Sources;
use effects::Behaviour;
use targets::Targets;

/// Returns a study for each of `declared`.
pub fn apply<'a>(
    project: &'a Project,
    linked: &'a Linked<'a>,
    sources: &'a Sources,
    declared: Vec<Result<Declared<'a>, Obstacle>>,
    plugins: &Plugins,
    mut findings: Vec<Finding>,
) -> Vec<Result<Study, Obstacle>> {
    let mut targets = Targets::new(project, linked, sources, declared);
    let (behaviour, gaps) = (Behaviour::new(linked), gaps::find(project, linked, sources));
    // A type's first obstacle and its first doubt are the ones that the report leads with.
    gaps::doubt_unparsed_units(&mut targets);
    plugins.restrict(&mut targets);
    notes::read_declarations(&mut targets);
    lists::read(&mut targets, &behaviour);
    constructors::read(&mut targets, &behaviour);
    findings.extend(notes::findings(linked));
    findings.sort_by_cached_key(|finding| {
        (linked.is_system(finding.site), project.place(sources, finding.site))
    });
    findings.dedup();
    findings.extend(mentions::findings(&targets, &gaps));
    enums::read(&mut targets, &gaps, &findings);
    findings.into_iter().for_each(|finding| targets.apply(finding));
    boxes::read(&mut targets);
    targets.finish()
}
