//! A compressed section, which can be inflated whole or read as a stream.

use std::io::{BufReader, Read};
use std::sync::OnceLock;

use object::{CompressedData, CompressionFormat};

use super::bytes::{Bytes, zeroed};
use crate::model::limits;

/// zlib cannot shrink data further than this.
const ZLIB_RATIO: u64 = 1032;
/// Stored bytes that a stream takes at a time.
const BUFFER: usize = 128 << 10;

/// Lets go of a file's pages once they are read.
struct ReadOnce<'a> {
    bytes: &'a Bytes,
    at: usize,
}

impl Read for ReadOnce<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let (start, length) = (self.at, (&self.bytes[self.at..]).read(buffer)?);
        self.at += length;
        self.bytes.release_pages_behind(start..self.at);
        Ok(length)
    }
}

pub struct Deflated {
    stored: Bytes,
    /// False means that the section is compressed with zstd.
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
        let stored = BufReader::with_capacity(BUFFER, ReadOnce { bytes: &self.stored, at: 0 });
        if self.is_zlib {
            Some(Box::new(flate2::bufread::ZlibDecoder::new(stored)))
        } else {
            Some(Box::new(zstd::Decoder::with_buffer(stored).ok()?))
        }
    }

    pub fn whole(&self) -> Result<&Bytes, &String> {
        self.whole.get_or_init(|| self.inflate()).as_ref()
    }

    fn inflate(&self) -> Result<Bytes, String> {
        let Self { stored, size, .. } = self;
        let mut out = zeroed(*size as usize)
            .map_err(|error| format!("there is no memory for its {size} bytes: {error}"))?;
        let written = if self.is_zlib {
            let mut inflater = libdeflater::Decompressor::new();
            inflater.zlib_decompress(stored, &mut out).map_err(|error| error.to_string())?
        } else {
            zstd::bulk::decompress_to_buffer(stored, &mut out).map_err(|error| error.to_string())?
        };
        stored.release_file_pages();
        if written as u64 == *size {
            Ok(out.into())
        } else {
            Err("it inflates to the wrong size".to_owned())
        }
    }
}
