//! The steps that stand for a call of a known library function.

use super::calls::Parts;
use super::known::{Model, model_of};
use super::lowering::{Lowering, Place};
use super::without_casts;
use crate::patch::c::clang::{Cursor, Type, sys::*};
use crate::patch::c::facts::*;

/// An argument, with its expression unless the function is called through a pointer.
#[derive(Clone, Copy)]
struct Argument<'u> {
    value: Option<Var>,
    ty: Type<'u>,
    written: Option<Cursor<'u>>,
}

impl<'u> Lowering<'_, 'u> {
    fn model(&mut self, function: Cursor<'u>) -> Option<Model> {
        if !function.is(CXCursor_FunctionDecl) {
            return None;
        }
        let name = function.name();
        let takes_place = || function.ty().parameters().iter().skip(1).any(|ty| ty.is_pointer());
        match name.as_str() {
            "operator new" | "operator new[]" => (!takes_place()).then_some(Model::Allocate),
            "operator delete" | "operator delete[]" => Some(Model::Ignore),
            _ => {
                // A C++ function's global name has its parameters after a `#`.
                let is_c = || function.is_external() && !function.global_name().contains('#');
                model_of(&name).filter(|_| name.starts_with("__builtin_") || is_c())
            }
        }
    }

    /// Returns `None` if the callee is no known function.
    pub fn library_call(&mut self, parts: &Parts<'u>) -> Option<Place> {
        let Some(model) = self.model(parts.function) else { return self.other_built_in(parts) };
        let is_tested = self.tested == parts.whole.identity();
        let mut arguments = Vec::new();
        for &written in &parts.arguments {
            let value = if model == Model::Identity && parts.function.name().ends_with("addressof")
            {
                self.address_of_argument(written)
            } else {
                self.tested = if is_tested { without_casts(written).identity() } else { 0 };
                self.value(written)
            };
            arguments.push(Argument { value, ty: written.ty(), written: Some(written) });
        }
        self.stand_at(parts.whole);
        let result = self.var_for(parts.whole.ty());
        self.apply(model, &arguments, result, is_tested);
        // What `getenv` or `strchr` returns is text, which no record wrote.
        let returns_text =
            matches!(model, Model::ReadText | Model::Bytes) && parts.whole.ty().is_pointer();
        if let Some(text) = result.filter(|_| returns_text) {
            self.mark(text, Mark::Data);
            self.mark(text, Mark::Bytes);
        }
        Some(Place::Value(result))
    }

    /// A function that the compiler has built in and that has no model, such as a vector load.
    fn other_built_in(&mut self, parts: &Parts<'u>) -> Option<Place> {
        // A library's own functions may have such names too, as the constructor `__atomic_base` does.
        if !parts.function.is(CXCursor_FunctionDecl) || parts.function.definition().is_some() {
            return None;
        }
        let name = parts.function.name();
        if name.starts_with("__sync_") || name.starts_with("__atomic_") {
            return Some(self.atomic_operation(parts.whole.ty(), &parts.arguments));
        }
        if !name.starts_with("__builtin_") {
            return None;
        }
        for &argument in &parts.arguments {
            let Some(pointer) = self.value(argument).filter(|_| argument.ty().is_pointer()) else {
                continue;
            };
            self.effects.acts = true;
            self.stand_at(parts.whole);
            if name.ends_with("_overflow") {
                continue;
            }
            let memory = self.erased(pointer);
            self.mark(memory, Mark::Bytes);
            self.mark(memory, Mark::Access { size: 16, align: 16 });
        }
        Some(Place::Value(self.var_for(parts.whole.ty())))
    }

    /// Adds a function that does what a known one does, for the calls through its address.
    pub fn library_stand_in(&mut self, function: Cursor<'u>) -> Option<Key> {
        let (model, key) = (self.model(function)?, Key::of(("library", function.name())));
        if self.unit.symbols.insert(key) {
            let mut stand_in = Lowering::new(self.unit, key, self.site, false);
            let argument = |ty| Argument { value: stand_in.var_for(ty), ty, written: None };
            let arguments: Vec<Argument> =
                function.ty().parameters().into_iter().map(argument).collect();
            let result = stand_in.var_for(function.ty().result());
            stand_in.apply(model, &arguments, result, false);
            let parameters = arguments.iter().map(|argument| argument.value).collect();
            let function =
                Function { parameters, result, passes_untyped_pointers: true, ..stand_in.finish() };
            self.unit.facts.functions.push(function);
        }
        Some(key)
    }

    fn apply(
        &mut self,
        model: Model,
        given: &[Argument<'u>],
        result: Option<Var>,
        is_tested: bool,
    ) {
        let value = |position: usize| given.get(position).and_then(|argument| argument.value);
        let constant = |position: usize| given.get(position)?.written?.constant();
        match model {
            Model::Compute | Model::Identity => {}
            Model::ReadText | Model::Compare => self.effects.reads = true,
            _ => self.effects.acts = true,
        }
        match model {
            Model::Ignore | Model::Compute => {}
            Model::Identity => self.flow(value(0), result),
            Model::Allocate | Model::Reallocate => {
                self.flow(value(0).filter(|_| model == Model::Reallocate), result);
                let Some(memory) = result else { return };
                self.mark(memory, Mark::Fresh);
                let sizes = given.iter().filter(|argument| argument.ty.is_integer());
                let fixed =
                    sizes.map(|size| size.written.filter(|&size| !self.has_size(size))?.constant());
                let sizes: Option<Vec<i64>> = fixed.collect();
                if let Some(bytes) =
                    sizes.and_then(|all| all.into_iter().try_fold(1, i64::checked_mul))
                {
                    self.mark(memory, Mark::FixedSize(bytes.unsigned_abs()));
                }
            }
            Model::AllocateInto => {
                let Some(slot) = value(0) else { return };
                let memory = self.cell(slot, Cell::Content);
                self.mark(memory, Mark::Fresh);
            }
            Model::Copy | Model::Compare => {
                self.join(value(0), value(1));
                self.flow(value(0).filter(|_| model == Model::Copy), result);
                self.with_length(given.first(), given.get(2));
                self.with_length(given.get(1), given.get(2));
                // The sign of `memcmp` depends on which member differs first.
                let mark =
                    if model == Model::Compare && !is_tested { Mark::Bytes } else { Mark::Copied };
                value(0).or(value(1)).into_iter().for_each(|memory| self.mark(memory, mark));
            }
            Model::Fill { length } => {
                self.with_length(given.first(), given.get(length));
                self.flow(value(0), result);
            }
            Model::Sort => {
                self.with_length(given.first(), given.get(2));
                self.call_back(value(3), &[value(0), value(0), value(4)], None);
            }
            Model::Search => {
                self.with_length(given.get(1), given.get(3));
                self.call_back(value(4), &[value(0), value(1)], None);
                self.flow(value(1), result);
            }
            Model::ReadText | Model::Bytes => self.use_bytes(given, None),
            Model::Send => self.use_bytes(given, Some(Mark::Sent)),
            Model::Receive => self.use_bytes(given, Some(Mark::Received)),
            Model::Format => self.format(given, Mark::Printed),
            Model::Scan => self.format(given, Mark::Received),
            Model::Map if constant(4) == Some(-1) => {
                result.into_iter().for_each(|memory| self.mark(memory, Mark::Fresh))
            }
            Model::Map => self.expose(result, Outsider::Transfer),
            Model::Transfer => {
                let pointers = given.iter().filter(|argument| argument.ty.is_pointer());
                pointers.for_each(|pointer| self.expose(pointer.value, Outsider::Transfer));
                self.expose(result, Outsider::Transfer);
            }
            Model::StartThread(position) => {
                let outcome = self.thread_outcome();
                self.call_back(value(position), &[value(position + 1)], Some(outcome));
            }
            Model::JoinThread => {
                let (outcome, slot) =
                    (self.thread_outcome(), value(1).map(|slot| self.cell(slot, Cell::Content)));
                self.join(Some(outcome), slot);
            }
            Model::ExitThread => {
                let outcome = self.thread_outcome();
                self.join(value(0), Some(outcome));
            }
            Model::CreateKey => {
                let key = value(0).map(|key| self.cell(key, Cell::Content));
                let stored = key.map(|key| self.cell(key, Cell::Content));
                self.call_back(value(1), &[stored], None);
            }
            Model::SetSpecific | Model::GetSpecific => {
                let stored = value(0).map(|key| self.cell(key, Cell::Content));
                self.join(stored, value(1).or(result));
            }
            Model::Events => {
                for events in given.iter().filter_map(|argument| argument.value) {
                    if let Kind::Record(record) = self.kind(events) {
                        self.unit.note(Note::Untraceable(record));
                    }
                }
            }
            Model::LoadLibrary => self.unit.note(Note::LoadsLibraries),
            Model::LookUp => {
                let name = given.get(1).and_then(|name| name.written).map(without_casts);
                if let Some(name) = name.filter(|name| name.is(CXCursor_StringLiteral)) {
                    self.unit.note(Note::LooksUp(name.name().trim_matches('"').to_owned()));
                }
                self.expose(result, Outsider::Plugin);
            }
            Model::StartArguments => self.join(value(0), self.function.rest),
            Model::CopyArguments => self.join(value(0), value(1)),
        }
    }

    /// The bytes behind each pointer to `void` or `char` are used, and may `travel` in or out.
    fn use_bytes(&mut self, given: &[Argument<'u>], travel: Option<Mark>) {
        let constant = |position: usize| given.get(position)?.written?.constant();
        for (position, &Argument { value, ty, written }) in given.iter().enumerate() {
            let Some(memory) = value.filter(|_| ty.leads_to_bytes()) else { continue };
            travel.into_iter().chain([Mark::Bytes]).for_each(|mark| self.mark(memory, mark));
            let Some((written, length)) = written.zip(constant(position + 1)) else { continue };
            // `fread` and `fwrite` take a size and a count, and then the stream.
            let has_count = position == 0 && given.len() == 4 && given[3].ty.is_pointer();
            let count = constant(2).filter(|_| has_count).unwrap_or(1);
            let length = length.saturating_mul(count).unsigned_abs();
            self.note_length(written, memory, length, Mark::PassedWith(length));
        }
    }

    /// Text is used as bytes. Any other argument that may be an address gets the mark `travel`.
    fn format(&mut self, given: &[Argument<'u>], travel: Mark) {
        for &Argument { value, ty, .. } in given {
            let Some(value) = value else { continue };
            if ty.leads_to_bytes() && !ty.target().is_some_and(Type::is_void) {
                self.mark(value, Mark::Bytes);
            } else if self.kind(value) != Kind::Number {
                let address = self.erased(value);
                self.mark(address, travel);
            }
        }
    }

    /// What every thread's function returns.
    fn thread_outcome(&mut self) -> Var {
        self.global(Key::of("the result of a thread"), Kind::Untyped)
    }

    fn call_back(&mut self, function: Option<Var>, arguments: &[Option<Var>], result: Option<Var>) {
        if let Some(function) = function {
            self.add_call(Callee::Pointer(function), None, arguments, result);
        }
    }

    /// The memory is copied, cleared or compared with this length.
    fn with_length(&mut self, memory: Option<&Argument<'u>>, length: Option<&Argument<'u>>) {
        let (Some(memory), Some(length)) = (memory, length) else { return };
        let Some(pointer) = memory.value else { return };
        let cell = self.cell(pointer, Cell::Length);
        self.mark(pointer, Mark::Spanned);
        self.flow(length.value, Some(cell));
        let Some((written, length)) = memory.written.zip(length.written) else { return };
        let has_size = self.has_size(length);
        if let Some(bytes) = length.constant().map(i64::unsigned_abs) {
            let mark = if has_size { Mark::PassedWith(bytes) } else { Mark::FixedLength(bytes) };
            self.note_length(written, pointer, bytes, mark);
        } else if let Some(field) = self.member_addressed_by(written)
            && (has_size || without_casts(length).is(CXCursor_BinaryOperator))
        {
            self.unit.note(Note::Boundary(field, self.site));
        }
    }
}
