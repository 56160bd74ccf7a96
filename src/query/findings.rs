//! The types that a command is about: selected, ranked, and described on demand.

use foldhash::HashMap;
use rayon::prelude::*;

use super::advice_entry::add_advice;
use super::advisors::equip;
use super::counts_by_type::CountsByAnalysis;
use super::entry;
use super::held::held_by;
use super::ids::Ids;
use super::list::{self, Filters};
use super::named::Shown;
use super::parts::PartTreeBuilder;
use super::ranking::{Listed, rank};
use super::request::{Purpose, Query, QueryError};
use super::rivals::Rivals;
use super::scan::{Scan, TypeRef};
use super::selection::Selected;
use crate::advice::Advisor;
use crate::explain::{Object, at};
use crate::schema::{Head, Live, SCHEMA, Status, Summary, TypeEntry};

/// Entries that are described at once, in parallel, while a long report is written.
const CHUNK: usize = 1024;

pub struct Findings<'a> {
    pub head: Head,
    pub listed: Vec<Listed>,
    pub query: &'a Query,
    pub scan: &'a Scan,
    /// One for each of the scan's analyses.
    pub advisors: Vec<Advisor<'a>>,
    /// What a census found of each type.
    pub live: HashMap<TypeRef, Live>,
    rivals: Rivals<'a>,
    filters: Filters<'a>,
    /// One for each analysis. A report for people to read needs none.
    ids: Vec<Ids>,
}

impl<'a> Findings<'a> {
    pub fn new(scan: &'a Scan, query: &'a Query) -> Result<Self, QueryError> {
        let mut warnings = Vec::new();
        let is_showing = query.purpose == Purpose::Show && !query.types.is_empty();
        let shown = if is_showing { Some(Shown::new(scan, &query.types)?) } else { None };
        let Selected { kept: mut scope, mut folded, .. } = match &shown {
            None => select(scan, query, &mut warnings)?,
            Some(shown) if shown.record_patterns.is_empty() => {
                Selected { kept: Vec::new(), folded: Vec::new(), has_own: false }
            }
            Some(shown) => select(
                scan,
                &Query { types: shown.record_patterns.clone(), ..query.clone() },
                &mut warnings,
            )?,
        };
        let filters = Filters::new(scan, &query.list)?;
        scope.retain(|&at| filters.passes(at));
        folded.retain(|&at| filters.passes(at));
        refuse_what_cannot_be_shown(scan, query, &scope)?;
        let counts = query.counted(scan, &mut warnings)?;
        let mut findings = Self::of(scan, query, &scope, filters, counts, warnings)?;
        findings.head.summary.folded = folded.len();
        (findings.head.enums, findings.head.typedefs) = shown.unwrap_or_default().entries(scan);
        Ok(findings)
    }

    /// For types that are already selected and counted.
    pub(super) fn of(
        scan: &'a Scan,
        query: &'a Query,
        scope: &[TypeRef],
        filters: Filters<'a>,
        counts: Option<CountsByAnalysis>,
        mut warnings: Vec<String>,
    ) -> Result<Self, QueryError> {
        let mut counts = counts.map(Vec::into_iter);
        let targets = if query.purpose == Purpose::Predict { &[][..] } else { &query.targets };
        let advisor = |analysis| {
            let counts = counts.as_mut().and_then(Iterator::next);
            Advisor::new(analysis, targets, counts, query.cache_line)
        };
        let mut advisors: Vec<Advisor> = scan.analyses.iter().map(advisor).collect();
        equip(scan, query, &mut advisors)?;
        let ((listed, summary), rivals) =
            rayon::join(|| in_order(scan, query, &advisors, scope), || Rivals::new(scan, scope));
        warnings.extend(rivals.warning(scope));
        let ids = match query.screenful {
            None if query.purpose != Purpose::Compare => {
                scan.analyses.iter().map(|analysis| Ids::new(&analysis.verified.program)).collect()
            }
            _ => Vec::new(),
        };
        let head = Head {
            schema: SCHEMA,
            inputs: scan.inputs.clone(),
            selection: query.selection(),
            summary,
            warnings,
            enums: Vec::new(),
            typedefs: Vec::new(),
            heap: None,
        };
        let live = HashMap::default();
        Ok(Self { head, listed, query, scan, advisors, live, rivals, filters, ids })
    }

    fn describe(&self, at: TypeRef) -> TypeEntry {
        let (advisor, query) = (&self.advisors[at.analysis], self.query);
        let tree = PartTreeBuilder {
            explains: query.purpose != Purpose::Compare,
            expand: query.show.expand,
            ids: self.ids.get(at.analysis),
            file: None,
        };
        let mut entry = entry::describe(advisor.analysis, at.id, tree);
        if tree.explains {
            add_advice(&mut entry, advisor, at.id, query);
        }
        let saved = || query.census.get(&(entry.name.clone(), entry.size));
        entry.live = self.live.get(&at).or_else(saved).cloned();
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
        entry.at = query.show.at.map(|byte| entry::members_at(advisor.analysis, at.id, byte));
        entry.through = self.filters.through(at);
        entry
    }

    pub fn describe_all(&self, listed: &[Listed]) -> Vec<TypeEntry> {
        listed.par_iter().with_max_len(1).map(|listed| self.describe(listed.at)).collect()
    }

    /// Every listed type, described as it is asked for.
    pub fn entries(&self) -> impl Iterator<Item = TypeEntry> {
        self.map_entries(|entry| entry)
    }

    /// What `convert` makes of each entry, on the thread that described it.
    pub fn map_entries<T: Send>(
        &self,
        convert: impl Fn(TypeEntry) -> T + Sync,
    ) -> impl Iterator<Item = T> {
        self.listed.chunks(CHUNK).flat_map(move |chunk| {
            let described = chunk.par_iter().with_max_len(1).map(|listed| self.describe(listed.at));
            described.map(&convert).collect::<Vec<T>>()
        })
    }

    /// The unlisted types that listed ones hold, without advice.
    pub fn held_entries(&self) -> impl Iterator<Item = TypeEntry> {
        held_by(self.scan, &self.listed).into_iter().map(|at| {
            let ids = self.ids.get(at.analysis);
            let tree = PartTreeBuilder { ids, ..PartTreeBuilder::EXPLAINING };
            entry::describe(self.scan.analysis(at), at.id, tree)
        })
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

fn in_order(
    scan: &Scan,
    query: &Query,
    advisors: &[Advisor],
    scope: &[TypeRef],
) -> (Vec<Listed>, Summary) {
    if query.purpose != Purpose::List {
        return rank(scan, query, advisors, scope);
    }
    let (mut listed, summary) = rank(scan, &Query { top: None, ..query.clone() }, advisors, scope);
    list::sort(scan, query.list.sort, &mut listed);
    listed.truncate(query.top.unwrap_or(usize::MAX));
    let types = listed.len();
    (listed, Summary { types, ..summary })
}

fn refuse_what_cannot_be_shown(
    scan: &Scan,
    query: &Query,
    scope: &[TypeRef],
) -> Result<(), QueryError> {
    if query.show.expand > 0 {
        let tree = PartTreeBuilder { expand: query.show.expand, ..PartTreeBuilder::EXPLAINING };
        let is_too_large =
            |at: &&TypeRef| !tree.is_within_limit(&Object::new(scan.analysis(**at), at.id));
        if let Some(&at) = scope.iter().find(is_too_large) {
            return Err(QueryError::TooManyParts(scan.record(at).name.clone()));
        }
    }
    let Some((byte, &first)) = query.show.at.zip(scope.first()) else { return Ok(()) };
    let size = |at: TypeRef| scan.analysis(at).verified.size(at.id);
    // A flexible array runs on past the size.
    let reaches =
        |&at: &TypeRef| byte < size(at) || !at::covering(scan.analysis(at), at.id, byte).is_empty();
    if scope.iter().any(reaches) {
        return Ok(());
    }
    Err(QueryError::PastTheEnd { byte, name: scan.record(first).name.clone(), size: size(first) })
}
