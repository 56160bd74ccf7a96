//! Rewrites a declaration as a compiler for another target would read the same source.

use super::target::Target;
use crate::model::{
    BitFieldLayout, Compiler, Declaration, Dialect, Element, Enumeration, Language, Scalar,
    ScalarKind,
};

/// `enumeration` gives the enum that a member has as its type, if any.
pub fn retarget<'a>(
    declaration: &Declaration,
    from: &Target,
    to: &Target,
    enumeration: impl Fn(usize) -> Option<&'a Enumeration>,
) -> Declaration {
    let mut moved = declaration.clone();
    if from == to {
        return moved;
    }
    let (old, new) = (&declaration.dialect, dialect_on(&declaration.dialect, from, to));
    moved.dialect = new;
    for field in &mut moved.fields {
        let enumeration = field.member().and_then(&enumeration);
        if let Element::Scalar(scalar) | Element::Complex(scalar) = &mut field.ty.element {
            *scalar = match enumeration {
                Some(enumeration) if from.chose_size_of(enumeration, old) => {
                    to.enum_scalar(least_size(enumeration), &new)
                }
                _ => Scalar { size: to.size_on(*scalar, &new), ..*scalar },
            };
        }
        // MSVC ignores the standard attribute.
        field.no_unique_address &= from.is_msvc() || !to.is_msvc() || old.language == Language::Go;
    }
    moved
}

/// Keeps the compiler where it serves the new target, and each flag that means something there.
pub fn dialect_on(dialect: &Dialect, from: &Target, to: &Target) -> Dialect {
    let fallback = if from.is_msvc() { Compiler::Clang } else { dialect.compiler };
    let compiler = to.usual_compiler.unwrap_or(fallback);
    let is_kept = compiler == dialect.compiler;
    let plain = Dialect {
        version: if is_kept { dialect.version } else { u16::MAX },
        compatible_version: dialect.compatible_version.filter(|_| is_kept),
        standard: dialect.standard,
        records_alignment: dialect.records_alignment,
        records_defaulted: dialect.records_defaulted,
        ..Dialect::new(dialect.language, compiler)
    };
    // A flag that only repeats one target's default says nothing about a build for another.
    let changes_bit_fields = |_: &BitFieldLayout| {
        let unflagged = Dialect { bit_field_layout: None, ..*dialect };
        from.has_unit_bit_fields(dialect) != from.has_unit_bit_fields(&unflagged)
            && to.takes_bit_field_flag(&plain)
    };
    let changes_enums = |&is_short: &bool| is_short != from.built_by(dialect).has_short_enums;
    // Only gcc's `-fpack-struct` acts as the attribute does.
    let is_pack_of_one = dialect.packs_all && !plain.is_gcc();
    Dialect {
        packs_all: dialect.packs_all && plain.is_gcc(),
        default_pack: if is_pack_of_one { Some(1) } else { dialect.default_pack },
        bit_field_layout: dialect.bit_field_layout.filter(changes_bit_fields),
        aligns_double: dialect.aligns_double && to.takes_align_double,
        short_enums: dialect.short_enums.filter(changes_enums).filter(|_| !to.is_msvc()),
        has_short_wide_char: dialect.has_short_wide_char,
        ..plain
    }
}

/// The bytes of the smallest integer that holds every value.
fn least_size(enumeration: &Enumeration) -> u32 {
    let values = enumeration.enumerators.iter().map(|enumerator| enumerator.value);
    let is_signed = values.clone().any(i128::is_negative);
    let bits = |value: i128| i128::BITS - value.max(!value).leading_zeros() + u32::from(is_signed);
    values.map(bits).max().unwrap_or(0).div_ceil(8).next_power_of_two()
}

impl Target {
    /// Whether the enum has the size that the compiler would give it unasked. Debug info does not
    /// record `packed`, nor always a fixed underlying type.
    pub fn chose_size_of(&self, enumeration: &Enumeration, dialect: &Dialect) -> bool {
        dialect.language.is_c_or_cpp()
            && !enumeration.has_fixed_type
            && !enumeration.enumerators.is_empty()
            && enumeration.size == self.enum_scalar(least_size(enumeration), dialect).size
    }

    /// The integer of an enum whose values need `least` bytes.
    pub fn enum_scalar(&self, least: u32, dialect: &Dialect) -> Scalar {
        let is_short = dialect.short_enums.unwrap_or(self.built_by(dialect).has_short_enums);
        let size = match least {
            _ if self.is_msvc() => self.int,
            _ if is_short => least,
            _ => least.max(self.int),
        };
        Scalar { kind: ScalarKind::Fixed, size }
    }
}
