//! GNU build IDs, and the places where files are kept by them.

use std::path::{Path, PathBuf};

use object::{Object, ObjectSection};

use super::debuginfod::{self, SERVERS_VARIABLE};
use super::disk;
use super::download::{self, Offer, Wanted};
use super::error::{Error, hex};
use super::file_kind;
use super::options::Options;
use super::places::{cache_home, from_variable, home};
use super::progress::Progress;
use super::section_names::SectionName;

const SYSTEM_DEBUG_DIR: &str = "/usr/lib/debug";

pub fn build_id<'data>(file: &object::File<'data>) -> Option<&'data [u8]> {
    file.build_id().ok().flatten().filter(|id| id.len() >= 2)
}

/// Folders that are laid out as the system's debug folder is.
pub fn debug_roots(options: &Options) -> impl Iterator<Item = &Path> {
    options.debug_dirs.iter().map(PathBuf::as_path).chain([Path::new(SYSTEM_DEBUG_DIR)])
}

pub fn places_by_id(id: &[u8], options: &Options) -> Vec<PathBuf> {
    let id = hex(id);
    let (folder, rest) = id.split_at(2.min(id.len()));
    let indexed =
        debug_roots(options).map(|root| root.join(format!(".build-id/{folder}/{rest}.debug")));
    let caches = options.debug_dirs.iter().cloned().chain(debuginfod_caches());
    indexed.chain(caches.map(|cache| cache.join(&id).join("debuginfo"))).collect()
}

/// Fetches the debug file that has this ID into debuginfod's cache, and returns its place.
pub fn download(binary: &Path, id: &[u8], progress: &Progress) -> Result<PathBuf, Error> {
    let Some(cache) = debuginfod_caches().into_iter().next() else {
        let cause = "there is no folder to download its debug info into";
        return Err(Error::new(binary, cause, "Set DEBUGINFOD_CACHE_PATH or HOME."));
    };
    let key = hex(id);
    let offer = |server: String| Offer {
        urls: vec![format!("{server}/buildid/{key}/debuginfo")],
        destination: cache.join(&key).join("debuginfo"),
    };
    let offers = debuginfod::servers().into_iter().map(offer).collect();
    let terms = debuginfod::terms()
        .map_err(|cause| Error::new(binary, cause, "Correct it, or unset the variable."))?;
    let wanted = Wanted { binary, variable: SERVERS_VARIABLE, offers, terms };
    download::fetch(wanted, progress, |place, bytes| {
        let file = file_kind::parse(place, bytes)?;
        let theirs = build_id(&file).map_or("none".to_owned(), hex);
        if theirs != key {
            return Err(Error::other_build(binary, place, "build ID", &key, &theirs));
        }
        let names = file.sections().filter_map(|section| SectionName::parse(section.name().ok()?));
        if names.count() > 0 { Ok(()) } else { Err(Error::no_debug_info(place)) }
    })
}

/// The folders in which debuginfod's own client may keep what it has fetched, the one in use first.
fn debuginfod_caches() -> Vec<PathBuf> {
    if let Some(chosen) = from_variable("DEBUGINFOD_CACHE_PATH") {
        return vec![chosen];
    }
    let old =
        home().map(|home| home.join(".debuginfod_client_cache")).filter(|old| disk::is_folder(old));
    old.into_iter().chain(cache_home().map(|cache| cache.join("debuginfod_client"))).collect()
}
