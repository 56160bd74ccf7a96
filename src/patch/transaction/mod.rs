//! Edits the source files so that all of them change or none do.
//!
//! A run first takes the `lock` on the source root. It notes each change in the `journal` before it
//! makes the change, and `replace` prepares every new file before it renames any. Unless the run
//! commits, `roll_back` undoes what the journal lists: after an error, on an interrupt, or in the
//! next run if this one is killed. `merge` takes the patch out of a file that the user edited meanwhile.

mod journal;
mod lock;
mod merge;
mod replace;
mod roll_back;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::text::{FileId, Sources};
use crate::input::{CleanUp, Error, on_interrupt, uninterrupted};
use journal::{Journal, Progress};
use lock::Lock;
use replace::{Replacement, Staged, changed_meanwhile};

/// Tells the user something at once. An interrupt calls it from another thread.
pub type Warn = Arc<dyn Fn(&str) + Send + Sync>;

/// Dropping a transaction rolls back whatever it has not committed.
pub struct Transaction {
    state: Arc<Mutex<State>>,
    _on_interrupt: CleanUp,
    _lock: Lock,
}

struct State {
    journal: Journal,
    binary: PathBuf,
    warn: Warn,
}

impl Transaction {
    /// Locks `root`, and rolls back the patch that an earlier run left unfinished there.
    pub fn begin(root: &Path, binary: &Path, warn: Warn) -> Result<Self, Error> {
        let root = dunce::canonicalize(root).map_err(|error| Error::io(root, &error))?;
        let lock = Lock::take(&root)?;
        root.ancestors().skip(1).try_for_each(journal::refuse_in)?;
        let mut state = State { journal: Journal::load(&root)?, binary: binary.to_owned(), warn };
        if !state.journal.entries.is_empty() {
            (state.warn)("an earlier run of fix did not finish its patch");
        }
        uninterrupted(|| state.roll_back())?;
        let state = Arc::new(Mutex::new(state));
        let shared = Arc::clone(&state);
        let clean_up = on_interrupt(move || locked(&shared).roll_back_or_warn());
        Ok(Self { state, _on_interrupt: clean_up, _lock: lock })
    }

    /// Gives `files` their new text, and every file that an earlier call changed its original text.
    pub(super) fn write(
        &self,
        sources: &Sources,
        files: &BTreeMap<FileId, Vec<u8>>,
    ) -> Result<(), Error> {
        uninterrupted(|| locked(&self.state).write(sources, files))
    }

    /// Keeps what was written, unless the user has since saved a file without its part of the patch.
    pub(super) fn commit(self) -> Result<(), Error> {
        uninterrupted(|| {
            let journal = &mut locked(&self.state).journal;
            for entry in journal.entries.iter().filter(|entry| entry.written != entry.original) {
                let path = journal.path_of(entry);
                let has_patch =
                    |now: Vec<u8>| merge::has_patch(&now, &entry.original, &entry.written);
                if !std::fs::read(&path).is_ok_and(has_patch) {
                    return Err(changed_meanwhile(&path));
                }
            }
            journal.remove()
        })
    }
}

impl Drop for Transaction {
    fn drop(&mut self) {
        uninterrupted(|| locked(&self.state).roll_back_or_warn());
    }
}

/// For a run that edits nothing: fails if the sources under `root` may hold half of a patch.
pub fn refuse_unfinished_patch(root: &Path) -> Result<(), Error> {
    let root = dunce::canonicalize(root).map_err(|error| Error::io(root, &error))?;
    root.ancestors().try_for_each(journal::refuse_in)
}

fn locked(state: &Mutex<State>) -> MutexGuard<'_, State> {
    state.lock().unwrap_or_else(PoisonError::into_inner)
}

impl State {
    fn write(&mut self, sources: &Sources, files: &BTreeMap<FileId, Vec<u8>>) -> Result<(), Error> {
        let journal = &mut self.journal;
        for &file in files.keys() {
            journal.add(&sources[file].path, &sources[file].text)?;
        }
        let wanted: BTreeMap<&Path, &Vec<u8>> =
            files.iter().map(|(&file, text)| (&*sources[file].path, text)).collect();
        let replacements: Vec<Replacement> = (journal.entries.iter().enumerate())
            .map(|(number, entry)| {
                let path = journal.path_of(entry);
                let new = wanted.get(&*path).copied().unwrap_or(&entry.original).clone();
                Replacement { number, path, old: entry.written.clone(), new }
            })
            .filter(|replacement| replacement.old != replacement.new)
            .collect();
        if replacements.is_empty() {
            return Ok(());
        }
        // The first save lists the files, so that a later run can remove their temporary copies.
        journal.save()?;
        let staged = Staged::new(&replacements)?;
        for Replacement { number, new, .. } in &replacements {
            journal.entries[*number].next = Some(new.clone());
        }
        let replaced = journal.save().and_then(|()| {
            staged.put_in_place(|number| journal.entries[number].note(Progress::Replaced))
        });
        journal.entries.iter_mut().for_each(|entry| entry.note(Progress::Abandoned));
        replaced.and_then(|()| journal.save())
    }

    fn roll_back_or_warn(&mut self) {
        if let Err(error) = self.roll_back() {
            (self.warn)(&format!("{}: {}", error.path.display(), error.cause));
            (self.warn)("the patch is not rolled back yet; the next `fix --write` tries again");
        }
    }
}
