//! C and C++: finds each type's declaration, and all the code that depends on its order.
//!
//! `project` decides which sources to parse, and with which flags. `clang` parses them, and `extract`
//! reduces each to `facts`. `declaration` finds the text that may move. `flow` follows addresses,
//! `unions` and `tag_checks` judge unions, and `rules` turns what they find, and every other use, into
//! studies.

mod clang;
mod declaration;
mod extract;
mod facts;
mod finding;
mod flow;
mod project;
mod punctuation;
mod rules;
mod tag_checks;
#[cfg(test)]
mod tests;
mod unions;

use foldhash::HashSet;
pub use project::Build;

use super::study::{Obstacle, Study, Wanted};
use super::text::Sources;
use crate::input::Error;
use facts::{Key, Linked, UnitFacts};
use finding::Finding;
use project::{Project, key_of, programs};
use rules::Plugins;

pub struct Studies {
    /// One for each wanted type.
    pub studies: Vec<Result<Study, Obstacle>>,
    /// The binary is a program whose exports are used by no plugin, or only by plugins whose headers
    /// were found. An export alone then makes no type public.
    pub exports_are_known: bool,
}

pub fn study(sources: &mut Sources, build: &Build, wanted: &[&Wanted]) -> Result<Studies, Error> {
    let project = Project::parse(sources, build, wanted)?;
    Ok(study_project(project, sources, wanted))
}

fn study_project(mut project: Project, sources: &Sources, wanted: &[&Wanted]) -> Studies {
    facts::drop_circular_bases(&mut project.units);
    let declared = declaration::find_all(&mut project, sources, wanted);
    let plugins = Plugins::find(&project, sources);
    let mut linked = Linked::new(&project.units);
    linked.link(programs::linked_with(&project.units, |unit| unit.is_in_binary));
    let (mut findings, has_main) = (flow::follow(&linked, &plugins), linked.has_main());
    findings.extend(follow_other_programs(&mut linked, sources, wanted, &plugins));
    linked.link(0..project.units.len());
    findings.extend(unions::findings(&linked));
    Studies {
        studies: rules::apply(&project, &linked, sources, declared, &plugins, findings),
        exports_are_known: has_main && plugins.are_known,
    }
}

/// Another program can depend only on the types whose definitions it sees. A plugin is left out, since
/// it is already taken to use all that it is given.
fn follow_other_programs(
    linked: &mut Linked,
    sources: &Sources,
    wanted: &[&Wanted],
    plugins: &Plugins,
) -> Vec<Finding> {
    let declaring = wanted.iter().filter_map(|wanted| Some(key_of(sources, wanted.position?.0)));
    let declaring: HashSet<Key> = declaring.filter(|&file| !plugins.include(file)).collect();
    let is_user = |unit: &UnitFacts| {
        !unit.is_in_binary && unit.files.iter().any(|file| declaring.contains(&file.key))
    };
    let users = linked.units.iter().filter(|unit| is_user(unit) && unit.error.is_none());
    let seen: HashSet<Key> = users.flat_map(|unit| &unit.files).map(|file| file.key).collect();
    if seen.is_empty() {
        return Vec::new();
    }
    linked.link(programs::linked_with(linked.units, is_user));
    // No binary of these programs was given, so each source that was found counts as their own.
    linked.functions.iter_mut().for_each(|definition| definition.is_in_binary = true);
    let mut findings = flow::follow(linked, plugins);
    let is_seen = |key| linked.record(key).is_some_and(|own| seen.contains(&own.site.file));
    findings.retain(|finding| is_seen(finding.demand.record()));
    findings
}
