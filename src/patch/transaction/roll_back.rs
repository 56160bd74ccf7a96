//! Undoes the patch that a journal lists, keeps what the user wrote meanwhile, and says what stands.

use super::State;
use super::journal::Entry;
use super::merge::{is_nearer_to_original, without_patch};
use super::replace::{Replacement, Staged, remove_staged};
use crate::input::Error;

/// What can be done with one file.
enum Undo {
    /// It has no part of the patch.
    Nothing,
    /// It is as padscan wrote it.
    Restore,
    /// The user edited other lines. This is their version without the patch.
    Merge(Vec<u8>),
    /// The user edited the patched lines, and seems to have started from the original text.
    Overwritten,
    /// The user edited the patched lines, or the file is gone.
    Impossible,
}

impl Undo {
    fn of(entry: &Entry, now: Option<&Vec<u8>>) -> Self {
        let Some(latest) = entry.patched_texts().next() else { return Self::Nothing };
        let Some(now) = now else { return Self::Impossible };
        if *now == entry.original {
            return Self::Nothing;
        } else if entry.patched_texts().any(|patched| patched == now) {
            return Self::Restore;
        }
        let take_out =
            |text: Vec<u8>, patched: &Vec<u8>| without_patch(&text, &entry.original, patched);
        match entry.patched_texts().try_fold(now.clone(), take_out) {
            Some(merged) if merged == *now => Self::Nothing,
            Some(merged) => Self::Merge(merged),
            None if is_nearer_to_original(now, &entry.original, latest) => Self::Overwritten,
            None => Self::Impossible,
        }
    }
}

/// A file of the journal, as it is found.
struct Found<'a> {
    number: usize,
    entry: &'a Entry,
    /// None if the file cannot be read.
    now: Option<Vec<u8>>,
    undo: Undo,
}

impl State {
    /// If this fails, the journal stays for the next run.
    pub(super) fn roll_back(&mut self) -> Result<(), Error> {
        let mut files = Vec::new();
        for (number, entry) in self.journal.entries.iter().enumerate() {
            let path = self.journal.path_of(entry);
            remove_staged(&path, number);
            let now = std::fs::read(&path).ok();
            files.push(Found { number, entry, undo: Undo::of(entry, now.as_ref()), now });
        }
        if files.iter().any(|file| matches!(file.undo, Undo::Impossible)) {
            self.let_patch_stand(&files)?;
        } else {
            self.restore(&files)?;
        }
        let was_patched =
            |file: &Found| file.entry.was_replaced || !matches!(file.undo, Undo::Nothing);
        if files.iter().any(was_patched) {
            let binary = self.binary.display();
            (self.warn)(&format!("{binary} may no longer match the sources; build it again"));
        }
        self.journal.remove()
    }

    fn restore(&self, files: &[Found]) -> Result<(), Error> {
        self.replace(files, |file| match &file.undo {
            Undo::Restore => Some(file.entry.original.clone()),
            Undo::Merge(merged) => Some(merged.clone()),
            _ => None,
        })?;
        let is_restored = |file: &Found| match file.undo {
            Undo::Nothing => {
                file.entry.was_replaced && file.now.as_ref() == Some(&file.entry.original)
            }
            _ => matches!(file.undo, Undo::Restore),
        };
        self.tell("restored", files, is_restored);
        self.tell("took the patch out, and kept your edits, in", files, |file| {
            matches!(file.undo, Undo::Merge(_))
        });
        self.tell(
            "you saved other text over the patched lines; check that they have the old order in",
            files,
            |file| matches!(file.undo, Undo::Overwritten),
        );
        Ok(())
    }

    /// Undoing only the other files would leave half a patch, so a write that was cut short is finished.
    fn let_patch_stand(&self, files: &[Found]) -> Result<(), Error> {
        let finished = |file: &Found| {
            let (next, now) = (file.entry.next.as_ref()?, file.now.as_ref()?);
            // Taking out the reverse of the step applies the step.
            without_patch(now, next, &file.entry.written).filter(|finished| finished != now)
        };
        self.replace(files, finished)?;
        self.tell(
            "the patch cannot be rolled back, since you changed its lines in, or removed,",
            files,
            |file| matches!(file.undo, Undo::Impossible),
        );
        let is_meant = |file: &Found| {
            *file.entry.next.as_ref().unwrap_or(&file.entry.written) != file.entry.original
        };
        let is_patched = |file: &Found| {
            !matches!(file.undo, Undo::Nothing | Undo::Overwritten) || finished(file).is_some()
        };
        self.tell("the patch stands, and is not tested, in", files, |file| {
            is_meant(file) && is_patched(file) && file.now.is_some()
        });
        self.tell(
            "you saved these without the patch, so check their order by hand:",
            files,
            |file| is_meant(file) && !is_patched(file),
        );
        Ok(())
    }

    fn replace(
        &self,
        files: &[Found],
        new_text: impl Fn(&Found) -> Option<Vec<u8>>,
    ) -> Result<(), Error> {
        let replacement = |file: &Found| {
            let (path, new) = (self.journal.path_of(file.entry), new_text(file)?);
            Some(Replacement { number: file.number, path, old: file.now.clone()?, new })
        };
        let replacements: Vec<Replacement> = files.iter().filter_map(replacement).collect();
        Staged::new(&replacements)?.put_in_place(|_| {})
    }

    /// Says `words` and the names of the chosen files, if there are any.
    fn tell(&self, words: &str, files: &[Found], is_chosen: impl Fn(&Found) -> bool) {
        let chosen = files.iter().filter(|file| is_chosen(file));
        let names: Vec<_> = chosen.map(|file| file.entry.name.to_string_lossy()).collect();
        if !names.is_empty() {
            (self.warn)(&format!("{words} {}", names.join(", ")));
        }
    }
}
