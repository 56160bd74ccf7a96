//! Decodes CodeView type records, which a PDB and a COFF object hold in the same form.

use super::class::{self, Class};
use super::codeview::{self as cv, FIRST_INDEX, PointerAttributes, Qualifiers};
use super::enums::Enum;
use super::fault::{Fault, Result};
use super::reader::Reader;

#[derive(Clone, Copy, PartialEq)]
pub enum PointerMode {
    Plain,
    Reference,
    RvalueReference,
    DataMember,
    FunctionMember,
}

impl PointerMode {
    pub fn is_to_member(self) -> bool {
        matches!(self, Self::DataMember | Self::FunctionMember)
    }
}

#[derive(Clone, Copy)]
pub struct Pointer {
    pub pointee: u32,
    pub mode: PointerMode,
    /// Zero where the compiler left it out.
    pub size: u32,
    pub attributes: PointerAttributes,
    /// For a pointer to a member: its class, and the inheritance that it allows for.
    pub class: u32,
    pub representation: u16,
}

#[derive(Clone, Copy)]
pub enum Leaf<'a> {
    BuiltIn(u32),
    Modifier { inner: u32, qualifiers: Qualifiers },
    Pointer(Pointer),
    Function { result: u32, this: u32, convention: u8, arguments: u32 },
    BitField { inner: u32, width: u8, position: u8 },
    Array { element: u32, bytes: u64 },
    Class(Class<'a>),
    Enum(Enum<'a>),
    Alias { inner: u32, name: &'a [u8] },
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
        let mut reader = Reader(record.ok_or(Fault::NoSuchRecord(index))?);
        Ok((reader.u16()?, reader))
    }

    /// The rest of a record that must be of this kind.
    pub fn expect(&self, index: u32, wanted: u16) -> Result<Reader<'a>> {
        let (kind, reader) = self.raw(index)?;
        if kind == wanted { Ok(reader) } else { Err(Fault::WrongKind(index)) }
    }

    pub fn is_class(&self, index: u32) -> bool {
        self.raw(index).is_ok_and(|(kind, _)| class::kind_of(kind).is_some())
    }

    pub fn leaf(&self, index: u32) -> Result<Leaf<'a>> {
        if index < FIRST_INDEX {
            return Ok(Leaf::BuiltIn(index));
        }
        let (leaf, mut reader) = self.raw(index)?;
        Ok(match leaf {
            cv::LF_MODIFIER => Leaf::Modifier {
                inner: reader.u32()?,
                qualifiers: Qualifiers::from_bits_retain(reader.u16()?),
            },
            cv::LF_POINTER => Leaf::Pointer(Pointer::read(reader)?),
            cv::LF_PROCEDURE => Leaf::Function {
                result: reader.u32()?,
                this: 0,
                convention: reader.u8()?,
                arguments: reader.skip(3)?.u32()?,
            },
            cv::LF_MFUNCTION => Leaf::Function {
                result: reader.u32()?,
                this: reader.skip(4)?.u32()?,
                convention: reader.u8()?,
                arguments: reader.skip(3)?.u32()?,
            },
            cv::LF_BITFIELD => {
                Leaf::BitField { inner: reader.u32()?, width: reader.u8()?, position: reader.u8()? }
            }
            cv::LF_ARRAY => {
                Leaf::Array { element: reader.u32()?, bytes: reader.skip(4)?.numeric()? }
            }
            cv::LF_ENUM => Leaf::Enum(Enum::read(reader)?),
            cv::LF_ALIAS => Leaf::Alias { inner: reader.u32()?, name: reader.name()? },
            _ => match class::kind_of(leaf) {
                Some(kind) => Leaf::Class(Class::read(leaf, kind, reader)?),
                None => Leaf::Other,
            },
        })
    }

    pub fn arguments(&self, list: u32) -> Result<impl Iterator<Item = u32> + use<'a>> {
        let mut reader = self.expect(list, cv::LF_ARGLIST)?;
        let count = reader.u32()?;
        Ok((0..count).map_while(move |_| reader.u32().ok()))
    }
}

impl Pointer {
    fn read(mut reader: Reader) -> Result<Self> {
        let (pointee, attributes) =
            (reader.u32()?, PointerAttributes::from_bits_retain(reader.u32()?));
        let mode = match attributes.field(PointerAttributes::MODE) {
            cv::CV_PTR_MODE_LVREF => PointerMode::Reference,
            cv::CV_PTR_MODE_PMEM => PointerMode::DataMember,
            cv::CV_PTR_MODE_PMFUNC => PointerMode::FunctionMember,
            cv::CV_PTR_MODE_RVREF => PointerMode::RvalueReference,
            _ => PointerMode::Plain,
        };
        let (class, representation) =
            if mode.is_to_member() { (reader.u32()?, reader.u16()?) } else { (0, 0) };
        let size = attributes.field(PointerAttributes::SIZE);
        Ok(Self { pointee, mode, size, attributes, class, representation })
    }
}
