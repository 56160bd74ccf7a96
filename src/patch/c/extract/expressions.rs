//! Finds the place that an expression stands for: a variable, a member, or memory behind a pointer.

use super::lowering::{Lowering, NOTHING, Place, Use, is_own_address};
use super::records::{holders_of, is_closure};
use super::{bare, is_cast};
use crate::patch::c::clang::{Cursor, Type, sys::*};
use crate::patch::c::facts::*;

/// An expression that is nested deeper is not followed, and its unit counts as not analysed.
const MOST_DEPTH: usize = 5000;

impl<'u> Lowering<'_, 'u> {
    pub fn value(&mut self, expression: Cursor<'u>) -> Option<Var> {
        let place = self.place(expression, Use::Read);
        self.read(place, expression.ty())
    }

    pub fn place(&mut self, expression: Cursor<'u>, usage: Use) -> Place {
        if self.depth > MOST_DEPTH {
            let fault = format!("an expression is nested more than {MOST_DEPTH} deep");
            self.unit.facts.error = Some((self.site, fault));
            return NOTHING;
        }
        self.depth += 1;
        let place = self.place_by_kind(expression, usage);
        self.depth -= 1;
        place
    }

    fn place_by_kind(&mut self, expression: Cursor<'u>, usage: Use) -> Place {
        let ty = expression.ty();
        match expression.kind() {
            CXCursor_IntegerLiteral | CXCursor_FloatingLiteral | CXCursor_CharacterLiteral => {
                NOTHING
            }
            CXCursor_StringLiteral => {
                let text = self.marked(Mark::Data);
                self.stand_at(expression);
                self.mark(text, Mark::Bytes);
                Place::Value(Some(text))
            }
            CXCursor_DeclRefExpr => self.named(expression, usage),
            CXCursor_MemberRefExpr => self.member_access(expression, usage),
            CXCursor_CXXThisExpr => {
                self.effects.uses_whole_object = true;
                Place::Value(self.function.object.or_else(|| self.hidden_value(ty)))
            }
            CXCursor_UnexposedExpr => self.unexposed(expression, usage),
            CXCursor_ParenExpr | CXCursor_CompoundLiteralExpr | CXCursor_PackExpansionExpr => {
                expression.operands().pop().map_or(NOTHING, |inner| self.place(inner, usage))
            }
            _ if is_cast(expression) => self.explicit_cast(expression, usage),
            CXCursor_BuiltinBitCastExpr => Place::Value(self.bit_cast(expression, None)),
            CXCursor_UnaryOperator => self.unary(expression, usage),
            CXCursor_BinaryOperator | CXCursor_CompoundAssignOperator => {
                self.binary(expression, usage)
            }
            CXCursor_ArraySubscriptExpr => self.subscript(expression, usage),
            CXCursor_ConditionalOperator => self.choice(expression, usage),
            CXCursor_UnaryExpr => Place::Value(self.size(expression)),
            CXCursor_CallExpr => self.call(expression, usage),
            CXCursor_CXXNewExpr => Place::Value(self.new_object(expression)),
            CXCursor_InitListExpr => Place::Value(self.braced_list(expression)),
            CXCursor_CXXParenListInitExpr => Place::Value(self.list_in_parentheses(expression)),
            CXCursor_LambdaExpr => Place::Value(self.lambda(expression)),
            CXCursor_StmtExpr => {
                let statements = expression.children().into_iter().flat_map(Cursor::children);
                let mut last = None;
                for statement in statements {
                    last = statement.is_expression().then(|| self.value(statement)).flatten();
                    if !statement.is_expression() {
                        self.statement(statement);
                    }
                }
                Place::Value(last)
            }
            CXCursor_CXXThrowExpr | CXCursor_CXXDeleteExpr => {
                self.effects.acts = true;
                for operand in expression.operands() {
                    let value = self.value(operand);
                    if expression.is(CXCursor_CXXThrowExpr) {
                        let thrown = self.thrown(operand.ty());
                        self.flow(value, thrown);
                    }
                }
                NOTHING
            }
            CXCursor_RequiresExpr | CXCursor_ConceptSpecializationExpr => {
                Place::Value(self.var_for(ty))
            }
            _ => self.other_expression(expression),
        }
    }

    /// An expression of a kind that has no rule of its own, such as `_Generic` or GNU's `a ?: b`. Any
    /// operand of the result's type may be the result.
    pub fn other_expression(&mut self, expression: Cursor<'u>) -> Place {
        let (ty, result) = (expression.ty(), self.var_for(expression.ty()));
        for child in expression.children() {
            if !child.is_expression() {
                self.statement(child);
                continue;
            }
            let value = self.value(child);
            if child.ty().is_same(ty) || (ty.is_pointer() && child.ty().target().is_some()) {
                self.flow(value, result);
            }
        }
        Place::Value(result)
    }

    fn named(&mut self, name: Cursor<'u>, usage: Use) -> Place {
        let is_argument = |own: &Cursor| own.is(CXCursor_NonTypeTemplateParameter);
        let Some(declaration) = name.referenced().filter(|own| !is_argument(own)) else {
            // In a template's instance, the name of a parameter holds the argument.
            return name.operands().pop().map_or(NOTHING, |argument| self.place(argument, usage));
        };
        match declaration.kind() {
            CXCursor_VarDecl if declaration.is_static_variable() => {
                self.static_place(name, declaration, usage)
            }
            CXCursor_VarDecl | CXCursor_ParmDecl | CXCursor_UnexposedDecl => {
                let variable = Key::of(self.unit.site_of(declaration));
                let part = VariablePart { variable, member: None };
                self.effects.variables.push(part);
                if usage != Use::Read {
                    self.effects.changed.push(part);
                }
                if declaration.ty().is_reference() || declaration.is(CXCursor_UnexposedDecl) {
                    self.effects.reads_references = true;
                    self.effects.acts |= usage.stores();
                }
                self.stand_at(name);
                if self.is_captured(declaration) {
                    return self.captured(declaration);
                }
                self.local(declaration)
            }
            // This is the operand of `&Class::member`.
            CXCursor_FieldDecl => {
                let record = self.unit.field_ref(declaration).map(|field| field.record);
                record.into_iter().for_each(|record| self.unit.note(Note::Untraceable(record)));
                let object = record.map(|record| self.new_var(Kind::Record(record)));
                self.member(object, declaration, Use::Address)
            }
            _ if declaration.is_function() => {
                self.stand_at(name);
                Place::Value(self.function_address(declaration))
            }
            _ => NOTHING,
        }
    }

    fn static_place(&mut self, name: Cursor<'u>, variable: Cursor<'u>, usage: Use) -> Place {
        let ty = variable.ty();
        if ty.is_const() && ty.is_integer() && usage == Use::Read {
            return Place::Value(self.measured_constant(name));
        }
        self.touch_memory(name.ty(), usage);
        self.stand_at(name);
        match self.static_value(variable) {
            Some(address) if ty.is_reference() => Place::Behind(address),
            value => Place::Value(value),
        }
    }

    /// The code reads or writes memory that other code can reach too.
    pub fn touch_memory(&mut self, ty: Type<'u>, usage: Use) {
        self.effects.acts |= usage.stores() || ty.is_volatile();
        self.effects.reads = true;
    }

    fn member_access(&mut self, access: Cursor<'u>, usage: Use) -> Place {
        let base = access.operands().pop();
        let Some(field) = access.referenced().filter(|field| field.is(CXCursor_FieldDecl)) else {
            base.into_iter().for_each(|base| _ = self.value(base));
            return self.named(access, usage);
        };
        let is_reference = field.ty().is_reference();
        let own_usage = if is_reference { Use::Read } else { usage };
        let object = match base.filter(|&base| !bare(base).is(CXCursor_CXXThisExpr)) {
            None => self.own_object(field, own_usage),
            Some(base) if base.ty().is_record() => {
                let named = (self.effects.variables.len(), self.effects.changed.len());
                let place = self.place(base, own_usage);
                if bare(base).is(CXCursor_DeclRefExpr) {
                    let member = Some(Key::of(field.name()));
                    let Effects { variables, changed, .. } = &mut self.effects;
                    let parts =
                        variables.iter_mut().skip(named.0).chain(changed.iter_mut().skip(named.1));
                    parts.for_each(|part| part.member = member);
                }
                self.read(place, base.ty())
            }
            Some(base) => {
                self.touch_memory(access.ty(), own_usage);
                self.value(base)
            }
        };
        if is_reference {
            self.touch_memory(access.ty(), usage);
        }
        self.stand_at(access);
        self.member(object, field, usage)
    }

    /// `this`, as the object whose member is used. A constructor may set its own members freely.
    fn own_object(&mut self, field: Cursor<'u>, usage: Use) -> Option<Var> {
        let outermost = self.unit.field_ref(holders_of(field)[0]);
        if self.function.constructs.is_some() {
            self.effects.own_members.extend(outermost);
        } else {
            self.touch_memory(field.ty(), usage);
        }
        self.function.object.or_else(|| {
            let record = outermost?.record;
            self.unit.note(Note::Untraceable(record));
            Some(self.new_var(Kind::Record(record)))
        })
    }

    pub fn member(&mut self, object: Option<Var>, field: Cursor<'u>, usage: Use) -> Place {
        let (value, ty) = (self.used_member(object, field, usage), field.ty());
        let Some(reference) = self.unit.field_ref(field) else { return Place::Value(value) };
        match value {
            Some(address) if ty.is_reference() => Place::Behind(address),
            Some(memory) if ty.is_array() && self.kind(memory) == Kind::Untyped => {
                self.mark(memory, Mark::ArrayMember(reference));
                Place::Value(value)
            }
            _ if is_own_address(ty) => Place::Value(value),
            _ => Place::Member(value, reference),
        }
    }

    /// The value of a member that is being initialised.
    pub fn member_value(&mut self, object: Option<Var>, field: Cursor<'u>) -> Option<Var> {
        self.used_member(object, field, Use::Write)
    }

    /// libclang leaves out the steps through anonymous structs and unions, so they are added here.
    fn used_member(
        &mut self,
        mut object: Option<Var>,
        field: Cursor<'u>,
        usage: Use,
    ) -> Option<Var> {
        for step in holders_of(field) {
            let field = self.unit.field_ref(step)?;
            if self.is_project_code {
                self.note_member_use(step, field, usage);
            }
            let holder = object.unwrap_or_else(|| self.new_var(Kind::Record(field.record)));
            let value = self.var_for(step.ty())?;
            self.step(Step::Field { object: holder, field, value });
            object = Some(value);
        }
        object
    }

    /// Notes the uses of unions, and the reads of numbers that may be their tags.
    fn note_member_use(&mut self, field: Cursor<'u>, member: FieldRef, usage: Use) {
        let (reads, writes) = (usage != Use::Write, usage != Use::Read);
        if field.owner().is_some_and(|owner| owner.is(CXCursor_UnionDecl)) {
            let (site, function) = (self.site, self.function.key);
            self.unit.note(Note::UnionUse(UnionUse { member, site, function, reads, writes }));
        }
        let is_number = field.ty().is_integer() || field.ty().is_enum();
        if is_number && !writes && !self.function.numbers_read.contains(&member) {
            self.function.numbers_read.push(member);
        }
    }

    fn choice(&mut self, expression: Cursor<'u>, usage: Use) -> Place {
        let [condition, first, second] = expression.operands()[..] else {
            return self.other_expression(expression);
        };
        self.tested = bare(condition).identity();
        self.value(condition);
        let ty = expression.ty();
        let places = [first, second].map(|branch| (self.place(branch, usage), branch.ty()));
        // In C++ the result may be an lvalue, whose address a reference then takes.
        if self.unit.is_cpp
            && !is_own_address(ty)
            && places.iter().all(|(place, _)| matches!(place, Place::Behind(_)))
        {
            let [one, other] = places.map(|(place, ty)| self.address(place, ty));
            self.join(one, other);
            return one.map_or(NOTHING, Place::Behind);
        }
        let result = self.var_for(ty);
        for (place, ty) in places {
            let value = self.read(place, ty);
            self.flow(value, result);
        }
        Place::Value(result)
    }

    /// A lambda's body is lowered where it stands, and is called like a function through a pointer.
    /// A generic lambda's instances are functions of their own, which share its captures.
    fn lambda(&mut self, lambda: Cursor<'u>) -> Option<Var> {
        let closure = self.closure(lambda.ty().declaration()?);
        let (children, parameters) = (lambda.children(), lambda.children_of(CXCursor_ParmDecl));
        let is_generic = parameters.iter().any(|parameter| {
            std::iter::successors(Some(parameter.ty()), |ty| ty.target()).any(Type::is_dependent)
                || parameter.ty().spelling().contains("type-parameter")
        });
        let captures = children.iter().filter_map(|child| child.named_by(CXCursor_VariableRef));
        captures.for_each(|variable| _ = self.local(variable));
        let outer = (std::mem::take(&mut self.effects), self.result, self.is_pattern);
        let steps = self.function.steps.len();
        for (position, &parameter) in (0..).zip(&parameters) {
            let (given, own) =
                (self.cell(closure, Cell::Parameter(position)), self.parameter(parameter));
            self.flow(Some(given), own);
        }
        let methods = lambda.ty().declaration()?.children();
        let call_operator = methods.into_iter().find(|method| method.name() == "operator()");
        let result = call_operator.map(|method| method.ty().result());
        let cell = self.cell(closure, Cell::Result);
        let returned = result.map_or(Some(cell), |ty| self.var_for(ty));
        self.flow(returned, Some(cell));
        (self.result, self.is_pattern) = ((returned, result), self.is_pattern || is_generic);
        let body = children.last().filter(|body| body.is_statement());
        let known: Vec<usize> = self.locals.keys().copied().collect();
        body.into_iter().for_each(|&body| self.statement(body));
        if is_generic {
            self.function.steps.truncate(steps);
            body.into_iter().for_each(|&body| self.share_captures(body, &known));
        }
        let inner = std::mem::replace(&mut self.effects, outer.0);
        (self.result, self.is_pattern) = (outer.1, outer.2);
        // Making the closure reads what it captures. What the body does counts for each call.
        self.effects.variables.extend(inner.variables);
        self.effects.uses_whole_object |= inner.uses_whole_object || !inner.own_members.is_empty();
        Some(closure)
    }

    pub fn closure(&mut self, class: Cursor<'u>) -> Var {
        let key = Key::of(("closure", self.unit.declared_key(class)));
        let closure = self.global(key, Kind::Untyped);
        self.mark(closure, Mark::Closure);
        closure
    }

    fn share_captures(&mut self, code: Cursor<'u>, outer_locals: &[usize]) {
        let named = code.named_by(CXCursor_DeclRefExpr);
        if let Some(variable) = named.filter(|own| outer_locals.contains(&own.identity())) {
            let ty = variable.ty().without_reference();
            let [own, shared] = [self.local(variable), self.captured(variable)];
            let [own, shared] = [own, shared].map(|place| self.address(place, ty));
            self.join(own, shared);
        }
        code.children().into_iter().for_each(|child| self.share_captures(child, outer_locals));
    }

    /// Whether this is an instance of a generic lambda, and the variable is declared before it.
    fn is_captured(&mut self, variable: Cursor<'u>) -> bool {
        let owner = variable.owner().filter(|owner| owner.is_function());
        self.unit.is_cpp
            && !self.locals.contains_key(&variable.identity())
            && owner.is_some_and(|owner| {
                let is_inner_lambda = owner.owner().is_some_and(is_closure)
                    && self.unit.site_of(owner) > self.function.site;
                self.unit.key_of(owner) != self.function.key && !is_inner_lambda
            })
    }

    fn captured(&mut self, variable: Cursor<'u>) -> Place {
        let ty = variable.ty().without_reference();
        let kind = self.unit.kind_of(ty).filter(|_| is_own_address(ty)).unwrap_or(Kind::Untyped);
        let key = Key::of(("captured", self.unit.site_of(variable), kind));
        Place::Behind(self.global(key, kind))
    }
}
