//! The folder of entries. It may hold other files too, which are never touched.

use std::cmp::Reverse;
use std::fs::{self, DirBuilder, File, Metadata};
use std::io;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use etcetera::BaseStrategy;

use super::Key;
use crate::input::{MappedFile, on_interrupt};

const VARIABLE: &str = "PADSCAN_CACHE_DIR";
/// The most bytes that all entries take together.
const CAPACITY: u64 = 2 << 30;
const ENTRY_SUFFIX: &str = ".padscan-cache";
const PARTIAL_SUFFIX: &str = ".padscan-partial";
/// A partial file that nobody has written to for this long was left by a run that was killed.
const ABANDONED: Duration = Duration::from_secs(600);

#[derive(Clone)]
pub struct Folder(PathBuf);

impl Folder {
    pub fn find() -> Option<Self> {
        let chosen = std::env::var_os(VARIABLE).filter(|path| !path.is_empty()).map(PathBuf::from);
        let native = || etcetera::base_strategy::choose_native_strategy().ok();
        chosen.or_else(|| Some(native()?.cache_dir().join("padscan").join("types"))).map(Self)
    }

    fn path(&self, key: Key) -> PathBuf {
        self.0.join(format!("{:032x}{ENTRY_SUFFIX}", key.0))
    }

    pub fn map(&self, key: Key) -> io::Result<MappedFile> {
        let path = self.path(key);
        // Opening a pipe could block.
        if !path.symlink_metadata()?.is_file() {
            return Err(io::ErrorKind::InvalidData.into());
        }
        let file = File::open(&path)?;
        if !is_private(&file.metadata()?) {
            return Err(io::ErrorKind::PermissionDenied.into());
        }
        MappedFile::new(&path, &file)
    }

    /// Moves the entry to the end of the queue for removal.
    pub fn mark_used(&self, key: Key) {
        let file = File::options().write(true).open(self.path(key));
        let _ = file.and_then(|file| file.set_modified(SystemTime::now()));
    }

    /// `fill` is given a file and the most bytes that it may write. Other runs see either the old
    /// entry or the whole new one, and a run that has mapped the old entry keeps it.
    pub fn write(
        &self,
        key: Key,
        fill: impl FnOnce(&File, u64) -> io::Result<()>,
    ) -> io::Result<()> {
        let mut builder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(&self.0)?;
        // Only the user can read a temporary file.
        let partial = tempfile::Builder::new().suffix(PARTIAL_SUFFIX).tempfile_in(&self.0)?;
        let partial_path = partial.path().to_owned();
        let _clean_up = on_interrupt(move || _ = fs::remove_file(partial_path));
        fill(partial.as_file(), CAPACITY.min(largest_file()))?;
        partial.persist(self.path(key))?;
        self.trim()
    }

    /// Removes abandoned files, and the entries that were used longest ago until the rest fit.
    fn trim(&self) -> io::Result<()> {
        let mut entries = Vec::new();
        for entry in self.0.read_dir()?.flatten() {
            let Ok(file) = entry.metadata() else { continue };
            let (name, used) = (entry.file_name().to_string_lossy().into_owned(), file.modified()?);
            if name.ends_with(ENTRY_SUFFIX) {
                entries.push((Reverse(used), file.len(), entry.path()));
            } else if name.ends_with(PARTIAL_SUFFIX)
                && used.elapsed().is_ok_and(|idle| idle > ABANDONED)
            {
                let _ = fs::remove_file(entry.path());
            }
        }
        entries.sort_unstable();
        let mut total = 0u64;
        for (_, bytes, path) in entries {
            total = total.saturating_add(bytes);
            if total > CAPACITY {
                // Another run may have removed it already.
                let _ = fs::remove_file(path);
            }
        }
        Ok(())
    }
}

/// Whether the file is the user's own, and nobody else can have changed it.
#[cfg(unix)]
fn is_private(file: &Metadata) -> bool {
    use std::os::unix::fs::MetadataExt;
    file.uid() == nix::unistd::geteuid().as_raw() && file.mode() & 0o077 == 0
}

/// Windows keeps the user's cache folder private.
#[cfg(not(unix))]
fn is_private(_: &Metadata) -> bool {
    true
}

/// Writing past the limit of `ulimit -f` would end the process with a signal.
#[cfg(unix)]
fn largest_file() -> u64 {
    use nix::sys::resource::{Resource, getrlimit};
    getrlimit(Resource::RLIMIT_FSIZE).map_or(u64::MAX, |(soft, _)| soft as _)
}

#[cfg(not(unix))]
fn largest_file() -> u64 {
    u64::MAX
}
