//! Makes the advisor of each analysis, from the user's options.

use super::options::AdviceOptions;
use super::scan::Scan;
use crate::abi::System;
use crate::advice::{self, Advisor, ObjectCounts};
use crate::explain::Analysis;
use crate::input::AllocatorEvidence;
use crate::model::Language;
use crate::schema::{AllocatorChoice, AllocatorKind};

/// `allocators`, `counts` and the result each have one element for each of the scan's analyses.
pub fn advisors<'a>(
    scan: &'a Scan,
    options: &AdviceOptions,
    allocators: &[AllocatorChoice],
    counts: Option<&[ObjectCounts]>,
) -> Vec<Advisor<'a>> {
    let names = std::cell::LazyCell::new(|| scan.names());
    // A pattern that names a member, or no type of this binary, keeps no type.
    let kept: Vec<_> = options.kept.iter().flat_map(|kept| names.find(kept)).flatten().collect();
    let advisor = |(position, analysis): (usize, _)| {
        let options = advice::Options {
            targets: &options.targets,
            counts: counts.map(|counts| &counts[position]),
            allocator: allocators[position].allocator,
            kept: kept.iter().filter(|at| at.analysis == position).map(|at| at.id).collect(),
            cache_line: options.cache_line,
        };
        Advisor::new(analysis, &scan.overviews()[position], options)
    };
    scan.analyses.iter().enumerate().map(advisor).collect()
}

/// The allocator of each analysis: the `given` one, or else the one that its binary shows.
pub fn allocators(scan: &Scan, given: Option<AllocatorKind>) -> Vec<AllocatorChoice> {
    let choose = |(analysis, evidence): (&Analysis, &Option<AllocatorEvidence>)| {
        let (allocator, reason) = match (given, evidence, usual(analysis)) {
            (Some(given), ..) => (given, "given by --allocator"),
            (_, Some(evidence), _) => (evidence.allocator, evidence.reason.as_str()),
            (.., AllocatorKind::None) => (AllocatorKind::None, "the file shows none"),
            (.., usual) => (usual, "assumed, as the usual one for the target"),
        };
        let target = analysis.verified.target.name.to_owned();
        AllocatorChoice { target, allocator, reason: reason.to_owned() }
    };
    scan.analyses.iter().zip(&scan.allocators).map(choose).collect()
}

fn usual(analysis: &Analysis) -> AllocatorKind {
    let (target, records) = (analysis.verified.target, &analysis.verified.program.records);
    match target.system() {
        _ if !records.is_empty() && records[0].language() == Language::Go => AllocatorKind::Go,
        Some(System::Linux) if target.pointer >= 4 => AllocatorKind::Glibc,
        Some(System::Msvc | System::Mingw) => AllocatorKind::Windows,
        _ => AllocatorKind::None,
    }
}
