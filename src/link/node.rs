//! The records of all batches in one list, before they have their ids.

use crate::model::{Definition, Element, Extent, Record, RecordId, Specials, TypeId};

/// A reference to a record that is held by value.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Edge {
    To(u32),
    Declared(String),
}

/// A record whose declaration refers to records by their positions in `edges`. The names in its
/// members' types refer to records by their positions among the nodes.
#[derive(Debug)]
pub struct Node {
    pub record: Box<Record>,
    pub edges: Vec<Edge>,
    /// A hash of the members' types. Records that differ in it stay apart.
    pub member_types: u64,
    pub has_constructor_template: bool,
    /// Equal for repeats, apart from the records that they hold. `identity::assign` sets it.
    pub identity: u64,
}

/// A typedef or a variable, and the record that it leads to.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Use {
    pub name: String,
    pub edge: Edge,
    /// Set for a variable.
    pub storage: Option<Storage>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Storage {
    pub identity: u64,
    pub extent: Extent,
    pub is_read_only: bool,
    pub is_absolute: bool,
}

impl Node {
    /// Turns positions in `edges` into the program's ids.
    pub fn close(self) -> Record {
        let Self { mut record, edges, has_constructor_template, .. } = self;
        if has_constructor_template {
            record.declaration.specials |= Specials::USER_OTHER_CTOR;
        }
        let target = |id: RecordId| match edges[id.index()] {
            Edge::To(node) => Some(RecordId(node)),
            Edge::Declared(_) => None,
        };
        for (base, info) in record.declaration.bases.iter().zip(&mut record.bases) {
            if let Some(Edge::Declared(name)) = base.class.record().map(|id| &edges[id.index()]) {
                info.declared_name.clone_from(name);
            }
        }
        for element in record.declaration.elements_mut() {
            if let Element::Record(id) = *element {
                *element = target(id).map_or(Element::Unknown, Element::Record);
            }
        }
        let read = &mut record.observed.virtual_bases;
        *read = read.iter().filter_map(|&(id, offset)| Some((target(id)?, offset))).collect();
        // A record that is held by value was chosen among its namesakes by how well it fits.
        for (member, field) in record.members.iter_mut().zip(&record.declaration.fields) {
            if let Some((held, name)) = field.ty.element.record().zip(member.ty.innermost_mut()) {
                name.definition = Definition::Id(TypeId::Record(held));
            }
        }
        *record
    }
}
