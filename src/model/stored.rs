//! Values that are either made in this run, or decoded from the cache when they are first used.
//!
//! The code that uses them cannot tell which, so one model serves with and without the cache. The
//! encoded bytes are borrowed from a map of the cache's entry, which lives until the process ends.

use std::ops::{Deref, DerefMut, Index, IndexMut};
use std::sync::OnceLock;

use rayon::prelude::*;
use serde::ser::{Error, SerializeSeq};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// How many items one thread encodes at a time.
const RUN: usize = 128;
/// How many runs are held in memory before they are written.
const RUNS: usize = 16;

fn decode<T: Deserialize<'static>>(bytes: &'static [u8]) -> T {
    postcard::from_bytes(bytes).expect("this build wrote the entry, and its checksums are right")
}

/// A vector. If it comes from the cache, indexing decodes only the one item, `len` decodes none,
/// and every other use decodes them all.
#[derive(Debug)]
pub struct Stored<T> {
    whole: OnceLock<Vec<T>>,
    encoded: Vec<(&'static [u8], OnceLock<Box<T>>)>,
}

impl<T> Stored<T> {
    pub fn len(&self) -> usize {
        self.whole.get().map_or(self.encoded.len(), Vec::len)
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

impl<T> From<Vec<T>> for Stored<T> {
    fn from(items: Vec<T>) -> Self {
        Self { whole: items.into(), encoded: Vec::new() }
    }
}

impl<T> FromIterator<T> for Stored<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Vec::from_iter(items).into()
    }
}

impl<T> Default for Stored<T> {
    fn default() -> Self {
        Vec::new().into()
    }
}

impl<T: Deserialize<'static>> Index<usize> for Stored<T> {
    type Output = T;

    #[inline]
    fn index(&self, position: usize) -> &T {
        if let Some(items) = self.whole.get() {
            return &items[position];
        }
        let (bytes, item) = &self.encoded[position];
        item.get_or_init(|| decode(bytes))
    }
}

impl<T: Deserialize<'static>> IndexMut<usize> for Stored<T> {
    fn index_mut(&mut self, position: usize) -> &mut T {
        &mut self.deref_mut()[position]
    }
}

impl<T: Deserialize<'static>> Deref for Stored<T> {
    type Target = Vec<T>;

    fn deref(&self) -> &Vec<T> {
        self.whole.get_or_init(|| self.encoded.iter().map(|(bytes, _)| decode(bytes)).collect())
    }
}

impl<T: Deserialize<'static>> DerefMut for Stored<T> {
    fn deref_mut(&mut self) -> &mut Vec<T> {
        if self.whole.get().is_none() {
            *self = self.encoded.iter().map(|(bytes, _)| decode(bytes)).collect();
        }
        self.whole.get_mut().expect("the items have been decoded")
    }
}

impl<'a, T: Deserialize<'static>> IntoIterator for &'a Stored<T> {
    type Item = &'a T;
    type IntoIter = std::slice::Iter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

/// An item that is already encoded.
struct Encoded<'a>(&'a [u8]);

impl Serialize for Encoded<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(self.0)
    }
}

/// The items one after another, and the position at which each starts or ends.
fn encode_run<T: Serialize>(items: &[T]) -> postcard::Result<(Vec<u8>, Vec<usize>)> {
    let (mut bytes, mut bounds) = (Vec::new(), vec![0]);
    for item in items {
        postcard::to_io(item, &mut bytes)?;
        bounds.push(bytes.len());
    }
    Ok((bytes, bounds))
}

impl<T: Serialize + Deserialize<'static> + Sync> Serialize for Stored<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut sequence = serializer.serialize_seq(Some(self.len()))?;
        for items in self.chunks(RUN * RUNS) {
            let runs: postcard::Result<Vec<_>> = items.par_chunks(RUN).map(encode_run).collect();
            for (bytes, bounds) in runs.map_err(S::Error::custom)? {
                for pair in bounds.windows(2) {
                    sequence.serialize_element(&Encoded(&bytes[pair[0]..pair[1]]))?;
                }
            }
        }
        sequence.end()
    }
}

impl<'de: 'static, T> Deserialize<'de> for Stored<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let items = Vec::<&[u8]>::deserialize(deserializer)?.into_iter();
        let encoded = items.map(|bytes| (bytes, OnceLock::new())).collect();
        Ok(Self { whole: OnceLock::new(), encoded })
    }
}

/// A value that is made when it is first wanted. The cache keeps it if it has been made by then.
pub struct Memo<T> {
    value: OnceLock<T>,
    encoded: Option<&'static [u8]>,
}

impl<T> From<T> for Memo<T> {
    fn from(value: T) -> Self {
        Self { value: value.into(), encoded: None }
    }
}

impl<T> Default for Memo<T> {
    fn default() -> Self {
        Self { value: OnceLock::new(), encoded: None }
    }
}

impl<T: Deserialize<'static>> Memo<T> {
    pub fn get_or_make(&self, make: impl FnOnce() -> T) -> &T {
        self.value.get().unwrap_or_else(|| {
            // No lock is held meanwhile, since `make` may hand work to threads that want the value.
            let value = self.encoded.map_or_else(make, decode);
            self.value.get_or_init(|| value)
        })
    }
}

impl<T: Serialize> Serialize for Memo<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let made = self.value.get().map(postcard::to_stdvec).transpose();
        let made = made.map_err(S::Error::custom)?;
        made.as_deref().or(self.encoded).map(Encoded).serialize(serializer)
    }
}

impl<'de: 'static, T> Deserialize<'de> for Memo<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self { value: OnceLock::new(), encoded: Deserialize::deserialize(deserializer)? })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn through_the_cache<T: Serialize + Deserialize<'static>>(value: &T) -> T {
        decode(postcard::to_stdvec(value).unwrap().leak())
    }

    #[test]
    fn indexing_decodes_only_one_item() {
        let names: Vec<String> = (0..5000).map(|number| number.to_string()).collect();
        let stored = through_the_cache(&Stored::from(names.clone()));
        assert_eq!((stored.len(), stored[4321].as_str()), (5000, "4321"));
        let decoded = stored.encoded.iter().filter(|(_, item)| item.get().is_some());
        assert_eq!((decoded.count(), stored.whole.get()), (1, None));
        assert_eq!(*stored, names);
    }

    #[test]
    fn a_value_is_kept_only_once_it_is_made() {
        let memo = Memo::default();
        assert_eq!(*through_the_cache(&memo).get_or_make(|| 1), 1);
        memo.get_or_make(|| 2);
        assert_eq!(*through_the_cache(&memo).get_or_make(|| 3), 2);
    }
}
