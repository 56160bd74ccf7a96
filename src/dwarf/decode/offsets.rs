//! Where a member or a base lies, in each of the ways that DWARF has of saying it.

use gimli::{DwOp, constants as dw};

use crate::dwarf::fault::{Fault, Result};
use crate::dwarf::index::Die;
use crate::dwarf::raw::{Attr, Reader};
use crate::model::{Element, Field, Language, Type, limits};

pub fn scalar_bytes(ty: Type) -> Option<u64> {
    match ty.element {
        Element::Scalar(scalar) => Some(scalar.size.into()),
        _ => None,
    }
}

/// None if the offset is worked out at run time.
pub fn byte_offset(die: Die) -> Result<Option<u64>> {
    let offset = match die.block(Attr::MemberLocation) {
        None if die.abbrev.has(Attr::MemberLocation) => die.constant(Attr::MemberLocation),
        None => Some(0),
        Some(expression) => added_constant(expression, die.view.unit.file.is_big_endian),
    };
    match offset {
        Some(offset) if offset > limits::TYPE_BYTES => Err(Fault::BadOffset(offset)),
        _ => Ok(offset),
    }
}

pub fn bit_offset(die: Die, location: u64, field: &Field) -> Result<u64> {
    let offset = match (die.constant(Attr::DataBitOffset), die.constant(Attr::BitOffset)) {
        (Some(offset), _) => offset,
        (None, None) => location * 8,
        // gcc for SuperH or ARC counts from a unit that starts before the union, and omits where.
        (None, Some(_)) if die.scope().is_some_and(is_union_from_gcc) => 0,
        // The old form counts from the high end of its unit, and is negative in a packed record.
        (None, Some(from_top)) if die.view.unit.file.is_big_endian => {
            (location * 8).wrapping_add(from_top)
        }
        (None, Some(from_top)) => {
            let unit =
                die.constant(Attr::ByteSize).or(scalar_bytes(field.ty)).ok_or(die.unstated())?;
            let end = location.wrapping_add(unit).wrapping_mul(8).wrapping_sub(from_top);
            end.wrapping_sub(field.bit_width.unwrap_or(0).into())
        }
    };
    if offset / 8 <= limits::TYPE_BYTES { Ok(offset) } else { Err(Fault::BadOffset(offset / 8)) }
}

fn is_union_from_gcc(owner: Die) -> bool {
    owner.tag() == dw::DW_TAG_union_type
        && owner.view.index.dialect.is_gcc()
        && matches!(owner.language(), Language::C | Language::Cpp)
}

/// The N of `plus_uconst N`, of `N, plus`, or of `N` alone.
fn added_constant(expression: &[u8], is_big_endian: bool) -> Option<u64> {
    let (constant, rest) = match expression.strip_prefix(&[dw::DW_OP_plus_uconst.0]) {
        Some(operand) => {
            let mut reader = Reader::new(operand, 0);
            (reader.unsigned().ok()?, &operand[reader.at..])
        }
        None => pushed_constant(expression, is_big_endian)?,
    };
    (rest.is_empty() || rest == [dw::DW_OP_plus.0]).then_some(constant)
}

/// The N of `dup, deref, N, minus, deref, plus`.
pub fn offset_slot(expression: &[u8], is_big_endian: bool) -> Option<u64> {
    let rest = expression.strip_prefix(&[dw::DW_OP_dup.0, dw::DW_OP_deref.0])?;
    pushed_constant(rest, is_big_endian).map(|(constant, _)| constant)
}

/// What the first operation pushes, and the operations after it.
fn pushed_constant(expression: &[u8], is_big_endian: bool) -> Option<(u64, &[u8])> {
    let mut reader = Reader::new(expression, 0);
    let constant = match DwOp(reader.byte().ok()?) {
        dw::DW_OP_constu => reader.unsigned(),
        dw::DW_OP_const1u => reader.fixed(1, is_big_endian),
        dw::DW_OP_const2u => reader.fixed(2, is_big_endian),
        dw::DW_OP_const4u => reader.fixed(4, is_big_endian),
        dw::DW_OP_const8u => reader.fixed(8, is_big_endian),
        DwOp(op) if (dw::DW_OP_lit0.0..=dw::DW_OP_lit31.0).contains(&op) => {
            Ok((op - dw::DW_OP_lit0.0).into())
        }
        _ => return None,
    };
    Some((constant.ok()?, &expression[reader.at..]))
}
