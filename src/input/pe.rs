//! Windows images and objects, and the search for their PDB.

use std::io;
use std::path::{Path, PathBuf};

use object::{Object, ObjectSection};
use pdb::{MachineType, PDB, SourceSlice, SourceView};
use rayon::prelude::*;

use super::container::{self, file_name, real_folder, recorded_path};
use super::error::hex;
use super::{Bytes, DebugInfo, Error, Input, Options, elf, targets};
use crate::abi::Target;

const LF_TYPESERVER2: [u8; 2] = 0x1515u16.to_le_bytes();

/// Serves a PDB's streams from its map, copying only those whose pages are scattered.
#[derive(Debug)]
pub struct MappedPdb(Bytes);

impl SourceView<'_> for Bytes {
    fn as_slice(&self) -> &[u8] {
        self
    }
}

impl pdb::Source<'static> for MappedPdb {
    fn view(
        &mut self,
        slices: &[SourceSlice],
    ) -> io::Result<Box<dyn SourceView<'static> + Send + Sync>> {
        let past_end = || {
            io::Error::new(io::ErrorKind::UnexpectedEof, "a stream lies past the end of the file")
        };
        let piece = |slice: &SourceSlice| self.0.get(slice.offset as usize..)?.get(..slice.size);
        let pieces: Vec<&[u8]> =
            slices.iter().map(piece).collect::<Option<_>>().ok_or_else(past_end)?;
        Ok(Box::new(match pieces[..] {
            [whole] => self.0.share(whole),
            _ if pieces.iter().map(|piece| piece.len()).sum::<usize>() > self.0.len() => {
                return Err(past_end());
            }
            _ => joined(&pieces)?,
        }))
    }
}

fn joined(pieces: &[&[u8]]) -> io::Result<Bytes> {
    let mut whole = super::bytes::zeroed(pieces.iter().map(|piece| piece.len()).sum())?;
    let mut rest = &mut whole[..];
    let chunks = pieces.iter().flat_map(|piece| piece.chunks(1 << 20));
    let copies: Vec<_> =
        chunks.filter_map(|from| Some((rest.split_off_mut(..from.len())?, from))).collect();
    copies.into_par_iter().for_each(|(to, from)| to.copy_from_slice(from));
    Ok(whole.into())
}

pub fn open_pdb(bytes: &Bytes) -> pdb::Result<PDB<'static, MappedPdb>> {
    PDB::open(MappedPdb(bytes.clone()))
}

/// The bytes of an image from a relative virtual address to the end of its section.
pub fn image_bytes_at<'data>(image: &object::File<'data>, address: u32) -> Option<&'data [u8]> {
    let address = image.relative_address_base().checked_add(address.into())?;
    let section = image.sections().find(|it| address.wrapping_sub(it.address()) < it.size())?;
    section.data().ok()?.get((address - section.address()) as usize..)
}

#[derive(Clone, Copy, PartialEq)]
struct Identity {
    /// As it is stored: the first three fields little-endian.
    guid: [u8; 16],
    /// None where any age will do.
    age: Option<u32>,
}

impl Identity {
    fn guid_text(&self) -> String {
        let mut guid = self.guid;
        for field in [0..4, 4..6, 6..8] {
            guid[field].reverse();
        }
        [0..4, 4..6, 6..8, 8..10, 10..16].map(|field| hex(&guid[field])).join("-").to_uppercase()
    }

    fn text(&self) -> String {
        self.guid_text() + &self.age.map(|age| format!(", age {age}")).unwrap_or_default()
    }
}

fn describe_pdb(path: &Path, bytes: &Bytes) -> Result<(Identity, Option<MachineType>), Error> {
    let damaged = |error| Error::damaged(path, error);
    let mut pdb = open_pdb(bytes).map_err(damaged)?;
    let information = pdb.pdb_information().map_err(damaged)?;
    let debug = pdb.debug_information().ok();
    // Tools that rewrite a PDB raise the age in its first stream; the image knows the linker's.
    let age = debug.as_ref().and_then(|debug| debug.age()).unwrap_or(information.age);
    let identity = Identity { guid: information.guid.to_bytes_le(), age: Some(age) };
    Ok((identity, debug.and_then(|debug| debug.machine_type().ok())))
}

pub fn open_lone_pdb(path: &Path, bytes: Bytes) -> Result<Input, Error> {
    let (identity, machine) = describe_pdb(path, &bytes)?;
    let arch = match machine {
        Some(MachineType::X86) => "i686",
        Some(MachineType::Arm64) => "aarch64",
        Some(MachineType::Amd64 | MachineType::Unknown) | None => "x86_64",
        Some(_) => "unknown",
    };
    let target =
        Target::from_triple(&format!("{arch}-msvc")).unwrap_or(Target::without_rules(false, false));
    let is_its_image = |image: &Bytes| {
        object::File::parse(&**image)
            .ok()
            .and_then(|file| pdb_link(&file))
            .is_some_and(|it| it.1 == identity)
    };
    let beside = ["exe", "dll", "sys"]
        .into_iter()
        .filter_map(|it| Bytes::map(&path.with_extension(it)).ok());
    let image = beside.into_iter().find(is_its_image);
    let mut input = Input::new(path, target, DebugInfo::Pdb { pdb: bytes, image });
    if matches!(machine, Some(MachineType::Unknown) | None) {
        input.notes.push("the PDB names no machine: assuming x64".to_owned());
    }
    Ok(input)
}

fn pdb_link(file: &object::File) -> Option<(PathBuf, Identity)> {
    let link = file.pdb_info().ok()??;
    Some((recorded_path(link.path()), Identity { guid: link.guid(), age: Some(link.age()) }))
}

/// An object built with `/Zi` holds one type record, which names the compiler's PDB.
fn type_server_link(types: &[u8]) -> Option<(PathBuf, Identity)> {
    let record = types.get(6..)?.strip_prefix(&LF_TYPESERVER2)?;
    let name = record.get(20..)?.split(|&byte| byte == 0).next()?;
    Some((recorded_path(name), Identity { guid: *record.first_chunk()?, age: None }))
}

pub fn open(
    path: &Path,
    bytes: &Bytes,
    file: &object::File,
    options: &Options,
) -> Result<Input, Error> {
    let target = targets::of_object(file, false);
    let types = file.section_by_name(".debug$T").and_then(|section| section.data().ok());
    let link = pdb_link(file).filter(|link| !link.0.as_os_str().is_empty());
    let link = link.or_else(|| type_server_link(types?));
    if link.is_none() && types.is_some() {
        return Ok(Input::new(path, target, DebugInfo::CodeView { objects: vec![bytes.clone()] }));
    }
    let from_pdb = link.map(|(recorded, identity)| {
        let (place, pdb) = find_pdb(path, &recorded, identity, options)?;
        let image = identity.age.map(|_| bytes.clone());
        Ok(Input {
            debug_file: Some(place),
            ..Input::new(path, target, DebugInfo::Pdb { pdb, image })
        })
    });
    if let Some(Ok(input)) = from_pdb {
        return Ok(input);
    }
    if let Some(input) = container::own_dwarf(path, bytes, file)? {
        return Ok(input);
    }
    match from_pdb {
        Some(failure) => failure,
        None if file.gnu_debuglink().is_ok_and(|link| link.is_some()) => {
            elf::open_separate(path, bytes, file, options)
        }
        None => {
            let fix =
                "With MSVC, compile with /Zi and link with /DEBUG. With MinGW, compile with -g.";
            Err(Error::no_types(path, "it has no debug info, and names no PDB", fix))
        }
    }
}

fn find_pdb(
    path: &Path,
    recorded: &Path,
    ours: Identity,
    options: &Options,
) -> Result<(PathBuf, Bytes), Error> {
    let (name, folder) = (file_name(recorded), real_folder(path));
    let store_key = format!("{}{:X}", ours.guid_text().replace('-', ""), ours.age.unwrap_or(1));
    let mut places = options.debug_files.clone();
    if places.is_empty() || options.has_other_inputs {
        for root in [&folder].into_iter().chain(&options.debug_dirs) {
            places.extend([root.join(&name), root.join(file_name(path).with_extension("pdb"))]);
        }
        places.extend(
            options.debug_dirs.iter().map(|root| root.join(&name).join(&store_key).join(&name)),
        );
        // A path that starts with two slashes would make Windows call a server.
        let is_remote = recorded.to_string_lossy().replace('\\', "/").starts_with("//");
        places.extend((!is_remote && *recorded != name).then(|| recorded.to_owned()));
        places.dedup();
    }

    let mut refusal = None;
    for place in &places {
        let is_given = options.debug_files.contains(place);
        for place in if is_given { vec![place.clone()] } else { in_any_letter_case(place) } {
            let described =
                Bytes::map(&place).and_then(|bytes| Ok((describe_pdb(&place, &bytes)?.0, bytes)));
            let error = match described {
                Ok((theirs, bytes))
                    if theirs.guid == ours.guid
                        && ours.age.is_none_or(|_| theirs.age == ours.age) =>
                {
                    return Ok((place, bytes));
                }
                Ok((theirs, _)) => {
                    Error::other_build(path, &place, "GUID", &ours.text(), &theirs.text())
                }
                Err(error) => error,
            };
            refusal.get_or_insert(error);
        }
    }
    let cause = format!("its PDB, {}, was not found", name.display());
    let fix = "Put the PDB beside it, or name it with --debug-file or --debug-dir.";
    Err(refusal.unwrap_or_else(|| Error::not_found(path, &cause, &places, fix)))
}

/// The files that Windows would take `path` to name.
fn in_any_letter_case(path: &Path) -> Vec<PathBuf> {
    let folded = |path: &Path| file_name(path).to_string_lossy().to_lowercase();
    let entries = path.parent().and_then(|folder| std::fs::read_dir(folder).ok());
    let entries = entries.into_iter().flatten().flatten().map(|entry| entry.path());
    let mut found: Vec<PathBuf> =
        entries.filter(|it| folded(it) == folded(path) && it.is_file()).collect();
    found.sort();
    found
}
