//! Static libraries, thick and thin.

use std::path::{Path, PathBuf};

use object::read::archive::ArchiveFile;
use object::{BinaryFormat, Object};
use rayon::prelude::*;

use super::bytes::Bytes;
use super::error::{Error, ErrorKind};
use super::opened::{DebugInfo, Input};
use super::options::{ChosenFormat, Options};
use super::places::{real_folder, recorded_path, with_suffix};
use super::{btf, file_kind, other_formats, pe};

/// An object file among several.
pub struct Member {
    /// `archive(member)`, or the path of a file of its own.
    pub label: PathBuf,
    pub contents: Result<Bytes, Error>,
    /// Seconds since 1970, as an archive records them. Zero where it does not.
    pub modified: u64,
}

pub fn members(path: &Path, bytes: &Bytes) -> Result<Vec<Member>, Error> {
    let damaged = |error| Error::damaged(path, error);
    let mut members = Vec::new();
    for member in ArchiveFile::parse(&**bytes).map_err(damaged)?.members() {
        let member = member.map_err(damaged)?;
        let (name, modified) = (recorded_path(member.name()), member.date().unwrap_or(0));
        if member.is_thin() {
            let label = real_folder(path).join(name);
            let contents = Bytes::map(&label).map_err(Error::unusable);
            members.push(Member { contents, label, modified });
        } else {
            let label = with_suffix(path, &format!("({})", name.display()));
            let data = member.data(&**bytes).map_err(damaged)?;
            members.push(Member { label, contents: Ok(bytes.share(data)), modified });
        }
    }
    Ok(members)
}

pub fn open(path: &Path, bytes: &Bytes, options: &Options) -> Result<Vec<Input>, Error> {
    let inputs = open_objects(path, members(path, bytes)?, options)?;
    if inputs.is_empty() {
        let cause = "no object in this archive has debug info";
        return Err(Error::no_types(path, cause, "Compile them with -g."));
    }
    Ok(inputs)
}

/// Joins object files into one input for each target and format, if any has debug info.
pub fn open_objects(
    path: &Path,
    objects: Vec<Member>,
    options: &Options,
) -> Result<Vec<Input>, Error> {
    let opened: Vec<_> =
        objects.into_par_iter().map(|object| open_object(object, options)).collect();
    let (mut inputs, mut errors) = (Vec::<Input>::new(), Vec::new());
    for object in opened {
        match object {
            Ok(Some(mut object)) => {
                if !inputs.iter_mut().any(|input| absorb(input, &mut object)) {
                    inputs.push(Input { path: path.to_owned(), ..object });
                }
            }
            Ok(None) => {}
            Err(error) => errors.push(error),
        }
    }
    match inputs.first_mut() {
        Some(first) => first.damage.extend(errors.iter().map(Error::as_damage)),
        None if !errors.is_empty() => return Err(errors.swap_remove(0)),
        None => {}
    }
    Ok(inputs)
}

/// None for a member that has no types to offer.
fn open_object(
    Member { label, contents, .. }: Member,
    options: &Options,
) -> Result<Option<Input>, Error> {
    // Bitcode does hold types, as does a PDB that is missing. Passing over them would hide those.
    let mut hides_types = contents.as_ref().is_ok_and(|bytes| file_kind::is_intermediate(bytes));
    let opened = contents.and_then(|bytes| {
        let file = file_kind::parse(&label, &bytes)?;
        if options.format != Some(ChosenFormat::Btf)
            && let Some(input) = Input::of_dwarf_in(&label, &bytes, &file)?
        {
            return Ok(Some(input));
        }
        if file.format() == BinaryFormat::Coff {
            hides_types = file.section_by_name(".debug$T").is_some();
            return pe::open(&label, &bytes, &file, options).map(Some);
        }
        if options.format != Some(ChosenFormat::Dwarf)
            && let Some(input) = btf::open_in(&label, &bytes, &file, options)?
        {
            return Ok(Some(input));
        }
        other_formats::refusal(&label, &file).map_or(Ok(None), Err)
    });
    match opened {
        Err(error) if error.kind == ErrorKind::NoTypes && !hides_types => Ok(None),
        opened => opened,
    }
}

/// Moves `object`'s debug info into `input`, if both have one target and format.
fn absorb(input: &mut Input, object: &mut Input) -> bool {
    if object.target != input.target {
        return false;
    }
    match (&mut input.debug, &mut object.debug) {
        (
            DebugInfo::Dwarf { files, images, .. },
            DebugInfo::Dwarf { files: more_files, images: more_images, .. },
        ) => {
            files.append(more_files);
            images.append(more_images);
        }
        (DebugInfo::CodeView { objects }, DebugInfo::CodeView { objects: more }) => {
            objects.append(more);
        }
        (DebugInfo::Pdb { .. }, DebugInfo::Pdb { .. }) if input.debug_file == object.debug_file => {
        }
        _ => return false,
    }
    true
}
