//! Adds a class's data members to its draft, and drafts the anonymous members that they form.

use super::fault::{Fault, Result};
use super::flat::FlatMember;
use super::reader::text;
use super::regroup::{Node, Place, regroup};
use super::types::Types;
use crate::model::{
    Access, Definition, Draft, Field, Language, Link, Member, Naming, Record, RecordKind, Type,
    TypeExpr, TypeName,
};

/// Returns the drafts of the anonymous structs and unions, each after those inside it.
pub fn add(types: &Types, draft: &mut Draft, members: &[FlatMember]) -> Result<Vec<Draft>> {
    let mut places: Vec<Place> = members.iter().map(FlatMember::place).collect();
    let nodes = match draft.record.language() {
        Language::Rust => (0..members.len()).map(Node::Member).collect(),
        _ => regroup(&mut places, draft.record.kind == RecordKind::Union),
    };
    let mut builder = Builder { types, members, places, groups: Vec::new() };
    builder.add(draft, &nodes, 0)?;
    Ok(builder.groups)
}

struct Builder<'a> {
    types: &'a Types<'a>,
    members: &'a [FlatMember<'a>],
    /// Parallel to `members`.
    places: Vec<Place>,
    groups: Vec<Draft>,
}

impl Builder<'_> {
    /// `origin` is the bit at which `draft` starts in the class.
    fn add(&mut self, draft: &mut Draft, nodes: &[Node], origin: u64) -> Result<()> {
        draft.record.reserve_members(nodes.len());
        for node in nodes {
            let first = first_member(node);
            let (flat, place) = (self.members[first], self.places[first]);
            let ((mut member, field), start) = match node {
                Node::Member(_) => (self.member(draft, &flat)?, place.start),
                Node::Struct(inner) => {
                    (self.group(draft, RecordKind::Struct, inner, place.unit)?, place.unit)
                }
                Node::Union(inner) => {
                    (self.group(draft, RecordKind::Union, inner, place.unit)?, place.unit)
                }
            };
            if !draft.record.observed.is_regrouped {
                member.access = flat.access;
            }
            let offset = start.checked_sub(origin).ok_or(Fault::OutOfRange(start / 8))?;
            draft.record.push_member(member, field, offset);
        }
        Ok(())
    }

    fn member(&self, draft: &mut Draft, flat: &FlatMember) -> Result<(Member, Field)> {
        let (types, mut ty) = (self.types, flat.reduced.ty);
        if let Some(class) = flat.reduced.class {
            ty.element = draft.refer_to(types.link(class)?);
        }
        let member = Member::new(text(flat.name), types.type_expr(flat.index)?, Access::Public);
        let bit_width = flat.reduced.bits.map(|bits| bits.width.into());
        Ok((member, Field { bit_width, ..Field::new(0, ty) }))
    }

    /// Drafts an anonymous struct or union that starts at the bit `start` of the class.
    fn group(
        &mut self,
        owner: &mut Draft,
        kind: RecordKind,
        nodes: &[Node],
        start: u64,
    ) -> Result<(Member, Field)> {
        let size = self.reach(nodes).saturating_sub(start) / 8;
        let dialect = owner.record.declaration.dialect;
        let mut record = Record::new(kind.placeholder().to_owned(), kind, dialect, size);
        record.naming = Naming::Unnamed;
        record.source.clone_from(&owner.record.source);
        record.observed.is_regrouped = true;
        let mut group = Draft::new(owner.key, record);
        self.add(&mut group, nodes, start)?;
        // Type indices have 32 bits, which leaves the rest of a key free.
        group.key |= (self.groups.len() as u64 + 1) << 32;
        let ty = Type::of(owner.refer_to(Link::Defined(group.key)));
        let name = TypeName::new(kind.placeholder(), Some(kind), Definition::Key(group.key));
        self.groups.push(group);
        let member = Member::new(String::new(), TypeExpr::Named(name), Access::Public);
        Ok((member, Field::new(0, ty)))
    }

    /// The bit at which the last of these members ends.
    fn reach(&self, nodes: &[Node]) -> u64 {
        let end = |node: &Node| match node {
            Node::Member(member) => self.places[*member].unit_end,
            Node::Struct(inner) | Node::Union(inner) => self.reach(inner),
        };
        nodes.iter().map(end).max().unwrap_or(0)
    }
}

fn first_member(node: &Node) -> usize {
    match node {
        Node::Member(member) => *member,
        Node::Struct(inner) | Node::Union(inner) => inner.first().map_or(0, first_member),
    }
}
