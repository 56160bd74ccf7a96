//! Replaces source files, and puts them back unless the run reaches its end.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;
use std::time::SystemTime;

use super::text::{FileId, Sources};
use crate::input::{CleanUp, Error, on_interrupt, uninterrupted};

pub struct WorkingTree<'a> {
    sources: &'a Sources,
    /// What each changed file holds now, and its restoration on an interrupt.
    written: BTreeMap<FileId, (Vec<u8>, CleanUp)>,
}

impl<'a> WorkingTree<'a> {
    pub fn new(sources: &'a Sources) -> Self {
        Self { sources, written: BTreeMap::new() }
    }

    /// Gives `files` their new text, and every other file its original one.
    pub fn write(&mut self, files: &BTreeMap<FileId, Vec<u8>>) -> Result<(), Error> {
        let affected: Vec<FileId> = files.keys().chain(self.written.keys()).copied().collect();
        affected.into_iter().try_for_each(|file| {
            self.set(file, files.get(&file).unwrap_or(&self.sources[file].text))
        })
    }

    fn set(&mut self, file: FileId, text: &[u8]) -> Result<(), Error> {
        let source = &self.sources[file];
        let expected = self.written.get(&file).map_or(&source.text, |(text, _)| text);
        if expected == text {
            return Ok(());
        }
        if std::fs::read(&source.path).ok().as_ref() != Some(expected) {
            // Someone else's change is never overwritten, not even to put the original back.
            self.written.remove(&file);
            let cause = "it changed while padscan was at work, and is left as it is now";
            return Err(Error::new(
                &source.path,
                cause,
                "Look it over, build again, and run fix again.",
            ));
        }
        let (path, original) = (source.path.clone(), source.text.clone());
        let replaced = uninterrupted(|| {
            replace(&source.path, text)
                .map(|()| on_interrupt(move || _ = replace(&path, &original)))
        });
        let clean_up = replaced.map_err(|error| {
            Error::new(
                &source.path,
                format!("it cannot be replaced: {error}"),
                "Check that its folder is writable.",
            )
        })?;
        self.written.insert(file, (text.to_vec(), clean_up));
        Ok(())
    }

    pub fn keep(mut self) {
        let written = std::mem::take(&mut self.written);
        uninterrupted(|| drop(written));
    }
}

impl Drop for WorkingTree<'_> {
    fn drop(&mut self) {
        for file in self.written.keys().copied().collect::<Vec<_>>() {
            // The error that ends the run is already on its way to the user.
            let _ = self.set(file, &self.sources[file].text);
        }
    }
}

fn replace(path: &Path, text: &[u8]) -> io::Result<()> {
    let mut file = tempfile::NamedTempFile::new_in(path.with_file_name(""))?;
    let old = path.metadata()?;
    file.write_all(text)?;
    // Only root may give a file away, and only root needs to.
    #[cfg(unix)]
    let _ = {
        use std::os::unix::fs::{MetadataExt, fchown};
        fchown(file.as_file(), Some(old.uid()), Some(old.gid()))
    };
    file.as_file().set_permissions(old.permissions())?;
    // The file system's own clock is coarse, and could make the file look no newer than the last build.
    file.as_file().set_modified(SystemTime::now())?;
    file.as_file().sync_all()?;
    file.persist(path).map(drop).map_err(|failure| failure.error)
}
