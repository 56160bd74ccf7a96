//! A census as findings: the types that have live objects, ranked by what would free most.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use rayon::prelude::*;
use serde_json::Number;

use super::advice_entry::placed;
use super::advise::allocators;
use super::findings::{Findings, SortedBy};
use super::options::{Query, QueryError};
use super::ranking::{Listed, Weigh};
use super::scan::{Scan, TypeRef};
use super::selection::Filter;
use crate::advice::{Advisor, Constraints, Edit, Evaluator, ObjectCount};
use crate::heap::{
    Counted, Keeper, LEAST_SAMPLES, MeasuredSaving, Observed, Resident, Site, SiteNames, Survey,
    Values, Weigher, mark_overlaps, observed_effect,
};
use crate::model::{Naming, RecordId};
use crate::phrases::Namer;
use crate::schema::{
    AllocatorKind, Heap, HeapAllocator, HeapSaving, HeapSavingKind, Lead, Live, LiveMember,
    MemoryKind, MemoryPart, ObservedEdit, Origin, OwnedBuffers, Placed, TypeConflict,
    UntypedBlocks,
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
    shows_values: bool,
}

impl<'a> CensusFindings<'a> {
    pub fn new(scan: &'a Scan, survey: &'a Survey, shows_values: bool) -> Self {
        let counted = Counted::new(survey, &scan.analyses[0].verified.program);
        Self { scan, survey, counted, names: SiteNames::new(&survey.runtime), shows_values }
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
            Findings::counted(scan, query, selected, Weigh::ByEdits, vec![allocator], counts);
        findings.advisors[0].allocator = self.survey.allocator;
        let (advisor, counted) = (&findings.advisors[0], &self.counted);
        let weigher = Weigher { advisor, counted, narrows_anything: query.filter.all };
        let (savings, counted_twice) = self.savings(&weigher, &query.filter, &passing);

        for &Listed { at, .. } in &findings.listed {
            let saves_bytes = weigher.reorder(at.id).map_or(0, |reorder| reorder.bytes);
            findings.live.insert(at, Live { saves_bytes, ..self.live(at.id) });
        }
        for (id, saving) in savings.iter().filter(|(_, saving)| !saving.alternative) {
            if let Some(live) = id.and_then(|id| findings.live.get_mut(&at(id))) {
                live.could_save_bytes += saving.added_bytes();
            }
        }
        findings.listed.sort_by_key(|listed| {
            let Live { saves_bytes, could_save_bytes, bytes, .. } = findings.live[&listed.at];
            (Reverse((saves_bytes, could_save_bytes, bytes)), scan.name_key(listed.at))
        });
        let savings = savings.into_iter().map(|(_, saving)| saving);
        findings.head.heap = Some(self.heap(savings.collect(), counted_twice));
        findings.head.inputs[0].notes.extend(self.survey.notes.iter().cloned());
        findings.head.inputs[0].damage.extend(self.survey.damage.iter().cloned());
        // A report for people has tables in several orders, and cuts each of them itself.
        Ok(findings.finish(SortedBy::FreedBytes, query.top.filter(|_| query.screenful.is_none())))
    }

    /// The savings in the types that pass the filters, largest first, each with its record. A
    /// library's type gets savings only with `--all`, or when it is named. The number is the bytes
    /// that both a smaller type and a trimmed capacity would free.
    fn savings(
        &self,
        weigher: &Weigher,
        filter: &Filter,
        passing: &BTreeSet<RecordId>,
    ) -> (Vec<(Option<RecordId>, HeapSaving)>, u64) {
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
        let chosen = layouts.iter().filter(|(_, one)| !one.is_alternative);
        let in_spare_capacity: u64 = chosen.map(|(_, one)| weigher.in_spare_capacity(one)).sum();
        let layouts = layouts
            .into_iter()
            .map(|(id, one)| (Some(id), self.layout_saving(weigher.advisor, id, one)));
        let buffers = self.buffer_savings();
        let buffers = buffers.filter(|(id, _)| id.as_ref().map_or(!is_named, is_wanted));
        let mut savings: Vec<_> = layouts.chain(buffers).collect();
        savings.sort_by_cached_key(|(_, one)| {
            let rank = (!one.safe, Reverse(one.added_bytes()), one.alternative);
            (rank, one.type_name.clone(), one.kind, one.member.clone())
        });
        let spare = savings.iter().filter(|(_, one)| one.kind == HeapSavingKind::SpareCapacity);
        let counted_twice = in_spare_capacity.min(spare.map(|(_, one)| one.bytes).sum());
        (savings, counted_twice)
    }

    fn live(&self, id: RecordId) -> Live {
        let population = &self.counted.populations[&id];
        let members = self.counted.members.get(&id).into_iter().flatten();
        Live {
            objects: population.objects,
            inferred: population.inferred,
            bytes: population.objects * self.scan.size(at(id)) + population.tail_bytes,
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
            _ if self.scan.record(at(id)).variants.is_some() => {}
            Values::Range { min, max, .. } if observed.samples >= LEAST_SAMPLES => {
                let (min, max) =
                    if self.shows_values { (min, max) } else { rounded_outwards(min, max) };
                (entry.min, entry.max) = (Number::from_i128(min), Number::from_i128(max));
            }
            Values::Nullable { null } => entry.null = Some(null),
            Values::Container { empty } => entry.empty = Some(empty),
            Values::Range { .. } | Values::Unread => {}
        }
        entry
    }

    fn layout_saving(&self, advisor: &Advisor, id: RecordId, saving: MeasuredSaving) -> HeapSaving {
        let record = self.scan.record(at(id));
        let edit = |edit: &Edit| {
            let ((kind, size), position) =
                (observed_effect(edit, record.variants.is_some()), edit.members(record)[0]);
            let seen = self.counted.members[&id].get(&position).cloned().unwrap_or_default();
            let mut member = self.member(id, position, &seen);
            if kind == HeapSavingKind::BoxVariant {
                member.samples = self.counted.samples_of_all(id);
                member.empty = Some(member.samples - seen.samples);
            }
            ObservedEdit { kind, size, member }
        };
        let namer = Namer::new(advisor, id);
        let dangers = if saving.edits.is_empty() {
            advisor.dangers(id)
        } else {
            advisor.dangers_of_edits(id)
        };
        let edits: Vec<ObservedEdit> = saving.edits.iter().map(edit).collect();
        HeapSaving {
            kind: saving.kind,
            type_name: Some(record.name.clone()),
            member: if let [only] = &edits[..] { Some(only.member.name.clone()) } else { None },
            bytes: saving.bytes + saving.safe_part,
            safe_part_bytes: saving.safe_part,
            safe: saving.is_safe,
            risks: dangers.iter().map(|danger| namer.danger(danger)).collect(),
            alternative: saving.is_alternative,
            old_size: Some(self.scan.size(at(id))),
            new_size: Some(saving.new_size),
            edits,
            parts: parts_after(advisor, id, &saving).unwrap_or_default(),
            ..HeapSaving::default()
        }
    }

    /// Each with the record that it concerns, unless its owner is a variable.
    fn buffer_savings(&self) -> impl Iterator<Item = (Option<RecordId>, HeapSaving)> {
        self.survey.census.members.iter().flat_map(|(&site, observed)| {
            let holder = if let Site::Member(ty, _) = site { Some(ty) } else { None };
            let id = holder.and_then(|ty| self.survey.runtime.types.record_id(ty));
            let record = id.map(|id| self.scan.record(at(id)));
            let type_name = match record.filter(|record| record.naming != Naming::Inline) {
                Some(record) => Some(record.name.clone()),
                None => holder.map(|ty| self.names.of_type(ty)),
            };
            let saving = |kind, bytes| HeapSaving {
                kind,
                type_name: type_name.clone(),
                member: Some(self.names.bare(site).to_owned()),
                bytes,
                ..HeapSaving::default()
            };
            let spare = HeapSaving {
                unwritten_bytes: observed.unwritten_bytes,
                ..saving(HeapSavingKind::SpareCapacity, observed.spare_bytes)
            };
            let duplicates = HeapSaving {
                example: observed.commonest.clone().map(|(_, text)| text),
                ..saving(HeapSavingKind::DuplicateStrings, observed.duplicate_bytes)
            };
            let savings = [spare, duplicates].into_iter().filter(|saving| saving.bytes > 0);
            savings.map(move |saving| (id, saving))
        })
    }

    fn keeper_name(&self, keeper: Keeper) -> String {
        match keeper {
            Keeper::Site(site) => self.names.path(site),
            Keeper::Block(ty) => match self.names.of_type(ty) {
                name if name.is_empty() || name == "void" => "(a buffer)".to_owned(),
                name => format!("(a block of {name})"),
            },
            Keeper::StaticData(Some(module)) => {
                format!("(the data of {})", self.survey.modules[module as usize])
            }
            Keeper::StaticData(None) => "(a library's data)".to_owned(),
            Keeper::Stacks => "(stacks and thread-locals)".to_owned(),
            Keeper::OtherMemory => "(other anonymous memory)".to_owned(),
        }
    }

    fn heap(&self, savings: Vec<HeapSaving>, counted_twice: u64) -> Heap {
        let total = |is_safe: bool| -> u64 {
            let chosen = savings.iter().filter(|one| !one.alternative && one.safe == is_safe);
            chosen.map(HeapSaving::added_bytes).sum()
        };
        let (safe_bytes, possible_bytes) =
            (total(true), total(true) + total(false) - counted_twice);
        let (census, kind) = (&self.survey.census, self.survey.allocator.kind);
        let allocator = match kind {
            AllocatorKind::Glibc => HeapAllocator::Glibc,
            AllocatorKind::Musl => HeapAllocator::Musl,
            AllocatorKind::Go => HeapAllocator::Go,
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
        let buffers = census.members.iter().filter(|(_, observed)| observed.owned_bytes > 0);
        let buffers =
            by_name(buffers.map(|(&site, observed)| (self.names.path(site), observed.owned_bytes)));
        let named = |(&keeper, &bytes): (&Keeper, &u64)| (self.keeper_name(keeper), bytes);
        let owners = by_name(census.kept.iter().map(named));
        let leads = by_name(
            census.kept.iter().filter(|(keeper, _)| matches!(keeper, Keeper::Site(_))).map(named),
        );
        let Resident { live, allocator: overhead, other_anonymous, stacks, static_data, files } =
            self.survey.resident;
        let memory = [
            (MemoryKind::Live, live),
            (MemoryKind::Allocator, overhead),
            (MemoryKind::OtherAnonymous, other_anonymous),
            (MemoryKind::Stacks, stacks),
            (MemoryKind::Static, static_data),
            (MemoryKind::Files, files),
        ];
        Heap {
            program: self.survey.program.clone(),
            allocator,
            resident_bytes: memory.iter().map(|(_, bytes)| bytes).sum(),
            memory: memory.map(|(kind, bytes)| MemoryPart { kind, bytes }).into(),
            from_core: self.survey.is_from_core,
            below_peak_bytes: self.survey.missed_bytes,
            owners: owners.map(|(owner, bytes)| OwnedBuffers { owner, bytes }).collect(),
            exact_values: self.shows_values,
            untyped,
            safe_bytes,
            possible_bytes,
            savings,
            buffers: buffers.map(|(owner, bytes)| OwnedBuffers { owner, bytes }).collect(),
            conflicts,
            leads: leads.map(|(pointer, bytes)| Lead { pointer, bytes }).collect(),
            ..census.totals.clone()
        }
    }
}

/// Sums the figures that are spelled alike, such as each thread's copy of a variable. The largest
/// comes first.
fn by_name(figures: impl Iterator<Item = (String, u64)>) -> impl Iterator<Item = (String, u64)> {
    let sums = figures.into_grouping_map().sum().into_iter();
    sums.sorted_by_cached_key(|(name, bytes)| (Reverse(*bytes), name.clone()))
}

/// Hides the values, which may be keys, and keeps their magnitudes. No JSON number holds 2^64.
fn rounded_outwards(min: i128, max: i128) -> (i128, i128) {
    let up = |value: i128| match value {
        0 => 0,
        1.. => (value as u128).next_power_of_two() as i128,
        _ => -(1 << (-value).ilog2()),
    };
    (-up(-min), up(max).min(u64::MAX.into()))
}

/// Where the parts lie after a type's first saving, if that edits members and the rules give the layout.
fn parts_after(advisor: &Advisor, id: RecordId, saving: &MeasuredSaving) -> Option<Vec<Placed>> {
    let is_first = !saving.is_alternative && saving.safe_part == 0 && !saving.edits.is_empty();
    advisor.verified().predictive_layout(id).filter(|_| is_first)?;
    let fix =
        Evaluator::new(advisor, id).reordering(Constraints::default()).evaluate(&saving.edits)?;
    Some(placed(advisor.analysis, id, &advisor.subobjects_of(fix.redeclared.get(&id)?)?))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_range_is_rounded_outwards_to_powers_of_two() {
        let (least, most) = (i128::from(i64::MIN), i128::from(u64::MAX));
        for (seen, shown) in [
            ((0, 0), (0, 0)),
            ((-1, -1), (-1, -1)),
            ((5, 100), (4, 128)),
            ((-100, -5), (-128, -4)),
            ((77, 77), (64, 128)),
            ((least + 9, most - 9), (least, most)),
        ] {
            assert_eq!(super::rounded_outwards(seen.0, seen.1), shown);
        }
    }
}
