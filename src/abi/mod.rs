//! The rule engine: a declaration and a target give a layout.
//!
//! It is pure, and by its signature it cannot see an offset that was read from a binary.

mod cursor;
mod empties;
mod itanium;
mod layout;
mod msvc;
mod pod;
mod retarget;
mod sysv;
mod target;
mod triple;

pub use cursor::{Cursor, Footprint};
pub use layout::{Layout, LayoutError, Layouts, Placement, Rule, VirtualBase};
pub use pod::non_pod_reason;
pub use retarget::retarget;
pub use target::{Family, TARGETS, Target};

use crate::model::{Declaration, Field, Language};

/// Lays out `declaration`, given the layouts of the records that it holds by value.
pub fn lay_out(
    declaration: &Declaration,
    target: &Target,
    known: &impl Layouts,
) -> Result<Layout, LayoutError> {
    build(declaration, target, known, None)
}

/// The layout that `declaration` would have if its members, in some order, ended at `end_bit`.
/// The members themselves are not placed in it.
pub fn lay_out_ending_at(
    declaration: &Declaration,
    target: &Target,
    known: &impl Layouts,
    end_bit: u64,
) -> Result<Layout, LayoutError> {
    build(declaration, target, known, Some(end_bit))
}

/// How each field takes room, which is all that a search over their orders needs to know.
pub fn footprints(
    declaration: &Declaration,
    target: &Target,
    known: &impl Layouts,
) -> Result<Vec<Footprint>, LayoutError> {
    let measure = |field| match family(declaration, target) {
        Family::Itanium => sysv::measure(field, declaration, target, known),
        Family::Msvc => msvc::measure(field, declaration, target, known),
    };
    declaration.fields.iter().map(|field| Ok(measure(field)?.footprint)).collect()
}

#[derive(Clone, Copy, Debug)]
pub struct FieldBits {
    /// Its `sizeof`, or a bit-field's width.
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
    let measured = layout::Measured::new(&field.ty, &declaration.dialect, target, known)?;
    let may_overlap = field.no_unique_address && field.ty.single_record().is_some();
    let taken = match measured.class.filter(|_| may_overlap) {
        Some(class) if !target.is_msvc() => class.overlappable_extent(),
        Some(class) if class.is_empty && !class.has_fields => 0,
        _ => measured.size,
    };
    Ok(FieldBits { size: measured.size * 8, taken: taken * 8 })
}

/// Go follows the System V rules on every system.
pub fn family(declaration: &Declaration, target: &Target) -> Family {
    if declaration.dialect.language == Language::Go { Family::Itanium } else { target.family }
}

fn build(
    declaration: &Declaration,
    target: &Target,
    known: &impl Layouts,
    members_end: Option<u64>,
) -> Result<Layout, LayoutError> {
    match family(declaration, target) {
        Family::Itanium => itanium::lay_out(declaration, target, known, members_end),
        Family::Msvc => msvc::lay_out(declaration, target, known, members_end),
    }
}

/// Rounds `value` up to a multiple of `align`, a power of two.
pub const fn round_up(value: u64, align: u64) -> u64 {
    (value + align - 1) & !(align - 1)
}

#[cfg(test)]
mod properties;
