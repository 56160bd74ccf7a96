//! Reads a snapshot by address.

use std::cell::Cell;
use std::ops::Range;

use super::snapshot::{Snapshot, words};
use crate::heap::ranges::Ranges;
use crate::model::runtime::{Machine, ReadMemory, Thread};

/// A function may keep its locals this far below the stack pointer.
const RED_ZONE: u64 = 128;
/// glibc puts a thread's own record at the top of its stack, and this covers it.
const THREAD_RECORD_BYTES: u64 = 4096;

thread_local! {
    /// The position of the span that this thread read last. Most reads are near the one before.
    static LAST: Cell<usize> = const { Cell::new(0) };
}

#[derive(Clone, Copy)]
pub struct Span<'a> {
    pub start: u64,
    pub bytes: &'a [u8],
    pub is_writable: bool,
    /// No file is mapped here.
    pub is_anonymous: bool,
}

impl<'a> Span<'a> {
    pub fn read_only(start: u64, bytes: &'a [u8]) -> Self {
        Self { start, bytes, is_writable: false, is_anonymous: false }
    }

    pub fn addresses(&self) -> Range<u64> {
        self.start..self.start.saturating_add(self.bytes.len() as u64)
    }

    fn get(&self, address: u64, length: u64) -> Option<&'a [u8]> {
        let offset = usize::try_from(address.checked_sub(self.start)?).ok()?;
        self.bytes.get(offset..)?.get(..usize::try_from(length).ok()?)
    }
}

#[derive(Clone)]
pub struct Memory<'a> {
    pub machine: Machine,
    /// Sorted by address.
    spans: Vec<Span<'a>>,
    /// Read only where `spans` has nothing, as for the code and constants that a core leaves out.
    fallback: Vec<Span<'a>>,
    /// The addresses that take memory and belong to no file.
    pub anonymous: Ranges,
}

fn position_of(spans: &[Span], address: u64) -> Option<usize> {
    let position = spans.partition_point(|span| span.start <= address).checked_sub(1)?;
    spans[position].addresses().contains(&address).then_some(position)
}

impl<'a> Memory<'a> {
    pub fn new(snapshot: &'a Snapshot) -> Self {
        let mapped: Ranges = snapshot.files.iter().map(|file| file.addresses.clone()).collect();
        // No process has memory in the upper half, and so sums of addresses do not overflow.
        let kept = snapshot.segments.iter().filter(|segment| segment.start < 1 << 56);
        let anonymous = kept.clone().filter(|segment| !mapped.contains(segment.start));
        let anonymous = anonymous.flat_map(|segment| segment.written.iter()).collect();
        let mut spans: Vec<Span> = kept
            .map(|segment| Span {
                start: segment.start,
                bytes: &segment.bytes,
                is_writable: segment.is_writable,
                is_anonymous: !mapped.contains(segment.start),
            })
            .collect();
        spans.sort_by_key(|span| span.start);
        spans.dedup_by(|later, earlier| later.start < earlier.addresses().end);
        Self { machine: snapshot.machine, spans, fallback: Vec::new(), anonymous }
    }

    pub fn with_fallback(mut self, spans: impl IntoIterator<Item = Span<'a>>) -> Self {
        self.fallback.extend(spans);
        self.fallback.sort_by_key(|span| span.start);
        self
    }

    pub fn spans(&self) -> &[Span<'a>] {
        &self.spans
    }

    /// What the snapshot itself holds around `address`.
    pub fn span(&self, address: u64) -> Option<&Span<'a>> {
        Some(&self.spans[position_of(&self.spans, address)?])
    }

    #[inline]
    pub fn get(&self, address: u64, length: u64) -> Option<&'a [u8]> {
        let near = self.spans.get(LAST.get()).and_then(|span| span.get(address, length));
        near.or_else(|| self.search(address, length))
    }

    fn search(&self, address: u64, length: u64) -> Option<&'a [u8]> {
        let Some(position) = position_of(&self.spans, address) else {
            return self.fallback[position_of(&self.fallback, address)?].get(address, length);
        };
        LAST.set(position);
        self.spans[position].get(address, length)
    }

    /// The word at `offset` bytes into an object, or zero where the snapshot has none.
    #[inline]
    pub fn field(&self, object: u64, offset: u64) -> u64 {
        self.word(object.wrapping_add(offset)).unwrap_or(0)
    }

    /// As `field`, for an unsigned integer of `size` bytes.
    pub fn small_field(&self, object: u64, offset: u64, size: u64) -> u64 {
        self.integer(object.wrapping_add(offset), size).unwrap_or(0)
    }

    /// Each aligned word that the snapshot holds in `addresses`, with its address.
    pub fn words(&self, addresses: Range<u64>) -> impl Iterator<Item = (u64, u64)> + Clone {
        let Range { start, end } = addresses;
        let first = self.spans.partition_point(|span| span.addresses().end <= start);
        self.spans[first..].iter().take_while(move |span| span.start < end).flat_map(move |span| {
            let from = start.max(span.start).next_multiple_of(8);
            let length = end.min(span.addresses().end).saturating_sub(from);
            let found = words(span.get(from, length).unwrap_or_default()).enumerate();
            found.map(move |(position, word)| (from + 8 * position as u64, word))
        })
    }

    /// As `words`, but it steps over the pages of a large range that were never written.
    pub fn written_words(&self, addresses: Range<u64>) -> impl Iterator<Item = (u64, u64)> {
        let length = addresses.end.saturating_sub(addresses.start);
        let is_large =
            length > 1 << 20 && self.span(addresses.start).is_some_and(|span| span.is_anonymous);
        let near = self
            .get(addresses.start, length)
            .filter(|_| !is_large && addresses.start.is_multiple_of(8));
        // A module's data runs on from its file's pages into anonymous ones.
        let whole = (near.is_none() && !is_large).then(|| addresses.clone());
        let parts = is_large.then(|| self.anonymous.within(addresses.clone()));
        let far = parts.into_iter().flatten().chain(whole).flat_map(|part| self.words(part));
        (addresses.start..).step_by(8).zip(words(near.unwrap_or_default())).chain(far)
    }

    /// The unused and the used part. The kernel may have joined the stack to the mapping above it.
    pub fn stack_of(&self, thread: &Thread) -> Option<(Range<u64>, Range<u64>)> {
        let pointer = thread.registers[self.machine.stack_pointer()];
        let Range { start, mut end } = self.span(pointer)?.addresses();
        if (pointer..end).contains(&thread.thread_pointer) {
            end = end.min(thread.thread_pointer + THREAD_RECORD_BYTES);
        }
        let lowest = pointer.saturating_sub(RED_ZONE).max(start);
        Some((start..lowest, lowest..end))
    }
}

impl ReadMemory for Memory<'_> {
    #[inline]
    fn bytes(&self, address: u64, length: u64) -> Option<&[u8]> {
        self.get(address, length)
    }
}

#[cfg(test)]
impl Snapshot {
    /// One anonymous segment of `length` bytes, which is zeros but for the given words.
    pub fn of_words(start: u64, length: usize, words: &[(u64, u64)]) -> Self {
        let mut bytes = vec![0; length];
        for &(address, word) in words {
            bytes[(address - start) as usize..][..8].copy_from_slice(&word.to_le_bytes());
        }
        let segments = vec![super::snapshot::Segment::whole(start, bytes.into(), true)];
        Self { segments, ..Self::new("test".into(), Machine::X86_64) }
    }
}
