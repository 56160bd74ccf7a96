//! Lowers a definition: its parameters, its statements and the variables that they declare.

use super::declarations::defines_variable;
use super::lowering::{Lowering, NOTHING, Place, Use, is_own_address};
use super::records::{field_name, fields_of};
use super::{bare, without_casts};
use crate::patch::c::clang::{Cursor, Type, sys::*};
use crate::patch::c::facts::*;

impl<'u> Lowering<'_, 'u> {
    pub fn run(mut self, declaration: Cursor<'u>) -> Function {
        self.is_project_code = !self.unit.is_system(declaration);
        match declaration.kind() {
            CXCursor_VarDecl => self.static_variable(declaration),
            CXCursor_UnexposedDecl => _ = self.local(declaration),
            CXCursor_FieldDecl => self.default_value(declaration),
            _ if declaration.is_function() => self.function_definition(declaration),
            _ => self.constants_in(declaration),
        }
        self.finish()
    }

    /// An array's length, an enumerator's value or an assertion may compare a record's size.
    fn constants_in(&mut self, declaration: Cursor<'u>) {
        for child in declaration.children() {
            if child.is(CXCursor_EnumConstantDecl) {
                self.constants_in(child);
            } else if child.is_expression() && child.ty().is_integer() {
                self.value(child);
            }
        }
    }

    fn function_definition(&mut self, function: Cursor<'u>) {
        if self.is_project_code {
            let extent = self.unit.extent_of(function);
            let is_inside = |skipped: &Extent| extent.contains(skipped.start);
            self.partly_skipped = self.unit.facts.skipped.iter().any(is_inside).then_some(extent);
        }
        let (children, result) = (function.children(), function.ty().result());
        let owner =
            function.owner().filter(|owner| owner.is_record() && !function.is_static_method());
        if let Some(owner) = owner {
            let class = self.unit.record_key_of(owner);
            let is_closure = class == Key::default();
            self.function.object = (!is_closure).then(|| self.new_var(Kind::Record(class)));
            self.function.constructs = is_constructor(function).then_some(class);
        }
        let parameters = function.arguments();
        for &parameter in &parameters {
            let value = self.parameter(parameter);
            self.function.parameters.push(value);
            if self.is_project_code && function.is_definition() {
                self.unit.name(function, parameter.ty(), NameKind::Function);
            }
        }
        if self.is_project_code {
            self.unit.name(function, result, NameKind::Global);
        }
        self.function.result = self.var_for(result);
        self.result = (self.function.result, Some(result));
        self.function.is_entry =
            function.is_external() && !function.is_inline() && function.template().is_none();
        self.function.is_main =
            ["main", "wmain", "WinMain", "wWinMain"].contains(&function.name().as_str());
        let types = parameters.iter().map(|parameter| parameter.ty()).chain([result]);
        self.function.passes_untyped_pointers = types.into_iter().any(is_untyped_pointer);
        if let Some(&Some(arguments)) =
            self.function.parameters.get(1).filter(|_| self.function.is_main)
        {
            let text = self.cell(arguments, Cell::Content);
            self.mark(text, Mark::Bytes);
        }
        if function.is_variadic() {
            self.function.rest = Some(self.untyped());
        }
        if is_constructor(function) && function.is_definition() && !function.is_defaulted() {
            self.constructor_entries(function, &children);
        }
        for child in children {
            if child.is(CXCursor_ParmDecl) {
                self.default_argument(child);
            } else if child.is(CXCursor_CompoundStmt) || child.is(CXCursor_CXXTryStmt) {
                self.statement(child);
            }
        }
        if !self.reads_further_arguments {
            self.function.rest = None;
        }
    }

    fn default_argument(&mut self, parameter: Cursor<'u>) {
        if let Some(value) = parameter.initialiser().filter(|_| !self.unit.is_system(parameter)) {
            // Each call lowers the value again, so here it is only searched for lists.
            let (steps, effects) = (self.function.steps.len(), self.effects.clone());
            self.value(value);
            self.function.steps.truncate(steps);
            self.effects = effects;
        }
    }

    /// Returns the value that a caller gives. For a reference, that is an address.
    pub fn parameter(&mut self, parameter: Cursor<'u>) -> Option<Var> {
        let (ty, value) = (parameter.ty(), self.var_for(parameter.ty()));
        self.add_local(parameter, place_of(value, ty));
        value
    }

    fn add_local(&mut self, variable: Cursor<'u>, place: Place) {
        self.locals.insert(variable.identity(), place);
        if let Some(extent) = self.partly_skipped {
            self.unit.name(variable, variable.ty(), NameKind::Local(extent));
        }
    }

    /// libclang lists each entry as the member's name and then its value. A base has its type there.
    fn constructor_entries(&mut self, constructor: Cursor<'u>, children: &[Cursor<'u>]) {
        let Some(record) = self.function.constructs else { return };
        let mut entries = Vec::new();
        for (position, &value) in
            children.iter().enumerate().filter(|(_, child)| child.is_expression())
        {
            let name = position.checked_sub(1).map(|before| children[before]);
            let name = name.filter(|name| name.is(CXCursor_MemberRef));
            let Some((name, field)) = name.and_then(|name| Some((name, name.referenced()?))) else {
                let base = self.value(value);
                self.join(base, self.function.object);
                continue;
            };
            let effects = self.effects_of(|this| {
                let member = this.member_value(this.function.object, field);
                this.initialise(member, field.ty(), value);
            });
            if let Some(top) = self.top_field(field, record) {
                let site = self.unit.site_of(name);
                entries.push(ConstructorEntry { field: top, name: field.name(), site, effects });
            }
        }
        if !self.unit.is_system(constructor) {
            let (site, is_template) = (self.function.site, self.is_pattern);
            self.unit.note(Note::Constructor(Constructor { record, site, is_template, entries }));
        }
    }

    /// The position in `record` of a member, or of the anonymous struct or union that holds it.
    pub fn top_field(&mut self, field: Cursor<'u>, record: Key) -> Option<u32> {
        let chain = holders_of(field);
        let found =
            chain.into_iter().filter_map(|field| self.unit.field_ref(field)).collect::<Vec<_>>();
        found.into_iter().find(|field| field.record == record).map(|field| field.index)
    }

    fn default_value(&mut self, field: Cursor<'u>) {
        // An array's length and a bit-field's width are children too, and start before the `=`.
        let text = self.unit.text_of(field);
        let start = self.unit.extent_of(field).start.offset;
        let name = self.unit.site_of(field).offset.saturating_sub(start) as usize;
        let mark = text.iter().skip(name).position(|byte| matches!(byte, b'=' | b'{'));
        let value = field.operands().pop().filter(|&value| {
            let at = self.unit.site(value.end()).offset;
            self.unit.is_cpp && mark.is_some_and(|mark| at as usize > start as usize + name + mark)
        });
        let (Some(value), Some(reference)) = (value, self.unit.field_ref(field)) else {
            return self.constants_in(field);
        };
        self.function.object = Some(self.new_var(Kind::Record(reference.record)));
        self.function.constructs = Some(reference.record);
        let effects = self.effects_of(|this| {
            let member = this.member_value(this.function.object, field);
            this.initialise(member, field.ty(), value);
        });
        let literal = self.literal_text(value, field.ty());
        let site = self.unit.site_of(field);
        self.unit.note(Note::DefaultValue(DefaultValue {
            field: reference,
            site,
            literal,
            effects,
        }));
    }

    /// The text of a value that means the same in any scope.
    fn literal_text(&mut self, value: Cursor<'u>, ty: Type<'u>) -> Option<String> {
        let mut inner = bare(value);
        if inner.is(CXCursor_InitListExpr) || (inner.is(CXCursor_CallExpr) && ty.is_record()) {
            match inner.operands()[..] {
                [] if self.unit.text_of(inner).ends_with(b"{}") => return Some("{}".to_owned()),
                [only] if !is_own_address(ty) => inner = bare(only),
                _ => return None,
            }
        }
        let is_literal = (CXCursor_IntegerLiteral..=CXCursor_CharacterLiteral)
            .contains(&inner.kind())
            || inner.is(CXCursor_CXXBoolLiteralExpr)
            || inner.is(CXCursor_CXXNullPtrLiteralExpr);
        let text = String::from_utf8(self.unit.text_of(inner).to_vec()).ok()?;
        let is_written = text
            .starts_with(|first: char| first.is_ascii_digit() || "\"'.".contains(first))
            || ["true", "false", "nullptr"].contains(&text.as_str());
        (is_literal && is_written).then_some(text)
    }

    pub fn statement(&mut self, statement: Cursor<'u>) {
        match statement.kind() {
            _ if statement.is_expression() => _ = self.value(statement),
            CXCursor_VarDecl if statement.is_static_variable() => {
                if defines_variable(statement) {
                    self.static_variable(statement);
                }
            }
            CXCursor_VarDecl | CXCursor_UnexposedDecl => _ = self.local(statement),
            _ if statement.is_declaration() => self.unit.declaration(statement),
            CXCursor_ReturnStmt => {
                for value in statement.operands() {
                    self.initialise(self.result.0, self.result.1.unwrap_or(value.ty()), value);
                }
            }
            CXCursor_AsmStmt | CXCursor_MSAsmStmt => self.assembly(statement),
            CXCursor_CXXCatchStmt => {
                for child in statement.children() {
                    self.statement(child);
                    if child.is(CXCursor_VarDecl) {
                        let (caught, ty) = (self.local(child), child.ty().without_reference());
                        let thrown = self.thrown(ty);
                        self.write(caught, ty, thrown);
                    }
                }
            }
            CXCursor_CompoundStmt => {
                for child in statement.children() {
                    if self.is_project_code {
                        let start = self.unit.site(child.start());
                        self.unit.facts.compiled.push(start);
                    }
                    self.statement(child);
                }
            }
            CXCursor_IfStmt | CXCursor_WhileStmt => {
                for child in statement.children() {
                    self.tested = bare(child).identity();
                    self.statement(child);
                }
            }
            _ => statement.children().into_iter().for_each(|child| self.statement(child)),
        }
    }

    /// What is thrown and caught with this type. All pointers count as one type.
    pub fn thrown(&mut self, ty: Type<'u>) -> Option<Var> {
        let kind = self.unit.kind_of(ty)?;
        let kind = if ty.is_record() { kind } else { Kind::Untyped };
        Some(self.global(Key::of(("thrown", kind)), kind))
    }

    fn assembly(&mut self, statement: Cursor<'u>) {
        self.effects.acts = true;
        self.stand_at(statement);
        // An empty template, as in `asm volatile("" : : "r"(p))`, only stops the optimiser.
        let text = self.unit.text_of(statement);
        let template = text.iter().position(|&byte| byte == b'"').map_or(text, |at| &text[at..]);
        let is_empty = template
            .strip_prefix(b"\"\"")
            .is_some_and(|rest| matches!(rest.trim_ascii_start().first(), Some(b':' | b')')));
        for operand in statement.operands() {
            let ty = operand.ty();
            let place = self.place(operand, Use::Address);
            let value = self.read(place, ty);
            if !is_empty {
                self.expose(value, Outsider::Assembly);
            }
        }
        if !is_empty && self.is_project_code {
            let extent = self.unit.extent_of(statement);
            self.unit.facts.assembly.push(extent);
        }
    }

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
        if variable.has_attributes() && variable.printed().contains("cleanup(") && !ty.is_pointer()
        {
            self.stand_at(variable);
            self.expose(value, Outsider::Hidden);
        }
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

    fn static_variable(&mut self, variable: Cursor<'u>) {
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
        let is_name = |child: &Cursor| child.is(CXCursor_UnexposedDecl);
        let names: Vec<Cursor> = variable.children().into_iter().filter(is_name).collect();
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
            _ if ty.target().is_some_and(Type::is_bytes) => {
                self.expose(Some(value), Outsider::Hidden)
            }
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

fn place_of(value: Option<Var>, ty: Type) -> Place {
    match value {
        Some(address) if ty.is_reference() => Place::Behind(address),
        Some(_) => Place::Value(value),
        None => NOTHING,
    }
}

fn is_constructor(function: Cursor) -> bool {
    function.is(CXCursor_Constructor) || function.template_kind() == CXCursor_Constructor
}

fn is_untyped_pointer(ty: Type) -> bool {
    let is_text = |target: Type| target.is_bytes() && !target.is_void() && target.is_const();
    ty.target().is_some_and(|target| !target.element().is_record() && !is_text(target))
}

/// The anonymous structs and unions that hold a member, outermost first, and then the member.
pub(super) fn holders_of(field: Cursor<'_>) -> Vec<Cursor<'_>> {
    let mut chain = vec![field];
    while let Some(anonymous) = chain[0].owner().filter(|owner| owner.is_anonymous_record()) {
        let siblings = anonymous.owner().filter(|outer| outer.is_record()).map(fields_of);
        match siblings.into_iter().flatten().find(|outer| outer.ty().is_same(anonymous.ty())) {
            Some(outer) => chain.insert(0, outer),
            None => break,
        }
    }
    chain
}
