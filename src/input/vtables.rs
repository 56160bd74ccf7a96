//! Reads the offsets of virtual bases out of Itanium vtables.
//!
//! A vtable group has one table for each vptr. Each runs: offsets, the distance back to the
//! complete object, the typeinfo pointer, then functions. So the typeinfo pointers mark the tables.

use std::cell::LazyCell;

use foldhash::{HashMap, HashSet};
use object::{Object, ObjectKind, ObjectSection, ObjectSymbol, SectionIndex};

use super::opened::Image;
use crate::model::{OffsetTable, names};

/// More than any real vtable, and a bound for formats whose symbols have no size.
pub const MAX_WORDS: usize = 1 << 14;

/// A Mach-O chained fixup keeps its target in these bits.
pub const FIXUP_TARGET: u64 = (1 << 36) - 1;

/// A debug file alone has the symbols, and none of the bytes.
pub fn has_contents(file: &object::File) -> bool {
    let has_code = |section: object::Section| {
        // A dSYM keeps each section's size, and puts it at offset zero.
        section.file_range().is_some_and(|(offset, _)| offset > 0)
            && section.kind() == object::SectionKind::Text
    };
    file.kind() == ObjectKind::Relocatable || file.sections().any(has_code)
}

/// A mangled name without the underscore that Mach-O and 32-bit Windows put before it.
pub fn unprefixed(name: &[u8]) -> &[u8] {
    name.strip_prefix(b"_").filter(|rest| rest.starts_with(b"_")).unwrap_or(name)
}

pub fn offset_tables(image: &Image) -> Vec<OffsetTable> {
    let (Ok(data), Ok(symbols)) =
        (object::File::parse(&*image.data), object::File::parse(&*image.symbols))
    else {
        return Vec::new();
    };
    if !has_contents(&data) {
        return Vec::new();
    }
    let mut vtables = Vec::new();
    let mut typeinfos: HashMap<&[u8], u64> = HashMap::default();
    for symbol in
        symbols.symbols().chain(data.dynamic_symbols()).filter(|symbol| !symbol.is_undefined())
    {
        let name = unprefixed(symbol.name_bytes().unwrap_or_default());
        if let Some(class) = name.strip_prefix(b"_ZTV") {
            vtables.push((class, symbol));
        } else if let Some(class) = name.strip_prefix(b"_ZTI") {
            typeinfos.insert(class, symbol.address());
        }
    }
    vtables.sort_by_key(|(class, symbol)| (*class, symbol.address()));
    vtables.dedup_by_key(|(class, symbol)| (*class, symbol.address()));

    let reader = Reader {
        file: &data,
        word_size: super::targets::of_object(&data, true).pointer as usize,
        dynamic: data
            .dynamic_relocations()
            .into_iter()
            .flatten()
            .map(|(address, _)| address)
            .collect(),
    };
    let starts = LazyCell::new(|| {
        let mut starts: Vec<_> = symbols.symbols().map(|symbol| Place::of(&symbol)).collect();
        starts.sort_unstable();
        starts
    });
    let mut tables = Vec::new();
    for (class, symbol) in &vtables {
        let place = Place::of(symbol);
        let gap_to_next = || {
            let next = starts.get(starts.partition_point(|start| *start <= place));
            next.filter(|next| next.section == place.section)
                .map_or(u64::MAX, |next| next.address - place.address)
        };
        let size = if symbol.size() > 0 { symbol.size() } else { gap_to_next() };
        // Without RTTI nothing marks the tables, and the rules supply the offsets.
        let Some(&typeinfo) = typeinfos.get(class) else { continue };
        if let Some(words) = reader.words(symbol.section_index(), symbol.address(), size, typeinfo)
        {
            tables.extend(split_group(class, &words, reader.word_size));
        }
    }
    tables
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    section: Option<usize>,
    address: u64,
}

impl Place {
    fn of(symbol: &object::Symbol) -> Self {
        Self { section: symbol.section_index().map(|index| index.0), address: symbol.address() }
    }
}

struct Reader<'a> {
    file: &'a object::File<'a>,
    word_size: usize,
    dynamic: HashSet<u64>,
}

impl Reader<'_> {
    /// Each word of a vtable; none for a pointer.
    fn words(
        &self,
        section: Option<SectionIndex>,
        address: u64,
        size: u64,
        typeinfo: u64,
    ) -> Option<Vec<Option<i64>>> {
        let is_unlinked = self.file.kind() == ObjectKind::Relocatable;
        let section = if is_unlinked {
            self.file.section_by_index(section?).ok()?
        } else {
            let mut loaded = self.file.sections().filter(|section| section.address() > 0);
            loaded.find(|section| address.wrapping_sub(section.address()) < section.size())?
        };
        let start = address.checked_sub(section.address())?;
        let mut relocated = HashSet::default();
        if is_unlinked {
            relocated.extend(section.relocations().map(|(offset, _)| offset));
        }
        let base = self.file.relative_address_base().max(typeinfo & !0xffff_ffff);
        let width = self.word_size;
        let unused = 64 - 8 * width;
        let chunks = section.data().ok()?.get(start as usize..)?.chunks_exact(width);
        let read = |(chunk, offset): (&[u8], u64)| {
            let fold = |word: u64, byte: &u8| word << 8 | u64::from(*byte);
            let word = if self.file.is_little_endian() {
                chunk.iter().rev().fold(0, fold)
            } else {
                chunk.iter().fold(0, fold)
            };
            let is_fixup = self.file.format() == object::BinaryFormat::MachO
                && (word >> 51) & 0xfff != 0xfff
                && word >> 51 != 0
                && [typeinfo, typeinfo.wrapping_sub(base)].contains(&(word & FIXUP_TARGET));
            let is_pointer = relocated.contains(&(start + offset))
                || self.dynamic.contains(&address.wrapping_add(offset))
                || (!is_unlinked && (word == typeinfo || is_fixup));
            (!is_pointer).then_some((word << unused) as i64 >> unused)
        };
        let count = usize::try_from(size / width as u64).unwrap_or(MAX_WORDS).min(MAX_WORDS);
        Some(chunks.take(count).zip((0..).step_by(width)).map(read).collect())
    }
}

fn split_group(mangled: &[u8], words: &[Option<i64>], word_size: usize) -> Vec<OffsetTable> {
    // A class with no virtual base has only the distance to the top before its first pointer.
    if words.iter().position(Option::is_none).is_none_or(|first| first < 2) {
        return Vec::new();
    }
    let Some(class) = demangle_class(mangled) else { return Vec::new() };
    let mut tables: Vec<OffsetTable> = Vec::new();
    for run in words.split_inclusive(Option::is_none) {
        let [offsets @ .., Some(to_top @ ..=0), None] = run else { continue };
        let subobject = to_top.unsigned_abs();
        if tables.iter().all(|table| table.subobject != subobject) {
            let words =
                [0, *to_top].into_iter().chain(offsets.iter().rev().flatten().copied()).collect();
            tables.push(OffsetTable {
                class: class.clone(),
                subobject,
                word_size: word_size as u64,
                words,
            });
        }
    }
    tables
}

pub fn demangle_class(mangled: &[u8]) -> Option<String> {
    let symbol = [b"_ZTI", mangled].concat();
    let text = cpp_demangle::Symbol::new(&symbol[..]).ok()?.demangle().ok()?;
    Some(names::canonical(text.strip_prefix("typeinfo for ")?))
}
