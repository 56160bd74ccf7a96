//! The records of all batches in one list, before they have their ids.

use crate::model::{Element, Extent, Record, RecordId, References, Specials};

/// A reference to a record that is held by value.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Edge {
    To(u32),
    Declared(String),
}

/// Any other reference. Each number is a position in one of the linker's lists.
#[derive(Clone, Debug)]
pub enum Target {
    Node(u32),
    Enum(u32),
    Typedef(u32),
    Declared(Box<str>),
}

/// A record whose ids are positions in `edges`.
#[derive(Debug)]
pub struct Node {
    pub record: Box<Record>,
    pub edges: Vec<Edge>,
    pub references: References<Target>,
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
    pub fn close(self) -> (Record, References<Target>) {
        let Self { mut record, edges, references, has_constructor_template, .. } = self;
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
        (*record, references)
    }
}
