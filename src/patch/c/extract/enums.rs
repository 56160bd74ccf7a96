//! Notes the enums that could be made narrower, and the code that would then behave differently.

use super::lowering::Lowering;
use super::{Extractor, bare, without_casts};
use crate::patch::c::clang::{Cursor, Type, sys::*};
use crate::patch::c::facts::{Enum, Note};

impl<'u> Extractor<'u> {
    pub(super) fn enum_declaration(&mut self, declaration: Cursor<'u>) {
        let key = self.declared_key(declaration);
        // A declaration without the enumerators would have to get the same underlying type.
        if !declaration.is_definition() {
            return self.note(Note::WideEnum(key));
        }
        let (name, extent) = (declaration.name(), self.extent_of(declaration));
        self.note(Note::Enum(Enum { key, name, extent, is_cpp: self.is_cpp }));
    }
}

impl<'u> Lowering<'_, 'u> {
    /// If the type is an enum, the code depends on its width.
    pub fn widen_enum(&mut self, ty: Type<'u>) {
        let declaration = ty.element().declaration().filter(|_| ty.element().is_enum());
        if let Some(declaration) = declaration.filter(|&own| !self.unit.is_system(own)) {
            let key = self.unit.declared_key(declaration);
            self.unit.note(Note::WideEnum(key));
        }
    }

    /// A value that becomes an enum must be one of its enumerators, and the memory of an enum must not
    /// be seen as another type.
    pub fn check_enum_conversion(&mut self, value: Cursor<'u>, to: Type<'u>) {
        if to.is_enum() && !is_enumerator_of(value, to) {
            self.widen_enum(to);
        }
        if let (Some(from), Some(to)) = (value.ty().target(), to.target())
            && !from.element().is_same(to.element())
        {
            self.widen_enum(from);
            self.widen_enum(to);
        }
    }

    /// With another underlying type, an unscoped enum would choose another overload. A stream would
    /// print it as a character.
    pub fn check_enum_argument(&mut self, argument: Cursor<'u>, callee: Cursor<'u>) {
        let ty = bare(argument).ty();
        if ty.is_enum() && argument.ty().is_integer() && callee.global_name().contains('#') {
            self.widen_enum(ty);
        }
    }
}

fn is_enumerator_of(value: Cursor, enumeration: Type) -> bool {
    let inner = without_casts(value);
    if inner.ty().is_same(enumeration) {
        return true;
    }
    if let Some(number) = value.constant() {
        let enumerators = enumeration.declaration().map(Cursor::children).unwrap_or_default();
        let is_it =
            |own: &Cursor| own.is(CXCursor_EnumConstantDecl) && own.enumerator_value() == number;
        return enumerators.iter().any(is_it);
    }
    inner.is(CXCursor_ConditionalOperator)
        && inner.operands().iter().skip(1).all(|&branch| is_enumerator_of(branch, enumeration))
}
