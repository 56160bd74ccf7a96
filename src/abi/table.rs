//! One row for each target. docs/architecture.md says how to add one.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

use super::platform::Arch::{self, *};
use super::platform::System::{self, *};
use super::target::{BitFields, ClangVariant, Family, PodRule, Target};
use crate::model::Compiler;

const NO_CAP: u32 = 1 << 28;
const CLANG: Option<Compiler> = Some(Compiler::Clang);
const GCC: Option<Compiler> = Some(Compiler::Gcc);
const ANY_ELF: &[System] = &[Linux, Musl, FreeBsd, NetBsd, OpenBsd, Solaris, Bare];

const fn with_clang(rules: &'static Target) -> Option<ClangVariant> {
    with_clang_before(None, rules)
}

const fn with_clang_before(before: Option<u16>, rules: &'static Target) -> Option<ClangVariant> {
    Some(ClangVariant { before, rules })
}

const LP64: Target = Target {
    name: "",
    arch: Other,
    systems: ANY_ELF,
    family: Family::Itanium,
    has_rules: true,
    is_big_endian: false,
    usual_compiler: None,
    with_clang: None,
    lookalike: None,
    pointer: 8,
    int: 4,
    long: 8,
    wide_char: 4,
    double: 8,
    long_double: 16,
    has_short_enums: false,
    scalar_cap: 16,
    long_double_cap: 16,
    align8: 8,
    vector_cap: NO_CAP,
    vector_cap_with_unit: None,
    aligns_wide_bit_int: false,
    widest_atomic: 16,
    bit_fields: BitFields::SystemV,
    pod_rule: PodRule::Cpp03,
    packs_non_pod_members: false,
    aligns_short: false,
    takes_align_double: false,
    gcc_takes_ms_struct: false,
    gcc_lowers_to_long_long: false,
    gcc_realigns_small_classes: false,
};
const ILP32: Target = Target { pointer: 4, long: 4, widest_atomic: 8, ..LP64 };
/// A 64-bit target with no instruction for a 16-byte atomic.
const PLAIN64: Target = Target { widest_atomic: 8, ..LP64 };
/// A 32-bit target whose widest scalar has 8 bytes.
const PLAIN32: Target = Target { long_double: 8, scalar_cap: 8, ..ILP32 };
/// A 32-bit target that aligns no scalar beyond a word.
const WORD_ALIGNED: Target =
    Target { systems: &[Linux, Musl, Bare], usual_compiler: GCC, scalar_cap: 4, ..PLAIN32 };

const AMD64: Target = Target { arch: X86_64, gcc_takes_ms_struct: true, ..LP64 };
const I386: Target = Target {
    arch: X86,
    long_double: 12,
    align8: 4,
    takes_align_double: true,
    gcc_takes_ms_struct: true,
    gcc_lowers_to_long_long: true,
    ..ILP32
};

const ARM64: Target = Target {
    arch: Aarch64,
    vector_cap: 16,
    aligns_wide_bit_int: true,
    bit_fields: BitFields::Arm,
    ..LP64
};
const ARM: Target = Target {
    arch: Arm,
    systems: &[Linux, Musl, FreeBsd, NetBsd, OpenBsd],
    vector_cap: 8,
    bit_fields: BitFields::Arm,
    gcc_realigns_small_classes: true,
    ..PLAIN32
};
const BARE_ARM: Target =
    Target { systems: &[Bare], has_short_enums: true, with_clang: with_clang(&ARM), ..ARM };

const POWERPC64: Target =
    Target { arch: PowerPc64, systems: &[Linux, NetBsd, Bare], gcc_takes_ms_struct: true, ..LP64 };
const POWERPC64_MUSL: Target =
    Target { systems: &[Musl, FreeBsd, OpenBsd], long_double: 8, ..POWERPC64 };
const POWERPC: Target = Target {
    arch: PowerPc,
    systems: &[Linux, Bare],
    widest_atomic: 4,
    gcc_takes_ms_struct: true,
    ..ILP32
};

const MIPS: Target = Target { arch: Mips, widest_atomic: 4, ..PLAIN32 };
const MIPS_N32: Target = Target { arch: MipsN32, systems: &[Linux, Musl], ..ILP32 };
const MIPS64: Target =
    Target { arch: Mips64, systems: &[Linux, Musl, NetBsd, OpenBsd, Bare], ..PLAIN64 };
const LOONGARCH64: Target = Target { arch: LoongArch64, ..PLAIN64 };
const LOONGARCH32: Target = Target { arch: LoongArch32, widest_atomic: 4, ..ILP32 };

const APPLE: Target = Target {
    systems: &[Apple],
    usual_compiler: CLANG,
    vector_cap: 16,
    pod_rule: PodRule::OldClang,
    packs_non_pod_members: true,
    ..LP64
};
const APPLE_ARM64: Target = Target {
    arch: Aarch64,
    long_double: 8,
    aligns_wide_bit_int: true,
    pod_rule: PodRule::Cpp11,
    ..APPLE
};
const APPLE32: Target = Target { pointer: 4, long: 4, align8: 4, widest_atomic: 8, ..APPLE };
const APPLE_ARM: Target = Target {
    arch: Arm,
    long_double: 8,
    vector_cap: NO_CAP,
    bit_fields: BitFields::AppleArm32,
    ..APPLE32
};

const MINGW: Target =
    Target { systems: &[Mingw], long: 4, wide_char: 2, bit_fields: BitFields::Microsoft, ..AMD64 };
const MINGW32: Target =
    Target { arch: X86, pointer: 4, long_double: 12, widest_atomic: 8, ..MINGW };
const MINGW_ARM64: Target = Target {
    arch: Aarch64,
    usual_compiler: CLANG,
    long_double: 8,
    vector_cap: 16,
    aligns_wide_bit_int: true,
    ..MINGW
};
const MINGW_ARM: Target =
    Target { arch: Arm, usual_compiler: CLANG, long_double: 8, vector_cap: 8, ..MINGW32 };

/// The same processor under Microsoft's compiler.
const fn msvc(name: &'static str, mingw: Target) -> Target {
    let usual_compiler = Some(Compiler::Msvc);
    Target { name, systems: &[Msvc], family: Family::Msvc, usual_compiler, long_double: 8, ..mingw }
}

const fn android(name: &'static str, linux: Target) -> Target {
    Target { name, systems: &[Android], usual_compiler: CLANG, ..linux }
}

const fn big_endian(name: &'static str, little: Target) -> Target {
    Target { name, is_big_endian: true, ..little }
}

const WASM32: Target = Target {
    arch: Wasm32,
    systems: &[Bare],
    usual_compiler: CLANG,
    lookalike: Some(Emscripten),
    pod_rule: PodRule::Cpp11,
    ..ILP32
};
const WASM64: Target = Target { arch: Wasm64, pointer: 8, long: 8, ..WASM32 };

const fn emscripten(name: &'static str, wasm: Target) -> Target {
    Target { name, systems: &[Emscripten], lookalike: None, long_double_cap: 8, ..wasm }
}

const SIXTEEN_BIT: Target = Target {
    systems: &[Bare],
    pointer: 2,
    int: 2,
    wide_char: 2,
    long_double: 8,
    widest_atomic: 0,
    ..ILP32
};
const AVR: Target = Target { arch: Avr, double: 4, long_double: 4, scalar_cap: 1, ..SIXTEEN_BIT };
const CLANG_AVR: Target = Target {
    with_clang: with_clang_before(Some(20), &Target { aligns_short: true, ..AVR }),
    ..AVR
};
const BPF: Target = Target { arch: Bpf, usual_compiler: CLANG, long_double: 8, ..PLAIN64 };

pub static TARGETS: [Target; 69] = [
    Target { name: "x86_64-linux-gnu", ..AMD64 },
    Target { name: "i686-linux-gnu", ..I386 },
    Target {
        name: "x86_64-linux-gnux32",
        arch: X32,
        systems: &[Linux, Musl],
        pointer: 4,
        long: 4,
        ..AMD64
    },
    Target { name: "aarch64-linux-gnu", ..ARM64 },
    big_endian("aarch64_be-linux-gnu", ARM64),
    Target {
        name: "aarch64-linux-gnu_ilp32",
        arch: Aarch64Ilp32,
        usual_compiler: GCC,
        systems: &[Linux],
        pointer: 4,
        long: 4,
        ..ARM64
    },
    Target { name: "arm-linux-gnueabihf", ..ARM },
    big_endian("armeb-linux-gnueabihf", ARM),
    Target { name: "thumbv7m-none-eabi", ..BARE_ARM },
    big_endian("armeb-none-eabi", BARE_ARM),
    Target { name: "riscv64-linux-gnu", arch: Riscv64, ..LP64 },
    Target { name: "riscv32-unknown-elf", arch: Riscv32, widest_atomic: 16, ..ILP32 },
    Target { name: "powerpc64le-linux-gnu", ..POWERPC64 },
    Target { name: "powerpc64le-linux-musl", ..POWERPC64_MUSL },
    big_endian("powerpc64-linux-gnu", POWERPC64),
    big_endian("powerpc64-linux-musl", POWERPC64_MUSL),
    big_endian("powerpc-linux-gnu", POWERPC),
    big_endian(
        "powerpc-linux-musl",
        Target { systems: &[Musl, FreeBsd, NetBsd, OpenBsd], long_double: 8, ..POWERPC },
    ),
    Target { name: "powerpcle-linux-gnu", ..POWERPC },
    big_endian(
        "s390x-linux-gnu",
        Target { arch: S390x, scalar_cap: 8, vector_cap_with_unit: Some(8), ..LP64 },
    ),
    big_endian(
        "s390-linux-gnu",
        Target {
            arch: S390,
            usual_compiler: GCC,
            systems: &[Linux],
            scalar_cap: 8,
            vector_cap_with_unit: Some(8),
            ..ILP32
        },
    ),
    Target {
        name: "loongarch64-linux-gnu",
        aligns_wide_bit_int: true,
        with_clang: with_clang_before(Some(21), &LOONGARCH64),
        ..LOONGARCH64
    },
    Target {
        name: "loongarch32-linux-gnu",
        aligns_wide_bit_int: true,
        with_clang: with_clang_before(Some(21), &LOONGARCH32),
        ..LOONGARCH32
    },
    big_endian("mips-linux-gnu", MIPS),
    Target { name: "mipsel-linux-gnu", ..MIPS },
    big_endian("mips64-linux-gnuabi64", MIPS64),
    Target { name: "mips64el-linux-gnuabi64", ..MIPS64 },
    big_endian("mips64-linux-gnuabin32", MIPS_N32),
    Target { name: "mips64el-linux-gnuabin32", ..MIPS_N32 },
    big_endian(
        "sparc-linux-gnu",
        Target {
            arch: Sparc,
            systems: &[Linux, Solaris],
            long_double: 16,
            with_clang: with_clang_before(Some(22), &PLAIN32),
            ..PLAIN32
        },
    ),
    big_endian("sparc64-linux-gnu", Target { arch: Sparc64, ..PLAIN64 }),
    Target {
        name: "alpha-linux-gnu",
        arch: Alpha,
        usual_compiler: GCC,
        systems: &[Linux],
        ..PLAIN64
    },
    Target { name: "arc-linux-gnu", arch: Arc, ..WORD_ALIGNED },
    Target {
        name: "hexagon-unknown-linux-musl",
        arch: Hexagon,
        systems: &[Linux, Musl, Bare],
        usual_compiler: CLANG,
        has_short_enums: true,
        ..PLAIN32
    },
    big_endian(
        "hppa-linux-gnu",
        Target { arch: Hppa, usual_compiler: GCC, systems: &[Linux], ..PLAIN32 },
    ),
    big_endian(
        "lanai-unknown-none",
        Target {
            arch: Lanai,
            systems: &[Bare],
            usual_compiler: CLANG,
            widest_atomic: 0,
            ..PLAIN32
        },
    ),
    big_endian(
        "m68k-linux-gnu",
        Target {
            arch: M68k,
            systems: &[Linux, Musl],
            long_double: 12,
            scalar_cap: 2,
            bit_fields: BitFields::M68k,
            with_clang: with_clang(&Target { widest_atomic: 0, ..PLAIN32 }),
            ..ILP32
        },
    ),
    Target { name: "sh4-linux-gnu", arch: SuperH, systems: &[Linux, Musl], ..WORD_ALIGNED },
    Target {
        name: "ve-unknown-linux-gnu",
        arch: VectorEngine,
        systems: &[Linux],
        usual_compiler: CLANG,
        bit_fields: BitFields::Arm,
        ..PLAIN64
    },
    Target {
        name: "xtensa-unknown-elf",
        arch: Xtensa,
        usual_compiler: GCC,
        systems: &[Bare],
        wide_char: 2,
        long_double: 8,
        ..ILP32
    },
    android("x86_64-linux-android", AMD64),
    android("i686-linux-android", Target { long_double: 8, ..I386 }),
    android("aarch64-linux-android", ARM64),
    android(
        "armv7-linux-androideabi",
        Target { vector_cap: NO_CAP, lookalike: Some(Linux), ..ARM },
    ),
    android("riscv64-linux-android", Target { arch: Riscv64, ..LP64 }),
    Target { name: "x86_64-apple-darwin", arch: X86_64, vector_cap_with_unit: Some(32), ..APPLE },
    Target { name: "arm64-apple-darwin", ..APPLE_ARM64 },
    Target {
        name: "arm64_32-apple-watchos",
        arch: Aarch64Ilp32,
        pointer: 4,
        long: 4,
        bit_fields: BitFields::AppleArm32,
        ..APPLE_ARM64
    },
    Target {
        name: "armv7k-apple-watchos",
        arch: ArmV7k,
        align8: 8,
        pod_rule: PodRule::Cpp11,
        ..APPLE_ARM
    },
    Target { name: "armv7-apple-ios", ..APPLE_ARM },
    Target { name: "i386-apple-darwin", arch: X86, ..APPLE32 },
    msvc("x86_64-pc-windows-msvc", MINGW),
    msvc("i686-pc-windows-msvc", MINGW32),
    msvc("aarch64-pc-windows-msvc", MINGW_ARM64),
    msvc("thumbv7a-pc-windows-msvc", MINGW_ARM),
    Target { name: "x86_64-w64-mingw32", ..MINGW },
    Target { name: "i686-w64-mingw32", ..MINGW32 },
    Target { name: "aarch64-w64-mingw32", ..MINGW_ARM64 },
    Target { name: "armv7-w64-mingw32", ..MINGW_ARM },
    Target { name: "x86_64-pc-cygwin", systems: &[Cygwin], wide_char: 2, ..AMD64 },
    Target {
        name: "i686-pc-cygwin",
        systems: &[Cygwin],
        bit_fields: BitFields::SystemV,
        ..MINGW32
    },
    Target { name: "wasm32-unknown-unknown", ..WASM32 },
    Target { name: "wasm64-unknown-unknown", ..WASM64 },
    emscripten("wasm32-unknown-emscripten", WASM32),
    emscripten("wasm64-unknown-emscripten", WASM64),
    Target {
        name: "avr-unknown-none",
        bit_fields: BitFields::Unaligned,
        with_clang: with_clang(&CLANG_AVR),
        ..AVR
    },
    Target { name: "msp430-none-elf", arch: Msp430, scalar_cap: 2, ..SIXTEEN_BIT },
    Target { name: "bpfel-unknown-none", ..BPF },
    big_endian("bpfeb-unknown-none", BPF),
];

static UNKNOWN: [Target; 4] = [
    Target { name: "unknown-32-bit", has_rules: false, ..ILP32 },
    Target { name: "unknown-32-bit-big-endian", has_rules: false, is_big_endian: true, ..ILP32 },
    Target { name: "unknown-64-bit", has_rules: false, ..LP64 },
    Target { name: "unknown-64-bit-big-endian", has_rules: false, is_big_endian: true, ..LP64 },
];

/// The cache stores a row as its position.
impl Serialize for Target {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let position = TARGETS.iter().chain(&UNKNOWN).position(|row| row == self);
        position.ok_or_else(|| ser::Error::custom("not a row of the table"))?.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for &'static Target {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let row = TARGETS.iter().chain(&UNKNOWN).nth(usize::deserialize(deserializer)?);
        row.ok_or_else(|| de::Error::custom("not a row of the table"))
    }
}

impl Target {
    /// None where no row fits. An unnamed system is Linux where that exists, and otherwise none.
    pub fn find(arch: Arch, is_big_endian: bool, system: System) -> Option<&'static Self> {
        if system == Unnamed {
            return [Linux, Bare]
                .into_iter()
                .find_map(|usual| Self::find(arch, is_big_endian, usual));
        }
        TARGETS.iter().find(|row| {
            row.arch == arch && row.is_big_endian == is_big_endian && row.systems.contains(&system)
        })
    }

    pub fn without_rules(is_64_bit: bool, is_big_endian: bool) -> &'static Self {
        &UNKNOWN[2 * usize::from(is_64_bit) + usize::from(is_big_endian)]
    }

    /// The MinGW row for the same processor, where there is one.
    pub fn as_mingw(&'static self) -> &'static Self {
        Self::find(self.arch, self.is_big_endian, Mingw).unwrap_or(self)
    }

    /// The row that a file which was taken for this one may be for instead.
    pub fn lookalike(&self) -> Option<&'static Self> {
        Self::find(self.arch, self.is_big_endian, self.lookalike?)
    }
}
