//! The sections and data symbols of an ELF, Mach-O or COFF file.

use foldhash::HashMap;
use object::{
    BinaryFormat, Object, ObjectKind, ObjectSection, ObjectSymbol, SectionFlags, SectionIndex,
    SectionKind, SymbolKind, elf, pe,
};

use super::{DataMap, DataSymbol, estimate_sizes};
use crate::input::bytes::Bytes;
use crate::input::file_kind::source_name;
use crate::model::statics::Section;

/// Mach-O gives this suffix to the symbol of a thread-local's data. The plain name is that of a
/// descriptor, through which code finds the data.
const THREAD_DATA_SUFFIX: &str = "$tlv$init";

/// A separate `debug_file` has the symbols that were stripped from `file`.
pub fn read(bytes: &Bytes, file: &object::File, debug_file: Option<&object::File>) -> DataMap {
    let mut map = DataMap::default();
    let has_bytes =
        |section: object::Section| section.data().is_ok_and(|contents| !contents.is_empty());
    let is_debug_file = file.kind() != ObjectKind::Relocatable
        && [".text", "__text"]
            .iter()
            .filter_map(|name| file.section_by_name(name))
            .any(|code| code.size() > 0 && !has_bytes(code));
    let mut positions = HashMap::default();
    for header in file.sections() {
        if let Some(section) = loaded_section(&header, is_debug_file) {
            positions.insert(header.index(), map.sections.len());
            map.sections.push(section);
            map.contents.push(bytes.share(header.data().unwrap_or_default()));
        }
    }
    match debug_file.filter(|debug_file| debug_file.symbols().next().is_some()) {
        Some(debug_file) => {
            let position = |header: object::Section| {
                let own = (header.name().ok()?, header.address());
                let same = map.sections.iter().position(|one| (&*one.name, one.address) == own);
                Some((header.index(), same?))
            };
            let positions = debug_file.sections().filter_map(position).collect();
            add_symbols(&mut map, debug_file, &positions);
        }
        None => add_symbols(&mut map, file, &positions),
    }
    map
}

/// None for a section that is empty, or that takes no memory when the program runs.
fn loaded_section(header: &object::Section, is_debug_file: bool) -> Option<Section> {
    let (name, kind) = (header.name().ok()?, header.kind());
    let (is_loaded, is_writable, is_executable, is_thread_local) = match header.flags() {
        SectionFlags::Elf { sh_flags, .. } => {
            let has = |flag| sh_flags.contains(flag);
            (has(elf::SHF_ALLOC), has(elf::SHF_WRITE), has(elf::SHF_EXECINSTR), has(elf::SHF_TLS))
        }
        SectionFlags::Coff { characteristics } => {
            let has = |flag| characteristics.contains(flag);
            let is_dropped = has(pe::IMAGE_SCN_MEM_DISCARDABLE) || has(pe::IMAGE_SCN_LNK_REMOVE);
            let is_executable = has(pe::IMAGE_SCN_MEM_EXECUTE);
            (!is_dropped, has(pe::IMAGE_SCN_MEM_WRITE), is_executable, name.starts_with(".tls"))
        }
        _ => {
            let segment = header.segment_name().ok().flatten().unwrap_or_default();
            let is_thread_local = matches!(kind, SectionKind::Tls | SectionKind::UninitializedTls);
            let is_loaded = !["__DWARF", "__LD"].contains(&segment);
            (is_loaded, segment != "__TEXT", kind == SectionKind::Text, is_thread_local)
        }
    };
    // A debug file marks every section as zeroed, so there only the name tells.
    let is_zeroed = if is_debug_file {
        name.contains("bss") || name.contains("noinit") || name == "__common"
    } else {
        kind.is_bss() || header.file_range().is_none()
    };
    let stored = header.file_range().filter(|_| !is_debug_file).map(|(_, size)| size);
    (is_loaded && header.size() > 0).then(|| Section {
        name: name.to_owned(),
        address: header.address(),
        size: header.size(),
        align: header.align(),
        file_bytes: if is_zeroed { 0 } else { stored.unwrap_or(u64::MAX).min(header.size()) },
        is_writable,
        is_executable,
        is_thread_local,
    })
}

fn add_symbols(map: &mut DataMap, file: &object::File, positions: &HashMap<SectionIndex, usize>) {
    let has_sizes = file.format() == BinaryFormat::Elf;
    if has_sizes {
        let thread_local = map.sections.iter().filter(|section| section.is_thread_local);
        map.thread_base = thread_local.map(|section| section.address).min();
    }
    let is_stripped = file.symbols().next().is_none();
    let mut labels = Vec::new();
    for symbol in if is_stripped { file.dynamic_symbols() } else { file.symbols() } {
        let Some(&position) = symbol.section_index().and_then(|index| positions.get(&index)) else {
            continue;
        };
        let section = &map.sections[position];
        let is_data = match symbol.kind() {
            SymbolKind::Data | SymbolKind::Tls if has_sizes => true,
            SymbolKind::Data | SymbolKind::Tls | SymbolKind::Unknown => !section.is_executable,
            _ => false,
        };
        if !is_data || (has_sizes && symbol.size() == 0) {
            continue;
        }
        let base = map.thread_base.filter(|_| symbol.kind() == SymbolKind::Tls);
        let address = symbol.address().wrapping_add(base.unwrap_or(0));
        let name = source_name(file, symbol.name_bytes().unwrap_or_default());
        let name = String::from_utf8_lossy(name);
        if !(section.address..section.end()).contains(&address) {
            continue;
        } else if !has_sizes && is_label(&name) {
            labels.push((position, address));
            continue;
        }
        map.symbols.push(DataSymbol {
            name: name.trim_end_matches(THREAD_DATA_SUFFIX).to_owned(),
            section: position,
            address,
            size: symbol.size().min(section.end() - address),
            is_size_estimated: !has_sizes,
        });
    }
    if !has_sizes {
        estimate_sizes(map, labels);
    }
}

/// Whether the symbol only marks a place, such as the start of one object file's share.
fn is_label(name: &str) -> bool {
    name.is_empty() || [".", "ltmp", "l_."].iter().any(|prefix| name.starts_with(prefix))
}
