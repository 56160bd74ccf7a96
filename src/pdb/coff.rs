//! Finds the types and symbols in an object file's own sections.

use object::{Object, ObjectSection, ObjectSymbol};

use super::batch::{self, Read};
use super::codeview::{DEBUG_S_SYMBOLS, FIRST_INDEX, LF_PRECOMP};
use super::fault::{Fault, Result};
use super::leaf::Table;
use super::reader::Reader;
use super::sources::Sources;
use super::symbols::{Symbols, VBTABLE_PREFIX};
use super::types::Types;
use crate::input::{Bytes, Error, Input, Options};

pub fn read_object(input: &Input, bytes: &Bytes, options: &Options) -> Result<Read, Error> {
    let damaged = |error| Error::damaged(&input.path, error);
    let file = object::File::parse(&**bytes).map_err(damaged)?;
    // Each of these sections starts with a signature of four bytes.
    let sections = |names: &[&str]| {
        let named = file
            .sections()
            .filter(|section| section.name().is_ok_and(|name| names.contains(&name)));
        let contents = named.map(|section| Ok(section.data()?.get(4..).unwrap_or_default()));
        contents.collect::<Result<Vec<_>, _>>().map_err(damaged)
    };
    let table =
        Table::new(sections(&[".debug$T", ".debug$P"])?.first().copied().unwrap_or_default());
    if table.expect(FIRST_INDEX, LF_PRECOMP).is_ok() {
        let cause = "its types continue those of a precompiled header";
        return Err(Error::no_types(&input.path, cause, "Pass the linked binary or its PDB."));
    }
    let mut symbols = Symbols::default();
    for section in sections(&[".debug$S"])? {
        if let Err(fault) = add_symbols(Reader(section), &mut symbols, input) {
            symbols.damage.push(format!("a section of symbols was skipped: {fault}"));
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
    if options.reads_vtables {
        symbols.table_images = super::table_images::in_object(&file, &symbols);
    }
    let (types, sources) = (Types::new(&table, input.target), Sources::new(&table, |_| None));
    Ok(batch::decode(&input.path, types, &sources, symbols, options))
}

fn add_symbols<'a>(
    mut section: Reader<'a>,
    symbols: &mut Symbols<'a>,
    input: &Input,
) -> Result<()> {
    while !section.0.is_empty() {
        let (kind, length) = (section.u32()?, section.u32()? as usize);
        let mut records = Reader(section.take(length)?);
        while kind == DEBUG_S_SYMBOLS && !records.0.is_empty() {
            symbols.add(records.record().ok_or(Fault::Truncated)?, &input.linkage)?;
        }
        // Each subsection starts at a multiple of four bytes.
        section.skip((length.wrapping_neg() % 4).min(section.0.len()))?;
    }
    Ok(())
}
