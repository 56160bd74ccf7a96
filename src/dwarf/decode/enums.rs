//! Decodes an enum's entry.

use gimli::{DwAte, constants as dw};

use super::decoder::Decoder;
use super::naming::{is_nameless, text};
use super::types::byte_size;
use crate::dwarf::fault::Result;
use crate::dwarf::index::Die;
use crate::dwarf::raw::Attr;
use crate::model::{Enumeration, Enumerator};

impl Decoder<'_> {
    pub fn enumeration(&mut self, die: Die) -> Result<Enumeration> {
        let has_tag = !is_nameless(die.name()?) || !is_nameless(die.declaration()?.name()?);
        let is_named = has_tag || die.node().namer != 0;
        let integer = die.stripped_type()?;
        let encoding = die.constant(Attr::Encoding).or_else(|| integer?.constant(Attr::Encoding));
        let is_signed = encoding.map(|encoding| {
            matches!(DwAte(encoding as u8), dw::DW_ATE_signed | dw::DW_ATE_signed_char)
        });
        let mut enumerators = Vec::new();
        die.for_each_child(|child| {
            if child.tag() == dw::DW_TAG_enumerator {
                // Strict DWARF 2 states no sign, but writes a negative value as one.
                let value = value(child, is_signed.unwrap_or(true))?;
                enumerators.push(Enumerator { name: text(child.name()?), value });
            }
            Ok(())
        })?;
        let size = match (byte_size(&die)?, integer) {
            (None, Some(integer)) => byte_size(&integer)?,
            (stated, _) => stated,
        };
        Ok(Enumeration {
            name: if is_named { self.namer.qualified(die)? } else { String::new() },
            has_tag,
            size: size.unwrap_or(0),
            is_signed: is_signed
                .unwrap_or_else(|| enumerators.iter().any(|enumerator| enumerator.value < 0)),
            is_scoped: die.flag(Attr::EnumClass),
            has_fixed_type: die.flag(Attr::EnumClass)
                || die.ty()?.is_some_and(|named| named.tag() == dw::DW_TAG_typedef),
            enumerators,
            source: self.files.source_of(die)?,
        })
    }
}

fn value(enumerator: Die, is_signed: bool) -> Result<i128> {
    if let Some(number) = enumerator.constant(Attr::ConstValue) {
        return Ok(if is_signed { (number as i64).into() } else { number.into() });
    }
    // A value of more than 64 bits is written out in the target's byte order.
    let bytes = enumerator.block(Attr::ConstValue).ok_or(enumerator.unstated())?.iter();
    let push = |value: i128, byte: &u8| value << 8 | i128::from(*byte);
    if enumerator.view.unit.file.is_big_endian {
        Ok(bytes.fold(0, push))
    } else {
        Ok(bytes.rev().fold(0, push))
    }
}
