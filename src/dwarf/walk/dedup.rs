//! Keeps each type from the earliest unit that holds it, however the threads interleave.

use std::sync::{Mutex, MutexGuard, PoisonError};

use foldhash::HashMap;
use rayon::prelude::*;

use crate::model::{Alias, Batch, Draft, Enumeration, Export, Link, Typedef};

const SHARDS: usize = 64;

pub enum Found {
    Record(Box<Draft>),
    Enumeration(Box<Enumeration>),
    Typedef { alias: Option<Box<Alias>>, whole: Option<Box<Typedef<Link, Link>>> },
    Export(Box<Export<Link>>),
}

pub struct Decoded {
    pub key: u64,
    /// The positions of its unit and its node.
    pub place: (usize, u32),
    pub found: Found,
}

type Shard = HashMap<u64, Decoded>;

pub struct Dedup {
    shards: Vec<Mutex<Shard>>,
}

impl Dedup {
    pub fn new() -> Self {
        Self { shards: (0..SHARDS).map(|_| Mutex::default()).collect() }
    }

    fn shard(&self, key: u64) -> MutexGuard<'_, Shard> {
        self.shards[(key >> 32) as usize % SHARDS].lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn is_wanted_from(&self, key: u64, unit: usize) -> bool {
        self.shard(key).get(&key).is_none_or(|kept| (unit, u32::MAX) < kept.place)
    }

    pub fn offer(&self, decoded: Decoded) {
        let mut shard = self.shard(decoded.key);
        if shard.get(&decoded.key).is_none_or(|kept| decoded.place < kept.place) {
            shard.insert(decoded.key, decoded);
        }
    }

    pub fn add_to(self, batch: &mut Batch) {
        let unlock =
            |shard: Mutex<Shard>| shard.into_inner().unwrap_or_else(PoisonError::into_inner);
        let mut kept: Vec<_> =
            self.shards.into_iter().map(unlock).flat_map(Shard::into_values).collect();
        kept.par_sort_unstable_by_key(|decoded| (decoded.place, decoded.key));
        for Decoded { key, found, .. } in kept {
            match found {
                Found::Record(draft) => batch.drafts.push(*draft),
                Found::Enumeration(enumeration) => batch.enums.push((key, *enumeration)),
                Found::Typedef { alias, whole } => {
                    batch.aliases.extend(alias.map(|alias| *alias));
                    batch.typedefs.extend(whole.map(|typedef| (key, *typedef)));
                }
                Found::Export(export) => batch.exports.push(*export),
            }
        }
    }
}
