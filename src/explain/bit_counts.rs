//! Accounts for every bit of every record. No array is expanded: each record is counted once.

use super::subobjects::{Outline, Subobject, SubobjectKind, subobjects};
use crate::model::{Extent, RecordId};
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

#[derive(Debug, Default)]
pub struct Accounts {
    pub outlines: Vec<Outline>,
    pub bits: Vec<Bits>,
    /// For the non-virtual part alone.
    as_base: Vec<Used>,
}

impl Accounts {
    pub fn new(verified: &Verified) -> Self {
        let mut accounts = Self::default();
        for id in verified.program.ids() {
            accounts.add(verified, id);
        }
        accounts
    }

    fn add(&mut self, verified: &Verified, id: RecordId) {
        let (record, size) = (&verified.program[id], verified.size(id) * 8);
        let subobjects = subobjects(verified, &self.outlines, id);
        let mut outline = Outline::default();
        for base in &record.declaration.bases {
            let inherited = base.class.record().map(|class| self.outlines[class.index()]);
            outline.has_unknown_base |= inherited.is_none_or(|it| it.has_unknown_base);
            outline.has_virtual_bases |=
                base.is_virtual || inherited.is_some_and(|it| it.has_virtual_bases);
        }

        let mut bits = Bits::default();
        let direct = subobjects.iter().filter(|subobject| !subobject.is_virtual());
        let data_end = direct.clone().filter_map(Subobject::end).max().unwrap_or(0).min(size);
        if record.variants.is_some() {
            bits = self.of_enum(verified, &subobjects, size);
        } else if record.declaration.is_union {
            bits = self.of_union(&subobjects);
        } else {
            direct.for_each(|subobject| self.count(verified, id, subobject, &mut bits));
        }
        self.as_base.push(Used::of(&bits));
        for subobject in subobjects.iter().filter(|subobject| subobject.is_virtual()) {
            self.count(verified, id, subobject, &mut bits);
        }
        let end = subobjects.iter().filter_map(Subobject::end).max().unwrap_or(0).min(size);
        match tail_owner(verified, &outline, id, &subobjects, size - end) {
            Tail::FlexibleArray => bits.data += size - end,
            Tail::Unknown => bits.unknown += size - end,
            Tail::Padding => {}
        }
        // Damaged debug info can claim more than fits.
        let used = Used::of(&bits).within(size);
        (bits.data, bits.hidden, bits.unknown) = (used.data, used.hidden, used.unknown);
        let mut rest = size - used.data - used.hidden - used.unknown;
        for padding in [&mut bits.inherited_padding, &mut bits.nested_padding] {
            *padding = (*padding).min(rest);
            rest -= *padding;
        }
        bits.own_padding = rest;

        outline.base_bits = match verified.explained(id) {
            Some(layout) => layout.base_extent() * 8,
            None => data_end.next_multiple_of(8),
        };
        self.outlines.push(outline);
        self.bits.push(bits);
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
    fn of_enum(&self, verified: &Verified, own: &[Subobject], size: u64) -> Bits {
        let range = |subobject: &Subobject, origin: u64| {
            Some((
                origin.saturating_add(subobject.start?).min(size),
                origin.saturating_add(subobject.end()?).min(size),
            ))
        };
        let mut ranges = Vec::new();
        for variant in own.iter().filter(|subobject| subobject.kind != SubobjectKind::Tag) {
            match variant.class {
                Some(class) => {
                    let fields = subobjects(verified, &self.outlines, class);
                    ranges.extend(fields.iter().filter_map(|it| range(it, variant.start?)));
                }
                None => ranges.extend(range(variant, 0)),
            }
        }
        let data = covered(&mut ranges);
        ranges.extend(
            own.iter().filter(|it| it.kind == SubobjectKind::Tag).filter_map(|it| range(it, 0)),
        );
        Bits { data, hidden: covered(&mut ranges) - data, ..Bits::default() }
    }
}

fn covered(ranges: &mut [(u64, u64)]) -> u64 {
    ranges.sort_unstable();
    let (mut total, mut reached) = (0, 0);
    for &(start, end) in ranges.iter() {
        total += end.saturating_sub(start.max(reached));
        reached = reached.max(end);
    }
    total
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
