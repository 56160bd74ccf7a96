//! The record of an enum, and its values.

use super::built_in::built_in;
use super::class::is_placeholder;
use super::codeview::{self as cv, Properties};
use super::fault::{Fault, Result};
use super::reader::{Reader, narrowed, text};
use crate::model::{Enumeration, Enumerator};

#[derive(Clone, Copy)]
pub struct Enum<'a> {
    pub properties: Properties,
    /// clang writes `void` here in a forward reference.
    pub underlying: u32,
    /// The index of its list of values.
    pub fields: u32,
    pub name: &'a [u8],
    /// What its forward references call it.
    pub key: &'a [u8],
}

impl<'a> Enum<'a> {
    pub fn read(mut reader: Reader<'a>) -> Result<Self> {
        let properties = Properties::from_bits_retain(reader.skip(2)?.u16()?.into());
        let (underlying, fields, name) = (reader.u32()?, reader.u32()?, reader.name()?);
        let has_unique_name = properties.contains(Properties::HAS_UNIQUE_NAME);
        let key = if has_unique_name { reader.name()? } else { name };
        Ok(Self { properties, underlying, fields, name, key })
    }

    pub fn is_forward(&self) -> bool {
        self.properties.contains(Properties::FORWARD_REFERENCE)
    }

    /// Empty if it has none.
    pub fn tag(&self) -> String {
        if is_placeholder(self.name) { String::new() } else { text(self.name) }
    }

    /// `list` gives the contents of a field list.
    pub fn decode(&self, list: impl Fn(u32) -> Result<Reader<'a>>) -> Result<Enumeration> {
        let underlying = built_in(self.underlying);
        let (size, is_signed) = underlying.map_or((0, false), |ty| (ty.size, ty.is_signed()));
        let (mut enumerators, mut next) = (Vec::new(), self.fields);
        while next != 0 {
            let current = std::mem::take(&mut next);
            let mut reader = list(current)?;
            while let Some(&first) = reader.0.first() {
                if first >= cv::LF_PAD0 {
                    reader.take(1)?;
                } else if reader.u16()? == cv::LF_ENUMERATE {
                    // Compilers are careless with the sign, so the enum's own type decides it.
                    let value = narrowed(reader.skip(2)?.integer()?, size, is_signed);
                    enumerators.push(Enumerator { name: text(reader.name()?), value });
                } else {
                    // A list continues only in an earlier record, which rules out a loop.
                    next = reader.skip(2)?.u32()?;
                    if next >= current {
                        return Err(Fault::Cycle(next));
                    }
                }
            }
        }
        let name = self.tag();
        let has_tag = !name.is_empty();
        Ok(Enumeration { name, has_tag, size, is_signed, enumerators, ..Enumeration::default() })
    }
}
