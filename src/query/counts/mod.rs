//! `--counts`: reads the file, and finds the type that each of its rows names.

mod slabinfo;
mod table;

pub use table::Counts;

use super::lookup::UnknownType;
use super::options::QueryError;
use super::scan::{Scan, TypeRef};
use crate::advice::{ObjectCount, ObjectCounts};

type Matched = Result<Vec<(TypeRef, ObjectCount)>, UnknownType>;

impl Counts {
    /// The counted objects of each of the scan's analyses. Fails if no row names a type.
    pub(super) fn by_type(
        &self,
        scan: &Scan,
        warnings: &mut Vec<String>,
    ) -> Result<Vec<ObjectCounts>, QueryError> {
        let path = self.path.display().to_string();
        let mut warn = |warning: String| warnings.push(format!("{path}: {warning}"));
        let matched = match self.caches[..] {
            [] => self.by_name(scan, &mut warn),
            _ => self.by_cache(scan, &mut warn),
        };
        let mut counts = vec![ObjectCounts::default(); scan.analyses.len()];
        for (at, count) in matched.map_err(|first| QueryError::NothingCounted { path, first })? {
            let total = counts[at.analysis].entry(at.id).or_default();
            total.all = total.all.saturating_add(count.all);
            total.inline = total.inline.saturating_add(count.inline);
        }
        Ok(counts)
    }

    /// A slab cache fits its type, so its objects count as inline: no allocator rounds them.
    fn by_cache(&self, scan: &Scan, warn: &mut dyn FnMut(String)) -> Matched {
        let (kernel, mut found, mut unmatched) = (slabinfo::Kernel::new(scan), vec![], vec![]);
        for cache in &self.caches {
            let count = ObjectCount { all: cache.objects, inline: cache.objects };
            match kernel.type_in(cache) {
                Some(at) => found.push((at, count)),
                None => unmatched.push(cache.name.as_str()),
            }
        }
        if found.is_empty() {
            return Err(UnknownType { pattern: self.caches[0].name.clone(), near: Vec::new() });
        }
        if !unmatched.is_empty() {
            warn(format!("no type fits these caches by name and size: {}", unmatched.join(", ")));
        }
        Ok(found)
    }

    fn by_name(&self, scan: &Scan, warn: &mut dyn FnMut(String)) -> Matched {
        let (names, mut counted, mut unknown) = (scan.names(), Vec::new(), Vec::new());
        for (name, count) in &self.rows {
            let found = names.find(name).map_err(|error| unknown.push(error)).unwrap_or_default();
            if found.iter().any(|&at| scan.record(at).name != scan.record(found[0]).name) {
                warn(format!("`{name}` matches {} types, and counts for each", found.len()));
            }
            counted.extend(found.into_iter().map(|at| (at, *count)));
        }
        if unknown.len() == self.rows.len() {
            return Err(unknown.swap_remove(0));
        }
        for title in self.titles.iter().filter(|title| names.find(title).is_ok()) {
            warn(format!("`{title}` has no count, so its row is taken for a heading"));
        }
        for UnknownType { pattern, near } in unknown {
            let near = near.first().map(|near| format!(" (did you mean {near}?)"));
            warn(format!("no type is named `{pattern}`{}", near.unwrap_or_default()));
        }
        Ok(counted)
    }
}
