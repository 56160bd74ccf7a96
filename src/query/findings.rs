//! The types that a command is about: selected, ranked, and described on demand.

use rayon::prelude::*;

use super::advice_entry::add_advice;
use super::entry;
use super::parts::PartTreeBuilder;
use super::ranking::{Listed, rank};
use super::request::{Purpose, Query, QueryError};
use super::rivals::Rivals;
use super::scan::{Scan, TypeRef};
use super::selection::Selected;
use crate::advice::Advisor;
use crate::schema::{Head, SCHEMA, Status, Summary, TypeEntry};

/// Entries that are described at once, in parallel, while a long report is written.
const CHUNK: usize = 256;

pub struct Findings<'a> {
    pub head: Head,
    pub listed: Vec<Listed>,
    pub query: &'a Query,
    pub scan: &'a Scan,
    /// One for each of the scan's analyses.
    pub advisors: Vec<Advisor<'a>>,
    rivals: Rivals<'a>,
}

impl<'a> Findings<'a> {
    pub fn new(scan: &'a Scan, query: &'a Query) -> Result<Self, QueryError> {
        let mut warnings = Vec::new();
        let Selected { kept: scope, folded, .. } = select(scan, query, &mut warnings)?;
        let mut counts = query.counted(scan, &mut warnings)?.map(Vec::into_iter);
        let targets = if query.purpose == Purpose::Predict { &[][..] } else { &query.targets };
        let advisor = |analysis| {
            let counts = counts.as_mut().and_then(Iterator::next);
            Advisor::new(analysis, targets, counts, query.cache_line)
        };
        let advisors: Vec<Advisor> = scan.analyses.iter().map(advisor).collect();
        let (listed, summary) = rank(scan, query, &advisors, &scope);
        let rivals = Rivals::new(scan, &scope);
        warnings.extend(rivals.warning(&scope));
        let head = Head {
            schema: SCHEMA,
            inputs: scan.inputs.clone(),
            selection: query.selection(),
            summary: Summary { folded: folded.len(), ..summary },
            warnings,
        };
        Ok(Self { head, listed, query, scan, advisors, rivals })
    }

    fn describe(&self, at: TypeRef) -> TypeEntry {
        let (advisor, query) = (&self.advisors[at.analysis], self.query);
        let tree = PartTreeBuilder { explains: query.purpose != Purpose::Compare };
        let mut entry = entry::describe(advisor.analysis, at.id, tree);
        if tree.explains {
            add_advice(&mut entry, advisor, at.id, query);
        }
        entry.other_layouts = self.rivals.other_layouts(at);
        if self.scan.inputs.len() > 1 {
            entry.inputs.clone_from(&self.scan.record(at).inputs);
        }
        if query.lists_users {
            entry.users = Some(entry::users(advisor.analysis, at.id));
        }
        if query.reports_cache {
            entry.cache = Some(entry::cache_report(advisor.analysis, at.id, query.cache_line));
        }
        entry
    }

    pub fn describe_all(&self, listed: &[Listed]) -> Vec<TypeEntry> {
        listed.par_iter().with_max_len(1).map(|listed| self.describe(listed.at)).collect()
    }

    /// Every listed type, described as it is asked for.
    pub fn entries(&self) -> impl Iterator<Item = TypeEntry> {
        self.listed.chunks(CHUNK).flat_map(|chunk| self.describe_all(chunk))
    }
}

fn select(
    scan: &Scan,
    query: &Query,
    warnings: &mut Vec<String>,
) -> Result<Selected<TypeRef>, QueryError> {
    let mut selected = query.select(&scan.candidates())?;
    let is_unfiltered = query.types.is_empty() && query.paths.is_empty();
    if !selected.has_own && is_unfiltered && !selected.kept.is_empty() {
        warnings.push("every type here looks like a system's, so none is folded away".to_owned());
    }
    if query.purpose == Purpose::Verify {
        // A mismatch matters to `verify` whoever declared the type.
        let is_mismatch =
            |at: &mut TypeRef| scan.analysis(*at).verified.status(at.id) == Status::Mismatch;
        selected.kept.extend(selected.folded.extract_if(.., is_mismatch));
    }
    Ok(selected)
}
