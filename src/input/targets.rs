//! Which target an object file is for.

use object::{Architecture, BinaryFormat, FileFlags, Object, ObjectSection};

use super::DwarfFile;
use crate::abi::Target;

pub fn of_object(file: &object::File, is_mingw: bool) -> &'static Target {
    let is_big_endian = !file.is_little_endian();
    let system = match file.format() {
        BinaryFormat::MachO => "apple",
        BinaryFormat::Pe | BinaryFormat::Coff if is_mingw => "mingw",
        BinaryFormat::Pe | BinaryFormat::Coff => "msvc",
        _ if is_microcontroller(file) => "none",
        _ if file.architecture() == Architecture::X86_64_X32 => "linux-gnux32",
        _ => "linux",
    };
    let arch = arch_name(file.architecture(), is_big_endian);
    Target::from_triple(&format!("{arch}-{system}"))
        .filter(|target| target.is_big_endian == is_big_endian)
        .unwrap_or_else(|| Target::without_rules(file.is_64(), is_big_endian))
}

/// DWARF in a Windows file means MinGW, unless its names are mangled Microsoft's way.
pub fn of_dwarf(file: &object::File, dwarf: &DwarfFile) -> &'static Target {
    let is_windows = matches!(file.format(), BinaryFormat::Pe | BinaryFormat::Coff);
    let has_msvc_names = || memchr::memmem::find(&dwarf.strings, b"\0?").is_some();
    of_object(file, is_windows && !has_msvc_names())
}

pub fn arch_name(architecture: Architecture, is_big_endian: bool) -> &'static str {
    match architecture {
        Architecture::X86_64 | Architecture::X86_64_X32 => "x86_64",
        Architecture::I386 => "i386",
        Architecture::Aarch64 => "arm64",
        Architecture::Aarch64_Ilp32 => "arm64_32",
        Architecture::Arm => "armv7",
        Architecture::Riscv32 => "riscv32",
        Architecture::Riscv64 => "riscv64",
        Architecture::PowerPc => "ppc",
        Architecture::PowerPc64 if is_big_endian => "ppc64",
        Architecture::PowerPc64 => "ppc64le",
        Architecture::S390x => "s390x",
        Architecture::LoongArch64 => "loongarch64",
        Architecture::Wasm32 => "wasm32",
        Architecture::Wasm64 => "wasm64",
        Architecture::Avr => "avr",
        Architecture::Msp430 => "msp430",
        Architecture::Bpf if is_big_endian => "bpfeb",
        Architecture::Bpf => "bpfel",
        _ => "unknown",
    }
}

/// Looks for `Tag_CPU_arch_profile` with the value `M` among the ARM build attributes.
fn is_microcontroller(file: &object::File) -> bool {
    matches!(file.flags(), FileFlags::Elf { .. })
        && file.architecture() == Architecture::Arm
        && file.section_by_name(".ARM.attributes").is_some_and(|section| {
            section.data().is_ok_and(|data| memchr::memmem::find(data, b"\x07M").is_some())
        })
}
