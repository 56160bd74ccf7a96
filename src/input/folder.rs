//! Finds the binaries in a build folder.

use std::io::Read;
use std::path::{Path, PathBuf};

use super::disk;
use super::error::Error;
use super::file_kind;

/// Every binary under `folder`, in a fixed order. Links and hidden folders of version control are
/// passed over, and so are split debug files, which their binaries lead to.
pub fn binaries_in(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let (mut found, mut folders) = (Vec::new(), vec![folder.to_owned()]);
    while let Some(folder) = folders.pop() {
        let io = |error| Error::io(&folder, &error);
        for entry in disk::entries(&folder).map_err(io)? {
            let entry = entry.map_err(io)?;
            let (path, kind) = (entry.path(), entry.file_type().map_err(io)?);
            let is_split = has_extension(&path, "dwo") || has_extension(&path, "dwp");
            if kind.is_dir() && entry.file_name() != ".git" {
                folders.push(path);
            } else if kind.is_file() && !is_split && starts_like_a_binary(&path) {
                found.push(path);
            }
        }
    }
    found.sort();
    Ok(found)
}

fn starts_like_a_binary(path: &Path) -> bool {
    let mut start = Vec::new();
    let read = disk::open(path).and_then(|file| file.take(64).read_to_end(&mut start));
    // A file that cannot be read may be a binary, and opening it reports why.
    // A Java class starts like a universal binary.
    read.is_err() || (file_kind::is_binary(&start) && !has_extension(path, "class"))
}

fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension().is_some_and(|extension| extension == wanted)
}
