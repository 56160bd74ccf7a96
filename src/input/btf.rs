//! Finds BTF, raw or in an ELF file, and the base that split BTF extends.

use std::path::{Path, PathBuf};

use object::{Object, ObjectSection};

use super::bytes::Bytes;
use super::error::Error;
use super::file_kind::is_raw_btf;
use super::opened::{BtfBase, DebugInfo, Input};
use super::options::Options;
use super::places::{linked_file, real_folder};
use super::targets;
use crate::abi::Target;

/// Where BTF's header keeps its own length, and the place of the strings that follow it.
const HEADER_LENGTH_AT: usize = 4;
const STRINGS_OFFSET_AT: usize = 16;
const STRINGS_LENGTH_AT: usize = 20;

/// Where Linux shows its own BTF and that of each loaded module.
const KERNEL_FOLDER: &str = "/sys/kernel/btf";

pub fn open_raw(path: &Path, bytes: Bytes, options: &Options) -> Result<Input, Error> {
    let target = options.target.or_else(Target::linux_on_host).ok_or_else(|| {
        Error::new(path, "raw BTF names no target, and this host has no rules", "Pass --target.")
    })?;
    let mut input = open(path, target, bytes, options)?;
    // The running kernel's BTF is this host's for certain.
    if options.target.is_none() && !real_folder(path).starts_with(KERNEL_FOLDER) {
        let name = target.name;
        input.notes.push(format!(
            "raw BTF names no target: assuming Linux on this host's processor, {name} (--target overrides it)"
        ));
    }
    Ok(input)
}

pub fn is_in(file: &object::File) -> bool {
    file.section_by_name(".BTF").is_some_and(|section| section.size() > 0)
}

/// None if the ELF file has no BTF.
pub fn open_in(
    path: &Path,
    bytes: &Bytes,
    file: &object::File,
    options: &Options,
) -> Result<Option<Input>, Error> {
    let Some(types) = section(".BTF", path, bytes, file)? else { return Ok(None) };
    let target = targets::of_object(file, false);
    Ok(Some(match section(".BTF.base", path, bytes, file)? {
        Some(base) => {
            Input::new(path, target, DebugInfo::Btf { types, base: BtfBase::Distilled(base) })
        }
        None => open(path, target, types, options)?,
    }))
}

fn open(
    path: &Path,
    target: &'static Target,
    types: Bytes,
    options: &Options,
) -> Result<Input, Error> {
    if !is_split(&types) {
        return Ok(Input::new(path, target, DebugInfo::Btf { types, base: BtfBase::None }));
    }
    let (place, base) = find_base(path, options)?;
    let debug = DebugInfo::Btf { types, base: BtfBase::Whole(base) };
    Ok(Input { debug_file: Some(place), ..Input::new(path, target, debug) })
}

fn section(
    name: &str,
    path: &Path,
    bytes: &Bytes,
    file: &object::File,
) -> Result<Option<Bytes>, Error> {
    let Some(section) = file.section_by_name(name) else { return Ok(None) };
    match section.data().map_err(|error| Error::damaged(path, format!("{name}: {error}")))? {
        // A debug file keeps only the section's header.
        [] => Ok(None),
        data if is_raw_btf(data) => Ok(Some(bytes.share(data))),
        _ => Err(Error::damaged(path, format!("{name} does not start as BTF of version 1 does"))),
    }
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
    word(STRINGS_LENGTH_AT) == Some(0) || first_letter().is_some_and(|&letter| letter != 0)
}

fn find_base(path: &Path, options: &Options) -> Result<(PathBuf, Bytes), Error> {
    let own = path.parent().map(Path::to_owned).into_iter();
    let linked = linked_file(path).map(|file| file.with_file_name(""));
    let folders = own.chain(linked).chain(options.debug_dirs.iter().cloned());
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
    let types = if is_raw_btf(&bytes) {
        bytes
    } else {
        section(".BTF", path, &bytes, &object::File::parse(&*bytes).ok()?).ok()??
    };
    (!is_split(&types)).then_some(types)
}
