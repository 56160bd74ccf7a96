//! A census as findings: the types that have live objects, ranked by what would free most.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use rayon::prelude::*;
use serde_json::Number;

use super::findings::Findings;
use super::list::Filters;
use super::request::{Query, QueryError};
use super::scan::{Scan, TypeRef};
use crate::heap::{
    Counted, Edit, LEAST_SAMPLES, Observed, Saving, Site, SiteNames, Survey, Values, Weigher,
    mark_overlaps,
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

    /// A library's types are listed too, and get savings only with `--all`.
    pub fn findings(&self, query: &'a Query) -> Result<Findings<'a>, QueryError> {
        let selected = Query { all: true, ..query.clone() }.select(&self.scan.candidates())?;
        let selected: BTreeSet<RecordId> = selected.kept.into_iter().map(|at| at.id).collect();
        let populations = self.counted.populations.iter().filter(|(_, found)| found.objects > 0);
        let counts: HashMap<_, _> = populations.map(|(&id, found)| (id, found.objects)).collect();
        let scope: Vec<TypeRef> =
            selected.iter().filter(|id| counts.contains_key(id)).map(|&id| at(id)).collect();
        let filters = Filters::new(self.scan, &query.list)?;
        let mut findings =
            Findings::of(self.scan, query, &scope, filters, Some(vec![counts]), Vec::new())?;
        let populations = self.counted.populations.iter();
        let inline = populations.map(|(&id, found)| (id, found.objects - found.alone)).collect();
        (findings.advisors[0].inline, findings.advisors[0].allocator) =
            (inline, self.survey.allocator);

        let is_filtered = !(query.types.is_empty() && query.paths.is_empty());
        let is_wanted = |id: &RecordId| {
            let is_inline = self.scan.record(at(*id)).naming == Naming::Inline;
            (selected.contains(id) || (is_inline && !is_filtered))
                && (query.all || is_filtered || self.scan.origin(at(*id)) == Origin::User)
        };
        let weigher = Weigher {
            advisor: &findings.advisors[0],
            counted: &self.counted,
            allocator: self.survey.allocator,
        };
        let seen = self.counted.populations.keys().chain(self.counted.members.keys());
        let seen: BTreeSet<RecordId> = seen.copied().filter(is_wanted).collect();
        let of_layout =
            |&id: &RecordId| weigher.savings(id).into_iter().map(move |saving| (id, saving));
        let mut layouts: Vec<_> = seen.par_iter().flat_map_iter(of_layout).collect();
        mark_overlaps(&mut layouts);
        let layouts =
            layouts.into_iter().map(|(id, saving)| (Some(id), self.layout_saving(id, saving)));
        let mut savings: Vec<_> = layouts.collect();
        savings.extend(
            self.buffer_savings().filter(|(id, _)| id.as_ref().map_or(!is_filtered, is_wanted)),
        );
        savings.sort_by_cached_key(|(_, saving)| {
            (
                Reverse(saving.bytes),
                saving.alternative,
                saving.type_name.clone(),
                saving.kind,
                saving.member.clone(),
            )
        });

        let mut live: HashMap<TypeRef, Live> =
            scope.iter().map(|&at| (at, self.live(at.id))).collect();
        for (at, live) in &mut live {
            live.saves_bytes = weigher.reorder(at.id).map_or(0, |reorder| reorder.bytes);
        }
        for (id, saving) in savings.iter().filter(|(_, saving)| !saving.alternative) {
            if let Some(live) = id.and_then(|id| live.get_mut(&at(id))) {
                live.could_save_bytes += saving.bytes;
            }
        }
        findings.listed.sort_by_key(|listed| {
            let live = &live[&listed.at];
            Reverse((live.saves_bytes, live.could_save_bytes, live.bytes))
        });
        findings.live = live;
        findings.head.heap =
            Some(self.heap(savings.into_iter().map(|(_, saving)| saving).collect()));
        findings.head.inputs[0].notes.extend(self.survey.notes.iter().cloned());
        findings.head.inputs[0].damage.extend(self.survey.damage.iter().cloned());
        Ok(findings)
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

    fn layout_saving(&self, id: RecordId, saving: Saving) -> HeapSaving {
        let edit = |&Edit { kind, member, new_size, .. }: &Edit| {
            let member = self.member(id, member, &self.counted.members[&id][&member]);
            ObservedEdit { kind, size: new_size, member }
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
