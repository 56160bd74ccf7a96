//! Applies an object file's relocations to its debug sections.
//!
//! Every name in such a file is an offset that a relocation supplies, so one that is skipped in
//! silence gives a wrong name. The exceptions are relocations against code and data, whose addresses
//! no layout depends on.

use object::elf::{self, Machine};
use object::read::elf::FileHeader;
use object::{
    BinaryFormat, Object, ObjectSection, ObjectSymbol, Relocation, RelocationFlags, RelocationKind,
    RelocationTarget,
};

use super::bytes::Bytes;
use super::section_names::SectionName;

#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("its table of relocations cannot be read")]
    Table,
    #[error("the relocation at {0:#x} names a symbol that does not exist")]
    NoSuchSymbol(u64),
    #[error("the relocation at {0:#x} lies outside the section")]
    Outside(u64),
    /// The file is sound.
    #[error("a relocation of type {0}, which padscan cannot apply for this processor")]
    UnknownType(u32),
}

#[derive(Clone, Copy, PartialEq)]
enum Operation {
    Set,
    Add,
    Subtract,
}
use Operation::{Add, Set, Subtract};

/// The relocations that `object` does not describe: machine, type, operation and bytes.
const OTHERS: &[(Machine, u32, Operation, usize)] = &[
    // With linker relaxation, even a unit's length is a pair of these.
    (elf::EM_RISCV, 35, Add, 4),
    (elf::EM_RISCV, 36, Add, 8),
    (elf::EM_RISCV, 39, Subtract, 4),
    (elf::EM_RISCV, 40, Subtract, 8),
    (elf::EM_LOONGARCH, 50, Add, 4),
    (elf::EM_LOONGARCH, 51, Add, 8),
    (elf::EM_LOONGARCH, 55, Subtract, 4),
    (elf::EM_LOONGARCH, 56, Subtract, 8),
    // R_BPF_64_ABS64 and R_BPF_64_ABS32.
    (elf::EM_BPF, 2, Set, 8),
    (elf::EM_BPF, 3, Set, 4),
    // R_PPC_UADDR32, and the same for 64 bits.
    (elf::EM_PPC, 24, Set, 4),
    (elf::EM_PPC64, 24, Set, 4),
    (elf::EM_PPC64, 43, Set, 8),
    // R_PARISC_SECREL32.
    (elf::EM_PARISC, 41, Set, 4),
    // R_IA64_SECREL32LSB.
    (elf::EM_IA_64, 0x65, Set, 4),
    // The plain 32-bit relocation of each of these, and the 64-bit one where there is one.
    (elf::EM_OPENRISC, 1, Set, 4),
    (elf::EM_ARC_COMPACT, 4, Set, 4),
    (elf::EM_ARC_COMPACT2, 4, Set, 4),
    (elf::EM_MICROBLAZE, 1, Set, 4),
    (elf::EM_ALTERA_NIOS2, 12, Set, 4),
    (EM_LANAI, 4, Set, 4),
    (EM_VE, 1, Set, 4),
    (EM_VE, 2, Set, 8),
    (elf::EM_AMDGPU, 6, Set, 4),
    (elf::EM_AMDGPU, 3, Set, 8),
];

const EM_LANAI: Machine = Machine(244);
const EM_VE: Machine = Machine(251);

/// Resolves offsets into other debug sections. Mach-O and wasm objects already hold them.
pub fn relocate(
    data: Bytes,
    file: &object::File,
    section: &object::Section,
) -> Result<Bytes, Fault> {
    if !matches!(file.format(), BinaryFormat::Elf | BinaryFormat::Coff) {
        return Ok(data);
    }
    let mut relocations = section.relocations().peekable();
    if relocations.peek().is_none() {
        return if has_table(file, section) { Err(Fault::Table) } else { Ok(data) };
    }
    let mut patched = data.to_vec();
    data.release_file_pages();
    let machine = machine(file);
    for (offset, relocation) in relocations {
        apply(&mut patched, offset, &relocation, file, machine)?;
    }
    Ok(patched.into())
}

/// `object` takes a table that it cannot read for an empty one.
fn has_table(file: &object::File, section: &object::Section) -> bool {
    if let object::File::Coff(coff) = file {
        let header = coff.section_by_index(section.index());
        return header.is_ok_and(|header| header.coff_relocations().is_err());
    }
    let name = section.name().unwrap_or_default();
    let table = |kind| file.section_by_name(&format!("{kind}{name}"));
    table(".rela").or_else(|| table(".rel")).is_some_and(|table| table.size() > 0)
}

fn machine(file: &object::File) -> Option<Machine> {
    match file {
        object::File::Elf32(file) => Some(file.elf_header().e_machine(file.endian())),
        object::File::Elf64(file) => Some(file.elf_header().e_machine(file.endian())),
        _ => None,
    }
}

fn apply(
    data: &mut [u8],
    offset: u64,
    relocation: &Relocation,
    file: &object::File,
    machine: Option<Machine>,
) -> Result<(), Fault> {
    let symbol = match relocation.target() {
        RelocationTarget::Symbol(index) => {
            Some(file.symbol_by_index(index).map_err(|_| Fault::NoSuchSymbol(offset))?)
        }
        _ => None,
    };
    let code = match relocation.flags() {
        RelocationFlags::Elf { r_type } => r_type.0,
        RelocationFlags::Coff { typ } => typ.0.into(),
        _ => 0,
    };
    let (operation, size) = match relocation.kind() {
        RelocationKind::None => return Ok(()),
        RelocationKind::Absolute | RelocationKind::SectionOffset => {
            (Set, usize::from(relocation.size() / 8))
        }
        _ => match listed(machine, code) {
            Some(known) => known,
            None if symbol.is_some_and(|symbol| is_in_debug_section(&symbol, file)) => {
                return Err(Fault::UnknownType(code));
            }
            None => return Ok(()),
        },
    };
    let value =
        symbol.map_or(0, |symbol| symbol.address()).wrapping_add_signed(relocation.addend());
    let place = usize::try_from(offset).ok().and_then(|at| data.get_mut(at..)?.get_mut(..size));
    let place = place.ok_or(Fault::Outside(offset))?;
    // SuperH's assembler leaves the addend in place, although its tables have a field for it.
    let keeps_addend = relocation.has_implicit_addend() || machine == Some(elf::EM_SH);
    update(place, file.is_little_endian(), |present| match operation {
        Set if !keeps_addend => value,
        Set | Add => present.wrapping_add(value),
        Subtract => present.wrapping_sub(value),
    });
    Ok(())
}

fn listed(machine: Option<Machine>, code: u32) -> Option<(Operation, usize)> {
    let wanted = (machine?, code);
    let &(.., operation, size) =
        OTHERS.iter().find(|&&(machine, code, ..)| (machine, code) == wanted)?;
    Some((operation, size))
}

/// Whether the symbol is a place in a section of names, entries or abbreviations.
fn is_in_debug_section(symbol: &object::Symbol, file: &object::File) -> bool {
    let section = symbol.section_index().and_then(|index| file.section_by_index(index).ok());
    let name = section.as_ref().and_then(|section| section.name().ok());
    name.and_then(SectionName::parse).is_some()
}

/// `place` is a number of up to eight bytes.
fn update(place: &mut [u8], is_little_endian: bool, change: impl FnOnce(u64) -> u64) {
    let size = place.len();
    if !is_little_endian {
        place.reverse();
    }
    let mut word = [0; 8];
    word[..size].copy_from_slice(place);
    place.copy_from_slice(&change(u64::from_le_bytes(word)).to_le_bytes()[..size]);
    if !is_little_endian {
        place.reverse();
    }
}
