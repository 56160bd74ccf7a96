//! What a compiler can do, as a small object that it wrote shows.

use super::error::Error;
use super::leaf_types::{Group, LeafType};
use crate::abi::Target;
use crate::compiler::Compiler;
use crate::load::Loaded;
use crate::model::{Dialect, Language};

/// Defines a record for each feature that the compiler has, named as its flag in [`Features`].
pub const FEATURE_TEST: &str = "\
struct Probe { char c; } probe;
#if defined(__cplusplus) && defined(__has_cpp_attribute)
#if (defined(_MSC_VER) && __has_cpp_attribute(msvc::no_unique_address)) || (!defined(_MSC_VER) && __has_cpp_attribute(no_unique_address))
struct NO_UNIQUE_ADDRESS { char c; } no_unique_address;
#endif
#endif
#if !defined(_MSC_VER) && (defined(__cplusplus) ? __cplusplus < 201103L : __STDC_VERSION__ < 201112L)
struct OldStandard { char c; } old_standard;
#endif
#ifdef __SIZEOF_INT128__
struct INT128 { char c; } int128;
#endif
#if defined(__has_attribute) && !defined(_MSC_VER)
#if __has_attribute(ms_struct)
struct MS_STRUCT { char c; } ms_struct;
#endif
#if __has_attribute(gcc_struct)
struct GCC_STRUCT { char c; } gcc_struct;
#endif
#endif
";

/// No macro shows this feature: clang names a width even for targets that have none.
pub const BIT_INT_TEST: &str = "_BitInt(128) wide;\nstruct BIT_INT { char c; } bit_int;\n";

bitflags::bitflags! {
    #[derive(Clone, Copy)]
    pub struct Features: u8 {
        const NO_UNIQUE_ADDRESS = 1;
        const INT128 = 1 << 1;
        const BIT_INT = 1 << 2;
        const MS_STRUCT = 1 << 3;
        const GCC_STRUCT = 1 << 4;
    }
}

/// What the generator may use.
#[derive(Clone, Copy)]
pub struct Abilities {
    pub target: &'static Target,
    pub dialect: Dialect,
    pub is_cpp: bool,
    /// `__attribute__`, `_Complex` and the like.
    pub has_gnu_extensions: bool,
    pub features: Features,
    /// Constructs that debug info does not record, or that only some targets have.
    pub may_hide_facts: bool,
}

impl Abilities {
    /// `loaded` is [`FEATURE_TEST`], as `compiler` compiled it.
    pub fn read(loaded: &Loaded, language: Language, compiler: &Compiler) -> Result<Self, Error> {
        let (target, program) =
            loaded.programs.first().filter(|(target, _)| target.has_rules).ok_or(Error::NoRules)?;
        let probe = program.records.iter().find(|record| record.name == "Probe");
        let mut dialect = Dialect { language, ..probe.ok_or(Error::NoRules)?.declaration.dialect };
        compiler.flags.iter().for_each(|flag| dialect.apply_flag(flag));
        let names = program.records.iter().map(|record| &record.name);
        Ok(Self {
            target: target.on_system_of(compiler.named_triple().as_deref()),
            dialect,
            is_cpp: dialect.is_cpp(),
            has_gnu_extensions: compiler.is_clang || !compiler.is_cl,
            features: names.filter_map(|name| Features::from_name(name)).collect(),
            may_hide_facts: true,
        })
    }

    pub fn has_no_unique_address(&self) -> bool {
        self.features.contains(Features::NO_UNIQUE_ADDRESS)
    }

    /// Before version 7, gcc ignored an `alignas` that no scalar needs.
    pub fn has_any_alignas(&self) -> bool {
        self.is_cpp && !(self.dialect.is_gcc() && self.dialect.version < 7)
    }

    /// Compilers refuse an array whose element does not fill whole units of its alignment.
    pub fn allows_array_of(&self, leaf: &LeafType) -> bool {
        let is_overaligned =
            leaf.is_long_double() && self.dialect.aligns_double && !self.dialect.is_gcc();
        leaf.align.is_none() && !is_overaligned
    }

    pub fn allows(&self, leaf: &LeafType) -> bool {
        let is_free = self.has_gnu_extensions && self.may_hide_facts;
        match leaf.group {
            Group::Integer | Group::Scalar | Group::SmallEnum => true,
            Group::MemberPointer => self.is_cpp,
            Group::Complex | Group::WideChar => self.has_gnu_extensions,
            Group::Int128 => is_free && self.features.contains(Features::INT128),
            Group::BitInt => is_free && self.features.contains(Features::BIT_INT),
            Group::Atomic | Group::AtomicComplex => is_free && !self.is_cpp,
            Group::Vector { .. } | Group::AlignedTypedef => is_free,
        }
    }
}
