//! Describes the records that a unit defines or uses, and sorts types into kinds.

use super::Extractor;
use crate::patch::c::clang::{Cursor, Type, sys::*};
use crate::patch::c::facts::{Field, FieldClass, FieldRef, Key, Kind, Record};

impl<'u> Extractor<'u> {
    /// `None` for a type whose values cannot lead to memory, such as `float` or `char`.
    pub(super) fn kind_of(&mut self, ty: Type<'u>) -> Option<Kind> {
        if ty.is_integer() {
            let is_length = ty.size().is_some_and(|size| size >= 4);
            let number = is_length.then_some(Kind::Number);
            return if self.is_address_sized(ty) { Some(Kind::Untyped) } else { number };
        }
        let memory = match ty.target() {
            // An interpreter may keep an address in the bits of a NaN.
            _ if ty.is_double() || ty.is_member_pointer() || ty.is_function() => {
                return Some(Kind::Untyped);
            }
            Some(target) => target.element(),
            None if ty.is_record() => ty,
            None => return None,
        };
        Some(self.record_key(memory).map_or(Kind::Untyped, Kind::Record))
    }

    /// `None` for a type that is no record. A closure and a `va_list` count as none.
    pub(super) fn record_key(&mut self, ty: Type<'u>) -> Option<Key> {
        let declaration = ty.declaration().filter(|_| ty.is_record())?;
        let key = self.record_key_of(declaration);
        (key != Key::default()).then_some(key)
    }

    pub(super) fn record_key_of(&mut self, declaration: Cursor<'u>) -> Key {
        let first = declaration.canonical();
        if let Some(&key) = self.keys.get(&first.identity()) {
            return key;
        }
        let key = match declaration.definition() {
            _ if is_closure(declaration) || declaration.name().starts_with("__va_list") => {
                Key::default()
            }
            Some(definition) => {
                // One text gives other members under other macros.
                let layout = (definition.ty().size(), fields_of(definition).len(), self.is_cpp);
                let key = Key::of((self.declared_key(first), self.site_of(definition), layout));
                self.waiting_records.push((key, definition));
                key
            }
            None => self.declared_key(first),
        };
        self.keys.insert(first.identity(), key);
        key
    }

    /// Identifies a record, an enum or a closure's type without needing its definition.
    pub(super) fn declared_key(&mut self, declaration: Cursor<'u>) -> Key {
        let first = declaration.canonical();
        let name = first.global_name();
        let has_one_name = first.is_external() && !name.contains("@Sa") && !name.contains("@Ua");
        let place = (!has_one_name)
            .then(|| (self.site_of(first), self.is_cpp.then(|| first.ty().spelling())));
        Key::of((name, place))
    }

    /// The record and the position of a member's declaration.
    pub(super) fn field_ref(&mut self, field: Cursor<'u>) -> Option<FieldRef> {
        let owner = field.owner()?;
        if !self.field_positions.contains_key(&field.identity()) {
            let named = fields_of(owner).into_iter().filter(|&field| !is_unnamed_bit_field(field));
            self.field_positions.extend(named.map(Cursor::identity).zip(0..));
        }
        let index = *self.field_positions.get(&field.identity())?;
        Some(FieldRef { record: self.record_key_of(owner), index })
    }

    pub(super) fn describe_record(&mut self, key: Key, definition: Cursor<'u>) {
        let (ty, text) = (definition.ty(), written_form(definition));
        let children = text.children();
        let has_own = |kind| {
            let is_written = |method: &&Cursor| !method.is_defaulted() && !method.is_deleted();
            children.iter().filter(is_written).any(|method| method.declares(kind))
        };
        let (is_template, declared_key) =
            (self.is_pattern(definition), self.declared_key(definition));
        let (unnamed, named): (Vec<_>, Vec<_>) =
            fields_of(definition).into_iter().partition(|&field| is_unnamed_bit_field(field));
        let arguments = ty.template_arguments().into_iter();
        let template_arguments: Vec<Key> =
            arguments.filter_map(|argument| self.record_key(argument.element())).collect();
        let mut bases = Vec::new();
        for base in children.iter().filter(|child| child.is(CXCursor_CXXBaseSpecifier)) {
            match self.record_key(base.ty()) {
                Some(base) => bases.push(base),
                None => bases.extend(&template_arguments),
            }
        }
        let is_standard = self.is_standard(definition);
        let methods = children.iter().filter(|method| method.is_virtual());
        let methods = methods.filter(|_| !is_standard && text.identity() == definition.identity());
        let slots = methods.flat_map(|&method| self.use_virtual_method(method)).collect();
        // The members of an instance have their own copies of the template's default values.
        if !is_standard && text.identity() != definition.identity() {
            named.iter().for_each(|&field| self.queue(field));
        }
        let name = definition.name();
        let fields =
            named.iter().map(|&field| self.field(field, declared_key, is_template)).collect();
        let record = Record {
            key,
            declared_key,
            name: if name.contains('(') { String::new() } else { name },
            site: self.site_of(definition),
            size: ty.size().filter(|_| !is_template).unwrap_or(0),
            align: ty.align().filter(|_| !is_template).unwrap_or(0),
            is_union: definition.is(CXCursor_UnionDecl),
            is_cpp: self.is_cpp,
            is_plain: !self.is_cpp || (!is_template && ty.is_plain()),
            is_standard,
            is_local: definition.owners().any(Cursor::is_function),
            is_template,
            has_constructor: has_own(CXCursor_Constructor),
            has_destructor: has_own(CXCursor_Destructor),
            bases,
            template_arguments,
            fields,
            unnamed_bit_field: unnamed.first().map(|&field| self.site_of(field)),
            slots,
            outline: (text.identity() == definition.identity() && !self.is_system(definition))
                .then(|| self.outline(definition, &children)),
        };
        self.facts.records.push(record);
    }

    fn field(&mut self, field: Cursor<'u>, owner: Key, is_template: bool) -> Field {
        let (ty, name, site) = (field.ty(), field_name(field), self.site_of(field));
        let element = ty.element();
        let class = if let Some(record) = self.record_key(element) {
            FieldClass::Record(record)
        } else if let Some(declaration) = element.declaration().filter(|_| element.is_enum()) {
            FieldClass::Enum(self.declared_key(declaration))
        } else if let Some(target) = element.target() {
            FieldClass::Pointer(self.record_key(target.element()))
        } else if element.is_integer() {
            FieldClass::Integer
        } else if element.is_dependent() || element.is_record() {
            FieldClass::Dependent
        } else {
            FieldClass::Float
        };
        let measured = |value: Option<u64>| value.unwrap_or(0);
        let is_reference = ty.is_reference();
        Field {
            key: Key::of((owner, &name, name.is_empty().then_some(site))),
            name,
            site,
            class,
            type_key: Key::of(ty.spelling().replace("const ", "").replace("struct ", "")),
            bit_offset: if is_template { 0 } else { field.bit_offset() },
            size: if is_reference { self.pointer_bytes } else { measured(ty.size()) },
            align: if is_reference { self.pointer_bytes } else { measured(element.align()) },
            is_array: ty.is_array(),
            is_plain_data: ty.is_plain_data(),
            bit_width: field.bit_width(),
        }
    }
}

/// The data members, with unnamed bit-fields and those that stand for anonymous structs and unions.
pub(super) fn fields_of(record: Cursor<'_>) -> Vec<Cursor<'_>> {
    if record.is_class_template() {
        return record.children_of(CXCursor_FieldDecl);
    }
    record.ty().fields()
}

pub(super) fn is_unnamed_bit_field(field: Cursor) -> bool {
    field.bit_width().is_some() && field_name(field).is_empty()
}

/// libclang describes an anonymous member in words, where other members have their name.
pub(super) fn field_name(field: Cursor) -> String {
    Some(field.name()).filter(|name| !name.contains('(')).unwrap_or_default()
}

/// The definition whose children libclang lists: for a template's instance, that is the template.
pub(super) fn written_form(definition: Cursor<'_>) -> Cursor<'_> {
    let mut text = definition;
    let is_part = |child: Cursor| child.is_declaration() || child.is(CXCursor_CXXBaseSpecifier);
    while !text.children().into_iter().any(is_part) || is_member_template_instance(text) {
        match text.template() {
            Some(template) => text = template.definition().unwrap_or(template),
            None => break,
        }
    }
    text
}

/// A template inside a class template's instance has its parameters, and no members yet.
fn is_member_template_instance(template: Cursor) -> bool {
    template.is_class_template() && !template.is_definition()
}

pub(super) fn is_closure(record: Cursor) -> bool {
    record.is(CXCursor_ClassDecl) && record.name().starts_with("(lambda")
}

/// The anonymous structs and unions that hold a member, outermost first, and then the member.
pub(super) fn holders_of(field: Cursor<'_>) -> Vec<Cursor<'_>> {
    let mut chain = vec![field];
    while let Some(anonymous) = chain[0].owner().filter(|owner| owner.is_anonymous_record()) {
        let mut siblings = anonymous.class().into_iter().flat_map(fields_of);
        match siblings.find(|outer| outer.ty().is_same(anonymous.ty())) {
            Some(outer) => chain.insert(0, outer),
            None => break,
        }
    }
    chain
}
