//! Finds the types, members, variables and enumerators that hints name.

use std::cell::OnceCell;

use itertools::Itertools;

use crate::heap::graph::{NodeId, NodeKind, Slot, SlotKind, TypeGraph};
use crate::heap::runtime::{Lifetime, Root, Runtime};
use crate::heap::site::Site;
use crate::model::runtime::Storage;
use crate::model::{Program, names};

pub struct Names<'a> {
    program: &'a Program,
    pub types: &'a TypeGraph,
    roots: &'a [Root],
    /// By type: the members and variables that hold it or lead to it.
    users: OnceCell<Vec<u32>>,
}

/// A member that a path leads to.
pub struct Member<'a> {
    pub site: Site,
    pub slot: &'a Slot,
    /// From where the path starts.
    pub offset: u64,
    /// The path leads through an array, so `offset` is right only for its first element.
    pub is_in_array: bool,
}

impl<'a> Names<'a> {
    pub fn new(program: &'a Program, runtime: &'a Runtime) -> Self {
        Self { program, types: &runtime.types, roots: &runtime.roots, users: OnceCell::new() }
    }

    pub fn member(&self, holder: NodeId, path: &str) -> Result<Member<'a>, String> {
        let (name, rest) = path.split_once('.').unzip();
        let name = name.unwrap_or(path);
        let found =
            self.direct_member(holder, name).ok_or(format!("there is no member `{name}`"))?;
        let Some(rest) = rest else { return Ok(found) };
        let element = self.types.element(found.slot.ty);
        let inner = self.member(element, rest)?;
        let is_in_array = inner.is_in_array || element != found.slot.ty;
        Ok(Member { offset: found.offset.wrapping_add(inner.offset), is_in_array, ..inner })
    }

    /// As the language finds it: in the record, in its bases, or in its anonymous members.
    pub fn direct_member(&self, holder: NodeId, name: &str) -> Option<Member<'a>> {
        self.types.slots(holder).iter().zip(0..).find_map(|(slot, position)| {
            if slot.name == name {
                let site = Site::Member(holder, position);
                return Some(Member { site, slot, offset: slot.offset, is_in_array: false });
            } else if !slot.name.is_empty() && slot.kind != SlotKind::Base {
                return None;
            }
            let inner = self.direct_member(slot.ty, name)?;
            Some(Member { offset: slot.offset.wrapping_add(inner.offset), ..inner })
        })
    }

    pub fn variables(&self, name: &str) -> impl Iterator<Item = (Site, &'a Root)> {
        let named = self
            .roots
            .iter()
            .zip(0..)
            .filter(move |(root, _)| root.name == names::unqualified(name));
        named.map(|(root, position)| (Site::Variable(position), root))
    }

    /// The address and the type of a global variable.
    pub fn global(&self, name: &str) -> Option<(u64, NodeId)> {
        self.variables(name).find_map(|(_, root)| match (root.lifetime, &root.storage) {
            (Lifetime::Static, &Storage::At(address)) => Some((address, root.ty)),
            _ => None,
        })
    }

    /// The enum `own` is searched first, since an enumerator's name need not be unique.
    pub fn enumerator(&self, name: &str, own: Option<NodeId>) -> Option<u64> {
        let own = own.and_then(|ty| match self.types[ty].kind {
            NodeKind::Enum { id, .. } => Some(self.program.enumeration(id)),
            _ => None,
        });
        let mut all = own.into_iter().chain(&self.program.enums).flat_map(|one| &one.enumerators);
        Some(all.find(|one| one.name == name)?.value as u64)
    }

    /// Every type of this name, even one that is only declared. The one that is used most comes
    /// first, since a bundled library may have a type of the same name.
    pub fn types_named(&self, name: &str) -> Vec<NodeId> {
        let name = name.trim().trim_start_matches("struct ").trim_start_matches("union ");
        let (types, program) = (self.types, self.program);
        let aliases = program.ids().flat_map(|id| {
            program[id].aliases.iter().map(move |alias| (alias, NodeId::of_record(id)))
        });
        let all = types.ids().map(|id| (&types[id].name, id)).chain(aliases);
        let named = all.filter(|(full, _)| {
            full.ends_with(name) && names::suffixes(full).any(|suffix| suffix == name)
        });
        let named = named.map(|(_, id)| id).filter(|_| !name.is_empty());
        named
            .sorted_by_key(|&id| (std::cmp::Reverse(self.users()[id.index()]), id))
            .dedup()
            .collect()
    }

    fn users(&self) -> &[u32] {
        self.users.get_or_init(|| {
            let (types, mut users) = (self.types, vec![0; self.types.nodes.len()]);
            let members = types.ids().flat_map(|id| types.slots(id)).map(|slot| slot.ty);
            for ty in members.chain(self.roots.iter().map(|root| root.ty)) {
                users[types.innermost(ty).index()] += 1;
            }
            users
        })
    }

    /// A type that the debug info defines. `T *` is a pointer to one, if the program has that type.
    pub fn named_type(&self, name: &str) -> Result<NodeId, String> {
        let found = match name.trim_end().strip_suffix('*') {
            Some(pointee) => {
                let pointees = if pointee.contains('*') {
                    vec![self.named_type(pointee)?]
                } else {
                    self.types_named(pointee)
                };
                let pointer_to =
                    |pointee| self.types.ids().find(|&id| self.types.pointee(id) == Some(pointee));
                pointees.into_iter().find_map(pointer_to)
            }
            None => self.types_named(name).into_iter().find(|&id| self.types.size(id) > 0),
        };
        found.ok_or_else(|| format!("the debug info defines no type named `{name}`"))
    }

    /// The definition of a type that is only declared, or else the type itself.
    pub fn defined(&self, ty: NodeId) -> NodeId {
        let is_declared = matches!(self.types[ty].kind, NodeKind::Declared);
        is_declared.then(|| self.named_type(&self.types[ty].name).ok()).flatten().unwrap_or(ty)
    }
}
