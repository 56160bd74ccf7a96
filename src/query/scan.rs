//! Everything that one run has read, analysed target by target.

use super::entry;
use super::lookup::Names;
use super::options::QueryError;
use super::parts::PartTreeBuilder;
use super::selection::{Filter, Selectable, Selected};
use crate::explain::Analysis;
use crate::input::AllocatorEvidence;
use crate::load::Loaded;
use crate::model::statics::StaticData;
use crate::model::{Naming, Record, RecordId};
use crate::schema::{InputEntry, Origin, TypeEntry};

pub struct Scan {
    pub inputs: Vec<InputEntry>,
    pub analyses: Vec<Analysis>,
    /// For each analysis: the first evidence among its inputs.
    pub allocators: Vec<Option<AllocatorEvidence>>,
    /// The static data of each input whose sections were read, with the position of that input.
    pub static_data: Vec<(usize, StaticData)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TypeRef {
    pub analysis: usize,
    pub id: RecordId,
}

impl Scan {
    pub fn new(mut loaded: Loaded) -> Self {
        for (target, program) in &mut loaded.programs {
            let (closest, note) = crate::predict::closest_target(program, target);
            for input in loaded.inputs.iter_mut().filter(|input| input.target == *target) {
                input.target = closest;
                input.notes.extend(note.clone());
            }
            *target = closest;
        }
        let entry = |input: crate::load::Described| InputEntry {
            path: input.path.display().to_string(),
            target: input.target.name.to_owned(),
            debug_format: input.format.name().to_owned(),
            debug_file: input.debug_file.map(|path| path.display().to_string()),
            compilers: input.compilers,
            notes: input.notes,
            damage: input.damage,
        };
        let analysis = |(target, program)| Analysis::new(program, target, &loaded.provenance);
        let allocator = |target| {
            let inputs = loaded.inputs.iter().filter(|input| input.target == target);
            inputs.flat_map(|input| &input.allocator).next().cloned()
        };
        Self {
            allocators: loaded.programs.iter().map(|&(target, _)| allocator(target)).collect(),
            analyses: loaded.programs.into_iter().map(analysis).collect(),
            inputs: loaded.inputs.into_iter().map(entry).collect(),
            static_data: loaded.static_data,
        }
    }

    /// Every type that can be listed. An anonymous member is shown only inside its owner.
    pub fn types(&self) -> impl Iterator<Item = TypeRef> {
        let ids = self.analyses.iter().map(|analysis| analysis.verified.program.ids());
        let all =
            ids.enumerate().flat_map(|(analysis, ids)| ids.map(move |id| TypeRef { analysis, id }));
        all.filter(|&at| self.record(at).naming != Naming::Inline)
    }

    pub fn analysis(&self, at: TypeRef) -> &Analysis {
        &self.analyses[at.analysis]
    }

    pub fn record(&self, at: TypeRef) -> &Record {
        self.analysis(at).record(at.id)
    }

    pub fn size(&self, at: TypeRef) -> u64 {
        self.analysis(at).verified.size(at.id)
    }

    pub fn origin(&self, at: TypeRef) -> Origin {
        self.analysis(at).origin(at.id)
    }

    /// The type as it is, without advice.
    pub fn describe(&self, at: TypeRef) -> TypeEntry {
        entry::describe(self.analysis(at), at.id, PartTreeBuilder::EXPLAINING)
    }

    /// The key that sorts types by name.
    pub fn name_key(&self, at: TypeRef) -> (&str, TypeRef) {
        (&self.record(at).name, at)
    }

    pub fn select(&self, filter: &Filter) -> Result<Selected<TypeRef>, QueryError> {
        let candidate = |at| {
            let record = self.record(at);
            Selectable {
                key: at,
                name: &record.name,
                aliases: &record.aliases,
                file: self.analysis(at).verified.program.source(at.id).map(|source| &*source.file),
                is_own: self.origin(at) == Origin::User,
            }
        };
        filter.select(&self.types().map(candidate).collect::<Vec<_>>())
    }

    pub fn names(&self) -> Names<'_, TypeRef> {
        let named = |at| (at, self.record(at).name.as_str(), self.record(at).aliases.as_slice());
        Names::new(self.types().map(named))
    }
}
