//! A Mach-O debug map, which lists the objects that still hold a binary's DWARF.

use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use foldhash::HashMap;
use object::read::macho::{MachHeader, MachOFile, Nlist};

use super::archive::{self, Member};
use super::bytes::Bytes;
use super::disk;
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
    let mut finder = Finder { binary: path, options, archives: HashMap::default() };
    let objects = entries.into_iter().map(|entry| finder.object(entry)).collect();
    Ok(archive::open_objects(path, objects, options)?.into_iter().next())
}

struct Finder<'a> {
    binary: &'a Path,
    options: &'a Options,
    /// The members of each archive that has been opened.
    archives: HashMap<PathBuf, Vec<Member>>,
}

impl Finder<'_> {
    fn object(&mut self, entry: Entry) -> Member {
        let contents = self.contents(&entry).map_err(Error::unusable);
        Member { label: entry.path, contents, modified: entry.modified }
    }

    fn contents(&mut self, entry: &Entry) -> Result<Bytes, Error> {
        let (binary, text) = (self.binary, entry.path.to_string_lossy());
        let unusable = |problem: &str| {
            let cause = format!("its debug info is in {text}, which {problem}");
            Error::new(binary, cause, "Build it again, or keep a dSYM: run dsymutil after linking.")
        };
        let inside = text.strip_suffix(')').and_then(|rest| rest.rsplit_once('('));
        let wanted = inside.map_or(&*entry.path, |(archive, _)| Path::new(archive));
        let place = self.place_of(wanted).ok_or_else(|| unusable("is missing"))?;
        let Some((_, name)) = inside else {
            if entry.modified != 0 && modified_at(&place) != Some(entry.modified) {
                return Err(unusable("has changed since the link"));
            }
            return Bytes::map(&place);
        };
        if !self.archives.contains_key(&place) {
            let members = archive::members(&place, &Bytes::map(&place)?)?;
            self.archives.insert(place.clone(), members);
        }
        // An archive may hold several members of one name, which only their times tell apart.
        let label = with_suffix(&place, &format!("({name})"));
        let members = self.archives.entry(place).or_default();
        let has_its_name = |member: &Member| member.label == label || member.label.ends_with(name);
        let has_its_time = |member: &Member| {
            [entry.modified, member.modified].contains(&0) || member.modified == entry.modified
        };
        match members.iter().position(|member| has_its_name(member) && has_its_time(member)) {
            Some(position) => {
                // It goes last, so that another entry like this one takes the next such member.
                let member = members.remove(position);
                let contents = member.contents.clone();
                members.push(member);
                contents
            }
            None if members.iter().any(has_its_name) => Err(unusable("has changed since the link")),
            None => Err(unusable("is missing")),
        }
    }

    fn place_of(&self, recorded: &Path) -> Option<PathBuf> {
        let folder = real_folder(self.binary);
        let roots = self.options.debug_dirs.iter().chain([&folder]);
        let moved = roots.flat_map(|root| moved_places(root, recorded));
        [recorded.to_owned()].into_iter().chain(moved).find(|place| disk::is_file(place))
    }
}

fn modified_at(path: &Path) -> Option<u64> {
    let time = disk::metadata(path).and_then(|metadata| metadata.modified()).ok()?;
    Some(time.duration_since(UNIX_EPOCH).ok()?.as_secs())
}
