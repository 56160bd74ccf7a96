//! Turns one unit's syntax tree into facts.
//!
//! `Extractor` walks the unit's declarations and gives things their keys. A `Lowering` turns the code
//! of one function, or of one variable's initialiser, into steps and notes.

// libclang's constants keep their C names, and patterns use them.
#![allow(non_upper_case_globals)]

mod arithmetic;
mod calls;
mod conversions;
mod declarations;
mod enums;
mod expressions;
mod hidden_calls;
mod known;
mod library_calls;
mod lists;
mod lowering;
mod measures;
mod member_uses;
mod outline;
mod records;
mod statements;
mod variables;

use std::path::Path;
use std::sync::{Mutex, PoisonError};

use foldhash::{HashMap, HashSet};

pub use known::{Model, is_self_contained, model_of};

use super::clang::{Cursor, File, Position, Type, Unit, sys::*};
use super::facts::{Extent, Key, Note, Site, SourceFile, Symbol, SymbolKind, UnitFacts};

/// What all units share.
pub struct Context<'a> {
    root: &'a Path,
    /// The names of the members that are to move behind a pointer.
    watched: HashSet<String>,
    /// The inline functions and template instances that some unit has already lowered. Many units of a
    /// C++ program hold the same ones.
    lowered: Mutex<HashSet<(Key, Site)>>,
}

impl<'a> Context<'a> {
    pub fn new(root: &'a Path, watched: HashSet<String>) -> Self {
        Self { root, watched, lowered: Mutex::default() }
    }

    fn is_first(&self, function: Key, definition: Site) -> bool {
        self.lowered.lock().unwrap_or_else(PoisonError::into_inner).insert((function, definition))
    }
}

/// `main_file` is the unit's own source.
pub fn extract(unit: &Unit, main_file: &Path, is_cpp: bool, context: &Context) -> UnitFacts {
    let root = context.root;
    let mut extractor = Extractor {
        unit,
        root,
        context,
        is_cpp,
        pointer_bytes: unit.pointer_bytes(),
        facts: UnitFacts { main_file: file_key(main_file, root), ..UnitFacts::default() },
        files: HashMap::default(),
        keys: HashMap::default(),
        field_positions: HashMap::default(),
        symbols: HashSet::default(),
        functions: None,
        visited: HashSet::default(),
        waiting_code: Vec::new(),
        waiting_records: Vec::new(),
    };
    extractor.run();
    extractor.facts
}

/// `path` is absolute, with links resolved.
pub fn file_key(path: &Path, root: &Path) -> Key {
    Key::of(path.strip_prefix(root).unwrap_or(path))
}

#[derive(Clone, Copy)]
struct KnownFile {
    key: Key,
    is_system: bool,
}

struct Extractor<'u> {
    unit: &'u Unit,
    root: &'u Path,
    context: &'u Context<'u>,
    is_cpp: bool,
    pointer_bytes: u64,
    facts: UnitFacts,
    files: HashMap<File<'u>, KnownFile>,
    /// By the identity of a declaration.
    keys: HashMap<usize, Key>,
    field_positions: HashMap<usize, u32>,
    symbols: HashSet<Key>,
    /// The functions outside any namespace or class. Few units need them.
    functions: Option<HashMap<String, Cursor<'u>>>,
    /// The definitions of functions and variables that have been queued.
    visited: HashSet<usize>,
    waiting_code: Vec<Cursor<'u>>,
    waiting_records: Vec<(Key, Cursor<'u>)>,
}

impl<'u> Extractor<'u> {
    fn run(&mut self) {
        self.unit.files().into_iter().for_each(|file| _ = self.file(file));
        if let Some((position, message)) = self.unit.first_error() {
            self.facts.error = Some((self.site(Some(position)), message));
            return;
        }
        for (start, end) in self.unit.skipped() {
            if !self.file(start.file).is_system {
                let start = self.site(Some(start));
                self.facts.skipped.push(Extent { start, end });
            }
        }
        self.unit.root().children().into_iter().for_each(|child| self.declaration(child));
        loop {
            if let Some(definition) = self.waiting_code.pop() {
                self.lower(definition);
            } else if let Some((key, definition)) = self.waiting_records.pop() {
                self.describe_record(key, definition);
            } else {
                return;
            }
        }
    }

    fn file(&mut self, file: File<'u>) -> KnownFile {
        if let Some(&known) = self.files.get(&file) {
            return known;
        }
        let path = file.path();
        let path = dunce::canonicalize(&path).unwrap_or(path);
        let is_system = !path.starts_with(self.root) && self.unit.is_system_header(file);
        let key = file_key(&path, self.root);
        let path = path.strip_prefix(self.root).unwrap_or(&path).to_owned();
        self.facts.files.push(SourceFile { key, path, is_system });
        *self.files.entry(file).or_insert(KnownFile { key, is_system })
    }

    fn site(&mut self, position: Option<Position<'u>>) -> Site {
        position
            .map_or(Site::default(), |at| Site { file: self.file(at.file).key, offset: at.offset })
    }

    fn site_of(&mut self, cursor: Cursor<'u>) -> Site {
        self.site(cursor.position())
    }

    fn extent_of(&mut self, cursor: Cursor<'u>) -> Extent {
        let (start, end) = (self.site(cursor.start()), self.site(cursor.end()));
        let end = if end.file == start.file { end.offset.max(start.offset) } else { start.offset };
        Extent { start, end }
    }

    /// The source text of a cursor, where a macro's use stands for what the macro made.
    fn text_of(&mut self, cursor: Cursor<'u>) -> &'u [u8] {
        let text = cursor.start().map_or(&[][..], |start| self.unit.text(start.file));
        text.get(self.extent_of(cursor).span()).unwrap_or_default()
    }

    /// Whether it lies in a system header, or is built into the compiler.
    fn is_system(&mut self, cursor: Cursor<'u>) -> bool {
        cursor.position().is_none_or(|at| self.file(at.file).is_system)
    }

    /// Whether it belongs to the C++ standard library.
    fn is_standard(&mut self, declaration: Cursor<'u>) -> bool {
        let outermost = declaration.owners().filter(|owner| owner.is(CXCursor_Namespace)).last();
        let is_reserved = |name: String| name == "std" || name.starts_with("__");
        outermost.is_some_and(|namespace| is_reserved(namespace.name()))
            && self.is_system(declaration)
    }

    /// The key of a function or of a variable with static storage.
    fn key_of(&mut self, declaration: Cursor<'u>) -> Key {
        let first = declaration.canonical();
        if let Some(&key) = self.keys.get(&first.identity()) {
            return key;
        }
        let name = first.global_name();
        // The name of a closure's type does not tell it from the others in an inline function.
        let closures = name.contains("@Sa").then(|| {
            let owner = first.owner().map(|owner| owner.ty().spelling());
            (first.ty().spelling(), owner, first.display_name())
        });
        let scope = (!first.is_external()).then(|| (self.facts.main_file, self.site_of(first)));
        let key = Key::of((name, closures, scope));
        self.keys.insert(first.identity(), key);
        key
    }

    /// The key of a function or a variable that the code uses. Its definition will be lowered.
    fn use_symbol(&mut self, declaration: Cursor<'u>, kind: SymbolKind) -> Key {
        let key = self.key_of(declaration);
        if self.symbols.insert(key) {
            self.add_symbol(key, declaration, kind);
            declaration.definition().into_iter().for_each(|definition| self.queue(definition));
        }
        key
    }

    fn use_function(&mut self, function: Cursor<'u>) -> Key {
        let key = self.key_of(function);
        if self.symbols.contains(&key) {
            return key;
        }
        let parameters = function.ty().parameters().into_iter().map(Type::is_plain_data).collect();
        let result = function.ty().result().is_plain_data();
        self.use_symbol(function, SymbolKind::Function { parameters, result })
    }

    fn function_named(&mut self, name: &str) -> Option<Cursor<'u>> {
        let all = || self.unit.root().children_of(CXCursor_FunctionDecl).into_iter();
        let by_name = || all().map(|function| (function.name(), function)).collect();
        self.functions.get_or_insert_with(by_name).get(name).copied()
    }

    fn add_symbol(&mut self, key: Key, declaration: Cursor<'u>, kind: SymbolKind) {
        let site = self.site_of(declaration.canonical());
        let scope = declaration.class().map(|class| class.name() + "::").unwrap_or_default();
        self.facts.symbols.push(Symbol { key, name: scope + &declaration.name(), site, kind });
    }

    fn queue(&mut self, definition: Cursor<'u>) {
        if self.visited.insert(definition.identity()) {
            self.waiting_code.push(definition);
        }
    }

    fn note(&mut self, note: Note) {
        self.facts.notes.push(note);
    }

    /// Whether a value of this type could hold an address as a number.
    fn is_address_sized(&self, ty: Type<'u>) -> bool {
        ty.size().is_some_and(|size| size >= self.pointer_bytes)
    }
}

/// An expression without the parentheses and the implicit conversions around it.
fn bare(expression: Cursor<'_>) -> Cursor<'_> {
    unwrap_while(expression, |outer| {
        outer.is(CXCursor_ParenExpr) || outer.is(CXCursor_UnexposedExpr)
    })
}

/// The same, without explicit casts too.
fn without_casts(expression: Cursor<'_>) -> Cursor<'_> {
    let mut inner = bare(expression);
    while let Some(&operand) = inner.operands().last().filter(|_| is_cast(inner)) {
        inner = bare(operand);
    }
    inner
}

fn unwrap_while<'u>(expression: Cursor<'u>, is_wrapper: impl Fn(Cursor) -> bool) -> Cursor<'u> {
    let mut inner = expression;
    while is_wrapper(inner) {
        match inner.children()[..] {
            [only] if only.is_expression() => inner = only,
            _ => break,
        }
    }
    inner
}

fn is_cast(expression: Cursor) -> bool {
    let named = CXCursor_CXXStaticCastExpr..=CXCursor_CXXFunctionalCastExpr;
    expression.is(CXCursor_CStyleCastExpr) || named.contains(&expression.kind())
}
