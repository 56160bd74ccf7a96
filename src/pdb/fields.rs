//! Decodes a class's field list, through its continuations.

use super::codeview::{self as cv, Attributes};
use super::fault::{Fault, Result};
use super::leaf::Table;
use super::reader::Reader;
use crate::model::Access;

impl Attributes {
    pub fn access(self) -> Access {
        match self.field(Self::ACCESS) {
            cv::CV_PRIVATE => Access::Private,
            cv::CV_PROTECTED => Access::Protected,
            _ => Access::Public,
        }
    }

    fn introduces_slot(self) -> bool {
        matches!(self.field(Self::METHOD_KIND), cv::CV_MTINTRO | cv::CV_MTPUREINTRO)
    }

    pub fn is_virtual(self) -> bool {
        self.field(Self::METHOD_KIND) == cv::CV_MTVIRTUAL
            || self.introduces_slot()
            || self.is_pure()
    }

    pub fn is_pure(self) -> bool {
        matches!(self.field(Self::METHOD_KIND), cv::CV_MTPUREVIRT | cv::CV_MTPUREINTRO)
    }

    pub fn is_generated(self) -> bool {
        self.contains(Self::COMPILER_GENERATED)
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
    /// A static member takes no room in the object.
    Static,
}

pub fn entries<'a>(table: &Table<'a>, list: u32) -> Result<Vec<Entry<'a>>> {
    let (mut entries, mut next) = (Vec::new(), list);
    // Each list is visited at most once unless the continuations form a loop.
    let mut seen = Vec::new();
    while next != 0 {
        if seen.contains(&next) {
            return Err(Fault::Cycle(next));
        }
        seen.push(next);
        let mut reader = table.expect(std::mem::take(&mut next), cv::LF_FIELDLIST)?;
        while let Some(&first) = reader.0.first() {
            if first >= cv::LF_PAD0 {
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
    let (kind, attributes, ty) =
        (reader.u16()?, Attributes::from_bits_retain(reader.u16()?), reader.u32()?);
    match kind {
        cv::LF_BCLASS | cv::LF_BINTERFACE => {
            entries.push(Entry::Base { attributes, class: ty, offset: reader.numeric()? })
        }
        cv::LF_VBCLASS | cv::LF_IVBCLASS => {
            let (vbptr, table_index) = (reader.skip(4)?.numeric()?, reader.numeric()?);
            entries.push(Entry::VirtualBase {
                attributes,
                class: ty,
                is_direct: kind == cv::LF_VBCLASS,
                vbptr,
                table_index,
            });
        }
        cv::LF_INDEX => return Ok(Some(ty)),
        cv::LF_VFUNCTAB => entries.push(Entry::Vfptr),
        cv::LF_MEMBER => entries.push(Entry::Member {
            attributes,
            ty,
            offset: reader.numeric()?,
            name: reader.name()?,
        }),
        cv::LF_METHOD => {
            let (name, mut overloads) = (reader.name()?, table.expect(ty, cv::LF_METHODLIST)?);
            let first = entries.len();
            while overloads.0.len() >= 8 {
                let (attributes, ty) =
                    (Attributes::from_bits_retain(overloads.u16()?), overloads.skip(2)?.u32()?);
                let slot_offset = slot_offset(attributes, &mut overloads)?;
                entries.push(Entry::Method(Method { attributes, ty, slot_offset, name }));
            }
            // clang lists overloads as they are declared. MSVC lists them the other way round, and so
            // by rising slots.
            let slot = |entry: &Entry| {
                if let Entry::Method(method) = entry { method.slot_offset } else { None }
            };
            if entries[first..].iter().filter_map(slot).is_sorted() {
                entries[first..].reverse();
            }
        }
        cv::LF_ONEMETHOD => {
            let slot_offset = slot_offset(attributes, reader)?;
            entries.push(Entry::Method(Method {
                attributes,
                ty,
                slot_offset,
                name: reader.name()?,
            }));
        }
        cv::LF_NESTTYPE | cv::LF_NESTTYPEEX => {
            entries.push(reader.name().map(|_| Entry::Nested(ty))?)
        }
        cv::LF_STMEMBER => entries.push(reader.name().map(|_| Entry::Static)?),
        cv::LF_FRIENDFCN => _ = reader.name()?,
        cv::LF_FRIENDCLS => {}
        cv::LF_VFUNCOFF => _ = reader.u32()?,
        _ => return Err(Fault::UnknownEntry(kind)),
    }
    Ok(None)
}

fn slot_offset(attributes: Attributes, reader: &mut Reader) -> Result<Option<u32>> {
    if attributes.introduces_slot() { reader.u32().map(Some) } else { Ok(None) }
}
