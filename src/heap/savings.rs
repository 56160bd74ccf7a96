//! Weighs edits to a type by the objects that exist, after the allocator's rounding.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::census::{LEAST_SAMPLES, Observed, Room, Values};
use super::counted::Counted;
use crate::advice::{Advisor, Change, Constraints, MemberEdit};
use crate::model::{Element, Extent, RecordId, ScalarKind, Type};
use crate::schema::HeapSavingKind as Kind;
use crate::verify::Scenario;

const WORD: u64 = 8;
/// A container is nearly always empty if it is in use in at most one object of this many.
const IN_USE_ONE_IN: u64 = 10;
/// Each edit costs several searches for an order, so only this many of a type's are tried.
const MAX_EDITS: usize = 24;

/// An edit that the observed values allow.
#[derive(Clone, Copy, Debug)]
pub struct Edit {
    pub kind: Kind,
    pub member: usize,
    pub old_size: u64,
    pub new_size: u64,
    /// What it adds elsewhere: the blocks of the containers that are in use.
    cost: u64,
    /// The integer always had one value, so this run may just not have used it.
    is_constant: bool,
}

impl Edit {
    fn change(&self) -> MemberEdit {
        let change = match self.kind {
            Kind::AlwaysNull => Change::Remove,
            Kind::MostlyEmpty => Change::Retype(Type::scalar(ScalarKind::Pointer, WORD as u32)),
            _ => Change::Narrow(self.new_size as u32),
        };
        MemberEdit { member: self.member, change }
    }
}

#[derive(Clone, Debug)]
pub struct Saving {
    pub kind: Kind,
    pub edits: Vec<Edit>,
    pub new_size: u64,
    pub bytes: u64,
    pub is_alternative: bool,
    /// The bytes that it frees in the objects of each type, before any cost is deducted.
    gains: BTreeMap<RecordId, u64>,
}

impl Saving {
    fn new(kind: Kind, edits: Vec<Edit>, new_size: u64, gains: BTreeMap<RecordId, u64>) -> Self {
        let cost = edits.iter().map(|edit| edit.cost).sum();
        let bytes = gains.values().sum::<u64>().saturating_sub(cost);
        Self { kind, edits, new_size, bytes, is_alternative: true, gains }
    }
}

/// Edits to a member's type and to its holder shrink the same blocks, and so do not add up. Each
/// saving that is mostly in blocks that a larger one shrinks becomes an alternative.
pub fn mark_overlaps(savings: &mut [(RecordId, Saving)]) {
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
    pub fn reorder(&self, id: RecordId) -> Option<Saving> {
        if self.advisor.is_register_block(id) {
            return None;
        }
        let present = Scenario::new(self.advisor.verified());
        let order = self.advisor.advised_order(id)?;
        let after = present.edited(order.apply_to_all(&present, [id]), |_| true);
        let saving =
            Saving::new(Kind::Reorder, Vec::new(), after.size(id), self.gains(&after.sizes()));
        (saving.bytes > 0).then_some(saving)
    }

    /// Every edit that adds to what the best order frees, and the best set of them. All but the
    /// largest are alternatives.
    pub fn savings(&self, id: RecordId) -> Vec<Saving> {
        if self.advisor.is_register_block(id) {
            return Vec::new();
        }
        let mut savings = Vec::from_iter(self.reorder(id));
        let (floor, edits) = (savings.first().map_or(0, |reorder| reorder.bytes), self.edits(id));
        let singles = edits.iter().filter_map(|&edit| self.weigh(id, vec![edit]));
        let singles = singles.filter(|saving| saving.bytes > floor);
        savings.extend(singles.map(|saving| self.mildest(id, saving)));
        let best_alone = savings.iter().map(|saving| saving.bytes).max().unwrap_or(0);
        let together = self.weigh(id, edits).map(|all| self.mildest(id, all));
        savings.extend(together.filter(|saving| saving.bytes > best_alone));
        if let Some(best) = savings.iter_mut().min_by_key(|saving| Reverse(saving.bytes)) {
            best.is_alternative = false;
        }
        savings.extend(self.size_class(id));
        savings
    }

    /// The better evidence comes first, and then the larger gain.
    fn edits(&self, id: RecordId) -> Vec<Edit> {
        let observed = self.counted.members.get(&id).into_iter().flatten();
        let mut edits: Vec<Edit> =
            observed.filter_map(|(&member, seen)| self.edit(id, member, seen)).collect();
        edits.sort_by_key(|edit| (edit.is_constant, Reverse(edit.old_size - edit.new_size)));
        edits.truncate(MAX_EDITS);
        edits
    }

    fn edit(&self, id: RecordId, member: usize, seen: &Observed) -> Option<Edit> {
        let verified = self.advisor.verified();
        let declaration = verified.declaration(id);
        let field = declaration.fields[declaration.field_of(member)?];
        let is_plain =
            field.bit_width.is_none() && field.ty.extent == Extent::Single && !field.ty.is_atomic;
        let old_size = match field.ty.element {
            _ if !is_plain || seen.samples < LEAST_SAMPLES || declaration.is_union => return None,
            Element::Scalar(scalar) => scalar.size.into(),
            Element::Record(record) => verified.size(record),
            _ => return None,
        };
        let (kind, new_size, cost) = match seen.values {
            Values::Nullable { null } if null == seen.samples => (Kind::AlwaysNull, 0, 0),
            Values::Container { empty }
                if (seen.samples - empty) * IN_USE_ONE_IN <= seen.samples =>
            {
                (
                    Kind::MostlyEmpty,
                    WORD,
                    (seen.samples - empty) * self.advisor.allocator.cost(old_size),
                )
            }
            Values::Range { min, max, is_signed } => {
                (Kind::Narrow, bytes_for(min, max, is_signed), 0)
            }
            _ => return None,
        };
        let is_constant = matches!(seen.values, Values::Range { min, max, .. } if min == max);
        (new_size < old_size).then_some(Edit {
            kind,
            member,
            old_size,
            new_size,
            cost,
            is_constant,
        })
    }

    /// What `edits` free together, with the best order.
    fn weigh(&self, id: RecordId, edits: Vec<Edit>) -> Option<Saving> {
        let verified = self.advisor.verified();
        let changes: Vec<MemberEdit> = edits.iter().map(Edit::change).collect();
        let (mut scenario, anyhow) = (Scenario::new(verified), Constraints::default());
        let new_size = scenario.least_size(id, &changes, &anyhow)?;
        // A holder may gain even from a smaller data size or alignment.
        if verified
            .users
            .all_of(id)
            .iter()
            .any(|(user, ..)| self.counted.populations.contains_key(user))
        {
            let redesign = scenario.redesign(id, &changes, &anyhow)?;
            scenario.commit(id, &redesign);
        }
        let mut sizes = scenario.sizes();
        sizes.insert(id, new_size);
        let kind = if let [only] = &edits[..] { only.kind } else { Kind::Combined };
        (!edits.is_empty()).then(|| Saving::new(kind, edits, new_size, self.gains(&sizes)))
    }

    /// Drops the edits, and widens the integers, that the saving can do without.
    fn mildest(&self, id: RecordId, mut saving: Saving) -> Saving {
        let attempt = |saving: &mut Saving, edits| {
            let milder = self.weigh(id, edits).filter(|milder| milder.bytes >= saving.bytes);
            milder.map(|milder| *saving = milder).is_some()
        };
        for position in (0..saving.edits.len()).rev() {
            let mut fewer = saving.edits.clone();
            fewer.remove(position);
            attempt(&mut saving, fewer);
        }
        for position in 0..saving.edits.len() {
            loop {
                let mut wider = saving.edits.clone();
                let edit = &mut wider[position];
                edit.new_size *= 2;
                if edit.kind != Kind::Narrow
                    || edit.new_size >= edit.old_size
                    || !attempt(&mut saving, wider)
                {
                    break;
                }
            }
        }
        saving
    }

    /// For a type that, in its best order, is at most a word above a cheaper size class.
    fn size_class(&self, id: RecordId) -> Option<Saving> {
        let verified = self.advisor.verified();
        self.counted.populations.get(&id).filter(|population| population.alone >= LEAST_SAMPLES)?;
        let least = Scenario::new(verified).least_size(id, &[], &Constraints::default());
        let least = least.unwrap_or(verified.size(id));
        let new_size =
            self.advisor.allocator.next_class_at(least).filter(|&size| least - size <= WORD)?;
        let is_class = self.advisor.allocator.cost(least) - self.advisor.allocator.cost(new_size)
            > least - new_size;
        let saving = Saving::new(
            Kind::SizeClass,
            Vec::new(),
            new_size,
            self.gains(&[(id, new_size)].into()),
        );
        (is_class && saving.bytes > 0).then_some(saving)
    }

    /// What the objects of each record free, if the records have these sizes.
    fn gains(&self, sizes: &BTreeMap<RecordId, u64>) -> BTreeMap<RecordId, u64> {
        let gain = |(&id, &new): (&RecordId, &u64)| {
            let shed = self.advisor.verified().size(id).saturating_sub(new);
            let rooms = self.counted.populations.get(&id)?.rooms.iter();
            let bytes: u64 = rooms.map(|&(room, count)| count * self.freed_in(room, shed)).sum();
            (bytes > 0).then_some((id, bytes))
        };
        sizes.iter().filter_map(gain).collect()
    }

    /// What one block gives back if each of its objects sheds `shed` bytes.
    fn freed_in(&self, room: Room, shed: u64) -> u64 {
        let bytes = shed * room.objects_each / room.align * room.align * room.slots;
        let rounded = |request: u64| {
            self.advisor.allocator.cost(request)
                - self.advisor.allocator.cost(request.saturating_sub(bytes))
        };
        room.request.map_or(bytes, rounded)
    }
}

/// The size of the narrowest integer of this signedness that holds the range.
fn bytes_for(min: i128, max: i128, is_signed: bool) -> u64 {
    let holds = |bytes: &u64| {
        let limit = 1i128 << (8 * bytes - u64::from(is_signed));
        -limit <= min && max < limit
    };
    [1, 2, 4].into_iter().find(holds).unwrap_or(8)
}
