//! A cheap, shared handle on some bytes of a mapped file or an inflated section.

use std::fs::File;
use std::ops::{Deref, Range};
use std::path::Path;
use std::sync::Arc;

use memmap2::{Mmap, MmapMut};

use super::error::Error;

#[derive(Debug)]
enum Storage {
    File(Mmap),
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
        let metadata = std::fs::metadata(path).map_err(io)?;
        if !metadata.is_file() {
            let fix = "Name a file on disk; pipes and devices are not read.";
            return Err(Error::new(path, "not a regular file", fix));
        }
        if metadata.len() == 0 {
            return Err(Error::no_types(path, "the file is empty", "Build or copy it again."));
        }
        let file = File::open(path).map_err(io)?;
        // SAFETY: the map is only read. Like a linker, padscan relies on nobody rewriting an input
        // in place while it runs.
        match unsafe { Mmap::map(&file) } {
            Ok(map) => {
                Ok(Self { range: 0..map.len(), storage: Some(Arc::new(Storage::File(map))) })
            }
            // The kernel's own BTF lives in sysfs, which cannot be mapped.
            Err(_) if path.starts_with("/sys") => Ok(std::fs::read(path).map_err(io)?.into()),
            Err(error) => Err(io(error)),
        }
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
        if let Some(Storage::File(map)) = self.storage.as_deref() {
            let advice = memmap2::UncheckedAdvice::DontNeed;
            // SAFETY: the pages of a read-only map of a file come back unchanged.
            let _ =
                unsafe { map.unchecked_advise_range(advice, self.range.start, self.range.len()) };
        }
    }
}

/// Unlike a vector, a map reports a lack of memory, and can spare most of its page faults.
pub fn zeroed(length: usize) -> std::io::Result<MmapMut> {
    let map = MmapMut::map_anon(length)?;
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
            Some(Storage::File(map)) => &map[self.range.clone()],
            Some(Storage::Anonymous(map)) => &map[self.range.clone()],
            Some(Storage::Owned(bytes)) => &bytes[self.range.clone()],
            None => &[],
        }
    }
}
