//! One row for each target. docs/architecture.md says how to add one.

use super::platform::Arch::{self, *};
use super::platform::System::{self, *};
use super::target::{BitFields, Family, PodRule, Target};
use crate::model::Compiler;

const NO_CAP: u32 = 1 << 28;
const ANY_ELF: &[System] = &[Linux, Android, Bare];

const LP64: Target = Target {
    name: "",
    arch: Other,
    systems: ANY_ELF,
    family: Family::Itanium,
    has_rules: true,
    is_big_endian: false,
    usual_compiler: None,
    pointer: 8,
    int: 4,
    long: 8,
    wide_char: 4,
    double: 8,
    long_double: 16,
    scalar_cap: 16,
    align8: 8,
    vector_cap: NO_CAP,
    vector_cap_with_unit: None,
    aligns_wide_bit_int: false,
    widest_atomic: 16,
    bit_fields: BitFields::SystemV,
    pod_rule: PodRule::Cpp03,
    packs_non_pod_members: false,
    old_clang_aligns_short: false,
    gcc_takes_ms_struct: false,
    gcc_lowers_to_long_long: false,
    gcc_realigns_small_classes: false,
};
const ILP32: Target = Target { pointer: 4, long: 4, widest_atomic: 8, ..LP64 };
const AMD64: Target = Target { arch: X86_64, gcc_takes_ms_struct: true, ..LP64 };
const ARM: Target = Target {
    arch: Arm,
    long_double: 8,
    scalar_cap: 8,
    vector_cap: 8,
    bit_fields: BitFields::Arm,
    ..ILP32
};
const POWERPC64: Target = Target { arch: PowerPc64, gcc_takes_ms_struct: true, ..LP64 };
const APPLE: Target = Target {
    systems: &[Apple],
    usual_compiler: Some(Compiler::Clang),
    vector_cap: 16,
    pod_rule: PodRule::OldClang,
    packs_non_pod_members: true,
    ..LP64
};
const APPLE32: Target = Target { pointer: 4, long: 4, align8: 4, widest_atomic: 8, ..APPLE };
const MINGW: Target =
    Target { systems: &[Mingw], long: 4, wide_char: 2, bit_fields: BitFields::Microsoft, ..AMD64 };
const MSVC: Target = Target {
    systems: &[Msvc],
    family: Family::Msvc,
    usual_compiler: Some(Compiler::Msvc),
    long_double: 8,
    ..MINGW
};
const WASM: Target =
    Target { usual_compiler: Some(Compiler::Clang), pod_rule: PodRule::Cpp11, ..ILP32 };
const SIXTEEN_BIT: Target =
    Target { pointer: 2, int: 2, wide_char: 2, long_double: 8, widest_atomic: 0, ..ILP32 };
const BPF: Target = Target { arch: Bpf, long_double: 8, ..LP64 };

pub static TARGETS: [Target; 28] = [
    Target { name: "x86_64-linux-gnu", ..AMD64 },
    Target {
        name: "i686-linux-gnu",
        arch: X86,
        systems: &[Linux, Bare],
        long_double: 12,
        align8: 4,
        gcc_takes_ms_struct: true,
        gcc_lowers_to_long_long: true,
        ..ILP32
    },
    Target { name: "x86_64-linux-gnux32", arch: X32, gcc_takes_ms_struct: true, ..ILP32 },
    Target {
        name: "aarch64-linux-gnu",
        arch: Aarch64,
        vector_cap: 16,
        aligns_wide_bit_int: true,
        bit_fields: BitFields::Arm,
        ..LP64
    },
    Target {
        name: "arm-linux-gnueabihf",
        systems: &[Linux, Android],
        gcc_realigns_small_classes: true,
        ..ARM
    },
    Target { name: "thumbv7m-none-eabi", systems: &[Bare], ..ARM },
    Target { name: "riscv64-linux-gnu", arch: Riscv64, ..LP64 },
    Target { name: "riscv32-unknown-elf", arch: Riscv32, ..ILP32 },
    Target { name: "powerpc64le-linux-gnu", ..POWERPC64 },
    Target { name: "powerpc64-linux-gnu", is_big_endian: true, ..POWERPC64 },
    Target {
        name: "powerpc-linux-gnu",
        arch: PowerPc,
        is_big_endian: true,
        gcc_takes_ms_struct: true,
        ..ILP32
    },
    Target {
        name: "s390x-linux-gnu",
        arch: S390x,
        is_big_endian: true,
        scalar_cap: 8,
        vector_cap_with_unit: Some(8),
        ..LP64
    },
    Target { name: "loongarch64-linux-gnu", arch: LoongArch64, ..LP64 },
    Target { name: "x86_64-apple-darwin", arch: X86_64, vector_cap_with_unit: Some(32), ..APPLE },
    Target {
        name: "arm64-apple-darwin",
        arch: Aarch64,
        long_double: 8,
        pod_rule: PodRule::Cpp11,
        ..APPLE
    },
    Target {
        name: "armv7-apple-ios",
        arch: Arm,
        long_double: 8,
        vector_cap: NO_CAP,
        bit_fields: BitFields::AppleArm32,
        ..APPLE32
    },
    Target { name: "i386-apple-darwin", arch: X86, ..APPLE32 },
    Target { name: "x86_64-pc-windows-msvc", ..MSVC },
    Target { name: "i686-pc-windows-msvc", arch: X86, pointer: 4, widest_atomic: 8, ..MSVC },
    Target { name: "aarch64-pc-windows-msvc", arch: Aarch64, vector_cap: 16, ..MSVC },
    Target { name: "x86_64-w64-mingw32", ..MINGW },
    Target {
        name: "i686-w64-mingw32",
        arch: X86,
        pointer: 4,
        long_double: 12,
        widest_atomic: 8,
        ..MINGW
    },
    Target { name: "wasm32-unknown-unknown", arch: Wasm32, ..WASM },
    Target { name: "wasm64-unknown-unknown", arch: Wasm64, pointer: 8, long: 8, ..WASM },
    Target {
        name: "avr-unknown-none",
        arch: Avr,
        double: 4,
        long_double: 4,
        scalar_cap: 1,
        bit_fields: BitFields::Unaligned,
        old_clang_aligns_short: true,
        ..SIXTEEN_BIT
    },
    Target { name: "msp430-none-elf", arch: Msp430, scalar_cap: 2, ..SIXTEEN_BIT },
    Target { name: "bpfel-unknown-none", usual_compiler: Some(Compiler::Clang), ..BPF },
    Target {
        name: "bpfeb-unknown-none",
        usual_compiler: Some(Compiler::Clang),
        is_big_endian: true,
        ..BPF
    },
];

static UNKNOWN: [Target; 4] = [
    Target { name: "unknown-32-bit", has_rules: false, ..ILP32 },
    Target { name: "unknown-32-bit-big-endian", has_rules: false, is_big_endian: true, ..ILP32 },
    Target { name: "unknown-64-bit", has_rules: false, ..LP64 },
    Target { name: "unknown-64-bit-big-endian", has_rules: false, is_big_endian: true, ..LP64 },
];

impl Target {
    /// None where no row fits.
    pub fn find(arch: Arch, is_big_endian: bool, system: System) -> Option<&'static Self> {
        TARGETS.iter().find(|row| {
            row.arch == arch && row.is_big_endian == is_big_endian && row.systems.contains(&system)
        })
    }

    pub fn without_rules(is_64_bit: bool, is_big_endian: bool) -> &'static Self {
        &UNKNOWN[2 * usize::from(is_64_bit) + usize::from(is_big_endian)]
    }

    /// The MinGW row for the same processor, where there is one.
    #[allow(dead_code)]
    pub fn as_mingw(&'static self) -> &'static Self {
        Self::find(self.arch, self.is_big_endian, Mingw).unwrap_or(self)
    }
}
