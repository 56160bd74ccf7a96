//! Types that start with the same members, which code may treat as one another. A heuristic.

use std::hash::BuildHasher;

use foldhash::{HashMap, quality::FixedState};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::advice::templates::Templates;
use crate::model::{Element, Language, Naming, RecordId, RecordKind, Specials, names};
use crate::verify::Verified;

/// Types in different files can share fewer leading members than this by chance.
const TELLING_RUN: usize = 3;

/// A type is compared with at most this many alternatives of the unions that contain it.
const ALTERNATIVES: usize = 256;

/// Leading members that a type shares with `other`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SharedRun {
    pub other: RecordId,
    pub members: usize,
}

/// Two of the types that share a digest, so that each such type can name a different one.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Witnesses {
    first: RecordId,
    second: Option<RecordId>,
}

/// The types that have each digest.
#[derive(Serialize, Deserialize)]
pub struct KinIndex(HashMap<u64, Witnesses>);

pub struct Kinship<'a> {
    pub verified: &'a Verified,
    pub index: &'a KinIndex,
}

/// What a type is compared by.
struct Digests {
    /// For each leading run that is long enough to count, with its length.
    runs: Vec<(usize, u64)>,
    whole: u64,
}

impl KinIndex {
    pub fn new(verified: &Verified, templates: &Templates) -> Self {
        let program = &verified.program;
        let mut ids: Vec<RecordId> =
            program.ids().filter(|&id| templates.first(id) == id).collect();
        // A type with a name of its own makes the better witness.
        ids.sort_by_cached_key(|&id| program[id].naming != Naming::Named);
        let digested: Vec<_> =
            ids.into_par_iter().filter_map(|id| Some((id, digests(verified, id)?))).collect();
        let mut by_digest: HashMap<u64, Witnesses> = HashMap::default();
        by_digest.reserve(digested.iter().map(|(_, digests)| digests.runs.len() + 1).sum());
        for (id, Digests { runs, whole }) in digested {
            for digest in runs.into_iter().map(|(_, digest)| digest).chain([whole]) {
                let known =
                    by_digest.entry(digest).or_insert(Witnesses { first: id, second: None });
                if known.second.is_none() && !is_one_declaration(verified, known.first, id) {
                    known.second = Some(id);
                }
            }
        }
        Self(by_digest)
    }
}

impl Kinship<'_> {
    fn witness(&self, id: RecordId, digest: u64) -> Option<RecordId> {
        let Witnesses { first, second } = *self.index.0.get(&digest)?;
        if is_one_declaration(self.verified, first, id) { second } else { Some(first) }
    }

    /// Another type with the same members at the same offsets. A last array may differ in length.
    pub fn twin(&self, id: RecordId) -> Option<RecordId> {
        self.witness(id, digests(self.verified, id)?.whole)
    }

    /// The twin that stands for the type and all its twins.
    pub fn first_twin(&self, id: RecordId) -> Option<RecordId> {
        let witnesses = self.index.0.get(&digests(self.verified, id)?.whole)?;
        witnesses.second.and(Some(witnesses.first))
    }

    /// The longest run of leading members that another type has too.
    pub fn shared_run(&self, id: RecordId) -> Option<SharedRun> {
        let mut runs = digests(self.verified, id)?.runs.into_iter().rev();
        let by_name = runs.find_map(|(members, digest)| {
            Some(SharedRun { other: self.witness(id, digest)?, members })
        });
        self.runs_in_unions(id).chain(by_name).max_by_key(|run| run.members)
    }

    /// C lets code read the leading members of one alternative of a union through another that
    /// starts with the same types, whatever they are named.
    fn runs_in_unions(&self, id: RecordId) -> impl Iterator<Item = SharedRun> {
        let program = &self.verified.program;
        let unions = self.verified.users.of(id);
        let unions = unions.filter(|&user| program[user].kind == RecordKind::Union);
        let alternatives = unions.flat_map(|union| program[union].declaration.dependencies());
        let others = alternatives.take(ALTERNATIVES).filter(move |&other| {
            is_plain_struct(self.verified, other) && !is_one_declaration(self.verified, other, id)
        });
        let types = |id: RecordId| {
            program[id].declaration.fields.iter().map(|field| (field.ty, field.bit_width))
        };
        let run = move |other| {
            let members = types(id).zip(types(other)).take_while(|(own, its)| own == its).count();
            SharedRun { other, members }
        };
        others.map(run).filter(|run| run.members > 0)
    }
}

/// One declaration can have several layouts: as a template, or under different macros.
fn is_one_declaration(verified: &Verified, one: RecordId, other: RecordId) -> bool {
    let (one, other) = (&verified.program[one], &verified.program[other]);
    let is_template = one.name.contains('<') && other.name.contains('<');
    let template = names::without_arguments;
    one.name == other.name || (is_template && template(&one.name) == template(&other.name))
}

/// Code seldom casts between classes that have private data or virtual functions, and cannot rely
/// on an order that the compiler chose.
fn is_plain_struct(verified: &Verified, id: RecordId) -> bool {
    let record = &verified.program[id];
    let is_hidden = record.language() == Language::Cpp
        && record.declaration.specials.any(Specials::NON_PUBLIC_DATA);
    matches!(record.kind, RecordKind::Struct | RecordKind::Class)
        && record.naming != Naming::Generated
        && !is_hidden
        && verified.explained(id).is_some_and(|layout| !layout.is_dynamic)
}

fn digests(verified: &Verified, id: RecordId) -> Option<Digests> {
    if !is_plain_struct(verified, id) {
        return None;
    }
    let (record, hasher) = (&verified.program[id], FixedState::default());
    let file = record.source.as_ref().map(|source| &source.file);
    let (mut digest, mut runs) = (hasher.hash_one(&record.declaration.bases), Vec::new());
    for (position, member) in record.members.iter().enumerate() {
        let field = &record.declaration.fields[position];
        // Each twin has its own copy of an unnamed member type, so a record counts by its size.
        let element = match field.ty.element {
            Element::Record(held) => Err(verified.size(held)),
            scalar => Ok(scalar),
        };
        let offset = record.observed.member_bits[position];
        digest = hasher.hash_one((digest, &member.name, element, field.bit_width, offset));
        match position + 1 {
            1 => {}
            members @ TELLING_RUN.. => runs.push((members, digest)),
            members => runs.push((members, hasher.hash_one((digest, file)))),
        }
    }
    let whole = hasher.hash_one((digest, record.members.len()));
    (record.members.len() > 1).then_some(Digests { runs, whole })
}
