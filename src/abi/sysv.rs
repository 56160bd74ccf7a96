//! The System V rules for one member: its alignment under attributes and packing, and bit-fields.

use super::cursor::{FieldNeeds, Footprint};
use super::layout::{Layout, LayoutError, Layouts};
use super::measured::Measured;
use super::rule::Rule;
use super::target::{BitFields, Target};
use crate::model::{Declaration, Dialect, Element, Extent, Field, ScalarKind, Type};

/// The `#pragma pack` in force. gcc ignores it under a plain `-fpack-struct`.
pub(super) fn pack(declaration: &Declaration) -> Option<u32> {
    let Dialect { packs_all, default_pack, .. } = declaration.dialect;
    if packs_all { default_pack } else { declaration.pack.or(default_pack) }
}

pub(super) fn is_packed(declaration: &Declaration) -> bool {
    declaration.is_packed || declaration.dialect.packs_all
}

pub(super) fn capped(align: u32, declaration: &Declaration) -> u32 {
    pack(declaration).map_or(align, |pack| align.min(pack))
}

pub(super) fn measure(
    field: &Field,
    declaration: &Declaration,
    target: &Target,
    known: &impl Layouts,
) -> Result<FieldNeeds, LayoutError> {
    let measured = measure_type(field, declaration, target, known)?;
    Ok(match field.bit_width {
        None => whole_member(field, &measured, declaration, target),
        Some(width) if u64::from(width) > measured.size * 8 => {
            too_wide(field, width, declaration, target)
        }
        Some(width) if target.has_unit_bit_fields_in(declaration) => {
            unit_bit_field(field, width.into(), &measured, declaration)
        }
        Some(width) => shared_bit_field(field, width.into(), &measured, declaration, target),
    })
}

/// Under Microsoft's bit-field rules, gcc for i686 does not lower any alignment to 4.
fn measure_type<'a>(
    field: &Field,
    declaration: &Declaration,
    target: &Target,
    known: &'a impl Layouts,
) -> Result<Measured<'a>, LayoutError> {
    let dialect = &declaration.dialect;
    if !(target.lowers_to_long_long(dialect) && target.has_unit_bit_fields_in(declaration)) {
        return Measured::new(&field.ty, dialect, target, known);
    }
    let unlowered = Dialect { aligns_double: true, ..*dialect };
    let measured = Measured::new(&field.ty, &unlowered, target, known)?;
    let of_class = measured.class.map_or(1, |class| class.unlowered_align);
    Ok(Measured { align: measured.align.max(of_class), ..measured })
}

fn bits(bytes: u32) -> u64 {
    u64::from(bytes) * 8
}

/// `packed` on a record passes over a member that is not POD.
pub(super) fn resists_packing(
    field: &Field,
    class: Option<&Layout>,
    dialect: &Dialect,
    target: &Target,
) -> bool {
    let is_non_pod = class.is_some_and(|class| !class.is_cpp03_pod && !class.is_packed);
    if dialect.is_gcc() {
        return is_non_pod || field.ty.is_reference();
    }
    let packs_anything = dialect.abi_version() <= 15 || target.packs_non_pod_members;
    is_non_pod && field.ty.extent == Extent::Single && !packs_anything
}

fn whole_member(
    field: &Field,
    measured: &Measured,
    declaration: &Declaration,
    target: &Target,
) -> FieldNeeds {
    let dialect = &declaration.dialect;
    let mut of_type = field.ty.align.unwrap_or(measured.align);
    // clang's `ms_struct` aligns a plain scalar to its size, whatever a typedef says. It passes over
    // a flexible array.
    if let Element::Scalar(scalar) = field.ty.element
        && target.has_unit_bit_fields_in(declaration)
        && !dialect.is_gcc()
        && scalar.size.is_power_of_two()
        && !field.ty.is_atomic
        && field.ty.extent != Extent::Flexible
        && !matches!(scalar.kind, ScalarKind::FunctionMemberPointer(_) | ScalarKind::BitInt)
    {
        of_type = of_type.max(scalar.size);
    }
    let is_packed = field.is_packed
        || (is_packed(declaration) && !resists_packing(field, measured.class, dialect, target));
    let wanted = if is_packed { 1 } else { of_type }.max(field.align.unwrap_or(1));
    let align = capped(wanted, declaration);

    let rule = match align.cmp(&measured.align) {
        _ if declaration.is_union => Rule::UnionMember,
        std::cmp::Ordering::Less if field.ty.align != Some(align) => Rule::Packing,
        std::cmp::Ordering::Equal if field.ty.extent == Extent::Flexible => Rule::FlexibleArray,
        std::cmp::Ordering::Equal => Rule::NaturalAlignment,
        _ => Rule::RequestedAlignment,
    };
    let size = match measured.class {
        Some(class) if field.no_unique_address && field.ty.extent == Extent::Single => {
            class.overlappable_extent()
        }
        _ => measured.size,
    };
    let footprint = Footprint::Whole { size: size * 8, align: bits(align) };
    FieldNeeds { footprint, record_align: align, required_align: 0, rule }
}

fn shared_bit_field(
    field: &Field,
    width: u64,
    measured: &Measured,
    declaration: &Declaration,
    target: &Target,
) -> FieldNeeds {
    let style = target.bit_fields_in(declaration);
    let is_unaligned =
        matches!(style, BitFields::AppleArm32 | BitFields::Unaligned | BitFields::M68k);
    let of_type = field.ty.align.unwrap_or(measured.align);
    let requested = field.align.unwrap_or(1);
    let (footprint, align) = if width == 0 {
        let align = match style {
            BitFields::AppleArm32 => of_type.max(4),
            BitFields::M68k => 2,
            _ => of_type.max(requested),
        };
        // gcc's `-fpack-struct=N` reaches a zero-width field, though `#pragma pack` does not.
        let align = match declaration.dialect.default_pack {
            Some(pack) if declaration.dialect.is_gcc() => align.min(pack),
            _ => align,
        };
        (Footprint::Break { align: bits(align) }, align)
    } else {
        let is_packed = field.is_packed || is_packed(declaration);
        let pack = pack(declaration);
        let may_cross = is_packed || pack.is_some() || is_unaligned;
        let requested_bits = match field.align {
            Some(align) if declaration.dialect.is_gcc() => bits(capped(align, declaration)),
            Some(align) if pack.is_none_or(|pack| align <= pack) => bits(align),
            _ => 1,
        };
        let (unit, align) = if may_cross { (width, 1) } else { (measured.size * 8, bits(of_type)) };
        // Under a `#pragma pack`, `packed` no longer lowers what a bit-field asks of the record.
        let is_loose = is_unaligned || (is_packed && pack.is_none());
        let record_align = if is_loose { 1 } else { of_type }.max(requested);
        let footprint = Footprint::Bits { width, unit, align, requested: requested_bits };
        (footprint, capped(record_align, declaration))
    };
    let aligns_record = field.origin.is_some()
        || matches!(style, BitFields::Arm | BitFields::AppleArm32 | BitFields::M68k);
    let record_align = if aligns_record { align } else { 1 };
    FieldNeeds { footprint, record_align, required_align: 0, rule: Rule::BitFieldShares }
}

/// What a bit-field at `bit_offset` asks of its record, if gcc for the 68000 takes it for an integer.
pub(super) fn promoted_align(
    field: &Field,
    bit_offset: u64,
    declaration: &Declaration,
    target: &Target,
) -> Option<u32> {
    let width = field.bit_width.filter(|width| matches!(width, 16 | 32 | 64))?;
    if target.bit_fields != BitFields::M68k || field.is_packed || is_packed(declaration) {
        return None;
    }
    let integer = Type::scalar(ScalarKind::Fixed, width / 8).element;
    let (_, align) = target.measure(integer, &declaration.dialect)?;
    bit_offset.is_multiple_of(bits(align)).then(|| capped(align, declaration))
}

/// MinGW, `ms_struct` and `-mms-bitfields`.
fn unit_bit_field(
    field: &Field,
    width: u64,
    measured: &Measured,
    declaration: &Declaration,
) -> FieldNeeds {
    let is_gcc = declaration.dialect.is_gcc();
    let requested = field.align.unwrap_or(1);
    let of_type = if is_gcc {
        field.ty.align.unwrap_or(measured.align)
    } else {
        (measured.size as u32).next_power_of_two()
    };
    // clang heeds `packed` here from version 23 on, but not under a `#pragma pack`.
    let heeds_packed = is_gcc || (declaration.dialect.version >= 23 && pack(declaration).is_none());
    let is_packed = heeds_packed && (field.is_packed || is_packed(declaration));
    let placed = capped(if is_packed { 1 } else { of_type }.max(requested), declaration);
    let (footprint, align) = match width {
        0 if is_gcc => (Footprint::UnitBreak { align: bits(placed) }, capped(of_type, declaration)),
        0 => (Footprint::UnitBreak { align: bits(of_type) }, of_type),
        _ => (Footprint::UnitBits { width, unit: measured.size * 8, align: bits(placed) }, placed),
    };
    let record_align = if declaration.is_union && !is_gcc { 1 } else { align };
    FieldNeeds { footprint, record_align, required_align: 0, rule: Rule::BitFieldOpensUnit }
}

/// C++ aligns a bit-field that is wider than its type like the largest integer that fits in it.
fn too_wide(field: &Field, width: u32, declaration: &Declaration, target: &Target) -> FieldNeeds {
    let dialect = &declaration.dialect;
    let largest = if dialect.is_gcc() && target.pointer == 8 { 16 } else { 8 };
    let size = (1 << (width / 8).max(1).ilog2()).min(largest);
    let integer = Type::scalar(ScalarKind::Fixed, size).element;
    let mut align = target.measure(integer, dialect).map_or(1, |(_, align)| align);
    if dialect.is_gcc() {
        let is_packed = field.is_packed || is_packed(declaration);
        align = if is_packed { 1 } else { capped(align, declaration) };
    }
    let footprint = Footprint::Bits {
        width: width.into(),
        unit: width.into(),
        align: 1,
        requested: bits(align),
    };
    FieldNeeds { footprint, record_align: align, required_align: 0, rule: Rule::BitFieldTooWide }
}
