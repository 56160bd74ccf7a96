//! Reads a file that a person or a script wrote: counts, a config file, a baseline.

use std::path::Path;

use super::bytes::Bytes;
use super::disk;
use super::error::{Error, ErrorKind};

/// UTF-8, or the UTF-16 that a byte order mark announces.
pub fn read_text(path: &Path) -> Result<String, Error> {
    // A file in /proc has a size of zero, and may still have contents.
    let is_unsized = disk::metadata(path).is_ok_and(|file| file.is_file() && file.len() == 0);
    let unsized_contents = is_unsized
        .then(|| disk::read(path))
        .transpose()
        .map_err(|error| Error::io(path, &error))?;
    let bytes = unsized_contents
        .filter(|contents| !contents.is_empty())
        .map_or_else(|| Bytes::map(path), |contents| Ok(contents.into()));
    let bytes = bytes.map_err(|error| match error.kind {
        ErrorKind::NoTypes => Error::new(path, error.cause, "Fill it in, or write it again."),
        ErrorKind::Unusable => error,
    })?;
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(text.into_owned()),
        _ => Err(Error::new(path, "it is not UTF-8 text", "Save it as UTF-8.")),
    }
}
