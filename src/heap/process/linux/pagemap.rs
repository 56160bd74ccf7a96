//! Finds the pages of a mapping that have been written, so that no other page is read.

use std::fs::File;
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::os::unix::fs::FileExt;

use nix::libc;

use super::procfs::{self, Mapping};
use crate::heap::process::snapshot::words;
use crate::heap::ranges::Ranges;

/// Before Linux 6.7, every page's entry must be read. That takes too long for a larger mapping,
/// such as a sanitiser's shadow.
const MAX_LISTED_BYTES: u64 = 256 << 30;
const PAGES_AT_ONCE: u64 = 1 << 16;

pub struct Pagemap(Option<File>);

impl Pagemap {
    pub fn open(thread: i32) -> Self {
        Self(File::open(format!("/proc/{thread}/pagemap")).ok())
    }

    /// None if the mapping is too large to search.
    pub fn written(&self, mapping: &Mapping) -> Option<Ranges> {
        let (addresses, has_swap) = (mapping.addresses.clone(), mapping.swapped_bytes > 0);
        let size = addresses.end - addresses.start;
        if mapping.anonymous_bytes + mapping.swapped_bytes == size {
            return Some(addresses.into());
        }
        let listed = || self.list(addresses.clone(), has_swap).unwrap_or(addresses.clone().into());
        self.scan(addresses.clone(), has_swap).or_else(|| (size <= MAX_LISTED_BYTES).then(listed))
    }

    /// `PAGEMAP_SCAN` steps over page tables that do not exist.
    fn scan(&self, addresses: Range<u64>, has_swap: bool) -> Option<Ranges> {
        const PAGEMAP_SCAN: u32 = 0xc060_6610;
        const IS_PRESENT: u64 = 1 << 3;
        const IS_SWAPPED: u64 = 1 << 4;
        const IS_SHARED_ZERO_PAGE: u64 = 1 << 5;
        #[repr(C)]
        #[derive(Default)]
        struct Request {
            size: u64,
            flags: u64,
            start: u64,
            end: u64,
            walk_end: u64,
            runs: u64,
            most_runs: u64,
            most_pages: u64,
            inverted: u64,
            required: u64,
            any_of: u64,
            returned: u64,
        }
        // Each run is a start, an end and a word of categories.
        let (mut runs, mut found) = ([[0u64; 3]; 256], Vec::new());
        let mut request = Request {
            size: size_of::<Request>() as u64,
            start: addresses.start,
            end: addresses.end,
            runs: runs.as_mut_ptr().expose_provenance() as u64,
            most_runs: runs.len() as u64,
            inverted: IS_SHARED_ZERO_PAGE,
            required: IS_SHARED_ZERO_PAGE,
            any_of: IS_PRESENT | if has_swap { IS_SWAPPED } else { 0 },
            ..Request::default()
        };
        while request.start < request.end {
            let file = self.0.as_ref()?.as_raw_fd();
            // SAFETY: the kernel writes to `request`, and at most `most_runs` entries to `runs`.
            let count = unsafe { libc::ioctl(file, PAGEMAP_SCAN as _, &raw mut request) };
            let filled = runs.get(..usize::try_from(count).ok()?)?;
            found.extend(filled.iter().map(|&[start, end, _]| start..end));
            request.start = Some(request.walk_end).filter(|&end| end > request.start)?;
        }
        Some(found.into_iter().collect())
    }

    fn list(&self, addresses: Range<u64>, has_swap: bool) -> Option<Ranges> {
        const IS_PRESENT: u64 = 1 << 63;
        const IS_SWAPPED: u64 = 1 << 62;
        let wanted = IS_PRESENT | if has_swap { IS_SWAPPED } else { 0 };
        let page = procfs::page_bytes();
        let (pages, mut found) = (addresses.start / page..addresses.end / page, Vec::new());
        for first in pages.clone().step_by(PAGES_AT_ONCE as usize) {
            let mut entries = vec![0; PAGES_AT_ONCE.min(pages.end - first) as usize * 8];
            self.0.as_ref()?.read_exact_at(&mut entries, first * 8).ok()?;
            let written = (first..).zip(words(&entries)).filter(|(_, entry)| entry & wanted != 0);
            found.extend(written.map(|(number, _)| number * page..(number + 1) * page));
        }
        Some(found.into_iter().collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_ways_find_just_the_pages_that_were_written() {
        let page = procfs::page_bytes();
        let mut map = memmap2::MmapMut::map_anon(64 * page as usize).unwrap();
        map.advise(memmap2::Advice::NoHugePage).ok();
        [3, 4, 40].into_iter().for_each(|number| map[number * page as usize] = 1);
        let at = |number| map.as_ptr().addr() as u64 + number * page;
        let wanted = Ranges::from_iter([at(3)..at(5), at(40)..at(41)]);
        let pagemap = Pagemap::open(std::process::id() as i32);
        assert_eq!(pagemap.list(at(0)..at(64), false), Some(wanted.clone()));
        let mut mapping = Mapping::default();
        mapping.addresses = at(0)..at(64);
        assert_eq!(pagemap.written(&mapping), Some(wanted));
    }
}
