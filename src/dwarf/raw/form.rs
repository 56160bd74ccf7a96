//! Attribute forms: what each means, how wide it is, and how to read it.

use gimli::{DwForm, Encoding, constants as dw};

use super::bytes::Reader;
use crate::dwarf::fault::{Fault, Result};

/// `DW_FORM_LLVM_addrx_offset`, which gimli does not know.
const LLVM_ADDRX_OFFSET: DwForm = DwForm(0x2001);

/// What an attribute's number means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Constant,
    /// An offset in this unit.
    UnitRef,
    /// An offset in `.debug_info`.
    SectionRef,
    SupplementRef,
    SignatureRef,
    String,
    LineString,
    SupplementString,
    StringIndex,
    /// The number is the offset in this unit of a string, or of a block.
    InlineString,
    Block,
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Width {
    Bytes(u8),
    /// The value is in the abbreviation.
    Implicit,
    Sixteen,
    Unsigned,
    Signed,
    String,
    /// A block after its length, which takes this many bytes; zero for LEB128.
    Block(u8),
    /// A LEB128 number, then four bytes.
    IndexAndOffset,
    Indirect,
}

#[derive(Clone, Copy)]
pub struct Value {
    pub class: Class,
    /// A negative constant is in two's complement.
    pub number: u64,
    /// The length of a block.
    pub length: u32,
}

impl Width {
    /// None if it varies from one entry to the next.
    pub fn fixed_bytes(self) -> Option<u32> {
        match self {
            Self::Bytes(size) => Some(size.into()),
            Self::Sixteen => Some(16),
            Self::Implicit => Some(0),
            _ => None,
        }
    }
}

/// One attribute of an abbreviation.
#[derive(Clone, Copy)]
pub struct Spec {
    pub class: Class,
    pub width: Width,
    /// Bytes from the first attribute, unless one of varying width comes before it.
    pub at: Option<u16>,
    pub implicit: u64,
}

/// What a unit's header and its file say about how values are written.
#[derive(Clone, Copy)]
pub struct Forms {
    pub encoding: Encoding,
    pub is_big_endian: bool,
}

impl Forms {
    #[inline(always)]
    pub fn read(&self, spec: &Spec, reader: &mut Reader) -> Result<Value> {
        let number = match spec.width {
            Width::Bytes(size) => reader.fixed(size, self.is_big_endian)?,
            Width::Implicit => spec.implicit,
            Width::String => reader.at as u64,
            width => return self.read_varying(spec.class, width, reader),
        };
        Ok(Value { class: spec.class, number, length: 0 })
    }

    pub fn read_varying(&self, class: Class, width: Width, reader: &mut Reader) -> Result<Value> {
        let (start, mut length) = (reader.at as u64, 0);
        let number = match width {
            Width::Bytes(size) => reader.fixed(size, self.is_big_endian)?,
            Width::Implicit => 1,
            Width::Sixteen => {
                length = 16;
                reader.take(length).map(|_| start)?
            }
            Width::Unsigned => reader.unsigned()?,
            Width::Signed => reader.signed()? as u64,
            Width::String => reader.string().map(|_| start)?,
            Width::Block(prefix) => {
                length = if prefix == 0 {
                    reader.unsigned()?
                } else {
                    reader.fixed(prefix, self.is_big_endian)?
                };
                let start = reader.at as u64;
                reader.take(length).map(|_| start)?
            }
            Width::IndexAndOffset => {
                reader.unsigned().and_then(|_| reader.take(4)).map(|_| start)?
            }
            Width::Indirect => {
                return match classify(DwForm(reader.unsigned()? as u16), self.encoding)? {
                    (_, Width::Indirect) => Err(Fault::UnknownForm(dw::DW_FORM_indirect)),
                    (class, width) => self.read_varying(class, width, reader),
                };
            }
        };
        Ok(Value { class, number, length: length as u32 })
    }
}

#[inline(always)]
pub fn classify(form: DwForm, encoding: Encoding) -> Result<(Class, Width)> {
    let offset = Width::Bytes(encoding.format.word_size());
    let address = Width::Bytes(encoding.address_size.clamp(1, 8));
    Ok(match form {
        dw::DW_FORM_data1 | dw::DW_FORM_flag => (Class::Constant, Width::Bytes(1)),
        dw::DW_FORM_data2 => (Class::Constant, Width::Bytes(2)),
        dw::DW_FORM_data4 => (Class::Constant, Width::Bytes(4)),
        dw::DW_FORM_data8 => (Class::Constant, Width::Bytes(8)),
        dw::DW_FORM_udata => (Class::Constant, Width::Unsigned),
        dw::DW_FORM_sdata => (Class::Constant, Width::Signed),
        dw::DW_FORM_sec_offset => (Class::Constant, offset),
        dw::DW_FORM_implicit_const | dw::DW_FORM_flag_present => (Class::Constant, Width::Implicit),
        dw::DW_FORM_ref1 => (Class::UnitRef, Width::Bytes(1)),
        dw::DW_FORM_ref2 => (Class::UnitRef, Width::Bytes(2)),
        dw::DW_FORM_ref4 => (Class::UnitRef, Width::Bytes(4)),
        dw::DW_FORM_ref8 => (Class::UnitRef, Width::Bytes(8)),
        dw::DW_FORM_ref_udata => (Class::UnitRef, Width::Unsigned),
        dw::DW_FORM_ref_addr => {
            (Class::SectionRef, if encoding.version == 2 { address } else { offset })
        }
        dw::DW_FORM_GNU_ref_alt => (Class::SupplementRef, offset),
        dw::DW_FORM_ref_sup4 => (Class::SupplementRef, Width::Bytes(4)),
        dw::DW_FORM_ref_sup8 => (Class::SupplementRef, Width::Bytes(8)),
        dw::DW_FORM_ref_sig8 => (Class::SignatureRef, Width::Bytes(8)),
        dw::DW_FORM_string => (Class::InlineString, Width::String),
        dw::DW_FORM_strp => (Class::String, offset),
        dw::DW_FORM_line_strp => (Class::LineString, offset),
        dw::DW_FORM_strp_sup | dw::DW_FORM_GNU_strp_alt => (Class::SupplementString, offset),
        dw::DW_FORM_strx | dw::DW_FORM_GNU_str_index => (Class::StringIndex, Width::Unsigned),
        dw::DW_FORM_strx1 => (Class::StringIndex, Width::Bytes(1)),
        dw::DW_FORM_strx2 => (Class::StringIndex, Width::Bytes(2)),
        dw::DW_FORM_strx3 => (Class::StringIndex, Width::Bytes(3)),
        dw::DW_FORM_strx4 => (Class::StringIndex, Width::Bytes(4)),
        dw::DW_FORM_block | dw::DW_FORM_exprloc => (Class::Block, Width::Block(0)),
        dw::DW_FORM_block1 => (Class::Block, Width::Block(1)),
        dw::DW_FORM_block2 => (Class::Block, Width::Block(2)),
        dw::DW_FORM_block4 => (Class::Block, Width::Block(4)),
        dw::DW_FORM_addr => (Class::Other, address),
        dw::DW_FORM_addrx1 => (Class::Other, Width::Bytes(1)),
        dw::DW_FORM_addrx2 => (Class::Other, Width::Bytes(2)),
        dw::DW_FORM_addrx3 => (Class::Other, Width::Bytes(3)),
        dw::DW_FORM_addrx4 => (Class::Other, Width::Bytes(4)),
        dw::DW_FORM_addrx
        | dw::DW_FORM_GNU_addr_index
        | dw::DW_FORM_loclistx
        | dw::DW_FORM_rnglistx => (Class::Other, Width::Unsigned),
        dw::DW_FORM_data16 => (Class::Block, Width::Sixteen),
        LLVM_ADDRX_OFFSET => (Class::Other, Width::IndexAndOffset),
        dw::DW_FORM_indirect => (Class::Other, Width::Indirect),
        _ => return Err(Fault::UnknownForm(form)),
    })
}
