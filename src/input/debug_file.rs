//! Finds a binary's separate DWARF by `--debug-file`, build ID or `.gnu_debuglink`.
//! MinGW uses these too.

use std::path::{Path, PathBuf};

use object::Object;

use super::build_id::{self, build_id, debug_roots, places_by_id};
use super::bytes::Bytes;
use super::disk;
use super::error::{Error, ErrorKind, hex};
use super::opened::Input;
use super::options::Options;
use super::places::{file_name, linked_file, real_folder, recorded_path, with_suffix};
use super::{dwz, file_kind};

/// A binary, and what it records about its debug file.
struct DebugFileFinder<'a> {
    path: &'a Path,
    bytes: &'a Bytes,
    id: Option<&'a [u8]>,
    link: Option<DebugLink>,
    options: &'a Options,
}

struct DebugLink {
    name: PathBuf,
    crc: u32,
}

pub fn open(
    path: &Path,
    bytes: &Bytes,
    file: &object::File,
    options: &Options,
) -> Result<Input, Error> {
    let link = file.gnu_debuglink().ok().flatten();
    let link = link.map(|(name, crc)| DebugLink { name: file_name(&recorded_path(name)), crc });
    let search = DebugFileFinder { path, bytes, id: build_id(file), link, options };
    let (places, mut refusal) = (search.places(), None);
    for place in &places {
        match search.open(place) {
            Ok(input) => return Ok(input),
            Err(error) => {
                // debuginfod's client leaves an empty file in place of a debug file that it did not
                // find.
                let has_bytes =
                    disk::metadata(place).is_ok_and(|file| file.is_file() && file.len() > 0);
                let is_unusable = has_bytes && error.kind == ErrorKind::Unusable;
                if is_unusable || options.debug_files.contains(place) {
                    refusal.get_or_insert(error);
                }
            }
        }
    }
    if let (Some(progress), Some(id)) = (&options.download, search.id)
        && !options.names_the_debug_file()
    {
        return search.open(&build_id::download(path, id, progress)?);
    }
    let fetch =
        if search.id.is_some() { "\n--download fetches it from DEBUGINFOD_URLS." } else { "" };
    let fix = &format!(
        "Compile with -g and keep the unstripped file, install its debug package (-dbgsym, -dbg or \
         -debuginfo), or name the debug file with --debug-file or --debug-dir.{fetch}"
    );
    let cause = "it has no debug info: it is stripped, or was built without -g";
    Err(refusal.unwrap_or_else(|| Error::not_found(path, cause, &places, fix)))
}

impl DebugFileFinder<'_> {
    fn places(&self) -> Vec<PathBuf> {
        let mut places = self.options.debug_files.clone();
        if let Some(id) = self.id {
            places.extend(places_by_id(id, self.options));
        }
        if let Some(link) = &self.link {
            places.extend(self.places_by_name(&link.name));
        } else if self.id.is_some() {
            for binary in [self.path].into_iter().chain(linked_file(self.path).as_deref()) {
                places.extend(self.places_by_name(&with_suffix(&file_name(binary), ".debug")));
            }
        }
        places
    }

    fn places_by_name(&self, name: &Path) -> Vec<PathBuf> {
        let folder = real_folder(self.path);
        let inside_root = folder.strip_prefix("/").unwrap_or(&folder);
        let mut places = vec![folder.join(name), folder.join(".debug").join(name)];
        places.extend(self.options.debug_dirs.iter().map(|root| root.join(name)));
        places.extend(debug_roots(self.options).map(|root| root.join(inside_root).join(name)));
        // A debug link may repeat the binary's own name.
        let own = folder.join(file_name(linked_file(self.path).as_deref().unwrap_or(self.path)));
        places.retain(|place| *place != own);
        places
    }

    fn open(&self, place: &Path) -> Result<Input, Error> {
        let bytes = Bytes::map(place)?;
        let debug = file_kind::parse(place, &bytes)?;
        self.check_identity(place, &bytes, &debug)?;
        let input = Input::of_dwarf_in(place, &bytes, &debug)?;
        let mut input = input.ok_or_else(|| Error::no_debug_info(place))?;
        dwz::add_supplement(&mut input, &debug, self.options)?;
        if self.id.is_none() && self.link.is_none() {
            let note = "it has no build ID or debug link, so the debug file is taken on trust";
            input.notes.push(note.to_owned());
        }
        Ok(input.describing(self.path, self.bytes))
    }

    fn check_identity(
        &self,
        place: &Path,
        bytes: &[u8],
        debug: &object::File,
    ) -> Result<(), Error> {
        let id_text = |id: Option<&[u8]>| id.map_or("none".to_owned(), hex);
        let crc_text = |crc: u32| format!("{crc:08x}");
        let (what, ours, theirs) = match &self.link {
            Some(link) if self.id.is_none() || build_id(debug).is_none() => {
                ("CRC", crc_text(link.crc), crc_text(crc32fast::hash(bytes)))
            }
            _ => ("build ID", id_text(self.id), id_text(build_id(debug))),
        };
        if ours == theirs {
            Ok(())
        } else {
            Err(Error::other_build(self.path, place, what, &ours, &theirs))
        }
    }
}
