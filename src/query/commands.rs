//! One function for each command that lists the types of a binary.

use std::cmp::Reverse;

use rayon::prelude::*;

use super::causes::causes;
use super::findings::{Findings, SortedBy};
use super::list::{self, Filters, ListOptions};
use super::named::Shown;
use super::options::{Query, QueryError, ShowOptions};
use super::parts::PartTreeBuilder;
use super::ranking::{Listed, rank};
use super::rivals::Rivals;
use super::scan::{Scan, TypeRef};
use super::selection::Filter;
use super::what_if::{WhatIf, edits_asked};
use crate::advice::{Tier, exposures};
use crate::explain::{Object, at};
use crate::schema::{Status, TypeEntry};

type Answer<'a> = Result<Findings<'a>, QueryError>;

/// The types that waste bytes, with the largest saving first.
pub fn audit<'a>(scan: &'a Scan, query: &Query) -> Answer<'a> {
    let mut findings = Findings::new(scan, query, scan.select(&query.filter)?, Listed::by_edits)?;
    rank(&mut findings, query, Tier::Padded);
    // The first screen names the type that causes padding once, and not each type that contains it.
    let is_first_screen = query.screenful.is_some() && query.top.is_none() && !query.reports_cache;
    if is_first_screen && query.filter.types.is_empty() {
        let listed = &mut findings.listed;
        let start = listed.partition_point(|listed| listed.tier < Tier::Padded);
        let end = listed.partition_point(|listed| listed.tier <= Tier::Padded);
        listed.splice(start..end, causes(scan, &findings.advisors, &listed[start..end]));
    }
    Ok(findings.finish(SortedBy::Saving, query.top))
}

/// The types that some edit makes smaller, each with its new declaration.
pub fn suggest<'a>(scan: &'a Scan, query: &Query, what_ifs: &[WhatIf]) -> Answer<'a> {
    let mut findings = Findings::new(scan, query, scan.select(&query.filter)?, Listed::by_edits)?;
    findings.details.rewrites = true;
    findings.details.asked = edits_asked(scan, what_ifs, &findings.advisors)?;
    rank(&mut findings, query, Tier::HasFix);
    Ok(findings.finish(SortedBy::Saving, query.top))
}

/// Every selected type, in the order of `suggest`. `patch` applies `--top` and the kept types itself,
/// so that it can say why it skips a type.
pub fn fix<'a>(scan: &'a Scan, query: &Query) -> Answer<'a> {
    let mut query = Query { top: None, lists_tight: true, ..query.clone() };
    query.advice.kept.clear();
    suggest(scan, &query, &[])
}

/// The records, enums and typedefs that the patterns name.
pub fn show<'a>(scan: &'a Scan, query: &Query, options: &ShowOptions) -> Answer<'a> {
    let shown = Shown::new(scan, &query.filter)?;
    refuse_what_cannot_be_shown(scan, options, &shown.records.kept)?;
    let others = shown.entries(scan);
    let mut findings = Findings::new(scan, query, shown.records, Listed::by_edits)?;
    (findings.head.enums, findings.head.typedefs) = others;
    findings.details.show = options.clone();
    Ok(findings.finish(SortedBy::Patterns, query.top))
}

/// The types that pass the filters of `list`, in the order that it asks for.
pub fn list<'a>(scan: &'a Scan, query: &Query, options: &ListOptions) -> Answer<'a> {
    let (mut selected, filters) = (scan.select(&query.filter)?, Filters::new(scan, options)?);
    selected.kept.retain(|&at| filters.passes(at));
    selected.folded.retain(|&at| filters.passes(at));
    let mut findings = Findings::new(scan, query, selected, Listed::by_order)?;
    findings.details.filters = Some(filters);
    list::sort(scan, options.sort, &mut findings.listed);
    Ok(findings.finish(SortedBy::Key(options.sort), query.top))
}

/// The types with the worst verdict first. A mismatch is listed whoever declared the type.
pub fn verify<'a>(scan: &'a Scan, query: &Query) -> Answer<'a> {
    let mut selected = scan.select(&query.filter)?;
    let status = |at: TypeRef| scan.analysis(at).verified.status(at.id);
    selected.kept.extend(selected.folded.extract_if(.., |at| status(*at) == Status::Mismatch));
    let mut findings = Findings::new(scan, query, selected, Listed::by_order)?;
    findings.listed.par_sort_unstable_by_key(|one| (Reverse(one.status), scan.name_key(one.at)));
    Ok(findings.finish(SortedBy::Verdict, query.top))
}

/// The bare layouts that `diff` and `check` compare, by name: the user's types, or `all` types.
pub fn layouts(scan: &Scan, all: bool) -> Result<Vec<TypeEntry>, QueryError> {
    let mut types = scan.select(&Filter { all, ..Filter::default() })?.kept;
    types.par_sort_unstable_by_key(|&at| scan.name_key(at));
    let exposures: Vec<_> = scan.analyses.iter().map(exposures).collect();
    let rivals = Rivals::new(scan, &types);
    let describe = |&at: &TypeRef| TypeEntry {
        public: exposures[at.analysis][at.id.index()].is_some(),
        ..rivals.describe(at, PartTreeBuilder { explains: false, ..PartTreeBuilder::EXPLAINING })
    };
    Ok(types.par_iter().map(describe).collect())
}

fn refuse_what_cannot_be_shown(
    scan: &Scan,
    options: &ShowOptions,
    types: &[TypeRef],
) -> Result<(), QueryError> {
    let tree = PartTreeBuilder { expand: options.expand, ..PartTreeBuilder::EXPLAINING };
    let is_too_large = |&&at: &&TypeRef| {
        options.expand > 0 && !tree.is_within_limit(&Object::new(scan.analysis(at), at.id))
    };
    if let Some(&at) = types.iter().find(is_too_large) {
        return Err(QueryError::TooManyParts(scan.record(at).name.clone()));
    }
    let Some((byte, &first)) = options.at.zip(types.first()) else { return Ok(()) };
    let size = |at: TypeRef| scan.analysis(at).verified.size(at.id);
    // A flexible array runs on past the size.
    let reaches =
        |&at: &TypeRef| byte < size(at) || !at::covering(scan.analysis(at), at.id, byte).is_empty();
    if types.iter().any(reaches) {
        return Ok(());
    }
    Err(QueryError::PastTheEnd { byte, name: scan.record(first).name.clone(), size: size(first) })
}
