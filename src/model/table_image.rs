//! A vtable or a vbtable, as the binary holds it.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TableImage {
    /// The complete object's class, in canonical spelling.
    pub class: String,
    pub kind: TableKind,
    /// Under the Itanium ABI, one image holds the tables of all the class's vptrs.
    pub words: Vec<Word>,
    /// The image is known to end with `words`. Otherwise other data may follow the table.
    pub has_known_end: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum TableKind {
    Functions,
    /// MSVC's table of the offsets of virtual bases.
    Bases,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Word {
    /// None if a relocation makes it a pointer.
    pub number: Option<i64>,
    /// The mangled names of the functions at the address that it holds, where they are known.
    pub symbols: Vec<String>,
}
