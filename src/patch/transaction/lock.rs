//! Keeps two runs from editing the same sources. The system releases the lock when a run ends, however it ends.

use std::fs::File;
use std::path::Path;

use crate::input::Error;

pub struct Lock {
    #[cfg(unix)]
    _folders: Vec<nix::fcntl::Flock<File>>,
    #[cfg(windows)]
    _file: File,
}

impl Lock {
    /// The folders above `root` get a shared lock, so that a run with one of them as its root is kept out too.
    #[cfg(unix)]
    pub fn take(root: &Path) -> Result<Self, Error> {
        use nix::errno::Errno;
        use nix::fcntl::{Flock, FlockArg};

        let lock = |folder: File, kind| Flock::lock(folder, kind).map_err(|(_, errno)| errno);
        let folder = File::open(root).map_err(|error| Error::io(root, &error))?;
        let mut folders = match lock(folder, FlockArg::LockExclusiveNonblock) {
            Ok(locked) => vec![locked],
            Err(Errno::EWOULDBLOCK) => return Err(busy(root)),
            Err(errno) => {
                let fix = "Leave out --write and --build, and apply the patch that fix prints.";
                return Err(Error::new(root, format!("it cannot be locked: {errno}"), fix));
            }
        };
        // A folder that cannot be opened or locked cannot be the root of another run by this user.
        for above in root.ancestors().skip(1) {
            match File::open(above).map(|folder| lock(folder, FlockArg::LockSharedNonblock)) {
                Ok(Ok(locked)) => folders.push(locked),
                Ok(Err(Errno::EWOULDBLOCK)) => return Err(busy(above)),
                _ => {}
            }
        }
        Ok(Self { _folders: folders })
    }

    #[cfg(windows)]
    pub fn take(root: &Path) -> Result<Self, Error> {
        use std::os::windows::fs::OpenOptionsExt;
        const DELETE_ON_CLOSE: u32 = 0x0400_0000;
        const OPEN_REPARSE_POINT: u32 = 0x0020_0000;
        const SHARING_VIOLATION: i32 = 32;

        let (path, mut options) = (root.join(".padscan-lock"), File::options());
        options.write(true).create(true).truncate(false).share_mode(0);
        match options.custom_flags(DELETE_ON_CLOSE | OPEN_REPARSE_POINT).open(&path) {
            Ok(file) => Ok(Self { _file: file }),
            Err(error) if error.raw_os_error() == Some(SHARING_VIOLATION) => Err(busy(root)),
            Err(error) => Err(Error::io(&path, &error)),
        }
    }
}

fn busy(folder: &Path) -> Error {
    Error::new(
        folder,
        "another run of fix is editing these sources",
        "Wait for it to end, build again, and then run fix again.",
    )
}
