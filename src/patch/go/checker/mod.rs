//! Gives each expression its type, and notes where a value leaves the types that the sources declare.
//!
//! The checker takes the program to be valid, and rejects nothing. Wherever it cannot tell a type, it
//! notes an exit for the values involved and goes on with an opaque type, so a gap in it can only
//! make a struct unproven. This file has the names and their scopes.

mod calls;
mod declarations;
mod expressions;
mod statements;

use foldhash::HashMap;

use super::facts::{Exit, Exposure, Facts};
use super::packages::{Import, PackageId, Packages};
use super::types::{BASIC_TYPES, FieldId, Origin, Ty, Types};
use crate::patch::text::{Node, NodeKey, Place};

/// Code that nests deeper is not analysed, so that the stack cannot overflow.
const MOST_DEPTH: usize = 150;
const BUILT_INS: [&str; 18] = [
    "append", "cap", "clear", "close", "complex", "copy", "delete", "imag", "len", "make", "max",
    "min", "new", "panic", "print", "println", "real", "recover",
];

/// What a name or an expression stands for. The grammar cannot always tell a type from a value.
#[derive(Clone)]
enum Entity<'a> {
    Type(Ty<'a>),
    Value(Value<'a>),
    Package(Import<'a>),
    BuiltIn(&'a str),
    /// A type or a value of a package that is not under the root.
    Foreign {
        path: &'a str,
        name: &'a str,
        origin: Origin,
    },
}

#[derive(Clone)]
struct Value<'a> {
    ty: Ty<'a>,
    /// The fields that it lies in, outermost first. For an address, the fields that it points into.
    fields: Vec<FieldId>,
    is_address: bool,
}

impl<'a> From<Ty<'a>> for Value<'a> {
    fn from(ty: Ty<'a>) -> Self {
        Self { ty, fields: Vec::new(), is_address: false }
    }
}

impl<'a> Entity<'a> {
    fn of_type(ty: Ty<'a>) -> Self {
        Self::Value(ty.into())
    }

    fn into_value(self) -> Value<'a> {
        match self {
            Self::Value(value) => value,
            Self::Type(ty) => ty.into(),
            Self::Foreign { origin, .. } => Ty::Opaque(origin).into(),
            Self::Package(_) | Self::BuiltIn(_) => Ty::UNKNOWN.into(),
        }
    }
}

type Scope<'a> = HashMap<&'a str, Entity<'a>>;

pub struct Checker<'a> {
    packages: &'a Packages<'a>,
    types: Types<'a>,
    facts: Facts<'a>,
    /// For each package and name: the declarations, each with the name's position in it. Build tags
    /// can give a name several.
    globals: Vec<HashMap<&'a str, Vec<(Node<'a>, usize)>>>,
    /// What the names of a package-level declaration stand for. Empty while it is being checked.
    checked: HashMap<NodeKey, Vec<Entity<'a>>>,
    /// Of the function that is being checked, innermost last.
    scopes: Vec<Scope<'a>>,
    results: Vec<Ty<'a>>,
    /// The lengths of arrays, which wait until every type has its fields and methods. None after that.
    waiting_lengths: Option<Vec<Node<'a>>>,
    unanalysed: Vec<Node<'a>>,
    depth: usize,
}

impl<'a> Checker<'a> {
    pub fn new(packages: &'a Packages<'a>) -> Self {
        Self {
            packages,
            types: Types::default(),
            facts: Facts::default(),
            globals: packages.all.iter().map(|_| HashMap::default()).collect(),
            checked: HashMap::default(),
            scopes: Vec::new(),
            results: Vec::new(),
            waiting_lengths: Some(Vec::new()),
            unanalysed: Vec::new(),
            depth: 0,
        }
    }

    pub fn finish(mut self) -> (Types<'a>, Facts<'a>) {
        while let Some(node) = self.unanalysed.pop() {
            let imports = self.packages.imports_of(node.tree.file);
            let imported = imports.iter().filter_map(|(_, import)| import.package);
            let visible: Vec<PackageId> = imported.chain([self.packages.id_of(node)]).collect();
            for word in node.words() {
                self.facts.lost_selectors.entry(word).or_insert(node.place());
                for &package in &visible {
                    self.expose(package, word, Some(node.place()), Exposure::Methods, UNANALYSED);
                }
            }
        }
        (self.types, self.facts)
    }

    /// The names that a package declares, sorted.
    pub fn names_in(&self, package: PackageId) -> Vec<&'a str> {
        let mut names: Vec<&str> = self.globals[package].keys().copied().collect();
        names.sort_unstable();
        names
    }

    /// Notes an exit for a package-level name, if there is one: at `place`, or else at its declaration.
    pub fn expose(
        &mut self,
        package: PackageId,
        name: &str,
        place: Option<Place>,
        exposure: Exposure,
        predicate: &str,
    ) {
        for (declaration, position) in self.globals[package].get(name).cloned().unwrap_or_default()
        {
            let ty = self.declared_by(declaration, position).into_value().ty;
            self.note_exit(&ty, place.unwrap_or(declaration.place()), exposure, || {
                predicate.to_owned()
            });
        }
    }

    fn note_exit(
        &mut self,
        ty: &Ty<'a>,
        place: Place,
        exposure: Exposure,
        predicate: impl FnOnce() -> String,
    ) {
        if ty.first_definition().is_some() {
            self.facts.exits.push(Exit { ty: ty.clone(), place, predicate: predicate(), exposure });
        }
    }

    /// The checker cannot follow what is done with a value of this type.
    fn lose(&mut self, ty: &Ty<'a>, at: Node) -> Ty<'a> {
        self.note_exit(ty, at.place(), Exposure::Methods, || UNANALYSED.to_owned());
        Ty::UNKNOWN
    }

    /// Notes an exit for everything that `node` names.
    fn give_up(&mut self, node: Node<'a>) -> Entity<'a> {
        for local in node.words().filter_map(|word| self.local(word)).collect::<Vec<_>>() {
            self.lose(&local.into_value().ty, node);
        }
        self.unanalysed.push(node);
        Entity::of_type(Ty::UNKNOWN)
    }

    /// Checks `node` one level deeper.
    fn nested(
        &mut self,
        node: Node<'a>,
        check: impl FnOnce(&mut Self) -> Entity<'a>,
    ) -> Entity<'a> {
        if self.depth >= MOST_DEPTH {
            return self.give_up(node);
        }
        self.depth += 1;
        let entity = check(self);
        self.depth -= 1;
        entity
    }

    fn in_scope<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        self.scopes.push(Scope::default());
        let result = check(self);
        self.scopes.pop();
        result
    }

    fn bind(&mut self, name: &'a str, entity: Entity<'a>) {
        if let Some(scope) = self.scopes.last_mut().filter(|_| name != "_") {
            scope.insert(name, entity);
        }
    }

    fn local(&self, name: &str) -> Option<Entity<'a>> {
        self.scopes.iter().rev().find_map(|scope| scope.get(name)).cloned()
    }

    fn look_up(&mut self, identifier: Node<'a>) -> Entity<'a> {
        let (name, packages) = (identifier.text(), self.packages);
        if let Some(found) =
            self.local(name).or_else(|| self.global(packages.id_of(identifier), name))
        {
            return found;
        }
        let imports = packages.imports_of(identifier.tree.file);
        let known_as = |wanted| imports.iter().filter(move |(known_as, _)| *known_as == wanted);
        if let Some(&(_, import)) = known_as(name).next().filter(|_| name != "_") {
            return Entity::Package(import);
        }
        let dotted = known_as(".").map(|&(_, import)| import);
        if let Some(found) = dotted.clone().find_map(|import| self.global(import.package?, name)) {
            return found;
        }
        match name {
            "byte" => Entity::Type(Ty::Basic("uint8")),
            "rune" => Entity::Type(Ty::Basic("int32")),
            "any" | "error" | "comparable" => Entity::Type(Ty::Interface(None)),
            _ if BASIC_TYPES.contains(&name) => Entity::Type(Ty::Basic(name)),
            _ if BUILT_INS.contains(&name) => Entity::BuiltIn(name),
            _ => {
                // Of several foreign packages, the one that would matter most is taken to have the name.
                let weight = |import: &Import| match packages.origin(import.path) {
                    _ if (import.path, name) == ("structs", "HostLayout") => 4,
                    Origin::Unsafe => 3,
                    Origin::Atomic => 2,
                    Origin::Module => 1,
                    _ => 0,
                };
                match dotted.filter(|import| import.package.is_none()).max_by_key(weight) {
                    Some(import) => self.member_of(import, name),
                    None => Entity::of_type(Ty::Opaque(Origin::Module)),
                }
            }
        }
    }

    fn member_of(&mut self, Import { path, package }: Import<'a>, name: &'a str) -> Entity<'a> {
        match package {
            _ if (path, name) == ("structs", "HostLayout") => Entity::Type(Ty::HOST_LAYOUT),
            Some(package) => self.global(package, name).unwrap_or(Entity::of_type(Ty::UNKNOWN)),
            None => Entity::Foreign { path, name, origin: self.packages.origin(path) },
        }
    }

    fn global(&mut self, package: PackageId, name: &str) -> Option<Entity<'a>> {
        let declarations = self.globals[package].get(name)?.clone();
        let mut all: Vec<Entity> =
            declarations.iter().map(|&(node, position)| self.declared_by(node, position)).collect();
        let types: Vec<Ty> = all.iter().map(|entity| entity.clone().into_value().ty).collect();
        if types.iter().all(|ty| *ty == types[0]) {
            return all.pop();
        }
        Some(Entity::of_type(self.one_of(types, declarations[0].0)))
    }

    /// The type of a name that is declared once for each of several builds.
    fn one_of(&mut self, mut types: Vec<Ty<'a>>, at: Node) -> Ty<'a> {
        types.dedup();
        if let [only] = &types[..] {
            return only.clone();
        }
        for ty in &types {
            self.note_exit(ty, at.place(), Exposure::Methods, || {
                "is part of a declaration that differs from one build to another".to_owned()
            });
        }
        Ty::UNKNOWN
    }
}

const UNANALYSED: &str = "is used in code that could not be analysed";
