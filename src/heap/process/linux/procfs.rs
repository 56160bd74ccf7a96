//! What `/proc` tells about a process.

use std::fs;
use std::io;
use std::ops::Range;

use crate::heap::process::snapshot::FileMapping;

pub fn threads(pid: i32) -> io::Result<Vec<i32>> {
    let entries = fs::read_dir(format!("/proc/{pid}/task"))?;
    let mut threads: Vec<i32> =
        entries.filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok()).collect();
    threads.sort_unstable_by_key(|&thread| (thread != pid, thread));
    Ok(threads)
}

fn status(thread: i32, key: &str) -> Option<String> {
    let text = fs::read(format!("/proc/{thread}/status")).ok()?;
    let text = String::from_utf8_lossy(&text);
    let value = text.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix(':'))?;
    Some(value.split_whitespace().next()?.to_owned())
}

/// The process that a thread belongs to.
pub fn process_of(thread: i32) -> Option<i32> {
    status(thread, "Tgid")?.parse().ok()
}

/// Whether the thread is on a processor, or is waiting for one.
pub fn is_runnable(thread: i32) -> bool {
    status(thread, "State").is_some_and(|state| state == "R")
}

/// Whether the thread waits for something of its own accord.
pub fn is_asleep(thread: i32) -> bool {
    status(thread, "State").is_some_and(|state| state == "S")
}

/// The most anonymous memory that the process has had since it last called `exec`. The kernel's
/// record of the peak includes files, and their pages are taken to have been resident then too.
pub fn peak_anonymous_bytes(thread: i32) -> Option<u64> {
    let bytes = |key| Some(status(thread, key)?.parse::<u64>().ok()? << 10);
    bytes("VmHWM")?.checked_sub(bytes("RssFile")? + bytes("RssShmem")?)
}

/// The number of the system call in which a thread has stopped.
pub fn system_call(thread: i32) -> Option<i64> {
    fs::read_to_string(format!("/proc/{thread}/syscall")).ok()?.split(' ').next()?.parse().ok()
}

pub fn page_bytes() -> u64 {
    // SAFETY: it only returns a number.
    unsafe { nix::libc::sysconf(nix::libc::_SC_PAGESIZE) as u64 }
}

/// The bytes that are resident and belong to no file.
pub fn anonymous_bytes(thread: i32) -> Option<u64> {
    let text = fs::read_to_string(format!("/proc/{thread}/statm")).ok()?;
    let mut figures = text.split(' ').skip(1).map(str::parse::<u64>);
    let (resident, shared) = (figures.next()?.ok()?, figures.next()?.ok()?);
    Some(resident.checked_sub(shared)? * page_bytes())
}

#[derive(Default)]
pub struct Mapping {
    pub addresses: Range<u64>,
    pub permissions: String,
    pub offset: u64,
    /// A path, a name in brackets such as `[heap]`, or nothing.
    name: String,
    pub resident_bytes: u64,
    /// The resident bytes that no file holds.
    pub anonymous_bytes: u64,
    pub swapped_bytes: u64,
}

pub fn mappings(thread: i32) -> io::Result<Vec<Mapping>> {
    Ok(parse_mappings(&String::from_utf8_lossy(&fs::read(format!("/proc/{thread}/smaps"))?)))
}

fn parse_mappings(smaps: &str) -> Vec<Mapping> {
    let mut mappings: Vec<Mapping> = Vec::new();
    for line in smaps.lines() {
        if !line.starts_with(|first: char| first.is_ascii_uppercase()) {
            mappings.extend(Mapping::parse(line));
        } else if let Some((mapping, (key, value))) = mappings.last_mut().zip(line.split_once(':'))
        {
            let bytes = || value.trim_end_matches("kB").trim().parse().unwrap_or(0u64) << 10;
            match key {
                "Rss" | "Shared_Hugetlb" => mapping.resident_bytes += bytes(),
                "Anonymous" => mapping.anonymous_bytes += bytes(),
                "Swap" => mapping.swapped_bytes += bytes(),
                "Private_Hugetlb" => {
                    mapping.resident_bytes += bytes();
                    mapping.anonymous_bytes += bytes();
                }
                _ => {}
            }
        }
    }
    mappings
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
            ..Self::default()
        })
    }

    pub fn is_file(&self) -> bool {
        FileMapping::names_a_file(&self.name)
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

#[cfg(test)]
mod tests {
    #[test]
    fn huge_pages_count_as_resident_and_are_no_file() {
        let smaps = "1000-3000 rw-p 00001000 08:01 7   /opt/my app\nRss:  8 kB\nAnonymous:  4 kB\n\
                     a00000-c00000 rw-p 00000000 00:0f 9   /anon_hugepage (deleted)\nRss: 0 kB\n\
                     Private_Hugetlb:  2048 kB\nVmFlags: rd wr\n";
        let mappings = super::parse_mappings(smaps);
        let facts =
            mappings.iter().map(|one| (one.is_file(), one.resident_bytes, one.anonymous_bytes));
        assert_eq!(Vec::from_iter(facts), [(true, 8192, 4096), (false, 2 << 20, 2 << 20)]);
        assert_eq!(mappings[0].file(1).unwrap().path.to_str(), Some("/opt/my app"));
    }
}
