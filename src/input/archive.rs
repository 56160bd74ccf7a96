//! Static libraries, thick and thin.

use std::path::{Path, PathBuf};

use object::read::archive::ArchiveFile;
use rayon::prelude::*;

use super::container::{self, real_folder, recorded_path};
use super::{Bytes, DebugInfo, Error, ErrorKind, Input, Options, pe};

/// An object's name, and its bytes if they can be had.
type Member = (PathBuf, Result<Bytes, Error>);

/// An archive's objects, each named `archive(member)`. A thin archive's are files of their own.
pub fn members(path: &Path, bytes: &Bytes) -> Result<Vec<Member>, Error> {
    let damaged = |error| Error::damaged(path, error);
    let mut members = Vec::new();
    for member in ArchiveFile::parse(&**bytes).map_err(damaged)?.members() {
        let member = member.map_err(damaged)?;
        let name = recorded_path(member.name());
        if member.is_thin() {
            let place = real_folder(path).join(name);
            let contents = Bytes::map(&place);
            members.push((place, contents));
        } else {
            let label = container::with_suffix(path, &format!("({})", name.display()));
            let contents = member.data(&**bytes).map(|data| bytes.share(data)).map_err(damaged)?;
            members.push((label, Ok(contents)));
        }
    }
    Ok(members)
}

pub fn open(path: &Path, bytes: &Bytes, options: &Options) -> Result<Vec<Input>, Error> {
    let opened = open_objects(path, members(path, bytes)?, options);
    opened.unwrap_or_else(|| {
        Err(Error::no_types(
            path,
            "no object in this archive has debug info",
            "Compile them with -g.",
        ))
    })
}

/// Joins object files into one input for each target and format. None if none has debug info.
pub fn open_objects(
    path: &Path,
    objects: Vec<Member>,
    options: &Options,
) -> Option<Result<Vec<Input>, Error>> {
    let open = |(label, contents): Member| {
        let contents = contents?;
        let file = container::parse(&label, &contents)?;
        match container::own_dwarf(&label, &contents, &file)? {
            None if file.format() == object::BinaryFormat::Coff => {
                pe::open(&label, &contents, &file, options).map(Some)
            }
            found => Ok(found),
        }
    };
    let opened: Vec<Result<Option<Input>, Error>> = objects.into_par_iter().map(open).collect();

    let (mut inputs, mut errors) = (Vec::<Input>::new(), Vec::new());
    for object in opened {
        match object {
            Ok(Some(object)) => {
                let mut object = Some(object);
                inputs.iter_mut().for_each(|input| input.try_absorb(&mut object));
                inputs.extend(object.map(|object| Input { path: path.to_owned(), ..object }));
            }
            Ok(None) => {}
            Err(error) => errors.push(error),
        }
    }
    let is_bitcode = |error: &Error| error.cause.contains("bitcode");
    errors.retain(|error| error.kind == ErrorKind::Unusable || is_bitcode(error));
    let Some(first) = inputs.first_mut() else { return errors.into_iter().next().map(Err) };
    first
        .damage
        .extend(errors.iter().map(|error| format!("{}: {}", error.path.display(), error.cause)));
    Some(Ok(inputs))
}

impl Input {
    /// Takes `other` if it is of this input's kind.
    fn try_absorb(&mut self, other: &mut Option<Self>) {
        let Some(object) = other.as_mut().filter(|object| object.target == self.target) else {
            return;
        };
        match (&mut self.debug, &mut object.debug) {
            (
                DebugInfo::Dwarf { files, images, .. },
                DebugInfo::Dwarf { files: more, images: theirs, .. },
            ) => {
                files.append(more);
                images.append(theirs);
            }
            (DebugInfo::CodeView { objects }, DebugInfo::CodeView { objects: more }) => {
                objects.append(more)
            }
            (DebugInfo::Pdb { .. }, DebugInfo::Pdb { .. })
                if self.debug_file == object.debug_file => {}
            _ => return,
        }
        *other = None;
    }
}
