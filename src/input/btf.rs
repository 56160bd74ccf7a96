//! Finds BTF, raw or in an ELF file, and the base that split BTF extends.

use std::path::{Path, PathBuf};

use object::{Object, ObjectSection};

use super::bytes::Bytes;
use super::error::Error;
use super::file_kind::is_raw_btf;
use super::opened::{DebugInfo, Input};
use super::options::Options;
use crate::abi::Target;

/// Where BTF's header keeps its own length, and the offset of the strings that follow it.
const HEADER_LENGTH_AT: usize = 4;
const STRINGS_OFFSET_AT: usize = 16;

pub fn open_raw(path: &Path, bytes: Bytes, options: &Options) -> Result<Input, Error> {
    let target = options.target.or_else(Target::host).ok_or_else(|| {
        Error::new(path, "raw BTF names no target, and this host has no rules", "Pass --target.")
    })?;
    let mut input = open(path, target, bytes, options)?;
    if options.target.is_none() {
        let name = target.name;
        input.notes.push(format!(
            "raw BTF names no target: assuming this host's, {name} (--target overrides it)"
        ));
    }
    Ok(input)
}

pub fn open(
    path: &Path,
    target: &'static Target,
    types: Bytes,
    options: &Options,
) -> Result<Input, Error> {
    if !is_split(&types) {
        return Ok(Input::new(path, target, DebugInfo::Btf { types, base: None }));
    }
    let (place, base) = find_base(path, options)?;
    let debug = DebugInfo::Btf { types, base: Some(base) };
    Ok(Input { debug_file: Some(place), ..Input::new(path, target, debug) })
}

/// The BTF in an ELF file's section of this name.
pub fn section(name: &str, bytes: &Bytes, file: &object::File) -> Option<Bytes> {
    let data = file.section_by_name(name)?.data().ok()?;
    is_raw_btf(data).then(|| bytes.share(data))
}

/// BTF that is split against a base starts its strings with a name, not with the empty string.
fn is_split(btf: &[u8]) -> bool {
    let word = |at: usize| {
        let word = *btf.get(at..)?.first_chunk()?;
        let is_big_endian = btf[0] == 0xeb;
        Some(if is_big_endian { u32::from_be_bytes(word) } else { u32::from_le_bytes(word) }
            as usize)
    };
    let first_letter = || btf.get(word(HEADER_LENGTH_AT)?..)?.get(word(STRINGS_OFFSET_AT)?);
    first_letter().is_some_and(|&letter| letter != 0)
}

fn find_base(path: &Path, options: &Options) -> Result<(PathBuf, Bytes), Error> {
    let folders = path.parent().into_iter().chain(options.debug_dirs.iter().map(PathBuf::as_path));
    let beside = folders.flat_map(|folder| [folder.join("vmlinux"), folder.join("vmlinux.btf")]);
    let places: Vec<PathBuf> = options.debug_files.iter().cloned().chain(beside).collect();
    places.iter().find_map(|place| Some((place.clone(), btf_in(place)?))).ok_or_else(|| {
        let cause = "its BTF is split, and needs the base that it extends";
        let fix = "Pass the kernel that it was built against: --debug-file vmlinux.";
        Error::not_found(path, cause, &places, fix).unusable()
    })
}

fn btf_in(path: &Path) -> Option<Bytes> {
    let bytes = Bytes::map(path).ok()?;
    if is_raw_btf(&bytes) {
        return Some(bytes);
    }
    section(".BTF", &bytes, &object::File::parse(&*bytes).ok()?)
}
