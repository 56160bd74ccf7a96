//! A process at one moment, wherever it was read from.

use std::ops::Range;
use std::path::PathBuf;

use crate::heap::ranges::Ranges;
use crate::input::Bytes;
use crate::model::runtime::{Machine, Thread};

#[derive(Default)]
pub struct Snapshot {
    /// What messages call it: the core's path, or `process 12`.
    pub origin: PathBuf,
    pub machine: Machine,
    pub segments: Vec<Segment>,
    /// None for a core, whose segments are all that is known.
    pub uncopied: Option<Uncopied>,
    pub files: Vec<FileMapping>,
    /// The root of a running process's file system, which in a container is not the host's.
    pub root: Option<PathBuf>,
    pub threads: Vec<Thread>,
    /// The executable's entry point.
    pub entry: u64,
    /// What the user should know about how it was taken.
    pub notes: Vec<String>,
    /// What is missing from it.
    pub damage: Vec<String>,
    /// For a command: how much more anonymous memory it had at its peak.
    pub missed_bytes: u64,
    /// For a command: the stacks of its other samples.
    pub other_moments: Vec<Snapshot>,
}

impl Snapshot {
    pub fn new(origin: PathBuf, machine: Machine) -> Self {
        Self { origin, machine, ..Self::default() }
    }
}

/// Gives the bytes that a sample has in use.
pub type Weigh = fn(&Snapshot) -> u64;

pub struct Segment {
    pub start: u64,
    pub bytes: Bytes,
    /// The addresses that take memory. The rest is zeros.
    pub written: Ranges,
    pub is_writable: bool,
}

impl Segment {
    pub fn whole(start: u64, bytes: Bytes, is_writable: bool) -> Self {
        let written = (start..start.saturating_add(bytes.len() as u64)).into();
        Self { start, bytes, written, is_writable }
    }
}

/// The resident memory that no anonymous segment stands for.
#[derive(Clone, Copy, Default)]
pub struct Uncopied {
    /// It is shared with other processes, or cannot be read.
    pub anonymous_bytes: u64,
    /// The pages of files that the process has changed for itself.
    pub written_file_bytes: u64,
    pub file_bytes: u64,
}

pub struct FileMapping {
    pub addresses: Range<u64>,
    /// Bytes from the start of the file.
    pub offset: u64,
    pub path: PathBuf,
    /// Other ways to the file, for a live process whose file is deleted or in a container.
    pub other_paths: Vec<PathBuf>,
}

impl FileMapping {
    /// The kernel gives some anonymous memory a name that looks like a path.
    pub fn names_a_file(name: &str) -> bool {
        let anonymous = ["/anon_hugepage", "/dev/zero", "/SYSV"];
        name.starts_with('/') && !anonymous.iter().any(|prefix| name.starts_with(prefix))
    }

    pub fn new(addresses: Range<u64>, offset: u64, path: &str) -> Self {
        let path = path.strip_suffix(" (deleted)").unwrap_or(path).into();
        Self { addresses, offset, path, other_paths: Vec::new() }
    }
}

pub fn words(bytes: &[u8]) -> impl Iterator<Item = u64> + Clone {
    bytes.as_chunks().0.iter().map(|word| u64::from_le_bytes(*word))
}

/// Finds the entry point in the auxiliary vector that the kernel gave the process.
pub fn entry_point(auxiliary_vector: &[u8]) -> Option<u64> {
    const AT_ENTRY: u64 = 9;
    let words: Vec<u64> = words(auxiliary_vector).collect();
    words.as_chunks().0.iter().find(|[key, _]| *key == AT_ENTRY).map(|[_, value]| *value)
}

/// Reads the kernel's set of general registers, which a core and `ptrace` lay out alike.
/// AArch64 keeps its thread pointer in another set.
pub fn thread_from_registers(machine: Machine, register_set: &[u8]) -> Option<Thread> {
    /// For each of x86-64's DWARF numbers, the position in `user_regs_struct`.
    const X86_64_POSITIONS: [usize; 16] = [10, 12, 11, 5, 13, 14, 4, 19, 9, 8, 7, 6, 3, 2, 1, 0];
    const X86_64_RIP: usize = 16;
    const X86_64_FS_BASE: usize = 21;
    const AARCH64_PC: usize = 32;

    let saved: Vec<u64> = words(register_set).collect();
    let mut thread = Thread::default();
    match machine {
        Machine::X86_64 => {
            (thread.pc, thread.thread_pointer) =
                (*saved.get(X86_64_RIP)?, *saved.get(X86_64_FS_BASE)?);
            thread.registers[..16].copy_from_slice(&X86_64_POSITIONS.map(|at| saved[at]));
            thread.registers[16] = thread.pc;
        }
        Machine::Aarch64 => {
            thread.pc = *saved.get(AARCH64_PC)?;
            thread.registers.copy_from_slice(&saved[..32]);
        }
    }
    Some(thread)
}
