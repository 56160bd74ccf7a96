//! The words in which a triple or an object file names its target.

/// An instruction set, with its data model where one set has several.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arch {
    X86_64,
    /// x86-64 with 32-bit pointers.
    X32,
    X86,
    Aarch64,
    /// AArch64 with 32-bit pointers.
    Aarch64Ilp32,
    Arm,
    /// The 32-bit Apple Watch.
    ArmV7k,
    Riscv32,
    Riscv64,
    PowerPc,
    PowerPc64,
    S390,
    S390x,
    LoongArch32,
    LoongArch64,
    Mips,
    /// MIPS64 with 32-bit pointers.
    MipsN32,
    Mips64,
    Sparc,
    Sparc64,
    Alpha,
    Arc,
    Hexagon,
    Hppa,
    Lanai,
    M68k,
    OpenRisc,
    SuperH,
    VectorEngine,
    Xtensa,
    Wasm32,
    Wasm64,
    Avr,
    Msp430,
    Bpf,
    /// An architecture that padscan has no rules for.
    Other,
}

/// An operating system, with its C library where that changes the ABI.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum System {
    /// Linux or the Hurd, with glibc.
    Linux,
    /// Linux with musl.
    Musl,
    Android,
    FreeBsd,
    NetBsd,
    OpenBsd,
    Solaris,
    /// No operating system, or WASI.
    Bare,
    Emscripten,
    Apple,
    Msvc,
    Mingw,
    Cygwin,
    /// The triple or the file names none.
    Unnamed,
}
