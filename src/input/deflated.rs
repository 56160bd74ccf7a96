//! A compressed section, which can be inflated whole or read as a stream.

use std::io::Read;
use std::sync::OnceLock;

use memmap2::MmapMut;
use object::{CompressedData, CompressionFormat};

use super::Bytes;
use crate::model::limits;

/// zlib cannot shrink data further than this.
const ZLIB_RATIO: u64 = 1032;

pub struct Deflated {
    stored: Bytes,
    /// Or else zstd.
    is_zlib: bool,
    /// When inflated.
    pub size: u64,
    whole: OnceLock<Result<Bytes, String>>,
}

impl Deflated {
    /// `stored` lies in `file`.
    pub fn new(file: &Bytes, stored: CompressedData) -> Result<Self, String> {
        let (size, is_zlib) = (stored.uncompressed_size, stored.format == CompressionFormat::Zlib);
        let claim = format!("it claims {size} bytes when inflated");
        if size > limits::INFLATED_BYTES {
            return Err(format!("{claim}, past the limit of {} GiB", limits::INFLATED_BYTES >> 30));
        } else if is_zlib && size > (stored.data.len() as u64).saturating_mul(ZLIB_RATIO) {
            return Err(format!("{claim}, more than zlib can give"));
        }
        Ok(Self { stored: file.share(stored.data), is_zlib, size, whole: OnceLock::new() })
    }

    pub fn reader(&self) -> Option<Box<dyn Read + '_>> {
        Some(match self.is_zlib {
            true => Box::new(flate2::bufread::ZlibDecoder::new(&*self.stored)),
            false => Box::new(zstd::Decoder::with_buffer(&*self.stored).ok()?),
        })
    }

    pub fn whole(&self) -> Result<&Bytes, &String> {
        self.whole.get_or_init(|| self.inflate()).as_ref()
    }

    fn inflate(&self) -> Result<Bytes, String> {
        let Self { stored, size, .. } = self;
        // Unlike a vector, a map reports a lack of memory, and costs nothing until it is written.
        let mut out = MmapMut::map_anon(*size as usize)
            .map_err(|error| format!("inflating {size} bytes: {error}"))?;
        let write = |out: &mut [u8]| match self.is_zlib {
            true => libdeflater::Decompressor::new()
                .zlib_decompress(stored, out)
                .map_err(|it| it.to_string()),
            false => zstd::bulk::decompress_to_buffer(stored, out).map_err(|it| it.to_string()),
        };
        let written = fill(&mut out, write, stored.len())?;
        stored.release_file_pages();
        if written as u64 == *size {
            Ok(out.into())
        } else {
            Err("it inflates to the wrong size".to_owned())
        }
    }
}

#[cfg(not(target_os = "linux"))]
fn fill<T>(map: &mut MmapMut, write: impl FnOnce(&mut [u8]) -> T, _input_bytes: usize) -> T {
    write(map)
}

/// Inflating cannot be shared between cores, but the page faults of its output can.
#[cfg(target_os = "linux")]
fn fill<T>(map: &mut MmapMut, write: impl FnOnce(&mut [u8]) -> T, input_bytes: usize) -> T {
    use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
    const PAGES_AHEAD: usize = 2 << 20;

    // SAFETY: while this slice lives, `map` is used only for advice, which touches no byte.
    let bytes = unsafe { std::slice::from_raw_parts_mut(map.as_mut_ptr(), map.len()) };
    let is_written = AtomicBool::new(false);
    std::thread::scope(|scope| {
        // A size that the input cannot account for is not given memory ahead of need.
        let ahead = bytes.len().min(input_bytes.saturating_mul(32));
        if ahead > 4 * PAGES_AHEAD && rayon::current_num_threads() > 1 {
            let starts = (0..ahead - PAGES_AHEAD)
                .step_by(PAGES_AHEAD)
                .take_while(|_| !is_written.load(Relaxed));
            scope.spawn(|| {
                starts.for_each(|start| {
                    drop(map.advise_range(memmap2::Advice::PopulateWrite, start, PAGES_AHEAD))
                })
            });
        }
        let result = write(bytes);
        is_written.store(true, Relaxed);
        result
    })
}
