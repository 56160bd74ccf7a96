//! Keeps results between runs. docs/cache.md describes it for users.
//!
//! An entry is a file, which a key names. It holds a value, and the observations that the value
//! rests on. `entry` has the file's format, and `folder` keeps the files private and their total
//! size bounded. The cache only saves time, so none of its failures is an error.

mod entry;
mod folder;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_128;

use crate::input::disk::{self, Observations};
use folder::Folder;

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Key(u128);

impl Key {
    /// None if `parts` cannot be encoded, as with a path that is not Unicode.
    pub fn of(parts: &impl Serialize) -> Option<Self> {
        Some(Self(xxh3_128(&postcard::to_stdvec(parts).ok()?)))
    }
}

#[derive(Clone)]
pub struct Cache {
    folder: Folder,
    /// Stands for padscan's own executable.
    build: Key,
}

impl Cache {
    /// None if there is no place for it.
    pub fn open() -> Option<Self> {
        let executable = std::env::current_exe().ok()?;
        let (found, observations) = disk::observing(|| disk::metadata(&executable));
        let build =
            Key::of(&(env!("CARGO_PKG_VERSION"), observations)).filter(|_| found.is_ok())?;
        Some(Self { folder: Folder::find()?, build })
    }

    /// The value under `key`, if this build wrote it, it is whole, and its observations still hold.
    pub fn get<T: Deserialize<'static>>(&self, key: Key) -> Option<T> {
        let value = entry::read(self.folder.map(key).ok()?, self.seal(key))?;
        self.folder.mark_used(key);
        Some(value)
    }

    pub fn put(&self, key: Key, value: &impl Serialize, seen: Observations) {
        let fill = |file: &_, room| entry::write((file, room), self.seal(key), value, seen);
        // A disk that is full or read-only costs only the time of the next run.
        let _ = self.folder.write(key, fill);
    }

    fn seal(&self, key: Key) -> Key {
        Key(self.build.0 ^ key.0)
    }
}

/// The place in the cache for what is worked out from one cached value.
pub struct Derived {
    pub cache: Cache,
    /// Stands for that value, and for all that it was made from.
    pub basis: Key,
}

impl Derived {
    /// `question` must hold all that `make` depends on, apart from the basis.
    pub fn get_or_make<T: Serialize + Deserialize<'static>>(
        &self,
        question: &impl Serialize,
        make: impl FnOnce() -> T,
    ) -> T {
        let Some(key) = Key::of(&(self.basis, question)) else { return make() };
        self.cache.get(key).unwrap_or_else(|| {
            let value = make();
            self.cache.put(key, &value, Observations::default());
            value
        })
    }
}
