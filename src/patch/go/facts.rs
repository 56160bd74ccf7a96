//! What the checker notes about the whole program, before any one struct is asked for.

use foldhash::{HashMap, HashSet};

use super::types::{DefinitionId, FieldId, Ty};
use crate::patch::text::{Node, Place};

/// A value leaves the code in which its type is known.
#[derive(Clone, PartialEq)]
pub struct Exit<'a> {
    pub ty: Ty<'a>,
    pub place: Place,
    /// What is said of the value, such as "is converted to an interface".
    pub predicate: String,
    pub exposure: Exposure,
}

/// What the code beyond an exit can get at.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Exposure {
    /// The value, and all that it holds or points to.
    Value,
    /// The parameters and results of their exported methods too, as generic code of another module can.
    Methods,
}

/// A standard function that is known to go through a struct's fields in their order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Walker {
    /// `encoding/binary`, which reads and writes the fields as bytes.
    Bytes,
    /// An encoder of the exported fields.
    Encoder,
    Printer,
}

#[derive(Default)]
pub struct Facts<'a> {
    pub exits: Vec<Exit<'a>>,
    /// The names that are selected from opaque values. They may be methods of any type that has an exit.
    pub opaque_selectors: HashSet<&'a str>,
    /// The names that are selected where the checker lost track. They may be methods of any type at all.
    pub lost_selectors: HashMap<&'a str, Place>,
    pub walks: Vec<(Walker, Ty<'a>, Place)>,
    /// The fields that `unsafe.Offsetof` is asked about.
    pub offsets: Vec<(FieldId, Place)>,
    /// Each `literal_value` without keys, and its struct. None where the type is opaque.
    pub unkeyed: Vec<(Option<DefinitionId>, Node<'a>)>,
    /// The fields whose address is taken.
    pub addressed: Vec<(FieldId, Place)>,
    /// The types of the pointers that go to `unsafe` without showing which field they point to.
    pub unsafe_targets: HashMap<Ty<'a>, Place>,
    /// The fields whose address goes to `sync/atomic`, or to another module, which may use that package.
    pub atomic_fields: Vec<(FieldId, Place)>,
    /// Such code also gets a pointer to a 64-bit word that could be any addressed field.
    pub has_atomic_pointer: bool,
    /// The element types of arrays and slices.
    pub elements: HashSet<Ty<'a>>,
}
