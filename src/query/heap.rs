//! A census as findings: the types that have live objects, ranked by what would free most.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use serde_json::Number;

use super::advise::allocators;
use super::findings::{Findings, SortedBy};
use super::options::{Query, QueryError};
use super::ranking::Listed;
use super::scan::{Scan, TypeRef};
use super::selection::Filter;
use crate::advice::{Edit, ObjectCount};
use crate::heap::{
    Counted, LEAST_SAMPLES, MeasuredSaving, Observed, Site, SiteNames, Survey, Values, Weigher,
    mark_overlaps, observed_effect,
};
use crate::model::{Naming, RecordId};
use crate::schema::{
    AllocatorKind, Heap, HeapAllocator, HeapSaving, HeapSavingKind, Lead, Live, LiveMember,
    ObservedEdit, Origin, OwnedBuffers, TypeConflict, UntypedBlocks,
};

pub type SavedCensus = BTreeMap<(String, u64), Live>;

/// A process has one target, and so its scan has one analysis.
fn at(id: RecordId) -> TypeRef {
    TypeRef { analysis: 0, id }
}

pub struct CensusFindings<'a> {
    scan: &'a Scan,
    survey: &'a Survey,
    counted: Counted,
    names: SiteNames<'a>,
}

impl<'a> CensusFindings<'a> {
    pub fn new(scan: &'a Scan, survey: &'a Survey) -> Self {
        let counted = Counted::new(survey, &scan.analyses[0].verified.program);
        Self { scan, survey, counted, names: SiteNames::new(&survey.runtime) }
    }

    /// Each type's name, with its objects that have a block to themselves and its other objects.
    pub fn counts(&self) -> BTreeMap<&'a str, (u64, u64)> {
        let mut counts: BTreeMap<_, (u64, u64)> = BTreeMap::new();
        for (&id, population) in &self.counted.populations {
            let (alone, inline) = counts.entry(self.scan.record(at(id)).name.as_str()).or_default();
            *alone += population.alone;
            *inline += population.objects - population.alone;
        }
        counts
    }

    /// The types that have live objects, with those whose order frees most first.
    pub fn findings(&self, query: &Query) -> Result<Findings<'a>, QueryError> {
        let (scan, populations) = (self.scan, &self.counted.populations);
        let mut selected = scan.select(&Filter { all: true, ..query.filter.clone() })?;
        let passing: BTreeSet<RecordId> = selected.kept.iter().map(|at| at.id).collect();
        selected.kept.retain(|at| populations.get(&at.id).is_some_and(|found| found.objects > 0));
        let counts = populations.iter().map(|(&id, found)| {
            (id, ObjectCount { all: found.objects, inline: found.objects - found.alone })
        });
        let mut allocator = allocators(scan, None).remove(0);
        if allocator.allocator != self.survey.allocator.kind {
            allocator.allocator = self.survey.allocator.kind;
            allocator.reason = "found in the process".to_owned();
        }
        let counts = Some(&[counts.collect()][..]);
        let mut findings =
            Findings::counted(scan, query, selected, Listed::by_edits, vec![allocator], counts);
        let weigher = Weigher { advisor: &findings.advisors[0], counted: &self.counted };
        let savings = self.savings(&weigher, &query.filter, &passing);

        for &Listed { at, .. } in &findings.listed {
            let saves_bytes = weigher.reorder(at.id).map_or(0, |reorder| reorder.bytes);
            findings.live.insert(at, Live { saves_bytes, ..self.live(at.id) });
        }
        for (id, saving) in savings.iter().filter(|(_, saving)| !saving.alternative) {
            if let Some(live) = id.and_then(|id| findings.live.get_mut(&at(id))) {
                live.could_save_bytes += saving.bytes;
            }
        }
        findings.listed.sort_by_key(|listed| {
            let Live { saves_bytes, could_save_bytes, bytes, .. } = findings.live[&listed.at];
            (Reverse((saves_bytes, could_save_bytes, bytes)), scan.name_key(listed.at))
        });
        let savings = savings.into_iter().map(|(_, saving)| saving);
        findings.head.heap = Some(self.heap(savings.collect()));
        findings.head.inputs[0].notes.extend(self.survey.notes.iter().cloned());
        findings.head.inputs[0].damage.extend(self.survey.damage.iter().cloned());
        // A report for people has tables in several orders, and cuts each of them itself.
        Ok(findings.finish(SortedBy::FreedBytes, query.top.filter(|_| query.screenful.is_none())))
    }

    /// The savings in the types that pass the filters, largest first, each with its record. A
    /// library's type gets savings only with `--all`, or when it is named.
    fn savings(
        &self,
        weigher: &Weigher,
        filter: &Filter,
        passing: &BTreeSet<RecordId>,
    ) -> Vec<(Option<RecordId>, HeapSaving)> {
        let is_named = filter.names_types();
        let is_wanted = |id: &RecordId| {
            let is_inline = self.scan.record(at(*id)).naming == Naming::Inline;
            (passing.contains(id) || (is_inline && !is_named))
                && (filter.all || is_named || self.scan.origin(at(*id)) == Origin::User)
        };
        let seen = self.counted.populations.keys().chain(self.counted.members.keys());
        let seen: BTreeSet<RecordId> = seen.copied().filter(is_wanted).collect();
        let of_type = |&id: &RecordId| weigher.savings(id).into_iter().map(move |one| (id, one));
        let mut layouts: Vec<_> = seen.par_iter().flat_map_iter(of_type).collect();
        mark_overlaps(&mut layouts);
        let layouts = layouts.into_iter().map(|(id, one)| (Some(id), self.layout_saving(id, one)));
        let buffers = self.buffer_savings();
        let buffers = buffers.filter(|(id, _)| id.as_ref().map_or(!is_named, is_wanted));
        let mut savings: Vec<_> = layouts.chain(buffers).collect();
        savings.sort_by_cached_key(|(_, one)| {
            (
                Reverse(one.bytes),
                one.alternative,
                one.type_name.clone(),
                one.kind,
                one.member.clone(),
            )
        });
        savings
    }

    fn live(&self, id: RecordId) -> Live {
        let population = &self.counted.populations[&id];
        let members = self.counted.members.get(&id).into_iter().flatten();
        Live {
            objects: population.objects,
            inferred: population.inferred,
            bytes: population.objects * self.scan.analyses[0].verified.size(id)
                + population.tail_bytes,
            owned_bytes: population.owned_bytes,
            members: members.map(|(&member, observed)| self.member(id, member, observed)).collect(),
            ..Live::default()
        }
    }

    fn member(&self, id: RecordId, member: usize, observed: &Observed) -> LiveMember {
        let mut entry = LiveMember {
            name: self.scan.record(at(id)).members[member].name.clone(),
            samples: observed.samples,
            owned_bytes: observed.owned_bytes,
            ..LiveMember::default()
        };
        match observed.values {
            Values::Range { min, max, .. } if observed.samples >= LEAST_SAMPLES => {
                (entry.min, entry.max) = (Number::from_i128(min), Number::from_i128(max));
            }
            Values::Nullable { null } => entry.null = Some(null),
            Values::Container { empty } => entry.empty = Some(empty),
            Values::Range { .. } | Values::Unread => {}
        }
        entry
    }

    fn layout_saving(&self, id: RecordId, saving: MeasuredSaving) -> HeapSaving {
        let edit = |edit: &Edit| {
            let ((kind, size), member) =
                (observed_effect(edit), edit.members(self.scan.record(at(id)))[0]);
            let member = self.member(id, member, &self.counted.members[&id][&member]);
            ObservedEdit { kind, size, member }
        };
        let edits: Vec<ObservedEdit> = saving.edits.iter().map(edit).collect();
        HeapSaving {
            kind: saving.kind,
            type_name: Some(self.scan.record(at(id)).name.clone()),
            member: if let [only] = &edits[..] { Some(only.member.name.clone()) } else { None },
            bytes: saving.bytes,
            alternative: saving.is_alternative,
            old_size: Some(self.scan.analyses[0].verified.size(id)),
            new_size: Some(saving.new_size),
            edits,
            unwritten_bytes: 0,
            example: None,
        }
    }

    /// Each with the record that it concerns, unless its owner is a variable.
    fn buffer_savings(&self) -> impl Iterator<Item = (Option<RecordId>, HeapSaving)> {
        self.survey.census.members.iter().flat_map(|(&site, observed)| {
            let holder = if let Site::Member(ty, _) = site { Some(ty) } else { None };
            let id = holder.and_then(|ty| self.survey.runtime.types.record_id(ty));
            let listed = id
                .map(|id| self.scan.record(at(id)))
                .filter(|record| record.naming != Naming::Inline);
            let type_name = listed
                .map(|record| record.name.clone())
                .or_else(|| Some(self.names.of_type(holder?)));
            let saving = |kind, bytes| HeapSaving {
                kind,
                type_name: type_name.clone(),
                member: Some(self.names.bare(site).to_owned()),
                bytes,
                alternative: false,
                old_size: None,
                new_size: None,
                edits: Vec::new(),
                unwritten_bytes: 0,
                example: None,
            };
            let spare = HeapSaving {
                unwritten_bytes: observed.unwritten_bytes,
                ..saving(HeapSavingKind::SpareCapacity, observed.spare_bytes)
            };
            let duplicates = HeapSaving {
                example: observed.commonest.clone().map(|(_, text)| text),
                ..saving(HeapSavingKind::DuplicateStrings, observed.duplicate_bytes)
            };
            [spare, duplicates]
                .into_iter()
                .filter(|saving| saving.bytes > 0)
                .map(move |saving| (id, saving))
        })
    }

    /// Sites that are spelled alike, such as each thread's copy of a variable, are summed.
    fn by_path(
        &self,
        figures: impl Iterator<Item = (Site, u64)>,
    ) -> impl Iterator<Item = (String, u64)> {
        let mut sums: BTreeMap<String, u64> = BTreeMap::new();
        for (site, bytes) in figures.filter(|&(_, bytes)| bytes > 0) {
            *sums.entry(self.names.path(site)).or_default() += bytes;
        }
        let mut sums: Vec<_> = sums.into_iter().collect();
        sums.sort_by_key(|&(_, bytes)| Reverse(bytes));
        sums.into_iter()
    }

    fn heap(&self, savings: Vec<HeapSaving>) -> Heap {
        let (census, kind) = (&self.survey.census, self.survey.allocator.kind);
        let totals = &census.totals;
        let allocator = match kind {
            AllocatorKind::Glibc if totals.reached_bytes <= totals.live_bytes / 2 => {
                HeapAllocator::Glibc
            }
            AllocatorKind::Jemalloc => HeapAllocator::Jemalloc,
            AllocatorKind::Tcmalloc => HeapAllocator::Tcmalloc,
            AllocatorKind::Mimalloc => HeapAllocator::Mimalloc,
            _ => HeapAllocator::Unknown,
        };
        let mut untyped: Vec<_> =
            census.untyped.iter().map(|(&size, &blocks)| UntypedBlocks { size, blocks }).collect();
        untyped.sort_by_key(|group| Reverse(group.size * group.blocks));
        let conflict = |(types, &blocks): (&[_; 2], _)| TypeConflict {
            types: types.map(|ty| self.names.of_type(ty)),
            blocks,
        };
        let mut conflicts: Vec<_> = census.conflicts.iter().map(conflict).collect();
        conflicts.sort_by_key(|conflict| Reverse(conflict.blocks));
        let buffers = self
            .by_path(census.members.iter().map(|(&site, observed)| (site, observed.owned_bytes)));
        let leads = self.by_path(census.leads.iter().map(|(&site, &bytes)| (site, bytes)));
        Heap {
            program: self.survey.program.clone(),
            allocator,
            blocks: totals.blocks,
            live_bytes: totals.live_bytes,
            typed_bytes: totals.typed_bytes,
            inferred_bytes: totals.inferred_bytes,
            reached_bytes: totals.reached_bytes,
            rounding_bytes: totals.rounding_bytes,
            free_bytes: totals.free_bytes,
            untyped,
            savings,
            buffers: buffers.map(|(owner, bytes)| OwnedBuffers { owner, bytes }).collect(),
            conflicts,
            leads: leads.map(|(pointer, bytes)| Lead { pointer, bytes }).collect(),
        }
    }
}
