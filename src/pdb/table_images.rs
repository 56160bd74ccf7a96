//! Reads the vftables and vbtables whole, and gives each to the class that its symbol names.

use foldhash::HashMap;
use object::{Object, ObjectSection, ObjectSymbol, SectionKind};

use super::symbols::{Symbols, VBTABLE_PREFIX};
use super::types::Types;
use crate::input::{self, ImageReader};
use crate::model::{TableImage, TableKind, Word, names};

const VFTABLE_PREFIX: &[u8] = b"??_7";
/// More entries than a real table has.
const MOST_WORDS: usize = 1 << 14;

/// The mangled name of a table, and its image with no class yet.
pub type Found<'a> = (&'a [u8], TableImage);

fn image(kind: TableKind, words: Vec<Word>, has_known_end: bool) -> TableImage {
    TableImage { class: String::new(), kind, words, has_known_end }
}

/// The bytes may run on past the table, but no class has this many virtual bases.
fn vbtable(bytes: &[u8], has_known_end: bool) -> TableImage {
    let word = |chunk: &[u8; 4]| Word {
        number: Some(i32::from_le_bytes(*chunk).into()),
        symbols: Vec::new(),
    };
    let words = bytes.as_chunks().0.iter().take(crate::model::limits::VTABLE_SUBOBJECTS).map(word);
    image(TableKind::Bases, words.collect(), has_known_end)
}

/// In an object file, each table has a section of its own.
pub fn in_object<'a>(file: &'a object::File<'a>, symbols: &Symbols<'a>) -> Vec<Found<'a>> {
    let reader = ImageReader::new(file, file);
    let vftable = |symbol: object::Symbol<'a, '_>| {
        let name = symbol.name_bytes().ok().filter(|name| name.starts_with(VFTABLE_PREFIX))?;
        Some((
            name,
            image(
                TableKind::Functions,
                reader.words(symbol.section_index(), symbol.address(), None)?,
                symbol.is_global(),
            ),
        ))
    };
    let vbtables = symbols.vbtables.iter().map(|(&name, bytes)| (name, vbtable(bytes, false)));
    file.symbols().filter_map(vftable).chain(vbtables).collect()
}

/// `publics` has the name and the relative address of each public symbol.
pub fn in_image<'a>(file: &object::File, publics: &[(&'a [u8], u32)]) -> Vec<Found<'a>> {
    let mut names: HashMap<u64, Vec<&[u8]>> = HashMap::default();
    for &(name, address) in publics {
        names
            .entry(file.relative_address_base().wrapping_add(address.into()))
            .or_default()
            .push(name);
    }
    let code = file.sections().filter(|section| section.kind() == SectionKind::Text);
    let code: Vec<_> = code
        .map(|section| section.address()..section.address().saturating_add(section.size()))
        .collect();
    let function = |chunk: &[u8]| {
        let address = chunk.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte));
        let known = names.get(&address).into_iter().flatten();
        let symbols = known.map(|name| String::from_utf8_lossy(name).into_owned());
        code.iter()
            .any(|range| range.contains(&address))
            .then(|| Word { number: None, symbols: symbols.collect() })
    };
    let read = |&(name, address): &(&'a [u8], u32)| {
        let bytes = || input::image_bytes_at(file, address);
        if name.starts_with(VBTABLE_PREFIX) {
            return Some((name, vbtable(bytes()?, false)));
        }
        let chunks = name.starts_with(VFTABLE_PREFIX).then(bytes)??.chunks_exact(if file.is_64() {
            8
        } else {
            4
        });
        let start = file.relative_address_base().wrapping_add(address.into());
        let width = chunks.clone().next()?.len() as u64;
        let is_own = |&(_, at): &(&[u8], u64)| {
            at == 0 || !names.contains_key(&start.wrapping_add(at * width))
        };
        let words = chunks
            .zip(0..)
            .take(MOST_WORDS)
            .take_while(is_own)
            .map_while(|(chunk, _)| function(chunk));
        Some((name, image(TableKind::Functions, words.collect(), false)))
    };
    publics.iter().filter_map(read).collect()
}

/// A table's symbol starts with its class's mangled name.
pub fn with_classes(types: &Types, mut found: Vec<Found>) -> Vec<TableImage> {
    found.sort_by_key(|(name, _)| *name);
    let mut images = Vec::new();
    for class in types.defined.iter().filter_map(|(_, class)| class.as_ref().ok()) {
        let Some(mangled) = class.unique.get(4..) else { continue };
        for start in
            [[VFTABLE_PREFIX, mangled, b"6B"].concat(), [VBTABLE_PREFIX, mangled, b"7B"].concat()]
        {
            let rest = &found[found.partition_point(|(name, _)| **name < *start)..];
            let own = rest.iter().take_while(|(name, _)| name.starts_with(&start));
            images.extend(own.map(|(_, image)| TableImage {
                class: names::canonical(&class.title()),
                ..image.clone()
            }));
        }
    }
    images
}
