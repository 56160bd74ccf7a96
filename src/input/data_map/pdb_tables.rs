//! The sections and public data symbols of a Windows image, from its PDB.

use object::Object;
use pdb::{FallibleIterator, PdbInternalSectionOffset, SymbolData};

use super::{DataMap, DataSymbol, Result, estimate_sizes};
use crate::input::bytes::Bytes;
use crate::input::pdb_file::open_pdb;
use crate::input::pe::image_bytes_at;
use crate::model::statics::Section;

/// An image does not say how its variables are aligned. Few ask for more than a cache line.
const USUAL_MOST_ALIGNMENT: u64 = 64;
const S_PUB32: u16 = 0x110e;

/// The sections keep the PDB's numbering, less one.
pub fn read(pdb: &Bytes, image: Option<&Bytes>) -> Result<DataMap> {
    let (mut pdb, mut map) = (open_pdb(pdb)?, DataMap::default());
    let file = image.map(|image| object::File::parse(&**image)).transpose()?;
    let base = file.as_ref().map_or(0, object::File::relative_address_base);
    // A compiler's own PDB has no stream of sections.
    for header in pdb.sections().unwrap_or_default().unwrap_or_default() {
        let stored = file.as_ref().and_then(|file| image_bytes_at(file, header.virtual_address));
        map.contents.push(image.zip(stored).map(|(image, at)| image.share(at)).unwrap_or_default());
        map.sections.push(Section {
            name: header.name().to_owned(),
            address: base.saturating_add(header.virtual_address.into()),
            size: header.virtual_size.into(),
            align: USUAL_MOST_ALIGNMENT,
            file_bytes: header.size_of_raw_data.min(header.virtual_size).into(),
            is_writable: header.characteristics.write(),
            is_executable: header.characteristics.execute(),
            is_thread_local: header.name() == ".tls",
        });
    }
    if map.sections.is_empty() {
        return Ok(map);
    }

    let sections = &map.sections;
    let place = |PdbInternalSectionOffset { section, offset }| {
        let position = usize::from(section).checked_sub(1)?;
        let section = sections.get(position).filter(|section| !section.is_executable)?;
        (u64::from(offset) < section.size)
            .then(|| (position, section.address.saturating_add(offset.into())))
    };
    let globals = pdb.global_symbols()?;
    let mut publics = globals.iter().filter(|symbol| Ok(symbol.raw_kind() == S_PUB32));
    while let Some(symbol) = publics.next()? {
        if let SymbolData::Public(public) = symbol.parse()?
            && let Some((section, address)) = place(public.offset)
        {
            let name = public.name.to_string().into_owned();
            map.symbols.push(DataSymbol {
                name,
                section,
                address,
                size: 0,
                is_size_estimated: true,
            });
        }
    }
    // A symbol ends, at the latest, where its object file's share of the section does.
    let (debug, mut ends) = (pdb.debug_information()?, Vec::new());
    let mut shares = debug.section_contributions()?;
    while let Some(share) = shares.next()? {
        let end = |(section, start): (_, u64)| (section, start.saturating_add(share.size.into()));
        ends.extend(place(share.offset).map(end));
    }
    estimate_sizes(&mut map, ends);
    Ok(map)
}
