//! Decodes CodeView type records, which a PDB and a COFF object hold in the same form.

use super::{Fault, Result};
use crate::model::RecordKind;

/// Lower indices are built-in types.
pub const FIRST_INDEX: u32 = 0x1000;

pub struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    pub fn take(&mut self, count: usize) -> Result<&'a [u8]> {
        self.0.split_off(..count).ok_or(Fault::Truncated)
    }

    fn unsigned(&mut self, bytes: usize) -> Result<u64> {
        Ok(self.take(bytes)?.iter().rfold(0, |value, &byte| value << 8 | u64::from(byte)))
    }

    pub fn u16(&mut self) -> Result<u16> {
        Ok(self.unsigned(2)? as u16)
    }

    pub fn u32(&mut self) -> Result<u32> {
        Ok(self.unsigned(4)? as u32)
    }

    pub fn skip(&mut self, count: usize) -> Result<&mut Self> {
        self.take(count)?;
        Ok(self)
    }

    /// A small value, or the kind of a larger one that follows.
    pub fn numeric(&mut self) -> Result<u64> {
        match self.u16()? {
            small @ ..0x8000 => Ok(small.into()),
            0x8000 => self.unsigned(1),
            0x8001 | 0x8002 => self.unsigned(2),
            0x8003 | 0x8004 => self.unsigned(4),
            0x8009 | 0x800a => self.unsigned(8),
            _ => Err(Fault::BadValue),
        }
    }

    pub fn name(&mut self) -> Result<&'a [u8]> {
        let name = self.take(memchr::memchr(0, self.0).ok_or(Fault::Truncated)?)?;
        self.take(1)?;
        Ok(name)
    }

    /// The next record that starts with its length, without that length.
    pub fn record(&mut self) -> Option<&'a [u8]> {
        let length = self.u16().ok()?;
        self.take(length.into()).ok()
    }
}

#[derive(Clone, Copy)]
pub struct Class<'a> {
    pub kind: RecordKind,
    properties: u32,
    pub fields: u32,
    pub size: u64,
    pub name: &'a [u8],
    /// The mangled name. Empty where there is none.
    pub unique: &'a [u8],
}

impl<'a> Class<'a> {
    pub fn is_forward(&self) -> bool {
        self.properties & 0x80 != 0
    }

    /// MSVC's own vector types, which it declares with an alignment that the PDB drops.
    pub fn is_intrinsic(&self) -> bool {
        self.properties & 0x2000 != 0
    }

    /// What its forward references call it.
    pub fn key(&self) -> &'a [u8] {
        if self.unique.is_empty() { self.name } else { self.unique }
    }

    pub fn is_unnamed(&self) -> bool {
        let start = memchr::memrchr(b':', self.name).map_or(0, |at| at + 1);
        let last = &self.name[start..];
        let is_marker = [&b"<unnamed-"[..], b"<anonymous-"].iter().any(|it| last.starts_with(it));
        last.is_empty()
            || last == b"__unnamed"
            || (is_marker && memchr::memchr(b'>', last) == Some(last.len() - 1))
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum PointerMode {
    Plain,
    Reference,
    RvalueReference,
    DataMember,
    FunctionMember,
}

#[derive(Clone, Copy)]
pub enum Leaf<'a> {
    BuiltIn(u32),
    Modifier {
        inner: u32,
        is_const: bool,
        is_volatile: bool,
    },
    /// `class` and `representation` are those of a pointer to a member.
    Pointer {
        pointee: u32,
        mode: PointerMode,
        size: u32,
        is_const: bool,
        class: u32,
        representation: u16,
    },
    Function {
        result: u32,
        this: u32,
        arguments: u32,
    },
    BitField {
        inner: u32,
        width: u8,
        position: u8,
    },
    Array {
        element: u32,
        bytes: u64,
    },
    Class(Class<'a>),
    Enum {
        underlying: u32,
        name: &'a [u8],
    },
    Alias {
        inner: u32,
        name: &'a [u8],
    },
    Other,
}

/// The records of one stream, by index.
pub struct Table<'a> {
    records: Vec<&'a [u8]>,
    /// Bytes at the end that form no record.
    pub unread: usize,
}

impl<'a> Table<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        let (mut reader, mut records, mut unread) = (Reader(bytes), Vec::new(), bytes.len());
        while let Some(record) = reader.record().filter(|record| record.len() >= 2) {
            records.push(record);
            unread = reader.0.len();
        }
        Self { records, unread }
    }

    pub fn indices(&self) -> std::ops::Range<u32> {
        FIRST_INDEX..FIRST_INDEX + self.records.len() as u32
    }

    /// A record's kind, and the rest of it.
    pub fn raw(&self, index: u32) -> Result<(u16, Reader<'a>)> {
        let record = self.records.get(index.wrapping_sub(FIRST_INDEX) as usize);
        let mut reader = Reader(record.ok_or(Fault::BadReference)?);
        Ok((reader.u16()?, reader))
    }

    /// The rest of a record that must be of this kind.
    pub fn expect(&self, index: u32, kind: u16) -> Result<Reader<'a>> {
        self.raw(index)
            .and_then(|it| if it.0 == kind { Ok(it.1) } else { Err(Fault::BadReference) })
    }

    pub fn is_class(&self, index: u32) -> bool {
        matches!(self.raw(index), Ok((0x1504..=0x1506 | 0x1519 | 0x1608..=0x160b, _)))
    }

    pub fn leaf(&self, index: u32) -> Result<Leaf<'a>> {
        if index < FIRST_INDEX {
            return Ok(Leaf::BuiltIn(index));
        }
        let (kind, mut reader) = self.raw(index)?;
        Ok(match kind {
            0x1001 => {
                let (inner, flags) = (reader.u32()?, reader.u16()?);
                Leaf::Modifier { inner, is_const: flags & 1 != 0, is_volatile: flags & 2 != 0 }
            }
            0x1002 => pointer(reader)?,
            0x1008 => {
                Leaf::Function { result: reader.u32()?, this: 0, arguments: reader.skip(4)?.u32()? }
            }
            0x1009 => Leaf::Function {
                result: reader.u32()?,
                this: reader.skip(4)?.u32()?,
                arguments: reader.skip(4)?.u32()?,
            },
            0x1205 => Leaf::BitField {
                inner: reader.u32()?,
                width: reader.take(1)?[0],
                position: reader.take(1)?[0],
            },
            0x1503 => Leaf::Array { element: reader.u32()?, bytes: reader.skip(4)?.numeric()? },
            0x1507 => {
                Leaf::Enum { underlying: reader.skip(4)?.u32()?, name: reader.skip(4)?.name()? }
            }
            0x150a => Leaf::Alias { inner: reader.u32()?, name: reader.name()? },
            _ if self.is_class(index) => Leaf::Class(class(kind, reader)?),
            _ => Leaf::Other,
        })
    }

    pub fn arguments(&self, list: u32) -> Result<impl Iterator<Item = u32> + use<'a>> {
        let mut reader = self.expect(list, 0x1201)?;
        let count = reader.u32()?;
        Ok((0..count).map_while(move |_| reader.u32().ok()))
    }
}

fn pointer(mut reader: Reader) -> Result<Leaf> {
    let (pointee, attributes) = (reader.u32()?, reader.u32()?);
    let mode = match attributes >> 5 & 7 {
        1 => PointerMode::Reference,
        2 => PointerMode::DataMember,
        3 => PointerMode::FunctionMember,
        4 => PointerMode::RvalueReference,
        _ => PointerMode::Plain,
    };
    let (class, representation) = match mode {
        PointerMode::DataMember | PointerMode::FunctionMember => (reader.u32()?, reader.u16()?),
        _ => (0, 0),
    };
    Ok(Leaf::Pointer {
        pointee,
        mode,
        size: attributes >> 13 & 0x3f,
        is_const: attributes & 0x400 != 0,
        class,
        representation,
    })
}

/// Recent compilers write a second form, from 0x1608 on, with wider properties.
fn class(leaf: u16, mut reader: Reader) -> Result<Class> {
    let kind = match leaf {
        0x1504 | 0x1608 => RecordKind::Class,
        0x1506 | 0x160a => RecordKind::Union,
        _ => RecordKind::Struct,
    };
    let is_wide = leaf >= 0x1608;
    let properties = if is_wide { reader.u32()? } else { reader.skip(2)?.u16()?.into() };
    let fields = reader.u32()?;
    reader.skip(if kind == RecordKind::Union { 0 } else { 8 })?;
    if is_wide {
        reader.numeric()?;
    }
    let (size, name) = (reader.numeric()?, reader.name()?);
    let unique = if properties & 0x200 != 0 { reader.name()? } else { &[] };
    Ok(Class { kind, properties, fields, size, name, unique })
}
