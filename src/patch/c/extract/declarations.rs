//! Walks the declarations outside of functions, and decides which code is lowered.

use super::Extractor;
use super::lowering::Lowering;
use crate::patch::c::clang::{Cursor, Type, sys::*};
use crate::patch::c::facts::{Function, Key, Name, NameKind, Note, SymbolKind};

impl<'u> Extractor<'u> {
    /// All of the project's code is lowered, and every instance of a template. Other code in system
    /// headers is lowered only once something uses it.
    pub(super) fn declaration(&mut self, declaration: Cursor<'u>) {
        if self.is_system(declaration) {
            if declaration.is_function() && declaration.template().is_some() {
                self.function_declaration(declaration);
            } else if declaration.is(CXCursor_TypedefDecl) {
                self.name_system_typedef(declaration);
            }
            return;
        }
        let start = self.site(declaration.start());
        self.facts.compiled.push(start);
        if self.names_symbols(declaration) {
            // The extent ends before the attributes.
            let mut extent = self.extent_of(declaration);
            let text = declaration.start().map_or(&[][..], |start| self.unit.text(start.file));
            extent.end +=
                text.iter().skip(extent.end as usize).take_while(|&&byte| byte != b';').count()
                    as u32;
            self.facts.assembly.push(extent);
        }
        match declaration.kind() {
            // An `extern "C"` block is unexposed before libclang 18.
            CXCursor_Namespace | CXCursor_LinkageSpec | CXCursor_FriendDecl => {
                self.declarations_in(declaration)
            }
            CXCursor_UnexposedDecl if declaration.initialiser().is_none() => {
                self.declarations_in(declaration)
            }
            CXCursor_VarDecl | CXCursor_UnexposedDecl if defines_variable(declaration) => {
                self.queue(declaration)
            }
            CXCursor_EnumDecl => {
                self.enum_declaration(declaration);
                self.queue(declaration);
            }
            CXCursor_TypedefDecl | CXCursor_TypeAliasDecl => {
                self.name(declaration, declaration.ty(), NameKind::Typedef);
                self.queue(declaration);
            }
            CXCursor_StaticAssert | CXCursor_FieldDecl => self.queue(declaration),
            _ if declaration.is_function() => self.function_declaration(declaration),
            _ if declaration.is_record() && declaration.is_definition() => {
                self.record_key_of(declaration);
                self.declarations_in(declaration);
            }
            _ => {}
        }
    }

    /// Whether it is assembly outside a function, or a second name for some other variable's memory.
    fn names_symbols(&mut self, declaration: Cursor<'u>) -> bool {
        let is_renamed =
            || [" asm(", "alias("].iter().any(|mark| declaration.printed().contains(mark));
        match declaration.kind() {
            CXCursor_UnexposedDecl => {
                self.text_of(declaration).trim_ascii_start().starts_with(b"asm")
                    || self.text_of(declaration).starts_with(b"__asm")
            }
            CXCursor_VarDecl => declaration.has_attributes() && is_renamed(),
            _ => false,
        }
    }

    fn declarations_in(&mut self, parent: Cursor<'u>) {
        for child in parent.children().into_iter().filter(|child| child.is_declaration()) {
            self.declaration(child);
        }
    }

    fn function_declaration(&mut self, function: Cursor<'u>) {
        let is_pattern = self.is_pattern(function);
        if function.is_virtual() && !is_pattern {
            self.use_virtual_method(function);
        }
        if function.is_defaulted() && function.name() == "operator<=>" {
            let parameter = function.ty().parameters().first().map(|ty| ty.without_reference());
            let compared = parameter.and_then(|ty| self.record_key(ty));
            let owner = function.class();
            let site = self.site_of(function);
            if let Some(record) = compared.or_else(|| Some(self.record_key_of(owner?))) {
                self.note(Note::Comparison(record, site));
            }
        }
        // A declaration without a body may still hold a list, as a parameter's default value.
        if function.is_definition() || (self.is_cpp && !self.is_system(function)) {
            self.queue(function);
        }
    }

    /// Whether it is a template or part of one, so that its types may not be known yet.
    pub(super) fn is_pattern(&self, declaration: Cursor<'u>) -> bool {
        let is_template =
            |own: Cursor| own.is_class_template() || own.is(CXCursor_FunctionTemplate);
        self.is_cpp && (is_template(declaration) || declaration.owners().any(is_template))
    }

    /// Returns the slots through which the method is called: those of the methods that it overrides,
    /// or else its own.
    pub(super) fn use_virtual_method(&mut self, method: Cursor<'u>) -> Vec<Key> {
        let overridden = method.overridden();
        let mut slots: Vec<Key> =
            overridden.iter().flat_map(|&base| self.use_virtual_method(base)).collect();
        let is_library = self.is_system(method);
        let is_standard = is_library && self.is_standard(method);
        if overridden.is_empty() {
            let slot = Key::of(("slot", self.key_of(method)));
            if is_library && !is_standard && self.symbols.insert(slot) {
                self.add_symbol(slot, method, SymbolKind::LibrarySlot);
            }
            slots.push(slot);
        }
        // A template's method has no body until an object of the class is made.
        let lacks_body = method.definition().is_none_or(|definition| definition.is_defaulted());
        let needs_no_body = method.is_pure_virtual()
            || method.is_defaulted()
            || method.is_deleted()
            || is_standard
            || method.template().is_some();
        if let Some(owner) = method.owner().filter(|_| !(lacks_body && needs_no_body)) {
            let class = self.record_key_of(owner);
            self.use_symbol(method, SymbolKind::Method { class, slots: slots.clone() });
        }
        slots
    }

    pub(super) fn lower(&mut self, declaration: Cursor<'u>) {
        let site = self.site_of(declaration);
        let is_function = declaration.is_function() && declaration.is_definition();
        let key = if is_function { self.key_of(declaration) } else { Key::of(("code at", site)) };
        let is_shared = is_function && self.is_cpp && declaration.is_external();
        if is_shared && !self.context.is_first(key, site) {
            return;
        }
        if !self.context.watched.is_empty() && !self.is_system(declaration) {
            self.find_member_uses(declaration);
        }
        let is_pattern = self.is_pattern(declaration);
        let function = Lowering::new(self, key, site, is_pattern).run(declaration);
        if !is_pattern && (is_function || !function.steps.is_empty()) {
            self.facts.functions.push(function);
        } else if is_function && declaration.is_virtual() && !self.is_system(declaration) {
            // A template's own method is never called, and its instances are lowered. This says that
            // its definition was seen.
            self.facts.functions.push(Function { key, site, ..Function::default() });
        }
    }

    /// Records a name through which code that was not compiled could come by a record.
    pub(super) fn name(&mut self, declaration: Cursor<'u>, ty: Type<'u>, kind: NameKind) {
        let innermost =
            std::iter::successors(Some(ty), |outer| outer.target()).last().unwrap_or(ty);
        let is_project_s = innermost.declaration().is_some_and(|own| !self.is_system(own));
        if let Some(record) = self.record_key(innermost).filter(|_| is_project_s) {
            self.note(Note::Name(Name { word: declaration.name(), record, kind }));
        }
    }

    /// A header outside the source root may count as a system header, and still be the project's.
    fn name_system_typedef(&mut self, typedef: Cursor<'u>) {
        let ty = typedef.ty();
        let definition = ty.declaration().and_then(Cursor::definition).filter(|_| ty.is_record());
        if definition.is_some_and(|definition| !self.is_system(definition)) {
            self.name(typedef, ty, NameKind::Typedef);
        }
    }
}

/// Whether a declaration of a variable gives it storage. C's `int x;` does so too.
pub(super) fn defines_variable(variable: Cursor) -> bool {
    let is_only_declared = variable.is_declared_extern() || variable.class().is_some();
    variable.is_definition() || variable.initialiser().is_some() || !is_only_declared
}
