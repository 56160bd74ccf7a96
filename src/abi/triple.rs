//! Finds a target by any usual spelling of its triple: LLVM's, GNU's or Rust's.

use super::platform::Arch::{self, *};
use super::platform::System::{self, *};
use super::target::Target;

const LITTLE: bool = false;
const BIG: bool = true;

/// The spellings of a triple's first word. A `*` stands for any text, and the first match counts.
const ARCHES: &[(&str, Arch, bool)] = &[
    ("x86_64 x86_64h amd64 x64", X86_64, LITTLE),
    ("i386 i486 i586 i686 x86", X86, LITTLE),
    ("aarch64 arm64 arm64e", Aarch64, LITTLE),
    ("arm64* armv7k riscv32e*", Other, LITTLE),
    ("armeb* thumbeb*", Arm, BIG),
    ("arm* thumb* cortex*", Arm, LITTLE),
    ("riscv64*", Riscv64, LITTLE),
    ("riscv32*", Riscv32, LITTLE),
    ("powerpc64le ppc64le ppc64el", PowerPc64, LITTLE),
    ("powerpc64 ppc64", PowerPc64, BIG),
    ("powerpc ppc", PowerPc, BIG),
    ("s390x systemz", S390x, BIG),
    ("loongarch64", LoongArch64, LITTLE),
    ("wasm32 wasm32v1", Wasm32, LITTLE),
    ("wasm64", Wasm64, LITTLE),
    ("avr", Avr, LITTLE),
    ("msp430", Msp430, LITTLE),
    ("bpf bpfel", Bpf, LITTLE),
    ("bpfeb", Bpf, BIG),
];

/// The spellings of all that follows the first word, matched in the same way.
const SYSTEMS: &[(&str, System)] = &[
    ("*mingw* *windows-gnu*", Mingw),
    ("*msvc* *windows* *win32* *uefi*", Msvc),
    ("*apple* *darwin* *macos* *ios*", Apple),
    ("*android*", Android),
    ("*linux* *bsd* *wasi* *solaris* *illumos*", Linux),
    ("*none* *eabi* *elf* m*", Bare),
    ("unknown pc unknown-unknown pc-unknown", Linux),
];

/// Endings that select another pointer size on the same processor.
const NARROW_ABIS: &[(&str, Arch, Arch)] = &[("*x32", X86_64, X32)];

fn is_spelled(spellings: &str, text: &str) -> bool {
    spellings.split(' ').any(|spelling| {
        let fixed = spelling.trim_matches('*');
        match (spelling.starts_with('*'), spelling.ends_with('*')) {
            (true, true) => text.contains(fixed),
            (true, false) => text.ends_with(fixed),
            (false, true) => text.starts_with(fixed),
            (false, false) => text == fixed,
        }
    })
}

impl Target {
    /// None where no row fits, as for AIX.
    pub fn from_triple(triple: &str) -> Option<&'static Self> {
        let triple = triple.trim().to_ascii_lowercase().replace("x86-64", "x86_64");
        let (first, rest) = triple.split_once('-').unwrap_or((&triple, "unknown"));
        let &(_, arch, is_big_endian) =
            ARCHES.iter().find(|(names, ..)| is_spelled(names, first))?;
        let &(_, system) = SYSTEMS.iter().find(|(names, _)| is_spelled(names, rest))?;
        let narrow =
            NARROW_ABIS.iter().find(|&&(names, wide, _)| wide == arch && is_spelled(names, rest));
        Self::find(narrow.map_or(arch, |&(.., narrow)| narrow), is_big_endian, system)
    }

    /// The target that padscan itself was built for.
    pub fn host() -> Option<&'static Self> {
        let arch = match std::env::consts::ARCH {
            "powerpc64" if cfg!(target_endian = "little") => "powerpc64le",
            arch => arch,
        };
        Self::from_triple(&format!("{arch}-{}", std::env::consts::OS))
    }
}

#[cfg(test)]
mod tests {
    use super::Target;
    use crate::abi::TARGETS;

    #[test]
    fn every_target_is_found_by_its_own_name() {
        for target in &TARGETS {
            assert_eq!(Target::from_triple(target.name), Some(target));
        }
    }

    #[test]
    fn usual_spellings_are_found() {
        for (spelling, name) in [
            ("armv7-unknown-linux-gnueabihf", "arm-linux-gnueabihf"),
            ("aarch64-apple-darwin", "arm64-apple-darwin"),
            ("arm64-apple-macos11", "arm64-apple-darwin"),
            ("x86_64-pc-windows-gnu", "x86_64-w64-mingw32"),
            ("i386-pc-windows-msvc19.33.0", "i686-pc-windows-msvc"),
            ("riscv64gc-unknown-linux-gnu", "riscv64-linux-gnu"),
            ("thumbv7em-none-eabihf", "thumbv7m-none-eabi"),
            ("cortex-m4", "thumbv7m-none-eabi"),
            ("wasm32-wasip1", "wasm32-unknown-unknown"),
            ("wasm32", "wasm32-unknown-unknown"),
        ] {
            assert_eq!(Target::from_triple(spelling).map(|target| target.name), Some(name));
        }
    }

    #[test]
    fn other_abis_are_not_mistaken_for_a_neighbour() {
        for triple in ["powerpc64-ibm-aix", "x86_64-pc-cygwin", "arm64_32-apple-watchos", "m68k"] {
            assert_eq!(Target::from_triple(triple), None);
        }
    }
}
