//! What rustc's DWARF says in its own way, or leaves to be worked out.

mod closures;
mod impls;
mod tails;

pub use closures::members_of_state;
pub use impls::{ImplName, impl_names};

use super::lines::Files;
use crate::dwarf::fault::Result;
use crate::dwarf::index::Die;
use crate::model::{Draft, Record};

pub fn finish_record(die: Die, record: &mut Record, files: &mut Files) -> Result<()> {
    // rustc states every alignment. An alignment above that of the fields comes from `repr(align)`,
    // and a lower one from `repr(packed)`.
    let declaration = &mut record.declaration;
    let natural =
        declaration.fields.iter_mut().filter_map(|field| field.align.take()).max().unwrap_or(1);
    declaration.pack = declaration.align.filter(|&align| align < natural);
    declaration.align = declaration.align.filter(|&align| align > natural);
    closures::recognise(die, record, files)
}

/// Adds what only other records or other units show.
pub fn finish_rust(drafts: &mut [Draft], impls: Vec<ImplName>) {
    tails::mark_unsized(drafts);
    impls::name_closures(drafts, impls);
}
