//! Lists a linked binary's exports, with their versions, and the names that define them.

use foldhash::{HashMap, HashSet};
use object::read::elf::{Dyn, ElfFile, FileHeader};
use object::{
    BinaryFormat, ExportFlags, ExportTarget, NameOrOrdinal, Object, ObjectSymbol,
    ObjectSymbolTable, RelocationTarget, SymbolScope, elf,
};

use super::file_kind::source_name;
use crate::model::{ExportTable, Symbol, SymbolKind};

/// Some linkers export these marks from every library.
const LINKERS_OWN: [&str; 12] = [
    "_init",
    "_fini",
    "_edata",
    "_end",
    "__end__",
    "_etext",
    "__bss_start",
    "__bss_start__",
    "__bss_end__",
    "_bss_end__",
    "_DYNAMIC",
    "_GLOBAL_OFFSET_TABLE_",
];
/// A linker that folds equal functions can give one address to thousands of names.
const ALIASES: usize = 16;

/// An address, and whether it is an offset into each thread's storage.
type Place = (u64, bool);

/// `symbols` is the binary's debug file, or else the binary again.
pub fn read(binary: &object::File, symbols: &object::File) -> ExportTable {
    let mut listed = listed(binary);
    // A library's debug file has no export table, but its symbols keep their visibility.
    if listed.is_empty() && binary.format() != BinaryFormat::Pe {
        let is_visible =
            |one: &object::Symbol| one.is_definition() && one.scope() == SymbolScope::Dynamic;
        listed.extend(binary.symbols().filter(is_visible).map(|one| unlisted(binary, &one)));
    }
    listed.retain(|(symbol, _)| !LINKERS_OWN.contains(&&*symbol.name));

    let mut names_at: HashMap<Place, Vec<object::Symbol>> =
        listed.iter().filter_map(|(_, place)| Some(((*place)?, Vec::new()))).collect();
    for symbol in binary.dynamic_symbols().chain(symbols.symbols()) {
        if let Some(names) = names_at.get_mut(&place_of(&symbol)).filter(|_| !symbol.is_undefined())
        {
            names.push(symbol);
        }
    }
    let mut versions: HashMap<String, usize> = HashMap::default();
    for (symbol, _) in &listed {
        *versions.entry(symbol.name.clone()).or_default() += 1;
    }
    let referenced = referenced(binary);
    let complete = |(mut symbol, place): (Symbol, Option<Place>)| {
        let names = place.and_then(|place| names_at.get(&place)).map_or(&[][..], Vec::as_slice);
        let own = names.iter().take(ALIASES).find(|one| name_of(binary, one) == symbol.name);
        if symbol.kind.is_some_and(|kind| kind != SymbolKind::Function) {
            symbol.size = own.map(ObjectSymbol::size).filter(|&size| size > 0);
        }
        symbol.is_unreferenced =
            referenced.as_ref().zip(place).is_some_and(|(all, own)| !all.contains(&own));
        let aliases = names.iter().take(ALIASES).map(|alias| name_of(binary, alias));
        symbol.definitions = aliases.filter(|alias| *alias != symbol.name).collect();
        // Of several versions, at most the default one is defined under the exported name.
        if !symbol.is_old_version || versions[&symbol.name] == 1 {
            symbol.definitions.insert(0, symbol.name.clone());
        }
        symbol
    };
    ExportTable { soname: soname(binary), symbols: listed.into_iter().map(complete).collect() }
}

fn text(name: &[u8]) -> String {
    String::from_utf8_lossy(name).into_owned()
}

fn name_of(binary: &object::File, symbol: &object::Symbol) -> String {
    text(source_name(binary, symbol.name_bytes().unwrap_or_default()))
}

fn place_of(symbol: &object::Symbol) -> Place {
    (symbol.address(), symbol.kind() == object::SymbolKind::Tls)
}

fn listed(binary: &object::File) -> Vec<(Symbol, Option<Place>)> {
    let describe = |export: object::Export| {
        let name = match export.name() {
            NameOrOrdinal::Name(name) => text(source_name(binary, name)),
            NameOrOrdinal::Ordinal(ordinal) => format!("#{ordinal}"),
        };
        let mut symbol = Symbol { name, is_weak: export.is_weak(), ..Symbol::default() };
        if let ExportFlags::Elf { st_info, version, version_hidden, .. } = export.flags() {
            (symbol.version, symbol.is_old_version) = (version.map(text), version_hidden);
            symbol.is_weak |= st_info.st_bind() == elf::STB_GNU_UNIQUE;
            symbol.kind = match st_info.st_type() {
                elf::STT_FUNC | elf::STT_GNU_IFUNC => Some(SymbolKind::Function),
                elf::STT_OBJECT => Some(SymbolKind::Variable),
                _ => None,
            };
        }
        let target = export.target();
        if matches!(target, ExportTarget::Tls { .. } | ExportTarget::TlvDescriptor { .. }) {
            symbol.kind = Some(SymbolKind::ThreadLocal);
        }
        let place = match target {
            // Each version of an ELF library has a symbol of its own name.
            ExportTarget::Absolute { .. } if symbol.version.as_ref() == Some(&symbol.name) => {
                return None;
            }
            ExportTarget::Address { address } => Some((address, false)),
            ExportTarget::Tls { offset } => Some((offset, true)),
            _ => None,
        };
        Some((symbol, place))
    };
    binary.exports().into_iter().flatten().map_while(Result::ok).filter_map(describe).collect()
}

/// The symbol table spells a version into the name, as `open@V1` or `open@@V2`.
fn unlisted(binary: &object::File, symbol: &object::Symbol) -> (Symbol, Option<Place>) {
    let whole = name_of(binary, symbol);
    let (name, version) =
        whole.split_once('@').map_or((&*whole, None), |(name, rest)| (name, Some(rest)));
    let described = Symbol {
        name: name.to_owned(),
        version: version.map(|version| version.trim_start_matches('@').to_owned()),
        is_old_version: version.is_some_and(|version| !version.starts_with('@')),
        is_weak: symbol.is_weak(),
        ..Symbol::default()
    };
    (described, Some(place_of(symbol)))
}

/// The exports that the library uses itself. An ELF library reaches those through relocations.
fn referenced(binary: &object::File) -> Option<HashSet<Place>> {
    let table = binary.dynamic_symbol_table()?;
    let target = |(_, relocation): (u64, object::Relocation)| match relocation.target() {
        RelocationTarget::Symbol(index) => Some(place_of(&table.symbol_by_index(index).ok()?)),
        _ => None,
    };
    Some(binary.dynamic_relocations()?.filter_map(target).collect())
}

fn soname(binary: &object::File) -> Option<String> {
    fn of_elf<Header: FileHeader>(file: &ElfFile<Header>) -> Option<String> {
        let (endian, sections) = (file.endian(), file.elf_section_table());
        let (entries, link) = sections.dynamic(endian, file.data()).ok()??;
        let entry = entries.iter().find(|entry| entry.d_tag(endian) == elf::DT_SONAME)?;
        entry.string(endian, sections.strings(endian, file.data(), link).ok()?).ok().map(text)
    }
    match binary {
        object::File::Elf32(file) => of_elf(file),
        object::File::Elf64(file) => of_elf(file),
        _ => None,
    }
}
