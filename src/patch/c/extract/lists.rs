//! Lists that give an aggregate's members their values.
//!
//! libclang shows a list as it is written. Its items are not converted yet, and the constructors that
//! make members from them are hidden.

use super::lowering::{Lowering, Place, is_own_address};
use super::records::{fields_of, is_unnamed_bit_field, written_form};
use super::{bare, without_casts};
use crate::patch::c::clang::{Cursor, Type, sys::*};
use crate::patch::c::facts::*;

/// An item, without its designators.
struct Item<'u> {
    /// Members by their declarations, and indexes as expressions.
    designators: Vec<Cursor<'u>>,
    value: Cursor<'u>,
}

impl<'u> Item<'u> {
    fn new(item: Cursor<'u>) -> Self {
        let mut parts = item.children();
        let is_designated =
            item.is(CXCursor_UnexposedExpr) && item.ty().is_void() && parts.len() > 1;
        let Some(value) = parts.pop().filter(|_| is_designated) else {
            return Self { designators: Vec::new(), value: item };
        };
        let resolve = |part: Cursor<'u>| part.named_by(CXCursor_MemberRef).unwrap_or(part);
        Self { designators: parts.into_iter().map(resolve).collect(), value }
    }

    fn last_member(&self) -> Option<Cursor<'u>> {
        self.designators.iter().rev().copied().find(|part| part.is(CXCursor_FieldDecl))
    }

    /// Whether an item without a designator follows the item at `position`.
    fn goes_on(items: &[Cursor<'u>], position: usize) -> bool {
        items.get(position + 1).is_some_and(|&next| Self::new(next).designators.is_empty())
    }
}

impl<'u> Lowering<'_, 'u> {
    pub fn braced_list(&mut self, list: Cursor<'u>) -> Option<Var> {
        let (ty, items) = (list.ty(), list.operands());
        let (object, site) = (self.var_for(ty), self.stand_at(list));
        let record = self.unit.record_key(ty);
        let is_whole = |only: Cursor| !only.is(CXCursor_InitListExpr) && only.ty().is_same(ty);
        let is_copy = self.unit.is_cpp && matches!(items[..], [only] if is_whole(only));
        match record {
            _ if !self.unit.is_cpp && is_zero(list) && items.len() <= 1 => {}
            Some(record) if !is_copy => self.record_list(list, &items, record, object),
            _ => {
                if self.is_project_code && !self.is_pattern && self.unit.is_cpp {
                    self.unit.note(Note::OtherList(site));
                }
                match ty.target().filter(|_| ty.is_array()) {
                    Some(element) => self.array_list(&items, element, object),
                    None if ty.is_void() => {
                        items.into_iter().for_each(|item| self.hidden_argument(item))
                    }
                    None => items.into_iter().for_each(|item| self.item(object, ty, item)),
                }
            }
        }
        object
    }

    fn array_list(&mut self, items: &[Cursor<'u>], element: Type<'u>, array: Option<Var>) {
        let Some(array) = array else { return };
        let is_data = self.kind(array) == Kind::Untyped && !element.element().is_pointer();
        if is_data && !items.iter().all(|&item| is_zero(item)) {
            self.mark(array, Mark::Bytes);
        }
        for (position, item) in items.iter().map(|&item| Item::new(item)).enumerate() {
            if is_data && item.value.is(CXCursor_IntegerLiteral) && !element.is_enum() {
                continue;
            }
            if item.last_member().is_some() {
                let goes_on = Item::goes_on(items, position);
                self.designated_item(Some(array), &item, element.element(), goes_on);
            } else if self.leaves_out_braces(item.value, element) && item.designators.len() < 2 {
                self.elided(element, 0, item.value);
            } else if is_own_address(element) {
                let ty = if item.value.ty().is_array() { element } else { element.element() };
                self.item(Some(array), ty, item.value);
            } else {
                let value = self.converted(item.value, element);
                self.write(Place::Behind(array), element, value);
            }
        }
    }

    fn record_list(
        &mut self,
        list: Cursor<'u>,
        items: &[Cursor<'u>],
        record: Key,
        object: Option<Var>,
    ) {
        let (ty, Some(definition)) = (list.ty(), list.ty().declaration()) else { return };
        let mut fields = fields_of(definition);
        fields.retain(|&field| !is_unnamed_bit_field(field));
        // `std::array` and its like take their elements with or without a second pair of braces.
        if let ([only], Some(&first)) = (&fields[..], items.first())
            && only.ty().is_array()
            && Item::new(first).designators.is_empty()
            && !first.ty().is_array()
            && let Some(element) = only.ty().target()
        {
            let array = self.member_value(object, *only);
            return self.array_list(items, element, array);
        }
        let bases = written_form(definition).children_of(CXCursor_CXXBaseSpecifier);
        let bases: Vec<Type> = bases.into_iter().map(Cursor::ty).collect();
        let own_variable = std::mem::take(&mut self.initialised);
        let (mut listed, mut next, mut is_lost) = (Vec::new(), 0, false);
        for (position, &written) in items.iter().enumerate() {
            let item = Item::new(written);
            let designated =
                item.designators.first().and_then(|&first| self.top_field(first, record));
            let base = bases.get(position).filter(|_| designated.is_none());
            let index = designated.map_or(next, |index| index as usize);
            is_lost &= designated.is_none();
            let is_nested = |field: Cursor| {
                let is_other = |last: Cursor| last.identity() != field.identity();
                item.designators.len() > 1 || item.last_member().is_some_and(is_other)
            };
            let effects = self.effects_of(|this| match (base, fields.get(index)) {
                _ if is_lost => this.hidden_argument(item.value),
                (Some(&base), _) if !this.leaves_out_braces(item.value, base) => {
                    let part = this.value(item.value);
                    this.join(part, object);
                }
                (None, Some(&field)) if is_nested(field) => {
                    this.designated_item(object, &item, ty, Item::goes_on(items, position));
                    is_lost = true;
                }
                (None, Some(&field)) if !this.leaves_out_braces(item.value, field.ty()) => {
                    let member = this.member_value(object, field);
                    this.item(member, field.ty(), item.value);
                }
                _ => {
                    this.elided(ty, if base.is_some() { 0 } else { index }, item.value);
                    is_lost = true;
                }
            });
            // `this` is another object than the list's, but the list may name its own variable.
            let names_itself =
                |part: &VariablePart| part.variable == own_variable && part.member.is_some();
            let uses_whole_object = effects.variables.iter().any(names_itself);
            let effects = Effects {
                uses_whole_object,
                own_members: Vec::new(),
                reads: effects.reads || !effects.own_members.is_empty(),
                ..effects
            };
            let is_placed =
                base.is_none() && index < fields.len() && (!is_lost || designated.is_some());
            next = if base.is_some() { 0 } else { index + 1 };
            listed.push(ListItem {
                field: is_placed.then_some(index as u32),
                start: self.unit.site(written.start()),
                is_designated: designated.is_some(),
                is_zero: is_zero(item.value),
                effects,
            });
        }
        if !self.unit.is_system(definition) && !items.is_empty() {
            let (extent, is_cpp) = (self.unit.extent_of(list), self.unit.is_cpp);
            self.unit.note(Note::List(BracedList { record, extent, items: listed, is_cpp }));
        }
    }

    /// An item such as `.outer.inner[2] = value`. If the list `goes_on` with an item that has no
    /// designator, that item is for whatever follows inside.
    fn designated_item(
        &mut self,
        mut object: Option<Var>,
        item: &Item<'u>,
        whole: Type<'u>,
        goes_on: bool,
    ) {
        let mut ty = whole;
        for &designator in &item.designators {
            if designator.is(CXCursor_FieldDecl) {
                (object, ty) = (self.member_value(object, designator), designator.ty());
            } else if let Some(element) = ty.target().filter(|_| ty.is_array()) {
                ty = element;
                if !is_own_address(ty) {
                    object = object.map(|array| self.cell(array, Cell::Content));
                }
            }
        }
        if goes_on || self.leaves_out_braces(item.value, ty) {
            self.elided(whole, 0, item.value);
        } else {
            self.item(object, ty, item.value);
        }
    }

    /// Gives a member or an element of this type its value.
    fn item(&mut self, target: Option<Var>, ty: Type<'u>, value: Cursor<'u>) {
        let class =
            self.unit.record_key(ty).filter(|_| self.unit.is_cpp && !value.ty().is_same(ty));
        let Some(class) = class else { return self.initialise(target, ty, value) };
        self.effects.constructs.push(class);
        // An object of another class may be converted by an operator of its own.
        let source = value.ty().declaration().filter(|_| value.ty().is_record());
        self.effects.acts |= source.is_some_and(|source| !self.unit.is_standard(source));
        let is_standard = ty.declaration().is_some_and(|class| self.unit.is_standard(class));
        let is_list = value.is(CXCursor_InitListExpr) && value.ty().is_void();
        for part in if is_list { value.operands() } else { vec![value] } {
            let leads_to_record = part.ty().target().is_none_or(Type::is_record);
            if self.store_function(part) {
                continue;
            }
            if leads_to_record && (is_standard || !may_take_bytes(ty)) {
                self.value(part);
                self.hidden_value(part.ty().target().unwrap_or(part.ty()));
            } else {
                self.hidden_argument(part);
            }
        }
    }

    /// A value goes to a member or a constructor that libclang does not name.
    fn hidden_argument(&mut self, value: Cursor<'u>) {
        if self.unit.is_cpp && self.store_function(value) {
            return;
        }
        let lowered = self.value(value);
        if value.ty().target().is_some() && !without_casts(value).is(CXCursor_StringLiteral) {
            self.stand_at(value);
            self.expose(lowered, Outsider::Hidden);
        } else if value.ty().is_record() {
            self.hidden_value(value.ty());
        }
    }

    /// Whether a value without braces is only the first scalar of an array or an aggregate.
    fn leaves_out_braces(&mut self, value: Cursor<'u>, ty: Type<'u>) -> bool {
        let own = bare(value).ty();
        if value.is(CXCursor_InitListExpr) || own.is_dependent() || value.ty().is_same(ty) {
            false
        } else if ty.is_array() {
            !(own.is_array() && ty.target().is_some_and(Type::is_integer))
        } else {
            self.unit.record_key(ty).is_some()
                && is_aggregate(ty)
                && !(self.unit.is_cpp && own.is_record() && !starts_with(ty, own))
        }
    }

    fn elided(&mut self, ty: Type<'u>, first: usize, value: Cursor<'u>) {
        let is_whole_element = value.ty().is_same(ty.element()) && ty.is_array();
        if let Some(record) = self.unit.record_key(ty.element()).filter(|_| !is_whole_element) {
            let site = self.stand_at(value);
            self.unit.note(Note::Elided(FieldRef { record, index: first as u32 }, site));
        }
        self.hidden_argument(value);
    }

    /// From C++20 on, `T(a, b)` initialises an aggregate too. `emplace_back` does that inside the library.
    pub fn list_in_parentheses(&mut self, list: Cursor<'u>) -> Option<Var> {
        let (items, object) = (list.operands(), self.var_for(list.ty()));
        let Some(record) = self.unit.record_key(list.ty()) else {
            items.into_iter().for_each(|item| self.hidden_argument(item));
            return object;
        };
        let (site, fields) = (self.stand_at(list), list.ty().fields());
        self.unit.note(Note::Positional { record, count: items.len() as u32, site });
        for (position, &item) in items.iter().enumerate() {
            let has_type = |field: &&Cursor| field.ty().without_reference().is_same(item.ty());
            match fields.get(position).filter(has_type) {
                Some(&field) => self.initialise_member(object, field, item),
                None => self.hidden_argument(item),
            }
        }
        object
    }
}

/// Whether it is a zero or a null pointer, in any depth of braces.
fn is_zero(value: Cursor) -> bool {
    let inner = without_casts(value);
    match inner.kind() {
        CXCursor_InitListExpr => inner.operands().into_iter().all(is_zero),
        CXCursor_IntegerLiteral => inner.constant() == Some(0),
        kind => kind == CXCursor_CXXNullPtrLiteralExpr || kind == CXCursor_GNUNullExpr,
    }
}

fn constructors(class: Type<'_>) -> Vec<Cursor<'_>> {
    let is_constructor = |child: &Cursor| child.declares(CXCursor_Constructor);
    let text = class.declaration().and_then(Cursor::definition).map(written_form);
    text.into_iter().flat_map(Cursor::children).filter(is_constructor).collect()
}

fn is_aggregate(record: Type) -> bool {
    let inherits = |class| !written_form(class).children_of(CXCursor_UsingDeclaration).is_empty();
    constructors(record).iter().all(|own| own.is_defaulted() || own.is_deleted())
        && !record.declaration().is_some_and(inherits)
}

/// Whether `first` is the first member of `record`, at any depth.
fn starts_with(record: Type, first: Type) -> bool {
    let inner = record.fields().first().map(|field| field.ty().element());
    inner.is_some_and(|inner| {
        inner.is_same(first) || (inner.is_record() && starts_with(inner, first))
    })
}

/// Whether one of its constructors could take a pointer as untyped memory.
fn may_take_bytes(class: Type) -> bool {
    let takes_void = |parameter: Type| parameter.target().is_some_and(Type::is_void);
    constructors(class).iter().any(|own| {
        own.is(CXCursor_FunctionTemplate) || own.ty().parameters().into_iter().any(takes_void)
    })
}
