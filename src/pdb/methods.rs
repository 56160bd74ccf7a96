//! What a class's member functions say about it: its constructors, and its virtual functions.

use std::hash::{BuildHasher, Hash, Hasher};

use foldhash::quality::FixedState;

use super::class::Class;
use super::codeview::Qualifiers;
use super::enums::Enum;
use super::fault::Result;
use super::fields::Method;
use super::leaf::{Leaf, Pointer, PointerMode};
use super::reader::text;
use super::types::Types;
use crate::model::{Record, Specials, VirtualFunction};

/// `constructor` is the name that one has.
pub fn read_method(
    types: &Types,
    method: &Method,
    constructor: &[u8],
    record: &mut Record,
) -> Result<()> {
    // MSVC marks its deleting destructor as new even where it overrides a virtual base's.
    record.declaration.introduces_virtual |=
        method.slot_offset.is_some() && !method.attributes.is_generated();
    let is_destructor = method.name.starts_with(b"~");
    // MSVC adds a deleting destructor, in the slot of the declared one.
    if method.attributes.is_virtual() && (is_destructor || !method.attributes.is_generated()) {
        record.virtual_functions.push(VirtualFunction {
            name: text(method.name),
            signature: signature(types, method.ty)?,
            ty: types.type_expr(method.ty)?,
            is_const: is_const(types, method.ty)?,
            is_implicit: method.attributes.is_generated(),
            slot: method.slot_offset.map(|offset| offset / types.target.pointer),
            is_pure: method.attributes.is_pure(),
        });
    }
    if !method.attributes.is_generated() {
        record.declaration.specials |= if is_destructor {
            Specials::USER_DTOR
        } else {
            special(types, method, constructor, &record.name)?
        };
    }
    Ok(())
}

fn special(
    types: &Types,
    method: &Method,
    constructor: &[u8],
    class_name: &str,
) -> Result<Specials> {
    let is_assignment = method.name == b"operator=";
    if !is_assignment && !matches!(method.name.strip_prefix(constructor), Some([] | [b'<', ..])) {
        return Ok(Specials::NONE);
    }
    let Leaf::Function { arguments, .. } = types.table.leaf(method.ty)? else {
        return Ok(Specials::NONE);
    };
    let parameters: Vec<u32> = types.table.arguments(arguments)?.take(2).collect();
    let own_class_by = match parameters[..] {
        [only] => own_class_by(types, only, class_name),
        _ => None,
    };
    Ok(match (is_assignment, own_class_by) {
        (true, None) => Specials::NONE,
        (true, Some(PointerMode::RvalueReference)) => Specials::USER_MOVE_ASSIGN,
        (true, Some(_)) => Specials::USER_COPY_ASSIGN,
        _ if parameters.is_empty() => Specials::USER_DEFAULT_CTOR,
        (false, Some(_)) => Specials::USER_COPY_CTOR,
        (false, None) => Specials::USER_OTHER_CTOR,
    })
}

/// How a parameter takes the class itself, if it does.
fn own_class_by(types: &Types, parameter: u32, class_name: &str) -> Option<PointerMode> {
    let (mode, mut index) = match types.table.leaf(parameter).ok()? {
        Leaf::Pointer(Pointer { mode: PointerMode::Plain, .. }) => return None,
        Leaf::Pointer(Pointer { mode, pointee, .. }) => (mode, pointee),
        _ => (PointerMode::Plain, parameter),
    };
    if let Leaf::Modifier { inner, .. } = types.table.leaf(index).ok()? {
        index = inner;
    }
    (text(types.class(index).ok()?.name) == class_name).then_some(mode)
}

fn is_const(types: &Types, function: u32) -> Result<bool> {
    let Leaf::Function { this, .. } = types.table.leaf(function)? else { return Ok(false) };
    let Leaf::Pointer(Pointer { pointee, .. }) = types.table.leaf(this)? else { return Ok(false) };
    let Leaf::Modifier { qualifiers, .. } = types.table.leaf(pointee)? else { return Ok(false) };
    Ok(qualifiers.contains(Qualifiers::CONST))
}

/// Made of names and not of indices, since a base may come from another object file.
fn signature(types: &Types, function: u32) -> Result<u64> {
    let Leaf::Function { arguments, .. } = types.table.leaf(function)? else { return Ok(0) };
    let state = &mut FixedState::default().build_hasher();
    is_const(types, function)?.hash(state);
    for mut index in types.table.arguments(arguments)? {
        for depth in 0..8 {
            match types.table.leaf(index)? {
                Leaf::Modifier { inner, qualifiers } => {
                    // A parameter's own qualifiers are no part of the signature.
                    if depth > 0 {
                        qualifiers.bits().hash(state);
                    }
                    index = inner;
                }
                Leaf::Pointer(Pointer { pointee, mode, .. }) => {
                    (mode as u8).hash(state);
                    index = pointee;
                }
                Leaf::Class(Class { name, .. }) | Leaf::Enum(Enum { name, .. }) => {
                    name.hash(state);
                    break;
                }
                Leaf::BuiltIn(built_in) => {
                    built_in.hash(state);
                    break;
                }
                _ => break,
            }
        }
    }
    Ok(state.finish())
}
