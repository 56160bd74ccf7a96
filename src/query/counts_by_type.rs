//! Finds the type that each row of a counts file names.

use foldhash::HashMap;

use super::counts::Counts;
use super::counts_kernel::Kernel;
use super::lookup::UnknownType;
use super::request::{Query, QueryError};
use super::scan::{Scan, TypeRef};
use crate::model::RecordId;

pub type CountsByAnalysis = Vec<HashMap<RecordId, u64>>;

impl Query {
    pub(super) fn counted(
        &self,
        scan: &Scan,
        warnings: &mut Vec<String>,
    ) -> Result<Option<CountsByAnalysis>, QueryError> {
        let Some(counts) = &self.counts else { return Ok(None) };
        let found = if counts.caches.is_empty() {
            counts.by_name(scan, warnings)?
        } else {
            counts.by_cache(scan, warnings)?
        };
        Ok(Some(summed(scan, found)))
    }
}

impl Counts {
    /// Those of the counted objects that no allocator rounds. A slab cache fits its type.
    pub(super) fn inline_objects(&self, scan: &Scan) -> CountsByAnalysis {
        let mut found = Vec::new();
        if !self.caches.is_empty() {
            found = self.by_cache(scan, &mut Vec::new()).unwrap_or_default();
        } else if !self.inline_rows.is_empty() {
            let names = scan.names();
            for (name, count) in &self.inline_rows {
                found.extend(names.find(name).into_iter().flatten().map(|at| (at, *count)));
            }
        }
        summed(scan, found)
    }

    fn by_cache(
        &self,
        scan: &Scan,
        warnings: &mut Vec<String>,
    ) -> Result<Vec<(TypeRef, u64)>, QueryError> {
        let (kernel, path) = (Kernel::new(scan), self.path.display().to_string());
        let (mut found, mut unmatched) = (Vec::new(), Vec::new());
        for cache in &self.caches {
            match kernel.type_in(cache) {
                Some(at) => found.push((at, cache.objects)),
                None => unmatched.push(cache.name.as_str()),
            }
        }
        if found.is_empty() {
            let first = UnknownType { pattern: self.caches[0].name.clone(), near: Vec::new() };
            return Err(QueryError::NothingCounted { path, first });
        }
        if !unmatched.is_empty() {
            let caches = unmatched.join(", ");
            warnings.push(format!("{path}: no type fits these caches by name and size: {caches}"));
        }
        Ok(found)
    }

    fn by_name(
        &self,
        scan: &Scan,
        warnings: &mut Vec<String>,
    ) -> Result<Vec<(TypeRef, u64)>, QueryError> {
        let (names, path) = (scan.names(), self.path.display().to_string());
        let (mut counted, mut unknown) = (Vec::new(), Vec::new());
        for (name, count) in &self.rows {
            let found = names.find(name).unwrap_or_else(|error| {
                unknown.push(error);
                Vec::new()
            });
            if found.iter().any(|&at| scan.record(at).name != scan.record(found[0]).name) {
                let types = found.len();
                warnings
                    .push(format!("{path}: `{name}` matches {types} types, and counts for each"));
            }
            counted.extend(found.into_iter().map(|at| (at, *count)));
        }
        if unknown.len() == self.rows.len() {
            return Err(QueryError::NothingCounted { path, first: unknown.swap_remove(0) });
        }
        for title in self.titles.iter().filter(|title| names.find(title).is_ok()) {
            warnings
                .push(format!("{path}: `{title}` has no count, so its row is taken for a heading"));
        }
        for UnknownType { pattern, near } in unknown {
            let near =
                near.first().map(|near| format!(" (did you mean {near}?)")).unwrap_or_default();
            warnings.push(format!("{path}: no type is named `{pattern}`{near}"));
        }
        Ok(counted)
    }
}

fn summed(scan: &Scan, counts: Vec<(TypeRef, u64)>) -> CountsByAnalysis {
    let mut objects = vec![HashMap::default(); scan.analyses.len()];
    for (at, count) in counts {
        let total: &mut u64 = objects[at.analysis].entry(at.id).or_default();
        *total = total.saturating_add(count);
    }
    objects
}
