//! Everything that one run has read, analysed target by target.

use serde::{Deserialize, Serialize};

use super::entry;
use super::ids::Ids;
use super::lookup::Names;
use super::name_index::NameIndex;
use super::named::Found;
use super::options::QueryError;
use super::parts::PartTreeBuilder;
use super::selection::{Filter, Selectable, Selected};
use crate::advice::Overview;
use crate::cache::Derived;
use crate::explain::Analysis;
use crate::input::AllocatorEvidence;
use crate::load::Loaded;
use crate::model::statics::StaticData;
use crate::model::{Declared, Memo, Naming, Record, RecordId, Stored};
use crate::schema::{InputEntry, Origin, TypeEntry};

#[derive(Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'static"))]
pub struct Scan {
    #[serde(with = "as_json")]
    pub inputs: Vec<InputEntry>,
    pub analyses: Vec<Analysis>,
    /// For each analysis: the first evidence among its inputs.
    pub allocators: Vec<Option<AllocatorEvidence>>,
    /// The static data of each input whose sections were read, with the position of that input.
    pub static_data: Stored<(usize, StaticData)>,
    /// Every type that can be listed. An anonymous member is shown only inside its owner.
    types: Vec<TypeRef>,
    declared: Memo<Declared>,
    /// One for each analysis.
    overviews: Memo<Vec<Overview>>,
    /// One for each analysis.
    ids: Memo<Vec<Ids>>,
    name_index: Memo<NameIndex>,
    /// Set if the scan is in the cache.
    #[serde(skip)]
    pub derived: Option<Derived>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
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
        let mut types = Vec::new();
        for (analysis, (_, program)) in loaded.programs.iter().enumerate() {
            let ids = program.ids().filter(|&id| program[id].naming != Naming::Inline);
            types.extend(ids.map(|id| TypeRef { analysis, id }));
        }
        Self {
            allocators: loaded.programs.iter().map(|&(target, _)| allocator(target)).collect(),
            analyses: loaded.programs.into_iter().map(analysis).collect(),
            inputs: loaded.inputs.into_iter().map(entry).collect(),
            static_data: loaded.static_data.into(),
            types,
            declared: loaded.declared.into(),
            overviews: Memo::default(),
            ids: Memo::default(),
            name_index: Memo::default(),
            derived: None,
        }
    }

    /// Every type that can be listed.
    pub fn types(&self) -> impl Iterator<Item = TypeRef> {
        self.types.iter().copied()
    }

    /// Empty unless the reading options ask for it.
    pub fn declared(&self) -> &Declared {
        self.declared.get_or_make(Declared::default)
    }

    pub(super) fn overviews(&self) -> &[Overview] {
        self.overviews.get_or_make(|| self.analyses.iter().map(Overview::new).collect())
    }

    pub(super) fn ids(&self) -> &[Ids] {
        let programs = self.analyses.iter().map(|analysis| &analysis.verified.program);
        self.ids.get_or_make(|| programs.map(|program| Ids::new(program)).collect())
    }

    pub(super) fn name_index(&self) -> &NameIndex {
        self.name_index.get_or_make(|| NameIndex::new(self))
    }

    /// Makes what a later question may want, so that the cache keeps it.
    pub fn complete_indexes(&self) {
        rayon::join(|| (self.overviews(), self.ids()), || self.name_index());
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
        // The near matches for a name that is not found come from all the types.
        if filter.exclude.is_empty()
            && let Some(few) = self.namesakes(&filter.types)
            && let Ok(selected) =
                self.select_among(few.into_iter().filter_map(Found::record), filter)
        {
            return Ok(selected);
        }
        self.select_among(self.types(), filter)
    }

    fn select_among(
        &self,
        types: impl Iterator<Item = TypeRef>,
        filter: &Filter,
    ) -> Result<Selected<TypeRef>, QueryError> {
        let candidate = |at| {
            let is_own = self.origin(at) == Origin::User;
            // Without patterns, no record of a cached scan needs to be decoded.
            if !filter.names_types() && filter.exclude.is_empty() {
                return Selectable { key: at, name: "", aliases: &[], file: None, is_own };
            }
            let Record { name, aliases, .. } = self.record(at);
            let file = self.analysis(at).verified.program.source(at.id).map(|source| &*source.file);
            Selectable { key: at, name, aliases, file, is_own }
        };
        filter.select(&types.map(candidate).collect::<Vec<_>>())
    }

    pub fn names(&self) -> Names<'_, TypeRef> {
        let named = |at| (at, self.record(at).name.as_str(), self.record(at).aliases.as_slice());
        Names::new(self.types().map(named))
    }
}

/// `schema` types leave out their empty fields, which only a format that names its fields allows.
mod as_json {
    use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

    use crate::schema::InputEntry;

    pub fn serialize<S: Serializer>(inputs: &[InputEntry], to: S) -> Result<S::Ok, S::Error> {
        serde_json::to_string(inputs).map_err(ser::Error::custom)?.serialize(to)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<InputEntry>, D::Error> {
        serde_json::from_str(Deserialize::deserialize(from)?).map_err(de::Error::custom)
    }
}
