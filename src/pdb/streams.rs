//! Finds the types, source files and symbols among a PDB's streams.

use std::sync::OnceLock;

use pdb::{FallibleIterator, PdbInternalSectionOffset, StreamIndex};

use super::batch::{self, Read};
use super::codeview::{FIRST_INDEX, S_COMPILE3};
use super::fault::{Fault, Result};
use super::leaf::Table;
use super::reader::{Reader, text};
use super::sources::Sources;
use super::symbols::{Address, Symbols};
use super::types::Types;
use crate::input::{self, Bytes, Error, Input};

const INFO_STREAM: StreamIndex = StreamIndex(1);
const TYPE_STREAM: StreamIndex = StreamIndex(2);
const ID_STREAM: StreamIndex = StreamIndex(4);
/// Bytes before the info stream's list of named streams, and before the first file name.
const INFO_HEADER: usize = 28;
const NAMES_HEADER: usize = 12;

pub fn read(input: &Input, bytes: &Bytes, image: Option<&Bytes>) -> Result<Read, Error> {
    let path = input.debug_file.as_deref().unwrap_or(&input.path);
    let damaged = |error| Error::damaged(path, error);
    let mut pdb = input::open_pdb(bytes).map_err(damaged)?;
    let (types, ids) =
        (pdb.raw_stream(TYPE_STREAM).map_err(damaged)?, pdb.raw_stream(ID_STREAM).ok().flatten());
    let types = types
        .as_ref()
        .map_or(Ok(&[][..]), |stream| records_of(stream.as_slice()))
        .map_err(|fault| Error::damaged(path, fault))?;
    let ids =
        ids.as_ref().and_then(|stream| records_of(stream.as_slice()).ok()).unwrap_or_default();
    let info = pdb.raw_stream(INFO_STREAM).ok().flatten();
    let files = info.and_then(|info| pdb.raw_stream(names_stream(info.as_slice()).ok()??).ok()?);
    let globals = pdb.global_symbols().ok();
    let image = image.and_then(|image| object::File::parse(&**image).ok());

    let mut symbols = Symbols::default();
    if let Some(mut all) = globals.as_ref().map(|globals| globals.iter()) {
        while let Ok(Some(symbol)) = all.next() {
            let _ = symbols.add(symbol.raw_bytes());
        }
    }
    let _ = add_compilers(&mut pdb, &mut symbols);
    if let Some(image) = &image
        && !symbols.vbtable_places.is_empty()
        && let Ok(addresses) = pdb.address_map()
    {
        let table = |&(name, Address { offset, section }): &(_, Address)| {
            let address = PdbInternalSectionOffset { offset, section }.to_rva(&addresses)?;
            Some((name, input::image_bytes_at(image, address.0)?))
        };
        symbols.vbtables = symbols.vbtable_places.iter().filter_map(table).collect();
    }
    let file_at = |offset: u32| {
        let mut names = Reader(files.as_ref()?.as_slice().get(NAMES_HEADER..)?);
        Some(text(names.skip(offset as usize).ok()?.name().ok()?))
    };
    let table = OnceLock::new();
    let (types, sources) = rayon::join(
        || Types::new(table.get_or_init(|| Table::new(types)), input.target),
        || Sources::new(&Table::new(ids), file_at),
    );
    Ok(batch::decode(path, types, &sources, symbols))
}

/// The records that follow a type stream's header.
fn records_of(stream: &[u8]) -> Result<&[u8]> {
    let mut header = Reader(stream);
    let (start, first, length) = (header.skip(4)?.u32()?, header.u32()?, header.skip(4)?.u32()?);
    if first != FIRST_INDEX {
        return Err(Fault::FirstIndex(first));
    }
    Reader(stream).skip(start as usize)?.take(length as usize)
}

/// The stream of file names. pdb2's own search for it panics on a damaged index.
fn names_stream(info: &[u8]) -> Result<Option<StreamIndex>> {
    let mut reader = Reader(info);
    let length = reader.skip(INFO_HEADER)?.u32()?;
    let (names, count) = (reader.take(length as usize)?, reader.u32()?);
    reader.skip(4)?;
    for _bit_set in 0..2 {
        let words = reader.u32()? as usize;
        reader.skip(words.saturating_mul(4))?;
    }
    for _ in 0..count {
        let (name, stream) = (reader.u32()?, reader.u32()?);
        if Reader(names).skip(name as usize)?.name()? == b"/names" {
            return Ok(Some(StreamIndex(stream as u16)));
        }
    }
    Ok(None)
}

fn add_compilers(
    pdb: &mut pdb::PDB<'static, impl pdb::Source<'static> + 'static>,
    symbols: &mut Symbols,
) -> pdb::Result<()> {
    let debug = pdb.debug_information()?;
    let mut modules = debug.modules()?;
    while let Some(module) = modules.next()? {
        let Some(info) = pdb.module_info(&module)? else { continue };
        if let Some(symbol) =
            info.symbols()?.take(4).find(|symbol| Ok(symbol.raw_kind() == S_COMPILE3))?
        {
            let _ = symbols.add_compiler(&symbol.raw_bytes()[2..]);
        }
    }
    Ok(())
}
