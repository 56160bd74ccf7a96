//! Tells files apart by their first bytes.

use std::path::Path;

use object::{BinaryFormat, FileKind};

use super::error::Error;

const PDB_MAGIC: &[u8] = b"Microsoft C/C++ MSF 7.00";
const BTF_MAGICS: [&[u8]; 2] = [b"\x9f\xeb\x01", b"\xeb\x9f\x01"];
const ARCHIVE_MAGICS: [&[u8]; 2] = [b"!<arch>\n", b"!<thin>\n"];
const BITCODE_MAGICS: [&[u8]; 2] = [b"BC\xc0\xde", b"\xde\xc0\x17\x0b"];
/// gzip, xz, zstd and zip.
const PACKED_MAGICS: [&[u8]; 4] = [b"\x1f\x8b", b"\xfd7z", b"\x28\xb5\x2f\xfd", b"PK\x03\x04"];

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

pub fn is_bitcode(bytes: &[u8]) -> bool {
    starts_with_any(bytes, &BITCODE_MAGICS)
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
    if is_bitcode(bytes) {
        let fix = "Pass the linked binary, or compile this file without -flto.";
        return Err(Error::no_types(path, "it is LLVM bitcode, which holds no layouts yet", fix));
    }
    object::File::parse(bytes).map_err(|error| {
        if is_binary(bytes) || bytes.starts_with(b"\x7fELF") {
            return Error::damaged(path, error);
        }
        let cause = if bytes.starts_with(b"#!") {
            "it is a script, not a binary"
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
