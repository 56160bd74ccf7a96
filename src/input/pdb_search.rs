//! Finds the PDB that an image or an object names.

use std::path::{Path, PathBuf};

use super::bytes::Bytes;
use super::error::Error;
use super::options::Options;
use super::pdb_file::{Identity, read_header};
use super::places::{file_name, in_any_letter_case, real_folder};

pub struct PdbLink {
    pub path: PathBuf,
    pub identity: Identity,
}

pub fn find(binary: &Path, link: &PdbLink, options: &Options) -> Result<(PathBuf, Bytes), Error> {
    let (places, mut refusal) = (places(binary, link, options), None);
    for place in &places {
        let is_given = options.debug_files.contains(place);
        for place in if is_given { vec![place.clone()] } else { in_any_letter_case(place) } {
            match open_matching(binary, &place, link.identity) {
                Ok(bytes) => return Ok((place, bytes)),
                Err(error) => _ = refusal.get_or_insert(error),
            }
        }
    }
    let cause = format!("its PDB, {}, was not found", file_name(&link.path).display());
    let fix = "Put the PDB beside it, or name it with --debug-file or --debug-dir.";
    Err(refusal.unwrap_or_else(|| Error::not_found(binary, &cause, &places, fix)))
}

fn open_matching(binary: &Path, place: &Path, ours: Identity) -> Result<Bytes, Error> {
    let bytes = Bytes::map(place)?;
    let theirs = read_header(place, &bytes)?.identity;
    if ours.accepts(&theirs) {
        Ok(bytes)
    } else {
        Err(Error::other_build(binary, place, "GUID", &ours.text(), &theirs.text()))
    }
}

fn places(binary: &Path, link: &PdbLink, options: &Options) -> Vec<PathBuf> {
    let mut places = options.debug_files.clone();
    if options.names_the_debug_file() {
        return places;
    }
    let (name, folder) = (file_name(&link.path), real_folder(binary));
    for root in [&folder].into_iter().chain(&options.debug_dirs) {
        places.extend([root.join(&name), root.join(file_name(binary).with_extension("pdb"))]);
    }
    let in_store = name.join(link.identity.store_key()).join(&name);
    places.extend(options.debug_dirs.iter().map(|store| store.join(&in_store)));
    // A path that starts with two slashes would make Windows call a server.
    let is_remote = link.path.to_string_lossy().replace('\\', "/").starts_with("//");
    if !is_remote && link.path != name {
        places.push(link.path.clone());
    }
    places.dedup();
    places
}
