//! Finds the PDB that an image or an object names.

use std::path::{Component, Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::bytes::Bytes;
use super::download::{self, Offer, Wanted};
use super::error::Error;
use super::file_kind;
use super::options::Options;
use super::pdb_file::{Identity, read_header};
use super::places::{file_name, in_any_letter_case, is_remote, real_folder};
use super::progress::Progress;
use super::symbol_path::{self, SymbolPath};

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
    if let Some(progress) = &options.download
        && !options.names_the_debug_file()
    {
        let place = download(binary, link, progress)?;
        return Ok((place.clone(), open_matching(binary, &place, link.identity)?));
    }
    let cause = format!("its PDB, {}, was not found", file_name(&link.path).display());
    let fix = "Put the PDB beside it, or name it with --debug-file or --debug-dir.\n\
               --download fetches it from the servers in _NT_SYMBOL_PATH.";
    Err(refusal.unwrap_or_else(|| Error::not_found(binary, &cause, &places, fix)))
}

fn open_matching(binary: &Path, place: &Path, ours: Identity) -> Result<Bytes, Error> {
    let bytes = Bytes::map(place)?;
    check_identity(binary, place, &bytes, ours)?;
    Ok(bytes)
}

fn check_identity(binary: &Path, place: &Path, pdb: &Bytes, ours: Identity) -> Result<(), Error> {
    if !file_kind::is_pdb(pdb) {
        // This names what the file is instead, unless it is another kind of binary.
        file_kind::parse(place, pdb).map_err(Error::unusable)?;
    }
    let theirs = read_header(place, pdb)?.identity;
    if ours.accepts(&theirs) {
        Ok(())
    } else {
        Err(Error::other_build(binary, place, "GUID", &ours.text(), &theirs.text()))
    }
}

fn download(binary: &Path, link: &PdbLink, progress: &Progress) -> Result<PathBuf, Error> {
    /// All but these marks, letters and digits are escaped in a URL.
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_');
    let (name, key) = (file_name(&link.path), link.identity.store_key());
    // The name comes from the binary, and must not lead out of the store.
    if !matches!(name.components().collect::<Vec<_>>()[..], [Component::Normal(_)]) {
        return Err(Error::damaged(binary, "the name of its PDB is no file name"));
    }
    let escaped = utf8_percent_encode(&name.to_string_lossy(), ESCAPED).to_string();
    let offer = |(server, store): (String, PathBuf)| Offer {
        url: format!("{server}/{escaped}/{key}/{escaped}"),
        destination: store.join(&name).join(&key).join(&name),
    };
    let offers = SymbolPath::from_environment().servers.into_iter().map(offer).collect();
    let wanted = Wanted { binary, variable: symbol_path::VARIABLE, offers };
    download::fetch(wanted, progress, |place, pdb| {
        check_identity(binary, place, pdb, link.identity)
    })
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
    for folder in SymbolPath::from_environment().folders {
        if options.download.is_some() || !is_remote(&folder) {
            places.extend([folder.join(&in_store), folder.join(&name)]);
        }
    }
    if !is_remote(&link.path) && link.path != name {
        places.push(link.path.clone());
    }
    places.dedup();
    places
}
