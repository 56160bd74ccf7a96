//! The one way in which loading looks at files, folders and the environment.
//!
//! While [`observing`] runs, each look is noted with a digest of what it saw. A result that was
//! cached is still right for as long as every one of those looks sees the same again.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{File, Metadata, ReadDir};
use std::hash::{Hash, Hasher};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, SystemTime};

use itertools::Itertools;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3Default;

use super::interrupt::lock;

/// A file system's clock moves in steps, so two writes within this time may get the same stamp.
const CLOCK_STEP: Duration = Duration::from_millis(20);
/// For a file of more bytes, one wait for the clock is cheaper than a digest in every later run.
const QUICK_TO_DIGEST: u64 = 4 << 20;

static OBSERVED: Mutex<Option<Observations>> = Mutex::new(None);

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum Look {
    /// Whether the path leads to a file, a folder or nothing, and whether it is a link.
    Kind(PathBuf),
    /// Which file the path leads to, with its size and its times.
    Stamp(PathBuf),
    /// All the bytes of a file whose stamp might not show a change.
    Contents(PathBuf),
    Entries(PathBuf),
    /// The entries of a folder that have one name, in any letter case.
    Spellings(PathBuf, PathBuf),
    RealPath(PathBuf),
    Variable(String),
}

/// All that one piece of work saw of the world.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Observations {
    digests: BTreeMap<Look, u64>,
    /// The size of all the files that it read.
    pub bytes: u64,
    /// It ran a compiler or asked a server, so it may come out differently with the same files.
    pub is_unrepeatable: bool,
}

impl Observations {
    pub fn still_hold(&self) -> bool {
        let looks = self.digests.par_iter();
        !self.is_unrepeatable && looks.all(|(look, digest)| look.digest() == *digest)
    }
}

/// Notes what every thread looks at while `work` runs. Only one call may be under way at a time.
pub fn observing<T>(work: impl FnOnce() -> T) -> (T, Observations) {
    *lock(&OBSERVED) = Some(Observations::default());
    let result = work();
    (result, lock(&OBSERVED).take().unwrap_or_default())
}

fn is_new(look: &Look) -> bool {
    lock(&OBSERVED).as_ref().is_some_and(|observed| !observed.digests.contains_key(look))
}

/// A look is noted before it is made, and only the first time. A change in between therefore
/// leaves a digest that no later run finds again.
fn note(look: Look) {
    if is_new(&look) {
        let digest = look.digest();
        if let Some(observed) = &mut *lock(&OBSERVED) {
            observed.digests.entry(look).or_insert(digest);
        }
    }
}

fn note_file(path: &Path) {
    let stamp = Look::Stamp(path.to_owned());
    if !is_new(&stamp) {
        return;
    }
    let file = || path.metadata().ok().filter(Metadata::is_file);
    if let Some(age) = file().filter(|file| file.len() > QUICK_TO_DIGEST).as_ref().and_then(age) {
        std::thread::sleep(CLOCK_STEP.saturating_sub(age));
    }
    let is_in_doubt = file().is_some_and(|file| age(&file).is_none_or(|age| age < CLOCK_STEP));
    note(stamp);
    if is_in_doubt {
        note(Look::Contents(path.to_owned()));
    }
    let bytes = file().map_or(0, |file| file.len());
    if let Some(observed) = &mut *lock(&OBSERVED) {
        observed.bytes = observed.bytes.saturating_add(bytes);
    }
}

pub fn note_unrepeatable() {
    if let Some(observed) = &mut *lock(&OBSERVED) {
        observed.is_unrepeatable = true;
    }
}

/// For a file whose bytes or times are about to be used.
pub fn metadata(path: &Path) -> io::Result<Metadata> {
    note_file(path);
    path.metadata()
}

pub fn open(path: &Path) -> io::Result<File> {
    note_file(path);
    File::open(path)
}

pub fn read(path: &Path) -> io::Result<Vec<u8>> {
    note_file(path);
    note(Look::Contents(path.to_owned()));
    std::fs::read(path)
}

pub fn is_file(path: &Path) -> bool {
    note(Look::Kind(path.to_owned()));
    path.is_file()
}

pub fn is_folder(path: &Path) -> bool {
    note(Look::Kind(path.to_owned()));
    path.is_dir()
}

pub fn is_link(path: &Path) -> bool {
    note(Look::Kind(path.to_owned()));
    path.is_symlink()
}

pub fn entries(folder: &Path) -> io::Result<ReadDir> {
    note(Look::Entries(folder.to_owned()));
    folder.read_dir()
}

/// In order, the entries of `folder` that have this name in any letter case.
pub fn spellings(folder: &Path, name: &Path) -> Vec<PathBuf> {
    note(Look::Spellings(folder.to_owned(), name.to_owned()));
    find_spellings(folder, name)
}

fn find_spellings(folder: &Path, name: &Path) -> Vec<PathBuf> {
    let wanted = name.to_string_lossy().to_lowercase();
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let found = entries.filter(|one| one.file_name().to_string_lossy().to_lowercase() == wanted);
    found.map(|entry| entry.path()).sorted().collect()
}

pub fn real_path(path: &Path) -> io::Result<PathBuf> {
    note(Look::RealPath(path.to_owned()));
    dunce::canonicalize(path)
}

pub fn variable(name: &str) -> Option<OsString> {
    note(Look::Variable(name.to_owned()));
    std::env::var_os(name)
}

impl Look {
    fn digest(&self) -> u64 {
        let mut state = Xxh3Default::new();
        if let Err(error) = self.add_to(&mut state) {
            error.kind().hash(&mut state);
        }
        state.finish()
    }

    fn add_to(&self, state: &mut Xxh3Default) -> io::Result<()> {
        match self {
            Self::Kind(path) => (path.is_symlink(), path.metadata()?.file_type()).hash(state),
            Self::Stamp(path) => {
                let file = path.metadata()?;
                (file.file_type(), file.len(), file.modified().ok(), identity(&file)).hash(state);
            }
            // Opening a pipe could block.
            Self::Contents(path) if !path.is_file() => {}
            Self::Contents(path) => {
                io::copy(&mut io::BufReader::with_capacity(1 << 18, File::open(path)?), state)?;
            }
            Self::Entries(folder) => {
                let entries = folder.read_dir()?.flatten();
                let kinds = entries.map(|entry| (entry.file_name(), entry.file_type().ok()));
                kinds.collect::<BTreeMap<_, _>>().hash(state);
            }
            Self::Spellings(folder, name) => find_spellings(folder, name).hash(state),
            Self::RealPath(path) => dunce::canonicalize(path)?.hash(state),
            Self::Variable(name) => std::env::var_os(name).hash(state),
        }
        Ok(())
    }
}

/// The inode, and the time of its last change. No program can set that time back.
#[cfg(unix)]
fn identity(file: &Metadata) -> Option<(u64, u64, Duration)> {
    use std::os::unix::fs::MetadataExt;
    let changed = Duration::new(file.ctime().try_into().ok()?, file.ctime_nsec().try_into().ok()?);
    Some((file.dev(), file.ino(), changed))
}

#[cfg(not(unix))]
fn identity(_: &Metadata) -> Option<(u64, u64, Duration)> {
    None
}

/// The time since the file last changed. None if the file system does not tell, or keeps only
/// rough times: FAT and some network file systems give the modification time in its place.
fn age(file: &Metadata) -> Option<Duration> {
    let (.., changed) = identity(file)?;
    let is_rough = changed.subsec_nanos() % 1_000_000 == 0;
    SystemTime::UNIX_EPOCH.checked_add(changed).filter(|_| !is_rough)?.elapsed().ok()
}
