//! The hashes that tell types apart within one run. None is saved or printed.

use std::hash::BuildHasher;

#[inline(always)]
pub fn mix(state: u64, value: u64) -> u64 {
    let product = u128::from(state ^ value ^ 0x243f_6a88_85a3_08d3) * 0x9e37_79b9_7f4a_7c15;
    ((product >> 64) as u64 ^ product as u64).wrapping_add(state.rotate_left(23))
}

pub fn hash_text(text: &[u8]) -> u64 {
    foldhash::quality::FixedState::default().hash_one(text)
}

/// Marks the bytes of a name that stand for themselves.
pub const SHORT_NAME: u64 = 1 << 63;

pub fn hash_inline_string(text: &[u8]) -> u64 {
    if text.len() >= 8 {
        return hash_text(text);
    }
    text.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)) | SHORT_NAME
}

/// Never zero, and it leaves the two low bits for telling string tables apart.
#[inline(always)]
pub fn hash_string_offset(offset: u64) -> u64 {
    offset * 4 + 4
}
