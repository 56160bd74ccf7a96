//! Copies the memory of a process that is stopped, on all cores.

use std::io::{self, IoSliceMut};
use std::ops::Range;

use foldhash::HashMap;
use memmap2::{Advice, MmapMut, MmapOptions};
use nix::errno::Errno;
use nix::sys::uio::{RemoteIoVec, process_vm_readv};
use nix::unistd::Pid;
use rayon::prelude::*;

use super::pagemap::Pagemap;
use super::procfs::{self, Mapping};
use crate::heap::process::snapshot::{Segment, Uncopied};
use crate::heap::ranges::Ranges;

/// Of a file that is only read, the first page is copied, for its build ID.
const HEADER_BYTES: u64 = 4096;
/// A larger file with written pages is data, and only its resident pages are copied.
const MAX_WHOLE_FILE_BYTES: u64 = 256 << 20;
/// A mapping is split at a larger gap, so that its copy does not take as much address space.
const MAX_GAP_BYTES: u64 = 16 << 30;
const HUGE_PAGE_BYTES: u64 = 2 << 20;
/// One thread copies this much at a time.
const SHARE_BYTES: usize = 4 << 20;

/// A part of a mapping that becomes a segment.
struct Part {
    addresses: Range<u64>,
    written: Ranges,
    is_writable: bool,
}

#[derive(Default)]
pub struct Copier {
    /// Zeroed memory that is resident already, by the address of the part that it is meant for.
    prepared: HashMap<u64, MmapMut>,
}

impl Copier {
    /// Takes the page faults of the copy while the process still runs. They cost more than copying.
    pub fn prepared_for(thread: i32) -> io::Result<Self> {
        let mut prepared = HashMap::default();
        for part in plan(thread, &procfs::mappings(thread)?).0 {
            // The mapping may grow before the process stops.
            let mut map = part.reserve(2 * (part.addresses.end - part.addresses.start))?;
            let touch = |(_, share): (u64, &mut [u8])| {
                share.chunks_mut(4096).for_each(|page| *std::hint::black_box(&mut page[0]) = 0);
            };
            part.shares(&mut map).into_par_iter().for_each(touch);
            prepared.insert(part.addresses.start, map);
        }
        Ok(Self { prepared })
    }

    pub fn copy(
        &mut self,
        thread: i32,
        mappings: &[Mapping],
    ) -> io::Result<(Vec<Segment>, Uncopied)> {
        let (parts, uncopied) = plan(thread, mappings);
        let map_for = |part: &Part| {
            let bytes = part.addresses.end - part.addresses.start;
            let prepared = self.prepared.remove(&part.addresses.start);
            prepared.filter(|map| map.len() as u64 >= bytes).map_or_else(|| part.reserve(bytes), Ok)
        };
        let mut maps: Vec<MmapMut> = parts.iter().map(map_for).collect::<io::Result<_>>()?;
        let shares = parts.iter().zip(&mut maps).flat_map(|(part, map)| part.shares(map));
        let shares: Vec<_> = shares.collect();
        let is_large =
            parts.iter().map(|part| part.written.bytes()).sum::<u64>() > SHARE_BYTES as u64;
        let read = |(address, share)| read(thread, address, share);
        // Waking the other threads takes longer than a small copy.
        if is_large {
            shares.into_par_iter().try_for_each(read)?;
        } else {
            shares.into_iter().try_for_each(read)?;
        }
        let segment = |(part, map): (Part, MmapMut)| {
            let Part { addresses: Range { start, end }, written, is_writable } = part;
            let whole = crate::input::Bytes::from(map);
            let bytes = whole.share(&whole[..(end - start) as usize]);
            Segment { start, bytes, written, is_writable }
        };
        Ok((parts.into_iter().zip(maps).map(segment).collect(), uncopied))
    }
}

/// Shared mappings are left alone, since reading a device's memory can have effects.
fn plan(thread: i32, mappings: &[Mapping]) -> (Vec<Part>, Uncopied) {
    let (pagemap, mut parts, mut uncopied) = (Pagemap::open(thread), vec![], Uncopied::default());
    for mapping in mappings {
        let Range { start, end } = mapping.addresses;
        let is_private = mapping.permissions.starts_with('r') && mapping.permissions.ends_with('p');
        let is_dirty = mapping.anonymous_bytes + mapping.swapped_bytes > 0;
        let is_writable = mapping.permissions.contains('w');
        let whole = |addresses: Range<u64>| Part {
            written: addresses.clone().into(),
            addresses,
            is_writable,
        };
        let known = parts.len();
        if is_private && is_dirty && mapping.is_file() && end - start <= MAX_WHOLE_FILE_BYTES {
            parts.push(whole(start..end));
        } else if is_private && is_dirty {
            let written = pagemap.written(mapping).unwrap_or_default();
            let around = written.iter().map(|run| {
                run.start.saturating_sub(MAX_GAP_BYTES).max(start)..end.min(run.end + MAX_GAP_BYTES)
            });
            for addresses in Ranges::from_iter(around).iter() {
                let written = written.within(addresses.clone()).collect();
                parts.push(Part { addresses, written, is_writable });
            }
        } else if is_private && mapping.is_file() && mapping.offset == 0 {
            parts.push(whole(start..start + HEADER_BYTES));
        } else if is_private && is_writable && !mapping.is_file() && end - start <= MAX_GAP_BYTES {
            // It reads as zeros, and a pointer into it is no wild one.
            parts.push(Part { written: Ranges::default(), ..whole(start..end) });
        }
        if mapping.is_file() {
            uncopied.written_file_bytes += mapping.anonymous_bytes;
            uncopied.file_bytes += mapping.resident_bytes.saturating_sub(mapping.anonymous_bytes);
        } else if parts.len() == known {
            uncopied.anonymous_bytes += mapping.resident_bytes;
        }
    }
    (parts, uncopied)
}

impl Part {
    /// Huge pages spare most page faults, and are asked for only where they will be filled.
    fn reserve(&self, bytes: u64) -> io::Result<MmapMut> {
        let map = MmapOptions::new().len(bytes as usize).no_reserve_swap().map_anon()?;
        for run in self.written.iter().filter(|run| run.end - run.start >= HUGE_PAGE_BYTES) {
            let (offset, length) = (run.start - self.addresses.start, run.end - run.start);
            let _ = map.advise_range(Advice::HugePage, offset as usize, length as usize);
        }
        Ok(map)
    }

    /// Cuts the written pages out of the part's copy, each piece with its address in the process.
    fn shares<'m>(&self, mut rest: &'m mut [u8]) -> Vec<(u64, &'m mut [u8])> {
        let (mut shares, mut position) = (Vec::new(), self.addresses.start);
        for run in self.written.iter() {
            let from_run = &mut std::mem::take(&mut rest)[(run.start - position) as usize..];
            let (pages, after) = from_run.split_at_mut((run.end - run.start) as usize);
            shares.extend((run.start..).step_by(SHARE_BYTES).zip(pages.chunks_mut(SHARE_BYTES)));
            (rest, position) = (after, run.end);
        }
        shares
    }
}

/// A page that cannot be read, such as a guard page or one past the end of a file, stays zero.
fn read(thread: i32, address: u64, share: &mut [u8]) -> io::Result<()> {
    let mut done = 0;
    while done < share.len() {
        let remote = RemoteIoVec { base: address as usize + done, len: share.len() - done };
        let local = &mut [IoSliceMut::new(&mut share[done..])];
        done += match process_vm_readv(Pid::from_raw(thread), local, &[remote]) {
            Ok(0) | Err(Errno::EFAULT) => procfs::page_bytes() as usize,
            Ok(bytes) => bytes,
            Err(error) => return Err(error.into()),
        };
    }
    Ok(())
}
