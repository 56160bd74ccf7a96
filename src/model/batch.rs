//! What a reader hands over: records that still refer to each other by key or by name.

use super::{Element, Record, RecordId};

#[derive(Debug, Default)]
pub struct Batch {
    pub drafts: Vec<Draft>,
    pub aliases: Vec<Alias>,
    pub globals: Vec<Global>,
    pub offset_tables: Vec<OffsetTable>,
    /// Compilers, as they name themselves.
    pub producers: Vec<String>,
    /// Rust crates that were built from a registry, and so are not the user's.
    pub library_crates: Vec<String>,
    /// One sentence for each piece of the input that could not be read.
    pub damage: Vec<String>,
}

/// A record whose [`RecordId`]s are positions in `links`.
#[derive(Debug)]
pub struct Draft {
    /// Unique within the batch.
    pub key: u64,
    /// Boxed, since it moves from list to list while it is linked.
    pub record: Box<Record>,
    pub links: Vec<Link>,
}

impl Draft {
    pub fn new(key: u64, record: Record) -> Self {
        Self { key, record: Box::new(record), links: Vec::new() }
    }

    pub fn refer_to(&mut self, link: Link) -> Element {
        self.links.push(link);
        Element::Record(RecordId::new(self.links.len() - 1))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Link {
    /// The key of a draft in the same batch.
    Defined(u64),
    /// The qualified name of a type that is defined elsewhere, or nowhere.
    Declared(String),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Alias {
    pub name: String,
    pub target: Link,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Global {
    /// Equal where several units describe one variable.
    pub identity: u64,
    pub name: String,
    pub element: Link,
    pub count: u64,
}

/// The words before one address point of an Itanium vtable, which hold virtual base offsets.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OffsetTable {
    /// The complete object's class, in canonical spelling.
    pub class: String,
    /// Offset of the subobject whose vptr points here.
    pub subobject: u64,
    pub word_size: u64,
    /// Nearest the address point first.
    pub words: Vec<i64>,
}
