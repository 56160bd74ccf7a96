//! Where each thread keeps each module's thread-local variables.

use foldhash::HashMap;
use object::read::elf::{ElfFile64, ProgramHeader};
use object::{LittleEndian, Object, ObjectSymbol, SymbolKind, elf};

use super::{Module, Process};
use crate::model::runtime::{Machine, Thread};

/// The list of loaded modules is followed this far. Only a cycle goes further.
const MAX_MODULES: usize = 1 << 14;
/// In glibc's `struct link_map`, which starts with the module's bias.
const NEXT_MODULE: u64 = 24;
const DTV_ENTRY_BYTES: u64 = 16;

pub enum ThreadBlock {
    /// The executable's block lies at a fixed distance from the thread pointer.
    AtOffset(i64),
    /// A library's is listed under this number in the thread's dynamic thread vector.
    Numbered(u64),
}

impl ThreadBlock {
    /// None if the module has no thread-locals.
    pub fn of(process: &Process, module: usize) -> Option<Self> {
        let (size, align) = template(&process.modules[module])?;
        if module == 0 {
            return Some(Self::AtOffset(match process.machine {
                Machine::X86_64 => (size.checked_next_multiple_of(align)? as i64).wrapping_neg(),
                Machine::Aarch64 => align.max(16) as i64,
            }));
        }
        let entries = loaded_in_order(process)?;
        let bias_of = |entry: &u64| process.memory.word(*entry);
        let own =
            entries.iter().find(|entry| bias_of(entry) == Some(process.modules[module].bias))?;
        if let Some(offset) = module_number_offset(process) {
            return process.memory.word(own.checked_add(offset)?).map(Self::Numbered);
        }
        // Until a library is unloaded, those with thread-locals are numbered in the list's order.
        let with_template = |entry: &&u64| {
            let is_it = |other: &&Module| Some(other.bias) == bias_of(entry);
            process.modules.iter().find(is_it).and_then(template).is_some()
        };
        let position = entries.iter().filter(with_template).position(|entry| entry == own)?;
        Some(Self::Numbered(position as u64 + 1))
    }

    pub fn start(&self, process: &Process, thread: &Thread) -> Option<u64> {
        match *self {
            Self::AtOffset(offset) => thread.thread_pointer.checked_add_signed(offset),
            Self::Numbered(number) => {
                let vector_at = if process.machine == Machine::X86_64 { 8 } else { 0 };
                let vector = process.memory.word(thread.thread_pointer.checked_add(vector_at)?)?;
                let start = process
                    .memory
                    .word(vector.checked_add(number.checked_mul(DTV_ENTRY_BYTES)?)?)?;
                // A block that the thread has not used yet is marked with all ones.
                (start != 0 && start != u64::MAX).then_some(start)
            }
        }
    }
}

/// The offset of each thread-local in the module's block, by its symbol.
pub fn symbols(module: &Module) -> Option<HashMap<&[u8], u64>> {
    let file = object::File::parse(&**module.debug_file.as_ref()?).ok()?;
    let defined = file.symbols().filter(|symbol| !symbol.is_undefined());
    let own = defined.filter(|symbol| symbol.kind() == SymbolKind::Tls);
    Some(own.filter_map(|symbol| Some((symbol.name_bytes().ok()?, symbol.address()))).collect())
}

/// The size and the alignment of the module's thread-locals.
fn template(module: &Module) -> Option<(u64, u64)> {
    let file = ElfFile64::<LittleEndian>::parse(&*module.image).ok()?;
    let mut headers = file.elf_program_headers().iter();
    let header = headers.find(|header| header.p_type(LittleEndian) == elf::PT_TLS)?;
    Some((header.p_memsz(LittleEndian), header.p_align(LittleEndian).max(1)))
}

/// Where a `link_map` has its module's number. glibc tells debuggers, as a size, a count and an offset.
fn module_number_offset(process: &Process) -> Option<u64> {
    let description = exported(process, "_thread_db_link_map_l_tls_modid")?;
    process.memory.integer(description.checked_add(8)?, 4)
}

fn exported(process: &Process, name: &str) -> Option<u64> {
    process.modules.iter().find_map(|module| {
        let file = object::File::parse(&*module.image).ok()?;
        let mut defined = file.dynamic_symbols().filter(|symbol| symbol.is_definition());
        let symbol = defined.find(|symbol| symbol.name() == Ok(name))?;
        Some(symbol.address().wrapping_add(module.bias))
    })
}

/// The entries of the list that the loader keeps for debuggers.
fn loaded_in_order(process: &Process) -> Option<Vec<u64>> {
    let (list, memory) = (exported(process, "_r_debug")?, process.memory);
    let next = |entry: &u64| memory.word(entry.checked_add(NEXT_MODULE)?);
    let entries = std::iter::successors(memory.word(list.checked_add(8)?), next);
    Some(entries.take_while(|&entry| entry != 0).take(MAX_MODULES).collect())
}
