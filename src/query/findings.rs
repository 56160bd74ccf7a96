//! The types that a command lists. Each is described only when a report asks for it.

use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use rayon::prelude::*;

use super::advice_entry::add_advice;
use super::advise::{advisors, allocators};
use super::entry;
use super::ids::Ids;
use super::list::{Filters, SortKey};
use super::options::{Query, QueryError, ShowOptions};
use super::parts::PartTreeBuilder;
use super::ranking::{self, Group, Listed, Weigh};
use super::rivals::Rivals;
use super::scan::{Scan, TypeRef};
use super::selection::Selected;
use super::what_if::Asked;
use crate::advice::{Advisor, ObjectCounts};
use crate::model::{Naming, Program, reachable};
use crate::schema::{AllocatorChoice, Head, Live, Status, Summary, TypeEntry};
use crate::verify::verdict;

/// Entries that are described at once, in parallel, while a long report is written.
const CHUNK: usize = 1024;

/// The order in which findings are listed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SortedBy {
    /// The order of the patterns that name the types.
    Patterns,
    Saving,
    Verdict,
    FreedBytes,
    /// What the advised order frees in static data.
    StaticBytes,
    Key(SortKey),
}

/// How much of the advice an entry gets. The search for the least disruptive order of each edit is
/// most of the time that an entry takes, so a report asks only for what it prints.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    /// No advice.
    Layout,
    /// The advised order, and the other fixes only if the type is ranked by one of them.
    LeadingEdit,
    Full,
}

/// What a report says in addition to the layout and the advice of its types.
#[derive(Default)]
pub struct Details<'a> {
    pub lists_users: bool,
    pub reports_cache: bool,
    /// Advice includes the declaration in its new order.
    pub rewrites: bool,
    pub show: ShowOptions,
    /// The one group of types that an audit lists.
    pub only: Option<Group>,
    /// The audit is to fit one screen, so the report picks its rows from all the types.
    pub is_first_screen: bool,
    /// What `verify` concludes.
    pub passed: Option<bool>,
    /// How many variables `--top` has cut from `statics`.
    pub variables_left_out: usize,
    /// For each analysis, the edits of `--what-if`.
    pub(super) asked: Vec<Asked>,
    pub(super) filters: Option<Filters<'a>>,
}

pub struct Findings<'a> {
    pub head: Head,
    pub listed: Vec<Listed>,
    pub sorted_by: SortedBy,
    pub details: Details<'a>,
    pub scan: &'a Scan,
    /// One for each of the scan's analyses.
    pub advisors: Vec<Advisor<'a>>,
    /// What a census found of each type.
    pub live: HashMap<TypeRef, Live>,
    rivals: Rivals<'a>,
    /// One for each analysis. A report for people to read needs none.
    ids: &'a [Ids],
}

impl<'a> Findings<'a> {
    /// Weighs the selected types, with the counts and the allocator that `query` gives.
    pub(super) fn new(
        scan: &'a Scan,
        query: &Query,
        mut selected: Selected<TypeRef>,
        weigh: Weigh,
    ) -> Result<Self, QueryError> {
        let counts = query.advice.counts.as_ref();
        let counts = counts.map(|counts| counts.by_type(scan, &mut selected.warnings));
        let allocators = allocators(scan, query.advice.allocator);
        Ok(Self::counted(scan, query, selected, weigh, allocators, counts.transpose()?.as_deref()))
    }

    pub(super) fn counted(
        scan: &'a Scan,
        query: &Query,
        selected: Selected<TypeRef>,
        weigh: Weigh,
        allocators: Vec<AllocatorChoice>,
        counts: Option<&[ObjectCounts]>,
    ) -> Self {
        let advisors = advisors(scan, &query.advice, &allocators, counts);
        let (listed, (mut head, rivals)): (Vec<Listed>, _) = rayon::join(
            || ranking::weigh(scan, (&advisors, &query.advice), &selected.kept, weigh),
            || head(scan, query, &selected),
        );
        listed.iter().for_each(|listed| listed.add_to(&mut head.summary));
        head.summary.allocators = allocators;
        let Query { lists_users, reports_cache, .. } = *query;
        Self {
            head,
            listed,
            sorted_by: SortedBy::Patterns,
            details: Details { lists_users, reports_cache, ..Details::default() },
            scan,
            advisors,
            live: HashMap::default(),
            rivals,
            ids: if query.screenful.is_none() { scan.ids() } else { &[] },
        }
    }

    /// Marks the repeats among the listed types, which are now in order, and keeps the first `top`.
    pub(super) fn finish(mut self, sorted_by: SortedBy, top: Option<usize>) -> Self {
        let mut seen = HashSet::default();
        self.listed.truncate(top.unwrap_or(usize::MAX));
        for Listed { at, tier, is_repeat, .. } in &mut self.listed {
            let declaration = self.advisors[at.analysis].first_instance(at.id);
            *is_repeat |= !seen.insert((*tier, at.analysis, declaration));
        }
        self.head.summary.types = self.listed.len();
        Self { sorted_by, ..self }
    }

    /// The counted objects of a type, with those that lie inside other counted objects.
    pub fn objects(&self, listed: &Listed) -> u64 {
        self.advisors[listed.at.analysis].objects_at_any_depth(listed.at.id)
    }

    /// Whether objects were counted, by the user or by a census.
    pub fn has_counts(&self) -> bool {
        self.advisors.iter().any(Advisor::has_counts)
    }

    fn tree(&self, at: TypeRef) -> PartTreeBuilder<'_> {
        PartTreeBuilder { ids: self.ids.get(at.analysis), ..PartTreeBuilder::EXPLAINING }
    }

    fn describe(&self, listed: &Listed, depth: Depth) -> TypeEntry {
        let at = listed.at;
        let (analysis, details) = (self.scan.analysis(at), &self.details);
        let tree = PartTreeBuilder { expand: details.show.expand, ..self.tree(at) };
        let mut entry = self.rivals.describe(at, tree);
        if depth != Depth::Layout {
            let needs_fixes = depth == Depth::Full || listed.leads_with_edit || listed.saved == 0;
            add_advice(&mut entry, &self.advisors[at.analysis], at, details, needs_fixes);
        }
        let saved = || details.show.census.get(&(entry.name.clone(), entry.size));
        entry.live = self.live.get(&at).or_else(saved).cloned();
        entry.users = details.lists_users.then(|| entry::users(analysis, at.id));
        let cache_report = || entry::cache_report(analysis, at.id, self.head.summary.cache_line);
        entry.cache = details.reports_cache.then(cache_report);
        entry.at = details.show.at.map(|byte| entry::members_at(analysis, at.id, byte));
        entry.through = details.filters.iter().flat_map(|filters| filters.through(at)).collect();
        entry
    }

    pub fn describe_all(&self, listed: &[Listed]) -> Vec<TypeEntry> {
        self.describe_to(Depth::Full, listed)
    }

    pub fn describe_to(&self, depth: Depth, listed: &[Listed]) -> Vec<TypeEntry> {
        listed.par_iter().with_max_len(1).map(|listed| self.describe(listed, depth)).collect()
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
            let described =
                chunk.par_iter().with_max_len(1).map(|listed| self.describe(listed, Depth::Full));
            described.map(&convert).collect::<Vec<T>>()
        })
    }

    /// The unlisted types that listed types hold at any depth, without advice. A page needs them to
    /// open a member in place.
    pub fn held_entries(&self) -> impl Iterator<Item = TypeEntry> {
        let listed: HashSet<TypeRef> = self.listed.iter().map(|listed| listed.at).collect();
        let inner = |outer: TypeRef| {
            let elements = self.scan.record(outer).declaration.elements();
            elements.filter_map(move |one| Some(TypeRef { id: one.record()?, ..outer }))
        };
        let is_new =
            |at: &TypeRef| !listed.contains(at) && self.scan.record(*at).naming != Naming::Inline;
        let held = reachable(listed.iter().copied(), inner).into_iter().filter(is_new);
        let mut held = held.collect_vec();
        held.par_sort_by_key(|&at| self.scan.name_key(at));
        let describe =
            |&at: &TypeRef| entry::describe(self.scan.analysis(at), at.id, self.tree(at));
        (0..held.len()).step_by(CHUNK).flat_map(move |start| {
            held[start..].par_iter().take(CHUNK).map(describe).collect::<Vec<_>>()
        })
    }
}

/// The head of a report on the selected types, with their verdicts counted.
pub fn head<'a>(scan: &'a Scan, query: &Query, selected: &Selected<TypeRef>) -> (Head, Rivals<'a>) {
    let mut summary = Summary {
        examined: selected.kept.len(),
        folded: selected.folded.len(),
        cache_line: query.advice.cache_line,
        ..Summary::default()
    };
    // In a cached scan, this decodes the selected records.
    let kept = selected.kept.par_iter().with_min_len(Program::SHARE);
    let statuses: Vec<Status> = kept.map(|&at| scan.analysis(at).verified.status(at.id)).collect();
    for (&at, status) in selected.kept.iter().zip(statuses) {
        let verified = &scan.analysis(at).verified;
        *summary.verdicts.entry(status).or_default() += 1;
        if status == Status::Assumed {
            let assumptions = verdict::verdict(verified, at.id).assumptions.into_iter();
            for kind in assumptions.map(|assumption| assumption.kind).unique() {
                *summary.assumptions.entry(kind).or_default() += 1;
            }
        }
    }
    let rivals = Rivals::new(scan, &selected.kept);
    let mut head = Head::new(scan.inputs.clone(), query.filter.selection(query.top), summary);
    head.warnings.extend(selected.warnings.iter().cloned().chain(rivals.warning(&selected.kept)));
    (head, rivals)
}
