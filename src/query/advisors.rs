//! Gives each advisor what the user asked for: an allocator, inline objects, types to keep
//! and edits to size.

use super::request::{Query, QueryError};
use super::scan::Scan;
use super::what_if_edits::proposals;
use crate::abi::System;
use crate::advice::{Advisor, Allocator};
use crate::explain::Analysis;
use crate::input::AllocatorEvidence;
use crate::model::Language;
use crate::schema::{AllocatorChoice, AllocatorKind};

pub fn equip(scan: &Scan, query: &Query, advisors: &mut [Advisor]) -> Result<(), QueryError> {
    let mut inline = query.counts.iter().flat_map(|counts| counts.inline_objects(scan));
    for (advisor, choice) in advisors.iter_mut().zip(allocators(scan, query)) {
        advisor.allocator = Allocator::new(choice.allocator, advisor.verified().target);
        advisor.inline = inline.next().unwrap_or_default();
    }
    if !query.kept.is_empty() {
        let names = scan.names();
        // A pattern that names a member, or no type of this binary, keeps no type.
        let kept = query.kept.iter().flat_map(|pattern| names.find(pattern).unwrap_or_default());
        kept.for_each(|at| advisors[at.analysis].keep(at.id));
    }
    Ok(proposals(scan, &query.what_ifs, advisors)?)
}

/// For each of the scan's analyses.
pub fn allocators(scan: &Scan, query: &Query) -> Vec<AllocatorChoice> {
    let choose = |(analysis, evidence): (&Analysis, &Option<AllocatorEvidence>)| {
        let (allocator, reason) = match (query.allocator, evidence) {
            (Some(given), _) => (given, "given by --allocator".to_owned()),
            (None, Some(evidence)) => (evidence.allocator, evidence.reason.clone()),
            (None, None) => match usual(analysis) {
                AllocatorKind::None => (AllocatorKind::None, "the file shows none".to_owned()),
                usual => (usual, "assumed, as the usual one for the target".to_owned()),
            },
        };
        AllocatorChoice { target: analysis.verified.target.name.to_owned(), allocator, reason }
    };
    scan.analyses.iter().zip(&scan.allocators).map(choose).collect()
}

fn usual(analysis: &Analysis) -> AllocatorKind {
    let (target, records) = (analysis.verified.target, &analysis.verified.program.records);
    match target.system() {
        _ if records.first().is_some_and(|record| record.language() == Language::Go) => {
            AllocatorKind::Go
        }
        Some(System::Linux) if target.pointer >= 4 => AllocatorKind::Glibc,
        Some(System::Msvc | System::Mingw) => AllocatorKind::Windows,
        _ => AllocatorKind::None,
    }
}
