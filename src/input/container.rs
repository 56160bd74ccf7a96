//! Tells what kind of file this is, and hands it to the module for that kind.

use std::path::{Path, PathBuf};

use object::{BinaryFormat, FileKind, Object, ObjectSection};

use super::{
    Bytes, DebugInfo, DwarfFile, Error, Image, Input, Options, archive, elf, macho, pe, targets,
};
use crate::abi::Target;

const PDB_MAGIC: &[u8] = b"Microsoft C/C++ MSF 7.00";
const BITCODE_MAGICS: [&[u8]; 2] = [b"BC\xc0\xde", b"\xde\xc0\x17\x0b"];

pub fn is_raw_btf(bytes: &[u8]) -> bool {
    bytes.starts_with(b"\x9f\xeb\x01") || bytes.starts_with(b"\xeb\x9f\x01")
}

/// Whether a file that starts with these bytes is worth opening.
pub fn is_binary(start: &[u8]) -> bool {
    start.starts_with(PDB_MAGIC)
        || start.starts_with(b"MZ")
        || is_raw_btf(start)
        || FileKind::parse(start).is_ok()
}

pub fn open(path: &Path, bytes: Bytes, options: &Options) -> Result<Vec<Input>, Error> {
    if bytes.starts_with(PDB_MAGIC) {
        return Ok(vec![pe::open_lone_pdb(path, bytes)?]);
    }
    if is_raw_btf(&bytes) {
        return Ok(vec![open_raw_btf(path, bytes, options)?]);
    }
    match FileKind::parse(&*bytes) {
        Ok(FileKind::MachOFat32 | FileKind::MachOFat64) => {
            macho::open_universal(path, &bytes, options)
        }
        _ => open_slice(path, bytes, options),
    }
}

/// Opens anything that a universal file can hold.
pub fn open_slice(path: &Path, bytes: Bytes, options: &Options) -> Result<Vec<Input>, Error> {
    if bytes.starts_with(b"!<arch>\n") || bytes.starts_with(b"!<thin>\n") {
        return archive::open(path, &bytes, options);
    }
    let file = parse(path, &bytes)?;
    let input = match file.format() {
        BinaryFormat::Elf => elf::open(path, &bytes, &file, options)?,
        BinaryFormat::MachO => macho::open(path, &bytes, &file, options)?,
        BinaryFormat::Pe | BinaryFormat::Coff => pe::open(path, &bytes, &file, options)?,
        _ => own_dwarf(path, &bytes, &file)?.ok_or_else(|| no_debug_info(path))?,
    };
    Ok(vec![input])
}

pub fn no_debug_info(path: &Path) -> Error {
    Error::no_types(path, "it has no debug info", "Compile with -g, and do not strip the result.")
}

pub fn parse<'data>(path: &Path, bytes: &'data [u8]) -> Result<object::File<'data>, Error> {
    if BITCODE_MAGICS.iter().any(|magic| bytes.starts_with(magic)) {
        let fix = "Pass the linked binary, or compile this file without -flto.";
        return Err(Error::no_types(path, "it is LLVM bitcode, which holds no layouts yet", fix));
    }
    object::File::parse(bytes).map_err(|error| {
        if is_binary(bytes) || bytes.starts_with(b"\x7fELF") {
            return Error::damaged(path, error);
        }
        let cause = match bytes {
            [b'#', b'!', ..] => "it is a script, not a binary",
            [0x1f, 0x8b, ..]
            | [0xfd, b'7', b'z', ..]
            | [0x28, 0xb5, 0x2f, 0xfd, ..]
            | [b'P', b'K', 3, 4, ..] => "it is a compressed file, not a binary; unpack it first",
            _ => "not a binary that padscan knows",
        };
        let fix = "Pass an ELF, Mach-O, PE, PDB, wasm or BTF file, an archive, a build folder, \
                   or a C or C++ source file.";
        Error::no_types(path, cause, fix)
    })
}

/// The input made of the DWARF that `file` itself holds, if it holds any.
pub fn own_dwarf(path: &Path, bytes: &Bytes, file: &object::File) -> Result<Option<Input>, Error> {
    let Some(dwarf) = DwarfFile::load(path, bytes, file)? else { return Ok(None) };
    let target = targets::of_dwarf(file, &dwarf);
    let images = vec![Image { data: bytes.clone(), symbols: bytes.clone() }];
    let debug = DebugInfo::Dwarf { files: vec![dwarf], supplement: None, images };
    Ok(Some(Input::new(path, target, debug)))
}

impl Input {
    /// Makes the input that was read from a debug file stand for the binary that it describes.
    pub(super) fn describing(mut self, path: &Path, binary: &Bytes) -> Self {
        self.debug_file = Some(std::mem::replace(&mut self.path, path.to_owned()));
        if let DebugInfo::Dwarf { images, .. } = &mut self.debug {
            images.iter_mut().for_each(|image| image.data = binary.clone());
        }
        self
    }
}

fn open_raw_btf(path: &Path, bytes: Bytes, options: &Options) -> Result<Input, Error> {
    let target = options.target.or_else(Target::host).ok_or_else(|| {
        Error::new(path, "raw BTF names no target, and this host has no rules", "Pass --target.")
    })?;
    let mut input = btf_input(path, target, bytes, options)?;
    if options.target.is_none() {
        let name = target.name;
        input.notes.push(format!(
            "raw BTF names no target: assuming this host's, {name} (--target overrides it)"
        ));
    }
    Ok(input)
}

/// BTF that is split against a base starts its strings with a name, not with the empty string.
pub fn btf_input(
    path: &Path,
    target: &'static Target,
    types: Bytes,
    options: &Options,
) -> Result<Input, Error> {
    let word = |at: usize| {
        let word = *types.get(at..)?.first_chunk()?;
        Some(if types[0] == 0xeb { u32::from_be_bytes(word) } else { u32::from_le_bytes(word) }
            as usize)
    };
    let first_string =
        word(4).zip(word(16)).and_then(|(header, strings)| types.get(header + strings));
    if first_string.is_none_or(|&it| it == 0) || word(20).is_none() {
        return Ok(Input::new(path, target, DebugInfo::Btf { types, base: None }));
    }
    let folders = path.parent().into_iter().chain(options.debug_dirs.iter().map(PathBuf::as_path));
    let beside = folders.flat_map(|folder| [folder.join("vmlinux"), folder.join("vmlinux.btf")]);
    let places: Vec<PathBuf> = options.debug_files.iter().cloned().chain(beside).collect();
    let (place, base) =
        places.iter().find_map(|place| Some((place, btf_in(place)?))).ok_or_else(|| {
            let fix = "Pass the kernel that it was built against: --debug-file vmlinux.";
            let cause = "its BTF is split, and needs the base that it extends";
            Error {
                kind: super::ErrorKind::Unusable,
                ..Error::not_found(path, cause, &places, fix)
            }
        })?;
    let mut input = Input::new(path, target, DebugInfo::Btf { types, base: Some(base) });
    input.debug_file = Some(place.clone());
    Ok(input)
}

fn btf_in(path: &Path) -> Option<Bytes> {
    let bytes = Bytes::map(path).ok()?;
    if is_raw_btf(&bytes) {
        return Some(bytes);
    }
    let file = object::File::parse(&*bytes).ok()?;
    Some(bytes.share(file.section_by_name(".BTF")?.data().ok()?))
}

/// A path that is written inside a binary.
pub fn recorded_path(bytes: &[u8]) -> PathBuf {
    PathBuf::from(String::from_utf8_lossy(bytes).into_owned())
}

/// The last component of a path from any system.
pub fn file_name(path: &Path) -> PathBuf {
    path.to_string_lossy().rsplit(['/', '\\']).next().unwrap_or_default().into()
}

/// The folder that holds a file, following a link to it.
pub fn real_folder(path: &Path) -> PathBuf {
    let real = std::fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    real.parent().map(Path::to_owned).unwrap_or_default()
}

pub fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

/// `folder` joined with each tail of `recorded`, longest first: where a file may be once its
/// build folder has moved.
pub fn moved_places(folder: &Path, recorded: &Path) -> Vec<PathBuf> {
    let text = recorded.to_string_lossy();
    let parts: Vec<&str> = text.split(['/', '\\']).filter(|part| !part.is_empty()).collect();
    (0..parts.len()).map(|first| folder.join(parts[first..].join("/"))).collect()
}
