//! Reads a snapshot by address.

use std::cell::Cell;
use std::ops::Range;
use std::sync::Mutex;

use super::snapshot::Snapshot;
use crate::model::runtime::{Machine, ReadMemory};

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
    /// Most reads are near the one before.
    last: Cell<usize>,
}

fn position_of(spans: &[Span], address: u64) -> Option<usize> {
    let position = spans.partition_point(|span| span.start <= address).checked_sub(1)?;
    spans[position].addresses().contains(&address).then_some(position)
}

impl<'a> Memory<'a> {
    pub fn new(snapshot: &'a Snapshot) -> Self {
        let mut mapped: Vec<&Range<u64>> =
            snapshot.files.iter().map(|file| &file.addresses).collect();
        mapped.sort_by_key(|addresses| addresses.start);
        let is_mapped = |address: u64| {
            let earlier = &mapped[..mapped.partition_point(|file| file.start <= address)];
            earlier.last().is_some_and(|file| address < file.end)
        };
        // No process has memory in the upper half, and so sums of addresses do not overflow.
        let kept = snapshot.segments.iter().filter(|segment| segment.start < 1 << 56);
        let mut spans: Vec<Span> = kept
            .map(|segment| Span {
                start: segment.start,
                bytes: &segment.bytes,
                is_writable: segment.is_writable,
                is_anonymous: !is_mapped(segment.start),
            })
            .collect();
        spans.sort_by_key(|span| span.start);
        spans.dedup_by(|later, earlier| later.start < earlier.addresses().end);
        let last = Cell::new(0);
        Self { machine: snapshot.machine, spans, fallback: Vec::new(), last }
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
        let near = self.spans.get(self.last.get()).and_then(|span| span.get(address, length));
        near.or_else(|| self.search(address, length))
    }

    fn search(&self, address: u64, length: u64) -> Option<&'a [u8]> {
        let Some(position) = position_of(&self.spans, address) else {
            return self.fallback[position_of(&self.fallback, address)?].get(address, length);
        };
        self.last.set(position);
        self.spans[position].get(address, length)
    }

    /// The word at `offset` bytes into an object, or zero where the snapshot has none.
    #[inline]
    pub fn field(&self, object: u64, offset: u64) -> u64 {
        self.word(object.wrapping_add(offset)).unwrap_or(0)
    }
}

impl ReadMemory for Memory<'_> {
    #[inline]
    fn bytes(&self, address: u64, length: u64) -> Option<&[u8]> {
        self.get(address, length)
    }
}

/// For the threads that read the debug info. They read little, so one lock serves them all.
impl ReadMemory for Mutex<Memory<'_>> {
    fn bytes(&self, address: u64, length: u64) -> Option<&[u8]> {
        self.lock().ok()?.get(address, length)
    }
}
