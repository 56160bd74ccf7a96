//! Finds the types, source files and symbols among a PDB's streams.

use std::fmt::Display;
use std::sync::OnceLock;

use pdb::{FallibleIterator, PdbInternalSectionOffset, StreamIndex, SymbolIndex};

use super::batch::{self, Read};
use super::codeview::{
    FIRST_INDEX, S_COMPILE3, S_GDATA32, S_GPROC32, S_GTHREAD32, S_LDATA32, S_LPROC32, S_LTHREAD32,
};
use super::fault::{Fault, Result};
use super::leaf::Table;
use super::reader::{Reader, text};
use super::sources::Sources;
use super::symbols::{Address, Symbols};
use super::types::Types;
use crate::input::{self, Bytes, Error, Input, MappedPdb, Options};

const INFO_STREAM: StreamIndex = StreamIndex(1);
const TYPE_STREAM: StreamIndex = StreamIndex(2);
const DEBUG_STREAM: StreamIndex = StreamIndex(3);
const ID_STREAM: StreamIndex = StreamIndex(4);
/// Bytes before the info stream's list of named streams, and before the first file name.
const INFO_HEADER: usize = 28;
const NAMES_HEADER: usize = 12;

/// The info stream ends with a word for each feature. This one is `/DEBUG:FASTLINK`.
const FASTLINK: &[u8] = b"MINI";

type Pdb = pdb::PDB<'static, MappedPdb>;
type Failure = Box<dyn std::error::Error>;

pub fn read(
    input: &Input,
    bytes: &Bytes,
    image: Option<&Bytes>,
    options: &Options,
) -> Result<Read, Error> {
    let path = input.debug_file.as_deref().unwrap_or(&input.path);
    let damaged = |error| Error::damaged(path, error);
    let mut pdb = input::open_pdb(bytes).map_err(damaged)?;
    let mut stream = |index| match pdb.raw_stream(index) {
        Err(pdb::Error::StreamNotFound(_)) => Ok(None),
        found => found.map_err(damaged),
    };
    let (info, types, ids) = (stream(INFO_STREAM)?, stream(TYPE_STREAM)?, stream(ID_STREAM)?);
    // A compiler's own PDB has no modules and no symbols.
    let is_linked = stream(DEBUG_STREAM)?.is_some_and(|debug| !debug.as_slice().is_empty());
    let [info, types, ids] = [&info, &types, &ids]
        .map(|stream| stream.as_ref().map_or(&[][..], |stream| stream.as_slice()));
    if info.rchunks(4).take(3).any(|feature| feature == FASTLINK) {
        let cause = "it was linked with /DEBUG:FASTLINK, which leaves the types in the objects";
        return Err(Error::no_types(path, cause, "Link with /DEBUG:FULL, or pass the objects."));
    }
    let types = records_of(types).map_err(|fault| Error::damaged(path, fault))?;
    let mut symbols = Symbols::default();
    let ids = or_damage(records_of(ids), "the source lines", &mut symbols).unwrap_or_default();
    let files = or_damage(names_stream(info), "the names of files", &mut symbols).flatten();
    let files = files.map(stream).transpose()?.flatten();
    let image = image.and_then(|image| object::File::parse(&**image).ok());

    let globals = match is_linked.then(|| pdb.global_symbols()) {
        None | Some(Err(pdb::Error::GlobalSymbolsNotFound)) => None,
        Some(globals) => or_damage(globals, "the global symbols", &mut symbols),
    };
    symbols.publics = options.reads_vtables.then(Vec::new);
    let file_at = |offset: u32| {
        let mut names = Reader(files.as_ref()?.as_slice().get(NAMES_HEADER..)?);
        Some(text(names.skip(offset as usize).ok()?.name().ok()?))
    };
    // One thread indexes the types while this one reads the symbols.
    let (table, mut indexed) = (OnceLock::new(), None);
    let (sources, unread) = rayon::in_place_scope(|scope| {
        let index = || Types::new(table.get_or_init(|| Table::new(types)), input.target);
        let indexed = &mut indexed;
        scope.spawn(move |_| *indexed = Some(index()));
        if let Some(globals) = &globals {
            let added = add_globals(globals, &mut symbols, input);
            or_damage(added, "the global symbols", &mut symbols);
        }
        if is_linked {
            let added = add_modules(&mut pdb, &mut symbols, input.data_source.is_some());
            or_damage(added, "the modules", &mut symbols);
        }
        // The modules are not read again.
        bytes.release_file_pages();
        let ids = Table::new(ids);
        (Sources::new(&ids, file_at), ids.unread)
    });
    let types = indexed.expect("a scope waits for its task");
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
    if let Some((image, publics)) = image.as_ref().zip(symbols.publics.take())
        && let Ok(addresses) = pdb.address_map()
    {
        let place = |(name, Address { offset, section })| {
            Some((name, PdbInternalSectionOffset { offset, section }.to_rva(&addresses)?.0))
        };
        let publics: Vec<_> = publics.into_iter().filter_map(place).collect();
        symbols.table_images = super::table_images::in_image(image, &publics);
    }
    if unread > 0 {
        symbols.damage.push(format!("the last {unread} bytes of source lines are damaged"));
    }
    Ok(batch::decode(path, types, &sources, symbols, options))
}

/// Types can be read without `what`, but they lose names, files or languages.
fn or_damage<T>(result: Result<T, impl Display>, what: &str, symbols: &mut Symbols) -> Option<T> {
    result.map_err(|error| symbols.damage.push(format!("{what} cannot be read: {error}"))).ok()
}

/// The records that follow a type stream's header.
fn records_of(stream: &[u8]) -> Result<&[u8]> {
    if stream.is_empty() {
        return Ok(stream);
    }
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

fn add_globals<'a>(
    globals: &'a pdb::SymbolTable,
    symbols: &mut Symbols<'a>,
    input: &Input,
) -> Result<(), Failure> {
    let mut all = globals.iter();
    while let Some(symbol) = all.next()? {
        symbols.add(symbol.raw_bytes(), &input.linkage)?;
    }
    Ok(())
}

/// Each module names its compiler, and has the types of its functions and their statics.
fn add_modules(pdb: &mut Pdb, symbols: &mut Symbols, wants_statics: bool) -> Result<(), Failure> {
    /// The compiler's symbol is among the first few.
    const OPENING: usize = 4;
    let debug = pdb.debug_information()?;
    let mut modules = debug.modules()?;
    while let Some(module) = modules.next()? {
        let Some(info) = pdb.module_info(&module)? else { continue };
        let mut own = match info.symbols() {
            // Resource compilers still write an older form, which has neither.
            Err(pdb::Error::UnimplementedFeature(_)) => continue,
            own => own?,
        };
        let mut left =
            if symbols.exported.is_empty() && !wants_statics { OPENING } else { usize::MAX };
        let (mut function, mut function_end) = (&[][..], 0);
        while left > 0
            && let Some(symbol) = own.next()?
        {
            left -= 1;
            let rest = &symbol.raw_bytes()[2..];
            match symbol.raw_kind() {
                S_COMPILE3 => symbols.add_compiler(rest)?,
                S_GPROC32 | S_LPROC32 => {
                    let end = SymbolIndex(symbols.add_function(rest)?);
                    if wants_statics {
                        (function, function_end) = Symbols::function_scope(rest)?;
                    } else if end > symbol.index() {
                        own.seek(end);
                    }
                }
                S_LDATA32 | S_GDATA32 | S_LTHREAD32 | S_GTHREAD32
                    if symbol.index().0 < function_end =>
                {
                    symbols.add_local_static(function, rest)?;
                }
                _ => {}
            }
        }
    }
    Ok(())
}
