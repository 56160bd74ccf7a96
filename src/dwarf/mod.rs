//! The DWARF reader.
//!
//! Units are walked in parallel (`collect`, `stream`). Each is first indexed (`index`), using a plan for each
//! abbreviation (`plan`). Its records are then hashed (`identity`), and only one that no earlier
//! unit holds is decoded (`records`). gimli reads unit headers, line tables and package indexes.

mod bytes;
mod claims;
mod collect;
mod die;
mod identity;
mod index;
mod lines;
mod member;
mod methods;
mod naming;
mod plan;
mod producer;
mod records;
mod root;
mod split;
mod stream;
mod types;
mod units;
mod worker;

use rayon::prelude::*;

use crate::input::{self, DwarfFile, Error, Image, Input, Options, Progress};
use crate::model::{Batch, limits};
use units::Dwarf;

/// Why a unit could not be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
enum Fault {
    #[error("it ends too early")]
    Truncated,
    #[error("its abbreviations are damaged")]
    BadAbbreviation,
    #[error("it refers to an entry or a string that is not there")]
    BadReference,
    #[error("it holds a size or an offset that cannot be right")]
    BadValue,
    #[error("its types nest more than {} deep, or contain themselves", limits::NESTING)]
    TooDeep,
}

type Result<T, E = Fault> = std::result::Result<T, E>;

pub fn read(
    input: &Input,
    files: &[DwarfFile],
    supplement: Option<&DwarfFile>,
    images: &[Image],
    options: &Options,
    progress: &Progress,
) -> Result<Batch, Error> {
    let streamed = match (files, supplement) {
        ([file], None) => stream::collect(file, input.target, progress),
        _ => None,
    };
    let mut batch =
        streamed.map_or_else(|| read_whole(input, files, supplement, options, progress), Ok)?;
    let mut bases = batch.drafts.iter().flat_map(|draft| &draft.record.declaration.bases);
    if !input.target.is_msvc() && bases.any(|base| base.is_virtual) {
        batch.offset_tables = images.par_iter().flat_map_iter(input::offset_tables).collect();
    }
    Ok(batch)
}

fn read_whole(
    input: &Input,
    files: &[DwarfFile],
    supplement: Option<&DwarfFile>,
    options: &Options,
    progress: &Progress,
) -> Result<Batch, Error> {
    let mut batch = Batch::default();
    let past_limit = |fault: Fault| {
        Error::new(
            &input.path,
            fault,
            "No real build does that: the file is damaged, or past padscan's limits.",
        )
    };
    let dwarf = Dwarf::new(files, supplement, &[], input.target);
    let skeletons = collect::collect(&dwarf, &mut batch, progress).map_err(past_limit)?;
    if !skeletons.is_empty() {
        let halves = split::load(&skeletons, input, options, &mut batch)?;
        let dwarf = Dwarf::new(&halves, None, &skeletons, input.target);
        collect::collect(&dwarf, &mut batch, progress).map_err(past_limit)?;
    }
    Ok(batch)
}
