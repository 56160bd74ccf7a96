//! A short cut for the plain data member, which is half of all entries in a large binary.

use super::attr::Attr;
use super::bytes::Reader;
use super::form::{Class, Forms, Spec, Width};
use super::hash::mix;

/// Every slot, and the four bytes read there, lie within this many bytes.
const REACH: usize = 32;

/// A number that lies at a fixed place, or in the abbreviation.
#[derive(Clone, Copy, Default)]
struct Slot {
    at: u8,
    mask: u32,
    implicit: u32,
}

#[derive(Clone, Copy)]
enum NameForm {
    Offset,
    /// An index of this many bytes.
    Index(u8),
    Inline,
}

/// For a little-endian member whose name comes first. Places count from the end of the name.
#[derive(Clone, Copy)]
pub struct MemberShape {
    name: NameForm,
    /// Bytes after the name.
    length: u8,
    ty: Slot,
    location: Slot,
    access: Slot,
}

/// A unit's part of `.debug_str_offsets`.
#[derive(Clone, Copy)]
pub struct StringOffsets<'d> {
    pub section: &'d [u8],
    pub base: usize,
}

pub struct MemberSummary {
    /// Covers all that tells it from another member, apart from its type.
    pub hash: u64,
    pub type_offset: u32,
    /// Where the next entry starts.
    pub end: usize,
}

fn total_bytes(specs: &[Spec]) -> Option<u8> {
    specs.iter().map(|spec| spec.width.fixed_bytes()).sum::<Option<u32>>()?.try_into().ok()
}

impl Slot {
    /// For the last of `specs`.
    fn of(specs: &[Spec], class: Class) -> Option<Self> {
        let (spec, before) = specs.split_last()?;
        let at = total_bytes(before)?;
        if usize::from(at) >= REACH || spec.class != class {
            return None;
        }
        match spec.width {
            Width::Implicit => Some(Self { at, mask: 0, implicit: spec.implicit.try_into().ok()? }),
            Width::Bytes(size @ 1..=4) => {
                Some(Self { at, mask: u32::MAX >> (32 - 8 * size), implicit: 0 })
            }
            _ => None,
        }
    }
}

impl MemberShape {
    /// None where the short cut does not serve. `position` finds an attribute among `specs`.
    pub fn of(
        specs: &[Spec],
        position: impl Fn(Attr) -> Option<usize>,
        forms: Forms,
    ) -> Option<Self> {
        use Attr::{Alignment, BitOffset, BitSize, DataBitOffset, Declaration, External};
        let unusual = [Alignment, BitOffset, BitSize, DataBitOffset, Declaration, External];
        if forms.is_big_endian
            || forms.encoding.format.word_size() != 4
            || position(Attr::Name) != Some(0)
            || unusual.into_iter().any(|attr| position(attr).is_some())
        {
            return None;
        }
        let (name, rest) = specs.split_first()?;
        let name = match (name.class, name.width) {
            (Class::String, _) => NameForm::Offset,
            (Class::StringIndex, Width::Bytes(size)) => NameForm::Index(size),
            (Class::InlineString, _) => NameForm::Inline,
            _ => return None,
        };
        let constant = |attr| match position(attr) {
            Some(position) => Slot::of(&rest[..position], Class::Constant),
            None => Some(Slot::default()),
        };
        Some(Self {
            name,
            length: total_bytes(rest)?,
            ty: Slot::of(&rest[..position(Attr::Type)?], Class::UnitRef)?,
            location: constant(Attr::MemberLocation)?,
            access: constant(Attr::Access)?,
        })
    }

    /// None for a long inline name and near the unit's end, where the general reader takes over.
    #[inline(always)]
    pub fn read(&self, offsets: StringOffsets, mut reader: Reader) -> Option<MemberSummary> {
        let name = match self.name {
            NameForm::Offset => reader.fixed(4, false).ok()?,
            NameForm::Index(size) => {
                let at = offsets.base.wrapping_add(reader.fixed(size, false).ok()? as usize * 4);
                Reader::new(offsets.section, at).fixed(4, false).ok()?
            }
            NameForm::Inline => {
                // Finds the terminator among eight bytes at once.
                let word = reader.fixed(8, false).ok()?;
                let zeros =
                    word.wrapping_sub(0x0101_0101_0101_0101) & !word & 0x8080_8080_8080_8080;
                let length = Some(zeros.trailing_zeros() / 8).filter(|&length| length < 8)?;
                reader.at -= 7 - length as usize;
                word & !(u64::MAX << (8 * length)) | 1 << 63
            }
        };
        let bytes: &[u8; REACH + 3] = reader.data.get(reader.at..)?.first_chunk()?;
        let number = |slot: Slot| {
            let at = usize::from(slot.at) % REACH;
            u32::from_le_bytes([bytes[at], bytes[at + 1], bytes[at + 2], bytes[at + 3]]) & slot.mask
                | slot.implicit
        };
        let numbers = u64::from(number(self.access)) << 32 | u64::from(number(self.location));
        let hash = mix(name.wrapping_mul(0x9fb2_1c65_1e98_df25), numbers);
        let end = reader.at + usize::from(self.length);
        Some(MemberSummary { hash, type_offset: number(self.ty), end })
    }
}
