//! Reads an ELF core dump, the kernel's or gcore's.

use std::path::Path;

use object::elf::{self, FileHeader64};
use object::read::elf::{FileHeader, Note, ProgramHeader};
use object::{FileKind, LittleEndian as LE};

use super::snapshot::{FileMapping, Segment, Snapshot, entry_point, thread_from_registers, words};
use crate::input::{Bytes, Error};
use crate::model::runtime::Machine;

/// Where the registers start in `struct elf_prstatus`.
const REGISTERS_AT: usize = 112;

const HOW_TO_DUMP: &str = "Pass a core dump, such as `gcore PID` writes. To run a program, put \
                           `--` before it; to read one that is running, use --pid.";

/// `path` names it in messages.
pub fn read_core(path: &Path, bytes: &Bytes) -> Result<Snapshot, Error> {
    let (header, machine) = read_header(path, bytes)?;
    let mut snapshot = Snapshot::new(path.to_owned(), machine);
    let damaged = |error| Error::new(path, format!("the core is cut or damaged ({error})"), REDUMP);
    let mut missing_bytes = 0u64;
    for segment in header.program_headers(LE, &**bytes).map_err(damaged)? {
        if let Some(mut notes) = segment.notes(LE, &**bytes).map_err(damaged)? {
            while let Some(note) = notes.next().map_err(damaged)? {
                snapshot.add_note(&note);
            }
        } else if segment.p_type(LE) == elf::PT_LOAD {
            let (offset, size) = segment.file_range(LE);
            let rest = usize::try_from(offset).ok().and_then(|offset| bytes.get(offset..));
            let rest = rest.unwrap_or_default();
            let present = &rest[..size.min(rest.len() as u64) as usize];
            missing_bytes = missing_bytes.saturating_add(size - present.len() as u64);
            if !present.is_empty() {
                let is_writable = segment.p_flags(LE).contains(elf::PF_W);
                let (start, bytes) = (segment.p_vaddr(LE), bytes.share(present));
                snapshot.segments.push(Segment::whole(start, bytes, is_writable));
            }
        }
    }
    if snapshot.files.is_empty() || snapshot.threads.is_empty() {
        return Err(Error::new(path, "the core does not list its files and threads", REDUMP));
    }
    if missing_bytes > 0 {
        snapshot.damage.push(format!("the core is cut short: {missing_bytes} bytes are missing"));
    }
    Ok(snapshot)
}

const REDUMP: &str = "Dump the process again, on Linux, with `ulimit -c unlimited` or `gcore PID`.";

fn read_header<'a>(path: &Path, bytes: &'a [u8]) -> Result<(&'a FileHeader64<LE>, Machine), Error> {
    let other_machine = || {
        let cause = "it is not from a 64-bit x86 or little-endian AArch64 process";
        Error::new(path, cause, "Only those heaps can be read; give counts with --counts instead.")
    };
    match FileKind::parse(bytes) {
        Ok(FileKind::Elf64) => {}
        Ok(FileKind::Elf32) => return Err(other_machine()),
        _ => {
            let cause = "it is not an ELF core dump; if it is compressed, unpack it first";
            return Err(Error::new(path, cause, HOW_TO_DUMP));
        }
    }
    let header = FileHeader64::<LE>::parse(bytes).map_err(|error| Error::damaged(path, error))?;
    header.endian().map_err(|_| other_machine())?;
    if header.e_type(LE) != elf::ET_CORE {
        return Err(Error::new(path, "it is a binary, and not a core dump", HOW_TO_DUMP));
    }
    match header.e_machine(LE) {
        elf::EM_X86_64 => Ok((header, Machine::X86_64)),
        elf::EM_AARCH64 => Ok((header, Machine::Aarch64)),
        _ => Err(other_machine()),
    }
}

impl Snapshot {
    fn add_note(&mut self, note: &Note<FileHeader64<LE>>) {
        if ![elf::ELF_NOTE_CORE, elf::ELF_NOTE_LINUX].contains(&note.name()) {
            return;
        }
        let data = note.desc();
        match note.n_type(LE) {
            elf::NT_PRSTATUS => {
                let registers = data.get(REGISTERS_AT..).unwrap_or_default();
                self.threads.extend(thread_from_registers(self.machine, registers));
            }
            // A thread's other notes follow its status.
            elf::NT_ARM_TLS => {
                if let Some((thread, pointer)) = self.threads.last_mut().zip(words(data).next()) {
                    thread.thread_pointer = pointer;
                }
            }
            elf::NT_AUXV => self.entry = entry_point(data).unwrap_or(0),
            elf::NT_FILE => self.files = file_mappings(data).unwrap_or_default(),
            _ => {}
        }
    }
}

/// The note holds a count, the page size, a start, end and page for each mapping, and the paths.
fn file_mappings(note: &[u8]) -> Option<Vec<FileMapping>> {
    let (head, rest) = note.split_at_checked(16)?;
    let mut head = words(head);
    let (count, page_size) = (usize::try_from(head.next()?).ok()?, head.next()?);
    let (table, paths) = rest.split_at_checked(count.checked_mul(24)?)?;
    let table: Vec<u64> = words(table).collect();
    let mapping = |(&[start, end, page], path): (&[u64; 3], &[u8])| {
        FileMapping::new(start..end, page.wrapping_mul(page_size), &String::from_utf8_lossy(path))
    };
    let all = table.as_chunks().0.iter().zip(paths.split(|&byte| byte == 0)).map(mapping);
    Some(all.filter(|file| FileMapping::names_a_file(&file.path.to_string_lossy())).collect())
}
