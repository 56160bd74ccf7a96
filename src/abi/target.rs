//! What differs between targets, as one table.

use crate::model::{Compiler, Dialect, Element, Inheritance, Language, Scalar, ScalarKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    /// System V for C, and the Itanium ABI for C++.
    Itanium,
    Msvc,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BitFields {
    SystemV,
    /// As System V, but unnamed and zero-width fields align the record too.
    Arm,
    /// Whole units of the declared type.
    Microsoft,
    /// Types impose no alignment; a zero-width field aligns to a word.
    AppleArm32,
}

/// Which classes keep their tail padding to themselves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PodRule {
    Cpp03,
    /// As C++03, but `= default` counts as user-provided, as it did up to clang 15.
    OldClang,
    /// Trivial and standard-layout.
    Cpp11,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Target {
    pub name: &'static str,
    pub family: Family,
    /// False where padscan can read the file but does not know the ABI.
    pub has_rules: bool,
    pub is_big_endian: bool,
    pub is_apple: bool,
    /// The compiler that predictions for this target follow, if only one is usual.
    pub usual_compiler: Option<Compiler>,
    pub pointer: u32,
    pub int: u32,
    pub long: u32,
    pub wide_char: u32,
    pub double: u32,
    pub long_double: u32,
    /// No plain scalar is aligned beyond this.
    scalar_cap: u32,
    /// Alignment of `long long` and `double` in a record.
    align8: u32,
    vector_cap: u32,
    pub bit_fields: BitFields,
    pub pod_rule: PodRule,
}

const NO_CAP: u32 = 1 << 28;

const LP64: Target = Target {
    name: "",
    family: Family::Itanium,
    has_rules: true,
    is_big_endian: false,
    is_apple: false,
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
    bit_fields: BitFields::SystemV,
    pod_rule: PodRule::Cpp03,
};
const ILP32: Target = Target { pointer: 4, long: 4, ..LP64 };
const ARM: Target =
    Target { long_double: 8, scalar_cap: 8, vector_cap: 8, bit_fields: BitFields::Arm, ..ILP32 };
const APPLE: Target =
    Target { is_apple: true, usual_compiler: Some(Compiler::Clang), vector_cap: 16, ..LP64 };
const MINGW: Target = Target { long: 4, wide_char: 2, bit_fields: BitFields::Microsoft, ..LP64 };
const MSVC: Target =
    Target { family: Family::Msvc, usual_compiler: Some(Compiler::Msvc), long_double: 8, ..MINGW };
const WASM: Target =
    Target { usual_compiler: Some(Compiler::Clang), pod_rule: PodRule::Cpp11, ..ILP32 };
const SIXTEEN_BIT: Target = Target { pointer: 2, int: 2, wide_char: 2, long_double: 8, ..ILP32 };

pub static TARGETS: [Target; 28] = [
    Target { name: "x86_64-linux-gnu", ..LP64 },
    Target { name: "i686-linux-gnu", long_double: 12, align8: 4, ..ILP32 },
    Target { name: "x86_64-linux-gnux32", ..ILP32 },
    Target { name: "aarch64-linux-gnu", vector_cap: 16, bit_fields: BitFields::Arm, ..LP64 },
    Target { name: "arm-linux-gnueabihf", ..ARM },
    Target { name: "thumbv7m-none-eabi", ..ARM },
    Target { name: "riscv64-linux-gnu", ..LP64 },
    Target { name: "riscv32-unknown-elf", ..ILP32 },
    Target { name: "powerpc64le-linux-gnu", ..LP64 },
    Target { name: "powerpc64-linux-gnu", is_big_endian: true, ..LP64 },
    Target { name: "powerpc-linux-gnu", is_big_endian: true, ..ILP32 },
    Target { name: "s390x-linux-gnu", is_big_endian: true, scalar_cap: 8, ..LP64 },
    Target { name: "loongarch64-linux-gnu", ..LP64 },
    Target { name: "x86_64-apple-darwin", pod_rule: PodRule::OldClang, ..APPLE },
    Target { name: "arm64-apple-darwin", long_double: 8, pod_rule: PodRule::Cpp11, ..APPLE },
    Target {
        name: "armv7-apple-ios",
        pointer: 4,
        long: 4,
        long_double: 8,
        align8: 4,
        vector_cap: NO_CAP,
        bit_fields: BitFields::AppleArm32,
        pod_rule: PodRule::OldClang,
        ..APPLE
    },
    Target {
        name: "i386-apple-darwin",
        pointer: 4,
        long: 4,
        align8: 4,
        pod_rule: PodRule::OldClang,
        ..APPLE
    },
    Target { name: "x86_64-pc-windows-msvc", ..MSVC },
    Target { name: "i686-pc-windows-msvc", pointer: 4, ..MSVC },
    Target { name: "aarch64-pc-windows-msvc", vector_cap: 16, ..MSVC },
    Target { name: "x86_64-w64-mingw32", ..MINGW },
    Target { name: "i686-w64-mingw32", pointer: 4, long_double: 12, ..MINGW },
    Target { name: "wasm32-unknown-unknown", ..WASM },
    Target { name: "wasm64-unknown-unknown", pointer: 8, long: 8, ..WASM },
    Target { name: "avr-unknown-none", double: 4, long_double: 4, scalar_cap: 1, ..SIXTEEN_BIT },
    Target { name: "msp430-none-elf", scalar_cap: 2, ..SIXTEEN_BIT },
    Target { name: "bpfel-unknown-none", long_double: 8, ..LP64 },
    Target { name: "bpfeb-unknown-none", long_double: 8, is_big_endian: true, ..LP64 },
];

static UNKNOWN: [Target; 4] = [
    Target { name: "unknown-32-bit", has_rules: false, ..ILP32 },
    Target { name: "unknown-32-bit-big-endian", has_rules: false, is_big_endian: true, ..ILP32 },
    Target { name: "unknown-64-bit", has_rules: false, ..LP64 },
    Target { name: "unknown-64-bit-big-endian", has_rules: false, is_big_endian: true, ..LP64 },
];

impl Target {
    pub fn without_rules(is_64_bit: bool, is_big_endian: bool) -> &'static Self {
        &UNKNOWN[2 * usize::from(is_64_bit) + usize::from(is_big_endian)]
    }

    pub fn is_msvc(&self) -> bool {
        self.family == Family::Msvc
    }

    pub(super) fn is_avr(&self) -> bool {
        self.scalar_cap == 1
    }

    /// Whether gcc takes an 8-byte record for a `long long`, which is aligned to 4 here.
    pub(super) fn lowers_small_records(&self, dialect: &Dialect) -> bool {
        self.is_x86_32() && self.align8 == 4 && dialect.is_gcc() && !dialect.aligns_double
    }

    fn is_x86_32(&self) -> bool {
        self.name.starts_with("i686")
    }

    pub(super) fn pointer_align(&self) -> u32 {
        self.pointer.min(self.scalar_cap)
    }

    pub fn bit_field_style(&self, dialect: &Dialect) -> BitFields {
        match (dialect.ms_bit_fields, self.bit_fields) {
            (Some(true), _) => BitFields::Microsoft,
            (Some(false), BitFields::Microsoft) if !self.is_msvc() => BitFields::SystemV,
            (_, style) => style,
        }
    }

    /// Whether bit-fields take whole units of their type.
    pub fn has_unit_bit_fields(&self, dialect: &Dialect) -> bool {
        self.bit_field_style(dialect) == BitFields::Microsoft
    }

    /// Size and alignment of anything but a record.
    pub fn measure(&self, element: Element, dialect: &Dialect) -> Option<(u64, u32)> {
        match element {
            Element::Scalar(it) => Some((it.size.into(), self.scalar_align(it, dialect))),
            Element::Complex(it) => Some((2 * u64::from(it.size), self.scalar_align(it, dialect))),
            Element::Vector { size, is_integer } => {
                Some((size.into(), self.vector_align(size, is_integer, dialect)))
            }
            Element::Record(_) | Element::Unknown => None,
        }
    }

    fn scalar_align(&self, scalar: Scalar, dialect: &Dialect) -> u32 {
        let natural = 1 << scalar.size.max(1).trailing_zeros();
        let align8 = match dialect.language {
            Language::Go => self.pointer,
            _ if dialect.aligns_double => 8,
            _ => self.align8,
        };
        let align = match scalar.kind {
            ScalarKind::DataMemberPointer(_) | ScalarKind::FunctionMemberPointer(_) => {
                self.member_pointer_align(scalar)
            }
            ScalarKind::OtherFloat => natural,
            // Until version 20, clang aligned this one type on AVR.
            ScalarKind::Short if !dialect.is_gcc() && dialect.version < 20 => return natural,
            ScalarKind::BitInt if self.bit_fields != BitFields::Arm => natural.min(align8),
            _ if natural == 8 => align8,
            _ => natural,
        };
        align.min(self.scalar_cap)
    }

    fn member_pointer_align(&self, scalar: Scalar) -> u32 {
        match scalar.kind {
            _ if !self.is_msvc() => self.pointer,
            _ if self.pointer == 4 => {
                if scalar.size > 4 {
                    8
                } else {
                    4
                }
            }
            ScalarKind::DataMemberPointer(_) => 4,
            _ => 8,
        }
    }

    fn vector_align(&self, size: u32, is_integer: bool, dialect: &Dialect) -> u32 {
        let natural = 1 << size.max(1).trailing_zeros();
        let is_s390x = self.name.starts_with("s390x");
        let has_avx = self.is_apple && self.name.starts_with("x86") && dialect.has_vector_unit;
        // Without MMX, gcc passes such a vector as a `long long`.
        let is_long_long = size == 8 && is_integer && dialect.is_gcc() && !dialect.has_vector_unit;
        match () {
            () if is_s390x && dialect.has_vector_unit => natural.min(8),
            () if has_avx => natural.min(32),
            () if is_long_long && self.is_x86_32() && !dialect.aligns_double => self.align8,
            () => natural.min(self.vector_cap),
        }
    }

    /// Size and alignment of `_Atomic T`, given those of `T`.
    pub(super) fn atomic(&self, size: u64, align: u32, dialect: &Dialect) -> (u64, u32) {
        if self.pointer == 2 || size > 16 {
            (size, align)
        } else if dialect.is_gcc() {
            let wanted = if size.is_power_of_two() { size as u32 } else { 1 };
            (size, align.max(wanted.min(self.scalar_cap)))
        } else if size <= 2 * u64::from(self.pointer)
            && !(size > 8 && self.name.starts_with("wasm"))
        {
            let size = size.next_power_of_two();
            (size, size as u32)
        } else {
            (size, align)
        }
    }

    /// The size on this target of a scalar whose size follows the target.
    pub fn size_of(&self, kind: ScalarKind) -> Option<u32> {
        let adjustments = |inheritance| match inheritance {
            Inheritance::Single => 0,
            Inheritance::Multiple => 4,
            Inheritance::Virtual => 8,
            Inheritance::Unknown => 12,
        };
        Some(match kind {
            ScalarKind::Fixed | ScalarKind::Short | ScalarKind::OtherFloat | ScalarKind::BitInt => {
                return None;
            }
            ScalarKind::Int => self.int,
            ScalarKind::Long => self.long,
            ScalarKind::Pointer | ScalarKind::Reference => self.pointer,
            ScalarKind::WideChar => self.wide_char,
            ScalarKind::Float => 4,
            ScalarKind::Double => self.double,
            ScalarKind::LongDouble => self.long_double,
            ScalarKind::DataMemberPointer(_) if !self.is_msvc() => self.pointer,
            ScalarKind::FunctionMemberPointer(_) if !self.is_msvc() => 2 * self.pointer,
            ScalarKind::DataMemberPointer(inheritance) => adjustments(inheritance).max(4),
            ScalarKind::FunctionMemberPointer(inheritance) => {
                (self.pointer + adjustments(inheritance)).next_multiple_of(self.pointer)
            }
        })
    }
}
