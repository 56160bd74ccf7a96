//! Hands a file to the module for its kind.

use std::path::Path;

use object::BinaryFormat;

use super::bytes::Bytes;
use super::error::Error;
use super::opened::{DebugFormat, Input};
use super::options::{ChosenFormat, Options};
use super::{archive, btf, elf, file_kind, macho, other_formats, pe};

pub fn open(path: &Path, options: &Options) -> Result<Vec<Input>, Error> {
    let bytes = Bytes::map(path)?;
    let opened = open_mapped(path, bytes.clone(), options);
    bytes.check_unchanged()?;
    // The symbol tables, which take 5 MB in the kernel, have been read.
    bytes.release_file_pages();
    let inputs = opened?;
    let lacks = |format| inputs.iter().any(|input| input.format() != format);
    match options.format {
        Some(ChosenFormat::Btf) if lacks(DebugFormat::Btf) => Err(Error::lacks_format(path, "BTF")),
        Some(ChosenFormat::Dwarf) if lacks(DebugFormat::Dwarf) => {
            Err(Error::lacks_format(path, "DWARF"))
        }
        _ => Ok(inputs),
    }
}

/// Reads a file that is already in memory. `path` names it in messages.
#[cfg(any(test, fuzzing))]
pub fn open_bytes(path: &Path, bytes: Vec<u8>) -> Result<Vec<Input>, Error> {
    open_mapped(path, bytes.into(), &Options::default())
}

fn open_mapped(path: &Path, bytes: Bytes, options: &Options) -> Result<Vec<Input>, Error> {
    if file_kind::is_pdb(&bytes) {
        Ok(vec![pe::open_lone_pdb(path, bytes, options)?.with_data_in(None, options)])
    } else if file_kind::is_raw_btf(&bytes) {
        Ok(vec![btf::open_raw(path, bytes, options)?])
    } else if file_kind::is_universal(&bytes) {
        macho::open_universal(path, &bytes, options, |slice| open_slice(path, slice, options))
    } else {
        open_slice(path, &bytes, options)
    }
}

/// Opens anything that a universal file can hold.
fn open_slice(path: &Path, bytes: &Bytes, options: &Options) -> Result<Vec<Input>, Error> {
    if file_kind::is_archive(bytes) {
        return archive::open(path, bytes, options);
    }
    let file = file_kind::parse(path, bytes)?;
    let input = match file.format() {
        BinaryFormat::Elf => elf::open(path, bytes, &file, options),
        BinaryFormat::MachO => macho::open(path, bytes, &file, options),
        BinaryFormat::Pe | BinaryFormat::Coff => pe::open(path, bytes, &file, options),
        _ => Input::of_dwarf_in(path, bytes, &file)?.ok_or_else(|| {
            other_formats::refusal(path, &file).unwrap_or_else(|| Error::no_debug_info(path))
        }),
    };
    let input = input.map_err(|error| super::toolchain::with_cure(error, &file, bytes))?;
    Ok(vec![input.linked_as(&file, options).with_data_in(Some(bytes), options)])
}
