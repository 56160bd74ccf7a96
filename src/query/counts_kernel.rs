//! Finds the type that a slab cache holds.

use foldhash::HashMap;

use super::counts_slabinfo::Cache;
use super::scan::{Scan, TypeRef};

/// A cache is often named after its type, with one of the first and without one of the second.
const CACHE_SUFFIXES: [&str; 7] = ["", "_cache", "_cachep", "_caches", "_jar", "_slab", "_pool"];
const TYPE_SUFFIXES: [&str; 3] = ["", "_struct", "_info"];
/// A cache may round its objects up to a cache line.
const ROUNDING: u64 = 64;

pub struct Kernel<'a> {
    scan: &'a Scan,
    by_name: HashMap<&'a str, Vec<TypeRef>>,
}

impl<'a> Kernel<'a> {
    pub fn new(scan: &'a Scan) -> Self {
        let mut by_name: HashMap<&str, Vec<TypeRef>> = HashMap::default();
        scan.types().for_each(|at| by_name.entry(&scan.record(at).name).or_default().push(at));
        Self { scan, by_name }
    }

    /// A heuristic: the first type with a name like the cache's, and a size that fits its objects.
    pub fn type_in(&self, cache: &Cache) -> Option<TypeRef> {
        let name = cache.name.replace('-', "_").to_lowercase();
        let stems = CACHE_SUFFIXES.iter().filter_map(|suffix| name.strip_suffix(suffix));
        let guesses = stems.flat_map(|stem| TYPE_SUFFIXES.map(|suffix| format!("{stem}{suffix}")));
        let fits = |&at: &TypeRef| {
            let spare = cache.object_size.checked_sub(self.scan.analysis(at).verified.size(at.id));
            spare.is_some_and(|spare| spare < ROUNDING && spare < cache.object_size / 2)
        };
        guesses.filter_map(|guess| self.by_name.get(guess.as_str())).flatten().copied().find(fits)
    }
}
