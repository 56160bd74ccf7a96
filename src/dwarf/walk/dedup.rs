//! Keeps each type from the earliest unit that holds it, however the threads interleave.

use std::mem::take;
use std::sync::{Mutex, MutexGuard, PoisonError};

use foldhash::HashMap;
use rayon::prelude::*;

use crate::model::{Alias, Batch, Draft, Enumeration, Export, LeftOut, Typedef};

const SHARDS: usize = 64;

pub enum Found {
    Record(Box<Draft>),
    Enumeration(Box<Enumeration>),
    Typedef {
        alias: Option<Box<Alias>>,
        whole: Option<Box<Typedef>>,
    },
    Export(Box<Export>),
    LeftOut(Box<LeftOut>),
    /// A sentence that says why it could not be decoded.
    Damaged(Box<str>),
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
    /// Copies that could not be decoded. They do not keep a later copy of the type from being
    /// decoded.
    damaged: Mutex<Vec<Decoded>>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Dedup {
    pub fn new() -> Self {
        Self { shards: (0..SHARDS).map(|_| Mutex::default()).collect(), damaged: Mutex::default() }
    }

    fn shard(&self, key: u64) -> MutexGuard<'_, Shard> {
        lock(&self.shards[(key >> 32) as usize % SHARDS])
    }

    pub fn is_wanted_from(&self, key: u64, unit: usize) -> bool {
        self.shard(key).get(&key).is_none_or(|kept| (unit, u32::MAX) < kept.place)
    }

    pub fn offer(&self, decoded: Decoded) {
        if matches!(decoded.found, Found::Damaged(_)) {
            return lock(&self.damaged).push(decoded);
        }
        let mut shard = self.shard(decoded.key);
        if shard.get(&decoded.key).is_none_or(|kept| decoded.place < kept.place) {
            shard.insert(decoded.key, decoded);
        }
    }

    pub fn move_to(&self, batch: &mut Batch) {
        // Only the copies before the first sound one are decoded in every run.
        let mut kept = take(&mut *lock(&self.damaged));
        kept.retain(|damaged| self.is_wanted_from(damaged.key, damaged.place.0));
        kept.extend(self.shards.iter().flat_map(|shard| take(&mut *lock(shard)).into_values()));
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
                Found::LeftOut(left_out) => batch.left_out.push(*left_out),
                Found::Damaged(sentence) => batch.damage.push(sentence.into()),
            }
        }
    }
}
