//! A cheap, shared handle on some bytes of a mapped file or an inflated section.

use std::ops::{Deref, Range};
use std::path::Path;
use std::sync::Arc;

use memmap2::MmapMut;

use super::disk;
use super::error::Error;
use super::mapped::MappedFile;
use super::memory;

#[derive(Debug)]
enum Storage {
    File(MappedFile),
    Anonymous(MmapMut),
    Owned(Vec<u8>),
}

#[derive(Clone, Debug, Default)]
pub struct Bytes {
    storage: Option<Arc<Storage>>,
    range: Range<usize>,
}

impl Bytes {
    /// Maps a regular file. A pipe or a device is refused before it is opened, since that can block.
    pub fn map(path: &Path) -> Result<Self, Error> {
        let io = |error| Error::io(path, &error);
        let metadata = disk::metadata(path).map_err(io)?;
        if !metadata.is_file() {
            let fix = "Name a file on disk; pipes and devices are not read.";
            return Err(Error::new(path, "not a regular file", fix));
        }
        if metadata.len() == 0 {
            return Err(Error::no_types(path, "the file is empty", "Build or copy it again."));
        }
        let file = disk::open(path).map_err(io)?;
        match MappedFile::new(path, &file) {
            Ok(file) => {
                Ok(Self { range: 0..file.map.len(), storage: Some(Arc::new(Storage::File(file))) })
            }
            Err(error) if error.kind() == std::io::ErrorKind::OutOfMemory => Err(io(error)),
            // Some file systems cannot be mapped, such as sysfs, which has the kernel's own BTF.
            Err(_) => Ok(disk::read(path).map_err(io)?.into()),
        }
    }

    /// Fails if these bytes are a file's, and another program has written to it since it was opened.
    pub fn check_unchanged(&self) -> Result<(), Error> {
        match self.storage.as_deref() {
            Some(Storage::File(file)) => file.check_unchanged(),
            _ => Ok(()),
        }
    }

    pub fn shares_storage_with(&self, other: &Self) -> bool {
        self.storage.as_ref().map(Arc::as_ptr) == other.storage.as_ref().map(Arc::as_ptr)
    }

    /// A handle on `part`, which was borrowed from these bytes.
    pub fn share(&self, part: &[u8]) -> Self {
        let start = part.as_ptr().addr().wrapping_sub(self.as_ptr().addr());
        if part.is_empty() || start.saturating_add(part.len()) > self.len() {
            return part.to_vec().into();
        }
        let start = self.range.start + start;
        Self { storage: self.storage.clone(), range: start..start + part.len() }
    }

    /// Tells the system that the pages of a mapped file behind these bytes are not needed again
    /// soon. They read the same afterwards.
    pub fn release_file_pages(&self) {
        #[cfg(unix)]
        if let Some(Storage::File(MappedFile { map, .. })) = self.storage.as_deref() {
            let advice = memmap2::UncheckedAdvice::DontNeed;
            // SAFETY: the pages of a read-only map of a file come back unchanged.
            let _ =
                unsafe { map.unchecked_advise_range(advice, self.range.start, self.range.len()) };
        }
    }

    /// For a reader that goes through these bytes in order, and has just read `part`. Releasing
    /// what lies well behind it takes an audit of the kernel to under half the memory.
    /// Returns whether it released any.
    pub fn release_pages_behind(&self, part: Range<usize>) -> bool {
        /// Releasing pages interrupts every thread, so they are released in large steps.
        const STRIDE: usize = 4 << 20;
        let is_due = part.start / STRIDE < part.end / STRIDE;
        if is_due {
            self.share(&self[..part.start.saturating_sub(STRIDE)]).release_file_pages();
        }
        is_due
    }
}

/// Unlike a vector, a map can spare most of its page faults.
pub fn zeroed(length: usize) -> std::io::Result<MmapMut> {
    let map = MmapMut::map_anon(length).inspect_err(|_| memory::end_if_own_process())?;
    #[cfg(target_os = "linux")]
    let _ = map.advise(memmap2::Advice::HugePage);
    Ok(map)
}

impl From<MmapMut> for Bytes {
    fn from(map: MmapMut) -> Self {
        Self { range: 0..map.len(), storage: Some(Arc::new(Storage::Anonymous(map))) }
    }
}

impl From<Vec<u8>> for Bytes {
    fn from(bytes: Vec<u8>) -> Self {
        Self { range: 0..bytes.len(), storage: Some(Arc::new(Storage::Owned(bytes))) }
    }
}

impl Deref for Bytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self.storage.as_deref() {
            Some(Storage::File(file)) => &file.map[self.range.clone()],
            Some(Storage::Anonymous(map)) => &map[self.range.clone()],
            Some(Storage::Owned(bytes)) => &bytes[self.range.clone()],
            None => &[],
        }
    }
}
