//! Turns a program into what a census starts from: the type graph, the roots and the vtables.

use std::ops::Range;

use foldhash::{HashMap, HashSet};

use super::containers;
use super::graph::{Composite, NodeId, NodeKind, Slot, SlotKind, TypeGraph, TypeNode};
use super::process::Memory;
use super::shapes::Field;
use super::site::Site;
use crate::model::runtime::{Place, Storage};
use crate::model::{
    ArrayKind, BuiltinKind, Element, EnumId, Language, Naming, PointerKind, Program, Record,
    RecordKind, TypeExpr, TypeId,
};

const POINTER_BYTES: u64 = 8;
const MAX_REMEMBERED_BYTES: u64 = 4096;

pub struct Runtime {
    pub types: TypeGraph,
    /// Globals and thread-locals come first, and then locals from the outermost frame inwards.
    pub roots: Vec<Root>,
    /// Sorted by address.
    pub vtables: Vec<Vtable>,
}

/// A variable that is in scope somewhere in the process.
pub struct Root {
    pub name: String,
    pub ty: NodeId,
    pub storage: Storage,
    pub lifetime: Lifetime,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lifetime {
    Static,
    /// It lives in a frame, where it may be uninitialised or moved from.
    Frame,
    /// It lived in a frame when another sample was taken, and this is its value from then.
    Remembered,
}

/// The addresses that an object's vtable pointer can hold, and the type that the object then has.
pub struct Vtable {
    pub addresses: Range<u64>,
    pub ty: NodeId,
}

impl Runtime {
    /// `other_moments` are the stacks that remembered locals lie in.
    pub fn new(program: &Program, other_moments: &[Memory]) -> Self {
        let mut builder = Builder::new(program);
        let (mut roots, mut vtables, mut seen) = (Vec::new(), Vec::new(), HashSet::default());
        for located in &program.located {
            let ty = builder.add(&located.ty);
            let (lifetime, frame, storage) = match located.place.clone() {
                // Each unit that uses an inline variable describes it.
                Place::Static(Storage::At(address)) if !seen.insert((address, ty)) => continue,
                Place::Static(storage) => (Lifetime::Static, 0, storage),
                Place::Local { frame, storage } => (Lifetime::Frame, frame, storage),
                Place::Remembered { moment, storage: Storage::At(address) } => {
                    let size =
                        Some(builder.graph.size(ty)).filter(|&size| size <= MAX_REMEMBERED_BYTES);
                    let bytes = size.and_then(|size| other_moments.get(moment)?.get(address, size));
                    let Some(bytes) = bytes else { continue };
                    (Lifetime::Remembered, moment, Storage::Assembled(bytes.to_vec()))
                }
                Place::Remembered { moment, storage } => (Lifetime::Remembered, moment, storage),
                Place::Vtable(addresses) => {
                    vtables.push(Vtable { addresses, ty });
                    continue;
                }
                Place::Method(_) => continue,
            };
            let name = located.name.clone();
            roots.push((frame, Root { name, ty, storage, lifetime }));
        }
        roots.sort_by_key(|(frame, root)| (root.lifetime, *frame));
        vtables.sort_by_key(|vtable| (vtable.addresses.start, vtable.ty));
        vtables.dedup_by_key(|vtable| (vtable.addresses.start, vtable.ty));
        let roots = roots.into_iter().map(|(_, root)| root).collect();
        Self { types: builder.graph, roots, vtables }
    }

    /// Makes a word, or each word of an array, a `void *`.
    pub fn make_pointers(&mut self, site: Site) {
        let types = &mut self.types;
        let old = match site {
            Site::Member(record, slot) => types.slots(record)[slot as usize].ty,
            Site::Variable(root) => self.roots[root as usize].ty,
        };
        let kind = NodeKind::Pointer { target: NodeId::VOID, owns: false };
        let mut new = types.add(TypeNode { name: String::new(), size: POINTER_BYTES, kind });
        if let NodeKind::Array { count, .. } = types[old].kind {
            new = types.add(TypeNode {
                kind: NodeKind::Array { element: new, count },
                ..types[old].clone()
            });
        }
        match site {
            Site::Member(record, slot) => {
                if let NodeKind::Record(record) = &mut types.nodes[record.index()].kind {
                    record.slots[slot as usize].ty = new;
                }
            }
            Site::Variable(root) => self.roots[root as usize].ty = new,
        }
    }
}

/// What makes two types that are not records the same type.
#[derive(PartialEq, Eq, Hash)]
enum Identity<'p> {
    Leaf { name: &'p str, size: u64 },
    Enum(EnumId),
    Pointer { target: NodeId, owns: bool },
    Array { element: NodeId, count: u64 },
}

struct Builder<'p> {
    program: &'p Program,
    graph: TypeGraph,
    known: HashMap<Identity<'p>, NodeId>,
}

impl<'p> Builder<'p> {
    fn new(program: &'p Program) -> Self {
        let void = TypeNode { name: "void".to_owned(), size: 0, kind: NodeKind::Void };
        let records = program.records.iter().map(|record| TypeNode {
            name: own_name(record).to_owned(),
            size: record.observed.size,
            kind: NodeKind::Declared,
        });
        let graph = TypeGraph { nodes: [void].into_iter().chain(records).collect() };
        let mut builder = Self { program, graph, known: HashMap::default() };
        for id in program.ids() {
            let kind = NodeKind::Record(Box::new(builder.composite(&program[id])));
            builder.graph.nodes[NodeId::of_record(id).index()].kind = kind;
        }
        builder
    }

    fn add(&mut self, ty: &'p TypeExpr) -> NodeId {
        match ty {
            TypeExpr::Void | TypeExpr::Unknown | TypeExpr::Ellipsis => NodeId::VOID,
            TypeExpr::Typedef(typedef) => self.add(&typedef.1),
            TypeExpr::Qualified(_, inner) => self.add(inner),
            TypeExpr::Function { .. } => self.leaf("function", 0, NodeKind::Function),
            TypeExpr::Builtin(builtin) => {
                let kind = match builtin.kind {
                    BuiltinKind::Bool => NodeKind::Bool,
                    BuiltinKind::Signed => NodeKind::Integer { is_signed: true },
                    BuiltinKind::Unsigned => NodeKind::Integer { is_signed: false },
                    BuiltinKind::Other => NodeKind::Plain,
                };
                self.leaf(&builtin.name, builtin.size.into(), kind)
            }
            TypeExpr::Named(name) => match name.id() {
                Some(TypeId::Record(id)) => NodeId::of_record(id),
                Some(TypeId::Enum(id)) => {
                    let own = self.program.enumeration(id);
                    let kind = NodeKind::Enum { is_signed: own.is_signed, id };
                    self.intern(Identity::Enum(id), &own.name, own.size.into(), kind)
                }
                _ => self.declared(&name.text),
            },
            TypeExpr::Pointer(kind, pointee) => {
                let (target, owns) = (self.add(pointee), *kind == PointerKind::Owning);
                self.pointer(target, owns)
            }
            TypeExpr::MemberPointer { member, .. } => {
                let member = self.add(member);
                let words =
                    if matches!(self.graph[member].kind, NodeKind::Function) { 2 } else { 1 };
                self.leaf("pointer to member", words * POINTER_BYTES, NodeKind::Plain)
            }
            // The slice that ends an unsized Rust struct is read through a wide pointer, which
            // needs the type of one element.
            TypeExpr::Array { kind: ArrayKind::Rust, length: None, element } => self.add(element),
            TypeExpr::Array { length, element, .. } => {
                let (mut element, mut count) = (self.add(element), length.unwrap_or(0));
                if let NodeKind::Array { element: inner, count: each } = self.graph[element].kind {
                    (element, count) = (inner, count.saturating_mul(each));
                }
                let size = self.graph[element].size.saturating_mul(count);
                let kind = NodeKind::Array { element, count };
                self.intern(Identity::Array { element, count }, "", size, kind)
            }
        }
    }

    fn intern(&mut self, identity: Identity<'p>, name: &str, size: u64, kind: NodeKind) -> NodeId {
        let add = || self.graph.add(TypeNode { name: name.to_owned(), size, kind });
        *self.known.entry(identity).or_insert_with(add)
    }

    fn leaf(&mut self, name: &'p str, size: u64, kind: NodeKind) -> NodeId {
        self.intern(Identity::Leaf { name, size }, name, size, kind)
    }

    fn declared(&mut self, name: &'p str) -> NodeId {
        self.leaf(name, containers::declared_size(name), NodeKind::Declared)
    }

    fn pointer(&mut self, target: NodeId, owns: bool) -> NodeId {
        let kind = NodeKind::Pointer { target, owns };
        self.intern(Identity::Pointer { target, owns }, "", POINTER_BYTES, kind)
    }

    fn composite(&mut self, record: &'p Record) -> Composite {
        let (declaration, observed) = (&record.declaration, &record.observed);
        let mut slots = Vec::with_capacity(record.bases.len() + record.members.len());
        for (position, base) in record.bases.iter().enumerate() {
            let ty = match declaration.bases[position].class {
                Element::Record(class) => NodeId::of_record(class),
                _ => self.declared(&base.declared_name),
            };
            let (offset, kind) = match observed.base_bytes[position] {
                Some(offset) => (offset, SlotKind::Base),
                None => (0, SlotKind::VirtualBase { offset_slot: base.offset_slot.unwrap_or(0) }),
            };
            slots.push(Slot { name: String::new(), ty, offset, kind });
        }
        if let Some(offset) = observed.vptr {
            let ty = self.pointer(NodeId::VOID, false);
            slots.push(Slot { name: "_vptr".to_owned(), ty, offset, kind: SlotKind::Vptr });
        }
        for (position, member) in record.members.iter().enumerate() {
            let bit = observed.member_bits[position];
            let kind = match (&record.variants, declaration.fields[position].bit_width) {
                (Some(variants), _) => {
                    SlotKind::Variant { discriminant: variants.cases[position].discriminant }
                }
                (None, Some(width)) => {
                    SlotKind::BitField { shift: (bit % 8) as u8, width: width.min(64) as u8 }
                }
                (None, None) => SlotKind::Member,
            };
            let (name, ty) = (member.name.clone(), self.add(&member.ty));
            slots.push(Slot { name, ty, offset: bit / 8, kind });
        }
        let tag = record.variants.as_ref().and_then(|variants| variants.tag);
        Composite {
            language: record.language(),
            is_union: record.kind == RecordKind::Union,
            is_built_in: record.language() == Language::Go && is_built_into_go(record),
            align: observed.align.or(declaration.align).map(u64::from),
            slots,
            arguments: record.type_arguments.iter().map(|argument| self.add(argument)).collect(),
            tag: tag.map(|(offset, size)| Field::new(offset, size)),
        }
    }
}

/// A slice or a string may have a name of the program's, and is known by its members.
fn is_built_into_go(record: &Record) -> bool {
    let members: Vec<&str> = record.members.iter().map(|member| &member.name[..]).collect();
    record.naming == Naming::Generated
        || matches!(
            members[..],
            ["array", "len", "cap"] | ["str", "len"] | ["_type" | "tab", "data"]
        )
        || record.name.starts_with("sync/atomic.Pointer[")
}

/// Empty for a C or C++ record whose name padscan made up, such as `Packet::(type of header)`.
fn own_name(record: &Record) -> &str {
    let is_made_up = record.naming != Naming::Named
        && record.language() != Language::Rust
        && record.name.ends_with(')');
    if is_made_up { "" } else { &record.name }
}
