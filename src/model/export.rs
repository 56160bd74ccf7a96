//! What a linked binary offers to other binaries.

use serde::{Deserialize, Serialize};

use super::{RecordId, TypeExpr};

/// What the debug info says about an exported function or variable.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Export {
    /// As the source spells it, with its scopes.
    pub symbol: String,
    /// The name that the linker knows.
    pub linkage_name: String,
    /// Without typedefs. It is `Unknown` where the debug info has only the name, as with `-g1`.
    pub ty: TypeExpr,
    /// The type of a member function's `this`.
    pub this: Option<TypeExpr>,
    /// The debug format's number for a function's calling convention.
    pub convention: u8,
}

impl Export {
    pub fn types_mut(&mut self) -> impl Iterator<Item = &mut TypeExpr> {
        std::iter::once(&mut self.ty).chain(&mut self.this)
    }

    /// The records that its types name, at any depth.
    pub fn records(&self) -> impl Iterator<Item = RecordId> {
        self.this.iter().chain([&self.ty]).flat_map(TypeExpr::records)
    }
}

/// A linked binary's export table.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ExportTable {
    /// The name by which ELF programs ask for the library.
    pub soname: Option<String>,
    pub symbols: Vec<Symbol>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Symbol {
    /// A DLL's export that has only an ordinal is called `#N`.
    pub name: String,
    pub version: Option<String>,
    /// The version is kept for old programs, and a new link does not choose it.
    pub is_old_version: bool,
    /// None where the table does not say.
    pub kind: Option<SymbolKind>,
    /// A variable's bytes, where the table has them.
    pub size: Option<u64>,
    pub is_weak: bool,
    /// The library is known never to refer to the symbol itself.
    pub is_unreferenced: bool,
    /// The linkage names under which the debug info may describe it, the likeliest first. An alias
    /// or an old version is defined under another name than it is exported.
    pub definitions: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum SymbolKind {
    Function,
    Variable,
    ThreadLocal,
}
