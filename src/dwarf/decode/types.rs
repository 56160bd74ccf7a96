//! Reduces a type entry to what decides its layout.

use gimli::{DwAte, constants as dw};

use crate::dwarf::fault::{Fault, Result};
use crate::dwarf::index::{Die, MAX_DEPTH};
use crate::dwarf::raw::{Attr, Role};
use crate::model::{
    Element, Extent, Inheritance, Language, RecordKind, Scalar, ScalarKind, Type, library_typedef,
    limits, standard_typedef,
};

/// A member's type. Where its element is a record, that entry is given beside it, still unlinked.
pub struct Reduced<'a> {
    pub ty: Type,
    pub record: Option<Die<'a>>,
    pub is_const: bool,
    /// A typedef on the way that each C library declares in its own way.
    pub library_typedef: Option<&'static str>,
}

pub fn record_kind(die: &Die) -> RecordKind {
    match die.tag() {
        dw::DW_TAG_class_type => RecordKind::Class,
        dw::DW_TAG_union_type => RecordKind::Union,
        dw::DW_TAG_enumeration_type => RecordKind::Enum,
        _ => RecordKind::Struct,
    }
}

pub fn alignment(die: &Die) -> Result<Option<u32>> {
    match die.constant(Attr::Alignment) {
        None | Some(0) => Ok(None),
        Some(align) if align.is_power_of_two() && align <= limits::ALIGNMENT => {
            Ok(Some(align as u32))
        }
        Some(align) => Err(Fault::BadAlignment(align)),
    }
}

pub fn dimension(subrange: &Die) -> Extent {
    // g++ writes the upper bound of `[0]` as a `size_t` of all ones. On AVR that has fewer bytes
    // than an address has in DWARF.
    let index_type = subrange.stripped_type().ok().flatten();
    let bytes = index_type
        .filter(|_| subrange.language() == Language::Cpp)
        .and_then(|index_type| index_type.constant(Attr::ByteSize))
        .unwrap_or(subrange.view.unit.encoding.address_size.into());
    let all_ones = u64::MAX >> (64 - 8 * bytes.clamp(1, 8));
    let lower = subrange.constant(Attr::LowerBound).unwrap_or(subrange.view.index.first_index);
    match (subrange.constant(Attr::Count), subrange.constant(Attr::UpperBound)) {
        (Some(u64::MAX), _) | (None, None) => Extent::Flexible,
        (Some(count), _) => Extent::Array(count),
        (None, Some(upper)) if upper == all_ones && lower == 0 => Extent::Array(0),
        // An upper bound below the lower one makes an empty array.
        (None, Some(upper)) => {
            Extent::Array((upper.wrapping_sub(lower).wrapping_add(1) as i64).max(0) as u64)
        }
    }
}

/// Whether the array's size differs from its length times the size of its element. That is so for a
/// Fortran descriptor, a packed array of bits, and an array that an enum indexes.
fn is_irregular(array: Die) -> bool {
    array.abbrev.has_any([Attr::DataLocation, Attr::BitStride])
        || (array.language() == Language::Other
            && array.children().any(|child| child.tag() == dw::DW_TAG_enumeration_type))
}

pub fn subranges(array: Die<'_>) -> impl Iterator<Item = Die<'_>> {
    array.children().filter(|child| child.tag() == dw::DW_TAG_subrange_type)
}

/// The size of a scalar.
pub fn byte_size(die: &Die) -> Result<Option<u32>> {
    match die.constant(Attr::ByteSize) {
        Some(size @ 0x1000_0000..) => Err(Fault::BadSize(size)),
        size => Ok(size.map(|size| size as u32)),
    }
}

pub fn reduce<'a>(start: Option<Die<'a>>) -> Result<Reduced<'a>> {
    let mut reduced =
        Reduced { ty: Type::UNKNOWN, record: None, is_const: false, library_typedef: None };
    // A standard typedef, or an enum, says more about its integer than the integer does.
    let (mut named_kind, mut enum_size, mut lanes) = (None, None, None);
    let mut next = start;
    for _ in 0..MAX_DEPTH {
        let Some(die) = next else { break };
        let ty = &mut reduced.ty;
        if matches!(die.abbrev.role, Role::Part | Role::Variable | Role::Function)
            || die.position == 0
        {
            return Err(Fault::Misplaced(die.tag()));
        }
        // Zig describes a packed struct by the integer that holds it.
        let is_an_integer = die.abbrev.has(Attr::Type) && !die.abbrev.has(Attr::ByteSize);
        if die.abbrev.role == Role::Record && !is_an_integer {
            reduced.record = Some(die);
            return Ok(reduced);
        }
        // An array's alignment is its element's, so the outermost statement holds.
        if matches!(die.abbrev.role, Role::Typedef | Role::Enumeration)
            || die.tag() == dw::DW_TAG_array_type
        {
            ty.align = ty.align.or(alignment(&die)?);
        }
        match die.tag() {
            dw::DW_TAG_typedef => {
                let name = die.name()?;
                named_kind = named_kind.or(standard_typedef(name));
                reduced.library_typedef = reduced.library_typedef.or_else(|| library_typedef(name));
            }
            dw::DW_TAG_atomic_type => ty.is_atomic = true,
            dw::DW_TAG_enumeration_type => enum_size = byte_size(&die)?,
            dw::DW_TAG_array_type if !is_irregular(die) => {
                let extent = subranges(die)
                    .fold(Extent::Single, |outer, subrange| dimension(&subrange).within(outer));
                if die.abbrev.has(Attr::Vector) {
                    lanes = Some(extent.count());
                } else {
                    ty.extent = extent.within(ty.extent);
                }
            }
            dw::DW_TAG_const_type => reduced.is_const = true,
            _ => {
                if let Some(element) = leaf(&die)? {
                    ty.element = refine(element, named_kind, enum_size, lanes);
                    return Ok(reduced);
                }
            }
        }
        next = die.ty()?;
    }
    if next.is_some() {
        return Err(Fault::TooDeep);
    }
    // An enum need not name its integer.
    if let (Some(size), Some(die)) = (enum_size, start) {
        let kind =
            if size == die.view.dwarf.target.int { ScalarKind::Int } else { ScalarKind::Fixed };
        reduced.ty.element = Element::Scalar(Scalar { kind, size });
    }
    Ok(reduced)
}

fn refine(
    element: Element,
    named_kind: Option<ScalarKind>,
    enum_size: Option<u32>,
    lanes: Option<u64>,
) -> Element {
    let Element::Scalar(mut scalar) = element else { return element };
    let is_integer = matches!(
        scalar.kind,
        ScalarKind::Fixed
            | ScalarKind::Short
            | ScalarKind::Int
            | ScalarKind::Long
            | ScalarKind::WideChar
    );
    if let Some(size) = enum_size.filter(|&size| size != scalar.size) {
        scalar = Scalar { kind: ScalarKind::Fixed, size };
    } else if is_integer {
        scalar.kind = named_kind.unwrap_or(scalar.kind);
    }
    match lanes.map(|lanes| lanes.saturating_mul(scalar.size.into())) {
        None => Element::Scalar(scalar),
        Some(size @ ..0x1000_0000) => {
            Element::Vector { size: (size as u32).next_power_of_two(), is_integer }
        }
        Some(_) => Element::Unknown,
    }
}

/// None for an entry that only modifies another type.
fn leaf(die: &Die) -> Result<Option<Element>> {
    let target = die.view.dwarf.target;
    let stated = byte_size(die)?;
    let scalar = |kind, size| Ok(Some(Element::Scalar(Scalar { kind, size })));
    match die.tag() {
        dw::DW_TAG_base_type => {
            Ok(Some(stated.map_or(Ok(Element::Unknown), |size| base_type(die, size))?))
        }
        dw::DW_TAG_reference_type | dw::DW_TAG_rvalue_reference_type if target.has_rules => {
            scalar(ScalarKind::Reference, target.pointer)
        }
        dw::DW_TAG_pointer_type
        | dw::DW_TAG_reference_type
        | dw::DW_TAG_rvalue_reference_type
        | dw::DW_TAG_unspecified_type
        | dw::DW_TAG_subroutine_type => {
            match stated.filter(|&size| size != 0 && size != target.pointer) {
                Some(size) => scalar(ScalarKind::Fixed, size),
                None if target.has_rules => scalar(ScalarKind::Pointer, target.pointer),
                None => scalar(ScalarKind::Pointer, die.view.unit.encoding.address_size.into()),
            }
        }
        dw::DW_TAG_subrange_type if stated.is_none() => Ok(None),
        dw::DW_TAG_array_type
        | dw::DW_TAG_string_type
        | dw::DW_TAG_set_type
        | dw::DW_TAG_file_type
        | dw::DW_TAG_subrange_type => {
            stated.map_or(Ok(Some(Element::Unknown)), |size| scalar(ScalarKind::Fixed, size))
        }
        dw::DW_TAG_ptr_to_member_type => {
            let class = die.reference(Attr::ContainingType)?.map(Die::behind_stub).transpose()?;
            let inheritance = class
                .map(|class| inheritance(class, &mut 4096))
                .transpose()?
                .map_or(Inheritance::Unknown, |(shape, _)| shape);
            let kind =
                if die.stripped_type()?.is_some_and(|ty| ty.abbrev.role == Role::FunctionType) {
                    ScalarKind::FunctionMemberPointer(inheritance)
                } else {
                    ScalarKind::DataMemberPointer(inheritance)
                };
            scalar(kind, stated.or(target.size_of(kind)).unwrap_or(target.pointer))
        }
        _ => Ok(None),
    }
}

/// The shape of a class's hierarchy, and whether it has a vptr.
fn inheritance(class: Die, budget: &mut usize) -> Result<(Inheritance, bool)> {
    if !class.is_defined_record() || *budget == 0 {
        return Ok((Inheritance::Unknown, false));
    }
    *budget -= 1;
    let is_dynamic = class
        .children()
        .any(|child| child.abbrev.role == Role::Function && child.flag(Attr::Virtuality));
    let mut bases = Vec::new();
    for base in class.children().filter(|child| child.tag() == dw::DW_TAG_inheritance) {
        if base.flag(Attr::Virtuality) {
            return Ok((Inheritance::Virtual, true));
        }
        bases.extend(base.stripped_type()?.map(|class| inheritance(class, budget)).transpose()?);
    }
    Ok(Inheritance::of_class(is_dynamic, &bases))
}

fn base_type(die: &Die, size: u32) -> Result<Element> {
    let name = String::from_utf8_lossy(die.name()?);
    let words = |wanted: &str| name.split(' ').filter(|word| *word == wanted).count();
    let encoding = DwAte(die.constant(Attr::Encoding).unwrap_or(0) as u8);
    let is_go = die.language() == Language::Go;
    let float = |size: u32| match size {
        _ if words("long") > 0 => ScalarKind::LongDouble,
        _ if words("double") > 0 => ScalarKind::Double,
        _ if words("float") > 0 => ScalarKind::Float,
        // clang calls every complex type "complex".
        9.. if name == "complex" => ScalarKind::LongDouble,
        16.. => ScalarKind::OtherFloat,
        _ => ScalarKind::Fixed,
    };
    let kind = match encoding {
        dw::DW_ATE_complex_float => {
            return Ok(Element::Complex(Scalar { kind: float(size / 2), size: size / 2 }));
        }
        // Both compilers use this code for complex integers.
        dw::DW_ATE_lo_user => {
            return Ok(Element::Complex(Scalar { kind: ScalarKind::Fixed, size: size / 2 }));
        }
        dw::DW_ATE_float => float(size),
        dw::DW_ATE_decimal_float => ScalarKind::OtherFloat,
        _ if name.contains("_BitInt") => ScalarKind::BitInt,
        _ if name == "wchar_t" => ScalarKind::WideChar,
        _ if matches!(&*name, "usize" | "isize" | "uintptr" | "uint")
            || (is_go && name == "int") =>
        {
            ScalarKind::Pointer
        }
        _ if words("short") == 1 => ScalarKind::Short,
        _ if words("long") == 1 => ScalarKind::Long,
        _ if matches!(&*name, "int" | "unsigned int") => ScalarKind::Int,
        _ => ScalarKind::Fixed,
    };
    Ok(Element::Scalar(Scalar { kind, size }))
}
