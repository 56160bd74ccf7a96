//! A class's data members as its field list has them, with those of anonymous members among them.

use super::fault::{Result, bounded};
use super::fields::{self, Entry};
use super::regroup::Place;
use super::types::{Reduced, Types};
use crate::model::Access;

#[derive(Clone, Copy)]
pub struct FlatMember<'a> {
    pub name: &'a [u8],
    /// The index of its type.
    pub index: u32,
    pub access: Access,
    pub offset: u64,
    pub reduced: Reduced,
}

impl FlatMember<'_> {
    pub fn place(&self) -> Place {
        let (unit, Reduced { bytes, element_bytes, bits, .. }) = (self.offset * 8, self.reduced);
        let start = unit + bits.map_or(0, |bits| bits.position.into());
        let width = bits.map_or(bytes * 8, |bits| bits.width.into());
        let align = 8 << element_bytes.trailing_zeros().min(3);
        Place { unit, start, end: start + width, unit_end: unit + bytes * 8, align }
    }
}

/// Where an anonymous member's own type is recorded too, it stands for its flattened members.
pub fn members<'a>(types: &Types<'a>, entries: &[Entry<'a>]) -> Result<Vec<FlatMember<'a>>> {
    let mut members = listed(types, entries)?;
    for entry in entries {
        if let Entry::Nested(nested) = *entry {
            collapse(types, &mut members, nested);
        }
    }
    Ok(members)
}

fn listed<'a>(types: &Types<'a>, entries: &[Entry<'a>]) -> Result<Vec<FlatMember<'a>>> {
    let mut members = Vec::new();
    for entry in entries {
        if let Entry::Member { attributes, ty, offset, name } = *entry {
            let (offset, reduced) = (bounded(offset)?, types.reduce(ty)?);
            let is_unnamed_bit_field = name.is_empty() && reduced.bits.is_some();
            if !is_unnamed_bit_field {
                members.push(FlatMember {
                    name,
                    index: ty,
                    access: attributes.access(),
                    offset,
                    reduced,
                });
            }
        }
    }
    Ok(members)
}

/// Replaces the run of members that came from the unnamed class `nested`, if there is one.
/// If that class is damaged, decoding it reports so.
fn collapse<'a>(types: &Types<'a>, members: &mut Vec<FlatMember<'a>>, nested: u32) -> Option<()> {
    if !types.class(nested).ok()?.is_unnamed() {
        return None;
    }
    let (index, class) = types.definition(nested)?;
    let inner = listed(types, &fields::entries(types.table, class.fields).ok()?).ok()?;
    let first = inner.first().filter(|first| !first.name.is_empty())?;
    let start = members.iter().position(|member| member.name == first.name)?;
    let (run, origin) =
        (start..start + inner.len(), members[start].offset.checked_sub(first.offset)?);
    let is_copy = |(flat, own): (&FlatMember, &FlatMember)| {
        flat.name == own.name && flat.offset == origin + own.offset
    };
    let has_its_type =
        |member: &FlatMember| [Some(nested), Some(index)].contains(&member.reduced.class);
    if members.get(run.clone())?.iter().zip(&inner).all(is_copy)
        && !members.iter().any(has_its_type)
    {
        let (access, reduced) = (members[start].access, types.reduce(index).ok()?);
        members.splice(run, [FlatMember { name: b"", index, access, offset: origin, reduced }]);
    }
    Some(())
}
