//! ELF files: their own DWARF, a separate debug file's, or else their BTF.

use std::path::Path;

use super::build_id::build_id;
use super::bytes::Bytes;
use super::error::{Error, ErrorKind, hex};
use super::opened::Input;
use super::options::{ChosenFormat, Options};
use super::{btf, debug_file, dwz, other_formats};

pub fn open(
    path: &Path,
    bytes: &Bytes,
    file: &object::File,
    options: &Options,
) -> Result<Input, Error> {
    if options.format == Some(ChosenFormat::Btf) {
        let found = btf::open_in(path, bytes, file, options)?;
        return found.ok_or_else(|| Error::lacks_format(path, "BTF"));
    }
    if let Some(mut input) = Input::of_dwarf_in(path, bytes, file)? {
        reject_foreign_debug_files(path, file, options)?;
        dwz::add_supplement(&mut input, file, options)?;
        return Ok(input);
    }
    let error = match debug_file::open(path, bytes, file, options) {
        Ok(input) => return Ok(input),
        Err(error) => error,
    };
    if options.format.is_none()
        && let Some(mut input) = btf::open_in(path, bytes, file, options)?
    {
        // A `--debug-file` that is BTF's base is no match, and need not be.
        if error.kind == ErrorKind::Unusable && input.debug_file.is_none() {
            input.notes.push(format!("reading its BTF, since {}", error.first_line()));
        }
        return Ok(input);
    }
    Err(match other_formats::refusal(path, file) {
        Some(refusal) if error.kind == ErrorKind::NoTypes => refusal,
        _ if error.kind == ErrorKind::NoTypes && btf::is_in(file) => {
            Error::lacks_format(path, "DWARF")
        }
        _ => error,
    })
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
