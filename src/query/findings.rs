//! The types that a command is about: selected, ranked, and described on demand.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::request::{Purpose, Query, QueryError};
use super::{Scan, TypeRef};
use crate::advice::Advisor;
use crate::explain::sharing;
use crate::model::{Language, Naming};
use crate::schema::{Head, Origin, SCHEMA, Status, Summary, TypeEntry, User};
use crate::verify::verdict;

/// Entries that are described at once, in parallel, while a long report is written.
const CHUNK: usize = 256;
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
    weight: (u64, u64),
}

pub struct Findings<'a> {
    pub head: Head,
    pub listed: Vec<Listed>,
    pub query: &'a Query,
    pub(super) scan: &'a Scan,
    advisors: Vec<Advisor<'a>>,
    /// Only for names that have more than one layout.
    layouts_by_name: HashMap<(usize, &'a str), usize>,
}

impl<'a> Findings<'a> {
    pub fn new(scan: &'a Scan, query: &'a Query) -> Result<Self, QueryError> {
        let mut warnings = Vec::new();
        let (scope, folded) = query.scope(scan, &mut warnings)?;
        let mut counts = query.counted(scan, &mut warnings)?.map(Vec::into_iter);
        let advisor = |analysis| {
            let targets = if query.purpose == Purpose::Predict { &[][..] } else { &query.targets };
            Advisor::new(
                analysis,
                targets,
                counts.as_mut().and_then(Iterator::next),
                query.cache_line,
            )
        };
        let summary = Summary { folded, cache_line: query.cache_line, ..Summary::default() };
        let mut findings = Self {
            head: Head {
                schema: SCHEMA,
                inputs: scan.inputs.clone(),
                selection: query.selection(),
                summary,
                warnings,
            },
            listed: Vec::new(),
            query,
            scan,
            advisors: scan.analyses.iter().map(advisor).collect(),
            layouts_by_name: layouts_by_name(scan, &scope),
        };
        findings.listed = scope.par_iter().with_max_len(64).map(|&at| findings.weigh(at)).collect();
        findings.summarise();
        findings.warn_of_rival_layouts();
        findings.rank();
        Ok(findings)
    }

    fn weigh(&self, at: TypeRef) -> Listed {
        let (advisor, id) = (&self.advisors[at.analysis], at.id);
        let (verified, padding) = (&advisor.analysis.verified, advisor.analysis.bits(id).padding());
        // An empty class's one byte is nothing to act on.
        let is_padded = padding > 0 && !verified.explained(id).is_some_and(|it| it.is_empty);
        let tier = if is_padded { Tier::Padded } else { Tier::Tight };
        let mut listed = Listed {
            at,
            status: verified.status(id),
            tier,
            is_repeat: false,
            saved: 0,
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
        } else if let Some(saved) =
            advisor.fixes(id).iter().map(|fix| fix.saving(verified.size(id))).max()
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
        let summary = &mut self.head.summary;
        summary.examined = self.listed.len();
        for listed in &self.listed {
            summary.reclaimable_bytes = summary.reclaimable_bytes.saturating_add(listed.saved);
            summary.shrinkable += usize::from(listed.saved > 0);
            *summary.verdicts.entry(listed.status).or_default() += 1;
            if listed.status == Status::Assumed {
                let verified = &self.scan.analyses[listed.at.analysis].verified;
                let kinds = verdict::verdict(verified, listed.at.id)
                    .assumptions
                    .into_iter()
                    .map(|it| it.kind);
                for kind in kinds.collect::<HashSet<_>>() {
                    *summary.assumptions.entry(kind).or_default() += 1;
                }
            }
        }
    }

    /// C allows two files to give one name to different types. C++ does not.
    fn warn_of_rival_layouts(&mut self) {
        let is_rival = |listed: &&Listed| {
            let record = self.scan.record(listed.at);
            self.other_layouts(listed.at) > 0
                && record.language() == Language::Cpp
                && self.scan.origin(listed.at) == Origin::User
                && !record.name.contains(['(', '`', '{'])
                && !["<lambda", "::__l"].iter().any(|it| record.name.contains(it))
        };
        let mut names: Vec<&str> = self
            .listed
            .iter()
            .filter(is_rival)
            .map(|it| self.scan.record(it.at).name.as_str())
            .collect();
        names.sort_unstable_by_key(|name| (name.len(), *name));
        names.dedup();
        let more = names
            .len()
            .checked_sub(3)
            .filter(|&it| it > 0)
            .map(|it| format!(" and {it} more"))
            .unwrap_or_default();
        if !names.is_empty() {
            let names = names[..names.len().min(3)].join(", ");
            self.head.warnings.push(format!(
                "one name has several layouts, against the one-definition rule: {names}{more}"
            ));
        }
    }

    fn rank(&mut self) {
        let (scan, query) = (self.scan, self.query);
        let least_interesting = query.least_interesting();
        self.listed.retain(|listed| listed.tier <= least_interesting);
        let name = |it: &Listed| (scan.record(it.at).name.as_str(), it.at);
        match query.purpose {
            Purpose::Audit | Purpose::Suggest => {
                self.listed.par_sort_unstable_by_key(|it| (it.tier, Reverse(it.weight), name(it)));
                self.set_risky_apart();
            }
            Purpose::Verify => {
                self.listed.par_sort_unstable_by_key(|it| (Reverse(it.status), name(it)))
            }
            Purpose::Show | Purpose::Predict if !query.types.is_empty() => {}
            _ => self.listed.par_sort_unstable_by_key(name),
        }
        let mut edits = HashSet::default();
        for listed in &mut self.listed {
            let edit = self.advisors[listed.at.analysis].edit_of(listed.at.id);
            listed.is_repeat = !edits.insert((listed.tier, listed.at.analysis, edit));
        }
        self.listed.truncate(query.top.unwrap_or(usize::MAX));
        self.head.summary.types = self.listed.len();
    }

    /// Looks down the ranking only as far as anyone will.
    fn set_risky_apart(&mut self) {
        let (advisors, wanted) =
            (&self.advisors, self.query.top.or(self.query.screenful).unwrap_or(usize::MAX));
        let shrinking = self.listed.partition_point(|it| it.tier == Tier::Shrinks);
        let (mut safe, mut judged) = (HashSet::default(), 0);
        while safe.len() < wanted && judged < shrinking {
            let end = judged.saturating_add(wanted - safe.len()).saturating_add(SPARE);
            let batch = &mut self.listed[judged..shrinking.min(end)];
            let is_risky =
                |it: &&mut Listed| advisors[it.at.analysis].risks_false_sharing(it.at.id);
            batch
                .par_iter_mut()
                .with_max_len(1)
                .filter(is_risky)
                .for_each(|it| it.tier = Tier::ShrinksAtARisk);
            safe.extend(
                batch
                    .iter()
                    .filter(|it| it.tier == Tier::Shrinks)
                    .map(|it| (it.at.analysis, advisors[it.at.analysis].edit_of(it.at.id))),
            );
            judged += batch.len();
        }
        self.listed[..shrinking].sort_by_key(|it| it.tier);
    }

    fn other_layouts(&self, at: TypeRef) -> usize {
        if self.layouts_by_name.is_empty() {
            return 0;
        }
        self.layouts_by_name
            .get(&(at.analysis, self.scan.record(at).name.as_str()))
            .map_or(0, |count| count - 1)
    }

    fn describe(&self, listed: &Listed) -> TypeEntry {
        let (advisor, id, query) = (&self.advisors[listed.at.analysis], listed.at.id, self.query);
        let mut entry = advisor.analysis.describe(id, query.purpose != Purpose::Compare);
        if query.purpose != Purpose::Compare {
            entry.advice = advisor.advice(id, query.purpose == Purpose::Suggest);
            entry.fixes = advisor.fixes(id);
            entry.objects = advisor.objects(id);
        }
        entry.other_layouts = self.other_layouts(listed.at);
        if self.scan.inputs.len() > 1 {
            entry.inputs.clone_from(&self.scan.record(listed.at).inputs);
        }
        entry.users = query.lists_users.then(|| self.users(listed.at));
        entry.cache = query.reports_cache.then(|| sharing::report(&entry.parts, query.cache_line));
        entry
    }

    pub fn describe_all(&self, listed: &[Listed]) -> Vec<TypeEntry> {
        listed.par_iter().with_max_len(1).map(|it| self.describe(it)).collect()
    }

    /// Every listed type, described as it is asked for.
    pub fn entries(&self) -> impl Iterator<Item = TypeEntry> {
        self.listed.chunks(CHUNK).flat_map(|chunk| self.describe_all(chunk))
    }

    fn users(&self, at: TypeRef) -> Vec<User> {
        let verified = &self.scan.analyses[at.analysis].verified;
        let user = |(id, held, depth)| {
            let record = Some(&verified.program[id]).filter(|it| it.naming != Naming::Inline)?;
            let position =
                record.declaration.elements().position(|it| it.record() == Some(held))?;
            let through = match position.checked_sub(record.bases.len()) {
                Some(member) => record.member_labels().swap_remove(member),
                None => format!("base {}", verified.program[held].name),
            };
            Some(User { name: record.name.clone(), size: verified.size(id), through, depth })
        };
        verified.users.all_of(at.id).into_iter().filter_map(user).collect()
    }
}

/// Two copies of one declaration, which differ only in where their unnamed parts stand, count once.
fn layouts_by_name<'a>(scan: &'a Scan, scope: &[TypeRef]) -> HashMap<(usize, &'a str), usize> {
    let (mut counts, mut layouts) = (HashMap::<_, usize>::default(), HashSet::default());
    for &at in scope.iter().filter(|&&at| scan.record(at).naming == Naming::Named) {
        let (key, observed) =
            ((at.analysis, scan.record(at).name.as_str()), &scan.record(at).observed);
        if layouts.insert((key, observed.size, &observed.member_bits, &observed.base_bytes)) {
            *counts.entry(key).or_default() += 1;
        }
    }
    counts.retain(|_, count| *count > 1);
    counts
}
