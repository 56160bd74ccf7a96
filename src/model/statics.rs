//! Objects with static or thread storage: as the debug info describes them, and as the linker
//! placed them.

use serde::{Deserialize, Serialize};

use super::{RecordId, Source, Type, TypeExpr};

/// A variable as the debug info describes it. The linker may have dropped it.
#[derive(Clone, Debug)]
pub struct StaticVariable {
    /// Qualified. A function's static is `function::name`.
    pub name: String,
    pub location: StaticLocation,
    pub ty: TypeExpr,
    /// The array length and the scalar of `ty`. A record counts as unknown here, since `ty` names it.
    pub layout: Type,
    pub source: Option<Source>,
    /// The position of the input that describes it. `load` sets it.
    pub input: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StaticLocation {
    Address(u64),
    /// An address in an object file, which only the variable's symbol can confirm.
    Unlinked(u64),
    /// A PDB's section, counted from 1, and an offset in it.
    InSection(u16, u32),
    /// An offset in each thread's block of thread-locals.
    ThreadOffset(u64),
    /// An offset from a WebAssembly global, which holds the base of a module or of a thread's block.
    FromWasmGlobal(u64),
    /// The debug info gives no address, so the variable is found by its symbol's name.
    Symbol,
    /// The same, for a variable that exists only if a thread-local symbol has its name.
    ThreadSymbol,
}

/// A section that is loaded into memory.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Section {
    pub name: String,
    pub address: u64,
    pub size: u64,
    pub align: u64,
    /// How many of its bytes the file stores. The rest start as zeros.
    pub file_bytes: u64,
    pub is_writable: bool,
    pub is_executable: bool,
    pub is_thread_local: bool,
}

impl Section {
    /// Whether the name is one that compilers give to constants and string literals. The flags may
    /// call such a section writable, because the loader relocates it.
    pub fn is_constant_data(&self) -> bool {
        const NAMES: [&str; 7] =
            [".rodata", ".srodata", ".data.rel.ro", ".rdata", "__const", "__cstring", "__literal"];
        NAMES.iter().any(|name| self.name.starts_with(name))
    }

    pub fn end(&self) -> u64 {
        self.address.saturating_add(self.size)
    }
}

/// The static data of one input.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct StaticData {
    /// The position of the input's program, whose records the variables hold.
    pub program: usize,
    pub sections: Vec<DataSection>,
    /// Sorted by section and address. No two overlap.
    pub variables: Vec<PlacedVariable>,
    /// What the file stores in its other loaded sections: code, and tables for the loader or the
    /// unwinder.
    pub code_bytes: u64,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct DataSection {
    pub header: Section,
    pub variable_bytes: u64,
    /// The bytes that only align a variable, or the section's end.
    pub gap_bytes: u64,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct PlacedVariable {
    /// For a variable with no type, this is its symbol, still mangled.
    pub name: String,
    /// The other variables and symbols that the linker put in the same bytes.
    pub aliases: Vec<String>,
    pub section: usize,
    pub address: u64,
    pub size: u64,
    /// Neither a type nor a symbol gives its size, so it is taken to reach the next symbol.
    pub is_size_estimated: bool,
    pub ty: Option<TypeExpr>,
    /// The record that it is, or is an array of, and the number of those objects.
    pub objects: Option<(RecordId, u64)>,
    pub source: Option<Source>,
}

impl PlacedVariable {
    pub fn end(&self) -> u64 {
        self.address.saturating_add(self.size)
    }
}
