//! All the types of one target.

use super::{Element, Record, RecordId};

/// Every distinct record of one target, each after the records that it holds by value.
#[derive(Debug, Default)]
pub struct Program {
    pub records: Vec<Record>,
}

impl Program {
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = RecordId> + use<> {
        (0..self.records.len()).map(RecordId::new)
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
