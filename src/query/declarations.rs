//! The header for the types that `show --declaration` names.

use super::named::{Found, Shown};
use super::options::{Query, QueryError};
use super::scan::Scan;
use crate::header::{self, Header, Refusal};
use crate::model::TypeId;

/// The name of each type that cannot be declared, with the reason.
type Refused = Vec<(String, Refusal)>;

/// A header is for one target, which is that of the first type. None if no type can be declared.
pub fn declarations(scan: &Scan, query: &Query) -> Result<(Option<Header>, Refused), QueryError> {
    let shown = Shown::new(scan, &query.filter)?;
    let records = shown.records.kept.iter();
    let records = records.map(|at| Found { analysis: at.analysis, id: TypeId::Record(at.id) });
    let roots: Vec<_> = records.chain(shown.others).take(query.top.unwrap_or(usize::MAX)).collect();
    let Some(&Found { analysis, .. }) = roots.first() else { return Ok((None, Vec::new())) };
    let roots = roots.iter().filter(|root| root.analysis == analysis);
    let ids: Vec<TypeId> = roots.map(|root| root.id).collect();
    Ok(header::declare(&scan.analyses[analysis].verified, &ids))
}
