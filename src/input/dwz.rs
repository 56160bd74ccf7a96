//! Finds the file into which dwz moved the entries that several binaries share.

use std::path::PathBuf;

use object::{Object, ObjectSection};

use super::build_id::{self, build_id, places_by_id};
use super::bytes::Bytes;
use super::error::{Error, ErrorKind, hex};
use super::file_kind;
use super::opened::{DebugInfo, Input};
use super::options::Options;
use super::places::{moved_places, real_folder, recorded_path};
use super::sections::DwarfFile;

pub struct Link<'data> {
    path: &'data [u8],
    pub id: &'data [u8],
}

/// The link to the shared file, in GNU's form or in DWARF 5's.
pub fn link<'data>(file: &object::File<'data>) -> Option<Link<'data>> {
    let gnu = file.gnu_debugaltlink().ok().flatten().map(|(path, id)| Link { path, id });
    gnu.or_else(|| debug_sup(file).filter(|link| !link.path.is_empty()))
}

/// `.debug_sup` holds a version, a flag, a path, and a checksum after its length.
fn debug_sup<'data>(file: &object::File<'data>) -> Option<Link<'data>> {
    let data = file.section_by_name(".debug_sup")?.data().ok()?.get(3..)?;
    let end = memchr::memchr(0, data)?;
    Some(Link { path: &data[..end], id: data.get(end + 2..)? })
}

pub fn add_supplement(
    input: &mut Input,
    file: &object::File,
    options: &Options,
) -> Result<(), Error> {
    let Some(link) = link(file) else { return Ok(()) };
    let (path, recorded) = (&input.path, recorded_path(link.path));
    let folder = real_folder(path);
    let mut places = vec![folder.join(&recorded)];
    places.extend(places_by_id(link.id, options));
    let usual = places.len();
    places.extend(options.debug_files.iter().cloned());
    for root in options.debug_dirs.iter().map(PathBuf::as_path).chain(folder.ancestors().take(4)) {
        places.extend(moved_places(root, &recorded));
    }

    let mut refusal = None;
    // A server is asked only when every other place has been tried.
    let download =
        options.download.iter().map(|progress| build_id::download(path, link.id, progress));
    for place in places.iter().cloned().map(Ok).chain(download) {
        let place = &place.map_err(Error::unusable)?;
        let Ok(bytes) = Bytes::map(place) else { continue };
        let shared = match file_kind::parse(place, &bytes) {
            Ok(shared) => shared,
            Err(error) if error.kind == ErrorKind::NoTypes => continue,
            Err(error) => {
                refusal.get_or_insert(error);
                continue;
            }
        };
        let checksum = debug_sup(&shared).map(|own| own.id);
        let theirs = checksum.or_else(|| build_id(&shared)).unwrap_or_default();
        if theirs != link.id {
            refusal.get_or_insert_with(|| {
                Error::other_build(path, place, "dwz build ID", &hex(link.id), &hex(theirs))
            });
        } else if let DebugInfo::Dwarf { supplement, .. } = &mut input.debug {
            *supplement = Some(Box::new(DwarfFile::load_supplement(place, &bytes, &shared)?));
            return Ok(());
        }
    }
    let cause = format!("its types are in the dwz file {}, which is missing", recorded.display());
    let fix = "Install the whole debug package, name the file with --debug-file or --debug-dir, or \
               pass --download.";
    Err(refusal.unwrap_or_else(|| Error::not_found(path, &cause, &places[..usual], fix).unusable()))
}
