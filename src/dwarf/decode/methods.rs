//! What a class's member functions say about it: its POD status, and its virtual functions.

use gimli::constants as dw;

use super::naming::{Namer, identifier, text, text_without_modules};
use crate::dwarf::fault::Result;
use crate::dwarf::index::{Die, NodeFlags, Parameters};
use crate::dwarf::raw::{Attr, Reader, Role, hash_text, mix};
use crate::model::{Naming, Record, Specials, VirtualFunction};

pub fn read_method(class: Die, method: Die, record: &mut Record, namer: &mut Namer) -> Result<()> {
    let is_virtual = method.flag(Attr::Virtuality);
    if is_virtual {
        record.virtual_functions.push(virtual_function(method, namer)?);
    }
    if record.naming == Naming::Unnamed && is_closure_method(method.name()?) {
        record.naming = Naming::Generated;
    }
    // Reading a name misses the cache, and a special function returns nothing or a reference. On
    // ARM, a constructor and a destructor return `this`.
    let returned = method.reference(Attr::Type)?;
    if !method.flag(Attr::Artificial)
        && !method.is(NodeFlags::FUNCTION_TEMPLATE)
        && returned.is_none_or(|ty| {
            matches!(ty.tag(), dw::DW_TAG_reference_type | dw::DW_TAG_pointer_type)
        })
    {
        record.declaration.specials |= special(class, method)?;
    }
    Ok(())
}

/// Whether a function takes the class by a hidden pointer. clang states that. gcc does not, and of
/// the causes only one is not among the class's `specials`: no constructor can copy or move it.
pub fn is_passed_by_address(class: Die, specials: Specials) -> Result<Option<bool>> {
    if let Some(convention) = class.constant(Attr::CallingConvention) {
        return Ok(Some(convention == u64::from(dw::DW_CC_pass_by_reference.0)));
    } else if !specials.any(Specials::DEFAULTED_OTHER_CTOR | Specials::USER_MOVE_ASSIGN) {
        return Ok(None);
    }
    let mut is_uncopyable = specials.any(Specials::USER_MOVE_ASSIGN);
    for method in class.children().filter(|child| child.abbrev.role == Role::Function) {
        if is_constructor(class, method.name()?)? && own_class_by(class, method)?.is_some() {
            if !method.flag(Attr::Deleted) {
                return Ok(None);
            }
            is_uncopyable = true;
        }
    }
    Ok(is_uncopyable.then_some(true))
}

/// If the method's only parameter is the class itself or a reference to it: that parameter's tag.
fn own_class_by(class: Die, method: Die) -> Result<Option<gimli::DwTag>> {
    let [only] = method.parameters()?.written[..] else { return Ok(None) };
    let Some(only) = only.stripped()? else { return Ok(None) };
    let referred = match only.tag() {
        dw::DW_TAG_reference_type | dw::DW_TAG_rvalue_reference_type => only.stripped_type()?,
        _ => Some(only),
    };
    let is_own = referred.map(|ty| ty.name_hash()).transpose()? == Some(class.name_hash()?);
    Ok(is_own.then(|| only.tag()))
}

/// Whether this unit instantiates a constructor template of the class. Other units do not show it.
pub fn has_constructor_template(class: Die) -> Result<bool> {
    for method in class.children() {
        if method.is(NodeFlags::FUNCTION_TEMPLATE)
            && !method.abbrev.has_any([Attr::Type, Attr::Artificial, Attr::Deleted])
            && is_constructor(class.behind_stub()?, method.name()?)?
        {
            return Ok(true);
        }
    }
    Ok(false)
}

fn is_constructor(class: Die, name: &[u8]) -> Result<bool> {
    let name = identifier(name);
    let rest = class.declaration()?.name()?.strip_prefix(name);
    Ok(!name.is_empty()
        && rest.is_some_and(|rest| matches!(rest.first(), None | Some(b'<' | b'@'))))
}

fn is_closure_method(name: &[u8]) -> bool {
    name.starts_with(b"operator()") || name.ends_with(b"<lambda>")
}

fn special(class: Die, method: Die) -> Result<Specials> {
    let name = method.name()?;
    // `= default` outside the class still counts as user-provided.
    let is_defaulted = method.constant(Attr::Defaulted) == Some(1) || method.flag(Attr::Deleted);
    let pick = |user, defaulted| Ok(if is_defaulted { defaulted } else { user });
    if name.starts_with(b"~") {
        return pick(Specials::USER_DTOR, Specials::DEFAULTED_DTOR);
    }
    let is_assignment = name == b"operator=";
    if !is_assignment && !is_constructor(class, name)? {
        return Ok(Specials::NONE);
    }
    let own_class_by = own_class_by(class, method)?;
    let moves = own_class_by == Some(dw::DW_TAG_rvalue_reference_type);
    let explicit =
        if method.flag(Attr::Explicit) { Specials::EXPLICIT_CTOR } else { Specials::NONE };
    match (is_assignment, own_class_by.is_some()) {
        (true, false) => Ok(Specials::NONE),
        (true, true) if moves => pick(Specials::USER_MOVE_ASSIGN, Specials::DEFAULTED_ASSIGN),
        (true, true) => pick(Specials::USER_COPY_ASSIGN, Specials::DEFAULTED_ASSIGN),
        _ if method.parameters()?.written.is_empty() => {
            pick(Specials::USER_DEFAULT_CTOR, Specials::DEFAULTED_DEFAULT_CTOR | explicit)
        }
        (false, true) => pick(Specials::USER_COPY_CTOR, Specials::DEFAULTED_OTHER_CTOR | explicit),
        (false, false) => {
            pick(Specials::USER_OTHER_CTOR, Specials::DEFAULTED_OTHER_CTOR | explicit)
        }
    }
}

fn virtual_function(method: Die, namer: &mut Namer) -> Result<VirtualFunction> {
    let name = text(method.name()?);
    let slot = match method.block(Attr::VtableSlot) {
        // clang writes 0 for every destructor.
        _ if name.starts_with('~') => None,
        Some([op, index @ ..]) if *op == dw::DW_OP_constu.0 => {
            Reader::new(index, 0).unsigned().ok()
        }
        _ => method.constant(Attr::VtableSlot),
    };
    let Parameters { this, written: parameters, .. } = method.parameters()?;
    let pointee = this.map_or(Ok(None), Die::stripped)?.map_or(Ok(None), |pointer| pointer.ty())?;
    let is_const = pointee.is_some_and(|ty| ty.tag() == dw::DW_TAG_const_type);
    let mut signature = u64::from(is_const) + 2 * u64::from(method.flag(Attr::RvalueThis));
    for parameter in parameters {
        signature = mix(signature, parameter_hash(parameter)?);
    }
    Ok(VirtualFunction {
        slot: slot.and_then(|slot| u32::try_from(slot).ok()),
        name,
        signature,
        ty: namer.function_type(method, method.ty()?)?,
        is_const,
        is_implicit: method.flag(Attr::Artificial),
        is_pure: method.constant(Attr::Virtuality) == Some(dw::DW_VIRTUALITY_pure_virtual.0.into()),
    })
}

/// Looks through typedefs, since an overrider may spell the same type another way.
fn parameter_hash(parameter: Die) -> Result<u64> {
    let (mut hash, mut next) = (0, parameter.stripped()?);
    for _ in 0..16 {
        let Some(die) = next else { break };
        if die.abbrev.role != Role::Typedef && die.abbrev.has(Attr::Name) {
            return Ok(mix(hash, hash_text(text_without_modules(die.name()?).as_bytes())));
        } else if die.abbrev.role != Role::Typedef {
            hash = mix(hash, die.tag().0.into());
        }
        next = die.ty()?;
    }
    Ok(hash)
}
