//! Which target an object file is for.

use object::{Architecture, BinaryFormat, FileFlags, Object, ObjectSection};

use super::DwarfFile;
use crate::abi::{Arch, System, Target};

/// Each architecture that has a row, with the name that `--arch` knows it by.
const ARCHES: &[(Architecture, Arch, &str)] = &[
    (Architecture::X86_64, Arch::X86_64, "x86_64"),
    (Architecture::X86_64_X32, Arch::X32, "x86_64"),
    (Architecture::I386, Arch::X86, "i386"),
    (Architecture::Aarch64, Arch::Aarch64, "arm64"),
    (Architecture::Aarch64_Ilp32, Arch::Other, "arm64_32"),
    (Architecture::Arm, Arch::Arm, "armv7"),
    (Architecture::Riscv32, Arch::Riscv32, "riscv32"),
    (Architecture::Riscv64, Arch::Riscv64, "riscv64"),
    (Architecture::PowerPc, Arch::PowerPc, "ppc"),
    (Architecture::PowerPc64, Arch::PowerPc64, "ppc64"),
    (Architecture::S390x, Arch::S390x, "s390x"),
    (Architecture::LoongArch64, Arch::LoongArch64, "loongarch64"),
    (Architecture::Wasm32, Arch::Wasm32, "wasm32"),
    (Architecture::Wasm64, Arch::Wasm64, "wasm64"),
    (Architecture::Avr, Arch::Avr, "avr"),
    (Architecture::Msp430, Arch::Msp430, "msp430"),
    (Architecture::Bpf, Arch::Bpf, "bpfel"),
];

fn known(architecture: Architecture) -> (Arch, &'static str) {
    let row = ARCHES.iter().find(|&&(listed, ..)| listed == architecture);
    row.map_or((Arch::Other, "unknown"), |&(_, arch, name)| (arch, name))
}

pub fn of_object(file: &object::File, is_mingw: bool) -> &'static Target {
    let is_big_endian = !file.is_little_endian();
    let system = match file.format() {
        BinaryFormat::MachO => System::Apple,
        BinaryFormat::Pe | BinaryFormat::Coff if is_mingw => System::Mingw,
        BinaryFormat::Pe | BinaryFormat::Coff => System::Msvc,
        _ if is_microcontroller(file) => System::Bare,
        _ => System::Linux,
    };
    let (arch, _) = known(file.architecture());
    Target::find(arch, is_big_endian, system)
        .unwrap_or_else(|| Target::without_rules(file.is_64(), is_big_endian))
}

/// DWARF in a Windows file means MinGW, unless its names are mangled Microsoft's way.
pub fn of_dwarf(file: &object::File, dwarf: &DwarfFile) -> &'static Target {
    let is_windows = matches!(file.format(), BinaryFormat::Pe | BinaryFormat::Coff);
    let has_msvc_names = || memchr::memmem::find(&dwarf.strings, b"\0?").is_some();
    of_object(file, is_windows && !has_msvc_names())
}

pub fn arch_name(architecture: Architecture, is_big_endian: bool) -> &'static str {
    match (known(architecture), is_big_endian) {
        ((Arch::PowerPc64, _), false) => "ppc64le",
        ((Arch::Bpf, _), true) => "bpfeb",
        ((_, name), _) => name,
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
