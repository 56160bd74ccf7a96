//! Applies an object file's relocations to its debug sections.

use object::{
    Architecture, BinaryFormat, Object, ObjectSection, ObjectSymbol, Relocation, RelocationFlags,
    RelocationKind, RelocationTarget,
};

use super::bytes::Bytes;

/// Resolves offsets into other debug sections. Mach-O and wasm objects already hold them.
pub fn relocate(data: Bytes, file: &object::File, section: &object::Section) -> Bytes {
    let mut relocations = section.relocations().peekable();
    if relocations.peek().is_none()
        || !matches!(file.format(), BinaryFormat::Elf | BinaryFormat::Coff)
    {
        return data;
    }
    let mut patched = data.to_vec();
    data.release_file_pages();
    for (offset, relocation) in relocations {
        apply(&mut patched, offset as usize, &relocation, file);
    }
    patched.into()
}

fn apply(
    data: &mut [u8],
    offset: usize,
    relocation: &Relocation,
    file: &object::File,
) -> Option<()> {
    let RelocationTarget::Symbol(symbol) = relocation.target() else { return None };
    let value =
        file.symbol_by_index(symbol).ok()?.address().wrapping_add_signed(relocation.addend());
    let code = match relocation.flags() {
        RelocationFlags::Elf { r_type } => r_type.0,
        _ => 0,
    };
    let (size, value, adds) = match (relocation.kind(), file.architecture(), code) {
        (RelocationKind::Absolute | RelocationKind::SectionOffset, ..) => {
            (usize::from(relocation.size() / 8), value, relocation.has_implicit_addend())
        }
        // With linker relaxation, even a unit's length is an ADD32 and SUB32 pair.
        (_, Architecture::Riscv32 | Architecture::Riscv64, 35)
        | (_, Architecture::LoongArch64, 50) => (4, value, true),
        (_, Architecture::Riscv32 | Architecture::Riscv64, 39)
        | (_, Architecture::LoongArch64, 55) => (4, value.wrapping_neg(), true),
        _ => return None,
    };
    let place = data.get_mut(offset..)?.get_mut(..size).filter(|_| size <= 8)?;
    if !file.is_little_endian() {
        place.reverse();
    }
    let mut word = [0; 8];
    word[..size].copy_from_slice(place);
    let present = if adds { u64::from_le_bytes(word) } else { 0 };
    place.copy_from_slice(&present.wrapping_add(value).to_le_bytes()[..size]);
    if !file.is_little_endian() {
        place.reverse();
    }
    Some(())
}
