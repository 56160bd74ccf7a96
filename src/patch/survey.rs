//! Picks the types to patch, and has the source of each one studied.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::c::{self, Checker, Includes};
use super::obstacle::{Cause, Obstacle};
use super::other_fixes::Extras;
use super::study::{Study, Wanted};
use super::text::{Place, Sources};
use super::wanted::{recorded_path, wanted};
use super::warned::Warnings;
use super::{Request, constraints, go, remarks, rust};
use crate::advice::{Advisor, is_reorderable};
use crate::compiler::Database;
use crate::input::Error;
use crate::model::{Language, Record, RecordId};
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
}

pub struct Survey<'a> {
    pub advisor: &'a Advisor<'a>,
    pub sources: Sources,
    /// Those that matter most come first.
    pub candidates: Vec<Candidate>,
}

impl<'a> Survey<'a> {
    pub fn new(findings: &'a Findings<'a>, request: &Request) -> Result<Self, Error> {
        let [advisor] = &findings.advisors[..] else {
            let path = findings.scan.inputs[0].path.as_ref();
            return Err(Error::new(
                path,
                "it holds types for several targets",
                "Give one binary, or choose a slice with --arch.",
            ));
        };
        let warnings = Warnings::new(findings, request)?;
        let mut sources = Sources::read(request.source_root)?;
        let database = Database::above(&sources.root)?;
        add_units(&mut sources, advisor, database.as_ref())?;
        let includes = Includes::follow(&mut sources)?;
        let standard = recorded_standard(&findings.scan.inputs[0].compilers);
        let checker = Checker::new(request.compiler, database.as_ref(), standard.as_deref());

        let mut candidates = pick(findings, request, &warnings);
        let wanted_of = |candidate: &Candidate| {
            let mut wanted = wanted(advisor.analysis, &candidate.instances, &sources);
            for (member, to) in candidate.extras.narrow_types(advisor, candidate.instances[0]) {
                wanted.members[member].narrow_type = Some(to);
            }
            wanted
        };
        let wanted: Vec<Wanted> = candidates.iter().map(wanted_of).collect();
        let mut by_language: [Vec<usize>; 3] = Default::default();
        for (index, candidate) in candidates.iter_mut().enumerate() {
            let language = advisor.analysis.record(candidate.instances[0]).language();
            match warnings.refusal(&candidate.instances) {
                Some(obstacle) => candidate.study = Err(obstacle),
                None if language == Language::Go => by_language[0].push(index),
                None if language == Language::Rust => by_language[1].push(index),
                None => by_language[2].push(index),
            }
        }
        for (family, indexes) in
            by_language.iter().enumerate().filter(|(_, indexes)| !indexes.is_empty())
        {
            let own: Vec<&Wanted> = indexes.iter().map(|&index| &wanted[index]).collect();
            let studies = match family {
                0 => go::study(&sources, findings.scan.inputs[0].path.as_ref(), &own),
                1 => rust::study(&sources, &own),
                _ => c::study(&sources, &includes, &checker, &own)?,
            };
            for (&index, study) in indexes.iter().zip(studies) {
                let candidate = &mut candidates[index];
                candidate.study = study
                    .and_then(|study| finish(study, &candidate.instances, &sources, &warnings));
            }
        }
        refuse_stale_files(&mut candidates, &sources, findings.scan.inputs[0].path.as_ref());
        Ok(Self { advisor, sources, candidates })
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
    let expected: Vec<RecordId> = selected().filter(is_wanted).collect();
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
        is_reached[id.index()]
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
                extras: Extras::offered(advisor, request.other_fixes, &instances),
                instances,
                is_expected,
                study: Err(Cause::NotFound.nowhere()),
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

/// The program's units may lie outside the root, or in a folder that is not searched. They are read
/// for what depends on an order.
fn add_units(
    sources: &mut Sources,
    advisor: &Advisor,
    database: Option<&Database>,
) -> Result<(), Error> {
    let program = &advisor.verified().program;
    let own = program.ids().filter(|&id| advisor.analysis.origin(id) == Origin::User);
    let recorded =
        own.filter_map(|id| program[id].source.as_ref()).chain(&program.units).map(recorded_path);
    let listed =
        database.into_iter().flat_map(|database| &database.units).map(|unit| unit.file.clone());
    for path in recorded.chain(listed).collect::<BTreeSet<_>>() {
        if sources.recorded_as(&path).is_none() {
            sources.add(&path)?;
        }
    }
    Ok(())
}

/// The C++ standard that gcc records with its version, as a flag or as in `GNU C++17`.
fn recorded_standard(compilers: &[String]) -> Option<String> {
    let is_standard = |name: &&str| {
        name.contains("++") && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'+')
    };
    let words = || compilers.iter().flat_map(|producer| producer.split(' '));
    let given = words().filter_map(|flag| flag.strip_prefix("-std=")).rfind(is_standard);
    let years = words().filter_map(|word| word.strip_prefix("C++")?.parse::<u8>().ok());
    given
        .map(str::to_owned)
        .or(years.max_by_key(|year| year % 98).map(|year| format!("gnu++{year:02}")))
}
