//! Calls, constructions and `new`.

use super::conversions::is_argument_list;
use super::hidden_calls::stored_key;
use super::known::{is_self_contained, is_standard_identity, lends_buffer, travel_through_stream};
use super::lowering::{Lowering, NOTHING, Place, Use};
use super::records::is_closure;
use super::{bare, unwrap_while};
use crate::patch::c::clang::{Cursor, Type, sys::*};
use crate::patch::c::facts::*;

/// A call, taken apart.
pub(super) struct Parts<'u> {
    pub whole: Cursor<'u>,
    pub function: Cursor<'u>,
    /// A method's object. It is `None` for an implicit `this`.
    pub object: Option<Cursor<'u>>,
    pub arguments: Vec<Cursor<'u>>,
}

impl<'u> Lowering<'_, 'u> {
    pub fn call(&mut self, call: Cursor<'u>, usage: Use) -> Place {
        let mut arguments = call.arguments();
        let is_argument =
            |operand: &Cursor| arguments.iter().any(|own| own.identity() == operand.identity());
        // A constructor's other operands are the constants among its class's template arguments.
        let constructor = call.referenced().filter(|own| own.is(CXCursor_Constructor));
        let is_callee = |operand: &Cursor| constructor.is_none() && !is_argument(operand);
        let callee = call.operands().into_iter().find(is_callee);
        let is_name =
            |name: &Cursor| name.is(CXCursor_DeclRefExpr) || name.is(CXCursor_MemberRefExpr);
        let named = callee.map(bare).filter(is_name);
        let function =
            named.and_then(Cursor::referenced).filter(|own| own.is_function()).or(constructor);
        let (Some(function), false) = (function, self.is_pattern && call.ty().is_dependent())
        else {
            return match callee {
                Some(callee) if !call.ty().is_dependent() => {
                    self.call_through_pointer(call, callee, &arguments)
                }
                // A copy that the compiler may leave out names no constructor.
                _ => self.other_expression(call),
            };
        };
        let object = match named.filter(|name| name.is(CXCursor_MemberRefExpr)) {
            Some(access) => {
                access.operands().pop().filter(|&object| !bare(object).is(CXCursor_CXXThisExpr))
            }
            None if is_method(function) && constructor.is_none() && !arguments.is_empty() => {
                Some(arguments.remove(0))
            }
            None => None,
        };
        let parts = Parts { whole: call, function, object, arguments };
        let is_checked = constructor.is_some() && self.is_project_code && !self.is_pattern;
        if is_checked && self.unit.text_of(call).ends_with(b"}") {
            let site = self.unit.site(call.start());
            self.unit.note(Note::OtherList(site));
        }
        self.library_call(&parts).unwrap_or_else(|| self.direct_call(&parts, usage))
    }

    fn direct_call(&mut self, parts: &Parts<'u>, usage: Use) -> Place {
        let Parts { whole, function, .. } = *parts;
        let is_standard = self.unit.is_system(function) && self.unit.is_standard(function);
        let name = if is_standard { function.name() } else { String::new() };
        if let ([argument], true) = (&parts.arguments[..], is_standard_identity(&name)) {
            let is_move = name != "as_const"
                && function.ty().result().is_rvalue_reference()
                && argument.ty().is_record();
            self.effects.moves |= is_move;
            if name.ends_with("addressof") {
                return Place::Value(self.address_of_argument(*argument));
            }
            return self.place(*argument, if is_move { Use::Address } else { usage });
        }
        if let Some(class) = function.class()
            && is_closure(class)
            && !is_generic_instance(function)
        {
            return self.call_closure(parts, class);
        }
        let is_constructor = function.is(CXCursor_Constructor);
        let object = if is_constructor { self.var_for(whole.ty()) } else { self.object_of(parts) };
        let parameters = function.arguments();
        let mut arguments = Vec::new();
        for (position, &argument) in parts.arguments.iter().enumerate() {
            self.check_enum_argument(argument, function);
            let parameter = parameters.get(position);
            let is_default = argument.is(CXCursor_UnexposedExpr) && argument.children().is_empty();
            let default =
                parameter.and_then(|own| own.initialiser()).filter(|_| is_default && !is_standard);
            arguments
                .push(self.argument(default.unwrap_or(argument), parameter.map(|own| own.ty())));
        }
        self.stand_at(whole);
        self.note_lengths(&parts.arguments, &arguments);
        let result_type = function.ty().result();
        // To a system's library, a `double` is only a number.
        let is_library = self.unit.is_system(function) && function.definition().is_none();
        let is_number = |ty: Type| is_library && ty.is_double();
        for (value, written) in arguments.iter_mut().zip(&parts.arguments) {
            value.take_if(|_| is_number(written.ty()));
        }
        let result = self.var_for(result_type).filter(|_| !is_number(result_type));
        if let ([value], [written], "make_exception_ptr") =
            (&arguments[..], &parts.arguments[..], &*name)
        {
            let thrown = self.thrown(written.ty());
            self.flow(*value, thrown);
        } else if function.is(CXCursor_ConversionFunction)
            && function.class().is_some_and(is_closure)
        {
            // The function that a generic lambda becomes is not shown.
            self.hide_function(result, result_type);
        }
        let constructed = self.unit.record_key(whole.ty().element()).filter(|_| is_constructor);
        let is_contained = is_standard && is_constructor && is_self_contained(&name);
        if function.is_virtual() {
            self.effects.acts = true;
            for slot in self.unit.use_virtual_method(function) {
                let callee = Callee::Pointer(self.global(slot, Kind::Untyped));
                self.add_call(callee, None, &arguments, result);
            }
            if is_standard && function.definition().is_none() && !function.is_pure_virtual() {
                self.call_into_standard_library(parts, &arguments, result, false);
            }
        } else if function.is_defaulted() {
            // It copies, moves or compares member by member.
            self.effects.constructs.extend(constructed);
            self.effects.acts |=
                function.name() == "operator=" && !parts.object.is_some_and(is_local_variable);
            arguments.iter().chain([&result]).for_each(|&other| self.join(object, other));
        } else if is_standard && (function.definition().is_none() || lends_buffer(&name)) {
            self.call_into_standard_library(parts, &arguments, result, is_contained);
        } else {
            let key = self.unit.use_function(function);
            if !is_contained {
                self.effects.callees.push(key);
            }
            self.add_call(Callee::Function(key), object, &arguments, result);
            if is_constructor {
                self.call_inherited(function, &arguments);
            }
        }
        if is_contained {
            self.effects.reads |= !parts.arguments.is_empty();
            self.effects.constructs.extend(constructed.filter(|_| !parts.arguments.is_empty()));
        }
        if is_constructor {
            return Place::Value(object);
        }
        self.returned(result, result_type, usage)
    }

    pub fn add_call(
        &mut self,
        callee: Callee,
        object: Option<Var>,
        arguments: &[Option<Var>],
        result: Option<Var>,
    ) {
        let arguments = arguments.to_vec();
        self.step(Step::Call(Call { callee, object, arguments, result, site: self.site }));
    }

    /// What `std::addressof` returns.
    pub fn address_of_argument(&mut self, argument: Cursor<'u>) -> Option<Var> {
        let place = self.place(argument, Use::Address);
        self.address(place, argument.ty())
    }

    fn returned(&mut self, result: Option<Var>, ty: Type<'u>, usage: Use) -> Place {
        match result {
            Some(address) if ty.is_reference() => {
                self.touch_memory(ty.without_reference(), usage);
                Place::Behind(address)
            }
            _ => Place::Value(result),
        }
    }

    fn object_of(&mut self, parts: &Parts<'u>) -> Option<Var> {
        match parts.object {
            Some(object) if object.ty().is_record() => {
                let is_assigned =
                    parts.function.is_defaulted() && parts.function.name() == "operator=";
                let usage = match object.ty().is_const() {
                    true => Use::Read,
                    false if is_assigned => Use::Write,
                    false => Use::Address,
                };
                let place = self.place(object, usage);
                self.read(place, object.ty())
            }
            Some(pointer) => self.value(pointer),
            None if is_method(parts.function) => {
                self.effects.uses_whole_object = true;
                self.function.object
            }
            None => None,
        }
    }

    fn argument(&mut self, argument: Cursor<'u>, parameter: Option<Type<'u>>) -> Option<Var> {
        self.reads_further_arguments |= self.function.rest.is_some() && is_argument_list(argument);
        match parameter {
            Some(ty) if ty.is_reference() => self.bind(argument, ty),
            _ => self.value(argument),
        }
    }

    /// A constant after a pointer may be the number of bytes that the callee reads behind it.
    fn note_lengths(&mut self, written: &[Cursor<'u>], values: &[Option<Var>]) {
        for (position, pair) in written.windows(2).enumerate() {
            let is_bytes = pair[0].ty().leads_to_bytes() && pair[1].ty().is_integer();
            let Some(pointer) = values[position].filter(|_| is_bytes) else { continue };
            if let Some(length) = pair[1].constant().and_then(|length| u64::try_from(length).ok()) {
                self.note_length(pair[0], pointer, length, Mark::PassedWith(length));
            }
        }
    }

    /// Marks a pointer with a constant length. A length past the end of a member is noted here,
    /// where it is certain which length goes with which address.
    pub fn note_length(&mut self, written: Cursor<'u>, pointer: Var, length: u64, mark: Mark) {
        self.mark(pointer, mark);
        let size = super::without_casts(written).ty().target().and_then(Type::size);
        if let Some(field) =
            self.member_addressed_by(written).filter(|_| size.is_some_and(|size| length > size))
        {
            self.unit.note(Note::Overrun(field, self.site));
        }
    }

    /// The compiled part of the standard library knows nothing of the program's types. It can use
    /// their memory only where it is given untyped pointers.
    fn call_into_standard_library(
        &mut self,
        parts: &Parts<'u>,
        arguments: &[Option<Var>],
        result: Option<Var>,
        is_contained: bool,
    ) {
        self.effects.acts |= !is_contained;
        let travel = travel_through_stream(&parts.function.name());
        let types = parts.arguments.iter().map(|argument| argument.ty());
        let types = types.chain([parts.function.ty().result()]);
        for (ty, &value) in types.zip(arguments.iter().chain([&result])) {
            let is_printed =
                travel == Some(Mark::Printed) && ty.target().is_some_and(Type::is_void);
            let bytes = (ty.leads_to_bytes() && !is_printed).then_some(Mark::Bytes);
            // Text is printed, and not its address.
            let travel = travel.filter(|&mark| mark != Mark::Printed || bytes.is_none());
            match value.map(|value| (value, self.kind(value))) {
                Some((value, Kind::Untyped)) => {
                    bytes.into_iter().chain(travel).for_each(|mark| self.mark(value, mark))
                }
                Some((_, Kind::Record(record))) => self.unit.note(Note::Untraceable(record)),
                _ => {}
            }
        }
    }

    fn call_closure(&mut self, parts: &Parts<'u>, class: Cursor<'u>) -> Place {
        parts.object.into_iter().for_each(|object| _ = self.value(object));
        let closure = self.closure(class);
        if parts.function.name() != "operator()" {
            // The closure is copied, or becomes a pointer to a function.
            parts.arguments.iter().for_each(|&argument| _ = self.value(argument));
            return Place::Value(Some(closure));
        }
        self.call_value(parts.whole, Some(closure), parts.function.ty(), &parts.arguments)
    }

    fn call_through_pointer(
        &mut self,
        call: Cursor<'u>,
        callee: Cursor<'u>,
        arguments: &[Cursor<'u>],
    ) -> Place {
        let inner = unwrap_while(callee, |outer| outer.is(CXCursor_ParenExpr));
        // In `(object.*method)(...)`, the type of the function is that of the right operand.
        let is_bound = inner.is(CXCursor_BinaryOperator)
            && callee.ty().target().is_none()
            && !callee.ty().is_function();
        let typed = inner.operands().pop().filter(|_| is_bound).unwrap_or(callee);
        let place = self.place(callee, Use::Read);
        let pointer = match place {
            Place::Behind(pointer) if is_bound => Some(pointer),
            _ => self.read(place, callee.ty()),
        };
        self.call_value(call, pointer, typed.ty().target().unwrap_or(typed.ty()), arguments)
    }

    fn call_value(
        &mut self,
        call: Cursor<'u>,
        pointer: Option<Var>,
        ty: Type<'u>,
        written: &[Cursor<'u>],
    ) -> Place {
        self.effects.acts = true;
        let parameters = ty.parameters();
        let lower =
            |(position, &argument)| self.argument(argument, parameters.get(position).copied());
        let arguments: Vec<_> = written.iter().enumerate().map(lower).collect();
        let result_type = if ty.is_function() { ty.result() } else { call.ty() };
        let result = self.var_for(result_type);
        self.stand_at(call);
        self.note_lengths(written, &arguments);
        let Some(pointer) = pointer else { return NOTHING };
        let pointer = self.erased(pointer);
        if result_type.target().is_some_and(Type::is_void)
            && parameters.iter().any(|ty| ty.is_integer())
        {
            self.mark(pointer, Mark::Allocates);
        }
        let stored = stored_key(ty).filter(|_| self.unit.is_cpp).map(Callee::Stored);
        for callee in std::iter::once(Callee::Pointer(pointer)).chain(stored) {
            self.add_call(callee, None, &arguments, result);
        }
        self.returned(result, result_type, Use::Address)
    }

    pub fn function_address(&mut self, function: Cursor<'u>) -> Option<Var> {
        if function.is_virtual() {
            let slot = *self.unit.use_virtual_method(function).first()?;
            return Some(self.global(slot, Kind::Untyped));
        }
        let value = self.untyped();
        let is_compiled_library =
            function.definition().is_none() && self.unit.is_standard(function);
        if !is_compiled_library && !function.is_defaulted() {
            let key =
                self.library_stand_in(function).unwrap_or_else(|| self.unit.use_function(function));
            self.step(Step::Address { function: key, value, site: self.site });
        }
        Some(value)
    }

    /// libclang lists the place, an array's length and the initialiser alike.
    pub fn new_object(&mut self, new: Cursor<'u>) -> Option<Var> {
        self.effects.acts = true;
        let (ty, object) = (new.ty().target()?, self.var_for(new.ty())?);
        let mut operands = new.operands();
        let initialiser = operands.pop_if(|last| {
            let is_type = last.ty().element().is_same(ty.element());
            is_type || last.is(CXCursor_InitListExpr)
        });
        let mut is_placed = false;
        for operand in operands {
            let value = self.value(operand);
            if operand.ty().target().is_some_and(Type::is_void) {
                is_placed = true;
                self.stand_at(new);
                self.flow(value, Some(object));
            }
        }
        if let Some(initialiser) = initialiser {
            let value = self.value(initialiser);
            self.stand_at(new);
            self.write(Place::Behind(object), initialiser.ty(), value);
        }
        if !is_placed && self.kind(object) == Kind::Untyped {
            self.mark(object, Mark::Fresh);
        }
        Some(object)
    }
}

fn is_method(function: Cursor) -> bool {
    function.class().is_some() && !function.is_static_method()
}

fn is_generic_instance(method: Cursor) -> bool {
    method.template().is_some_and(|template| template.is(CXCursor_FunctionTemplate))
}

fn is_local_variable(expression: Cursor) -> bool {
    let variable = bare(expression).named_by(CXCursor_DeclRefExpr);
    variable.is_some_and(|variable| !variable.is_static_variable() && !variable.ty().is_reference())
}
