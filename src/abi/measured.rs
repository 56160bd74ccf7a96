//! The size and alignment of a member's type, which both ABI families start from.

use super::layout::{Layout, LayoutError, Layouts, round_up, within_limit};
use super::target::Target;
use crate::model::{Declaration, Dialect, Extent, Field, Type};

/// A member's type, before any attribute or packing applies.
pub(super) struct Measured<'a> {
    pub size: u64,
    pub align: u32,
    pub class: Option<&'a Layout>,
}

impl<'a> Measured<'a> {
    pub fn new(
        ty: &Type,
        dialect: &Dialect,
        target: &Target,
        known: &'a impl Layouts,
    ) -> Result<Self, LayoutError> {
        let (mut size, mut align, class) = match target.measure(ty.element, dialect) {
            Some((size, align)) => (size, align, None),
            None => {
                known.of(ty.element).map(|(_, class)| (class.size, class.align, Some(class)))?
            }
        };
        if ty.is_atomic {
            (size, align) = target.atomic(size, align, dialect);
        }
        size = within_limit(size.saturating_mul(ty.extent.count()))?;
        if ty.extent != Extent::Single && target.is_msvc() && target.pointer == 8 {
            size = round_up(size, align.into());
        }
        Ok(Self { size, align, class })
    }
}

#[derive(Clone, Copy, Debug)]
pub struct FieldBits {
    /// The field's `sizeof`, or a bit-field's width.
    pub size: u64,
    /// What it keeps other parts out of: less than its size under `[[no_unique_address]]`.
    pub taken: u64,
}

pub fn field_bits(
    field: &Field,
    declaration: &Declaration,
    target: &Target,
    known: &impl Layouts,
) -> Result<FieldBits, LayoutError> {
    if let Some(width) = field.bit_width.map(u64::from) {
        return Ok(FieldBits { size: width, taken: width });
    }
    let measured = Measured::new(&field.ty, &declaration.dialect, target, known)?;
    let taken = match measured.class {
        _ if !field.is_potentially_overlapping() => measured.size,
        Some(class) if !target.is_msvc() => class.overlappable_extent(),
        Some(class) if class.is_empty && !class.has_fields => 0,
        _ => measured.size,
    };
    Ok(FieldBits { size: measured.size * 8, taken: taken * 8 })
}
