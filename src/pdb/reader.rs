//! Reads the numbers and names of which CodeView's records are made.

use super::codeview as cv;
use super::fault::{Fault, Result};

pub struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    pub fn take(&mut self, count: usize) -> Result<&'a [u8]> {
        self.0.split_off(..count).ok_or(Fault::Truncated)
    }

    fn unsigned(&mut self, bytes: usize) -> Result<u64> {
        Ok(self.take(bytes)?.iter().rfold(0, |value, &byte| value << 8 | u64::from(byte)))
    }

    pub fn u8(&mut self) -> Result<u8> {
        Ok(self.unsigned(1)? as u8)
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

    /// A size or an offset.
    pub fn numeric(&mut self) -> Result<u64> {
        match self.u16()? {
            small @ ..cv::LF_CHAR => Ok(small.into()),
            kind => self.unsigned(wide_number(kind)?.0),
        }
    }

    /// A value that may be negative.
    pub fn integer(&mut self) -> Result<i128> {
        let kind = self.u16()?;
        if kind < cv::LF_CHAR {
            return Ok(kind.into());
        }
        let (bytes, is_signed) = wide_number(kind)?;
        let bits = self.take(bytes)?.iter().rfold(0, |value, &byte| value << 8 | i128::from(byte));
        Ok(narrowed(bits, bytes as u32, is_signed))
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

/// The bytes of a number too large to stand for itself, and whether it has a sign.
fn wide_number(kind: u16) -> Result<(usize, bool)> {
    Ok(match kind {
        cv::LF_CHAR => (1, true),
        cv::LF_SHORT | cv::LF_USHORT => (2, kind == cv::LF_SHORT),
        cv::LF_LONG | cv::LF_ULONG => (4, kind == cv::LF_LONG),
        cv::LF_QUADWORD | cv::LF_UQUADWORD => (8, kind == cv::LF_QUADWORD),
        cv::LF_OCTWORD | cv::LF_UOCTWORD => (16, kind == cv::LF_OCTWORD),
        unknown => return Err(Fault::UnknownNumber(unknown)),
    })
}

/// What an integer of this size makes of `value`.
pub fn narrowed(value: i128, bytes: u32, is_signed: bool) -> i128 {
    let spare = 128 - 8 * bytes.clamp(1, 16);
    if is_signed { value << spare >> spare } else { ((value << spare) as u128 >> spare) as i128 }
}

/// A name as reports spell it.
pub fn text(name: &[u8]) -> String {
    let (text, _) = encoding_rs::UTF_8.decode_without_bom_handling(name);
    if !text.contains('`') {
        return text.into_owned();
    }
    text.replace("`anonymous namespace'", "(anonymous namespace)")
        .replace("`anonymous-namespace'", "(anonymous namespace)")
}
