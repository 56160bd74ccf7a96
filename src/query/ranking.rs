//! Weighs the selected types, puts them in order, and sums them up.

use std::cmp::Reverse;

use foldhash::HashSet;
use rayon::prelude::*;

use super::request::{Purpose, Query};
use super::scan::{Scan, TypeRef};
use crate::advice::Advisor;
use crate::schema::{NoAdvice, Status, Summary};
use crate::verify::verdict;

/// Types that are judged for risk beyond those needed, since one batch is quicker than several.
const SPARE: usize = 8;

/// The sections of a ranking, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Tier {
    Shrinks,
    /// It shrinks only by filling the cache line of an aligned member.
    ShrinksAtARisk,
    HasFix,
    Padded,
    Tight,
}

#[derive(Clone, Copy, Debug)]
pub struct Listed {
    pub at: TypeRef,
    pub status: Status,
    pub tier: Tier,
    /// An earlier entry of this tier is an instance of the same template.
    pub is_repeat: bool,
    /// What its advice saves in one object.
    pub saved: u64,
    no_advice: Option<NoAdvice>,
    weight: (u64, u64),
}

/// The types of `scope` that are worth listing, in order, and the summary of all of them.
pub fn rank(
    scan: &Scan,
    query: &Query,
    advisors: &[Advisor],
    scope: &[TypeRef],
) -> (Vec<Listed>, Summary) {
    let summary = Summary { cache_line: query.cache_line, ..Summary::default() };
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
        let (verified, padding) = (&advisor.analysis.verified, advisor.analysis.bits(id).padding());
        // An empty class's one byte is nothing to act on.
        let is_padded =
            padding > 0 && !verified.explained(id).is_some_and(|layout| layout.is_empty);
        let tier = if is_padded { Tier::Padded } else { Tier::Tight };
        let mut listed = Listed {
            at,
            status: verified.status(id),
            tier,
            is_repeat: false,
            saved: 0,
            no_advice: None,
            weight: (padding, 0),
        };
        if !self.query.purpose.gives_advice() {
            return listed;
        }
        if let Some(saving) = advisor.saving(id) {
            listed.tier = Tier::Shrinks;
            listed.saved = saving.bytes;
            let least = if self.query.counts.is_some() { 0 } else { saving.bytes };
            listed.weight = (saving.total_bytes.max(least), saving.bytes);
            return listed;
        }
        listed.no_advice = Some(advisor.why_no_advice(id));
        if let Some(saved) = advisor.fixes(id).iter().map(|fix| fix.saving(verified.size(id))).max()
        {
            let objects = if self.query.counts.is_some() {
                advisor.objects(id)
            } else {
                advisor.objects(id).max(1)
            };
            (listed.tier, listed.weight) = (Tier::HasFix, (saved.saturating_mul(objects), saved));
        }
        listed
    }

    fn summarise(&mut self) {
        let summary = &mut self.summary;
        summary.examined = self.listed.len();
        for listed in &self.listed {
            summary.reclaimable_bytes = summary.reclaimable_bytes.saturating_add(listed.saved);
            summary.shrinkable += usize::from(listed.saved > 0);
            if let Some(reason) = listed.no_advice {
                *summary.no_advice.entry(reason).or_default() += 1;
                summary.not_searched += usize::from(!reason.was_searched());
            }
            *summary.verdicts.entry(listed.status).or_default() += 1;
            if listed.status == Status::Assumed {
                let verified = &self.scan.analyses[listed.at.analysis].verified;
                let kinds = verdict::verdict(verified, listed.at.id)
                    .assumptions
                    .into_iter()
                    .map(|assumption| assumption.kind);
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
                    (listed.tier, Reverse(listed.weight), name(listed))
                });
                self.set_risky_apart();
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
            listed.is_repeat = !edits.insert((listed.tier, listed.at.analysis, edit));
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
                advisors[listed.at.analysis].risks_false_sharing(listed.at.id)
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
