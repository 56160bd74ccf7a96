//! The DWARF reader.
//!
//! It has three layers: `raw` steps over bytes, `index` lists and hashes a unit's entries, and
//! `decode` turns one into the model. `walk` takes all units through them, and decodes only a type
//! that no earlier unit holds. gimli reads unit headers, line tables and package indexes.
//!
//! For `heap`, the walk also shows each unit to `runtime`, which finds its variables in a process.

mod decode;
mod fault;
mod index;
mod producer;
mod raw;
pub mod runtime;
mod walk;

use rayon::prelude::*;

use crate::input::{self, DwarfFile, Error, Image, Input, Options, Progress, Statics};
use crate::model::Batch;
use decode::{InstanceVariables, Request};
use fault::Fault;
use index::{Dwarf, Skeleton};
use runtime::ModuleProbe;

pub fn read(
    input: &Input,
    files: &[DwarfFile],
    supplement: Option<&DwarfFile>,
    images: &[Image],
    probe: Option<&ModuleProbe>,
    options: &Options,
    progress: &Progress,
) -> Result<Batch, Error> {
    let instance_variables = &InstanceVariables::new(images);
    let request = Request {
        declarations: &options.declarations,
        lists_declarations: options.lists_declarations,
        statics: if input.data_source.is_some() { options.statics } else { Statics::None },
        reads_interface: options.reads_interface,
        linkage: &input.linkage,
        instance_variables,
        probe,
    };
    let streamed = match (files, supplement) {
        ([file], None) => walk::collect_while_inflating(file, input.target, request, progress),
        _ => None,
    };
    let mut batch = streamed
        .map_or_else(|| read_whole(input, files, supplement, options, request, progress), Ok)?;
    let mut bases = batch.drafts.iter().flat_map(|draft| &draft.record.declaration.bases);
    if !input.target.is_msvc() && bases.any(|base| base.is_virtual) {
        batch.offset_tables = images.par_iter().flat_map_iter(input::offset_tables).collect();
    }
    if options.reads_vtables {
        let has_classes =
            batch.drafts.iter().any(|draft| draft.record.declaration.dialect.is_cpp());
        let images = images.par_iter().filter(|_| has_classes && !input.target.is_msvc());
        batch.table_images = Some(images.flat_map_iter(input::itanium_images).collect());
    }
    Ok(batch)
}

fn read_whole(
    input: &Input,
    files: &[DwarfFile],
    supplement: Option<&DwarfFile>,
    options: &Options,
    request: Request,
    progress: &Progress,
) -> Result<Batch, Error> {
    let mut batch = Batch::default();
    let past_limit = |fault: Fault| {
        let fix = "No real build does that: the file is damaged, or past padscan's limits.";
        Error::new(&input.path, fault, fix)
    };
    let mut dwarf = Dwarf::new(files, supplement, &[], input.target);
    let newer_versions = std::mem::take(&mut dwarf.newer_versions);
    let skeletons = walk::collect(dwarf, request, &mut batch, progress).map_err(past_limit)?;
    let (modules, skeletons): (Vec<_>, Vec<_>) =
        skeletons.into_iter().partition(|skeleton| skeleton.is_module);
    let unit = |skeleton: Skeleton| skeleton.unit;
    let mut modules: Vec<_> = modules.into_iter().map(unit).collect();
    if !skeletons.is_empty() {
        let dwo_files = walk::load_dwo_files(&skeletons, input, options, &mut batch)?;
        let dwarf = Dwarf::new(&dwo_files, None, &skeletons, input.target);
        let more = walk::collect(dwarf, request, &mut batch, progress).map_err(past_limit)?;
        modules.extend(more.into_iter().map(unit));
    }
    walk::collect_modules(modules, input, options, request, &mut batch, progress)
        .map_err(past_limit)?;

    if let Some(version) = newer_versions.iter().max() {
        let unread = format!("DWARF {version}, which padscan does not read");
        if batch.drafts.is_empty() {
            return Err(Error::new(
                &input.path,
                format!("its debug info is {unread}"),
                "Compile with -gdwarf-5.",
            ));
        }
        let count = newer_versions.len();
        batch.notes.push(format!("units that were left out, since they are {unread}: {count}; compile them with -gdwarf-5"));
    }
    Ok(batch)
}
