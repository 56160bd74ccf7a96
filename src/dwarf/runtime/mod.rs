//! Reads what the audit's reader drops and a heap census needs: pointees, template arguments,
//! and the places of globals, thread-locals and locals.
//!
//! `sections` loads each module's DWARF, and `index` notes where its records, variables and
//! functions are. `types` decodes each distinct record once. `unwind` finds every thread's frames,
//! and `roots` and `vtables` tie addresses in the process to types.

mod index;
mod location;
mod roots;
mod sections;
mod thread_locals;
mod types;
mod units;
mod unwind;
mod vtables;

use std::ops::Range;

use crate::input::{Bytes, Error, Input, Options, Progress};
use crate::model::runtime::{Machine, ReadMemory, Runtime, Thread};
use index::Index;
use sections::Sections;
use types::TypeReader;
use units::Units;

/// An executable or a shared library, as a process has loaded it.
pub struct Module {
    pub image: Bytes,
    /// What the process adds to the file's addresses.
    pub bias: u64,
    pub addresses: Range<u64>,
    /// None if it has no debug info, or none that is wanted.
    pub debug: Option<Input>,
}

/// A process that stands still.
pub struct Process<'a> {
    pub machine: Machine,
    /// The executable comes first.
    pub modules: &'a [Module],
    pub threads: &'a [Thread],
    pub memory: &'a dyn ReadMemory,
}

pub fn read(process: &Process, options: &Options, progress: &Progress) -> Result<Runtime, Error> {
    let mut damage = Vec::new();
    let mut sections = Vec::new();
    for (position, module) in process.modules.iter().enumerate() {
        if let Some(input) = &module.debug {
            sections.push(Sections::load(position, input, options)?);
        }
    }
    let units = Units::new(&sections, &mut damage);
    let index = Index::new(&units, progress, &mut damage);
    let mut reader = TypeReader::new(&units, &index);
    let mut roots = roots::globals(process, &mut reader);
    for module in &sections {
        roots.extend(
            roots::thread_locals_by_symbol(process, module, &mut reader).unwrap_or_default(),
        );
    }
    roots.extend(roots::locals(process, &mut reader, &mut damage));
    let vtables = vtables::find(process, &sections, &mut reader);
    let aliases = reader.aliases();
    Ok(Runtime { types: reader.finish(), aliases, roots, vtables, damage })
}
