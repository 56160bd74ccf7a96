//! Hands an open input to the reader for its format.

use std::mem::take;

use rayon::prelude::*;

use super::loaded::{Described, Read};
use crate::abi::Target;
use crate::dwarf::runtime::ModuleProbe;
use crate::input::{
    DebugFormat, DebugInfo, Declarations, Error, Input, Options, Progress, Toolchain,
};
use crate::model::{Batch, Export, LeftOut, TypeExpr};
use crate::{btf, dwarf, pdb};

pub fn read(
    input: Input,
    probe: Option<&ModuleProbe>,
    options: &Options,
    progress: &Progress,
) -> Result<Read, Error> {
    let (batches, data_map) =
        rayon::join(|| batches(&input, probe, options, progress), || input.data_map());
    input.check_unchanged()?;
    let (mut batches, targets): (Vec<_>, Vec<_>) = batches?.into_iter().unzip();
    // The types can show that the target is another than the container suggested.
    let target = targets.into_iter().find(|&target| target != input.target).unwrap_or(input.target);
    let format = input.format();
    let Input { path, debug_file, mut notes, mut damage, debug, linkage, data_source, .. } = input;
    let data_map = data_map.map_err(|sentence| damage.push(sentence)).unwrap_or_default();
    // Unmapping takes a while, and linking needs only one core.
    rayon::spawn(move || drop((debug, data_source)));

    let (mut compilers, mut left_out) = (Vec::new(), Vec::new());
    for batch in &mut batches {
        damage.extend(take(&mut batch.damage));
        notes.extend(take(&mut batch.notes));
        left_out.extend(take(&mut batch.left_out));
        compilers.extend(take(&mut batch.producers));
    }
    let left_out = left_out_notes(left_out);
    if let Some(batch) = batches.first_mut() {
        batch.export_table = linkage.export_table;
        batch.provenance.add(linkage.imports.provenance);
    }
    let has_types = |batch: &Batch| {
        let has_others = !batch.enums.is_empty() || !batch.typedefs.is_empty();
        !batch.drafts.is_empty()
            || (options.declarations != Declarations::None && has_others)
            || has_interface(batch)
    };
    if !options.needs_no_records && !batches.iter().any(has_types) {
        let cause = "its debug info describes no struct, union or class";
        let fix = linkage.toolchain.map_or(
            "Compile with -g (or /Zi, or debug = true in Cargo): -g1, line tables and a stripped \
             PDB hold no types.",
            Toolchain::cure,
        );
        return Err(match (damage.first(), left_out.first()) {
            (Some(detail), _) => Error::damaged(&path, detail),
            (_, Some(note)) => {
                Error::no_types(&path, note, "It has no other struct, union or class.")
            }
            _ => Error::no_types(&path, cause, fix),
        });
    }
    notes.extend(left_out);
    notes.extend(alignment_note(format));
    compilers.sort_unstable();
    compilers.dedup();
    let allocator = linkage.allocator;
    Ok((
        Described {
            path,
            target,
            format,
            debug_file,
            compilers,
            allocator,
            data_map,
            notes,
            damage,
        },
        batches,
    ))
}

/// A library needs no struct to have an interface, but its exports need types.
fn has_interface(batch: &Batch) -> bool {
    let is_typed = |export: &Export| export.ty != TypeExpr::Unknown;
    let table = batch.export_table.as_ref();
    table.is_some_and(|table| table.symbols.is_empty() || batch.exports.iter().any(is_typed))
}

fn batches(
    input: &Input,
    probe: Option<&ModuleProbe>,
    options: &Options,
    progress: &Progress,
) -> Result<Vec<(Batch, &'static Target)>, Error> {
    Ok(match &input.debug {
        DebugInfo::Dwarf { files, supplement, images } => {
            let batch =
                dwarf::read(input, files, supplement.as_deref(), images, probe, options, progress)?;
            vec![(batch, input.target)]
        }
        DebugInfo::Pdb { pdb, image } => vec![pdb::read(input, pdb, image.as_ref(), options)?],
        DebugInfo::CodeView { objects } => objects
            .par_iter()
            .map(|object| pdb::read_object(input, object, options))
            .collect::<Result<_, _>>()?,
        DebugInfo::Btf { types, base } => {
            vec![(btf::read(input, types, base, options)?, input.target)]
        }
    })
}

/// Returns one note for each reason why types were left out.
fn left_out_notes(mut types: Vec<LeftOut>) -> Vec<String> {
    const NAMED: usize = 3;
    types.sort_unstable_by(|one, other| (one.reason, &one.name).cmp(&(other.reason, &other.name)));
    types.dedup();
    let note = |types: &[LeftOut]| {
        let names: Vec<&str> = types.iter().take(NAMED).map(|left_out| &*left_out.name).collect();
        let (names, more) = (names.join(", "), if types.len() > NAMED { ", …" } else { "" });
        let counted =
            if types.len() == 1 { "1 type".to_owned() } else { format!("{} types", types.len()) };
        format!("{counted} left out ({names}{more}): {}", types[0].reason)
    };
    types.chunk_by(|one, other| one.reason == other.reason).map(note).collect()
}

fn alignment_note(format: DebugFormat) -> Option<String> {
    let format_name = match format {
        DebugFormat::Dwarf => return None,
        DebugFormat::Btf => "BTF",
        DebugFormat::Pdb | DebugFormat::CodeView => "a PDB",
    };
    Some(format!(
        "{format_name} records no alignment, so alignment is inferred from offsets and sizes"
    ))
}
