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
        // The loader numbers the modules that have thread-locals in the order of its list.
        let with_template = |bias: &u64| {
            process.modules.iter().any(|other| other.bias == *bias && template(other).is_some())
        };
        let mut numbered = biases_in_load_order(process)?.filter(with_template);
        let position = numbered.position(|bias| bias == process.modules[module].bias)?;
        Some(Self::Numbered(position as u64 + 1))
    }

    pub fn start(&self, process: &Process, thread: &Thread) -> Option<u64> {
        match *self {
            Self::AtOffset(offset) => thread.thread_pointer.checked_add_signed(offset),
            Self::Numbered(number) => {
                let vector_at = if process.machine == Machine::X86_64 { 8 } else { 0 };
                let vector = process.memory.word(thread.thread_pointer.checked_add(vector_at)?)?;
                let start = process.memory.word(vector.checked_add(number * DTV_ENTRY_BYTES)?)?;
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

/// Reads the list that the loader keeps for debuggers.
fn biases_in_load_order<'a>(process: &'a Process) -> Option<impl Iterator<Item = u64> + 'a> {
    let list = process.modules.iter().find_map(|module| {
        let file = object::File::parse(&*module.image).ok()?;
        let mut defined = file.dynamic_symbols().filter(|symbol| symbol.is_definition());
        let symbol = defined.find(|symbol| symbol.name() == Ok("_r_debug"))?;
        Some(symbol.address().wrapping_add(module.bias))
    })?;
    let memory = process.memory;
    let next = move |entry: &u64| memory.word(entry.checked_add(NEXT_MODULE)?);
    let entries = std::iter::successors(memory.word(list.checked_add(8)?), next);
    Some(entries.take(MAX_MODULES).map_while(|entry| memory.word(entry)))
}
