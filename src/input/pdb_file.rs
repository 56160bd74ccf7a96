//! Opens a PDB from its map, and reads what identifies it.

use std::io;
use std::path::Path;

use pdb::{MachineType, PDB, SourceSlice, SourceView};
use rayon::prelude::*;

use super::bytes::{Bytes, zeroed};
use super::error::{Error, hex};

/// Bytes that one thread copies at a time.
const CHUNK: usize = 1 << 20;

/// Serves a PDB's streams from its map, copying only those whose pages are scattered.
#[derive(Debug)]
pub struct MappedPdb(Bytes);

impl SourceView<'_> for Bytes {
    fn as_slice(&self) -> &[u8] {
        self
    }
}

impl pdb::Source<'static> for MappedPdb {
    fn view(
        &mut self,
        slices: &[SourceSlice],
    ) -> io::Result<Box<dyn SourceView<'static> + Send + Sync>> {
        let past_end = || {
            io::Error::new(io::ErrorKind::UnexpectedEof, "a stream lies past the end of the file")
        };
        let piece = |slice: &SourceSlice| self.0.get(slice.offset as usize..)?.get(..slice.size);
        let pieces: Vec<&[u8]> =
            slices.iter().map(piece).collect::<Option<_>>().ok_or_else(past_end)?;
        Ok(Box::new(match pieces[..] {
            [whole] => self.0.share(whole),
            _ if pieces.iter().map(|piece| piece.len()).sum::<usize>() > self.0.len() => {
                return Err(past_end());
            }
            _ => {
                let whole = joined(&pieces)?;
                if whole.len() > CHUNK {
                    // Otherwise the stream would be in memory twice.
                    self.0.release_file_pages();
                }
                whole
            }
        }))
    }
}

fn joined(pieces: &[&[u8]]) -> io::Result<Bytes> {
    let length = pieces.iter().map(|piece| piece.len()).sum();
    if length <= CHUNK {
        return Ok(pieces.concat().into());
    }
    let mut whole = zeroed(length)?;
    let mut rest = &mut whole[..];
    let chunks = pieces.iter().flat_map(|piece| piece.chunks(CHUNK));
    let copies: Vec<_> =
        chunks.filter_map(|from| Some((rest.split_off_mut(..from.len())?, from))).collect();
    copies.into_par_iter().for_each(|(to, from)| to.copy_from_slice(from));
    Ok(whole.into())
}

pub fn open_pdb(bytes: &Bytes) -> pdb::Result<PDB<'static, MappedPdb>> {
    PDB::open(MappedPdb(bytes.clone()))
}

/// What an image and its PDB have in common.
#[derive(Clone, Copy, PartialEq)]
pub struct Identity {
    /// As it is stored: the first three fields little-endian.
    pub guid: [u8; 16],
    /// None where any age will do.
    pub age: Option<u32>,
}

impl Identity {
    pub fn accepts(&self, pdb: &Self) -> bool {
        self.guid == pdb.guid && (self.age.is_none() || self.age == pdb.age)
    }

    fn guid_text(&self) -> String {
        let mut guid = self.guid;
        for field in [0..4, 4..6, 6..8] {
            guid[field].reverse();
        }
        [0..4, 4..6, 6..8, 8..10, 10..16].map(|field| hex(&guid[field])).join("-").to_uppercase()
    }

    pub fn text(&self) -> String {
        self.guid_text() + &self.age.map(|age| format!(", age {age}")).unwrap_or_default()
    }

    /// The name of the PDB's folder in a symbol store.
    pub fn store_key(&self) -> String {
        format!("{}{:X}", self.guid_text().replace('-', ""), self.age.unwrap_or(1))
    }
}

pub struct Header {
    pub identity: Identity,
    /// None in a compiler's PDB, which no linker has seen.
    pub machine: Option<MachineType>,
}

pub fn read_header(path: &Path, bytes: &Bytes) -> Result<Header, Error> {
    let damaged = |error| Error::damaged(path, error);
    let mut pdb = open_pdb(bytes).map_err(damaged)?;
    let information = pdb.pdb_information().map_err(damaged)?;
    let debug = pdb.debug_information().ok();
    // Tools that rewrite a PDB raise the age in its first stream; the image knows the linker's.
    let age = debug.as_ref().and_then(|debug| debug.age()).unwrap_or(information.age);
    let identity = Identity { guid: information.guid.to_bytes_le(), age: Some(age) };
    let machine = debug.and_then(|debug| debug.machine_type().ok());
    Ok(Header { identity, machine: machine.filter(|&machine| machine != MachineType::Unknown) })
}
