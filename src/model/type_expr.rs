//! A type as the source writes it: a small tree with names at its leaves.
//!
//! [`Type`](super::Type) keeps only what decides a layout. This tree keeps the rest: what a pointer
//! leads to, the qualifiers, the typedefs and each array's length. `spelling` prints it.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Link, NamedType, RecordId, RecordKind, TypeId};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum TypeExpr {
    Void,
    /// The debug info does not describe the type, or the tree was cut short by its [`Budget`].
    Unknown,
    /// The `...` that ends a list of parameters.
    Ellipsis,
    Builtin(Builtin),
    /// A record or an enum.
    Named(TypeName),
    /// A typedef's name, and the type that it finally stands for. That type has no typedefs in it.
    /// Rust and Go give names to pointer and array types, and such a name counts as a typedef.
    Typedef(Box<(TypeName, TypeExpr)>),
    Qualified(Qualifier, Box<TypeExpr>),
    Pointer(PointerKind, Box<TypeExpr>),
    MemberPointer {
        class: Box<TypeExpr>,
        member: Box<TypeExpr>,
    },
    Array {
        kind: ArrayKind,
        /// None for a flexible array or a slice.
        length: Option<u64>,
        element: Box<TypeExpr>,
    },
    Function {
        result: Box<TypeExpr>,
        parameters: Box<[TypeExpr]>,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Builtin {
    pub name: Arc<str>,
    pub kind: BuiltinKind,
    /// Bytes.
    pub size: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum BuiltinKind {
    Bool,
    Signed,
    Unsigned,
    /// A float, a complex number or `nullptr_t`.
    Other,
}

/// The name of a record, an enum or a typedef, and where its definition is.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TypeName {
    /// Qualified, and without a keyword. In a tree without typedefs, which reports do not print, a
    /// type that has a definition may have only its identifier: the names of templates are long.
    pub text: Arc<str>,
    /// None for a typedef.
    pub kind: Option<RecordKind>,
    /// C writes the keyword before the name.
    pub is_tag: bool,
    pub definition: Definition,
}

/// Two names are equal if they are written alike, wherever their definitions are.
impl PartialEq for TypeName {
    fn eq(&self, other: &Self) -> bool {
        (&self.text, self.kind, self.is_tag) == (&other.text, other.kind, other.is_tag)
    }
}

/// A reader gives one of the first three. `link` turns each into `Id` or `Missing`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Definition {
    /// The key of a draft, an enum or a typedef in the same batch.
    Key(u64),
    /// The type is only declared here, and must be looked for by its name.
    Declared,
    Missing,
    Id(TypeId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Qualifier {
    Const,
    Volatile,
    Restrict,
    Atomic,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum PointerKind {
    Plain,
    Reference,
    RvalueReference,
    /// Rust's `Box`, which owns what it points to.
    Owning,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ArrayKind {
    C,
    Rust,
    /// A SIMD vector, whose length counts its lanes.
    Vector,
}

impl TypeName {
    pub fn new(text: &str, kind: Option<RecordKind>, definition: Definition) -> Self {
        Self { text: text.into(), kind, is_tag: false, definition }
    }

    pub fn id(&self) -> Option<TypeId> {
        if let Definition::Id(id) = self.definition { Some(id) } else { None }
    }

    pub fn key(&self) -> Option<u64> {
        if let Definition::Key(key) = self.definition { Some(key) } else { None }
    }
}

impl From<&Link> for Definition {
    fn from(link: &Link) -> Self {
        link.key().map_or(Self::Declared, Self::Key)
    }
}

impl TypeExpr {
    pub fn builtin(name: &str, kind: BuiltinKind, size: u32) -> Self {
        Self::Builtin(Builtin { name: name.into(), kind, size })
    }

    pub fn typedef(name: TypeName, meaning: Self) -> Self {
        Self::Typedef(Box::new((name, meaning)))
    }

    pub fn qualified(self, qualifier: Qualifier) -> Self {
        Self::Qualified(qualifier, Box::new(self))
    }

    pub fn pointer(self, kind: PointerKind) -> Self {
        Self::Pointer(kind, Box::new(self))
    }

    pub fn array(self, kind: ArrayKind, length: Option<u64>) -> Self {
        Self::Array { kind, length, element: Box::new(self) }
    }

    /// This type, and then each type under it, for as long as one is built from just one other: a
    /// typedef, a qualifier, an array, or a pointer to an object or a function.
    pub fn layers(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |layer| match layer {
            Self::Typedef(typedef) => Some(&typedef.1),
            Self::Qualified(_, inner) | Self::Pointer(_, inner) => Some(&**inner),
            Self::Array { kind, element, .. } => (*kind != ArrayKind::Vector).then_some(&**element),
            _ => None,
        })
    }

    /// The layers that describe the value itself, and not what it points to.
    fn own_layers(&self) -> impl Iterator<Item = &Self> {
        self.layers().take_while(|layer| !matches!(layer, Self::Pointer(..)))
    }

    /// Whether the type, or its array's element, has the qualifier under any typedefs.
    pub fn has(&self, wanted: Qualifier) -> bool {
        self.own_layers().any(|layer| matches!(layer, Self::Qualified(own, _) if *own == wanted))
    }

    /// Whether the type, or its array's element, is `bool` under any typedefs.
    pub fn is_bool(&self) -> bool {
        let innermost = self.own_layers().last();
        matches!(innermost, Some(Self::Builtin(Builtin { kind: BuiltinKind::Bool, .. })))
    }

    /// The lengths of an array and of the arrays in it, outermost first. A missing length is zero.
    pub fn dimensions(&self) -> Vec<u64> {
        let length = |layer: &Self| match *layer {
            Self::Array { kind, length, .. } if kind != ArrayKind::Vector => length.or(Some(0)),
            _ => None,
        };
        self.own_layers().filter_map(length).collect()
    }

    /// The record or enum under all the layers, and the number of pointers on the way to it.
    pub fn innermost(&self) -> Option<(&TypeName, u8)> {
        let mut pointers = 0u8;
        self.layers().find_map(|layer| {
            pointers = pointers.saturating_add(matches!(layer, Self::Pointer(..)).into());
            if let Self::Named(name) = layer { Some((name, pointers)) } else { None }
        })
    }

    pub fn innermost_mut(&mut self) -> Option<&mut TypeName> {
        match self {
            Self::Named(name) => Some(name),
            Self::Typedef(typedef) => typedef.1.innermost_mut(),
            Self::Qualified(_, inner) | Self::Pointer(_, inner) => inner.innermost_mut(),
            Self::Array { element, .. } => element.innermost_mut(),
            _ => None,
        }
    }

    /// [`Self::innermost`], once the program is linked. None if the type is only declared.
    pub fn named(&self) -> Option<NamedType> {
        let (name, pointers) = self.innermost()?;
        Some(NamedType { target: name.id()?, pointers })
    }

    /// The name that this node itself has, if it is a record, an enum or a typedef.
    pub fn name(&self) -> Option<&TypeName> {
        match self {
            Self::Named(name) => Some(name),
            Self::Typedef(typedef) => Some(&typedef.0),
            _ => None,
        }
    }

    /// The outermost typedef among the layers, if it was read.
    pub fn first_typedef(&self) -> Option<NamedType> {
        let mut pointers = 0u8;
        self.layers().find_map(|layer| {
            pointers = pointers.saturating_add(matches!(layer, Self::Pointer(..)).into());
            let Self::Typedef(typedef) = layer else { return None };
            Some(NamedType { target: typedef.0.id()?, pointers })
        })
    }

    /// The records and enums that it names, in a function's signature too.
    pub fn names(&self) -> impl Iterator<Item = &TypeName> {
        let (mut next, mut waiting) = (Some(self), Vec::new());
        std::iter::from_fn(move || {
            loop {
                match next.take().or_else(|| waiting.pop())?.layers().last()? {
                    Self::Named(name) => return Some(name),
                    Self::MemberPointer { class, member } => waiting.extend([&**member, class]),
                    Self::Function { result, parameters } => {
                        waiting.extend(parameters.iter().rev().chain([&**result]));
                    }
                    _ => {}
                }
            }
        })
    }

    /// The records among [`Self::names`] that have a definition, once the program is linked.
    pub fn records(&self) -> impl Iterator<Item = RecordId> {
        self.names().filter_map(|name| match name.id()? {
            TypeId::Record(id) => Some(id),
            _ => None,
        })
    }

    /// Calls `visit` with each node, before the nodes under it. `visit` is also told whether C needs
    /// the node's type to be complete, as it does for a value and for an array's element.
    pub fn visit_mut(&mut self, is_complete: bool, visit: &mut impl FnMut(&mut Self, bool)) {
        visit(self, is_complete);
        match self {
            Self::Typedef(typedef) => typedef.1.visit_mut(is_complete, visit),
            Self::Qualified(_, inner) => inner.visit_mut(is_complete, visit),
            Self::Pointer(_, pointee) => pointee.visit_mut(false, visit),
            Self::Array { element, .. } => element.visit_mut(true, visit),
            Self::MemberPointer { class, member } => {
                member.visit_mut(false, visit);
                class.visit_mut(false, visit);
            }
            Self::Function { result, parameters } => {
                parameters.iter_mut().for_each(|parameter| parameter.visit_mut(false, visit));
                result.visit_mut(false, visit);
            }
            Self::Void | Self::Unknown | Self::Ellipsis | Self::Builtin(_) | Self::Named(_) => {}
        }
    }

    /// [`Self::visit_mut`] for the names alone.
    pub fn for_each_name(&mut self, mut visit: impl FnMut(&mut TypeName, bool)) {
        self.visit_mut(true, &mut |node, is_complete| match node {
            Self::Named(name) => visit(name, is_complete),
            Self::Typedef(typedef) => visit(&mut typedef.0, is_complete),
            _ => {}
        });
    }
}

/// Bounds the tree that a reader builds for one type. Function types that name one another can
/// expand exponentially, and Go lets a pointer type point to itself.
#[derive(Default)]
pub struct Budget {
    written_nodes: usize,
    nodes_under_typedefs: usize,
    /// The reader is describing what a typedef stands for, and so skips further typedefs.
    pub skips_typedefs: bool,
}

impl Budget {
    const NODES: usize = 1024;
    /// The most parameters that are kept for one function type. C asks compilers to allow 127.
    pub const PARAMETERS: usize = 127;

    pub fn without_typedefs() -> Self {
        Self { skips_typedefs: true, ..Self::default() }
    }

    /// Counts one node, and returns false if there is no room for it. The nodes under typedefs are
    /// counted apart, so that they never use up the room of a node that is printed.
    pub fn take_node(&mut self) -> bool {
        let (used, most) = match self.skips_typedefs {
            true => (&mut self.nodes_under_typedefs, Self::NODES / 4),
            false => (&mut self.written_nodes, Self::NODES),
        };
        *used += 1;
        *used <= most
    }

    /// The node for a typedef. `meaning` builds what it stands for.
    pub fn typedef<E>(
        &mut self,
        name: TypeName,
        meaning: impl FnOnce(&mut Self) -> Result<TypeExpr, E>,
    ) -> Result<TypeExpr, E> {
        let skipped_before = std::mem::replace(&mut self.skips_typedefs, true);
        let meaning = meaning(self)?;
        self.skips_typedefs = skipped_before;
        Ok(if skipped_before { meaning } else { TypeExpr::typedef(name, meaning) })
    }
}
