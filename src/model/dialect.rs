//! The language, compiler and flags that a type was built with.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Language {
    C,
    Cpp,
    Rust,
    Go,
    /// A language whose layout rules padscan does not know.
    Other,
}

impl Language {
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Compiler {
    Gcc,
    Clang,
    Msvc,
}

/// A choice of bit-field rules that overrides the target's own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BitFieldLayout {
    /// `ms_struct` or `-mms-bitfields`.
    Microsoft,
    /// `gcc_struct` or `-mno-ms-bitfields`.
    Gcc,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Dialect {
    pub language: Language,
    pub compiler: Compiler,
    /// The compiler's major version, or the one whose ABI it was told to follow.
    pub version: u16,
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
            standard: 2017,
            packs_all: false,
            default_pack: None,
            bit_field_layout: None,
            aligns_double: false,
            has_vector_unit: false,
            records_alignment: false,
            records_defaulted: false,
        }
    }

    pub fn is_cpp(&self) -> bool {
        self.language == Language::Cpp
    }

    pub fn is_gcc(&self) -> bool {
        self.compiler == Compiler::Gcc
    }

    /// Takes note of one compiler flag, if it bears on layout.
    pub fn apply_flag(&mut self, flag: &str) {
        let number = |prefix: &str| flag.strip_prefix(prefix)?.parse::<u16>().ok();
        let pack = number("-fpack-struct=").or(number("/Zp")).or(number("-Zp"));
        if let Some(pack) = pack.filter(|pack| pack.is_power_of_two()) {
            self.default_pack = Some(pack.into());
        } else if let Some(version) = number("-fclang-abi-compat=") {
            self.version = version;
        } else if let Some(1..=16) = number("-fabi-version=") {
            self.version = self.version.min(11);
        } else if let Some(level) = number("-march=z") {
            self.has_vector_unit = (13..100).contains(&level);
        } else if let Some(level) = number("-march=arch") {
            self.has_vector_unit = level >= 11;
        }
        match flag {
            "-fpack-struct" if self.is_gcc() => self.packs_all = true,
            "-fpack-struct" => self.default_pack = Some(1),
            "-mms-bitfields" => self.bit_field_layout = Some(BitFieldLayout::Microsoft),
            "-mno-ms-bitfields" => self.bit_field_layout = Some(BitFieldLayout::Gcc),
            "-malign-double" => self.aligns_double = true,
            "-mmmx" | "-msse" | "-msse2" | "-msse3" | "-mssse3" | "-msse4.1" | "-msse4.2"
            | "-mavx" | "-mavx2" | "-mvx" | "-march=pentium4" | "-march=x86-64" => {
                self.has_vector_unit = true;
            }
            _ => {}
        }
    }
}
