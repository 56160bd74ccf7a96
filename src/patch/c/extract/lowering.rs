//! The state of one function while it is lowered, and the places that its expressions stand for.

use foldhash::HashMap;

use super::Extractor;
use crate::patch::c::clang::{Cursor, Type};
use crate::patch::c::facts::*;

pub(super) struct Lowering<'e, 'u> {
    pub unit: &'e mut Extractor<'u>,
    pub function: Function,
    /// Of the code since the last call of `effects_of` began.
    pub effects: Effects,
    /// The code is a template's. Its instances give the steps, and it gives only notes.
    pub is_pattern: bool,
    /// The code lies outside the system headers.
    pub is_project_code: bool,
    /// It takes arguments from a `va_list`, or hands one to a function other than `vprintf`'s kin.
    pub reads_further_arguments: bool,
    /// By the identity of the declaration.
    pub locals: HashMap<usize, Place>,
    /// What a `return` gives its value to: the function's result, or that of a lambda in it.
    pub result: (Option<Var>, Option<Type<'u>>),
    /// The function's text, if an `#if` leaves out a part of it.
    pub partly_skipped: Option<Extent>,
    /// The expression of which only the truth is used, while that is being lowered.
    pub tested: usize,
    /// The variable that was last given its first value.
    pub initialised: Key,
    /// The array that is being indexed, and whose address therefore goes nowhere else.
    pub indexed: usize,
    /// The pointer that was last followed, if a typedef says that it need not be aligned.
    pub unaligned: Option<Var>,
    /// The values that are constants which `sizeof` went into.
    pub sizes: Vec<Var>,
    /// Where the steps that are being added are reported.
    pub site: Site,
    pub depth: usize,
}

/// What an expression stands for. A record, an array or a function is the same as its address.
#[derive(Clone, Copy)]
pub(super) enum Place {
    /// A temporary or a variable, with its value if that can lead to memory.
    Value(Option<Var>),
    /// A member that is no record and no array, with its value.
    Member(Option<Var>, FieldRef),
    /// What a pointer or a reference leads to.
    Behind(Var),
}

/// What the code does with a place.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Use {
    Read,
    Write,
    Update,
    /// Its address is taken, so that other code may read or write it.
    Address,
}

impl Use {
    pub fn stores(self) -> bool {
        matches!(self, Self::Write | Self::Update)
    }
}

pub(super) const NOTHING: Place = Place::Value(None);

impl<'e, 'u> Lowering<'e, 'u> {
    pub fn new(unit: &'e mut Extractor<'u>, key: Key, site: Site, is_pattern: bool) -> Self {
        Self {
            unit,
            function: Function { key, site, ..Function::default() },
            effects: Effects::default(),
            is_pattern,
            is_project_code: false,
            reads_further_arguments: false,
            locals: HashMap::default(),
            result: (None, None),
            partly_skipped: None,
            tested: 0,
            indexed: 0,
            initialised: Key::default(),
            unaligned: None,
            sizes: Vec::new(),
            site,
            depth: 0,
        }
    }

    pub fn finish(self) -> Function {
        let Effects { acts, reads, reads_references, moves, mut callees, mut constructs, .. } =
            self.effects;
        for keys in [&mut callees, &mut constructs] {
            keys.sort_unstable();
            keys.dedup();
        }
        let reads = reads || reads_references;
        let effects = Effects { acts, reads, moves, callees, constructs, ..Effects::default() };
        Function { effects, ..self.function }
    }

    /// What `lower` may do by itself. That counts for the code around it too.
    pub fn effects_of(&mut self, lower: impl FnOnce(&mut Self)) -> Effects {
        let outer = std::mem::take(&mut self.effects);
        lower(self);
        let own = std::mem::replace(&mut self.effects, outer);
        self.effects.include(&own);
        own
    }

    /// Later steps and marks are reported at this cursor.
    pub fn stand_at(&mut self, cursor: Cursor<'u>) -> Site {
        if let Some(position) = cursor.position() {
            self.site = self.unit.site(Some(position));
        }
        self.site
    }

    pub fn new_var(&mut self, kind: Kind) -> Var {
        self.function.variables.push(kind);
        Var(self.function.variables.len() as u32 - 1)
    }

    pub fn untyped(&mut self) -> Var {
        self.new_var(Kind::Untyped)
    }

    pub fn var_for(&mut self, ty: Type<'u>) -> Option<Var> {
        self.unit.kind_of(ty).map(|kind| self.new_var(kind))
    }

    pub fn kind(&self, var: Var) -> Kind {
        self.function.kind(var)
    }

    pub fn step(&mut self, step: Step) {
        self.function.steps.push(step);
    }

    pub fn flow(&mut self, from: Option<Var>, to: Option<Var>) {
        if let (Some(from), Some(to)) = (from, to) {
            self.step(Step::Flow { from, to, site: self.site });
        }
    }

    pub fn join(&mut self, one: Option<Var>, other: Option<Var>) {
        if let (Some(one), Some(other)) = (one, other) {
            self.step(Step::Join(one, other));
        }
    }

    /// The memory behind a value, as an untyped pointer sees it.
    pub fn erased(&mut self, var: Var) -> Var {
        if self.kind(var) == Kind::Untyped {
            return var;
        }
        let untyped = self.untyped();
        self.flow(Some(var), Some(untyped));
        untyped
    }

    pub fn mark(&mut self, value: Var, mark: Mark) {
        self.step(Step::Mark { value, mark, site: self.site });
    }

    pub fn marked(&mut self, mark: Mark) -> Var {
        let value = self.untyped();
        self.mark(value, mark);
        value
    }

    /// Code that was not analysed can reach the memory behind a value.
    pub fn expose(&mut self, value: Option<Var>, outsider: Outsider) {
        match value.map(|value| (value, self.kind(value))) {
            Some((value, Kind::Record(record))) => {
                self.mark(value, Mark::Exposed(record, outsider))
            }
            Some((value, Kind::Untyped)) => self.mark(value, Mark::Unseen(outsider)),
            _ => {}
        }
    }

    /// A cell holds an untyped value, so that code which disagrees on its type still shares it.
    pub fn cell(&mut self, pointer: Var, cell: Cell) -> Var {
        let value = self.untyped();
        self.step(Step::Cell { pointer, cell, value });
        value
    }

    pub fn global(&mut self, key: Key, kind: Kind) -> Var {
        let value = self.new_var(kind);
        self.step(Step::Global { key, value, site: self.site });
        value
    }

    pub fn read(&mut self, place: Place, ty: Type<'u>) -> Option<Var> {
        match place {
            Place::Value(value) | Place::Member(value, _) => value,
            Place::Behind(pointer) if is_own_address(ty) => Some(pointer),
            Place::Behind(pointer) => {
                let content = self.access(pointer, ty)?;
                let value = self.var_for(ty);
                self.flow(Some(content), value);
                value
            }
        }
    }

    pub fn write(&mut self, place: Place, ty: Type<'u>, value: Option<Var>) {
        let target = match place {
            Place::Value(target) | Place::Member(target, _) => target,
            Place::Behind(pointer) if is_own_address(ty) => Some(pointer),
            Place::Behind(pointer) => self.access(pointer, ty),
        };
        self.flow(value, target);
    }

    /// Returns the cell that is read or written, if a value of this type can lead to memory.
    fn access(&mut self, pointer: Var, ty: Type<'u>) -> Option<Var> {
        let narrow =
            |bytes: Option<u64>| bytes.and_then(|bytes| bytes.try_into().ok()).unwrap_or(1);
        // A `long double` is as aligned as a vector, but no load of one faults.
        let is_aligned = self.unaligned != Some(pointer) && !ty.is_long_double();
        let align = narrow(ty.align().filter(|_| is_aligned));
        self.mark(pointer, Mark::Access { size: narrow(ty.size()), align });
        self.unit.kind_of(ty).map(|_| self.cell(pointer, Cell::Content))
    }

    pub fn address(&mut self, place: Place, ty: Type<'u>) -> Option<Var> {
        let (value, mark) = match place {
            Place::Behind(pointer) => return Some(pointer),
            Place::Value(value) if is_own_address(ty) => return value,
            Place::Value(value) => (value, Mark::Scalar),
            Place::Member(value, field) => (value, Mark::Member(field)),
        };
        let pointer = self.marked(mark);
        if value.is_some() {
            let content = Some(self.cell(pointer, Cell::Content));
            self.flow(value, content);
            self.flow(content, value);
        }
        Some(pointer)
    }
}

pub(super) fn is_own_address(ty: Type) -> bool {
    ty.is_record() || ty.is_array() || ty.is_function()
}
