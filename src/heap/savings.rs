//! Weighs edits to a type by the objects that exist, after the allocator's rounding.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::census::{LEAST_SAMPLES, Observed, Room, Values};
use super::counted::Counted;
use crate::advice::{Advisor, Constraints, Edit, Evaluator, drop_needless};
use crate::model::{Element, Extent, RecordId};
use crate::schema::HeapSavingKind as Kind;
use crate::verify::Scenario;

const WORD: u64 = 8;
/// A container is nearly always empty if it is in use in at most one object of this many.
const IN_USE_ONE_IN: u64 = 10;
/// Each edit costs several searches for an order, so only this many of a type's are tried.
const MAX_EDITS: usize = 24;

/// The kind of saving that an edit to an observed member is, and the member's size afterwards.
pub fn observed_effect(edit: &Edit) -> (Kind, u64) {
    match *edit {
        Edit::Resize { bytes, .. } => (Kind::Narrow, bytes.into()),
        Edit::Box { .. } => (Kind::MostlyEmpty, WORD),
        _ => (Kind::AlwaysNull, 0),
    }
}

#[derive(Clone, Debug)]
pub struct MeasuredSaving {
    pub kind: Kind,
    pub edits: Vec<Edit>,
    pub new_size: u64,
    pub bytes: u64,
    pub is_alternative: bool,
    /// The bytes that it frees in the objects of each type, before any cost is deducted.
    gains: BTreeMap<RecordId, u64>,
}

/// Two edits that shrink the same blocks do not add up. If most of a saving is in blocks that a
/// larger saving shrinks, it becomes an alternative.
pub fn mark_overlaps(savings: &mut [(RecordId, MeasuredSaving)]) {
    savings.sort_by_key(|(_, saving)| Reverse(saving.bytes));
    let mut shrunk = BTreeSet::new();
    for (_, saving) in savings.iter_mut().filter(|(_, saving)| !saving.is_alternative) {
        let shared = saving.gains.iter().filter(|(id, _)| shrunk.contains(*id));
        saving.is_alternative = shared.map(|(_, bytes)| bytes).sum::<u64>() > saving.bytes / 2;
        if !saving.is_alternative {
            shrunk.extend(saving.gains.keys().copied());
        }
    }
}

pub struct Weigher<'a> {
    pub advisor: &'a Advisor<'a>,
    pub counted: &'a Counted,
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

    /// Every edit that adds to what the best order frees, and the best set of them. All but the
    /// largest are alternatives.
    pub fn savings(&self, id: RecordId) -> Vec<MeasuredSaving> {
        if self.advisor.is_register_block(id) {
            return Vec::new();
        }
        let mut savings = Vec::from_iter(self.reorder(id));
        let (floor, edits) = (savings.first().map_or(0, |reorder| reorder.bytes), self.edits(id));
        let singles = edits.iter().filter_map(|edit| self.weigh(id, std::slice::from_ref(edit)));
        let singles = singles.filter(|saving| saving.bytes > floor);
        savings.extend(singles.map(|saving| self.mildest(id, saving)));
        let best_alone = savings.iter().map(|saving| saving.bytes).max().unwrap_or(0);
        let together = self.weigh(id, &edits).map(|all| self.mildest(id, all));
        savings.extend(together.filter(|saving| saving.bytes > best_alone));
        if let Some(best) = savings.iter_mut().min_by_key(|saving| Reverse(saving.bytes)) {
            best.is_alternative = false;
        }
        savings.extend(self.size_class(id));
        savings
    }

    /// The edits that the observed values allow, with the largest gain first. An integer that always
    /// had one value comes last, since this run may just not have used it.
    fn edits(&self, id: RecordId) -> Vec<Edit> {
        let edit = |(&member, seen): (&usize, &Observed)| {
            let size = self.size_of_plain(id, member).filter(|_| seen.samples >= LEAST_SAMPLES)?;
            let edit = match seen.values {
                Values::Nullable { null } if null == seen.samples => Edit::Remove { member },
                Values::Container { empty }
                    if (seen.samples - empty) * IN_USE_ONE_IN <= seen.samples =>
                {
                    Edit::Box { member }
                }
                Values::Range { min, max, is_signed } => {
                    Edit::Resize { member, bytes: bytes_for(min, max, is_signed) }
                }
                _ => return None,
            };
            let gain = size.checked_sub(observed_effect(&edit).1).filter(|&gain| gain > 0)?;
            let is_constant = matches!(seen.values, Values::Range { min, max, .. } if min == max);
            Some(((is_constant, Reverse(gain)), edit))
        };
        let observed = self.counted.members.get(&id).into_iter().flatten();
        let mut edits: Vec<_> = observed.filter_map(edit).collect();
        edits.sort_by_key(|&(rank, _)| rank);
        edits.into_iter().take(MAX_EDITS).map(|(_, edit)| edit).collect()
    }

    /// The size of a member that is no bit-field, array, atomic or alternative of a union.
    fn size_of_plain(&self, id: RecordId, member: usize) -> Option<u64> {
        let verified = self.advisor.verified();
        let declaration = verified.declaration(id);
        let field = declaration.fields[declaration.field_of(member)?];
        let is_plain =
            field.bit_width.is_none() && field.ty.extent == Extent::Single && !field.ty.is_atomic;
        match field.ty.element {
            _ if !is_plain || declaration.is_union => None,
            Element::Scalar(scalar) => Some(scalar.size.into()),
            Element::Record(record) => Some(verified.size(record)),
            _ => None,
        }
    }

    /// What an edit adds elsewhere: a block for each boxed member that is in use.
    fn cost(&self, id: RecordId, edit: &Edit) -> Option<u64> {
        let Edit::Box { member } = *edit else { return None };
        let seen = &self.counted.members[&id][&member];
        let Values::Container { empty } = seen.values else { return None };
        Some((seen.samples - empty) * self.advisor.allocator.cost(self.size_of_plain(id, member)?))
    }

    fn evaluator(&self, id: RecordId) -> Evaluator<'_> {
        Evaluator::new(self.advisor, id).reordering(Constraints::default())
    }

    /// What `edits` free together, with the best order.
    fn weigh(&self, id: RecordId, edits: &[Edit]) -> Option<MeasuredSaving> {
        let kind = match edits {
            [] => return None,
            [only] => observed_effect(only).0,
            _ => Kind::Combined,
        };
        // A containing type may gain even from a smaller data size or alignment.
        let (verified, mut sizes) = (self.advisor.verified(), BTreeMap::new());
        let is_counted =
            |(user, ..): &(RecordId, _, _)| self.counted.populations.contains_key(user);
        let new_size = if verified.users.all_of(id).iter().any(is_counted) {
            let fix = self.evaluator(id).evaluate(edits)?;
            sizes = Scenario::new(verified).edited(fix.redeclared, |_| true).sizes();
            fix.size
        } else {
            self.evaluator(id).size(edits)?
        };
        let saving = self.saving(kind, id, new_size, sizes);
        let cost = edits.iter().filter_map(|edit| self.cost(id, edit)).sum();
        Some(MeasuredSaving {
            edits: edits.to_vec(),
            bytes: saving.bytes.saturating_sub(cost),
            ..saving
        })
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
                && Some(u64::from(bytes) * 2) < self.size_of_plain(id, member)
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
        MeasuredSaving { kind, edits: Vec::new(), new_size, bytes, is_alternative: true, gains }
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

/// The size of the narrowest integer of this signedness that holds the range.
fn bytes_for(min: i128, max: i128, is_signed: bool) -> u32 {
    let holds = |bytes: &u32| {
        let limit = 1i128 << (8 * bytes - u32::from(is_signed));
        -limit <= min && max < limit
    };
    [1, 2, 4].into_iter().find(holds).unwrap_or(8)
}
