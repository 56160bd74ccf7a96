//! What can differ between targets. `table` has the values.
//!
//! Each quirk names the case that shows it. `conform/quirks.rs` declares the cases, and
//! testbins/answers has each compiler's layouts of them. Sizes and alignments are bytes.

use super::platform::{Arch, System};
use crate::model::{BitFieldLayout, Compiler, Declaration, Dialect};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    /// System V for C, and the Itanium ABI for C++.
    Itanium,
    Msvc,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum BitFields {
    SystemV,
    /// As System V, but unnamed and zero-width fields align the record too.
    Arm,
    /// Whole units of the declared type.
    Microsoft,
    /// Types impose no alignment; a zero-width field aligns to a word.
    AppleArm32,
    /// Types impose no alignment, and a field may cross any boundary.
    Unaligned,
    /// As `Unaligned`, but a zero-width field aligns to 2. So does its record, and that of a field
    /// which could be an ordinary integer by its width and its place.
    M68k,
}

/// The rules that clang follows where they are not gcc's.
#[derive(Debug)]
pub(super) struct ClangVariant {
    /// The version that took up the row's own rules, if one did.
    pub before: Option<u16>,
    pub rules: &'static Target,
}

/// Which classes keep their tail padding to themselves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum PodRule {
    Cpp03,
    /// As C++03, but `= default` counts as user-provided, as it did up to clang 15.
    OldClang,
    /// Trivial and standard-layout.
    Cpp11,
}

/// One row of the table. Two targets are equal if they are the same row.
#[derive(Debug)]
pub struct Target {
    /// For display only.
    pub name: &'static str,
    pub(super) arch: Arch,
    /// The systems that follow this row on that architecture.
    pub(super) systems: &'static [System],
    pub family: Family,
    /// False where padscan can read the file but does not know the ABI.
    pub has_rules: bool,
    pub is_big_endian: bool,
    /// The compiler that predictions for this target follow, if only one is usual.
    pub usual_compiler: Option<Compiler>,
    pub(super) with_clang: Option<ClangVariant>,
    /// A system whose files can look just like this one's.
    pub(super) lookalike: Option<System>,

    pub pointer: u32,
    pub int: u32,
    pub long: u32,
    pub wide_char: u32,
    pub double: u32,
    pub long_double: u32,
    /// An enum takes the smallest integer that holds it (case `small_enum`).
    pub(super) has_short_enums: bool,

    /// No plain scalar is aligned beyond this.
    pub(super) scalar_cap: u32,
    /// Like `scalar_cap`, but for `long double` alone (case `long double`).
    pub(super) long_double_cap: u32,
    /// Alignment of `long long` and `double` in a record (case `long long`).
    pub(super) align8: u32,
    /// No vector is aligned beyond this (case `float8`).
    pub(super) vector_cap: u32,
    /// Replaces `vector_cap` once a flag has enabled vector registers (case `float8`).
    pub(super) vector_cap_with_unit: Option<u32>,
    /// A `_BitInt` of over 64 bits is aligned like `__int128` (case `_BitInt(128)`).
    pub(super) aligns_wide_bit_int: bool,
    /// clang aligns an `_Atomic` type to its size up to this size (case `_Atomic long long`).
    pub(super) widest_atomic: u32,
    /// Shown by the cases `zero width` and `crossing`.
    pub(super) bit_fields: BitFields,
    /// Shown by the cases `after private` and `after DefaultedConstructor`.
    pub(super) pod_rule: PodRule,

    /// `packed` reaches a member that is not POD (case `packed holder`).
    pub(super) packs_non_pod_members: bool,
    /// `short` is aligned to 2 in spite of the cap (case `short`).
    pub(super) aligns_short: bool,
    /// `-malign-double` means something here (case `long long`).
    pub(super) takes_align_double: bool,
    /// gcc obeys `ms_struct` and `gcc_struct` (case `ms_struct`).
    pub(super) gcc_takes_ms_struct: bool,
    /// gcc aligns an 8-byte record or integer vector like a `long long`
    /// (cases `short4` and `_Atomic long long`).
    pub(super) gcc_lowers_to_long_long: bool,
    /// As a base, a class of up to 8 bytes keeps the alignment that only its virtual base asked for
    /// (case `small virtual`).
    pub(super) gcc_realigns_small_classes: bool,
}

impl PartialEq for Target {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for Target {}

impl std::hash::Hash for Target {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        std::ptr::hash(self, state);
    }
}

impl Target {
    /// The usual one of the systems that follow this row.
    pub fn system(&self) -> Option<System> {
        self.systems.first().copied()
    }

    pub fn is_msvc(&self) -> bool {
        self.family == Family::Msvc
    }

    /// This target's spelling of `[[no_unique_address]]`, or nothing for a member that lacks it.
    pub fn overlap_attribute(&self, no_unique_address: bool) -> &'static str {
        match (no_unique_address, self.is_msvc()) {
            (false, _) => "",
            (true, false) => "[[no_unique_address]] ",
            (true, true) => "[[msvc::no_unique_address]] ",
        }
    }

    /// The rules that this compiler follows for this target.
    pub(super) fn built_by(&self, dialect: &Dialect) -> &Self {
        match self.with_clang {
            Some(ClangVariant { before, rules })
                if dialect.compiler == Compiler::Clang
                    && before.is_none_or(|before| dialect.version < before) =>
            {
                rules.built_by(dialect)
            }
            _ => self,
        }
    }

    /// Whether the compiler obeys `-mms-bitfields`, or its negation.
    pub(super) fn takes_bit_field_flag(&self, dialect: &Dialect) -> bool {
        self.takes_bit_field_layout(BitFieldLayout::Microsoft, dialect)
    }

    pub(super) fn lowers_to_long_long(&self, dialect: &Dialect) -> bool {
        self.gcc_lowers_to_long_long && dialect.is_gcc() && !dialect.aligns_double
    }

    /// Whether the compiler obeys the attribute that asks for `layout`.
    pub fn takes_bit_field_layout(&self, layout: BitFieldLayout, dialect: &Dialect) -> bool {
        match layout {
            _ if self.is_msvc() => false,
            _ if dialect.is_gcc() => self.gcc_takes_ms_struct,
            BitFieldLayout::Microsoft => true,
            BitFieldLayout::Gcc => dialect.version >= 22,
        }
    }

    /// The rules for the bit-fields of one record. The record's attribute overrides the compiler's
    /// flag.
    pub(super) fn bit_fields_in(&self, declaration: &Declaration) -> BitFields {
        let dialect = &declaration.dialect;
        let attribute = declaration.bit_field_layout;
        let obeyed = attribute.filter(|&layout| self.takes_bit_field_layout(layout, dialect));
        self.bit_fields_under(obeyed.or(dialect.bit_field_layout))
    }

    fn bit_fields_under(&self, chosen: Option<BitFieldLayout>) -> BitFields {
        match (chosen, self.bit_fields) {
            (Some(BitFieldLayout::Microsoft), _) => BitFields::Microsoft,
            (Some(BitFieldLayout::Gcc), BitFields::Microsoft) if !self.is_msvc() => {
                BitFields::SystemV
            }
            (_, own) => own,
        }
    }

    /// Whether the record's bit-fields take whole units of their type.
    pub fn has_unit_bit_fields_in(&self, declaration: &Declaration) -> bool {
        self.bit_fields_in(declaration) == BitFields::Microsoft
    }

    /// Whether bit-fields follow Microsoft's rules in a record that has no attribute of its own.
    pub fn has_unit_bit_fields(&self, dialect: &Dialect) -> bool {
        self.bit_fields_under(dialect.bit_field_layout) == BitFields::Microsoft
    }
}
