//! Hands an open input to the reader for its format.

use std::mem::take;

use rayon::prelude::*;

use super::loaded::{Described, Read};
use crate::abi::Target;
use crate::input::{DebugFormat, DebugInfo, Error, Input, Options, Progress};
use crate::model::Batch;
use crate::{btf, dwarf, pdb};

pub fn read(input: Input, options: &Options, progress: &Progress) -> Result<Read, Error> {
    let (mut batches, targets): (Vec<_>, Vec<_>) =
        batches(&input, options, progress)?.into_iter().unzip();
    // The types can show that the target is another than the container suggested.
    let target = targets.into_iter().find(|&target| target != input.target).unwrap_or(input.target);
    let format = input.format();
    let Input { path, debug_file, mut notes, mut damage, debug, linkage, .. } = input;
    // Unmapping takes a while, and linking needs only one core.
    rayon::spawn(move || drop(debug));

    let mut compilers = Vec::new();
    for batch in &mut batches {
        damage.extend(take(&mut batch.damage));
        notes.extend(take(&mut batch.notes));
        compilers.extend(take(&mut batch.producers));
    }
    if batches.iter().all(|batch| batch.drafts.is_empty()) {
        let cause = "its debug info describes no struct, union or class";
        let fix = "Compile with -g (or /Zi, or debug = true in Cargo): -g1, line tables and a \
                   stripped PDB hold no types.";
        return Err(match damage.first() {
            Some(detail) => Error::damaged(&path, detail),
            None => Error::no_types(&path, cause, fix),
        });
    }
    notes.extend(alignment_note(format));
    compilers.sort_unstable();
    compilers.dedup();
    let allocator = linkage.allocator;
    Ok((
        Described { path, target, format, debug_file, compilers, allocator, notes, damage },
        batches,
    ))
}

fn batches(
    input: &Input,
    options: &Options,
    progress: &Progress,
) -> Result<Vec<(Batch, &'static Target)>, Error> {
    Ok(match &input.debug {
        DebugInfo::Dwarf { files, supplement, images } => {
            let batch =
                dwarf::read(input, files, supplement.as_deref(), images, options, progress)?;
            vec![(batch, input.target)]
        }
        DebugInfo::Pdb { pdb, image } => vec![pdb::read(input, pdb, image.as_ref())?],
        DebugInfo::CodeView { objects } => objects
            .par_iter()
            .map(|object| pdb::read_object(input, object))
            .collect::<Result<_, _>>()?,
        DebugInfo::Btf { types, base } => {
            vec![(btf::read(input, types, base.as_ref())?, input.target)]
        }
    })
}

fn alignment_note(format: DebugFormat) -> Option<String> {
    let holder = match format {
        DebugFormat::Dwarf => return None,
        DebugFormat::Btf => "BTF",
        DebugFormat::Pdb | DebugFormat::CodeView => "a PDB",
    };
    Some(format!("{holder} records no alignment, so alignment is inferred from offsets and sizes"))
}
