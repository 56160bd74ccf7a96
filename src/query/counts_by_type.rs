//! Finds the type that each row of a counts file names.

use foldhash::HashMap;

use super::lookup::UnknownType;
use super::request::{Query, QueryError};
use super::scan::Scan;
use crate::model::RecordId;

pub type CountsByAnalysis = Vec<HashMap<RecordId, u64>>;

impl Query {
    pub(super) fn counted(
        &self,
        scan: &Scan,
        warnings: &mut Vec<String>,
    ) -> Result<Option<CountsByAnalysis>, QueryError> {
        let Some(counts) = &self.counts else { return Ok(None) };
        let (names, path) = (scan.names(), counts.path.display().to_string());
        let (mut objects, mut unknown) =
            (vec![HashMap::default(); scan.analyses.len()], Vec::new());
        for (name, count) in &counts.rows {
            let found = names.find(name).unwrap_or_else(|error| {
                unknown.push(error);
                Vec::new()
            });
            if found.iter().any(|&at| scan.record(at).name != scan.record(found[0]).name) {
                warnings.push(format!(
                    "{path}: `{name}` matches {} types, and counts for each",
                    found.len()
                ));
            }
            for at in found {
                let total: &mut u64 = objects[at.analysis].entry(at.id).or_default();
                *total = total.saturating_add(*count);
            }
        }
        if unknown.len() == counts.rows.len() {
            return Err(QueryError::NothingCounted { path, first: unknown.swap_remove(0) });
        }
        let uncounted = counts.titles.iter().filter(|title| names.find(title).is_ok());
        warnings.extend(uncounted.map(|title| {
            format!("{path}: `{title}` has no count, so its row is taken for a heading")
        }));
        let near = |name: &UnknownType| {
            name.near.first().map(|near| format!(" (did you mean {near}?)")).unwrap_or_default()
        };
        warnings.extend(
            unknown
                .iter()
                .map(|name| format!("{path}: no type is named `{}`{}", name.pattern, near(name))),
        );
        Ok(Some(objects))
    }
}
