//! Replaces several files. All that can run out of space is done before the first file changes.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::input::Error;

pub struct Replacement {
    /// The file's position in the journal.
    pub number: usize,
    pub path: PathBuf,
    /// The file is left alone unless it still holds this.
    pub old: Vec<u8>,
    pub new: Vec<u8>,
}

/// The new files, complete on the disk under temporary names. Dropping this removes those that are left.
pub struct Staged<'a>(&'a [Replacement]);

impl<'a> Staged<'a> {
    pub fn new(replacements: &'a [Replacement]) -> Result<Self, Error> {
        let staged = Self(replacements);
        for replacement in replacements {
            replacement.check_unchanged()?;
            replacement.stage().map_err(|error| cannot_write(&replacement.path, &error))?;
        }
        Ok(staged)
    }

    /// Calls `on_replaced` with the number of each file once that file has its new text.
    pub fn put_in_place(self, mut on_replaced: impl FnMut(usize)) -> Result<(), Error> {
        for replacement @ Replacement { number, path, .. } in self.0 {
            replacement.check_unchanged()?;
            std::fs::rename(staged_path(path, *number), path)
                .map_err(|error| cannot_write(path, &error))?;
            on_replaced(*number);
        }
        let folders: BTreeSet<&Path> = self.0.iter().filter_map(|one| one.path.parent()).collect();
        folders.into_iter().for_each(sync_folder);
        Ok(())
    }
}

impl Drop for Staged<'_> {
    fn drop(&mut self) {
        self.0.iter().for_each(|one| remove_staged(&one.path, one.number));
    }
}

impl Replacement {
    fn check_unchanged(&self) -> Result<(), Error> {
        let is_same = std::fs::read(&self.path).is_ok_and(|now| now == self.old);
        if is_same { Ok(()) } else { Err(changed_meanwhile(&self.path)) }
    }

    fn stage(&self) -> io::Result<()> {
        let old = self.path.metadata()?;
        let file = create(&staged_path(&self.path, self.number), &self.new)?;
        // Only root may give a file away, and only root needs to.
        #[cfg(unix)]
        let _ = {
            use std::os::unix::fs::{MetadataExt, fchown};
            fchown(&file, Some(old.uid()), Some(old.gid()))
        };
        file.set_permissions(old.permissions())?;
        // The file system's own clock is coarse, and could make the file look no newer than the last build.
        file.set_modified(SystemTime::now())?;
        file.sync_all()
    }
}

/// It lies beside the file, since a rename cannot cross file systems.
fn staged_path(path: &Path, number: usize) -> PathBuf {
    path.with_file_name(format!(".padscan-new-{number}"))
}

pub fn remove_staged(path: &Path, number: usize) {
    // Usually it has been renamed, or was never made.
    let _ = std::fs::remove_file(staged_path(path, number));
}

/// Makes a file that only its owner can read. A link at `path` is replaced, and never followed.
pub fn create(path: &Path, contents: &[u8]) -> io::Result<File> {
    let _ = std::fs::remove_file(path);
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let mut file = options.write(true).create_new(true).open(path)?;
    file.write_all(contents)?;
    Ok(file)
}

/// Makes the renames in a folder survive a power cut, on the systems that can.
pub fn sync_folder(folder: &Path) {
    let _ = File::open(folder).and_then(|folder| folder.sync_all());
}

pub fn cannot_write(path: &Path, error: &io::Error) -> Error {
    Error::new(
        path,
        format!("it cannot be written: {error}"),
        "Check the folder's permissions, the free space, and the limit on file size.",
    )
}

pub fn changed_meanwhile(path: &Path) -> Error {
    Error::new(
        path,
        "it changed while padscan was at work, and that change is kept",
        "Build again, and then run fix again.",
    )
}
