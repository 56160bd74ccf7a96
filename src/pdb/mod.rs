//! The CodeView reader, for PDBs and for COFF objects that carry their own types.
//!
//! pdb2 opens the container and finds the streams and symbols. The type records are decoded here
//! (`leaf`, `fields`), since an object's are outside any PDB, and since a damaged one must not panic.

mod fields;
mod leaf;
mod methods;
mod records;
mod regroup;
mod sources;
mod symbols;
mod types;
mod vbtables;

use std::path::Path;
use std::sync::OnceLock;

use object::{Object, ObjectSection, ObjectSymbol};
use pdb::{FallibleIterator, PdbInternalSectionOffset, StreamIndex};
use rayon::prelude::*;

use crate::abi::Target;
use crate::input::{self, Bytes, Error, Input};
use crate::model::{Alias, Batch, Global};
use leaf::{FIRST_INDEX, Reader, Table};
use records::Decoder;
use sources::Sources;
use symbols::{S_COMPILE3, Symbols, VBTABLE_PREFIX};
use types::{Types, text};

const INFO_STREAM: StreamIndex = StreamIndex(1);
const TYPE_STREAM: StreamIndex = StreamIndex(2);
const ID_STREAM: StreamIndex = StreamIndex(4);
const NAMES_HEADER: usize = 12;
const LF_PRECOMP: u16 = 0x1509;
const SYMBOL_SUBSECTION: u32 = 0xf1;

/// Why a record could not be read.
#[derive(Clone, Copy, Debug, thiserror::Error)]
enum Fault {
    #[error("it ends too early")]
    Truncated,
    #[error("it refers to a record that is not there")]
    BadReference,
    #[error("it holds a size or an offset that cannot be right")]
    BadValue,
    #[error("it has a field of the unknown kind {0:#x}")]
    UnknownEntry(u16),
}

type Result<T, E = Fault> = std::result::Result<T, E>;

/// The types, and the target whose rules they follow.
pub type Read = (Batch, &'static Target);

pub fn read(input: &Input, bytes: &Bytes, image: Option<&Bytes>) -> Result<Read, Error> {
    let path = input.debug_file.as_deref().unwrap_or(&input.path);
    let damaged = |error| Error::damaged(path, error);
    let mut pdb = input::open_pdb(bytes).map_err(damaged)?;
    let (types, ids) =
        (pdb.raw_stream(TYPE_STREAM).map_err(damaged)?, pdb.raw_stream(ID_STREAM).ok().flatten());
    let types = types
        .as_ref()
        .map_or(Ok(&[][..]), |it| records_of(it.as_slice()))
        .map_err(|it| Error::damaged(path, it))?;
    let ids = ids.as_ref().and_then(|it| records_of(it.as_slice()).ok()).unwrap_or_default();
    let info = pdb.raw_stream(INFO_STREAM).ok().flatten();
    let files = info.and_then(|it| pdb.raw_stream(names_stream(it.as_slice()).ok()?).ok()?);
    let globals = pdb.global_symbols().ok();
    let image = image.and_then(|image| object::File::parse(&**image).ok());

    let mut symbols = Symbols::default();
    if let Some(mut all) = globals.as_ref().map(|it| it.iter()) {
        while let Ok(Some(symbol)) = all.next() {
            let _ = symbols.add(symbol.raw_bytes());
        }
    }
    let _ = add_compilers(&mut pdb, &mut symbols);
    if let Some(image) = image.as_ref().filter(|_| !symbols.vbtable_places.is_empty())
        && let Ok(addresses) = pdb.address_map()
    {
        let table = |&(name, section, offset): &(_, u16, u32)| {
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
    Ok(decode(path, types, &sources, symbols))
}

/// The records that follow a type stream's header.
fn records_of(stream: &[u8]) -> Result<&[u8]> {
    let mut header = Reader(stream);
    let (start, first, length) = (header.skip(4)?.u32()?, header.u32()?, header.skip(4)?.u32()?);
    if first != FIRST_INDEX {
        return Err(Fault::BadValue);
    }
    Reader(stream).skip(start as usize)?.take(length as usize)
}

/// The stream of file names. pdb2's own search for it panics on a damaged index.
fn names_stream(info: &[u8]) -> Result<StreamIndex> {
    let mut reader = Reader(info);
    let length = reader.skip(28)?.u32()?;
    let (names, count) = (reader.take(length as usize)?, reader.u32()?);
    reader.skip(4)?;
    for _bit_set in 0..2 {
        let words = reader.u32()? as usize;
        reader.skip(words.saturating_mul(4))?;
    }
    for _ in 0..count {
        let (name, stream) = (reader.u32()?, reader.u32()?);
        if Reader(names).skip(name as usize)?.name()? == b"/names" {
            return Ok(StreamIndex(stream as u16));
        }
    }
    Err(Fault::BadReference)
}

fn add_compilers(
    pdb: &mut pdb::PDB<'static, impl pdb::Source<'static> + 'static>,
    symbols: &mut Symbols,
) -> pdb::Result<()> {
    let debug = pdb.debug_information()?;
    let mut modules = debug.modules()?;
    while let Some(module) = modules.next()? {
        let Some(info) = pdb.module_info(&module)? else { continue };
        if let Some(symbol) = info.symbols()?.take(4).find(|it| Ok(it.raw_kind() == S_COMPILE3))? {
            let _ = symbols.add_compiler(&symbol.raw_bytes()[2..]);
        }
    }
    Ok(())
}

pub fn read_object(input: &Input, bytes: &Bytes) -> Result<Read, Error> {
    let file = object::File::parse(&**bytes).map_err(|error| Error::damaged(&input.path, error))?;
    let sections = |name: &'static str| {
        let named = file.sections().filter(move |section| section.name() == Ok(name));
        named.filter_map(|section| section.data().ok()?.get(4..))
    };
    let table = Table::new(sections(".debug$T").next().unwrap_or_default());
    if table.expect(FIRST_INDEX, LF_PRECOMP).is_ok() {
        let cause = "its types continue those of a precompiled header";
        return Err(Error::no_types(&input.path, cause, "Pass the linked binary or its PDB."));
    }
    let mut symbols = Symbols::default();
    for mut reader in sections(".debug$S").map(Reader) {
        while let (Ok(kind), Ok(length)) = (reader.u32(), reader.u32()) {
            let Ok(mut records) = reader.take(length as usize).map(Reader) else { break };
            while let Some(record) = records.record().filter(|_| kind == SYMBOL_SUBSECTION) {
                let _ = symbols.add(record);
            }
            let _ = reader.take(length.wrapping_neg() as usize % 4);
        }
    }
    symbols.vbtables = file
        .symbols()
        .filter_map(|symbol| {
            let name = symbol.name_bytes().ok().filter(|name| name.starts_with(VBTABLE_PREFIX))?;
            let data = file.section_by_index(symbol.section_index()?).ok()?.data().ok()?;
            Some((name, data.get(symbol.address() as usize..)?))
        })
        .collect();
    Ok(decode(
        &input.path,
        Types::new(&table, input.target),
        &Sources::new(&table, |_| None),
        symbols,
    ))
}

fn decode(path: &Path, mut types: Types, sources: &Sources, symbols: Symbols) -> Read {
    let (table, target) = (types.table, types.target);
    let mangled_as = |prefix: &[u8]| {
        types.defined.iter().filter(|it| it.1.is_ok_and(|it| it.unique.starts_with(prefix))).count()
    };
    if mangled_as(b"_ZTS") > mangled_as(b".?A") {
        types.target = Target::from_triple(&target.name.replace("pc-windows-msvc", "w64-mingw32"))
            .unwrap_or(target);
    }
    let decoder = Decoder { types: &types, sources, symbols: &symbols };
    let decoded: Vec<_> = types
        .defined
        .par_iter()
        .with_max_len(256)
        .map(|(index, class)| decoder.decode(*index, &(*class)?))
        .collect();

    let mut batch = Batch { drafts: Vec::with_capacity(decoded.len()), ..Batch::default() };
    for (result, (index, class)) in decoded.into_iter().zip(&types.defined) {
        match result {
            Ok(drafts) => batch.drafts.extend(drafts),
            Err(fault) => {
                let name = class.map_or(format!("{index:#x}"), |class| text(class.name));
                batch
                    .damage
                    .push(format!("{}: the type {name} was skipped: {fault}", path.display()));
            }
        }
    }
    if table.unread > 0 {
        batch.damage.push(format!(
            "{}: the last {} bytes of type records are damaged",
            path.display(),
            table.unread
        ));
    }
    let alias = |&(index, name): &(u32, &[u8])| {
        // Every class has such a symbol for its own name.
        let is_new =
            !name.contains(&b'<') && !types.class(index).is_ok_and(|class| class.name == name);
        let class = is_new.then(|| types.reduce(index).ok())??;
        let target = types
            .link(class.class.filter(|_| class.ty.extent == crate::model::Extent::Single)?)
            .ok()?;
        Some(Alias { name: text(name), target })
    };
    batch.aliases = symbols.typedefs.par_iter().filter_map(alias).collect();
    let global = |&(index, name, address): &(u32, &[u8], u64)| {
        let reduced = types.reduce(index).ok()?;
        let (element, identity) =
            (types.link(reduced.class?).ok()?, address ^ u64::from(crc32fast::hash(name)) << 32);
        Some(Global { identity, name: text(name), element, count: reduced.ty.extent.count() })
    };
    batch.globals = symbols.variables.iter().filter_map(global).collect();
    batch.producers = symbols.producers;
    (batch, types.target)
}
