//! Reads whole vtables out of a binary, with the names of the functions in them.

use foldhash::HashMap;
use object::{
    BinaryFormat, Object, ObjectKind, ObjectSection, ObjectSymbol, ObjectSymbolTable, Relocation,
    RelocationTarget, SectionIndex, SymbolKind,
};

use super::opened::Image;
use super::vtables::{FIXUP_TARGET, MAX_WORDS, demangle_class, has_contents, unprefixed};
use crate::model::{TableImage, TableKind, Word};

/// An address. In an object file it is an offset, and has a section.
type Place = (Option<usize>, u64);

/// The vtable groups of the Itanium ABI.
pub fn itanium_images(image: &Image) -> Vec<TableImage> {
    let (Ok(data), Ok(symbols)) =
        (object::File::parse(&*image.data), object::File::parse(&*image.symbols))
    else {
        return Vec::new();
    };
    // WebAssembly has no addresses for its functions, and no sections for its data.
    if !has_contents(&data) || data.format() == BinaryFormat::Wasm {
        return Vec::new();
    }
    let reader = ImageReader::new(&data, &symbols);
    let all =
        symbols.symbols().chain(data.dynamic_symbols()).filter(|symbol| !symbol.is_undefined());
    let mut vtables: Vec<_> = all
        .filter_map(|symbol| {
            Some((unprefixed(symbol.name_bytes().ok()?).strip_prefix(b"_ZTV")?, symbol))
        })
        .collect();
    vtables.sort_by_key(|(class, symbol)| (*class, symbol.address()));
    vtables.dedup_by_key(|(class, symbol)| (*class, symbol.address()));
    let read = |(class, symbol): &(&[u8], object::Symbol)| {
        let has_known_end = symbol.size() > 0 && data.format() == BinaryFormat::Elf;
        let words = reader.words(
            symbol.section_index(),
            symbol.address(),
            Some(symbol.size()).filter(|_| has_known_end),
        )?;
        // An executable holds zeros for a table that the loader copies from a library.
        let is_filled = words.iter().skip(1).any(|word| word.number != Some(0));
        is_filled.then_some(TableImage {
            class: demangle_class(class)?,
            kind: TableKind::Functions,
            words,
            has_known_end,
        })
    };
    vtables.iter().filter_map(read).collect()
}

pub struct ImageReader<'a> {
    file: &'a object::File<'a>,
    word_size: usize,
    functions: HashMap<Place, Vec<&'a [u8]>>,
    /// The loader's relocations, by address.
    dynamic: HashMap<u64, Relocation>,
    /// Where each symbol starts, in order.
    starts: Vec<Place>,
}

impl<'a> ImageReader<'a> {
    /// `symbols` is the file's debug file, or else the file again.
    pub fn new(file: &'a object::File<'a>, symbols: &'a object::File<'a>) -> Self {
        let word_size = super::targets::of_object(file, true).pointer as usize;
        let dynamic = file.dynamic_relocations().into_iter().flatten().collect();
        let mut reader =
            Self { file, word_size, functions: HashMap::default(), dynamic, starts: Vec::new() };
        for symbol in symbols.symbols().filter(|symbol| !symbol.is_undefined()) {
            let place = reader.place(symbol.section_index(), symbol.address());
            reader.starts.push(place);
            if symbol.kind() == SymbolKind::Text {
                reader.functions.entry(place).or_default().extend(symbol.name_bytes());
            }
        }
        reader.starts.sort_unstable();
        reader
    }

    fn is_unlinked(&self) -> bool {
        self.file.kind() == ObjectKind::Relocatable
    }

    fn place(&self, section: Option<SectionIndex>, address: u64) -> Place {
        (section.filter(|_| self.is_unlinked()).map(|index| index.0), address)
    }

    /// The words at a symbol. Without a size, they run up to the next symbol.
    pub fn words(
        &self,
        section: Option<SectionIndex>,
        address: u64,
        size: Option<u64>,
    ) -> Option<Vec<Word>> {
        let place = self.place(section, address);
        let next = self.starts.get(self.starts.partition_point(|start| *start <= place));
        let size = size.or(next.filter(|next| next.0 == place.0).map(|next| next.1 - address));
        let section = if self.is_unlinked() {
            self.file.section_by_index(section?).ok()?
        } else {
            let mut loaded = self
                .file
                .sections()
                .filter(|section| section.address() > 0 && section.file_range().is_some());
            loaded.find(|section| address.wrapping_sub(section.address()) < section.size())?
        };
        let start = address.checked_sub(section.address())?;
        let count = size.map_or(MAX_WORDS, |size| {
            (size / self.word_size as u64).min(MAX_WORDS as u64) as usize
        });
        let range = start..start.saturating_add((count * self.word_size) as u64);
        let own = self.is_unlinked().then(|| section.relocations()).into_iter().flatten();
        let own: HashMap<u64, Relocation> =
            own.filter(|(offset, _)| range.contains(offset)).collect();
        let chunks =
            section.data().ok()?.get(start as usize..)?.chunks_exact(self.word_size).take(count);
        let word = |(chunk, offset): (&[u8], u64)| {
            let fold = |word: u64, byte: &u8| word << 8 | u64::from(*byte);
            let stored = if self.file.is_little_endian() {
                chunk.iter().rev().fold(0, fold)
            } else {
                chunk.iter().fold(0, fold)
            };
            let relocation = own
                .get(&(start + offset))
                .or_else(|| self.dynamic.get(&address.wrapping_add(offset)));
            let names = self.pointees(stored, relocation).unwrap_or_default().into_iter();
            let unused = 64 - 8 * self.word_size;
            Word {
                number: relocation.is_none().then_some((stored << unused) as i64 >> unused),
                symbols: names
                    .map(|name| String::from_utf8_lossy(unprefixed(name)).into_owned())
                    .filter(|name| name.starts_with(['_', '?']))
                    .collect(),
            }
        };
        let words: Vec<Word> = chunks.zip((0..).step_by(self.word_size)).map(word).collect();
        (words.len() < MAX_WORDS || size.is_none()).then_some(words)
    }

    /// The names of the function that a word points to.
    fn pointees(&self, stored: u64, relocation: Option<&Relocation>) -> Option<Vec<&'a [u8]>> {
        let Some(relocation) = relocation else {
            // A small processor may count its code in words, and a chained fixup has flags above its target.
            let is_chained = self.file.format() == BinaryFormat::MachO;
            let address = if is_chained { stored & FIXUP_TARGET } else { stored };
            let is_address = !self.is_unlinked()
                && self.word_size >= 4
                && stored != 0
                && !(is_chained && stored >> 62 != 0);
            return self.functions.get(&(None, address)).filter(|_| is_address).cloned();
        };
        let addend =
            if relocation.has_implicit_addend() { stored } else { relocation.addend() as u64 };
        let place = match relocation.target() {
            RelocationTarget::Symbol(index) => {
                let symbol = match self.is_unlinked() {
                    true => self.file.symbol_by_index(index).ok()?,
                    false => self.file.dynamic_symbol_table()?.symbol_by_index(index).ok()?,
                };
                if symbol.kind() != SymbolKind::Section && !symbol.is_local() {
                    return Some(vec![symbol.name_bytes().ok()?]);
                }
                self.place(symbol.section_index(), symbol.address().wrapping_add(addend))
            }
            RelocationTarget::Section(section) => self.place(Some(section), addend),
            _ => (None, addend),
        };
        self.functions.get(&place).cloned()
    }
}
