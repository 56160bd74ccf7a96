//! ELF files: their own DWARF, a separate debug file's, or else their BTF.

use std::path::Path;

use super::build_id::build_id;
use super::bytes::Bytes;
use super::error::{Error, hex};
use super::opened::Input;
use super::options::Options;
use super::{btf, debug_file, dwz, targets};

pub fn open(
    path: &Path,
    bytes: &Bytes,
    file: &object::File,
    options: &Options,
) -> Result<Input, Error> {
    if let Some(mut input) = Input::of_dwarf_in(path, bytes, file)? {
        reject_foreign_debug_files(path, file, options)?;
        dwz::add_supplement(&mut input, file, options)?;
        return Ok(input);
    }
    match (debug_file::open(path, bytes, file, options), btf::section(".BTF", bytes, file)) {
        // For BTF, a `--debug-file` is the base, and so no match.
        (Err(_), Some(types)) => btf::open(path, targets::of_object(file, false), types, options),
        (found, _) => found,
    }
}

/// A `--debug-file` from another build is a mistake, even where it is not needed.
fn reject_foreign_debug_files(
    path: &Path,
    file: &object::File,
    options: &Options,
) -> Result<(), Error> {
    let supplement_id = dwz::link(file).map(|link| link.id);
    for given in &options.debug_files {
        let bytes = Bytes::map(given)?;
        let theirs = object::File::parse(&*bytes).ok().and_then(|debug| build_id(&debug));
        if let (Some(ours), Some(theirs)) = (build_id(file), theirs)
            && !options.has_other_inputs
            && ours != theirs
            && supplement_id != Some(theirs)
        {
            return Err(Error::other_build(path, given, "build ID", &hex(ours), &hex(theirs)));
        }
    }
    Ok(())
}
