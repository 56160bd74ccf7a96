//! The language, compiler and flags that a type was built with.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Language {
    C,
    Cpp,
    Rust,
    Go,
    /// A language whose layout rules padscan does not know.
    Other,
}

impl Language {
    pub fn is_c_or_cpp(self) -> bool {
        matches!(self, Self::C | Self::Cpp)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::C => "c",
            Self::Cpp => "c++",
            Self::Rust => "rust",
            Self::Go => "go",
            Self::Other => "other",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Compiler {
    Gcc,
    Clang,
    Msvc,
}

impl Compiler {
    /// The newest major version whose layouts were compared with the rules.
    pub fn newest_checked(self) -> Option<u16> {
        match self {
            Self::Gcc => Some(16),
            Self::Clang => Some(23),
            Self::Msvc => None,
        }
    }
}

/// A choice of bit-field rules that overrides the target's own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum BitFieldLayout {
    /// `ms_struct` or `-mms-bitfields`.
    Microsoft,
    /// `gcc_struct` or `-mno-ms-bitfields`.
    Gcc,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Dialect {
    pub language: Language,
    pub compiler: Compiler,
    /// The compiler's major version.
    pub version: u16,
    /// An older version whose C++ ABI it was told to follow.
    pub compatible_version: Option<u16>,
    /// The year of the C++ standard, where the compiler records it.
    pub standard: u16,
    /// `-fpack-struct`.
    pub packs_all: bool,
    /// `-fpack-struct=N` or `/ZpN`.
    pub default_pack: Option<u32>,
    /// `-mms-bitfields` or its negation.
    pub bit_field_layout: Option<BitFieldLayout>,
    /// `-malign-double`.
    pub aligns_double: bool,
    /// `-malign-int`.
    pub aligns_int: bool,
    /// `-fshort-enums` or its negation.
    pub short_enums: Option<bool>,
    /// `-fshort-wchar`.
    pub has_short_wide_char: bool,
    /// Vector registers were enabled (`-msse2`, `-march=z13`), which changes vector alignment.
    pub has_vector_unit: bool,
    /// Whether `alignas` would have left a trace in this debug info.
    pub records_alignment: bool,
    /// Whether `= default` would have left a trace.
    pub records_defaulted: bool,
}

impl Dialect {
    /// A current compiler with its default flags.
    pub const fn new(language: Language, compiler: Compiler) -> Self {
        Self {
            language,
            compiler,
            version: u16::MAX,
            compatible_version: None,
            standard: 2017,
            packs_all: false,
            default_pack: None,
            bit_field_layout: None,
            aligns_double: false,
            aligns_int: false,
            short_enums: None,
            has_short_wide_char: false,
            has_vector_unit: false,
            records_alignment: false,
            records_defaulted: false,
        }
    }

    pub fn is_cpp(&self) -> bool {
        self.language == Language::Cpp
    }

    /// The version whose C++ ABI is in force.
    pub fn abi_version(&self) -> u16 {
        self.compatible_version.map_or(self.version, |older| older.min(self.version))
    }

    pub fn is_gcc(&self) -> bool {
        self.compiler == Compiler::Gcc
    }

    /// Takes note of one compiler flag, if it bears on layout.
    pub fn apply_flag(&mut self, flag: &str) {
        // clang-cl hands such a flag on to clang.
        let flag = flag.strip_prefix("/clang:").or(flag.strip_prefix("-clang:")).unwrap_or(flag);
        match flag {
            "-fpack-struct" if self.is_gcc() => self.packs_all = true,
            "-fpack-struct" | "/Zp" | "-Zp" => self.default_pack = Some(1),
            "-fno-pack-struct" => self.packs_all = false,
            "-mms-bitfields" => self.bit_field_layout = Some(BitFieldLayout::Microsoft),
            "-mno-ms-bitfields" => self.bit_field_layout = Some(BitFieldLayout::Gcc),
            "-malign-double" | "-mno-align-double" => self.aligns_double = flag == "-malign-double",
            "-malign-int" | "-mno-align-int" => self.aligns_int = flag == "-malign-int",
            "-fshort-enums" | "-fno-short-enums" => {
                self.short_enums = Some(flag == "-fshort-enums");
            }
            "-fshort-wchar" | "-fno-short-wchar" => {
                self.has_short_wide_char = flag == "-fshort-wchar";
            }
            "-mmmx" | "-msse" | "-msse2" | "-msse3" | "-mssse3" | "-msse4.1" | "-msse4.2"
            | "-mavx" | "-mavx2" | "-mvx" | "-march=pentium4" | "-march=x86-64"
            | "-march=nocona" | "-march=prescott" | "-march=core2" => self.has_vector_unit = true,
            _ => self.apply_numbered_flag(flag),
        }
    }

    fn apply_numbered_flag(&mut self, flag: &str) {
        let number = |prefix: &str| flag.strip_prefix(prefix)?.parse::<u16>().ok();
        let pack = number("-fpack-struct=").or(number("/Zp")).or(number("-Zp"));
        if let Some(pack) = pack.filter(|pack| pack.is_power_of_two()) {
            self.default_pack = Some(pack.into());
        } else if let Some(version) = number("-fclang-abi-compat=") {
            self.compatible_version = Some(version);
        } else if let Some(abi @ 1..) = number("-fabi-version=") {
            // gcc 11 brought version 16, and each release since has brought one more.
            self.compatible_version = Some(abi.max(16) - 5);
        } else if let Some(level) = number("-march=z") {
            self.has_vector_unit = (13..100).contains(&level);
        } else if let Some(level) = number("-march=arch") {
            self.has_vector_unit = level >= 11;
        }
    }

    /// The flags that set this dialect's layout rules, as gcc spells them.
    pub fn layout_flags(&self) -> Vec<String> {
        let switches = [
            (self.packs_all, "-fpack-struct"),
            (self.bit_field_layout == Some(BitFieldLayout::Microsoft), "-mms-bitfields"),
            (self.bit_field_layout == Some(BitFieldLayout::Gcc), "-mno-ms-bitfields"),
            (self.aligns_double, "-malign-double"),
            (self.short_enums == Some(true), "-fshort-enums"),
            (self.short_enums == Some(false), "-fno-short-enums"),
            (self.has_short_wide_char, "-fshort-wchar"),
        ];
        let set =
            switches.into_iter().filter(|&(is_set, _)| is_set).map(|(_, flag)| flag.to_owned());
        self.default_pack
            .map(|pack| format!("-fpack-struct={pack}"))
            .into_iter()
            .chain(set)
            .collect()
    }
}
