//! Weighs edits to a type by the objects that exist, after the allocator's rounding.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::census::{LEAST_SAMPLES, Room};
use super::counted::Counted;
use super::observed_edits::{ObservedEdits, observed_effect};
use crate::advice::{Advisor, Constraints, Edit, Evaluator, drop_needless, sizes_of_rust_holders};
use crate::model::RecordId;
use crate::schema::HeapSavingKind as Kind;
use crate::verify::Scenario;

const WORD: u64 = 8;

#[derive(Clone, Debug)]
pub struct MeasuredSaving {
    pub kind: Kind,
    pub edits: Vec<Edit>,
    pub new_size: u64,
    pub bytes: u64,
    /// What the safe saving that it builds on frees. That is no part of `bytes`.
    pub safe_part: u64,
    pub is_safe: bool,
    pub is_alternative: bool,
    /// The bytes that it frees in the objects of each type, before any cost is deducted.
    gains: BTreeMap<RecordId, u64>,
    /// Set for a type that rustc orders, which gains nothing but what its edited members shed: the
    /// records inside those members.
    edited_parts: Option<BTreeSet<RecordId>>,
}

impl MeasuredSaving {
    /// What is left of it once `safe`, which is to the same type, has been made.
    fn beyond(mut self, safe: Option<&Self>) -> Option<Self> {
        if let Some(safe) = safe {
            self.edits.retain(|edit| !safe.edits.contains(edit));
            (self.bytes, self.safe_part) = (self.bytes.saturating_sub(safe.bytes), safe.bytes);
            for (id, bytes) in &mut self.gains {
                *bytes = bytes.saturating_sub(safe.gains.get(id).copied().unwrap_or(0));
            }
        }
        if let [only] = &self.edits[..] {
            self.kind = observed_effect(only, false).0;
        }
        (self.bytes > 0).then_some(Self { is_safe: false, ..self })
    }
}

/// Edits to two types that shrink the same blocks do not add up, unless they shrink separate members
/// of a Rust type. The larger saving keeps those blocks. The smaller loses them, and becomes an
/// alternative if they are most of it.
pub fn mark_overlaps(savings: &mut [(RecordId, MeasuredSaving)]) {
    savings.sort_by_key(|(_, saving)| (!saving.is_safe, Reverse(saving.bytes)));
    // For each type, the positions of the savings that shrink its blocks.
    let mut shrunk_by: BTreeMap<RecordId, Vec<usize>> = BTreeMap::new();
    for position in 0..savings.len() {
        let (larger, [(id, saving), ..]) = savings.split_at_mut(position) else { break };
        let overlaps = |&earlier: &usize| {
            let (other_id, other) = &larger[earlier];
            let parts = saving.edited_parts.as_ref().zip(other.edited_parts.as_ref());
            other_id != id
                && parts.is_none_or(|(own, others)| own.contains(other_id) || others.contains(id))
        };
        let is_shared = |holder| shrunk_by.get(holder).is_some_and(|by| by.iter().any(overlaps));
        let shared = saving.gains.iter().filter(|(holder, _)| is_shared(*holder));
        let shared = shared.map(|(_, bytes)| bytes).sum::<u64>();
        saving.is_alternative |= shared > saving.bytes / 2;
        if !saving.is_alternative {
            saving.bytes -= shared;
            saving
                .gains
                .keys()
                .for_each(|&holder| shrunk_by.entry(holder).or_default().push(position));
        }
    }
}

/// The first saving that frees nine tenths of the most that any frees. Each later one has more edits.
fn nearly_the_best(savings: impl Iterator<Item = MeasuredSaving>) -> Option<MeasuredSaving> {
    let savings: Vec<_> = savings.collect();
    let most = savings.iter().map(|saving| saving.bytes).max()?;
    savings.into_iter().find(|saving| saving.bytes >= most - most / 10)
}

pub struct Weigher<'a> {
    pub advisor: &'a Advisor<'a>,
    pub counted: &'a Counted,
    /// A narrower type is proposed even for what looks like a count, an id or a time.
    pub narrows_anything: bool,
}

impl Weigher<'_> {
    /// What the advised order frees.
    pub fn reorder(&self, id: RecordId) -> Option<MeasuredSaving> {
        if self.advisor.is_register_block(id) {
            return None;
        }
        let present = Scenario::new(self.advisor.verified());
        let order = self.advisor.advised_order(id)?;
        let after = present.edited(order.apply_to_all(&present, [id]), |_| true);
        let saving = self.saving(Kind::Reorder, id, after.size(id), after.sizes());
        (saving.bytes > 0).then_some(saving)
    }

    /// The safe savings, and then those that rest on the values seen and add to the best safe one.
    /// In each group, all but the largest are alternatives.
    pub fn savings(&self, id: RecordId) -> Vec<MeasuredSaving> {
        if self.advisor.is_register_block(id) {
            return Vec::new();
        }
        let mut savings = Vec::from_iter(self.reorder(id));
        let floor = savings.first().map_or(0, |reorder| reorder.bytes);
        savings.extend(self.additions(id, &[], &self.observed().safe(id), floor));
        let best = choose_largest(&mut savings).cloned();
        let (made, floor) = best.as_ref().map_or((&[][..], 0), |best| (&best.edits, best.bytes));
        let mut doubtful = self.observed().doubtful(id, self.narrows_anything);
        let record = self.advisor.analysis.record(id);
        doubtful
            .retain(|edit| made.iter().all(|safe| safe.members(record) != edit.members(record)));
        let additions = self.additions(id, made, &doubtful, floor).into_iter();
        let mut questions: Vec<_> =
            additions.filter_map(|saving| saving.beyond(best.as_ref())).collect();
        choose_largest(&mut questions);
        questions.extend(self.size_class(id).and_then(|saving| saving.beyond(None)));
        [savings, questions].concat()
    }

    /// Each of `edits` that frees more than `floor` on top of `made`, and the best set of them.
    fn additions(
        &self,
        id: RecordId,
        made: &[Edit],
        edits: &[Edit],
        floor: u64,
    ) -> Vec<MeasuredSaving> {
        let with = |edits: &[Edit]| {
            self.weigh(id, &[made, edits].concat()).filter(|saving| saving.bytes > floor)
        };
        let singles = edits.chunks(1).filter_map(with);
        let mut savings: Vec<_> = singles.map(|saving| self.mildest(id, saving)).collect();
        let best_alone = savings.iter().map(|saving| saving.bytes).max().unwrap_or(0);
        let together = match self.advisor.analysis.record(id).variants {
            // The largest variant comes first, and only a box for the largest one left can help.
            Some(_) => nearly_the_best((2..=edits.len()).filter_map(|count| with(&edits[..count]))),
            None => with(edits).filter(|_| edits.len() > 1),
        };
        let together = together.map(|saving| self.mildest(id, saving));
        savings.extend(together.filter(|saving| saving.bytes > best_alone));
        savings
    }

    /// What a saving frees in room that no object uses, and that trimming the capacity frees too.
    pub fn in_spare_capacity(&self, saving: &MeasuredSaving) -> u64 {
        let unused = |(id, &bytes): (&RecordId, &u64)| {
            let population = &self.counted.populations[id];
            let room: u64 = population
                .rooms
                .iter()
                .map(|(room, count)| count * room.slots * room.objects_each)
                .sum();
            (u128::from(bytes) * u128::from(room.saturating_sub(population.objects))
                / u128::from(room.max(1))) as u64
        };
        saving.gains.iter().map(unused).sum()
    }

    fn observed(&self) -> ObservedEdits<'_> {
        ObservedEdits { advisor: self.advisor, counted: self.counted }
    }

    fn evaluator(&self, id: RecordId) -> Evaluator<'_> {
        Evaluator::new(self.advisor, id).reordering(Constraints::default())
    }

    /// What `edits` free together, with the best order.
    fn weigh(&self, id: RecordId, edits: &[Edit]) -> Option<MeasuredSaving> {
        let kind = match edits {
            [] => return None,
            [only] => observed_effect(only, self.advisor.analysis.record(id).variants.is_some()).0,
            _ => Kind::Combined,
        };
        // A containing type may gain even from a smaller data size or alignment.
        let (verified, mut sizes) = (self.advisor.verified(), BTreeMap::new());
        let is_counted =
            |(user, ..): &(RecordId, _, _)| self.counted.populations.contains_key(user);
        let analysis = self.advisor.analysis;
        let is_by_rustc = verified.predictive_layout(id).is_none();
        let new_size = if is_by_rustc {
            let size = self.evaluator(id).size(edits)?;
            sizes = sizes_of_rust_holders(analysis, id, size);
            size
        } else if verified.users.all_of(id).iter().any(is_counted) {
            let fix = self.evaluator(id).evaluate(edits)?;
            sizes = Scenario::new(verified).edited(fix.redeclared, |_| true).sizes();
            fix.size
        } else {
            self.evaluator(id).size(edits)?
        };
        let saving = self.saving(kind, id, new_size, sizes);
        let cost = edits.iter().filter_map(|edit| self.observed().cost(id, edit)).sum();
        Some(MeasuredSaving {
            edits: edits.to_vec(),
            bytes: saving.bytes.saturating_sub(cost),
            edited_parts: is_by_rustc.then(|| self.records_in_members(id, edits)),
            ..saving
        })
    }

    /// The records that the edited members hold by value, at any depth.
    fn records_in_members(&self, id: RecordId, edits: &[Edit]) -> BTreeSet<RecordId> {
        let (verified, record) = (self.advisor.verified(), self.advisor.analysis.record(id));
        let members = edits.iter().flat_map(|edit| edit.members(record));
        let held = |member: usize| record.declaration.fields[member].ty.element.record();
        let (mut found, mut waiting) = (BTreeSet::new(), Vec::from_iter(members.filter_map(held)));
        while let Some(part) = waiting.pop() {
            if found.insert(part) {
                waiting.extend(verified.declaration(part).dependencies());
            }
        }
        found
    }

    /// Drops the edits, and widens the integers, that the saving can do without.
    fn mildest(&self, id: RecordId, mut saving: MeasuredSaving) -> MeasuredSaving {
        let all = saving.edits.clone();
        let mut frees_as_much = |edits: &[Edit]| {
            let milder = self.weigh(id, edits).filter(|milder| milder.bytes >= saving.bytes);
            milder.map(|milder| saving = milder).is_some()
        };
        let mut edits = drop_needless(all, &mut frees_as_much);
        for position in 0..edits.len() {
            while let Edit::Resize { member, bytes } = edits[position]
                && Some(u64::from(bytes) * 2) < self.observed().size_of_plain(id, member)
            {
                edits[position] = Edit::Resize { member, bytes: bytes * 2 };
                if !frees_as_much(&edits) {
                    edits[position] = Edit::Resize { member, bytes };
                    break;
                }
            }
        }
        saving
    }

    /// For a type that, in its best order, is at most a word above a cheaper size class.
    fn size_class(&self, id: RecordId) -> Option<MeasuredSaving> {
        let verified = self.advisor.verified();
        self.counted.populations.get(&id).filter(|population| population.alone >= LEAST_SAMPLES)?;
        let least = self.evaluator(id).size(&[]).unwrap_or(verified.size(id));
        let allocator = self.advisor.allocator_of(id);
        let new_size = allocator.next_class_at(least).filter(|&size| least - size <= WORD)?;
        let is_class = allocator.cost(least) - allocator.cost(new_size) > least - new_size;
        let saving = self.saving(Kind::SizeClass, id, new_size, BTreeMap::new());
        (is_class && saving.bytes > 0).then_some(saving)
    }

    /// What the live objects free if `id` has `new_size`, and other records have the given `sizes`.
    fn saving(
        &self,
        kind: Kind,
        id: RecordId,
        new_size: u64,
        mut sizes: BTreeMap<RecordId, u64>,
    ) -> MeasuredSaving {
        sizes.insert(id, new_size);
        let gain = |(&id, &new): (&RecordId, &u64)| {
            let shed = self.advisor.verified().size(id).saturating_sub(new);
            let rooms = self.counted.populations.get(&id)?.rooms.iter();
            let bytes: u64 =
                rooms.map(|&(room, count)| count * self.freed_in(id, room, shed)).sum();
            (bytes > 0).then_some((id, bytes))
        };
        let gains: BTreeMap<RecordId, u64> = sizes.iter().filter_map(gain).collect();
        let bytes = gains.values().sum();
        MeasuredSaving {
            kind,
            edits: Vec::new(),
            new_size,
            bytes,
            safe_part: 0,
            is_safe: true,
            is_alternative: true,
            gains,
            edited_parts: None,
        }
    }

    /// What one block gives back if each of its objects sheds `shed` bytes.
    fn freed_in(&self, id: RecordId, room: Room, shed: u64) -> u64 {
        let bytes = shed * room.objects_each / room.align * room.align * room.slots;
        let allocator = self.advisor.allocator_of(id);
        let rounded =
            |request: u64| allocator.cost(request) - allocator.cost(request.saturating_sub(bytes));
        room.request.map_or(bytes, rounded)
    }
}

fn choose_largest(savings: &mut [MeasuredSaving]) -> Option<&MeasuredSaving> {
    let best = savings.iter_mut().min_by_key(|saving| Reverse(saving.bytes))?;
    best.is_alternative = false;
    Some(best)
}
