//! The header for the types that `show --declaration` names.

use super::named::{Found, Shown};
use super::request::{Query, QueryError};
use super::scan::Scan;
use crate::header::{self, Header, Refusal};
use crate::model::TypeId;

pub struct Declarations {
    /// None if no type can be declared.
    pub header: Option<Header>,
    /// The types that cannot, each with the reason.
    pub refused: Vec<(String, Refusal)>,
}

impl Declarations {
    /// A header is for one target, which is that of the first type.
    pub fn new(scan: &Scan, query: &Query) -> Result<Self, QueryError> {
        let shown = Shown::new(scan, &query.types)?;
        let mut roots = Vec::new();
        if !shown.record_patterns.is_empty() {
            let records = Query { types: shown.record_patterns, ..query.clone() };
            let kept = records.select(&scan.candidates())?.kept.into_iter();
            roots.extend(kept.map(|at| Found { analysis: at.analysis, id: TypeId::Record(at.id) }));
        }
        roots.extend(shown.others);
        roots.truncate(query.top.unwrap_or(usize::MAX));
        let Some(analysis) = roots.first().map(|first| first.analysis) else {
            return Ok(Self { header: None, refused: Vec::new() });
        };
        let verified = &scan.analyses[analysis].verified;
        let roots = roots.iter().filter(|root| root.analysis == analysis);
        let ids: Vec<TypeId> = roots.map(|root| root.id).collect();
        let (header, refused) = header::declare(verified, &ids);
        Ok(Self { header, refused })
    }
}
