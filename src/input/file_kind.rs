//! Tells files apart by their first bytes.

use std::path::Path;

use object::{BinaryFormat, FileKind};

use super::error::Error;

const PDB_MAGIC: &[u8] = b"Microsoft C/C++ MSF 7.00";
const BTF_MAGICS: [&[u8]; 2] = [b"\x9f\xeb\x01", b"\xeb\x9f\x01"];
const ARCHIVE_MAGICS: [&[u8]; 2] = [b"!<arch>\n", b"!<thin>\n"];
const BITCODE_MAGICS: [&[u8]; 2] = [b"BC\xc0\xde", b"\xde\xc0\x17\x0b"];
/// How an object starts that MSVC has compiled for link-time code generation.
const LINK_TIME_MAGIC: &[u8] = b"\0\0\xff\xff\x01\0";
/// gzip, xz, zstd and zip.
const PACKED_MAGICS: [&[u8]; 4] = [b"\x1f\x8b", b"\xfd7z", b"\x28\xb5\x2f\xfd", b"PK\x03\x04"];

/// Debug files that padscan does not read.
const OTHER_KINDS: [(&[u8], &str); 4] = [
    (b"BSJB", "it is a portable PDB, which describes .NET code and holds no layouts"),
    (b"Microsoft C/C++ program database 2", "it is a PDB of version 2, from Visual C++ 6 or older"),
    (b"Microsoft MSFZ Container", "it is a compressed PDB (MSFZ), which padscan does not read"),
    (b"\xf2\xdf", "it is CTF, which padscan does not read"),
];

fn starts_with_any(bytes: &[u8], magics: &[&[u8]]) -> bool {
    magics.iter().any(|magic| bytes.starts_with(magic))
}

pub fn is_pdb(bytes: &[u8]) -> bool {
    bytes.starts_with(PDB_MAGIC)
}

pub fn is_raw_btf(bytes: &[u8]) -> bool {
    starts_with_any(bytes, &BTF_MAGICS)
}

pub fn is_archive(bytes: &[u8]) -> bool {
    starts_with_any(bytes, &ARCHIVE_MAGICS)
}

/// Whether the file holds a compiler's intermediate code, which the linker turns into machine code.
pub fn is_intermediate(bytes: &[u8]) -> bool {
    starts_with_any(bytes, &BITCODE_MAGICS) || bytes.starts_with(LINK_TIME_MAGIC)
}

pub fn is_universal(bytes: &[u8]) -> bool {
    matches!(FileKind::parse(bytes), Ok(FileKind::MachOFat32 | FileKind::MachOFat64))
}

/// Whether a file that starts with these bytes is worth opening.
pub fn is_binary(start: &[u8]) -> bool {
    is_pdb(start) || start.starts_with(b"MZ") || is_raw_btf(start) || FileKind::parse(start).is_ok()
}

/// Parses an executable, a library or an object, or says what the file is instead.
pub fn parse<'data>(path: &Path, bytes: &'data [u8]) -> Result<object::File<'data>, Error> {
    if starts_with_any(bytes, &BITCODE_MAGICS) {
        let fix = "Pass the linked binary, or compile this file without -flto.";
        return Err(Error::no_types(path, "it is LLVM bitcode, which holds no layouts yet", fix));
    }
    if bytes.starts_with(LINK_TIME_MAGIC) {
        let fix = "Pass the linked binary, or compile this file without /GL.";
        return Err(Error::no_types(
            path,
            "it was compiled with /GL, and holds no layouts yet",
            fix,
        ));
    }
    object::File::parse(bytes).map_err(|error| {
        if matches!(FileKind::parse(bytes), Ok(FileKind::CoffImport)) {
            return Error::no_types(path, "it only names an import", "Pass the DLL or its PDB.");
        }
        if is_binary(bytes) || bytes.starts_with(b"\x7fELF") {
            return Error::damaged(path, error);
        }
        let cause = if bytes.starts_with(b"#!") {
            "it is a script, not a binary"
        } else if let Some((_, cause)) =
            OTHER_KINDS.iter().find(|(magic, _)| bytes.starts_with(magic))
        {
            cause
        } else if starts_with_any(bytes, &PACKED_MAGICS) {
            "it is a compressed file, not a binary; unpack it first"
        } else {
            "not a binary that padscan knows"
        };
        let fix = "Pass an ELF, Mach-O, PE, PDB, wasm or BTF file, an archive, a build folder, \
                   or a C or C++ source file.";
        Error::no_types(path, cause, fix)
    })
}

/// A symbol's name as debug info has it: without the underscore that Mach-O puts before each.
pub fn source_name<'name>(file: &object::File, symbol: &'name [u8]) -> &'name [u8] {
    match symbol {
        [b'_', name @ ..] if file.format() == BinaryFormat::MachO => name,
        name => name,
    }
}
