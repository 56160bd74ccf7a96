//! What `/proc` tells about a process, and the copying of its memory.

use std::fs::{self, File};
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;

use memmap2::MmapOptions;

use super::snapshot::{FileMapping, Segment, words};

/// Of a file that is only read, the first page is copied, for its build ID.
const HEADER_BYTES: u64 = 4096;
/// A page's entry in `pagemap` has one of these bits if the page is in memory or in swap.
const HAS_CONTENT: u64 = 0b11 << 62;
/// Pages whose entries are read at once.
const PAGES_AT_ONCE: u64 = 1 << 16;

pub fn threads(pid: i32) -> io::Result<Vec<i32>> {
    let entries = fs::read_dir(format!("/proc/{pid}/task"))?;
    let mut threads: Vec<i32> =
        entries.filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok()).collect();
    threads.sort_unstable_by_key(|&thread| (thread != pid, thread));
    Ok(threads)
}

/// The process, and every process that descends from it.
pub fn family(pid: i32) -> Vec<i32> {
    let (mut family, mut next) = (vec![pid], 0);
    while let Some(&parent) = family.get(next) {
        for thread in threads(parent).unwrap_or_default() {
            let children = fs::read_to_string(format!("/proc/{parent}/task/{thread}/children"));
            family.extend(
                children.unwrap_or_default().split_whitespace().flat_map(str::parse::<i32>),
            );
        }
        next += 1;
    }
    family
}

/// The number and the first two arguments of the system call at which a thread has stopped.
pub fn system_call(thread: i32) -> Option<[u64; 3]> {
    let text = fs::read_to_string(format!("/proc/{thread}/syscall")).ok()?;
    let mut columns = text.split(' ');
    let number = columns.next()?.parse().ok()?;
    let mut argument = || u64::from_str_radix(columns.next()?.strip_prefix("0x")?, 16).ok();
    Some([number, argument()?, argument()?])
}

pub fn page_bytes() -> u64 {
    // SAFETY: it only returns a number.
    unsafe { nix::libc::sysconf(nix::libc::_SC_PAGESIZE) as u64 }
}

/// Pages that are resident and belong to no file.
pub fn anonymous_pages(pid: i32) -> Option<u64> {
    let text = fs::read_to_string(format!("/proc/{pid}/statm")).ok()?;
    let mut figures = text.split(' ').skip(1).map(str::parse::<u64>);
    let (resident, shared) = (figures.next()?.ok()?, figures.next()?.ok()?);
    resident.checked_sub(shared)
}

pub struct Mapping {
    addresses: Range<u64>,
    permissions: String,
    offset: u64,
    /// A path, a name in brackets such as `[heap]`, or nothing.
    name: String,
    /// Some of its pages hold what no file does.
    is_dirty: bool,
    page_bytes: u64,
}

pub fn mappings(thread: i32) -> io::Result<Vec<Mapping>> {
    let text = fs::read(format!("/proc/{thread}/smaps"))?;
    let mut mappings: Vec<Mapping> = Vec::new();
    for line in String::from_utf8_lossy(&text).lines() {
        if let Some(mapping) = Mapping::parse(line) {
            mappings.push(mapping);
        } else if let Some((mapping, (key, value))) = mappings.last_mut().zip(line.split_once(':'))
        {
            let kibibytes: u64 = value.trim_end_matches("kB").trim().parse().unwrap_or(0);
            match key {
                "Anonymous" | "Swap" | "Private_Hugetlb" => mapping.is_dirty |= kibibytes > 0,
                "MMUPageSize" => mapping.page_bytes = kibibytes << 10,
                _ => {}
            }
        }
    }
    Ok(mappings)
}

impl Mapping {
    fn parse(line: &str) -> Option<Self> {
        let hex = |text| u64::from_str_radix(text, 16).ok();
        let mut columns = line.splitn(6, ' ');
        let (start, end) = columns.next()?.split_once('-')?;
        Some(Self {
            addresses: hex(start)?..hex(end)?,
            permissions: columns.next()?.to_owned(),
            offset: hex(columns.next()?)?,
            name: columns.nth(2).unwrap_or_default().trim_start().to_owned(),
            is_dirty: false,
            page_bytes: 0,
        })
    }

    fn is_file(&self) -> bool {
        self.name.starts_with('/')
    }

    pub fn file(&self, pid: i32) -> Option<FileMapping> {
        let Range { start, end } = self.addresses;
        self.is_file().then(|| FileMapping {
            other_paths: vec![
                format!("/proc/{pid}/root{}", self.name).into(),
                format!("/proc/{pid}/map_files/{start:x}-{end:x}").into(),
                format!("/proc/{pid}/exe").into(),
            ],
            ..FileMapping::new(start..end, self.offset, &self.name)
        })
    }
}

/// Copies the memory of a process that is stopped.
pub struct Copier {
    memory: File,
    pagemap: Option<File>,
}

impl Copier {
    pub fn open(thread: i32) -> io::Result<Self> {
        let memory = File::open(format!("/proc/{thread}/mem"))?;
        Ok(Self { memory, pagemap: File::open(format!("/proc/{thread}/pagemap")).ok() })
    }

    /// None for a mapping that holds nothing of the process's own. Shared ones are left alone,
    /// since reading a device's memory can have effects.
    pub fn copy(&self, mapping: &Mapping) -> io::Result<Option<Segment>> {
        let Range { start, end } = mapping.addresses;
        let is_private = mapping.permissions.starts_with('r') && mapping.permissions.ends_with('p');
        let length = if is_private && mapping.is_dirty {
            end - start
        } else if is_private && mapping.is_file() && mapping.offset == 0 {
            HEADER_BYTES
        } else {
            return Ok(None);
        };
        let mut copy = MmapOptions::new().len(length as usize).no_reserve_swap().map_anon()?;
        let whole = || std::iter::once(0..length).collect();
        for run in self.touched(mapping).unwrap_or_else(whole) {
            let part = &mut copy[run.start as usize..run.end as usize];
            match self.memory.read_exact_at(part, start + run.start) {
                // A mapping may reach past the end of its file.
                Err(_) if mapping.is_file() => {}
                result => result?,
            }
        }
        let is_writable = mapping.permissions.contains('w');
        Ok(Some(Segment { start, bytes: copy.into(), is_writable }))
    }

    /// The offsets in an anonymous mapping that have been written. The rest reads as zeros, and
    /// copying it would cost memory on both sides.
    fn touched(&self, mapping: &Mapping) -> Option<Vec<Range<u64>>> {
        let page = mapping.page_bytes;
        if mapping.is_file() || !(1..=1 << 16).contains(&page) {
            return None;
        }
        let pages = mapping.addresses.start / page..mapping.addresses.end / page;
        let mut runs: Vec<Range<u64>> = Vec::new();
        for first in pages.clone().step_by(PAGES_AT_ONCE as usize) {
            let mut entries = vec![0; PAGES_AT_ONCE.min(pages.end - first) as usize * 8];
            self.pagemap.as_ref()?.read_exact_at(&mut entries, first * 8).ok()?;
            let touched =
                (first..).zip(words(&entries)).filter(|(_, entry)| entry & HAS_CONTENT != 0);
            for offset in touched.map(|(number, _)| (number - pages.start) * page) {
                match runs.last_mut() {
                    Some(run) if run.end == offset => run.end += page,
                    _ => runs.push(offset..offset + page),
                }
            }
        }
        Some(runs)
    }
}
