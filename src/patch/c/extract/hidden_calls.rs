//! Calls that libclang does not show, or whose callee it does not show. Such a call goes through a
//! global pointer, which stands for all the functions with those parameters that it could reach.

use itertools::Itertools;

use super::lowering::{Lowering, Place};
use super::records::is_closure;
use crate::patch::c::clang::{Cursor, Type};
use crate::patch::c::facts::*;

fn parameters_of(function: Type) -> Vec<String> {
    function.parameters().into_iter().map(Type::spelling).collect_vec()
}

/// The same for a constructor and for those that inherit it, which also have its name.
pub(super) fn constructor_key(constructor: Cursor) -> Key {
    let name = constructor.name();
    Key::of(("constructor", name.split('<').next(), parameters_of(constructor.ty())))
}

impl<'u> Lowering<'_, 'u> {
    /// `__attribute__((cleanup(function)))` calls the function with the variable's address.
    pub fn call_cleanup(&mut self, variable: Cursor<'u>, place: Place) {
        let printed = if variable.has_attributes() { variable.printed() } else { String::new() };
        let Some((_, rest)) = printed.split_once("cleanup(") else { return };
        let name = rest.split(')').next().unwrap_or(rest);
        let address = self.address(place, variable.ty());
        match self.unit.function_named(name) {
            Some(function) => {
                let callee = Callee::Function(self.unit.use_function(function));
                self.add_call(callee, None, &[address], None);
            }
            None => self.expose(address, Outsider::Hidden),
        }
    }

    /// With `using Base::Base`, a constructor hands its arguments to the one that it inherits.
    pub fn call_inherited(&mut self, constructor: Cursor<'u>, arguments: &[Option<Var>]) {
        // The text of such a constructor is only the name in the `using`.
        if arguments.iter().all(Option::is_none) || self.unit.text_of(constructor).contains(&b'(') {
            return;
        }
        let key = constructor_key(constructor);
        if self.unit.symbols.insert(key) {
            self.unit.add_symbol(key, constructor, SymbolKind::InheritedConstructor);
        }
        let callee = Callee::Pointer(self.global(key, Kind::Untyped));
        self.add_call(callee, None, arguments, None);
    }

    /// A function or a lambda goes into a constructor that is not shown, as that of the tuple in a
    /// `std::thread`. Any call through a pointer of its type may then reach it. Returns false if the
    /// value is neither, or passes no untyped pointer.
    pub fn store_function(&mut self, value: Cursor<'u>) -> bool {
        let closure = value.ty().declaration().filter(|&class| is_closure(class));
        let mut methods = closure.into_iter().flat_map(Cursor::children);
        let call_operator = methods.find(|method| method.name() == "operator()");
        let ty = call_operator.map_or(value.ty().target().unwrap_or(value.ty()), Cursor::ty);
        let Some(key) = stored_key(ty) else { return false };
        if self.unit.symbols.insert(key) {
            let (name, site, kind) = (ty.spelling(), self.site, SymbolKind::StoredFunction);
            self.unit.facts.symbols.push(Symbol { key, name, site, kind });
        }
        let (function, stored) = (self.value(value), self.global(key, Kind::Untyped));
        self.join(Some(stored), function);
        true
    }

    /// The function behind a pointer is not shown, which matters if it passes an untyped pointer.
    pub fn hide_function(&mut self, pointer: Option<Var>, ty: Type<'u>) {
        self.expose(
            pointer.filter(|_| ty.target().and_then(stored_key).is_some()),
            Outsider::Hidden,
        );
    }
}

/// Stands for the stored functions of a type. It is `None` unless they pass an untyped pointer.
pub(super) fn stored_key(function: Type) -> Option<Key> {
    let is_untyped = |ty: Type| ty.target().is_some_and(|target| !target.is_record());
    let mut types = function.parameters().into_iter().chain([function.result()]);
    (function.is_function() && types.any(is_untyped))
        .then(|| Key::of(("stored", parameters_of(function), function.result().spelling())))
}
