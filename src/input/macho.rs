//! Mach-O files: universal slices, dSYM bundles, and the objects that a debug map points to.

use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use object::read::macho::{FatArch, MachHeader, MachOFatFile32, MachOFatFile64, MachOFile, Nlist};
use object::{FileKind, Object};

use super::container::{self, file_name, moved_places, real_folder, recorded_path, with_suffix};
use super::error::hex;
use super::{Bytes, Error, Input, Options, archive, targets};

/// Each slice with its architecture's name. A thin file is its own single slice.
fn slices(path: &Path, bytes: &Bytes) -> Result<Vec<(&'static str, Bytes)>, Error> {
    fn listed<Arch: FatArch>(
        arches: &[Arch],
        bytes: &Bytes,
    ) -> object::Result<Vec<(&'static str, Bytes)>> {
        let name = |arch: &Arch| targets::arch_name(arch.architecture(), false);
        arches.iter().map(|arch| Ok((name(arch), bytes.share(arch.data(&**bytes)?)))).collect()
    }
    match FileKind::parse(&**bytes) {
        Ok(FileKind::MachOFat32) => {
            MachOFatFile32::parse(&**bytes).and_then(|fat| listed(fat.arches(), bytes))
        }
        Ok(FileKind::MachOFat64) => {
            MachOFatFile64::parse(&**bytes).and_then(|fat| listed(fat.arches(), bytes))
        }
        _ => Ok(vec![("", bytes.clone())]),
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

pub fn open_universal(path: &Path, bytes: &Bytes, options: &Options) -> Result<Vec<Input>, Error> {
    let slices = slices(path, bytes)?;
    let names: Vec<&str> = slices.iter().map(|slice| slice.0).collect();
    let mut inputs = Vec::new();
    for (_, slice) in slices.into_iter().filter(|slice| is_wanted(slice.0, options)) {
        inputs.extend(container::open_slice(path, slice, options)?);
    }
    let first = inputs.first_mut().ok_or_else(|| no_such_arch(path, &names, options))?;
    if options.arch.is_none() && names.len() > 1 {
        first
            .notes
            .push(format!("universal binary: reading {} (--arch picks one)", names.join(" and ")));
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
    if let Some(input) = container::own_dwarf(path, bytes, file)? {
        return Ok(input);
    }
    let uuid = file.mach_uuid().ok().flatten();
    let bundles = bundle_places(path, options);
    let mut refusal = None;
    for place in bundles.iter().flat_map(|bundle| files_of_bundle(bundle)) {
        let Ok(slices) = Bytes::map(&place).and_then(|bytes| slices(&place, &bytes)) else {
            continue;
        };
        for (_, slice) in slices {
            let Ok(debug) = object::File::parse(&*slice) else { continue };
            let theirs = debug.mach_uuid().ok().flatten();
            if uuid.is_some() && theirs == uuid {
                if let Some(input) = container::own_dwarf(&place, &slice, &debug)? {
                    return Ok(input.describing(path, bytes));
                }
            } else if debug.architecture() == file.architecture() {
                let text = |uuid: Option<[u8; 16]>| uuid.map_or("none".to_owned(), |it| hex(&it));
                refusal.get_or_insert_with(|| {
                    Error::other_build(path, &place, "UUID", &text(uuid), &text(theirs))
                });
            }
        }
    }
    let from_map = || {
        open_debug_map(path, file, options)
            .filter(|_| options.debug_files.is_empty() || options.has_other_inputs)
    };
    match (from_map(), refusal) {
        (Some(Ok(input)), _) => Ok(input),
        (_, Some(error)) | (Some(Err(error)), None) => Err(error),
        (None, None) => {
            let fix = "Compile with -g and run dsymutil, or name the dSYM with --debug-file or --debug-dir.";
            Err(Error::not_found(
                path,
                "it has no debug info, and no dSYM was found",
                &bundles,
                fix,
            ))
        }
    }
}

/// A dSYM is named after the binary, or after the app or framework around it.
fn bundle_places(path: &Path, options: &Options) -> Vec<PathBuf> {
    let is_bundle = |folder: &&Path| folder.extension().is_some();
    let owners: Vec<&Path> =
        [path].into_iter().chain(path.ancestors().skip(1).take(3).filter(is_bundle)).collect();
    let mut places = options.debug_files.clone();
    for owner in owners {
        let bundle = with_suffix(owner, ".dSYM");
        places.extend(options.debug_dirs.iter().map(|folder| folder.join(file_name(&bundle))));
        places.push(bundle);
    }
    places
}

fn files_of_bundle(bundle: &Path) -> Vec<PathBuf> {
    let Ok(entries) = std::fs::read_dir(bundle.join("Contents/Resources/DWARF")) else {
        return vec![bundle.to_owned()];
    };
    let mut files: Vec<PathBuf> = entries.flatten().map(|entry| entry.path()).collect();
    files.sort();
    files
}

/// The path and modification time of each object that the linker read.
fn debug_map<Mach: MachHeader>(file: &MachOFile<Mach>) -> Vec<(PathBuf, u64)> {
    let (symbols, endian) = (file.macho_symbol_table(), file.endian());
    let objects = symbols.iter().filter(|symbol| symbol.stab() == Some(object::macho::N_OSO));
    objects
        .filter_map(|symbol| {
            let name =
                symbol.name(endian, symbols.strings()).ok().filter(|name| !name.is_empty())?;
            Some((recorded_path(name), symbol.n_value(endian).into()))
        })
        .collect()
}

fn open_debug_map(
    path: &Path,
    file: &object::File,
    options: &Options,
) -> Option<Result<Input, Error>> {
    let entries = match file {
        object::File::MachO32(file) => debug_map(file),
        object::File::MachO64(file) => debug_map(file),
        _ => Vec::new(),
    };
    let load = |(recorded, time): (PathBuf, u64)| {
        let contents = mapped_object(path, &recorded, time, options);
        (recorded, contents)
    };
    let opened = archive::open_objects(path, entries.into_iter().map(load).collect(), options)?;
    opened.map(|inputs| inputs.into_iter().next()).transpose()
}

/// `recorded` is a file, or `archive(member)`.
fn mapped_object(
    binary: &Path,
    recorded: &Path,
    time: u64,
    options: &Options,
) -> Result<Bytes, Error> {
    let text = recorded.to_string_lossy();
    let inside = text.strip_suffix(')').and_then(|rest| rest.rsplit_once('('));
    let wanted = inside.map_or(recorded, |(archive, _)| Path::new(archive));
    let folder = real_folder(binary);
    let roots = options.debug_dirs.iter().chain([&folder]);
    let mut places =
        [wanted.to_owned()].into_iter().chain(roots.flat_map(|root| moved_places(root, wanted)));
    let fix = "Build it again, or keep a dSYM: run dsymutil after linking.";
    let unusable = |problem: &str| {
        Error::new(
            binary,
            format!("its debug info is in {}, which {problem}", recorded.display()),
            fix,
        )
    };
    let place = places.find(|place| place.is_file()).ok_or_else(|| unusable("is missing"))?;
    let bytes = Bytes::map(&place)?;
    if let Some((_, member)) = inside {
        let label = with_suffix(&place, &format!("({member})"));
        let found = archive::members(&place, &bytes)?.into_iter().find(|it| it.0 == label);
        return found.ok_or_else(|| unusable("is missing"))?.1;
    }
    let modified = std::fs::metadata(&place).and_then(|metadata| metadata.modified()).ok();
    let seconds = modified.and_then(|it| it.duration_since(UNIX_EPOCH).ok()).map(|it| it.as_secs());
    // A reproducible link records no time.
    if time != 0 && seconds != Some(time) {
        Err(unusable("has changed since the link"))
    } else {
        Ok(bytes)
    }
}
