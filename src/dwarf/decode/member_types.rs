//! A hash of a member's type that is the same however a unit spells it: with or without a typedef,
//! in C or in C++, by gcc or by clang. `link` keeps records apart by it.

use gimli::{DwAte, constants as dw};

use super::naming::{identifier, is_nameless};
use crate::dwarf::fault::Result;
use crate::dwarf::index::Die;
use crate::dwarf::raw::{Attr, Role, hash_text, mix};

/// At most this many entries count. Function types that name one another could take billions.
const MOST_ENTRIES: u32 = 256;

pub fn with_member_type(hash: u64, ty: Option<Die>) -> Result<u64> {
    with_type(hash, ty, Qualifiers::Count, &mut { MOST_ENTRIES })
}

#[derive(Clone, Copy, PartialEq)]
enum Qualifiers {
    Count,
    /// A parameter's own `const` is no part of the function's type.
    DoNotCount,
}

fn with_type(
    mut hash: u64,
    mut next: Option<Die>,
    mut own: Qualifiers,
    budget: &mut u32,
) -> Result<u64> {
    // Compilers write qualifiers in any order, and gcc repeats an element's on its array.
    let (mut is_const, mut is_volatile, mut typedef) = (false, false, None);
    while let (Some(die), 1..) = (next, *budget) {
        *budget -= 1;
        next = die.ty()?;
        match die.tag() {
            dw::DW_TAG_const_type => is_const |= own == Qualifiers::Count,
            dw::DW_TAG_volatile_type => is_volatile |= own == Qualifiers::Count,
            dw::DW_TAG_restrict_type => {}
            _ if die.abbrev.role == Role::Typedef => typedef = Some(die),
            dw::DW_TAG_array_type => hash = mix(hash, die.tag().0.into()),
            tag => {
                hash = mix(hash, u64::from(is_const) << 1 | u64::from(is_volatile));
                if let Some(leaf) = leaf_hash(die, typedef)? {
                    return Ok(mix(hash, leaf));
                }
                if die.abbrev.role == Role::FunctionType {
                    for parameter in die.parameters()?.written {
                        hash = with_type(hash, Some(parameter), Qualifiers::DoNotCount, budget)?;
                    }
                }
                hash = mix(hash, tag.0.into());
                (is_const, is_volatile, typedef, own) = (false, false, None, Qualifiers::Count);
            }
        }
    }
    Ok(mix(hash, 0))
}

/// None for a type that is built from another.
fn leaf_hash(die: Die, typedef: Option<Die>) -> Result<Option<u64>> {
    if matches!(die.abbrev.role, Role::Record | Role::Enumeration) {
        let name =
            if die.abbrev.has(Attr::Name) { die.name()? } else { die.declaration()?.name()? };
        let name = match typedef {
            _ if !is_nameless(name) => name,
            Some(typedef) => typedef.name()?,
            None => b"",
        };
        // gcc leaves default arguments out of a template's name where it is only declared.
        return Ok(Some(hash_text(identifier(name))));
    }
    if die.tag() != dw::DW_TAG_base_type {
        return Ok(None);
    }
    // What is a character type in C++ is a typedef of an integer in C.
    let encoding = match DwAte(die.constant(Attr::Encoding).unwrap_or(0) as u8) {
        dw::DW_ATE_signed_char => dw::DW_ATE_signed,
        dw::DW_ATE_unsigned_char | dw::DW_ATE_UTF => dw::DW_ATE_unsigned,
        other => other,
    };
    Ok(Some(mix(encoding.0.into(), die.constant(Attr::ByteSize).unwrap_or(0))))
}
