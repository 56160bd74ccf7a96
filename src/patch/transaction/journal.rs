//! The record of a patch in progress, which lies in the source root until the run ends.
//!
//! A journal may arrive with a checkout, so the names in one that is loaded are not trusted.

use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::replace::{cannot_write, create, sync_folder};
use crate::input::Error;

const NAME: &str = ".padscan-journal";
const DRAFT_NAME: &str = ".padscan-journal-new";

pub struct Journal {
    root: PathBuf,
    pub entries: Vec<Entry>,
}

/// One file of the patch.
pub struct Entry {
    /// From the root.
    pub name: PathBuf,
    pub original: Vec<u8>,
    /// The last text that padscan is known to have put in the file, or else the original.
    pub written: Vec<u8>,
    /// The text that is about to replace `written`. After a kill, the file may hold either.
    pub next: Option<Vec<u8>>,
    /// padscan has replaced the file at least once.
    pub was_replaced: bool,
}

/// What became of an entry's next text.
pub enum Progress {
    Replaced,
    Abandoned,
}

/// An entry on the disk. Each character of a text stands for one byte, so any encoding survives.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredEntry {
    name: PathBuf,
    original: String,
    written: String,
    next: Option<String>,
}

impl Entry {
    pub fn note(&mut self, progress: Progress) {
        if let (Some(next), Progress::Replaced) = (self.next.take(), progress) {
            (self.written, self.was_replaced) = (next, true);
        }
    }

    /// The patched texts that the file may have been given, latest first.
    pub fn patched_texts(&self) -> impl Iterator<Item = &Vec<u8>> {
        self.next.iter().chain([&self.written]).filter(|text| **text != self.original)
    }

    fn stored(&self) -> StoredEntry {
        let text = |bytes: &[u8]| bytes.iter().copied().map(char::from).collect();
        StoredEntry {
            name: self.name.clone(),
            original: text(&self.original),
            written: text(&self.written),
            next: self.next.as_deref().map(text),
        }
    }

    fn from_stored(stored: StoredEntry) -> Self {
        let bytes = |text: String| text.chars().map(|byte| byte as u8).collect();
        Self {
            name: stored.name,
            original: bytes(stored.original),
            written: bytes(stored.written),
            next: stored.next.map(bytes),
            was_replaced: false,
        }
    }
}

impl Journal {
    /// It has no entries if `root`, which must be canonical, holds no journal.
    pub fn load(root: &Path) -> Result<Self, Error> {
        let (path, mut journal) =
            (root.join(NAME), Self { root: root.to_owned(), entries: Vec::new() });
        let unusable = |cause: String| {
            let cause = format!("this journal of an unfinished patch cannot be used: {cause}");
            Error::new(&path, cause, "Check the sources against version control, and delete it.")
        };
        match path.symlink_metadata() {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(journal),
            Ok(metadata) if !metadata.is_file() => return Err(unusable("it is not a file".into())),
            _ => {}
        }
        let bytes = std::fs::read(&path).map_err(|error| Error::io(&path, &error))?;
        let stored: Vec<StoredEntry> =
            serde_json::from_slice(&bytes).map_err(|error| unusable(error.to_string()))?;
        if let Some(stray) = stored.iter().find(|entry| !is_source_path(root, &entry.name)) {
            return Err(unusable(format!("{:?} is not a source file under the root", stray.name)));
        }
        journal.entries = stored.into_iter().map(Entry::from_stored).collect();
        Ok(journal)
    }

    pub fn path_of(&self, entry: &Entry) -> PathBuf {
        self.root.join(&entry.name)
    }

    /// Lists the file at `path`, unless it is listed already.
    pub fn add(&mut self, path: &Path, original: &[u8]) -> Result<(), Error> {
        let inside = path.strip_prefix(&self.root).ok();
        let Some(name) = inside.filter(|name| is_source_path(&self.root, name)) else {
            let cause = "it is not a source file under the root";
            return Err(Error::new(path, cause, "Check --source-root."));
        };
        if self.entries.iter().all(|entry| entry.name.as_os_str() != name.as_os_str()) {
            path.ancestors()
                .skip(1)
                .take_while(|&folder| folder != self.root)
                .try_for_each(refuse_in)?;
            self.entries.push(Entry {
                name: name.to_owned(),
                original: original.to_vec(),
                written: original.to_vec(),
                next: None,
                was_replaced: false,
            });
        }
        Ok(())
    }

    /// Replaces the journal on the disk in one step.
    pub fn save(&self) -> Result<(), Error> {
        let (draft, path) = (self.root.join(DRAFT_NAME), self.root.join(NAME));
        let save = || {
            let stored: Vec<StoredEntry> = self.entries.iter().map(Entry::stored).collect();
            create(&draft, &serde_json::to_vec(&stored)?)?.sync_all()?;
            std::fs::rename(&draft, &path)?;
            sync_folder(&self.root);
            io::Result::Ok(())
        };
        save().map_err(|error| cannot_write(&path, &error))
    }

    /// Ends the transaction: the files stay as they are now.
    pub fn remove(&mut self) -> Result<(), Error> {
        for path in [DRAFT_NAME, NAME].map(|name| self.root.join(name)) {
            if path.symlink_metadata().is_ok() {
                std::fs::remove_file(&path).map_err(|error| cannot_write(&path, &error))?;
                sync_folder(&self.root);
            }
        }
        self.entries.clear();
        Ok(())
    }
}

/// Fails if `folder` holds a journal.
pub fn refuse_in(folder: &Path) -> Result<(), Error> {
    let path = folder.join(NAME);
    if path.symlink_metadata().is_err() {
        return Ok(());
    }
    Err(Error::new(
        &path,
        "another run of fix is at work here, or was killed before it finished its patch",
        format!("Run fix with --write in {}: it first rolls that patch back.", folder.display()),
    ))
}

/// Whether `name` stays under `root`, passes no link, and keeps out of git's own files.
fn is_source_path(root: &Path, name: &Path) -> bool {
    let mut path = root.to_owned();
    let is_plain = |part: Component| {
        path.push(part);
        matches!(part, Component::Normal(part) if !part.eq_ignore_ascii_case(".git"))
            && !path.is_symlink()
    };
    name.components().all(is_plain) && path != root && (path.is_file() || !path.exists())
}
