//! The format of an entry: the encoded value, a head, the head's length, and the head's digest.
//!
//! The head has a digest for each block of the value. Its own digest also covers a seal, which
//! stands for the key and for padscan's build. No byte is decoded before it has been checked.

use std::io::{self, Write};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

use super::Key;
use crate::input::MappedFile;
use crate::input::disk::Observations;

const BLOCK_BYTES: usize = 1 << 18;

#[derive(Serialize, Deserialize)]
struct Head {
    observations: Observations,
    block_digests: Vec<u64>,
}

fn sealed_digest(head: &[u8], seal: Key) -> [u8; 16] {
    let mut state = Xxh3Default::new();
    state.update(&seal.0.to_le_bytes());
    state.update(head);
    state.digest128().to_le_bytes()
}

pub fn read<T: Deserialize<'static>>(file: MappedFile, seal: Key) -> Option<T> {
    let length = checked_length(&file.map, seal)?;
    // The value borrows from the map, and decodes its parts when they are used.
    let file: &'static MappedFile = Box::leak(Box::new(file));
    postcard::from_bytes(&file.map[..length]).ok()
}

/// The length of the value in an entry that is whole and up to date.
fn checked_length(bytes: &[u8], seal: Key) -> Option<usize> {
    let (bytes, digest) = bytes.split_last_chunk()?;
    let (bytes, head_length) = bytes.split_last_chunk()?;
    let head_length = usize::try_from(u64::from_le_bytes(*head_length)).ok()?;
    let (value, head) = bytes.split_at(bytes.len().checked_sub(head_length)?);
    if sealed_digest(head, seal) != *digest {
        return None;
    }
    let head: Head = postcard::from_bytes(head).ok()?;
    let digests = head.block_digests.par_iter().copied();
    let is_whole = || value.par_chunks(BLOCK_BYTES).map(xxh3_64).eq(digests);
    (head.observations.still_hold() && is_whole()).then_some(value.len())
}

/// Writes at most `room` bytes.
pub fn write(
    (file, room): (impl Write, u64),
    seal: Key,
    value: &impl Serialize,
    observations: Observations,
) -> io::Result<()> {
    let block = Vec::with_capacity(BLOCK_BYTES);
    let mut blocks = Blocks { file, room, block, digests: Vec::new() };
    postcard::to_io(value, &mut blocks).map_err(io::Error::other)?;
    blocks.end_block()?;
    let head = Head { observations, block_digests: std::mem::take(&mut blocks.digests) };
    let head = postcard::to_stdvec(&head).map_err(io::Error::other)?;
    let (length, digest) = (head.len() as u64, sealed_digest(&head, seal));
    blocks.block = [&head[..], &length.to_le_bytes(), &digest].concat();
    blocks.end_block()
}

/// Writes a block at a time, and keeps the digest of each.
struct Blocks<W> {
    file: W,
    room: u64,
    block: Vec<u8>,
    digests: Vec<u64>,
}

impl<W: Write> Blocks<W> {
    fn end_block(&mut self) -> io::Result<()> {
        let room = self.room.checked_sub(self.block.len() as u64);
        self.room = room.ok_or(io::ErrorKind::FileTooLarge)?;
        self.digests.push(xxh3_64(&self.block));
        self.file.write_all(&self.block)?;
        self.block.clear();
        Ok(())
    }
}

impl<W: Write> Write for Blocks<W> {
    #[inline]
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.block.len() == BLOCK_BYTES {
            self.end_block()?;
        }
        let count = bytes.len().min(BLOCK_BYTES - self.block.len());
        self.block.extend_from_slice(&bytes[..count]);
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn entry(length: usize, room: u64) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        write((&mut bytes, room), Key(1), &"x".repeat(length), Observations::default())?;
        Ok(bytes)
    }

    #[test]
    fn a_value_may_end_anywhere_in_a_block() {
        for length in BLOCK_BYTES - 5..BLOCK_BYTES {
            let found = checked_length(&entry(length, u64::MAX).unwrap(), Key(1)).unwrap();
            assert_eq!(found, length + 3);
        }
    }

    #[test]
    fn every_changed_bit_and_every_cut_is_noticed() {
        let whole = entry(40, u64::MAX).unwrap();
        assert!(checked_length(&whole, Key(1)).is_some());
        assert!(checked_length(&whole, Key(2)).is_none());
        for bit in 0..whole.len() * 8 {
            let mut changed = whole.clone();
            changed[bit / 8] ^= 1 << (bit % 8);
            for damaged in [&changed[..], &whole[..bit / 8], &whole[bit / 8 + 1..]] {
                assert!(checked_length(damaged, Key(1)).is_none(), "{bit}");
            }
        }
    }

    #[test]
    fn an_entry_takes_no_more_than_its_room() {
        let length = entry(40, u64::MAX).unwrap().len() as u64;
        assert!(entry(40, length).is_ok() && entry(40, length - 1).is_err());
    }
}
