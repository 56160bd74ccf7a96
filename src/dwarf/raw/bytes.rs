//! Reads numbers from a slice. Small and inlined, because every entry passes through it.

use crate::dwarf::fault::{Fault, Result};

#[derive(Clone, Copy)]
pub struct Reader<'d> {
    pub data: &'d [u8],
    pub at: usize,
}

impl<'d> Reader<'d> {
    pub fn new(data: &'d [u8], at: usize) -> Self {
        Self { data, at }
    }

    #[inline(always)]
    pub fn byte(&mut self) -> Result<u8> {
        let byte = *self.data.get(self.at).ok_or(Fault::Truncated)?;
        self.at += 1;
        Ok(byte)
    }

    #[inline(always)]
    pub fn take(&mut self, length: u64) -> Result<&'d [u8]> {
        let rest = self.data.get(self.at..).ok_or(Fault::Truncated)?;
        let taken = rest.get(..length as usize).ok_or(Fault::Truncated)?;
        self.at += taken.len();
        Ok(taken)
    }

    /// An unsigned number of one to eight bytes.
    #[inline(always)]
    pub fn fixed(&mut self, size: u8, is_big_endian: bool) -> Result<u64> {
        let unused = 64 - 8 * u32::from(size);
        let Some(&word) = self.data.get(self.at..).and_then(<[u8]>::first_chunk::<8>) else {
            return self.fixed_near_end(size, is_big_endian);
        };
        self.at += usize::from(size);
        let at_top = if is_big_endian {
            u64::from_be_bytes(word)
        } else {
            u64::from_le_bytes(word) << unused
        };
        Ok(at_top >> unused)
    }

    #[cold]
    fn fixed_near_end(&mut self, size: u8, is_big_endian: bool) -> Result<u64> {
        let bytes = self.take(size.into())?.iter();
        let push = |value: u64, byte: &u8| value << 8 | u64::from(*byte);
        Ok(if is_big_endian { bytes.fold(0, push) } else { bytes.rev().fold(0, push) })
    }

    #[inline(always)]
    pub fn unsigned(&mut self) -> Result<u64> {
        let first = self.byte()?;
        if first < 0x80 {
            Ok(first.into())
        } else {
            self.rest_of_leb(first).map(|(value, _)| value)
        }
    }

    pub fn signed(&mut self) -> Result<i64> {
        let first = self.byte()?;
        let (value, bits) = self.rest_of_leb(first)?;
        let unused = 64 - bits.min(64);
        Ok((value as i64) << unused >> unused)
    }

    /// The value of a LEB128 number, and how many bits it was written with.
    #[inline]
    fn rest_of_leb(&mut self, mut byte: u8) -> Result<(u64, u32)> {
        let (mut value, mut bits) = (u64::from(byte & 0x7f), 7u32);
        while byte >= 0x80 {
            byte = self.byte()?;
            value |= u64::from(byte & 0x7f).checked_shl(bits).unwrap_or(0);
            bits = bits.saturating_add(7);
        }
        Ok((value, bits))
    }

    #[inline]
    pub fn string(&mut self) -> Result<&'d [u8]> {
        let rest = self.data.get(self.at..).ok_or(Fault::NoString(self.at as u64))?;
        let length = memchr::memchr(0, rest).ok_or(Fault::Truncated)?;
        self.at += length + 1;
        Ok(&rest[..length])
    }

    /// Steps over a string that is probably a few bytes long.
    #[inline(always)]
    pub fn skip_short_string(&mut self) -> Result<()> {
        while self.byte()? != 0 {}
        Ok(())
    }
}
