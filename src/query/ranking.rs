//! Weighs the selected types, puts them in order, and sums them up.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::advisors::allocators;
use super::request::{Purpose, Query};
use super::scan::{Scan, TypeRef};
use crate::advice::{Advisor, Saving};
use crate::model::{ClosureKind, RecordId};
use crate::schema::{NoAdvice, Status, Summary, UsageKind};
use crate::verify::verdict;

/// Types that are judged for risk beyond those needed, since one batch is quicker than several.
const SPARE: usize = 8;
/// A future of this many bytes is listed even with nothing to advise.
const LARGE_FUTURE: u64 = 1024;

/// The sections of a ranking, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Tier {
    /// By a member order, or by an edit to its members.
    Shrinks,
    /// It shrinks only by filling the cache line of an aligned member.
    ShrinksAtARisk,
    /// It shrinks, but is public, a twin, or starts as another type does.
    Shared,
    HasFix,
    LargeFuture,
    Padded,
    Tight,
}

/// How many objects a type seems to have. With counts, all types are `Unknown`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Population {
    Constant,
    Unknown,
    Many,
}

#[derive(Clone, Copy, Debug)]
pub struct Listed {
    pub at: TypeRef,
    pub status: Status,
    pub tier: Tier,
    /// An earlier entry of this tier is an instance of the same template, or its twin.
    pub is_repeat: bool,
    /// For the first of several twins: how many others are listed.
    pub twins: usize,
    /// It stands where it does for an edit to its members, and not for its advised order.
    pub leads_with_edit: bool,
    /// What its advice saves in one object.
    pub saved: u64,
    no_advice: Option<NoAdvice>,
    pub population: Population,
    /// The keys of its rank, after its tier and its population.
    pub weight: [u64; 3],
}

impl Listed {
    /// An entry for another type, in the same place.
    pub(super) fn standing_for(self, at: TypeRef) -> Self {
        Self { at, ..self }
    }
}

/// The types of `scope` that are worth listing, in order, and the summary of all of them.
pub fn rank(
    scan: &Scan,
    query: &Query,
    advisors: &[Advisor],
    scope: &[TypeRef],
) -> (Vec<Listed>, Summary) {
    let mut summary = Summary { cache_line: query.cache_line, ..Summary::default() };
    if query.purpose.gives_advice() {
        summary.allocators = allocators(scan, query);
    }
    let mut ranking = Ranking { scan, query, advisors, listed: Vec::new(), summary };
    ranking.listed = scope.par_iter().with_max_len(64).map(|&at| ranking.weigh(at)).collect();
    ranking.summarise();
    ranking.rank();
    (ranking.listed, ranking.summary)
}

struct Ranking<'a, 'scan> {
    scan: &'a Scan,
    query: &'a Query,
    advisors: &'a [Advisor<'scan>],
    listed: Vec<Listed>,
    summary: Summary,
}

impl Ranking<'_, '_> {
    fn weigh(&self, at: TypeRef) -> Listed {
        let (advisor, id) = (&self.advisors[at.analysis], at.id);
        let (verified, padding) = (advisor.verified(), advisor.analysis.bits(id).padding());
        // An empty class's one byte is nothing to act on.
        let is_padded =
            padding > 0 && !verified.explained(id).is_some_and(|layout| layout.is_empty);
        let mut listed = Listed {
            at,
            status: verified.status(id),
            tier: if is_padded { Tier::Padded } else { Tier::Tight },
            is_repeat: false,
            twins: 0,
            leads_with_edit: false,
            saved: 0,
            no_advice: None,
            population: Population::Unknown,
            weight: [padding, 0, 0],
        };
        if !self.query.purpose.gives_advice() {
            return listed;
        }
        let by_order = advisor.saving(id);
        listed.saved = by_order.map_or(0, |saving| saving.bytes);
        listed.no_advice = by_order.is_none().then(|| advisor.why_no_advice(id));
        // These two sort by something else.
        if matches!(self.query.purpose, Purpose::List | Purpose::Verify) {
            listed.tier = if by_order.is_some() { Tier::Shrinks } else { listed.tier };
            return listed;
        }
        let by_edits = better_by_edits(advisor, id, by_order);
        if let Some(saving) = by_edits.or(by_order) {
            listed.leads_with_edit = by_edits.is_some();
            let dangers = if listed.leads_with_edit {
                advisor.dangers_of_edits(id)
            } else {
                advisor.dangers_of_advice(id)
            };
            listed.tier = if dangers.is_empty() { Tier::Shrinks } else { Tier::Shared };
            (listed.population, listed.weight) = (population(advisor, id), weight(advisor, saving));
        } else if let Some(saving) = by_other_fixes(advisor, id) {
            (listed.tier, listed.weight) = (Tier::HasFix, weight(advisor, saving));
        } else if verified.program[id].closure == Some(ClosureKind::Future)
            && verified.size(id) >= LARGE_FUTURE
        {
            (listed.tier, listed.weight) = (Tier::LargeFuture, [verified.size(id), 0, 0]);
        }
        listed
    }

    fn summarise(&mut self) {
        let summary = &mut self.summary;
        summary.examined = self.listed.len();
        for listed in &self.listed {
            summary.reclaimable_bytes = summary.reclaimable_bytes.saturating_add(listed.saved);
            summary.shrinkable += usize::from(listed.saved > 0);
            summary.editable += usize::from(listed.leads_with_edit && listed.saved == 0);
            if let Some(reason) = listed.no_advice {
                *summary.no_advice.entry(reason).or_default() += 1;
                summary.not_searched += usize::from(!reason.was_searched());
            }
            *summary.verdicts.entry(listed.status).or_default() += 1;
            if listed.status == Status::Assumed {
                let verdict =
                    verdict::verdict(&self.scan.analysis(listed.at).verified, listed.at.id);
                let kinds = verdict.assumptions.into_iter().map(|assumption| assumption.kind);
                for kind in kinds.collect::<HashSet<_>>() {
                    *summary.assumptions.entry(kind).or_default() += 1;
                }
            }
        }
    }

    fn rank(&mut self) {
        let (scan, query) = (self.scan, self.query);
        let least_interesting = least_interesting(query);
        self.listed.retain(|listed| listed.tier <= least_interesting);
        let name = |listed: &Listed| (scan.record(listed.at).name.as_str(), listed.at);
        match query.purpose {
            Purpose::Audit | Purpose::Suggest => {
                self.listed.par_sort_unstable_by_key(|listed| {
                    (listed.tier, Reverse((listed.population, listed.weight)), name(listed))
                });
                self.set_risky_apart();
                self.gather_twins();
            }
            Purpose::Verify => self
                .listed
                .par_sort_unstable_by_key(|listed| (Reverse(listed.status), name(listed))),
            Purpose::Show | Purpose::Predict if !query.types.is_empty() => {}
            _ => self.listed.par_sort_unstable_by_key(name),
        }
        let mut edits = HashSet::default();
        for listed in &mut self.listed {
            let edit = self.advisors[listed.at.analysis].edit_of(listed.at.id);
            listed.is_repeat |= !edits.insert((listed.tier, listed.at.analysis, edit));
        }
        self.listed.truncate(query.top.unwrap_or(usize::MAX));
        self.summary.types = self.listed.len();
    }

    /// Looks down the ranking only as far as anyone will.
    fn set_risky_apart(&mut self) {
        let (advisors, wanted) =
            (&self.advisors, self.query.top.or(self.query.screenful).unwrap_or(usize::MAX));
        let shrinking = self.listed.partition_point(|listed| listed.tier == Tier::Shrinks);
        let (mut safe, mut judged) = (HashSet::default(), 0);
        while safe.len() < wanted && judged < shrinking {
            let end = judged.saturating_add(wanted - safe.len()).saturating_add(SPARE);
            let batch = &mut self.listed[judged..shrinking.min(end)];
            let is_risky = |listed: &&mut Listed| {
                !listed.leads_with_edit
                    && advisors[listed.at.analysis].risks_false_sharing(listed.at.id)
            };
            batch
                .par_iter_mut()
                .with_max_len(1)
                .filter(is_risky)
                .for_each(|listed| listed.tier = Tier::ShrinksAtARisk);
            safe.extend(batch.iter().filter(|listed| listed.tier == Tier::Shrinks).map(|listed| {
                (listed.at.analysis, advisors[listed.at.analysis].edit_of(listed.at.id))
            }));
            judged += batch.len();
        }
        self.listed[..shrinking].sort_by_key(|listed| listed.tier);
    }

    /// The twin with the best name takes the place of the first. A report for people has no others.
    fn gather_twins(&mut self) {
        let mut leaders: HashMap<TypeRef, usize> = HashMap::default();
        for position in 0..self.listed.len() {
            let Listed { at, tier: Tier::Shared, .. } = self.listed[position] else { continue };
            let Some(id) = self.advisors[at.analysis].first_twin(at.id) else { continue };
            let leader = *leaders.entry(TypeRef { id, ..at }).or_insert(position);
            if leader == position {
                continue;
            }
            let twins = self.listed[leader].twins + 1;
            if id == at.id {
                self.listed.swap(leader, position);
            }
            self.listed[leader].twins = twins;
            (self.listed[position].twins, self.listed[position].is_repeat) = (0, true);
        }
        if self.query.screenful.is_some() && self.query.types.is_empty() {
            self.listed.retain(|listed| !listed.is_repeat);
        }
    }
}

/// An edit to members disturbs more code than an order does. So it leads only where no order is
/// smaller, or where the allocator would round that order's saving away.
fn better_by_edits(advisor: &Advisor, id: RecordId, by_order: Option<Saving>) -> Option<Saving> {
    let Some(by_order) = by_order else { return advisor.saving_by_edits(id) };
    let is_inline =
        || advisor.objects(id) > 0 || advisor.usage(id).is_some_and(|usage| usage.is_inline);
    let pays = |saving: &Saving| {
        if advisor.has_counts { saving.allocated_total > 0 } else { saving.allocated_bytes > 0 }
    };
    if pays(&by_order) || (!advisor.has_counts && is_inline()) {
        return None;
    }
    advisor.saving_by_edits(id).filter(pays)
}

fn by_other_fixes(advisor: &Advisor, id: RecordId) -> Option<Saving> {
    let size = advisor.verified().size(id);
    let best = advisor.other_fixes(id).into_iter().max_by_key(|fix| fix.saving(size))?;
    Some(Saving { bytes: best.saving(size), ..advisor.saving_by(id, &best) })
}

fn weight(advisor: &Advisor, saving: Saving) -> [u64; 3] {
    if advisor.has_counts {
        [saving.allocated_total, saving.total_bytes, saving.bytes]
    } else {
        [saving.total_bytes.max(saving.bytes), saving.bytes, saving.allocated_bytes]
    }
}

fn population(advisor: &Advisor, id: RecordId) -> Population {
    if advisor.has_counts {
        return Population::Unknown;
    }
    match advisor.usage(id).map(|usage| usage.kind) {
        None => Population::Unknown,
        Some(UsageKind::Constant) => Population::Constant,
        Some(_) => Population::Many,
    }
}

/// The last tier that is listed.
fn least_interesting(query: &Query) -> Tier {
    match query.purpose {
        _ if query.all || query.lists_tight || query.reports_cache || !query.types.is_empty() => {
            Tier::Tight
        }
        Purpose::Audit => Tier::Padded,
        Purpose::Suggest => Tier::HasFix,
        _ => Tier::Tight,
    }
}
