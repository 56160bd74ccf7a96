//! Everything that one run has read, analysed target by target.

use crate::explain::Analysis;
use crate::load::Loaded;
use crate::model::{Naming, Record, RecordId};
use crate::schema::{InputEntry, Origin, TypeEntry};

pub struct Scan {
    pub inputs: Vec<InputEntry>,
    pub(super) analyses: Vec<Analysis>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TypeRef {
    pub(super) analysis: usize,
    pub(super) id: RecordId,
}

impl Scan {
    pub fn new(loaded: Loaded) -> Self {
        let entry = |input: crate::load::Described| InputEntry {
            path: input.path.display().to_string(),
            target: input.target.name.to_owned(),
            debug_format: input.format.to_owned(),
            debug_file: input.debug_file.map(|path| path.display().to_string()),
            compilers: input.compilers,
            notes: input.notes,
            damage: input.damage,
        };
        let analysis = |(target, program)| Analysis::new(program, target, &loaded.library_crates);
        Self {
            analyses: loaded.programs.into_iter().map(analysis).collect(),
            inputs: loaded.inputs.into_iter().map(entry).collect(),
        }
    }

    /// Every type that can be listed. An anonymous member is shown only inside its owner.
    pub fn types(&self) -> impl Iterator<Item = TypeRef> {
        let all = self.analyses.iter().enumerate().flat_map(|(analysis, it)| {
            it.verified.program.ids().map(move |id| TypeRef { analysis, id })
        });
        all.filter(|&at| self.record(at).naming != Naming::Inline)
    }

    pub fn record(&self, at: TypeRef) -> &Record {
        self.analyses[at.analysis].record(at.id)
    }

    pub fn origin(&self, at: TypeRef) -> Origin {
        self.analyses[at.analysis].origin(at.id)
    }

    /// The type as it is, without advice.
    pub fn describe(&self, at: TypeRef) -> TypeEntry {
        self.analyses[at.analysis].describe(at.id, true)
    }

    pub fn names(&self) -> super::Names<'_, TypeRef> {
        let named = |at| (at, self.record(at).name.as_str(), self.record(at).aliases.as_slice());
        super::Names::new(self.types().map(named))
    }
}
