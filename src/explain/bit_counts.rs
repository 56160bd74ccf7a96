//! Accounts for every bit of every record. No array is expanded: each record is counted once.

use std::ops::Range;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::subobjects::{Outline, Subobject, SubobjectKind, subobjects};
use crate::model::{Extent, Program, RecordId};
use crate::schema::Bits;
use crate::verify::Verified;

/// Bits that are not padding.
#[derive(Clone, Copy, Debug, Default)]
struct Used {
    data: u64,
    hidden: u64,
    unknown: u64,
}

impl Used {
    fn of(bits: &Bits) -> Self {
        Self { data: bits.data, hidden: bits.hidden, unknown: bits.unknown }
    }

    fn times(self, count: u64) -> Self {
        let times = |bits: u64| bits.saturating_mul(count);
        Self { data: times(self.data), hidden: times(self.hidden), unknown: times(self.unknown) }
    }

    fn within(self, room: u64) -> Self {
        let hidden = self.hidden.min(room);
        let data = self.data.min(room - hidden);
        Self { data, hidden, unknown: self.unknown.min(room - hidden - data) }
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct BitCounts {
    pub outlines: Vec<Outline>,
    pub bits: Vec<Bits>,
    /// For the non-virtual part alone. It is used only while the bits are counted.
    #[serde(skip)]
    as_base: Vec<Used>,
}

impl BitCounts {
    pub fn new(verified: &Verified) -> Self {
        let mut counts = Self::default();
        for wave in verified.program.waves() {
            let ids = wave.into_par_iter().with_min_len(Program::SHARE).map(RecordId::new);
            let found: Vec<_> = ids.map(|id| counts.of_record(verified, id)).collect();
            for (outline, bits, as_base) in found {
                counts.outlines.push(outline);
                counts.bits.push(bits);
                counts.as_base.push(as_base);
            }
        }
        counts
    }

    fn of_record(&self, verified: &Verified, id: RecordId) -> (Outline, Bits, Used) {
        let (record, size) = (&verified.program[id], verified.size(id) * 8);
        let subobjects = subobjects(verified, &self.outlines, id);
        let mut outline = Outline::default();
        for base in &record.declaration.bases {
            let inherited = base.class.record().map(|class| self.outlines[class.index()]);
            outline.has_unknown_base |= inherited.is_none_or(|base| base.has_unknown_base);
            outline.has_virtual_bases |=
                base.is_virtual || inherited.is_some_and(|base| base.has_virtual_bases);
        }

        outline.is_open_ended = record.observed.is_regrouped
            && subobjects.iter().any(|subobject| subobject.size.is_none());

        let mut bits = Bits::default();
        let end = subobjects.iter().filter_map(Subobject::end).max().unwrap_or(0).min(size);
        let direct = subobjects.iter().filter(|subobject| !subobject.is_virtual());
        let data_end = direct.clone().filter_map(Subobject::end).max().unwrap_or(0).min(size);
        if record.variants.is_some() {
            bits = self.of_enum(verified, &subobjects, end);
        } else if record.declaration.is_union {
            bits = self.of_union(&subobjects);
        } else {
            direct.for_each(|subobject| self.count(verified, id, subobject, &mut bits));
        }
        let as_base = Used::of(&bits);
        for subobject in subobjects.iter().filter(|subobject| subobject.is_virtual()) {
            self.count(verified, id, subobject, &mut bits);
        }
        if record.variants.is_none() {
            let mut taken: Vec<_> = subobjects.iter().filter_map(Subobject::range).collect();
            bits.own_padding = uncovered(&mut taken, end);
        }
        match tail_owner(verified, &outline, id, &subobjects, size - end) {
            Tail::FlexibleArray => bits.data += size - end,
            Tail::Unknown => bits.unknown += size - end,
            Tail::Padding => bits.own_padding += size - end,
        }
        if has_lost_members(verified, id) {
            bits.unknown += std::mem::take(&mut bits.own_padding);
        }
        trim_to(&mut bits, size);

        outline.base_bits = match verified.explained(id) {
            Some(layout) => layout.base_extent() * 8,
            None => data_end.next_multiple_of(8),
        };
        (outline, bits, as_base)
    }

    fn count(&self, verified: &Verified, owner: RecordId, subobject: &Subobject, bits: &mut Bits) {
        let all = subobject.taken;
        let inside = match (subobject.kind, subobject.class) {
            _ if subobject.size.is_none() => Used { unknown: all, ..Used::default() },
            (SubobjectKind::Member(_), None) => Used { data: all, ..Used::default() },
            (SubobjectKind::Member(member), Some(class)) => {
                let count = verified.program[owner].declaration.fields[member].ty.extent.count();
                Used::of(&self.bits[class.index()]).times(count)
            }
            (_, Some(class)) => self.as_base[class.index()],
            (_, None) => Used { hidden: all, ..Used::default() },
        };
        let inside = inside.within(all);
        bits.data += inside.data;
        bits.hidden += inside.hidden;
        bits.unknown += inside.unknown;
        let padding = all - inside.data - inside.hidden - inside.unknown;
        match subobject.kind {
            SubobjectKind::Member(_) => bits.nested_padding += padding,
            _ => bits.inherited_padding += padding,
        }
    }

    fn of_union(&self, subobjects: &[Subobject]) -> Bits {
        let largest = |is_known: bool| {
            let subobjects =
                subobjects.iter().filter(|subobject| subobject.size.is_some() == is_known);
            subobjects.map(|subobject| subobject.taken).max().unwrap_or(0)
        };
        let data = largest(true);
        Bits { data, unknown: largest(false).saturating_sub(data), ..Bits::default() }
    }

    /// A bit is padding only if neither the tag nor any variant uses it. A niche counts as data.
    fn of_enum(&self, verified: &Verified, own: &[Subobject], end: u64) -> Bits {
        let (tags, variants): (Vec<&Subobject>, Vec<_>) =
            own.iter().partition(|subobject| subobject.kind == SubobjectKind::Tag);
        let mut used = Vec::new();
        for variant in variants {
            let Some((class, origin)) = variant.class.zip(variant.start) else {
                used.extend(variant.range());
                continue;
            };
            let fields = subobjects(verified, &self.outlines, class);
            let shifted = |bits: Range<u64>| {
                origin.saturating_add(bits.start)..origin.saturating_add(bits.end)
            };
            used.extend(fields.iter().filter_map(Subobject::range).map(shifted));
        }
        let without_data = uncovered(&mut used, end);
        used.extend(tags.into_iter().filter_map(Subobject::range));
        let own_padding = uncovered(&mut used, end);
        let (data, hidden) = (end - without_data, without_data - own_padding);
        Bits { data, hidden, own_padding, ..Bits::default() }
    }
}

/// Whether a future, or a state of one, holds a local that the debug info leaves out. Any of its
/// gaps may be that local.
pub fn has_lost_members(verified: &Verified, id: RecordId) -> bool {
    let program = &verified.program;
    let mut states =
        program[id].closure.into_iter().flat_map(|_| program[id].declaration.dependencies());
    program[id].observed.has_lost_members
        || states.any(|state| program[state].observed.has_lost_members)
}

/// How many of the first `end` bits lie in none of the ranges.
fn uncovered(ranges: &mut [Range<u64>], end: u64) -> u64 {
    ranges.sort_unstable_by_key(|range| range.start);
    let (mut free, mut reached) = (0, 0);
    for range in ranges.iter() {
        free += range.start.min(end).saturating_sub(reached);
        reached = reached.max(range.end);
    }
    free + end.saturating_sub(reached)
}

/// Damaged debug info can claim more than fits. Nothing is ever added here, so that a bit which
/// no count covers shows in the sum.
fn trim_to(bits: &mut Bits, mut room: u64) {
    let Bits { hidden, data, unknown, inherited_padding, nested_padding, own_padding } = bits;
    for count in [hidden, data, unknown, inherited_padding, nested_padding, own_padding] {
        *count = room.min(*count);
        room -= *count;
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Tail {
    Padding,
    FlexibleArray,
    /// Virtual bases whose place is not known lie in it, or may.
    Unknown,
}

/// What the `gap` bits after a record's last part are.
pub fn tail_owner(
    verified: &Verified,
    outline: &Outline,
    id: RecordId,
    subobjects: &[Subobject],
    gap: u64,
) -> Tail {
    let declaration = &verified.program[id].declaration;
    let last =
        declaration.fields.last().filter(|_| !declaration.is_union && !outline.has_virtual_bases);
    if last.is_some_and(|field| matches!(field.ty.extent, Extent::Flexible | Extent::Array(0))) {
        return Tail::FlexibleArray;
    }
    let could_hold_a_base =
        outline.has_unknown_base && gap >= u64::from(verified.target.pointer) * 8;
    if could_hold_a_base || subobjects.iter().any(|subobject| subobject.start.is_none()) {
        Tail::Unknown
    } else {
        Tail::Padding
    }
}
