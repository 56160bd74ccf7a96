//! The size and alignment of everything that is not a record.

use super::target::Target;
use crate::model::{Compiler, Dialect, Element, Inheritance, Language, Scalar, ScalarKind};

/// The largest power of two that divides `size`.
fn natural_align(size: u32) -> u32 {
    1 << size.max(1).trailing_zeros()
}

impl Target {
    pub(super) fn pointer_align(&self, dialect: &Dialect) -> u32 {
        self.pointer.min(self.cap(dialect))
    }

    /// Size and alignment of anything but a record.
    pub fn measure(&self, element: Element, dialect: &Dialect) -> Option<(u64, u32)> {
        let rules = self.built_by(dialect);
        match element {
            Element::Scalar(scalar) => {
                Some((scalar.size.into(), rules.scalar_align(scalar, dialect)))
            }
            Element::Complex(half) => {
                Some((2 * u64::from(half.size), rules.scalar_align(half, dialect)))
            }
            Element::Vector { size, is_integer } => {
                Some((size.into(), rules.vector_align(size, is_integer, dialect)))
            }
            Element::Record(_) | Element::Unknown => None,
        }
    }

    /// The most that a plain scalar is aligned to.
    fn cap(&self, dialect: &Dialect) -> u32 {
        if dialect.aligns_int { self.scalar_cap.max(4) } else { self.scalar_cap }
    }

    fn scalar_align(&self, scalar: Scalar, dialect: &Dialect) -> u32 {
        let natural = natural_align(scalar.size);
        // gcc builds a wide `_BitInt` of words, which `-malign-double` leaves as they are.
        let is_of_words = dialect.is_gcc() && scalar.kind == ScalarKind::BitInt && scalar.size > 8;
        let align8 = match dialect.language {
            Language::Go => self.pointer,
            _ if dialect.aligns_double && !is_of_words => 8,
            _ => self.align8,
        };
        let align = match scalar.kind {
            ScalarKind::DataMemberPointer(_) | ScalarKind::FunctionMemberPointer(_) => {
                self.member_pointer_align(scalar)
            }
            ScalarKind::OtherFloat => natural,
            ScalarKind::Short if self.aligns_short => return natural,
            ScalarKind::BitInt if !self.aligns_wide_bit_int => natural.min(align8),
            _ if natural == 8 => align8,
            ScalarKind::LongDouble
                if dialect.aligns_double && dialect.compiler == Compiler::Clang =>
            {
                8
            }
            ScalarKind::LongDouble => natural.min(self.long_double_cap),
            _ => natural,
        };
        align.min(self.cap(dialect))
    }

    fn member_pointer_align(&self, scalar: Scalar) -> u32 {
        match scalar.kind {
            _ if !self.is_msvc() => self.pointer,
            _ if self.pointer == 4 && scalar.size > 4 => 8,
            ScalarKind::DataMemberPointer(_) => 4,
            _ => self.pointer,
        }
    }

    fn vector_align(&self, size: u32, is_integer: bool, dialect: &Dialect) -> u32 {
        if dialect.has_vector_unit {
            natural_align(size).min(self.vector_cap_with_unit.unwrap_or(self.vector_cap))
        } else if size == 8 && is_integer && self.lowers_to_long_long(dialect) {
            self.align8
        } else {
            natural_align(size).min(self.vector_cap)
        }
    }

    /// Size and alignment of `_Atomic T`, given those of `T`. Only clang changes the size.
    pub(super) fn atomic(&self, size: u64, align: u32, dialect: &Dialect) -> (u64, u32) {
        let widest = self.built_by(dialect).widest_atomic;
        if widest == 0 || size > 16 {
            (size, align)
        } else if dialect.is_gcc() {
            let wanted = if size.is_power_of_two() { size as u32 } else { 1 };
            (size, align.max(wanted.min(self.cap(dialect))))
        } else if size <= widest.into() {
            let size = size.next_power_of_two();
            (size, size as u32)
        } else {
            (size, align)
        }
    }

    /// The size that this compiler gives a scalar which has `scalar.size` elsewhere.
    pub fn size_on(&self, scalar: Scalar, dialect: &Dialect) -> u32 {
        let rules = self.built_by(dialect);
        match scalar.kind {
            ScalarKind::WideChar if dialect.has_short_wide_char => 2,
            // A wide `_BitInt` is a whole number of limbs.
            ScalarKind::BitInt if scalar.size > 8 => {
                let limb = rules.scalar_align(Scalar { size: 16, ..scalar }, dialect);
                scalar.size.next_multiple_of(limb)
            }
            kind => rules.size_of(kind).unwrap_or(scalar.size),
        }
    }

    /// The size on this target of a scalar whose size follows the target.
    pub fn size_of(&self, kind: ScalarKind) -> Option<u32> {
        let adjustments = |inheritance| match inheritance {
            Inheritance::Single => 0,
            Inheritance::Multiple => 4,
            Inheritance::Virtual => 8,
            Inheritance::Unknown => 12,
        };
        Some(match kind {
            ScalarKind::Fixed | ScalarKind::Short | ScalarKind::OtherFloat | ScalarKind::BitInt => {
                return None;
            }
            ScalarKind::Int => self.int,
            ScalarKind::Long => self.long,
            ScalarKind::Pointer | ScalarKind::Reference => self.pointer,
            ScalarKind::WideChar => self.wide_char,
            ScalarKind::Float => 4,
            ScalarKind::Double => self.double,
            ScalarKind::LongDouble => self.long_double,
            ScalarKind::DataMemberPointer(_) if !self.is_msvc() => self.pointer,
            ScalarKind::FunctionMemberPointer(_) if !self.is_msvc() => 2 * self.pointer,
            ScalarKind::DataMemberPointer(inheritance) => adjustments(inheritance).max(4),
            ScalarKind::FunctionMemberPointer(inheritance) => {
                (self.pointer + adjustments(inheritance)).next_multiple_of(self.pointer)
            }
        })
    }
}
