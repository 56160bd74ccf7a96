//! Finds a target by any usual spelling of its triple: LLVM's, GNU's or Rust's.

use super::{TARGETS, Target};

impl Target {
    pub fn from_triple(triple: &str) -> Option<&'static Self> {
        let triple = triple.trim().to_ascii_lowercase().replace("x86-64", "x86_64");
        let name = table_name(&triple)?;
        TARGETS.iter().find(|target| target.name == name)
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

#[derive(Clone, Copy, PartialEq)]
enum System {
    Elf,
    Bare,
    Apple,
    Msvc,
    Mingw,
}

fn table_name(triple: &str) -> Option<&'static str> {
    let (arch, rest) = triple.split_once('-').unwrap_or((triple, ""));
    let system = system(rest)?;
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| arch.starts_with(prefix));
    let is_elf = matches!(system, System::Elf | System::Bare);
    let is_arm32 = starts(&["arm", "thumb", "cortex"]) && !starts(&["arm64", "armeb", "thumbeb"]);
    Some(match (arch, system) {
        ("x86_64" | "x86_64h" | "amd64" | "x64", _) => match system {
            System::Apple => "x86_64-apple-darwin",
            System::Msvc => "x86_64-pc-windows-msvc",
            System::Mingw => "x86_64-w64-mingw32",
            _ if rest.ends_with("x32") => "x86_64-linux-gnux32",
            _ => "x86_64-linux-gnu",
        },
        ("i386" | "i486" | "i586" | "i686" | "x86", _) => match system {
            System::Apple => "i386-apple-darwin",
            System::Msvc => "i686-pc-windows-msvc",
            System::Mingw => "i686-w64-mingw32",
            // Its `long double` is a `double`, and the table has no row for that.
            _ if rest.contains("android") => return None,
            _ => "i686-linux-gnu",
        },
        ("aarch64" | "arm64" | "arm64e", System::Apple) => "arm64-apple-darwin",
        ("aarch64" | "arm64", System::Msvc) => "aarch64-pc-windows-msvc",
        ("aarch64" | "arm64", _) if is_elf => "aarch64-linux-gnu",
        ("armv7" | "armv7s", System::Apple) => "armv7-apple-ios",
        (_, System::Bare) if is_arm32 => "thumbv7m-none-eabi",
        (_, System::Elf) if is_arm32 => "arm-linux-gnueabihf",
        _ if !is_elf => return None,
        _ if starts(&["riscv64"]) => "riscv64-linux-gnu",
        _ if starts(&["riscv32"]) && !starts(&["riscv32e"]) => "riscv32-unknown-elf",
        ("powerpc64le" | "ppc64le" | "ppc64el", _) => "powerpc64le-linux-gnu",
        ("powerpc64" | "ppc64", _) => "powerpc64-linux-gnu",
        ("powerpc" | "ppc", _) => "powerpc-linux-gnu",
        ("s390x" | "systemz", _) => "s390x-linux-gnu",
        ("loongarch64", _) => "loongarch64-linux-gnu",
        ("wasm32" | "wasm32v1", _) => "wasm32-unknown-unknown",
        ("wasm64", _) => "wasm64-unknown-unknown",
        ("avr", _) => "avr-unknown-none",
        ("msp430", _) => "msp430-none-elf",
        ("bpf" | "bpfel", _) => "bpfel-unknown-none",
        ("bpfeb", _) => "bpfeb-unknown-none",
        _ => return None,
    })
}

/// None for a system whose rules are not in the table, such as AIX or Cygwin.
fn system(rest: &str) -> Option<System> {
    let has = |words: &[&str]| words.iter().any(|word| rest.contains(word));
    let is_plain = |word| matches!(word, "" | "unknown" | "pc");
    Some(match () {
        () if has(&["mingw", "windows-gnu"]) => System::Mingw,
        () if has(&["msvc", "windows", "win32", "uefi"]) => System::Msvc,
        () if has(&["apple", "darwin", "macos", "ios"]) => System::Apple,
        () if has(&["linux", "bsd", "android", "wasi", "solaris", "illumos"]) => System::Elf,
        () if has(&["none", "eabi", "elf"]) || rest.starts_with('m') => System::Bare,
        () if rest.split('-').all(is_plain) => System::Elf,
        () => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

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
