//! A Mach-O debug map, which lists the objects that still hold a binary's DWARF.

use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use object::read::macho::{MachHeader, MachOFile, Nlist};

use super::archive::{self, Member};
use super::bytes::Bytes;
use super::error::Error;
use super::opened::Input;
use super::options::Options;
use super::places::{moved_places, real_folder, recorded_path, with_suffix};

/// An object that the linker read.
struct Entry {
    /// A file, or `archive(member)`.
    path: PathBuf,
    /// Seconds since 1970. A reproducible link records zero.
    modified: u64,
}

fn entries<Mach: MachHeader>(file: &MachOFile<Mach>) -> Vec<Entry> {
    let (symbols, endian) = (file.macho_symbol_table(), file.endian());
    let objects = symbols.iter().filter(|symbol| symbol.stab() == Some(object::macho::N_OSO));
    let entry = |symbol: &Mach::Nlist| {
        let name = symbol.name(endian, symbols.strings()).ok().filter(|name| !name.is_empty())?;
        Some(Entry { path: recorded_path(name), modified: symbol.n_value(endian).into() })
    };
    objects.filter_map(entry).collect()
}

/// None if the map lists no object with debug info.
pub fn open(path: &Path, file: &object::File, options: &Options) -> Result<Option<Input>, Error> {
    let entries = match file {
        object::File::MachO32(file) => entries(file),
        object::File::MachO64(file) => entries(file),
        _ => Vec::new(),
    };
    let load = |entry: Entry| Member { contents: load(path, &entry, options), label: entry.path };
    let objects = entries.into_iter().map(load).collect();
    Ok(archive::open_objects(path, objects, options)?.into_iter().next())
}

fn load(binary: &Path, entry: &Entry, options: &Options) -> Result<Bytes, Error> {
    let text = entry.path.to_string_lossy();
    let inside = text.strip_suffix(')').and_then(|rest| rest.rsplit_once('('));
    let wanted = inside.map_or(&*entry.path, |(archive, _)| Path::new(archive));
    let folder = real_folder(binary);
    let roots = options.debug_dirs.iter().chain([&folder]);
    let mut places =
        [wanted.to_owned()].into_iter().chain(roots.flat_map(|root| moved_places(root, wanted)));
    let unusable = |problem: &str| {
        let cause = format!("its debug info is in {text}, which {problem}");
        Error::new(binary, cause, "Build it again, or keep a dSYM: run dsymutil after linking.")
    };
    let place = places.find(|place| place.is_file()).ok_or_else(|| unusable("is missing"))?;
    let bytes = Bytes::map(&place)?;
    if let Some((_, name)) = inside {
        let label = with_suffix(&place, &format!("({name})"));
        let found =
            archive::members(&place, &bytes)?.into_iter().find(|member| member.label == label);
        return found.ok_or_else(|| unusable("is missing"))?.contents;
    }
    if entry.modified != 0 && modified_at(&place) != Some(entry.modified) {
        return Err(unusable("has changed since the link"));
    }
    Ok(bytes)
}

fn modified_at(path: &Path) -> Option<u64> {
    let time = std::fs::metadata(path).and_then(|metadata| metadata.modified()).ok()?;
    Some(time.duration_since(UNIX_EPOCH).ok()?.as_secs())
}
