//! All the types of one target.

use std::ops::Range;

use foldhash::HashMap;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::runtime::Located;
use super::statics::StaticVariable;
use super::{
    Element, EnumId, Enumeration, Export, ExportTable, Record, RecordId, Source, Stored, Typedef,
    TypedefId,
};

/// The most records in a wave, which bounds the work that is lost if one must be done again.
const WAVE: usize = 1024;

/// Every distinct record of one target, each after the records that it holds by value.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'static"))]
pub struct Program {
    pub records: Stored<Record>,
    /// Sorted. A reader may leave out the enums that no member names, unless all are requested.
    pub enums: Stored<Enumeration>,
    /// Read only on request.
    pub typedefs: Stored<Typedef>,
    /// Sorted by name.
    pub exports: Stored<Export>,
    /// One for each linked input. Read only on request.
    pub export_tables: Stored<ExportTable>,
    /// Read only on request: the vtables and vbtables of each class whose tables the binary holds.
    pub table_images: Option<foldhash::HashMap<RecordId, Vec<super::TableImage>>>,
    /// Read only for a process: its variables and its vtables.
    #[serde(skip)]
    pub located: Vec<Located>,
    /// Read only on request. `load` takes them out again, to place them in their sections.
    #[serde(skip)]
    pub statics: Vec<StaticVariable>,
    /// The main source file of each compilation unit, at line 0. Sorted.
    pub units: Stored<Source>,
    /// Where `load` found the Rust and Go types, for which no compiler records a file.
    pub found_sources: HashMap<RecordId, Source>,
}

impl Program {
    /// Fewer records than this are not worth handing to another thread.
    pub const SHARE: usize = 64;

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = RecordId> + use<> {
        (0..self.records.len()).map(RecordId::new)
    }

    /// The records in order, cut into runs in which none holds another. The records of one wave can
    /// be worked on at once, given the results for the waves before it.
    pub fn waves(&self) -> Vec<Range<usize>> {
        let latest_held = |record: &Record| record.declaration.dependencies().max();
        let latest: Vec<_> = self.records.par_iter().with_min_len(WAVE).map(latest_held).collect();
        let mut waves: Vec<Range<usize>> = Vec::new();
        for (position, held) in latest.into_iter().enumerate() {
            let fits = |wave: &&mut Range<usize>| {
                wave.len() < WAVE && held.is_none_or(|held| held.index() < wave.start)
            };
            match waves.last_mut().filter(fits) {
                Some(wave) => wave.end += 1,
                None => waves.push(position..position + 1),
            }
        }
        waves
    }

    /// Where a record is declared, whether the compiler said so or it was found.
    pub fn source(&self, id: RecordId) -> Option<&Source> {
        self[id].source.as_ref().or_else(|| self.found_sources.get(&id))
    }

    pub fn enumeration(&self, id: EnumId) -> &Enumeration {
        &self.enums[id.0 as usize]
    }

    pub fn typedef(&self, id: TypedefId) -> &Typedef {
        &self.typedefs[id.0 as usize]
    }

    pub fn base_name(&self, id: RecordId, base: usize) -> &str {
        match self[id].declaration.bases[base].class {
            Element::Record(class) => &self[class].name,
            _ => &self[id].bases[base].declared_name,
        }
    }
}

impl std::ops::Index<RecordId> for Program {
    type Output = Record;

    fn index(&self, id: RecordId) -> &Record {
        &self.records[id.index()]
    }
}
