//! What a compiler can do, as a small object that it wrote shows.

use super::error::Error;
use super::leaf_types::{Group, LeafType};
use crate::abi::Target;
use crate::load::Loaded;
use crate::model::{Dialect, Language};

/// Defines a record for each feature that the compiler has.
pub const FEATURE_TEST: &str = "\
struct Probe { char c; } probe;
#if defined(__cplusplus) && defined(__has_cpp_attribute)
#if (defined(_MSC_VER) && __has_cpp_attribute(msvc::no_unique_address)) || (!defined(_MSC_VER) && __has_cpp_attribute(no_unique_address))
struct Overlaps { char c; } overlaps;
#endif
#endif
";

/// What the generator may use.
#[derive(Clone, Copy)]
pub struct Abilities {
    pub target: &'static Target,
    pub dialect: Dialect,
    pub is_cpp: bool,
    /// `__attribute__`, `_Complex`, `__int128` and the like.
    pub has_gnu_extensions: bool,
    pub has_no_unique_address: bool,
    /// Constructs that debug info does not record, or that only some targets have.
    pub may_hide_facts: bool,
}

impl Abilities {
    /// `loaded` is [`FEATURE_TEST`], compiled with `flags`.
    pub fn read(
        loaded: &Loaded,
        language: Language,
        flags: &[String],
        has_gnu_extensions: bool,
    ) -> Result<Self, Error> {
        let (target, program) =
            loaded.programs.first().filter(|(target, _)| target.has_rules).ok_or(Error::NoRules)?;
        let record = |name: &str| program.records.iter().find(|record| record.name == name);
        let mut dialect =
            Dialect { language, ..record("Probe").ok_or(Error::NoRules)?.declaration.dialect };
        flags.iter().for_each(|flag| dialect.apply_flag(flag));
        Ok(Self {
            target,
            dialect,
            is_cpp: dialect.is_cpp(),
            has_gnu_extensions,
            has_no_unique_address: record("Overlaps").is_some(),
            may_hide_facts: true,
        })
    }

    pub fn allows(&self, leaf: &LeafType) -> bool {
        let is_free = self.has_gnu_extensions && self.may_hide_facts;
        match leaf.group {
            Group::Integer | Group::Scalar => true,
            Group::MemberPointer => self.is_cpp,
            Group::Complex => self.has_gnu_extensions,
            Group::Int128 => is_free && self.target.pointer == 8,
            Group::Atomic => is_free && !self.is_cpp,
            Group::Vector { .. } | Group::AlignedTypedef => is_free,
        }
    }
}
