//! What the front end reports of a unit, as plain data that no longer needs libclang.
//!
//! `records` describes types, `functions` how addresses move, and `notes` the uses that can be judged
//! where they stand. `linked` joins the facts of all units, as a linker joins their code.

mod bases;
mod functions;
mod linked;
mod notes;
mod records;

use std::hash::{BuildHasher, Hash};
use std::path::PathBuf;

pub use bases::drop_circular_bases;
pub use functions::*;
pub use linked::{Definition, Linked};
pub use notes::*;
pub use records::*;

/// Declares types that tests can record and read back, so that they run without libclang.
macro_rules! recordable {
    ($($item:item)*) => {$(
        #[derive(Clone, Debug)]
        #[cfg_attr(test, derive(serde::Serialize, serde::Deserialize))]
        $item
    )*};
}
use recordable;

/// The contents of the notes of one variant.
macro_rules! notes_of {
    ($notes:expr, $variant:path) => {
        $notes
            .into_iter()
            .filter_map(|note| if let $variant(own) = note { Some(own) } else { None })
    };
}
pub(super) use notes_of;

recordable! {
    /// Stands for a file, a record, a member, a function or a variable, and is the same in every unit.
    #[derive(Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
    pub struct Key(u64);

    /// A byte of a file.
    #[derive(Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
    pub struct Site {
        pub file: Key,
        pub offset: u32,
    }

    /// Bytes of a file.
    #[derive(Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
    pub struct Extent {
        pub start: Site,
        pub end: u32,
    }

    pub struct SourceFile {
        pub key: Key,
        /// Relative to the source root if it lies under it.
        pub path: PathBuf,
        /// It is a system header outside the source root.
        pub is_system: bool,
    }

    #[derive(Default)]
    pub struct UnitFacts {
        /// The unit is part of the binary, and not of a test or a tool beside it.
        pub is_in_binary: bool,
        pub main_file: Key,
        pub files: Vec<SourceFile>,
        /// The first error. A unit that has one reports nothing but its files.
        pub error: Option<(Site, String)>,
        pub records: Vec<Record>,
        pub functions: Vec<Function>,
        /// The functions that the unit calls or declares, and the variables that it uses.
        pub symbols: Vec<Symbol>,
        pub notes: Vec<Note>,
        /// The stretches of the project's files that an `#if` left out.
        pub skipped: Vec<Extent>,
        /// The project's `asm` statements.
        pub assembly: Vec<Extent>,
        /// Where each of the project's declarations and statements starts.
        pub compiled: Vec<Site>,
    }
}

impl UnitFacts {
    /// The functions and the variables that it defines.
    pub fn defined(&self) -> impl Iterator<Item = Key> {
        let variables = self.symbols.iter().filter_map(Symbol::defined_variable);
        self.functions.iter().map(|function| function.key).chain(variables)
    }
}

impl Key {
    pub fn of(parts: impl Hash) -> Self {
        Self(foldhash::quality::FixedState::default().hash_one(parts))
    }
}

impl Extent {
    pub fn span(self) -> std::ops::Range<usize> {
        self.start.offset as usize..self.end as usize
    }

    pub fn contains(self, site: Site) -> bool {
        site.file == self.start.file && (self.start.offset..self.end).contains(&site.offset)
    }
}
