//! Mach-O files: universal slices and dSYM bundles.

use std::path::{Path, PathBuf};

use object::read::macho::{FatArch, MachOFatFile32, MachOFatFile64};
use object::{FileKind, Object};

use super::bytes::Bytes;
use super::disk;
use super::error::{Error, ErrorKind, hex};
use super::opened::Input;
use super::options::Options;
use super::places::{file_name, files_in, linked_file, with_suffix};
use super::{debug_map, file_kind, targets};

struct Slice {
    arch: &'static str,
    bytes: Bytes,
}

/// A thin file is its own single slice.
fn slices(path: &Path, bytes: &Bytes) -> Result<Vec<Slice>, Error> {
    fn listed<Arch: FatArch>(arches: &[Arch], whole: &Bytes) -> object::Result<Vec<Slice>> {
        let slice = |arch: &Arch| {
            let bytes = whole.share(arch.data(&**whole)?);
            Ok(Slice { arch: targets::arch_name(arch.architecture(), false), bytes })
        };
        arches.iter().map(slice).collect()
    }
    match FileKind::parse(&**bytes) {
        Ok(FileKind::MachOFat32) => {
            MachOFatFile32::parse(&**bytes).and_then(|fat| listed(fat.arches(), bytes))
        }
        Ok(FileKind::MachOFat64) => {
            MachOFatFile64::parse(&**bytes).and_then(|fat| listed(fat.arches(), bytes))
        }
        _ => Ok(vec![Slice { arch: "", bytes: bytes.clone() }]),
    }
    .map_err(|error| Error::damaged(path, error))
}

fn is_wanted(name: &str, options: &Options) -> bool {
    options.arch.as_deref().is_none_or(|wanted| match wanted.to_ascii_lowercase().as_str() {
        "aarch64" | "arm64e" => name == "arm64",
        "amd64" | "x86-64" | "x86_64h" => name == "x86_64",
        wanted => name == wanted,
    })
}

fn no_such_arch(path: &Path, names: &[&str], options: &Options) -> Error {
    let wanted = options.arch.as_deref().unwrap_or("any architecture");
    let fix = format!("It holds {}; pass one of those to --arch.", names.join(" and "));
    Error::no_types(path, format!("it has no slice for {wanted}"), fix)
}

pub fn open_universal(
    path: &Path,
    bytes: &Bytes,
    options: &Options,
    open_slice: impl Fn(&Bytes) -> Result<Vec<Input>, Error>,
) -> Result<Vec<Input>, Error> {
    let slices = slices(path, bytes)?;
    let names: Vec<&str> = slices.iter().map(|slice| slice.arch).collect();
    let mut inputs = Vec::new();
    for slice in slices.iter().filter(|slice| is_wanted(slice.arch, options)) {
        inputs.extend(open_slice(&slice.bytes)?);
    }
    let first = inputs.first_mut().ok_or_else(|| no_such_arch(path, &names, options))?;
    if options.arch.is_none() && names.len() > 1 {
        let names = names.join(" and ");
        first.notes.push(format!("universal binary: reading {names} (--arch picks one)"));
    }
    Ok(inputs)
}

pub fn open(
    path: &Path,
    bytes: &Bytes,
    file: &object::File,
    options: &Options,
) -> Result<Input, Error> {
    let arch = targets::arch_name(file.architecture(), false);
    if !is_wanted(arch, options) {
        return Err(no_such_arch(path, &[arch], options));
    }
    if let Some(input) = Input::of_dwarf_in(path, bytes, file)? {
        return Ok(input);
    }
    let uuid = file.mach_uuid().ok().flatten();
    let bundles = bundle_places(path, options);
    let mut refusal = None;
    for place in bundles.iter().flat_map(|bundle| files_of_bundle(bundle)) {
        let Ok(whole) = Bytes::map(&place) else { continue };
        let mut note_damage = |error| _ = refusal.get_or_insert(error);
        for slice in slices(&place, &whole).map_err(&mut note_damage).unwrap_or_default() {
            let debug = match file_kind::parse(&place, &slice.bytes) {
                Ok(debug) => debug,
                Err(error) if error.kind == ErrorKind::NoTypes => continue,
                Err(error) => {
                    refusal.get_or_insert(error);
                    continue;
                }
            };
            let theirs = debug.mach_uuid().ok().flatten();
            if uuid.is_some() && theirs == uuid {
                if let Some(input) = Input::of_dwarf_in(&place, &slice.bytes, &debug)? {
                    return Ok(input.describing(path, bytes));
                }
            } else if debug.architecture() == file.architecture() {
                let text = |uuid: Option<[u8; 16]>| uuid.map_or("none".to_owned(), |id| hex(&id));
                refusal.get_or_insert_with(|| {
                    Error::other_build(path, &place, "UUID", &text(uuid), &text(theirs))
                });
            }
        }
    }
    if !options.names_the_debug_file() {
        match debug_map::open(path, file, options) {
            Ok(Some(input)) => return Ok(input),
            Ok(None) => {}
            Err(error) => _ = refusal.get_or_insert(error),
        }
    }
    let cause = "it has no debug info, and no dSYM was found";
    let fix =
        "Compile with -g and run dsymutil, or name the dSYM with --debug-file or --debug-dir.";
    Err(refusal.unwrap_or_else(|| Error::not_found(path, cause, &bundles, fix)))
}

/// A dSYM is named after the binary, or after the app or framework around it.
fn bundle_places(path: &Path, options: &Options) -> Vec<PathBuf> {
    let bundles = path.ancestors().skip(1).take(3).filter(|folder| folder.extension().is_some());
    let real = linked_file(path);
    let mut places = options.debug_files.clone();
    for owner in [path].into_iter().chain(real.as_deref()).chain(bundles) {
        let bundle = with_suffix(owner, ".dSYM");
        places.extend(options.debug_dirs.iter().map(|folder| folder.join(file_name(&bundle))));
        places.push(bundle);
    }
    places
}

fn files_of_bundle(bundle: &Path) -> Vec<PathBuf> {
    let folder = bundle.join("Contents/Resources/DWARF");
    if disk::is_folder(&folder) { files_in(&folder) } else { vec![bundle.to_owned()] }
}
