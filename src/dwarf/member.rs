//! A short cut for the plain data member, which is half of all entries in a large binary.

use super::bytes::Reader;
use super::identity::mix;
use super::units::Unit;

/// A number that lies at a fixed place, or in the abbreviation.
#[derive(Clone, Copy, Default)]
pub struct Slot {
    pub at: u8,
    pub mask: u32,
    pub implicit: u32,
}

#[derive(Clone, Copy)]
pub enum NameForm {
    Offset,
    /// An index of this many bytes.
    Index(u8),
    Inline,
}

/// For a little-endian member whose name comes first. Places count from the end of the name.
#[derive(Clone, Copy)]
pub struct MemberPlan {
    pub name: NameForm,
    /// Bytes after the name.
    pub length: u8,
    pub ty: Slot,
    pub location: Slot,
    pub access: Slot,
}

/// Every slot, and the four bytes read there, lie within this many bytes.
pub const REACH: usize = 32;

impl MemberPlan {
    /// Gives a hash of all that tells it from another member but its type, its type's offset, and
    /// where the next entry starts.
    #[inline(always)]
    pub fn read(
        &self,
        unit: &Unit,
        string_offsets_base: usize,
        mut reader: Reader,
    ) -> Option<(u64, u32, usize)> {
        let name = match self.name {
            NameForm::Offset => reader.fixed(4, false).ok()?,
            NameForm::Index(size) => {
                let at =
                    string_offsets_base.wrapping_add(reader.fixed(size, false).ok()? as usize * 4);
                Reader::new(unit.string_offsets, at).fixed(4, false).ok()?
            }
            NameForm::Inline => {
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
        Some((hash, number(self.ty), reader.at + usize::from(self.length)))
    }
}
