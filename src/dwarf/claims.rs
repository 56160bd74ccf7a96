//! Keeps each type from the earliest unit that holds it, however the threads interleave.

use std::sync::Mutex;

use foldhash::HashMap;
use rayon::prelude::*;

use crate::model::{Alias, Batch, Draft};

const SHARDS: usize = 64;

pub enum Found {
    Record(Draft),
    Alias(Alias),
    Nothing,
}

/// For each hash, the earliest unit and node seen to hold it.
type Shard = HashMap<u64, ((usize, u32), Found)>;

pub struct Claims(Vec<Mutex<Shard>>);

impl Claims {
    pub fn new() -> Self {
        Self((0..SHARDS).map(|_| Mutex::default()).collect())
    }

    fn with<T>(&self, key: u64, work: impl FnOnce(&mut Shard) -> T) -> T {
        work(&mut self.0[(key >> 32) as usize % SHARDS].lock().unwrap_or_else(|it| it.into_inner()))
    }

    pub fn is_wanted_from(&self, key: u64, unit: usize) -> bool {
        self.with(key, |claims| claims.get(&key).is_none_or(|claim| unit < claim.0.0))
    }

    pub fn offer(&self, key: u64, place: (usize, u32), found: Found) {
        self.with(key, |claims| {
            if claims.get(&key).is_none_or(|claim| place < claim.0) {
                claims.insert(key, (place, found));
            }
        });
    }

    pub fn add_to(self, batch: &mut Batch) {
        let shards =
            self.0.into_iter().map(|it| it.into_inner().unwrap_or_else(|it| it.into_inner()));
        let mut found: Vec<_> = shards.flat_map(HashMap::into_values).collect();
        found.par_sort_unstable_by_key(|claim| claim.0);
        batch.drafts.reserve(found.len());
        for (_, found) in found {
            match found {
                Found::Record(draft) => batch.drafts.push(draft),
                Found::Alias(alias) => batch.aliases.push(alias),
                Found::Nothing => {}
            }
        }
    }
}
