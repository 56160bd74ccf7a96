//! One function for each command that lists the types of a binary.

use std::cmp::Reverse;

use rayon::prelude::*;

use super::causes::causes;
use super::findings::{Findings, SortedBy};
use super::list::{self, Filters, ListOptions};
use super::named::Shown;
use super::options::{Query, QueryError, ShowOptions};
use super::parts::PartTreeBuilder;
use super::ranking::{Group, Listed, Weigh, rank};
use super::scan::{Scan, TypeRef};
use super::selection::Filter;
use super::statics::{self, StaticsOptions, Variable, Weigher};
use super::what_if::{WhatIf, edits_asked};
use crate::advice::Tier;
use crate::explain::{Object, at};
use crate::schema::Status;

type Answer<'a> = Result<Findings<'a>, QueryError>;

/// The types that waste bytes, with the largest saving first, or `only` those of one group.
pub fn audit<'a>(scan: &'a Scan, query: &Query, only: Option<Group>) -> Answer<'a> {
    let mut findings = Findings::new(scan, query, scan.select(&query.filter)?, Weigh::ByEdits)?;
    if !findings.has_counts() {
        let weigher = Weigher::new(&findings);
        findings.head.summary.static_data = weigher.totals(&findings);
        if query.lists_variables && !scan.static_data.is_empty() {
            findings.head.statics = Some(weigher.statics(Variable::all(scan).collect()));
        }
    }
    let is_for_people = query.screenful.is_some() && !query.reports_cache;
    let is_first_screen =
        is_for_people && only.is_none() && !query.filter.all && query.filter.types.is_empty();
    // The first screen counts the types that it has no room for, and gives `--top` as many rows.
    let top = query.top.filter(|_| !is_first_screen);
    let last = if only == Some(Group::Unsearched) { Tier::Tight } else { Tier::Padded };
    rank(&mut findings, query, last, top.filter(|_| only.is_none()));
    findings.listed.retain(|listed| only.is_none_or(|group| listed.is_in(group)));
    if is_for_people && only == Some(Group::Padded) && query.filter.types.is_empty() {
        // The type that causes padding is named once, and not each type that contains it.
        findings.listed = causes(scan, &findings.advisors, &findings.listed);
    }
    (findings.details.only, findings.details.is_first_screen) = (only, is_first_screen);
    Ok(findings.finish(SortedBy::Saving, top))
}

/// Every data section and its variables, and the types whose advised orders free bytes in them.
pub fn statics<'a>(scan: &'a Scan, query: &Query, options: &StaticsOptions) -> Answer<'a> {
    if scan.static_data.is_empty() {
        return Err(QueryError::NoSections);
    }
    let variables = statics::select(scan, &query.filter, options)?;
    // The other filters pick variables. A variable also shrinks by the orders of the types in it.
    let advised = Filter { types: Vec::new(), paths: Vec::new(), ..query.filter.clone() };
    let mut findings = Findings::new(scan, query, scan.select(&advised)?, Weigh::ByOrder)?;
    let weigher = Weigher::new(&findings);
    findings.head.summary.static_data = weigher.totals(&findings);
    let mut statics = weigher.statics(variables);
    statics.sections.retain(|section| options.wants(&section.name));
    let all = statics.variables.len();
    statics.variables.truncate(query.top.unwrap_or(all));
    findings.details.variables_left_out = all - statics.variables.len();
    findings.head.statics = Some(statics);
    let listed = &mut findings.listed;
    listed.retain(|one| one.saving.total_bytes > 0);
    listed.sort_by_key(|one| (Reverse(one.saving.total_bytes), scan.name_key(one.at)));
    Ok(findings.finish(SortedBy::StaticBytes, None))
}

/// The types that some edit makes smaller, each with its new declaration.
pub fn suggest<'a>(scan: &'a Scan, query: &Query, what_ifs: &[WhatIf]) -> Answer<'a> {
    let mut findings = Findings::new(scan, query, scan.select(&query.filter)?, Weigh::ByEdits)?;
    findings.details.rewrites = true;
    findings.details.asked = edits_asked(scan, what_ifs, &findings.advisors)?;
    rank(&mut findings, query, Tier::HasFix, query.top.or(query.screenful));
    Ok(findings.finish(SortedBy::Saving, query.top))
}

/// Every selected type, in the order of `suggest`. `patch` applies `--top` and the kept types itself,
/// so that it can say why it skips a type.
pub fn fix<'a>(scan: &'a Scan, query: &Query) -> Answer<'a> {
    let mut query = Query { top: None, lists_tight: true, ..query.clone() };
    query.advice.kept.clear();
    suggest(scan, &query, &[])
}

/// The records, enums, typedefs and variables that the patterns name.
pub fn show<'a>(scan: &'a Scan, query: &Query, options: &ShowOptions) -> Answer<'a> {
    let shown = Shown::new(scan, &query.filter)?;
    refuse_what_cannot_be_shown(scan, options, &shown.records.kept)?;
    let others = shown.entries(scan);
    let mut findings = Findings::new(scan, query, shown.records, Weigh::ByEdits)?;
    (findings.head.enums, findings.head.typedefs) = others;
    if !shown.variables.is_empty() {
        let all = scan.select(&Filter { all: query.filter.all, ..Filter::default() })?;
        let weigher = Weigher::new(&Findings::new(scan, query, all, Weigh::ByOrder)?);
        findings.head.variables =
            shown.variables.into_iter().map(|one| weigher.entry(one)).collect();
    }
    findings.details.show = options.clone();
    Ok(findings.finish(SortedBy::Patterns, query.top))
}

/// The types that pass the filters of `list`, in the order that it asks for.
pub fn list<'a>(scan: &'a Scan, query: &Query, options: &ListOptions) -> Answer<'a> {
    let (mut selected, filters) = (scan.select(&query.filter)?, Filters::new(scan, options)?);
    selected.kept.retain(|&at| filters.passes(at));
    selected.folded.retain(|&at| filters.passes(at));
    let mut findings = Findings::new(scan, query, selected, Weigh::ByOrder)?;
    findings.details.filters = Some(filters);
    list::sort(scan, options.sort, &mut findings.listed);
    Ok(findings.finish(SortedBy::Key(options.sort), query.top))
}

/// The types with the worst verdict first. A mismatch is listed whoever declared the type.
pub fn verify<'a>(scan: &'a Scan, query: &Query, is_strict: bool) -> Answer<'a> {
    let mut selected = scan.select(&query.filter)?;
    let status = |at: TypeRef| scan.analysis(at).verified.status(at.id);
    selected.kept.extend(selected.folded.extract_if(.., |at| status(*at) >= Status::Undecided));
    let mut findings = Findings::new(scan, query, selected, Weigh::ByOrder)?;
    let check = |one: &Listed| scan.analysis(one.at).verified.vtable_check(one.at.id);
    for check in findings.listed.iter().filter_map(check) {
        *findings.head.summary.vtables.entry(check.status).or_default() += 1;
    }
    findings.listed.par_sort_unstable_by_key(|one| (Reverse(one.status), scan.name_key(one.at)));
    let has = |status| findings.head.summary.count(status) > 0;
    let is_in_doubt = has(Status::Assumed) || has(Status::Undecided);
    findings.details.passed = Some(!(has(Status::Mismatch) || (is_strict && is_in_doubt)));
    Ok(findings.finish(SortedBy::Verdict, query.top))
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
    // A flexible array runs on past the size.
    let reaches = |&at: &TypeRef| {
        byte < scan.size(at) || !at::covering(scan.analysis(at), at.id, byte).is_empty()
    };
    if types.iter().any(reaches) {
        return Ok(());
    }
    let (name, size) = (scan.record(first).name.clone(), scan.size(first));
    Err(QueryError::PastTheEnd { byte, name, size })
}
