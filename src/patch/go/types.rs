//! Go's types, as far as they tell which structs a value leads to.

use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use crate::patch::text::{Node, NodeKey};

/// A position in [`Types`].
pub type DefinitionId = usize;
/// A struct, and the position of one of its fields.
pub type FieldId = (DefinitionId, usize);

/// Named types are followed this far to their underlying type. Only invalid code has a longer chain.
const MOST_DEPTH: usize = 64;
pub const BASIC_TYPES: [&str; 17] = [
    "bool",
    "string",
    "int",
    "int8",
    "int16",
    "int32",
    "int64",
    "uint",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
    "uintptr",
    "float32",
    "float64",
    "complex64",
    "complex128",
];

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Ty<'a> {
    /// A predeclared type. An untyped constant and `nil` have no name.
    Basic(&'a str),
    Named(DefinitionId),
    Struct(DefinitionId),
    /// None for `any`, `error` and others that name no type of the sources.
    Interface(Option<DefinitionId>),
    Pointer(Rc<Self>),
    Array(Rc<Self>),
    Slice(Rc<Self>),
    Channel(Rc<Self>),
    Map(Rc<Self>, Rc<Self>),
    Function(Rc<Signature<'a>>),
    /// The results of a call.
    Tuple(Rc<[Self]>),
    /// A type that is not known. Such a value can lead only to structs that already have an exit,
    /// because every step from a known type to an opaque one is noted as an exit.
    Opaque(Origin),
}

/// Where an opaque type or function comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
    /// The standard library, apart from the next two.
    Standard,
    Atomic,
    /// The package `unsafe`, cgo, or a function without a body.
    Unsafe,
    Module,
    /// A type parameter, or an instance of a generic type that was not read.
    Parameter,
    Unknown,
}

#[derive(Debug, Default, PartialEq, Eq, Hash)]
pub struct Signature<'a> {
    /// The last one of a variadic function is a slice.
    pub parameters: Vec<Ty<'a>>,
    pub results: Vec<Ty<'a>>,
    pub is_variadic: bool,
}

impl<'a> Ty<'a> {
    pub const UNTYPED: Self = Self::Basic("");
    pub const UNKNOWN: Self = Self::Opaque(Origin::Unknown);
    pub const HOST_LAYOUT: Self = Self::Basic("structs.HostLayout");

    pub fn pointer(self) -> Self {
        match self {
            Self::Opaque(_) => self,
            _ => Self::Pointer(self.into()),
        }
    }

    /// The types that it is built from, down to the next named type, struct or interface.
    pub fn parts(&self) -> Vec<&Self> {
        match self {
            Self::Pointer(inner)
            | Self::Array(inner)
            | Self::Slice(inner)
            | Self::Channel(inner) => vec![inner],
            Self::Map(key, value) => vec![key, value],
            Self::Function(signature) => {
                signature.parameters.iter().chain(&signature.results).collect()
            }
            Self::Tuple(all) => all.iter().collect(),
            _ => Vec::new(),
        }
    }

    pub fn definition(&self) -> Option<DefinitionId> {
        match *self {
            Self::Named(id) | Self::Struct(id) | Self::Interface(Some(id)) => Some(id),
            _ => None,
        }
    }

    /// The first named type, struct or interface in it.
    pub fn first_definition(&self) -> Option<DefinitionId> {
        self.definition().or_else(|| self.parts().into_iter().find_map(Self::first_definition))
    }
}

/// A named type, or the literal of a struct or an interface.
pub struct Definition<'a> {
    /// A `type_spec`, a `struct_type` or an `interface_type`.
    pub node: Node<'a>,
    /// For a named type: the type after its name.
    pub defined_as: Option<Ty<'a>>,
    /// A struct's fields, or the types that an interface embeds.
    pub fields: Vec<Field<'a>>,
    pub methods: Vec<Method<'a>>,
}

pub struct Field<'a> {
    pub name: &'a str,
    pub ty: Ty<'a>,
    pub is_embedded: bool,
}

pub struct Method<'a> {
    pub name: &'a str,
    pub ty: Ty<'a>,
    pub takes_pointer: bool,
}

/// What a selector finds.
#[derive(Default)]
pub struct Selection<'a> {
    /// One for a field. Build tags can give a method several, and none means that nothing was found.
    pub types: Vec<Ty<'a>>,
    /// The fields on the way, from the last pointer on. A selected field is the last of them.
    pub fields: Vec<FieldId>,
    pub crosses_pointer: bool,
    pub takes_pointer: bool,
    /// An embedded type that was not read comes first, and may be what has the name.
    pub opaque: Option<Origin>,
}

#[derive(Default)]
pub struct Types<'a> {
    pub all: Vec<Definition<'a>>,
    by_node: HashMap<NodeKey, DefinitionId>,
}

impl<'a> Types<'a> {
    pub fn declare(&mut self, node: Node<'a>) -> DefinitionId {
        self.by_node.insert(node.key(), self.all.len());
        self.all.push(Definition {
            node,
            defined_as: None,
            fields: Vec::new(),
            methods: Vec::new(),
        });
        self.all.len() - 1
    }

    pub fn declared_at(&self, node: Node) -> Option<DefinitionId> {
        self.by_node.get(&node.key()).copied()
    }

    pub fn type_specs(&self) -> impl Iterator<Item = Node<'a>> {
        self.all.iter().map(|definition| definition.node).filter(|node| node.is("type_spec"))
    }

    pub fn structs(&self) -> impl Iterator<Item = (DefinitionId, &Definition<'a>)> {
        self.all.iter().enumerate().filter(|(_, definition)| definition.node.is("struct_type"))
    }

    pub fn field(&self, (owner, position): FieldId) -> &Field<'a> {
        &self.all[owner].fields[position]
    }

    pub fn underlying(&self, ty: &Ty<'a>) -> Ty<'a> {
        let mut ty = ty;
        for _ in 0..MOST_DEPTH {
            let &Ty::Named(id) = ty else { return ty.clone() };
            let Some(next) = &self.all[id].defined_as else { break };
            ty = next;
        }
        Ty::UNKNOWN
    }

    /// The underlying type of what `ty` points to, or of `ty` itself if it is no pointer.
    pub fn behind_pointer(&self, ty: &Ty<'a>) -> Ty<'a> {
        match self.underlying(ty) {
            Ty::Pointer(target) => self.underlying(&target),
            other => other,
        }
    }

    /// The underlying type, with any array dimensions taken off.
    pub fn element(&self, ty: &Ty<'a>) -> Ty<'a> {
        let inner = |ty: &Ty<'a>| match ty {
            Ty::Array(element) => Some(self.underlying(element)),
            _ => None,
        };
        let all = std::iter::successors(Some(self.underlying(ty)), inner);
        all.take(MOST_DEPTH).last().unwrap_or(Ty::UNKNOWN)
    }

    /// Finds a field or a method by Go's rule: the one that is embedded least deeply.
    pub fn select(&self, ty: &Ty<'a>, name: &str) -> Selection<'a> {
        let (mut level, mut seen) = (vec![(ty.clone(), Vec::new(), false)], HashSet::default());
        let mut opaque = None;
        while !level.is_empty() {
            let mut deeper = Vec::new();
            let opaque_above = opaque.clone();
            for (mut ty, mut fields, mut crosses_pointer) in level {
                let mut owners = Vec::from_iter(ty.definition());
                if let Ty::Pointer(target) = self.underlying(&ty) {
                    (ty, fields, crosses_pointer) = ((*target).clone(), Vec::new(), true);
                    owners.extend(ty.definition());
                }
                let underlying = self.underlying(&ty);
                owners.extend(underlying.definition());
                if let Ty::Opaque(origin) = underlying {
                    opaque = opaque.or(Some((origin, fields.clone(), crosses_pointer)));
                }
                let found = |types, fields, takes_pointer| {
                    let opaque = opaque_origin(&opaque_above, name);
                    Selection { types, fields, crosses_pointer, takes_pointer, opaque }
                };
                for owner in owners.into_iter().filter(|&owner| seen.insert(owner)) {
                    let definition = &self.all[owner];
                    let methods = definition.methods.iter().filter(|method| method.name == name);
                    if let Some(first) = methods.clone().next() {
                        let types = methods.map(|method| method.ty.clone()).collect();
                        return found(types, fields, first.takes_pointer);
                    }
                    for (position, field) in definition.fields.iter().enumerate() {
                        let path = || [&fields[..], &[(owner, position)]].concat();
                        if field.name == name {
                            return found(vec![field.ty.clone()], path(), false);
                        } else if field.is_embedded {
                            deeper.push((field.ty.clone(), path(), crosses_pointer));
                        }
                    }
                }
            }
            level = deeper;
        }
        let Some((origin, fields, crosses_pointer)) = opaque else { return Selection::default() };
        let takes_pointer = origin == Origin::Module;
        Selection {
            types: Vec::new(),
            fields,
            crosses_pointer,
            takes_pointer,
            opaque: Some(origin),
        }
    }
}

/// Another package's type cannot supply a name that is not exported.
fn opaque_origin(embedded: &Option<(Origin, Vec<FieldId>, bool)>, name: &str) -> Option<Origin> {
    embedded.as_ref().filter(|_| is_exported(name)).map(|(origin, ..)| *origin)
}

pub fn is_exported(name: &str) -> bool {
    name.starts_with(char::is_uppercase)
}
