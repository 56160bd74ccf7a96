//! Lowers variables and structured bindings, and gives a new object its first value.

use super::lowering::{Lowering, Place, Use};
use super::records::{field_name, fields_of};
use super::without_casts;
use crate::patch::c::clang::{Cursor, Type, sys::*};
use crate::patch::c::facts::*;

impl<'u> Lowering<'_, 'u> {
    /// A local variable is lowered when it is first met. That may be at a use, since libclang does not
    /// list the variables that a range-based `for` declares.
    pub fn local(&mut self, variable: Cursor<'u>) -> Place {
        if let Some(&place) = self.locals.get(&variable.identity()) {
            return place;
        }
        let ty = variable.ty();
        let value = self.var_for(ty);
        let place = place_of(value, ty);
        self.add_local(variable, place);
        self.stand_at(variable);
        self.declare(variable, value);
        self.call_cleanup(variable, place);
        match value {
            // The step to the next element is not listed either.
            Some(value) if ty.is_pointer() && variable.name().starts_with("__begin") => {
                self.mark(value, Mark::Shifted);
            }
            _ if variable.is(CXCursor_UnexposedDecl) => self.structured_binding(variable, value),
            _ => {}
        }
        place
    }

    fn declare(&mut self, variable: Cursor<'u>, value: Option<Var>) {
        let (ty, initialiser) = (variable.ty(), variable.initialiser());
        if let Some(memory) =
            value.filter(|&value| ty.is_array() && self.kind(value) == Kind::Untyped)
        {
            self.mark(memory, Mark::Data);
        }
        if ty.is_array() && initialiser.is_none() {
            self.constants_in(variable);
        }
        if let Some(initialiser) = initialiser {
            self.initialised = Key::of(self.unit.site_of(variable));
            self.initialise(value, ty, initialiser);
        }
    }

    pub fn static_variable(&mut self, variable: Cursor<'u>) {
        self.stand_at(variable);
        let value = self.static_value(variable);
        let key = self.unit.key_of(variable);
        self.unit.visited.insert(variable.identity());
        self.unit.add_symbol(key, variable, SymbolKind::Variable { is_defined: true });
        if self.is_project_code {
            self.unit.name(variable, variable.ty(), NameKind::Global);
        }
        self.declare(variable, value);
        if variable.has_attributes() && variable.printed().contains("section(") {
            self.stand_at(variable);
            self.expose(value, Outsider::Section);
        }
    }

    /// The value of a variable with static or thread storage.
    pub fn static_value(&mut self, variable: Cursor<'u>) -> Option<Var> {
        let kind = self.unit.kind_of(variable.ty())?;
        if self.unit.is_system(variable) && self.unit.is_standard(variable) {
            return Some(self.new_var(kind));
        }
        let key = self.unit.use_symbol(variable, SymbolKind::Variable { is_defined: false });
        Some(self.global(key, kind))
    }

    fn structured_binding(&mut self, variable: Cursor<'u>, object: Option<Var>) {
        let names = variable.children_of(CXCursor_UnexposedDecl);
        let (ty, site) = (variable.ty().without_reference(), self.unit.site_of(variable));
        let is_by_get = |name: &Cursor| {
            let owner = name.written_type().declaration().and_then(Cursor::owner);
            name.written_type().spelling().contains("tuple_element")
                || owner.is_some_and(|owner| owner.name() == "tuple_element")
        };
        let record = self.unit.record_key(ty);
        let fields =
            ty.declaration().filter(|_| record.is_some()).map(fields_of).unwrap_or_default();
        let is_by_position = record.is_some() && !names.iter().any(is_by_get);
        let is_pair = ty.declaration().is_some_and(|class| class.name() == "pair");
        for (position, &name) in names.iter().enumerate() {
            let place = match (fields.get(position), object) {
                (Some(&field), _) if (is_by_position || is_pair) && fields.len() == names.len() => {
                    self.member(object, field, Use::Address)
                }
                (_, Some(array)) if ty.is_array() => Place::Behind(array),
                _ => {
                    // The call of `get` is not shown, so an untyped pointer in the object is lost from sight.
                    let pointee = name.ty().without_reference().target();
                    if pointee
                        .is_some_and(|own| own.is_void() || (own.is_bytes() && !own.is_const()))
                    {
                        self.expose(object, Outsider::Hidden);
                    }
                    Place::Value(self.hidden_value(name.ty()))
                }
            };
            self.add_local(name, place);
        }
        if let Some(array) = object.filter(|_| ty.is_array()) {
            self.mark(array, Mark::Shifted);
        }
        match record.filter(|_| is_by_position) {
            Some(record) => {
                let names =
                    names.iter().map(|&name| (field_name(name), self.unit.site_of(name))).collect();
                self.unit.note(Note::Binding(Binding { record, site, names }));
            }
            None if !self.is_pattern && self.is_project_code => {
                self.unit.note(Note::OtherList(site))
            }
            None => {}
        }
    }

    /// A value that comes from code which libclang does not show.
    pub fn hidden_value(&mut self, ty: Type<'u>) -> Option<Var> {
        let value = self.var_for(ty)?;
        match self.kind(value) {
            Kind::Record(record) => self.unit.note(Note::Untraceable(record)),
            _ if ty.leads_to_bytes() => self.expose(Some(value), Outsider::Hidden),
            _ => {}
        }
        Some(value)
    }

    /// Gives a new variable, member, parameter or result its first value. For a reference, `target`
    /// is the address that it holds.
    pub fn initialise(&mut self, target: Option<Var>, ty: Type<'u>, value: Cursor<'u>) {
        let given =
            if ty.is_reference() { self.bind(value, ty) } else { self.converted(value, ty) };
        let is_text = ty.is_array() && without_casts(value).is(CXCursor_StringLiteral);
        match target {
            Some(memory) if is_text => self.mark(memory, Mark::Bytes),
            _ => self.flow(given, target),
        }
    }

    pub fn initialise_member(&mut self, object: Option<Var>, field: Cursor<'u>, value: Cursor<'u>) {
        let member = self.member_value(object, field);
        self.initialise(member, field.ty(), value);
    }

    /// The address that a reference of this type gets.
    pub fn bind(&mut self, value: Cursor<'u>, reference: Type<'u>) -> Option<Var> {
        let is_constant = reference.target().is_some_and(Type::is_const);
        let place = self.place(value, if is_constant { Use::Read } else { Use::Address });
        let address = self.address(place, value.ty());
        // A list's item is not converted yet, so it may be of a derived class.
        if value.ty().is_record() && !value.ty().is_same(reference.without_reference()) {
            let base = self.var_for(reference);
            self.join(address, base);
            return base;
        }
        address
    }
}

pub(super) fn place_of(value: Option<Var>, ty: Type) -> Place {
    match value {
        Some(address) if ty.is_reference() => Place::Behind(address),
        _ => Place::Value(value),
    }
}
