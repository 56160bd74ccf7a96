//! Windows images and objects, and PDBs that are given alone.

use std::path::Path;

use object::{Object, ObjectSection};
use pdb::MachineType;

use super::bytes::Bytes;
use super::error::Error;
use super::opened::{DebugInfo, Input};
use super::options::{ChosenFormat, Options};
use super::pdb_file::{Header, Identity, read_header};
use super::pdb_search::{self, PdbLink};
use super::places::{linked_file, recorded_path};
use super::{debug_file, other_formats, targets};
use crate::abi::Target;

const LF_TYPESERVER2: [u8; 2] = 0x1515u16.to_le_bytes();

/// The bytes of an image from a relative virtual address to the end of its section.
pub fn image_bytes_at<'data>(image: &object::File<'data>, address: u32) -> Option<&'data [u8]> {
    let address = image.relative_address_base().checked_add(address.into())?;
    let mut sections = image.sections();
    let section =
        sections.find(|section| address.wrapping_sub(section.address()) < section.size())?;
    section.data().ok()?.get((address - section.address()) as usize..)
}

pub fn open_lone_pdb(path: &Path, pdb: Bytes, options: &Options) -> Result<Input, Error> {
    let Header { identity, machine } = read_header(path, &pdb)?;
    let arch = match machine {
        Some(MachineType::X86) => "i686",
        Some(MachineType::Arm64) => "aarch64",
        Some(MachineType::ArmNT) => "thumbv7",
        Some(MachineType::Amd64) | None => "x86_64",
        Some(_) => "unknown",
    };
    let target =
        Target::from_triple(&format!("{arch}-msvc")).unwrap_or(Target::without_rules(false, false));
    let image = image_beside(path, identity);
    let mut input = Input::new(path, target, DebugInfo::Pdb { pdb, image: image.clone() });
    if machine.is_none() {
        input.notes.push("the PDB names no machine: assuming x64".to_owned());
    }
    Ok(match image.as_deref().map(object::File::parse) {
        Some(Ok(image)) => input.linked_as(&image, options),
        _ => input,
    })
}

fn image_beside(pdb: &Path, identity: Identity) -> Option<Bytes> {
    let is_its_image = |image: &Bytes| {
        let link = object::File::parse(&**image).ok().and_then(|file| pdb_link(&file));
        link.is_some_and(|link| link.identity == identity)
    };
    let beside = |pdb: &Path| ["exe", "dll", "sys"].map(|extension| pdb.with_extension(extension));
    let places =
        beside(pdb).into_iter().chain(linked_file(pdb).into_iter().flat_map(|pdb| beside(&pdb)));
    places.filter_map(|place| Bytes::map(&place).ok()).find(is_its_image)
}

fn pdb_link(file: &object::File) -> Option<PdbLink> {
    let link = file.pdb_info().ok()??;
    let identity = Identity { guid: link.guid(), age: Some(link.age()) };
    Some(PdbLink { path: recorded_path(link.path()), identity })
}

/// An object built with `/Zi` holds one type record, which names the compiler's PDB.
fn type_server_link(types: &[u8]) -> Option<PdbLink> {
    // The section's signature and the record's length come first; the GUID and an age follow.
    let record = types.get(6..)?.strip_prefix(&LF_TYPESERVER2)?;
    let name = record.get(20..)?.split(|&byte| byte == 0).next()?;
    let identity = Identity { guid: *record.first_chunk()?, age: None };
    Some(PdbLink { path: recorded_path(name), identity })
}

pub fn open(
    path: &Path,
    bytes: &Bytes,
    file: &object::File,
    options: &Options,
) -> Result<Input, Error> {
    if options.format == Some(ChosenFormat::Dwarf)
        && let Some(input) = Input::of_dwarf_in(path, bytes, file)?
    {
        return Ok(input);
    }
    let target = targets::of_object(file, false);
    // The object that makes a precompiled header keeps its types in the second of these.
    let types = file.section_by_name(".debug$T").or_else(|| file.section_by_name(".debug$P"));
    let types = types.map(|section| section.data()).transpose();
    let types = types.map_err(|error| Error::damaged(path, error))?;
    let link = pdb_link(file).filter(|link| !link.path.as_os_str().is_empty());
    let link = link.or_else(|| type_server_link(types?));
    if link.is_none() && types.is_some() {
        return Ok(Input::new(path, target, DebugInfo::CodeView { objects: vec![bytes.clone()] }));
    }
    let from_pdb = link.map(|link| {
        let (place, pdb) = pdb_search::find(path, &link, options)?;
        let is_image = link.identity.age.is_some();
        let debug = DebugInfo::Pdb { pdb, image: is_image.then(|| bytes.clone()) };
        Ok(Input { debug_file: Some(place), ..Input::new(path, target, debug) })
    });
    if let Some(Ok(input)) = from_pdb {
        return Ok(input);
    }
    if let Some(input) = Input::of_dwarf_in(path, bytes, file)? {
        return Ok(input);
    }
    match from_pdb {
        Some(failure) => failure,
        None if file.gnu_debuglink().is_ok_and(|link| link.is_some()) => {
            debug_file::open(path, bytes, file, options)
        }
        None => {
            file.pdb_info().map_err(|error| Error::damaged(path, error))?;
            let fix =
                "With MSVC, compile with /Zi and link with /DEBUG. With MinGW, compile with -g.";
            let bare = || Error::no_types(path, "it has no debug info, and names no PDB", fix);
            Err(other_formats::refusal(path, file).unwrap_or_else(bare))
        }
    }
}
