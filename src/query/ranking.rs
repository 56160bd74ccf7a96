//! Weighs the selected types, puts them in order, and sums them up.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::findings::Findings;
use super::options::{AdviceOptions, Query};
use super::scan::{Scan, TypeRef};
use crate::advice::{Advisor, Saving, Tier};
use crate::model::{ClosureKind, RecordId};
use crate::schema::{NoAdvice, Status, Summary, UsageKind};

/// Each batch checks this many spare types for risk, since one batch is quicker than several.
const SPARE: usize = 8;
/// Fewer types than this are weighed about as quickly as their weights are read from the cache.
const LONG_LIST: usize = 32;
/// A future of this many bytes is listed even with nothing to advise.
const LARGE_FUTURE: u64 = 1024;

/// How many objects a type seems to have. With counts, all types are `Unknown`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Abundance {
    Constant,
    Unknown,
    Many,
}

/// The types that one line or table of the audit is about. A type can be in two groups.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Group {
    /// An edit makes them smaller, at no risk that the binary shows
    Shrinkable,
    /// They shrink only by a change that other code may depend on, or that risks false sharing
    Risky,
    /// Rust futures of 1 kB or more, with no advice
    Futures,
    /// They have padding, and no advice
    Padded,
    /// No member order was searched for them
    Unsearched,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Listed {
    pub at: TypeRef,
    pub status: Status,
    pub tier: Tier,
    /// An earlier entry of this tier is an instance of the same template, or its twin.
    pub is_repeat: bool,
    /// For the first of several twins: how many others are listed.
    pub twins: usize,
    /// Its rank comes from an edit to its members, and not from its advised order.
    pub leads_with_edit: bool,
    /// What its advice saves in one object.
    pub saved: u64,
    /// What the edit that it is ranked by saves.
    pub saving: Saving,
    /// How many types are not listed, because they owe their padding to this type.
    pub pads: usize,
    pub no_advice: Option<NoAdvice>,
    pub abundance: Abundance,
    /// The figures that rank it among the types of the same tier and abundance.
    pub weight: [u64; 3],
}

#[derive(Clone, Copy, Serialize)]
pub enum Weigh {
    /// Only the advised order, which is enough where savings do not decide the listing.
    ByOrder,
    /// Every kind of edit.
    ByEdits,
}

/// Weighs each of the types. That searches them all, so the cache keeps a long list's weights.
pub fn weigh(
    scan: &Scan,
    (advisors, options): (&[Advisor], &AdviceOptions),
    types: &[TypeRef],
    how: Weigh,
) -> Vec<Listed> {
    let weigh = |&at: &TypeRef| match how {
        Weigh::ByOrder => Listed::by_order(&advisors[at.analysis], at),
        Weigh::ByEdits => Listed::by_edits(&advisors[at.analysis], at),
    };
    let weigh_all = || types.par_iter().with_max_len(64).map(weigh).collect();
    let AdviceOptions { counts, allocator, kept, targets, cache_line } = options;
    match scan.derived.as_ref().filter(|_| counts.is_none() && types.len() >= LONG_LIST) {
        Some(derived) => derived
            .get_or_make(&("weights", how, types, allocator, kept, targets, cache_line), weigh_all),
        None => weigh_all(),
    }
}

impl Listed {
    fn by_order(advisor: &Advisor, at: TypeRef) -> Self {
        Self::new(advisor, at, advisor.saving(at.id))
    }

    fn by_edits(advisor: &Advisor, at: TypeRef) -> Self {
        let (id, verified, by_order) = (at.id, advisor.verified(), advisor.saving(at.id));
        let mut listed = Self::new(advisor, at, by_order);
        let by_edits = better_by_edits(advisor, id, by_order);
        if let Some(saving) = by_edits.or(by_order) {
            listed.leads_with_edit = by_edits.is_some();
            let dangers = match by_edits {
                Some(_) => advisor.dangers_of_edits(id),
                None => advisor.dangers_of_advice(id),
            };
            listed.tier = if dangers.is_empty() { Tier::Shrinks } else { Tier::Shared };
            (listed.abundance, listed.weight) = (abundance(advisor, id), weight(advisor, saving));
            listed.saving = saving;
        } else if let Some(saving) = by_other_fixes(advisor, id) {
            (listed.tier, listed.weight) = (Tier::HasFix, weight(advisor, saving));
            listed.saving = saving;
        } else if verified.program[id].closure == Some(ClosureKind::Future)
            && verified.size(id) >= LARGE_FUTURE
        {
            (listed.tier, listed.weight) = (Tier::LargeFuture, [verified.size(id), 0, 0]);
        }
        listed
    }

    fn new(advisor: &Advisor, at: TypeRef, by_order: Option<Saving>) -> Self {
        let (verified, padding) = (advisor.verified(), advisor.analysis.bits(at.id).padding());
        // An empty class's one byte is nothing to act on.
        let is_empty = || verified.explained(at.id).is_some_and(|layout| layout.is_empty);
        Self {
            at,
            status: verified.status(at.id),
            tier: match by_order {
                Some(_) => Tier::Shrinks,
                None if padding > 0 && !is_empty() => Tier::Padded,
                None => Tier::Tight,
            },
            is_repeat: false,
            twins: 0,
            leads_with_edit: false,
            saved: by_order.map_or(0, |saving| saving.bytes),
            saving: by_order.unwrap_or_default(),
            pads: 0,
            no_advice: by_order.is_none().then(|| advisor.why_no_advice(at.id)),
            abundance: Abundance::Unknown,
            weight: [padding, 0, 0],
        }
    }

    pub fn is_in(&self, group: Group) -> bool {
        match group {
            Group::Shrinkable => matches!(self.tier, Tier::Shrinks | Tier::HasFix),
            Group::Risky => matches!(self.tier, Tier::ShrinksAtARisk | Tier::Shared),
            Group::Futures => self.tier == Tier::LargeFuture,
            Group::Padded => self.tier == Tier::Padded,
            Group::Unsearched => self.no_advice.is_some_and(|reason| !reason.was_searched()),
        }
    }

    pub(super) fn add_to(&self, summary: &mut Summary) {
        summary.reclaimable_bytes = summary.reclaimable_bytes.saturating_add(self.saved);
        summary.shrinkable += usize::from(self.saved > 0);
        summary.editable += usize::from(self.leads_with_edit && self.saved == 0);
        if let Some(reason) = self.no_advice {
            *summary.no_advice.entry(reason).or_default() += 1;
            summary.not_searched += usize::from(!reason.was_searched());
        }
    }
}

/// Sorts the findings by their savings. The tiers after `last` are dropped, unless `query` asks for
/// types that have no waste. Only the first `wanted` orders are sure to be checked for false sharing.
pub fn rank(findings: &mut Findings, query: &Query, last: Tier, wanted: Option<usize>) {
    let Findings { listed, advisors, scan, .. } = findings;
    let is_named = !query.filter.types.is_empty();
    if !(query.filter.all || query.lists_tight || query.reports_cache || is_named) {
        listed.retain(|listed| listed.tier <= last);
    }
    listed.par_sort_unstable_by_key(|listed| {
        (listed.tier, Reverse((listed.abundance, listed.weight)), scan.name_key(listed.at))
    });
    set_risky_apart(listed, advisors, wanted.unwrap_or(usize::MAX));
    gather_twins(listed, advisors);
    if query.screenful.is_some() && !is_named {
        listed.retain(|listed| !listed.is_repeat);
    }
}

/// Moves the orders that risk false sharing to their own tier. The check is slow, so it stops once
/// `wanted` declarations have passed it.
fn set_risky_apart(listed: &mut [Listed], advisors: &[Advisor], wanted: usize) {
    let shrinking = listed.partition_point(|listed| listed.tier == Tier::Shrinks);
    let (mut safe, mut judged) = (HashSet::default(), 0);
    while safe.len() < wanted && judged < shrinking {
        let end = judged.saturating_add(wanted - safe.len()).saturating_add(SPARE);
        let batch = &mut listed[judged..shrinking.min(end)];
        batch.par_iter_mut().with_max_len(1).for_each(|one| {
            if !one.leads_with_edit && advisors[one.at.analysis].risks_false_sharing(one.at.id) {
                one.tier = Tier::ShrinksAtARisk;
            }
        });
        for Listed { at, .. } in batch.iter().filter(|listed| listed.tier == Tier::Shrinks) {
            safe.insert((at.analysis, advisors[at.analysis].first_instance(at.id)));
        }
        judged += batch.len();
    }
    listed[..shrinking].sort_by_key(|listed| listed.tier);
}

/// Puts the best-named of several twins in the place of the first, and marks the others as repeats.
fn gather_twins(listed: &mut [Listed], advisors: &[Advisor]) {
    let mut leaders: HashMap<TypeRef, usize> = HashMap::default();
    for position in 0..listed.len() {
        let Listed { at, tier: Tier::Shared, .. } = listed[position] else { continue };
        let Some(id) = advisors[at.analysis].first_twin(at.id) else { continue };
        let leader = *leaders.entry(TypeRef { id, ..at }).or_insert(position);
        if leader == position {
            continue;
        }
        let twins = listed[leader].twins + 1;
        if id == at.id {
            listed.swap(leader, position);
        }
        listed[leader].twins = twins;
        (listed[position].twins, listed[position].is_repeat) = (0, true);
    }
}

/// An edit to members disturbs more code than an order does. A type is therefore ranked by such an
/// edit only if no order is smaller, or if the allocator would round the order's saving away.
fn better_by_edits(advisor: &Advisor, id: RecordId, by_order: Option<Saving>) -> Option<Saving> {
    let Some(by_order) = by_order else { return advisor.saving_by_edits(id) };
    let is_inline =
        || advisor.objects(id).all > 0 || advisor.usage(id).is_some_and(|usage| usage.is_inline);
    let pays = |saving: &Saving| {
        if advisor.has_counts() { saving.allocated_total > 0 } else { saving.allocated_bytes > 0 }
    };
    if pays(&by_order) || (!advisor.has_counts() && is_inline()) {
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
    if advisor.has_counts() {
        [saving.allocated_total, saving.total_bytes, saving.bytes]
    } else {
        [saving.total_bytes.max(saving.bytes), saving.bytes, saving.allocated_bytes]
    }
}

fn abundance(advisor: &Advisor, id: RecordId) -> Abundance {
    if advisor.has_counts() {
        return Abundance::Unknown;
    }
    match advisor.usage(id).map(|usage| usage.kind) {
        None => Abundance::Unknown,
        Some(UsageKind::Constant) => Abundance::Constant,
        Some(_) => Abundance::Many,
    }
}
