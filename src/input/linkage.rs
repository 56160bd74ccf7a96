//! What a linked binary's own tables say: its exports, its constant data and its allocator.

use std::ops::Range;

use foldhash::HashSet;
use object::{
    BinaryFormat, Object, ObjectKind, ObjectSection, ObjectSymbol, SectionKind, SymbolKind,
    SymbolScope, SymbolSection,
};

use super::allocator::{self, AllocatorEvidence};
use super::export_table;
use super::file_kind::source_name;
use super::imports::Imports;
use super::toolchain::Toolchain;
use crate::model::ExportTable;

/// Sections that nothing writes once the program has started. Their flags do not always show it:
/// the loader relocates some first, and a debug file keeps only the headers.
const CONSTANT_SECTIONS: [&str; 4] = [".rodata", ".data.rel.ro", ".rdata", "__const"];

#[derive(Default)]
pub struct Linkage {
    exported: HashSet<Vec<u8>>,
    absolute: HashSet<Vec<u8>>,
    read_only: Vec<Range<u64>>,
    pub allocator: Option<AllocatorEvidence>,
    pub imports: Imports,
    pub toolchain: Option<Toolchain>,
    /// Read only on request.
    pub export_table: Option<ExportTable>,
}

impl Linkage {
    /// `symbols` is the binary's debug file, or else the binary again.
    pub(super) fn read(binary: &object::File, symbols: &object::File) -> Self {
        let allocator = allocator::evidence_in(binary, symbols);
        let toolchain = Toolchain::named_in(binary);
        if binary.kind() == ObjectKind::Relocatable {
            return Self { allocator, toolchain, ..Self::default() };
        }
        let constant = binary.sections().filter(is_constant);
        let read_only = constant
            .map(|section| section.address()..section.address().saturating_add(section.size()));
        Self {
            exported: exported_names(binary),
            absolute: absolute_names(symbols),
            read_only: read_only.collect(),
            allocator,
            imports: Imports::read(binary),
            toolchain,
            export_table: None,
        }
    }

    /// Also reads the export table. The names that define its symbols then count as exported.
    pub(super) fn add_export_table(&mut self, binary: &object::File, symbols: &object::File) {
        if binary.kind() == ObjectKind::Relocatable {
            return;
        }
        let mut table = export_table::read(binary, symbols);
        if is_executable(binary) {
            table.symbols.retain(|symbol| self.exports(symbol.name.as_bytes()));
        }
        let definitions = table.symbols.iter().flat_map(|symbol| &symbol.definitions);
        self.exported.extend(definitions.map(|name| name.as_bytes().to_vec()));
        self.export_table = Some(table);
    }

    /// Whether other binaries can link to this function or variable. C++ names are mangled.
    pub fn exports(&self, linkage_name: &[u8]) -> bool {
        self.exported.contains(linkage_name)
    }

    pub fn has_exports(&self) -> bool {
        !self.exported.is_empty()
    }

    /// Whether the linker put this symbol at a fixed address that lies in no section.
    pub fn is_absolute(&self, linkage_name: &[u8]) -> bool {
        self.absolute.contains(linkage_name)
    }

    pub fn has_absolute_symbols(&self) -> bool {
        !self.absolute.is_empty()
    }

    pub fn is_read_only(&self, address: u64) -> bool {
        self.read_only.iter().any(|range| range.contains(&address))
    }
}

fn is_constant(section: &object::Section) -> bool {
    matches!(section.kind(), SectionKind::ReadOnlyData | SectionKind::ReadOnlyDataWithRel)
        || section.name().is_ok_and(|name| CONSTANT_SECTIONS.contains(&name))
}

fn absolute_names(file: &object::File) -> HashSet<Vec<u8>> {
    let absolute = file.symbols().filter(|symbol| {
        symbol.section() == SymbolSection::Absolute && symbol.kind() != SymbolKind::File
    });
    let names = absolute.filter_map(|symbol| symbol.name_bytes().ok());
    names.map(|name| source_name(file, name).to_vec()).collect()
}

/// A position-independent ELF executable has a library's type, and names an interpreter.
fn is_executable(binary: &object::File) -> bool {
    binary.section_by_name(".interp").is_some() || binary.kind() == ObjectKind::Executable
}

fn exported_names(binary: &object::File) -> HashSet<Vec<u8>> {
    let is_executable = is_executable(binary);
    if is_executable && binary.format() == BinaryFormat::MachO {
        // Apple's linker exports all of an executable's globals unasked.
        return HashSet::default();
    }
    // An executable exports an inline function only because a library has its own copy.
    let is_meant = |is_weak: bool| !(is_executable && is_weak);
    let exports = binary.exports().into_iter().flatten().map_while(Result::ok);
    let listed: HashSet<Vec<u8>> = exports
        .filter(|export| is_meant(export.is_weak()))
        .filter_map(|export| Some(source_name(binary, export.name().into_name()?).to_vec()))
        .collect();
    if !listed.is_empty() || is_executable || binary.format() == BinaryFormat::Pe {
        return listed;
    }
    // A library's debug file has no export table, but its symbols keep their visibility.
    let visible = binary
        .symbols()
        .filter(|symbol| !symbol.is_undefined() && symbol.scope() == SymbolScope::Dynamic);
    let names = visible.filter_map(|symbol| symbol.name_bytes().ok());
    names.map(|name| source_name(binary, name).to_vec()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::schema::AllocatorKind;

    fn prebuilt(name: &str) -> Vec<u8> {
        std::fs::read(format!("{}/testbins/prebuilt/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
    }

    #[test]
    fn a_library_exports_its_globals_and_its_vtables_are_constant() {
        let bytes = prebuilt("shop-gcc.so");
        let file = object::File::parse(&*bytes).unwrap();
        let linkage = Linkage::read(&file, &file);
        let vtable = file.symbol_by_name("_ZTVN4shop5CrateE").unwrap();
        assert!(linkage.exports(b"_ZTVN4shop5CrateE") && !linkage.exports(b"_DYNAMIC"));
        assert!(linkage.is_read_only(vtable.address()));
        assert!(!linkage.is_read_only(file.section_by_name(".bss").unwrap().address()));
    }

    #[test]
    fn a_windows_image_uses_the_windows_heap() {
        let bytes = prebuilt("shop-msvc64.dll");
        let file = object::File::parse(&*bytes).unwrap();
        assert_eq!(
            Linkage::read(&file, &file).allocator.unwrap().allocator,
            AllocatorKind::Windows
        );
    }
}
