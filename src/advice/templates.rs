//! Instances of one template, which one edit changes together.

use std::hash::{BuildHasher, Hash, Hasher};

use foldhash::{HashMap, quality::FixedState};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::model::{Program, Record, RecordId, names};

#[derive(Serialize, Deserialize)]
pub struct Templates {
    first: Vec<RecordId>,
    /// The instances after the first, for each template that has several.
    later: HashMap<RecordId, Vec<RecordId>>,
}

impl Templates {
    pub fn new(program: &Program) -> Self {
        let keys: Vec<Option<u64>> = program.records.par_iter().map(template_key).collect();
        let mut templates = Self { first: program.ids().collect(), later: HashMap::default() };
        let mut by_key = HashMap::default();
        for (id, key) in program.ids().zip(keys).filter_map(|(id, key)| Some((id, key?))) {
            let first = *by_key.entry(key).or_insert(id);
            if first != id {
                templates.first[id.index()] = first;
                templates.later.entry(first).or_default().push(id);
            }
        }
        templates
    }

    pub fn first(&self, id: RecordId) -> RecordId {
        self.first[id.index()]
    }

    /// All instances, in the program's order.
    pub fn of(&self, id: RecordId) -> Vec<RecordId> {
        let first = self.first(id);
        [first].into_iter().chain(self.later.get(&first).into_iter().flatten().copied()).collect()
    }
}

/// A specialisation stands on another line, or has other members.
fn template_key(record: &Record) -> Option<u64> {
    if record.members.is_empty() || !record.name.contains('<') {
        return None;
    }
    let state = &mut FixedState::default().build_hasher();
    match &record.source {
        Some(source) => (source.file.rsplit('/').next(), source.line).hash(state),
        None => names::without_arguments(&record.name).hash(state),
    }
    (record.kind, record.bases.len()).hash(state);
    record.members.iter().for_each(|member| member.name.hash(state));
    Some(state.finish())
}
