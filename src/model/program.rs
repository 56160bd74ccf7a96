//! All the types of one target.

use super::{Element, EnumId, Enumeration, Export, Record, RecordId, Source, Typedef, TypedefId};

/// Every distinct record of one target, each after the records that it holds by value.
#[derive(Debug, Default)]
pub struct Program {
    pub records: Vec<Record>,
    /// Sorted. A reader may leave out those that no member names, unless all are requested.
    pub enums: Vec<Enumeration>,
    /// Read only on request.
    pub typedefs: Vec<Typedef>,
    /// Those that name a record or an enum, sorted.
    pub exports: Vec<Export>,
    /// The main source file of each compilation unit, at line 0. Sorted.
    pub units: Vec<Source>,
}

impl Program {
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = RecordId> + use<> {
        (0..self.records.len()).map(RecordId::new)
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
