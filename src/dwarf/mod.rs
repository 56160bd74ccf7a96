//! The DWARF reader.
//!
//! It has three layers: `raw` steps over bytes, `index` lists and hashes a unit's entries, and
//! `decode` turns one into the model. `walk` takes all units through them, and decodes only a type
//! that no earlier unit holds. gimli reads unit headers, line tables and package indexes.

mod decode;
mod fault;
mod index;
mod producer;
mod raw;
pub mod runtime;
mod walk;

use rayon::prelude::*;

use crate::input::{self, DwarfFile, Error, Image, Input, Options, Progress};
use crate::model::Batch;
use decode::Request;
use fault::Fault;
use index::Dwarf;

fn request<'a>(input: &'a Input, options: &Options) -> Request<'a> {
    Request { declarations: options.reads_declarations, linkage: &input.linkage }
}

pub fn read(
    input: &Input,
    files: &[DwarfFile],
    supplement: Option<&DwarfFile>,
    images: &[Image],
    options: &Options,
    progress: &Progress,
) -> Result<Batch, Error> {
    let streamed = match (files, supplement) {
        ([file], None) => {
            walk::collect_while_inflating(file, input.target, request(input, options), progress)
        }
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
    let (mut batch, request) = (Batch::default(), request(input, options));
    let past_limit = |fault: Fault| {
        Error::new(
            &input.path,
            fault,
            "No real build does that: the file is damaged, or past padscan's limits.",
        )
    };
    let dwarf = Dwarf::new(files, supplement, &[], input.target);
    let skeletons = walk::collect(dwarf, request, &mut batch, progress).map_err(past_limit)?;
    if !skeletons.is_empty() {
        let dwo_files = walk::load_dwo_files(&skeletons, input, options, &mut batch)?;
        let dwarf = Dwarf::new(&dwo_files, None, &skeletons, input.target);
        walk::collect(dwarf, request, &mut batch, progress).map_err(past_limit)?;
    }
    Ok(batch)
}
