//! Which target an object file is for.

use object::elf::{self, Machine};
use object::read::elf::FileHeader;
use object::read::macho::MachHeader;
use object::{Architecture, BinaryFormat, File, FileFlags, Object, ObjectSection, ObjectSymbol};

use super::DwarfFile;
use crate::abi::{Arch, System, Target};

/// Each architecture that has a row, with the name that `--arch` knows it by.
const ARCHES: &[(Architecture, Arch, &str)] = &[
    (Architecture::X86_64, Arch::X86_64, "x86_64"),
    (Architecture::X86_64_X32, Arch::X32, "x86_64"),
    (Architecture::I386, Arch::X86, "i386"),
    (Architecture::Aarch64, Arch::Aarch64, "arm64"),
    (Architecture::Aarch64_Ilp32, Arch::Aarch64Ilp32, "arm64_32"),
    (Architecture::Arm, Arch::Arm, "armv7"),
    (Architecture::Riscv32, Arch::Riscv32, "riscv32"),
    (Architecture::Riscv64, Arch::Riscv64, "riscv64"),
    (Architecture::PowerPc, Arch::PowerPc, "ppc"),
    (Architecture::PowerPc64, Arch::PowerPc64, "ppc64"),
    (Architecture::S390x, Arch::S390x, "s390x"),
    (Architecture::LoongArch32, Arch::LoongArch32, "loongarch32"),
    (Architecture::LoongArch64, Arch::LoongArch64, "loongarch64"),
    (Architecture::Mips, Arch::Mips, "mips"),
    (Architecture::Mips64_N32, Arch::MipsN32, "mips64"),
    (Architecture::Mips64, Arch::Mips64, "mips64"),
    (Architecture::Sparc, Arch::Sparc, "sparc"),
    (Architecture::Sparc32Plus, Arch::Sparc, "sparc"),
    (Architecture::Sparc64, Arch::Sparc64, "sparc64"),
    (Architecture::Alpha, Arch::Alpha, "alpha"),
    (Architecture::Hexagon, Arch::Hexagon, "hexagon"),
    (Architecture::M68k, Arch::M68k, "m68k"),
    (Architecture::SuperH, Arch::SuperH, "sh4"),
    (Architecture::Xtensa, Arch::Xtensa, "xtensa"),
    (Architecture::Wasm32, Arch::Wasm32, "wasm32"),
    (Architecture::Wasm64, Arch::Wasm64, "wasm64"),
    (Architecture::Avr, Arch::Avr, "avr"),
    (Architecture::Msp430, Arch::Msp430, "msp430"),
    (Architecture::Bpf, Arch::Bpf, "bpfel"),
];

/// The ELF machines that `object` does not tell apart, each with whether its files are 64-bit.
const MACHINES: &[(Machine, bool, Arch)] = &[
    (elf::EM_ARC_COMPACT, false, Arch::Arc),
    (elf::EM_ARC_COMPACT2, false, Arch::Arc),
    (elf::EM_OPENRISC, false, Arch::OpenRisc),
    (elf::EM_PARISC, false, Arch::Hppa),
    (elf::EM_S390, false, Arch::S390),
    (Machine(244), false, Arch::Lanai),
    (Machine(251), true, Arch::VectorEngine),
];

/// The notes with which a system marks the files that it links.
const NOTES: &[(&str, System)] = &[
    (".note.android.ident", System::Android),
    (".note.netbsd.ident", System::NetBsd),
    (".note.openbsd.ident", System::OpenBsd),
];

fn known(architecture: Architecture) -> (Arch, &'static str) {
    let row = ARCHES.iter().find(|&&(listed, ..)| listed == architecture);
    row.map_or((Arch::Other, "unknown"), |&(_, arch, name)| (arch, name))
}

fn arch(file: &File) -> Arch {
    let machine = match file {
        File::Elf32(elf) => Some(elf.elf_header().e_machine(elf.endian())),
        File::Elf64(elf) => Some(elf.elf_header().e_machine(elf.endian())),
        File::MachO32(macho)
            if file.architecture() == Architecture::Arm
                && macho.macho_header().cpusubtype(macho.endian()).id()
                    == object::macho::CPU_SUBTYPE_ARM_V7K =>
        {
            return Arch::ArmV7k;
        }
        _ => None,
    };
    let row = MACHINES.iter().find(|row| (Some(row.0), row.1) == (machine, file.is_64()));
    row.map_or_else(|| known(file.architecture()).0, |&(.., arch)| arch)
}

/// A COFF object's header does not say, so its machine must.
fn is_64_bit(file: &File) -> bool {
    file.is_64() || file.architecture().address_size() == Some(object::AddressSize::U64)
}

pub fn of_object(file: &File, is_mingw: bool) -> &'static Target {
    let is_big_endian = !file.is_little_endian();
    let system = match file.format() {
        BinaryFormat::MachO => System::Apple,
        BinaryFormat::Pe | BinaryFormat::Coff if !is_mingw => System::Msvc,
        BinaryFormat::Pe if is_cygwin(file) => System::Cygwin,
        BinaryFormat::Pe | BinaryFormat::Coff => System::Mingw,
        BinaryFormat::Wasm if is_emscripten(file) => System::Emscripten,
        _ => elf_system(file),
    };
    Target::find(arch(file), is_big_endian, system)
        .unwrap_or_else(|| Target::without_rules(is_64_bit(file), is_big_endian))
}

/// DWARF in a Windows file means MinGW, unless its names are mangled Microsoft's way.
pub fn of_dwarf(file: &File, dwarf: &DwarfFile) -> &'static Target {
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

fn section_holds(file: &File, section: &str, text: &str) -> bool {
    let data = file.section_by_name(section).and_then(|section| section.data().ok());
    data.is_some_and(|data| memchr::memmem::find(data, text.as_bytes()).is_some())
}

fn is_cygwin(file: &File) -> bool {
    ["cygwin1.dll", "msys-2.0.dll"].iter().any(|library| section_holds(file, ".idata", library))
}

fn is_emscripten(file: &File) -> bool {
    let is_its_own = |name: &str| name.trim_start_matches('_').starts_with("emscripten_");
    file.symbols().any(|symbol| symbol.name().is_ok_and(is_its_own))
}

fn elf_system(file: &File) -> System {
    let has = |section| file.section_by_name(section).is_some();
    if let Some(&(_, system)) = NOTES.iter().find(|(note, _)| has(note)) {
        return system;
    }
    if matches!(file.flags(), FileFlags::Elf { os_abi: elf::ELFOSABI_FREEBSD, .. }) {
        return System::FreeBsd;
    }
    if section_holds(file, ".interp", "/ld-musl-") {
        return System::Musl;
    }
    let Some(arm) = ArmAttributes::read(file) else { return System::Unnamed };
    let is_hosted = has(".note.GNU-stack") || has(".dynamic") || has(".note.ABI-tag");
    if arm.is_microcontroller || (arm.has_short_enums && !is_hosted) {
        return System::Bare;
    }
    // Until it is linked to the C library, only its build shows that a file is Android's: by clang,
    // position-independent, and with floating-point hardware that calls do not use.
    let has_other_library = has(".interp") || has(".gnu.version_r") || has(".note.ABI-tag");
    let is_built_so = arm.uses_got && arm.has_fpu && !arm.passes_in_fpu;
    if is_built_so && !has_other_library && section_holds(file, ".comment", "clang") {
        System::Android
    } else {
        System::Unnamed
    }
}

/// What the build attributes of a 32-bit ARM file say about its system.
#[derive(Default)]
struct ArmAttributes {
    is_microcontroller: bool,
    has_fpu: bool,
    uses_got: bool,
    has_short_enums: bool,
    passes_in_fpu: bool,
}

impl ArmAttributes {
    const CPU_RAW_NAME: u64 = 4;
    const CPU_NAME: u64 = 5;
    const CPU_ARCH_PROFILE: u64 = 7;
    const FP_ARCH: u64 = 10;
    const ABI_PCS_GOT_USE: u64 = 17;
    const ABI_ENUM_SIZE: u64 = 26;
    const ABI_VFP_ARGS: u64 = 28;
    const CONFORMANCE: u64 = 67;

    fn read(file: &File) -> Option<Self> {
        let File::Elf32(elf) = file else { return None };
        let data = file.section_by_name(".ARM.attributes")?.data().ok()?;
        let section =
            object::read::elf::AttributesSection::<elf::FileHeader32<_>>::new(elf.endian(), data);
        // The ABI's own attributes for the whole file come first.
        let vendor = section.ok()?.subsections().ok()?.next().ok()??;
        let mut reader = vendor.subsubsections().next().ok()??.attributes();
        let mut found = Self::default();
        while let Some(tag) = reader.read_tag().ok()? {
            if matches!(tag, Self::CPU_RAW_NAME | Self::CPU_NAME | Self::CONFORMANCE) {
                reader.read_string().ok()?;
                continue;
            } else if tag > Self::ABI_VFP_ARGS {
                break;
            }
            let value = reader.read_integer().ok()?;
            match tag {
                Self::CPU_ARCH_PROFILE => found.is_microcontroller = value == u64::from(b'M'),
                Self::FP_ARCH => found.has_fpu = value != 0,
                Self::ABI_PCS_GOT_USE => found.uses_got = value == 2,
                Self::ABI_ENUM_SIZE => found.has_short_enums = value == 1,
                Self::ABI_VFP_ARGS => found.passes_in_fpu = value == 1,
                _ => {}
            }
        }
        Some(found)
    }
}
