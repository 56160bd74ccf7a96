//! Finds the PDB that an image or an object names.

use std::io::Read;
use std::path::{Component, Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::bytes::Bytes;
use super::disk;
use super::download::{self, Offer, Terms, Wanted};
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
    let escape = |text: &str| utf8_percent_encode(text, ESCAPED).to_string();
    let path = format!("{0}/{key}/{0}", escape(&name.to_string_lossy()));
    let offer = |(server, store): (String, PathBuf)| {
        let two_tier = tier(&name).map(|tier| format!("{server}/{}/{path}", escape(&tier)));
        Offer {
            urls: [format!("{server}/{path}")].into_iter().chain(two_tier).collect(),
            destination: folder_in_store(&store, &name, &key).join(&name),
        }
    };
    let offers = SymbolPath::from_environment().servers.into_iter().map(offer).collect();
    let wanted =
        Wanted { binary, variable: symbol_path::VARIABLE, offers, terms: Terms::default() };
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
    let may_open = |path: &Path| options.download.is_some() || !is_remote(path);
    let in_store = |store: &Path| {
        let folder = folder_in_store(store, &name, &link.identity.store_key());
        let pointed = pointed_to(&folder).filter(|path| may_open(path));
        [folder.join(&name)].into_iter().chain(pointed)
    };
    places.extend(options.debug_dirs.iter().flat_map(|store| in_store(store)));
    for folder in SymbolPath::from_environment().folders {
        if may_open(&folder) {
            places.extend(in_store(&folder).chain([folder.join(&name)]));
        }
    }
    if !is_remote(&link.path) && link.path != name {
        places.push(link.path.clone());
    }
    places.dedup();
    places
}

/// A store with `index2.txt` at its root has two tiers.
fn folder_in_store(store: &Path, name: &Path, key: &str) -> PathBuf {
    let tier = tier(name).filter(|_| disk::is_file(&store.join("index2.txt")));
    let in_either_case = |tier: String| {
        let (exact, lower) = (store.join(&tier), store.join(tier.to_lowercase()));
        if !disk::is_folder(&exact) && disk::is_folder(&lower) { lower } else { exact }
    };
    tier.map_or(store.to_owned(), in_either_case).join(name).join(key)
}

/// The folder for a file in a store of two tiers: the first two letters of its name.
fn tier(name: &Path) -> Option<String> {
    Some(name.to_string_lossy().chars().take(2).collect::<String>()).filter(|tier| tier != "..")
}

/// `symstore /p` leaves a `file.ptr` in place of the file, with `PATH:` and where the file is.
fn pointed_to(folder: &Path) -> Option<PathBuf> {
    const LONGEST_POINTER: u64 = 1 << 16;
    let pointer = Some(folder.join("file.ptr")).filter(|pointer| disk::is_file(pointer))?;
    let file = disk::open(&pointer).ok()?;
    let text = std::io::read_to_string(file.take(LONGEST_POINTER)).ok()?;
    let line = text.trim_start_matches('\u{feff}').lines().next()?.trim();
    (!line.starts_with("MSG:")).then(|| line.strip_prefix("PATH:").unwrap_or(line).into())
}
