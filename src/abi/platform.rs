//! The words in which a triple or an object file names its target.

/// An instruction set, with its pointer size where one set has two.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arch {
    X86_64,
    /// x86-64 with 32-bit pointers.
    X32,
    X86,
    Aarch64,
    Arm,
    Riscv32,
    Riscv64,
    PowerPc,
    PowerPc64,
    S390x,
    LoongArch64,
    Wasm32,
    Wasm64,
    Avr,
    Msp430,
    Bpf,
    /// One that padscan has no rules for.
    Other,
}

/// An operating system, with its C library where that changes the ABI.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum System {
    /// GNU/Linux, and any ELF file that does not name its system.
    Linux,
    Android,
    /// No operating system.
    Bare,
    Apple,
    Msvc,
    Mingw,
}
