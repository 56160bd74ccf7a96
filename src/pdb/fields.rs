//! Decodes a class's field list, through its continuations.

use super::leaf::{Reader, Table};
use super::{Fault, Result};
use crate::model::Access;

#[derive(Clone, Copy)]
pub struct Attributes(u16);

impl Attributes {
    pub fn access(self) -> Access {
        match self.0 & 3 {
            1 => Access::Private,
            2 => Access::Protected,
            _ => Access::Public,
        }
    }

    fn method_kind(self) -> u16 {
        self.0 >> 2 & 7
    }

    pub fn is_virtual(self) -> bool {
        matches!(self.method_kind(), 1 | 4..=6)
    }

    pub fn is_pure(self) -> bool {
        matches!(self.method_kind(), 5 | 6)
    }

    pub fn is_generated(self) -> bool {
        self.0 & 0x100 != 0
    }
}

#[derive(Clone, Copy)]
pub struct Method<'a> {
    pub attributes: Attributes,
    pub ty: u32,
    /// Bytes into the vftable, for a method that introduces a slot.
    pub slot_offset: Option<u32>,
    pub name: &'a [u8],
}

#[derive(Clone, Copy)]
pub enum Entry<'a> {
    Base {
        attributes: Attributes,
        class: u32,
        offset: u64,
    },
    VirtualBase {
        attributes: Attributes,
        class: u32,
        is_direct: bool,
        vbptr: u64,
        table_index: u64,
    },
    Vfptr,
    Member {
        attributes: Attributes,
        ty: u32,
        offset: u64,
        name: &'a [u8],
    },
    Method(Method<'a>),
    Nested(u32),
}

pub fn entries<'a>(table: &Table<'a>, list: u32) -> Result<Vec<Entry<'a>>> {
    let (mut entries, mut next) = (Vec::new(), list);
    // Each list is visited at most once unless the continuations form a loop.
    let mut seen = Vec::new();
    while next != 0 {
        if seen.contains(&next) {
            return Err(Fault::BadReference);
        }
        seen.push(next);
        let mut reader = table.expect(std::mem::take(&mut next), 0x1203)?;
        while let Some(&first) = reader.0.first() {
            if first >= 0xf0 {
                reader.take(1)?;
            } else if let Some(continuation) = read_entry(table, &mut reader, &mut entries)? {
                next = continuation;
            }
        }
    }
    Ok(entries)
}

/// Returns the list that continues this one, if the entry names it.
fn read_entry<'a>(
    table: &Table<'a>,
    reader: &mut Reader<'a>,
    entries: &mut Vec<Entry<'a>>,
) -> Result<Option<u32>> {
    let (kind, attributes, ty) = (reader.u16()?, Attributes(reader.u16()?), reader.u32()?);
    match kind {
        0x1400 | 0x151a => {
            entries.push(Entry::Base { attributes, class: ty, offset: reader.numeric()? })
        }
        0x1401 | 0x1402 => {
            let (vbptr, table_index) = (reader.skip(4)?.numeric()?, reader.numeric()?);
            entries.push(Entry::VirtualBase {
                attributes,
                class: ty,
                is_direct: kind == 0x1401,
                vbptr,
                table_index,
            });
        }
        0x1404 => return Ok(Some(ty)),
        0x1409 => entries.push(Entry::Vfptr),
        0x150d => entries.push(Entry::Member {
            attributes,
            ty,
            offset: reader.numeric()?,
            name: reader.name()?,
        }),
        0x150f => {
            let (name, mut overloads) = (reader.name()?, table.expect(ty, 0x1206)?);
            while overloads.0.len() >= 8 {
                let (attributes, ty) = (Attributes(overloads.u16()?), overloads.skip(2)?.u32()?);
                let slot_offset = slot_offset(attributes, &mut overloads)?;
                entries.push(Entry::Method(Method { attributes, ty, slot_offset, name }));
            }
        }
        0x1511 => {
            let slot_offset = slot_offset(attributes, reader)?;
            entries.push(Entry::Method(Method {
                attributes,
                ty,
                slot_offset,
                name: reader.name()?,
            }));
        }
        0x1510 | 0x1512 => entries.push(reader.name().map(|_| Entry::Nested(ty))?),
        // Static members and friends take no room.
        0x150c | 0x150e => _ = reader.name()?,
        0x140a => {}
        0x140c => _ = reader.u32()?,
        _ => return Err(Fault::UnknownEntry(kind)),
    }
    Ok(None)
}

fn slot_offset(attributes: Attributes, reader: &mut Reader) -> Result<Option<u32>> {
    matches!(attributes.method_kind(), 4 | 6).then(|| reader.u32()).transpose()
}
