//! Ids for types that share a name, which stay the same when a report is made again.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use crate::model::{ByName, Naming, Program, RecordId};

/// Only types that share their name have one.
#[derive(Default, Serialize, Deserialize)]
pub struct Ids(HashMap<RecordId, String>);

impl Ids {
    /// The name and the file; then a number, by size and line, if that is not enough.
    pub fn new(program: &Program) -> Self {
        let by_name = ByName::new(&program.records, |record| {
            (record.naming != Naming::Inline).then_some(&*record.name)
        });
        let file = |id: &RecordId| program[*id].source.as_ref().map_or("", |source| &source.file);
        let mut ids = HashMap::default();
        for (name, sharing) in by_name.shared() {
            let mut sharing: Vec<RecordId> = sharing.into_iter().map(RecordId).collect();
            sharing.sort_by_key(|id| (file(id), &program[*id].source, program[*id].observed.size));
            for in_one_file in sharing.chunk_by(|a, b| file(a) == file(b)) {
                for (position, id) in in_one_file.iter().enumerate() {
                    let number =
                        if position == 0 { String::new() } else { format!("#{}", position + 1) };
                    ids.insert(*id, format!("{name}@{}{number}", file(id)));
                }
            }
        }
        Self(ids)
    }

    pub fn of(&self, id: RecordId) -> Option<String> {
        self.0.get(&id).cloned()
    }
}
