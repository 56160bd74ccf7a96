//! What a reader hands over: records that still refer to each other by key or by name.

use super::runtime::Located;
use super::statics::StaticVariable;
use super::{
    Declared, Element, Enumeration, Export, ExportTable, Extent, Provenance, Record, RecordId,
    Source, Typedef, names,
};

#[derive(Debug, Default)]
pub struct Batch {
    pub drafts: Vec<Draft>,
    pub aliases: Vec<Alias>,
    pub variables: Vec<Variable>,
    /// Each enum has a key, which no draft or typedef of the batch shares.
    pub enums: Vec<(u64, Enumeration)>,
    pub typedefs: Vec<(u64, Typedef)>,
    /// Listed only on request.
    pub declared: Declared,
    pub exports: Vec<Export>,
    pub export_table: Option<ExportTable>,
    pub located: Vec<Located>,
    pub statics: Vec<StaticVariable>,
    pub offset_tables: Vec<OffsetTable>,
    /// Read only on request.
    pub table_images: Option<Vec<super::TableImage>>,
    /// The main source file of each compilation unit, at line 0.
    pub units: Vec<Source>,
    /// Compilers, as they name themselves.
    pub producers: Vec<String>,
    pub provenance: Provenance,
    /// One sentence for each piece of the input that could not be read.
    pub damage: Vec<String>,
    /// Sound types that padscan cannot describe.
    pub left_out: Vec<LeftOut>,
    /// What the user should know about how it was read.
    pub notes: Vec<String>,
}

impl Batch {
    /// The value for `declared`, from a batch that holds every enum and typedef.
    pub fn list_declared(&self) -> Declared {
        let typedefs = self.typedefs.iter().filter(|(_, typedef)| !typedef.names_a_record());
        let typedefs = typedefs.map(|(_, typedef)| &typedef.name);
        let all = self.enums.iter().map(|(_, enumeration)| &enumeration.name).chain(typedefs);
        let identifiers = all.map(|name| names::lookup_key(name)).collect();
        Declared { identifiers, is_partial: !self.damage.is_empty() }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct LeftOut {
    pub name: String,
    /// A clause such as "its size is known only at run time".
    pub reason: &'static str,
}

/// A record whose [`RecordId`]s are positions in `links`.
#[derive(Debug)]
pub struct Draft {
    /// Unique within the batch.
    pub key: u64,
    /// Boxed, since it moves from list to list while it is linked.
    pub record: Box<Record>,
    pub links: Vec<Link>,
    /// A constructor template makes a class non-POD, but only a unit that uses the template shows it.
    /// It joins the declaration's `specials` after repeats are merged, so that the repeats agree.
    pub has_constructor_template: bool,
}

impl Draft {
    pub fn new(key: u64, record: Record) -> Self {
        Self { key, record: Box::new(record), links: Vec::new(), has_constructor_template: false }
    }

    pub fn refer_to(&mut self, link: Link) -> Element {
        self.links.push(link);
        Element::Record(RecordId::new(self.links.len() - 1))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Link {
    /// The key of a draft, an enum or a typedef in the same batch.
    Defined(u64),
    /// The qualified name of a type that is defined elsewhere, or nowhere.
    Declared(String),
}

impl Link {
    pub fn key(&self) -> Option<u64> {
        match self {
            Self::Defined(key) => Some(*key),
            Self::Declared(_) => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Alias {
    pub name: String,
    pub target: Link,
}

/// A variable with static storage, whose type is a record or an array of them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variable {
    /// Equal where several units describe one variable.
    pub identity: u64,
    pub name: String,
    pub element: Link,
    pub extent: Extent,
    /// The variable is declared `const`, or lies in a section that cannot be written.
    pub is_read_only: bool,
    /// The variable is only declared, and the linker gave its symbol a fixed address outside every
    /// section.
    pub is_absolute: bool,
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
