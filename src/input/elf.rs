//! ELF files, and the GNU ways of keeping their debug info elsewhere.

use std::path::{Path, PathBuf};

use object::{Object, ObjectSection};

use super::container::{self, file_name, real_folder, recorded_path, with_suffix};
use super::error::hex;
use super::{Bytes, DebugInfo, DwarfFile, Error, ErrorKind, Input, Options, targets};

const SYSTEM_DEBUG_DIR: &str = "/usr/lib/debug";

pub fn open(
    path: &Path,
    bytes: &Bytes,
    file: &object::File,
    options: &Options,
) -> Result<Input, Error> {
    if let Some(mut input) = container::own_dwarf(path, bytes, file)? {
        reject_foreign_debug_files(path, file, options)?;
        add_supplement(&mut input, file, options)?;
        return Ok(input);
    }
    let btf = file.section_by_name(".BTF").and_then(|section| section.data().ok());
    match (
        open_separate(path, bytes, file, options),
        btf.filter(|data| container::is_raw_btf(data)),
    ) {
        // For BTF, a `--debug-file` is the base, and so no match.
        (Err(_), Some(btf)) => {
            container::btf_input(path, targets::of_object(file, false), bytes.share(btf), options)
        }
        (found, _) => found,
    }
}

fn build_id<'data>(file: &object::File<'data>) -> Option<&'data [u8]> {
    file.build_id().ok().flatten().filter(|id| id.len() >= 2)
}

/// A `--debug-file` from another build is a mistake, even where it is not needed.
fn reject_foreign_debug_files(
    path: &Path,
    file: &object::File,
    options: &Options,
) -> Result<(), Error> {
    let supplement_id = supplement_link(file).map(|link| link.1);
    for given in &options.debug_files {
        let bytes = Bytes::map(given)?;
        let theirs = object::File::parse(&*bytes).ok().and_then(|it| build_id(&it));
        if let (Some(ours), Some(theirs), false) =
            (build_id(file), theirs, options.has_other_inputs)
            && ours != theirs
            && supplement_id != Some(theirs)
        {
            return Err(Error::other_build(path, given, "build ID", &hex(ours), &hex(theirs)));
        }
    }
    Ok(())
}

/// Finds the debug file by `--debug-file`, build ID or `.gnu_debuglink`. MinGW uses these too.
pub fn open_separate(
    path: &Path,
    bytes: &Bytes,
    file: &object::File,
    options: &Options,
) -> Result<Input, Error> {
    let id = build_id(file);
    let link = file.gnu_debuglink().ok().flatten();
    let mut places = options.debug_files.clone();
    places.extend(id.map(|id| places_by_id(id, options)).unwrap_or_default());
    let linked_name = link.map(|(name, _)| file_name(&recorded_path(name)));
    let name = linked_name.or_else(|| id.map(|_| with_suffix(&file_name(path), ".debug")));
    places.extend(name.map(|name| places_by_name(path, &name, options)).unwrap_or_default());

    let mut refusal = None;
    for place in &places {
        let is_given = options.debug_files.contains(place);
        let attempt = || {
            let debug_bytes = Bytes::map(place)?;
            let debug = container::parse(place, &debug_bytes)?;
            let mismatch = |what, ours: String, theirs: String| {
                (ours != theirs).then(|| Error::other_build(path, place, what, &ours, &theirs))
            };
            let crc = |crc: u32| format!("{crc:08x}");
            let mismatch = match (id, build_id(&debug), link) {
                (Some(ours), Some(theirs), _) => mismatch("build ID", hex(ours), hex(theirs)),
                (_, _, Some((_, ours))) => {
                    mismatch("CRC", crc(ours), crc(crc32fast::hash(&debug_bytes)))
                }
                (None, None, None) => None,
                (ours, theirs, None) => {
                    let text = |id: Option<&[u8]>| id.map_or("none".to_owned(), hex);
                    mismatch("build ID", text(ours), text(theirs))
                }
            };
            if let Some(mismatch) = mismatch {
                return Err(mismatch);
            }
            let input = container::own_dwarf(place, &debug_bytes, &debug)?;
            let mut input = input.ok_or_else(|| container::no_debug_info(place))?;
            add_supplement(&mut input, &debug, options)?;
            Ok(input.describing(path, bytes))
        };
        match attempt() {
            Ok(mut input) if id.is_none() && link.is_none() => {
                let note = "it has no build ID or debug link, so the debug file is taken on trust";
                input.notes.push(note.to_owned());
                return Ok(input);
            }
            Ok(input) => return Ok(input),
            Err(error) if is_given || (place.is_file() && error.kind != ErrorKind::NoTypes) => {
                refusal.get_or_insert(error);
            }
            Err(_) => {}
        }
    }
    let fix = "Compile with -g and keep the unstripped file, install its debug package (-dbgsym, \
               -dbg or -debuginfo), or name the debug file with --debug-file or --debug-dir.";
    let cause = "it has no debug info: it is stripped, or was built without -g";
    Err(refusal.unwrap_or_else(|| Error::not_found(path, cause, &places, fix)))
}

fn debug_roots(options: &Options) -> impl Iterator<Item = &Path> {
    options.debug_dirs.iter().map(PathBuf::as_path).chain([Path::new(SYSTEM_DEBUG_DIR)])
}

fn places_by_id(id: &[u8], options: &Options) -> Vec<PathBuf> {
    let id = hex(id);
    let (folder, rest) = id.split_at(2.min(id.len()));
    let indexed =
        debug_roots(options).map(|root| root.join(format!(".build-id/{folder}/{rest}.debug")));
    let variable = |name| std::env::var_os(name).filter(|it| !it.is_empty()).map(PathBuf::from);
    let cache_home = variable("XDG_CACHE_HOME").or_else(|| Some(variable("HOME")?.join(".cache")));
    let debuginfod =
        variable("DEBUGINFOD_CACHE_PATH").or_else(|| Some(cache_home?.join("debuginfod_client")));
    let caches = options.debug_dirs.iter().cloned().chain(debuginfod);
    indexed.chain(caches.map(|cache| cache.join(&id).join("debuginfo"))).collect()
}

fn places_by_name(path: &Path, name: &Path, options: &Options) -> Vec<PathBuf> {
    let folder = real_folder(path);
    let inside_root = folder.strip_prefix("/").unwrap_or(&folder);
    let mut places = vec![folder.join(name), folder.join(".debug").join(name)];
    places.extend(options.debug_dirs.iter().map(|root| root.join(name)));
    places.extend(debug_roots(options).map(|root| root.join(inside_root).join(name)));
    // A debug link may repeat the binary's own name.
    let own = folder.join(file_name(path));
    places.retain(|place| *place != own);
    places
}

/// The path and identity of dwz's shared file, in GNU's form or in DWARF 5's.
fn supplement_link<'data>(file: &object::File<'data>) -> Option<(&'data [u8], &'data [u8])> {
    file.gnu_debugaltlink().ok().flatten().or_else(|| debug_sup(file).filter(|it| !it.0.is_empty()))
}

/// `.debug_sup` holds a version, a flag, a path, and a checksum after its length.
fn debug_sup<'data>(file: &object::File<'data>) -> Option<(&'data [u8], &'data [u8])> {
    let data = file.section_by_name(".debug_sup")?.data().ok()?.get(3..)?;
    let end = memchr::memchr(0, data)?;
    Some((&data[..end], data.get(end + 2..)?))
}

fn add_supplement(input: &mut Input, file: &object::File, options: &Options) -> Result<(), Error> {
    let Some((recorded, id)) = supplement_link(file) else { return Ok(()) };
    let (path, recorded) = (&input.path, recorded_path(recorded));
    let folder = real_folder(path);
    let mut places = vec![folder.join(&recorded)];
    places.extend(places_by_id(id, options));
    let named = places.len();
    places.extend(options.debug_files.iter().cloned());
    for root in options.debug_dirs.iter().map(PathBuf::as_path).chain(folder.ancestors().take(4)) {
        places.extend(container::moved_places(root, &recorded));
    }

    let mut refusal = None;
    for place in &places {
        let Ok(bytes) = Bytes::map(place) else { continue };
        let Ok(shared) = object::File::parse(&*bytes) else { continue };
        let theirs =
            debug_sup(&shared).map(|it| it.1).or_else(|| build_id(&shared)).unwrap_or_default();
        if theirs != id {
            refusal.get_or_insert_with(|| {
                Error::other_build(path, place, "dwz build ID", &hex(id), &hex(theirs))
            });
        } else if let DebugInfo::Dwarf { supplement, .. } = &mut input.debug {
            *supplement = Some(Box::new(DwarfFile::load_supplement(place, &bytes, &shared)?));
            return Ok(());
        }
    }
    let cause = format!("its types are in the dwz file {}, which is missing", recorded.display());
    let fix = "Install the whole debug package, or name the file with --debug-file or --debug-dir.";
    let missing = || Error {
        kind: ErrorKind::Unusable,
        ..Error::not_found(path, &cause, &places[..named], fix)
    };
    Err(refusal.unwrap_or_else(missing))
}
