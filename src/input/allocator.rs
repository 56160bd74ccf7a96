//! Which allocator a binary uses, judged by what it needs, defines and calls.

use object::{BinaryFormat, Object, ObjectKind, ObjectSection, ObjectSymbol};
use serde::{Deserialize, Serialize};

use super::file_kind::source_name;
use crate::schema::AllocatorKind;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct AllocatorEvidence {
    pub allocator: AllocatorKind,
    /// A phrase, such as "it needs libjemalloc.so.2".
    pub reason: String,
}

const SECTIONS: [(&str, AllocatorKind, &str); 5] = [
    (".go.buildinfo", AllocatorKind::Go, "it is a Go program"),
    ("__go_buildinfo", AllocatorKind::Go, "it is a Go program"),
    (".gopclntab", AllocatorKind::Go, "it is a Go program"),
    (".gnu.linkonce.this_module", AllocatorKind::Kmalloc, "it is a Linux module"),
    ("__ksymtab_strings", AllocatorKind::Kmalloc, "it is part of the Linux kernel"),
];

/// Words in the names of libraries that replace `malloc`.
const LIBRARIES: [(&str, AllocatorKind); 3] = [
    ("jemalloc", AllocatorKind::Jemalloc),
    ("tcmalloc", AllocatorKind::Tcmalloc),
    ("mimalloc", AllocatorKind::Mimalloc),
];

/// `symbols` is the binary's debug file, or else the binary again.
pub fn evidence_in(binary: &object::File, symbols: &object::File) -> Option<AllocatorEvidence> {
    let by_section = SECTIONS.iter().find(|(name, ..)| binary.section_by_name(name).is_some());
    if let Some(&(_, allocator, reason)) = by_section {
        return Some(AllocatorEvidence { allocator, reason: reason.to_owned() });
    }
    if binary.kind() == ObjectKind::Relocatable {
        return None;
    }
    let libraries = binary.import_libraries().into_iter().flatten().map_while(Result::ok);
    let libraries: Vec<_> =
        libraries.map(|library| String::from_utf8_lossy(library.name())).collect();
    let needs = |word: &str, allocator| {
        let library = libraries.iter().find(|name| name.to_lowercase().contains(word))?;
        Some(AllocatorEvidence { allocator, reason: format!("it needs {library}") })
    };
    let windows = || AllocatorEvidence {
        allocator: AllocatorKind::Windows,
        reason: "it is a Windows image".to_owned(),
    };
    LIBRARIES
        .iter()
        .find_map(|&(word, allocator)| needs(word, allocator))
        .or_else(|| musl_evidence(binary, symbols))
        .or_else(|| by_symbol(binary, symbols))
        .or_else(|| needs("libc.so.6", AllocatorKind::Glibc))
        .or_else(|| (binary.format() == BinaryFormat::Pe).then(windows))
}

/// musl defines glibc's `__libc_malloc` too. A program may still link another allocator over it.
fn musl_evidence(binary: &object::File, symbols: &object::File) -> Option<AllocatorEvidence> {
    let loader = binary.section_by_name(".interp").and_then(|section| section.data().ok());
    let reason = match loader.filter(|path| !path.is_empty()) {
        Some(path) => memchr::memmem::find(path, b"ld-musl").map(|_| "musl loads it")?,
        None if binary.format() != BinaryFormat::Elf => return None,
        None => symbols.symbol_by_name("__init_libc").map(|_| "it defines __init_libc")?,
    };
    let other = by_symbol(binary, symbols).filter(|found| found.allocator != AllocatorKind::Glibc);
    other.or(Some(AllocatorEvidence { allocator: AllocatorKind::Musl, reason: reason.to_owned() }))
}

/// A program that links another allocator may still hold glibc's, so glibc's counts last.
fn by_symbol(binary: &object::File, symbols: &object::File) -> Option<AllocatorEvidence> {
    let mut glibc = None;
    for symbol in binary.dynamic_symbols().chain(symbols.symbols()) {
        let name = source_name(binary, symbol.name_bytes().unwrap_or_default());
        let Some(allocator) = owner_of(name) else { continue };
        // A weak reference only asks whether that allocator happens to be loaded.
        if symbol.is_undefined() && symbol.is_weak() {
            continue;
        }
        let verb = if symbol.is_undefined() { "calls" } else { "defines" };
        let reason = format!("it {verb} {}", String::from_utf8_lossy(name));
        if allocator != AllocatorKind::Glibc {
            return Some(AllocatorEvidence { allocator, reason });
        }
        glibc.get_or_insert(AllocatorEvidence { allocator, reason });
    }
    glibc
}

fn owner_of(symbol: &[u8]) -> Option<AllocatorKind> {
    Some(match symbol {
        b"je_malloc" | b"je_mallocx" | b"mallocx" | b"_rjem_malloc" | b"_rjem_mallocx" => {
            AllocatorKind::Jemalloc
        }
        b"tc_malloc" | b"tc_version" | b"TCMallocInternalMalloc" => AllocatorKind::Tcmalloc,
        b"mi_malloc" | b"mi_malloc_aligned" => AllocatorKind::Mimalloc,
        b"runtime.mallocgc" => AllocatorKind::Go,
        b"kmalloc_caches" => AllocatorKind::Kmalloc,
        b"__libc_malloc" => AllocatorKind::Glibc,
        // A debug file lists no libraries, but its undefined symbols carry their versions.
        _ if symbol.starts_with(b"__cxa_finalize@GLIBC_")
            || symbol.starts_with(b"__libc_start_main@GLIBC_")
            || symbol.starts_with(b"malloc@GLIBC_") =>
        {
            AllocatorKind::Glibc
        }
        _ => return None,
    })
}
