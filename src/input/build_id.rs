//! GNU build IDs, and the places where files are kept by them.

use std::path::{Path, PathBuf};

use object::Object;

use super::error::hex;
use super::options::Options;
use super::places::from_variable;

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
    let caches = options.debug_dirs.iter().cloned().chain(debuginfod_cache());
    indexed.chain(caches.map(|cache| cache.join(&id).join("debuginfo"))).collect()
}

/// The folder in which debuginfod's own client keeps what it has fetched.
fn debuginfod_cache() -> Option<PathBuf> {
    let cache_home =
        from_variable("XDG_CACHE_HOME").or_else(|| Some(from_variable("HOME")?.join(".cache")));
    from_variable("DEBUGINFOD_CACHE_PATH").or_else(|| Some(cache_home?.join("debuginfod_client")))
}
