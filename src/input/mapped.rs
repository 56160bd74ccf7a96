//! A file that is mapped into memory, and what happens when another program rewrites it.
//!
//! Reading a page that a file no longer has raises SIGBUS. Each map is listed with a message, so
//! that the handler can name the file.

use std::collections::BTreeMap;
use std::fs::{File, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use memmap2::Mmap;

use super::error::Error;
use super::interrupt::lock;

/// By each map's first address: its length, and the error for it.
static MAPS: Mutex<BTreeMap<usize, (usize, String)>> = Mutex::new(BTreeMap::new());

#[derive(Debug)]
pub struct MappedFile {
    pub map: Mmap,
    path: PathBuf,
    when_mapped: Metadata,
}

impl MappedFile {
    pub fn new(path: &Path, file: &File) -> io::Result<Self> {
        let when_mapped = file.metadata()?;
        // SAFETY: the map is only read. If another program rewrites the file meanwhile, the run
        // ends with an error, by `check_unchanged` or by the handler below.
        let map = unsafe { Mmap::map(file) }?;
        let message = changed(path).to_string().replace(|c: char| c.is_control() && c != '\n', "?");
        lock(&MAPS).insert(map.as_ptr().addr(), (map.len(), format!("error: {message}\n")));
        Ok(Self { map, path: path.to_owned(), when_mapped })
    }

    /// A file that was removed, or replaced by another, keeps its old bytes in the map.
    pub fn check_unchanged(&self) -> Result<(), Error> {
        let (Ok(now), then) = (self.path.metadata(), &self.when_mapped) else { return Ok(()) };
        let differs = now.len() != then.len() || now.modified().ok() != then.modified().ok();
        if differs && is_one_file(&now, then) { Err(changed(&self.path)) } else { Ok(()) }
    }
}

impl Drop for MappedFile {
    fn drop(&mut self) {
        lock(&MAPS).remove(&self.map.as_ptr().addr());
    }
}

fn changed(path: &Path) -> Error {
    let fix = "Run padscan again when the build or the copy has finished.";
    Error::new(path, "the file changed while it was being read", fix)
}

#[cfg(unix)]
fn is_one_file(one: &Metadata, other: &Metadata) -> bool {
    use std::os::unix::fs::MetadataExt;
    (one.dev(), one.ino()) == (other.dev(), other.ino())
}

/// Windows lets nobody replace a file that is mapped.
#[cfg(not(unix))]
fn is_one_file(_: &Metadata, _: &Metadata) -> bool {
    true
}

/// From now on, a file that shrinks while it is read ends the process with a message.
#[cfg(unix)]
pub fn catch_truncation() {
    use nix::libc::{c_int, c_void, siginfo_t};
    use nix::sys::signal::{SaFlags, SigAction, SigHandler, SigSet, Signal, sigaction, signal};

    extern "C" fn on_bus_error(_: c_int, info: *mut siginfo_t, _: *mut c_void) {
        // SAFETY: the system hands a handler of this kind a valid `siginfo_t`.
        let address = unsafe { (*info).si_addr() }.addr();
        // No thread reads a map while it holds this lock, so the interrupted one does not hold it.
        let maps = lock(&MAPS);
        match maps.range(..=address).next_back() {
            Some((start, (length, message))) if address - start < *length => {
                super::interrupt::end_with(message)
            }
            // SAFETY: this sets no handler. The fault comes again, and has its usual effect.
            _ => _ = unsafe { signal(Signal::SIGBUS, SigHandler::SigDfl) },
        }
    }
    let handler = SigHandler::SigAction(on_bus_error);
    let action = SigAction::new(handler, SaFlags::empty(), SigSet::empty());
    // SAFETY: the handler allocates nothing. If it cannot be set, the signal keeps its usual effect.
    let _ = unsafe { sigaction(Signal::SIGBUS, &action) };
}

/// Windows lets nobody shorten a file that is mapped.
#[cfg(not(unix))]
pub fn catch_truncation() {}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_rewritten_file_is_noticed_and_a_replaced_one_is_no_harm() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("app");
        std::fs::write(&path, "old").unwrap();
        let mapped = MappedFile::new(&path, &File::open(&path).unwrap()).unwrap();
        assert!(mapped.check_unchanged().is_ok());
        std::fs::write(&path, "longer").unwrap();
        assert!(mapped.check_unchanged().unwrap_err().cause.contains("changed"));
        std::fs::remove_file(&path).unwrap();
        std::fs::write(&path, "another file").unwrap();
        assert!(mapped.check_unchanged().is_ok());
    }
}
