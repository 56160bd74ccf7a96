//! Picks the types to patch, and has the source of each one studied.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::obstacle::{Cause, Obstacle};
use super::other_fixes::Extras;
use super::study::{Study, Wanted};
use super::text::{Place, Sources};
use super::wanted::{recorded_path, wanted};
use super::warned::Warnings;
use super::weights::Weights;
use super::{Request, c, constraints, go, remarks, rust};
use crate::abi::Target;
use crate::advice::{Advisor, is_reorderable};
use crate::input::Error;
use crate::model::{Language, Record, RecordId, Source};
use crate::query::Findings;
use crate::schema::Origin;

/// One declaration that may be edited.
pub struct Candidate {
    /// The type, or each instance of the template.
    pub instances: Vec<RecordId>,
    /// It has advice, or the user named it. Any other gains only once a type inside it shrinks.
    pub is_expected: bool,
    pub extras: Extras,
    pub study: Result<Study, Obstacle>,
    /// Takes the place of `study` for a Rust type whose members are to be boxed.
    pub boxes: Option<rust::Boxes>,
}

pub struct Survey<'a> {
    pub advisor: &'a Advisor<'a>,
    pub binary: &'a Path,
    pub sources: Sources,
    pub weights: Option<Weights<'a>>,
    /// Those that matter most come first.
    pub candidates: Vec<Candidate>,
}

impl<'a> Survey<'a> {
    pub fn new(findings: &'a Findings<'a>, request: &Request<'a>) -> Result<Self, Error> {
        let binary: &Path = findings.scan.inputs[0].path.as_ref();
        let [advisor] = &findings.advisors[..] else {
            return Err(Error::new(
                binary,
                "it holds types for several targets",
                "Give one binary, or choose a slice with --arch.",
            ));
        };
        let warnings = Warnings::new(findings, request)?;
        let mut sources = Sources::read(request.source_root)?;
        add_declaring_files(&mut sources, advisor)?;
        let mut candidates = pick(findings, request, &warnings);
        let wanted_of = |candidate: &Candidate| {
            let record = advisor.analysis.record(candidate.instances[0]);
            let mut wanted = wanted(record, warnings.is_named(&candidate.instances), &sources);
            for (member, to) in candidate.extras.narrow_types(advisor, candidate.instances[0]) {
                wanted.members[member].narrow_type = Some(to);
            }
            for member in candidate.extras.boxed_members() {
                wanted.members[member].is_boxed =
                    !warnings.keeps_member(candidate.instances[0], member);
            }
            wanted
        };
        let wanted: Vec<Wanted> = candidates.iter().map(wanted_of).collect();
        let mut by_language: [Vec<usize>; 3] = Default::default();
        for (index, candidate) in candidates.iter_mut().enumerate() {
            let language = advisor.analysis.record(candidate.instances[0]).language();
            let is_boxed = language == Language::Rust
                && wanted[index].members.iter().any(|member| member.is_boxed);
            match warnings.refusal(&candidate.instances, is_boxed) {
                Some(obstacle) => candidate.study = Err(obstacle),
                None if is_boxed => candidate.boxes = Some(rust::Boxes::new(wanted[index].clone())),
                None if language == Language::Go => by_language[0].push(index),
                None if language == Language::Rust => by_language[1].push(index),
                None => by_language[2].push(index),
            }
        }
        for (family, indexes) in
            by_language.iter().enumerate().filter(|(_, indexes)| !indexes.is_empty())
        {
            let own: Vec<&Wanted> = indexes.iter().map(|&index| &wanted[index]).collect();
            let mut exports_are_known = false;
            let studies = match family {
                0 => go::study(&sources, binary, &own),
                1 => rust::study(&sources, &own),
                _ => {
                    let found = c::study(&mut sources, &build_of(findings, request), &own)?;
                    exports_are_known = found.exports_are_known;
                    found.studies
                }
            };
            for (&index, study) in indexes.iter().zip(studies) {
                let Candidate { instances, study: outcome, .. } = &mut candidates[index];
                *outcome = match warnings.export(instances).filter(|_| !exports_are_known) {
                    Some(obstacle) => Err(obstacle),
                    None => study.and_then(|study| finish(study, instances, &sources, &warnings)),
                };
            }
        }
        refuse_stale_files(&mut candidates, &sources, binary);
        Ok(Self { advisor, binary, sources, weights: request.census.map(Weights), candidates })
    }
}

fn finish(
    mut study: Study,
    instances: &[RecordId],
    sources: &Sources,
    warnings: &Warnings,
) -> Result<Study, Obstacle> {
    let head = Place { file: study.body.file, offset: study.body.head.start };
    if !sources[head.file].is_editable {
        return Err(Cause::NotEditable.at(head));
    }
    constraints::restrict_by_text(&mut study);
    remarks::obey_comments(&mut study, &sources[head.file].text);
    warnings.restrict(instances, &mut study);
    if !warnings.is_named(instances) {
        study.refuse_if_unproven();
    }
    Ok(study)
}

/// A file that was edited since the build, and differs in one type, may differ in the others too.
fn refuse_stale_files(candidates: &mut [Candidate], sources: &Sources, binary: &Path) {
    let modified = |path: &Path| path.metadata().and_then(|metadata| metadata.modified()).ok();
    let obstacles = candidates.iter().filter_map(|candidate| candidate.study.as_ref().err());
    let places = obstacles
        .filter(|obstacle| obstacle.cause == Cause::Stale)
        .filter_map(|obstacle| obstacle.place);
    let stale: Vec<Place> =
        places.filter(|place| modified(&sources[place.file].path) > modified(binary)).collect();
    for candidate in candidates {
        if let Ok(study) = &candidate.study
            && let Some(&place) = stale.iter().find(|place| place.file == study.body.file)
        {
            candidate.study = Err(Cause::Stale.at(place));
        }
    }
}

/// The selected types that have advice, and then those that hold one of them.
fn pick(findings: &Findings, request: &Request, warnings: &Warnings) -> Vec<Candidate> {
    let (advisor, mut seen) = (&findings.advisors[0], BTreeSet::new());
    let verified = advisor.verified();
    let selected = || findings.listed.iter().map(|listed| listed.at.id);
    let has_advice = |id: RecordId| {
        advisor.saving(id).is_some()
            || !Extras::offered(advisor, request.other_fixes, &[id]).is_empty()
    };
    let is_wanted = |&id: &RecordId| {
        warnings.is_named(&[id]) || (advisor.analysis.origin(id) == Origin::User && has_advice(id))
    };
    let weight = |id: RecordId| Weights(request.census?).best(&verified.program[id]);
    let mut expected: Vec<RecordId> = match request.census {
        Some(_) => selected().filter(|&id| weight(id).is_some()).collect(),
        None => selected().filter(is_wanted).collect(),
    };
    expected.sort_by_key(|&id| std::cmp::Reverse(weight(id).map(|saving| saving.bytes)));
    let mut is_reached = vec![false; verified.program.records.len()];
    expected
        .iter()
        .flat_map(|&id| advisor.instances(id))
        .for_each(|id| is_reached[id.index()] = true);
    for id in verified.program.ids() {
        is_reached[id.index()] |=
            verified.declaration(id).dependencies().any(|held| is_reached[held.index()]);
    }
    let may_gain = |&id: &RecordId| {
        request.census.is_none()
            && is_reached[id.index()]
            && has_mixed_alignments(advisor, id)
            && advisor.analysis.origin(id) == Origin::User
            && is_reorderable(verified, id)
    };
    let holders = selected().filter(may_gain).map(|id| (id, false));
    let all = expected.iter().map(|&id| (id, true)).chain(holders);
    // A header that both C and C++ include gives two records, as one built with different flags may.
    let mut by_declaration: BTreeMap<_, Vec<RecordId>> = BTreeMap::new();
    for id in verified.program.ids().filter(|&id| advisor.analysis.origin(id) == Origin::User) {
        by_declaration.entry(declaration_key(&verified.program[id])).or_default().push(id);
    }
    let mut candidates = Vec::new();
    for (id, is_expected) in all {
        let others =
            by_declaration.get(&declaration_key(&verified.program[id])).into_iter().flatten();
        let mut instances: Vec<RecordId> =
            advisor.instances(id).into_iter().chain(others.copied()).collect();
        instances.retain(|&instance| instance == id || is_reorderable(verified, instance));
        instances.sort_unstable();
        instances.dedup();
        if !seen.contains(&id) {
            seen.extend(instances.iter().copied());
            candidates.push(Candidate {
                extras: match request.census {
                    Some(census) => Extras::weighed(advisor, id, Weights(census)),
                    None => Extras::offered(advisor, request.other_fixes, &instances),
                },
                instances,
                is_expected,
                study: Err(Cause::NotFound.nowhere()),
                boxes: None,
            });
        }
    }
    candidates
}

fn declaration_key(record: &Record) -> (&str, Option<(PathBuf, u32)>, Vec<&str>) {
    let position = record.source.as_ref().map(|source| (recorded_path(source), source.line));
    (&record.name, position, record.members.iter().map(|member| member.name.as_str()).collect())
}

/// If not, no order of its members leaves a hole, whatever their sizes become.
fn has_mixed_alignments(advisor: &Advisor, id: RecordId) -> bool {
    advisor.verified().predictive_layout(id).is_some_and(|layout| {
        layout.fields.len() > 1 && layout.fields.iter().any(|field| field.align != layout.align)
    })
}

/// A declaration may lie outside the root, in a folder that is not searched, or in a file of any name.
fn add_declaring_files(sources: &mut Sources, advisor: &Advisor) -> Result<(), Error> {
    for path in own_sources(advisor).map(recorded_path).collect::<BTreeSet<_>>() {
        if sources.recorded_as(&path).is_none() {
            sources.add_included(&path)?;
        }
    }
    Ok(())
}

fn own_sources<'a>(advisor: &'a Advisor) -> impl Iterator<Item = &'a Source> {
    let program = &advisor.verified().program;
    let own = program.ids().filter(|&id| advisor.analysis.origin(id) == Origin::User);
    own.filter_map(|id| program[id].source.as_ref())
}

fn build_of<'a>(findings: &'a Findings, request: &Request<'a>) -> c::Build<'a> {
    let (input, advisor) = (&findings.scan.inputs[0], &findings.advisors[0]);
    let (units, target) = (&advisor.verified().program.units, advisor.verified().target);
    let build_folders =
        units.iter().filter_map(|unit| unit.build_folder.as_deref()).map(PathBuf::from);
    let header_folders =
        own_sources(advisor).filter_map(|source| Some(recorded_path(source).parent()?.to_owned()));
    c::Build {
        binary: input.path.as_ref(),
        units: units.iter().map(recorded_path).collect(),
        folders: Vec::from_iter(BTreeSet::from_iter(build_folders.chain(header_folders))),
        producers: &input.compilers,
        triple: Target::host().is_none_or(|host| host.name != target.name).then_some(target.name),
        compiler: request.compiler,
        progress: request.progress,
    }
}
