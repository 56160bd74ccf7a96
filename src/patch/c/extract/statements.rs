//! Lowers a definition: its parameters, its member initialisers and its statements.

use super::bare;
use super::declarations::defines_variable;
use super::hidden_calls::constructor_key;
use super::lowering::{Lowering, Place, Use, is_own_address};
use super::records::holders_of;
use super::variables::place_of;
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
    pub fn constants_in(&mut self, declaration: Cursor<'u>) {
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
        let is_constructor = function.declares(CXCursor_Constructor);
        if let Some(owner) = function.class().filter(|_| !function.is_static_method()) {
            let class = self.unit.record_key_of(owner);
            let is_closure = class == Key::default();
            self.function.object = (!is_closure).then(|| self.new_var(Kind::Record(class)));
            self.function.constructs = is_constructor.then_some(class);
            let is_written = is_constructor && self.unit.text_of(function).contains(&b'(');
            self.function.inherited_as = is_written.then(|| constructor_key(function));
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
        if is_constructor && function.is_definition() && !function.is_defaulted() {
            self.constructor_entries(function, &children);
        }
        for child in children {
            if child.is(CXCursor_ParmDecl) {
                self.default_argument(child);
            } else if child.is_statement() {
                // A body may also be a `try` block, or the statement that wraps a coroutine.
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

    pub fn add_local(&mut self, variable: Cursor<'u>, place: Place) {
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
            let effects =
                self.effects_of(|this| this.initialise_member(this.function.object, field, value));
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
        let mut chain =
            holders_of(field).into_iter().filter_map(|field| self.unit.field_ref(field));
        Some(chain.find(|field| field.record == record)?.index)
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
        let effects =
            self.effects_of(|this| this.initialise_member(this.function.object, field, value));
        let literal = self.literal_text(value, field.ty());
        let site = self.unit.site_of(field);
        let default = DefaultValue { field: reference, site, literal, effects };
        self.unit.note(Note::DefaultValue(default));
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
        // What is caught may be a base of what was thrown.
        if let Kind::Record(record) = kind {
            self.unit.note(Note::Untraceable(record));
        }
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
}

fn is_untyped_pointer(ty: Type) -> bool {
    let is_text = |target: Type| target.is_bytes() && !target.is_void() && target.is_const();
    ty.target().is_some_and(|target| !target.element().is_record() && !is_text(target))
}
