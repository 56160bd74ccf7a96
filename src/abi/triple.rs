//! Finds a target by any usual spelling of its triple: LLVM's, GNU's or Rust's.
//!
//! Every word but the vendor's must be known, since one that is not may name another ABI.

use super::platform::Arch::{self, *};
use super::platform::System::{self, *};
use super::target::Target;

const LITTLE: bool = false;
const BIG: bool = true;

/// The spellings of a triple's first word. A `*` stands for any text, and the first match counts.
const ARCHES: &[(&str, Arch, bool)] = &[
    ("x86_64 x86_64h amd64 x64", X86_64, LITTLE),
    ("i386 i486 i586 i686 x86", X86, LITTLE),
    ("aarch64 arm64 arm64e arm64ec", Aarch64, LITTLE),
    ("aarch64_be", Aarch64, BIG),
    ("arm64_32 aarch64_32", Aarch64Ilp32, LITTLE),
    ("armv7k thumbv7k", ArmV7k, LITTLE),
    ("arm64* riscv32e* riscv32be* riscv64be*", Other, LITTLE),
    ("armeb* thumbeb* armv*eb thumbv*eb armv*b", Arm, BIG),
    ("arm* thumb*", Arm, LITTLE),
    ("riscv64*", Riscv64, LITTLE),
    ("riscv32*", Riscv32, LITTLE),
    ("powerpc64le ppc64le ppc64el", PowerPc64, LITTLE),
    ("powerpc64 ppc64", PowerPc64, BIG),
    ("powerpcle ppcle ppc32le", PowerPc, LITTLE),
    ("powerpc ppc ppc32", PowerPc, BIG),
    ("s390x systemz", S390x, BIG),
    ("s390", S390, BIG),
    ("loongarch64 loong64", LoongArch64, LITTLE),
    ("loongarch32", LoongArch32, LITTLE),
    ("mips64el mips64r6el mipsisa64r6el", Mips64, LITTLE),
    ("mips64 mips64r6 mipsisa64r6", Mips64, BIG),
    ("mipsel mipsr6el mipsisa32r6el", Mips, LITTLE),
    ("mips mipsr6 mipsisa32r6", Mips, BIG),
    ("sparc64 sparcv9", Sparc64, BIG),
    ("sparc", Sparc, BIG),
    ("alpha", Alpha, LITTLE),
    ("arc", Arc, LITTLE),
    ("hexagon", Hexagon, LITTLE),
    ("hppa hppa1.1", Hppa, BIG),
    ("lanai", Lanai, BIG),
    ("m68k", M68k, BIG),
    ("or1k", OpenRisc, BIG),
    ("sh4 sh4a", SuperH, LITTLE),
    ("ve", VectorEngine, LITTLE),
    ("xtensa", Xtensa, LITTLE),
    ("wasm32 wasm32v1", Wasm32, LITTLE),
    ("wasm64", Wasm64, LITTLE),
    ("avr", Avr, LITTLE),
    ("msp430", Msp430, LITTLE),
    ("bpf bpfel", Bpf, LITTLE),
    ("bpfeb", Bpf, BIG),
];

/// The spellings of a system's word, and of the environment that may follow it. `-` stands for none.
const SYSTEMS: &[(&str, &str, System)] = &[
    ("linux", "- none gnu gnuabi64 gnuabin32 gnux32 gnu_ilp32 gnuf64 gnusf", Linux),
    ("linux", "gnueabi gnueabihf uclibc uclibceabi uclibceabihf", Linux),
    ("gnu hurd", "- gnu", Linux),
    ("linux", "musl musleabi musleabihf muslabi64 muslabin32 muslx32 muslsf ohos", Musl),
    ("linux", "android*", Android),
    ("android*", "-", Android),
    ("freebsd* dragonfly*", "- gnueabi gnueabihf", FreeBsd),
    ("netbsd*", "- eabi eabihf", NetBsd),
    ("openbsd*", "-", OpenBsd),
    ("solaris* illumos", "-", Solaris),
    ("apple darwin* macos* ios* tvos* watchos* xros* visionos*", "- sim simulator macabi", Apple),
    ("windows win32 msvc* uefi", "- msvc*", Msvc),
    ("windows", "gnu gnullvm", Mingw),
    ("mingw*", "-", Mingw),
    ("windows", "cygnus", Cygwin),
    ("cygwin msys", "-", Cygwin),
    ("emscripten", "-", Emscripten),
    ("wasi*", "- threads", Bare),
    ("none elf eabi eabihf", "- elf eabi eabihf softfloat", Bare),
    ("unknown", "elf eabi eabihf", Bare),
    ("unknown pc", "-", Unnamed),
];

/// Endings that change a processor's data model. `Other` has no rules.
const DATA_MODELS: &[(&str, Arch, Arch)] = &[
    ("*x32", X86_64, X32),
    ("*_ilp32", Aarch64, Aarch64Ilp32),
    ("*abin32", Mips64, MipsN32),
    ("*abin32", Mips, MipsN32),
    ("*abi64", Mips, Mips64),
    // These name the ABI that came before the EABI.
    ("*-gnu *netbsd", Arm, Other),
];

fn is_spelled(spellings: &str, word: &str) -> bool {
    spellings.split(' ').any(|spelling| match spelling.split_once('*') {
        Some((start, end)) => word.strip_prefix(start).is_some_and(|rest| rest.ends_with(end)),
        None => word == spelling,
    })
}

fn system(words: &[&str]) -> Option<System> {
    let (name, environment) = match *words {
        [] => return Some(Unnamed),
        [name] => (name, "-"),
        [name, environment] => (name, environment),
        _ => return None,
    };
    let fits = |&&(names, environments, _): &&(&str, &str, System)| {
        is_spelled(names, name) && is_spelled(environments, environment)
    };
    SYSTEMS.iter().find(fits).map(|&(.., system)| system)
}

impl Target {
    /// None where no row fits, as for AIX.
    pub fn from_triple(triple: &str) -> Option<&'static Self> {
        let triple = triple.trim().to_ascii_lowercase().replace("x86-64", "x86_64");
        if triple.starts_with("cortex-m") {
            return Self::find(Arm, LITTLE, Bare);
        }
        let words: Vec<&str> = triple.split('-').collect();
        let &(_, mut arch, is_big_endian) =
            ARCHES.iter().find(|(names, ..)| is_spelled(names, words[0]))?;
        let system =
            system(&words[1..]).or_else(|| system(words.get(2..)?).filter(|_| words.len() > 2))?;
        for &(endings, usual, chosen) in DATA_MODELS {
            if arch == usual && system != Mingw && is_spelled(endings, &triple) {
                arch = chosen;
            }
        }
        Self::find(arch, is_big_endian, system)
    }

    /// The target that padscan itself was built for.
    pub fn host() -> Option<&'static Self> {
        Self::on_host_processor(std::env::consts::OS)
    }

    /// Linux on this machine's processor, whichever system padscan runs on.
    pub fn linux_on_host() -> Option<&'static Self> {
        Self::on_host_processor("linux")
    }

    fn on_host_processor(system: &str) -> Option<&'static Self> {
        let is_little_endian = cfg!(target_endian = "little");
        let arch = match std::env::consts::ARCH {
            "powerpc64" if is_little_endian => "powerpc64le",
            "mips64" if is_little_endian => "mips64el",
            "mips" if is_little_endian => "mipsel",
            arch => arch,
        };
        let system = if cfg!(target_env = "musl") { "linux-musl" } else { system };
        Self::from_triple(&format!("{arch}-{system}"))
    }

    /// The target of an object that was taken for this one, and whose compiler was told `triple`.
    /// The object knows the processor best, since a flag such as `-m32` can change that.
    pub fn on_system_of(&'static self, triple: Option<&str>) -> &'static Self {
        let has_same_processor =
            |named: &&Self| (named.arch, named.is_big_endian) == (self.arch, self.is_big_endian);
        triple.and_then(Self::from_triple).filter(has_same_processor).unwrap_or(self)
    }
}

#[cfg(test)]
mod tests {
    use super::Target;
    use crate::abi::TARGETS;

    fn name(triple: &str) -> Option<&'static str> {
        Target::from_triple(triple).map(|target| target.name)
    }

    #[test]
    fn every_target_is_found_by_its_own_name() {
        for target in &TARGETS {
            assert_eq!(name(target.name), Some(target.name));
        }
        assert!(Target::host().is_some_and(|host| host.pointer as usize == size_of::<usize>()));
    }

    #[test]
    fn usual_spellings_are_found() {
        for (spelling, wanted) in [
            ("armv7-unknown-linux-gnueabihf", "arm-linux-gnueabihf"),
            ("armv7eb-unknown-linux-gnueabi", "armeb-linux-gnueabihf"),
            ("armv7a-linux-androideabi21", "armv7-linux-androideabi"),
            ("aarch64-apple-darwin", "arm64-apple-darwin"),
            ("arm64-apple-macos11", "arm64-apple-darwin"),
            ("x86_64-pc-windows-gnu", "x86_64-w64-mingw32"),
            ("armv7-pc-windows-gnu", "armv7-w64-mingw32"),
            ("x86_64-pc-windows-cygnus", "x86_64-pc-cygwin"),
            ("X86-64-Redhat-Linux", "x86_64-linux-gnu"),
            ("i386-pc-windows-msvc19.33.0", "i686-pc-windows-msvc"),
            ("powerpc64-unknown-freebsd14.1", "powerpc64-linux-musl"),
            ("riscv64gc-unknown-linux-gnu", "riscv64-linux-gnu"),
            ("thumbv7em-none-eabihf", "thumbv7m-none-eabi"),
            ("thumbv7em-unknown-none-eabihf", "thumbv7m-none-eabi"),
            ("cortex-m4", "thumbv7m-none-eabi"),
            ("xtensa-esp32-elf", "xtensa-unknown-elf"),
            ("wasm32-wasip1", "wasm32-unknown-unknown"),
            ("wasm32", "wasm32-unknown-unknown"),
        ] {
            assert_eq!(name(spelling), Some(wanted), "{spelling}");
        }
    }

    #[test]
    fn other_abis_are_not_mistaken_for_a_neighbour() {
        let triples = "powerpc64-ibm-aix i386-elfiamcu x86_64-unknown-windows-itanium armv7-netbsd \
            arm-linux-gnu mips64-unknown-freebsd powerpc-linux-gnuspe aarch64-fuchsia x86_64-scei-ps4 \
            riscv32e-unknown-none-elf sparc-unknown-none-elf xtensa-linux-gnu nvptx64 x86_64-";
        for triple in triples.split(' ') {
            assert_eq!(name(triple), None, "{triple}");
        }
    }

    #[test]
    fn a_compiler_command_names_the_system_but_not_the_processor() {
        let read = Target::from_triple("i686-linux-gnu").unwrap();
        assert_eq!(read.on_system_of(Some("i686-linux-android21")).name, "i686-linux-android");
        assert_eq!(read.on_system_of(Some("x86_64-linux-android")), read);
    }
}
