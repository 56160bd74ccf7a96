//! Narrows a search by name to a few types, so that a cached scan need not decode the others.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::lookup::identifier_of;
use super::named::{self, Found};
use super::scan::Scan;
use crate::model::names;

/// Every type that has a name, with a digest of the lookup key of that name and of each alias.
#[derive(Serialize, Deserialize)]
pub struct NameIndex(Vec<(u32, Found)>);

fn digest(lookup_key: &str) -> u32 {
    crc32fast::hash(lookup_key.as_bytes())
}

impl NameIndex {
    pub fn new(scan: &Scan) -> Self {
        let entries = |found| {
            let (_, name, aliases) = named::with_names(scan, found);
            let all = aliases.iter().map(String::as_str).chain([name]);
            all.map(move |name| (digest(&names::lookup_key(name)), found))
        };
        Self(
            Vec::from_iter(named::all_types(scan)).into_par_iter().flat_map_iter(entries).collect(),
        )
    }
}

impl Scan {
    /// In the scan's order, at least those types that fit one of the patterns. None if there is no
    /// pattern, or if one has wildcards.
    pub(super) fn namesakes(&self, patterns: &[String]) -> Option<Vec<Found>> {
        if patterns.is_empty() || patterns.iter().any(|pattern| pattern.contains(['*', '?'])) {
            return None;
        }
        let digests = patterns.iter().map(|pattern| Some(digest(&identifier_of(pattern)?)));
        let mut wanted: Vec<u32> = digests.collect::<Option<_>>()?;
        wanted.sort_unstable();
        let entries = self.name_index().0.iter();
        let entries = entries.filter(|(digest, _)| wanted.binary_search(digest).is_ok());
        let mut found: Vec<Found> = entries.map(|&(_, found)| found).collect();
        found.dedup();
        Some(found)
    }
}
