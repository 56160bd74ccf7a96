//! Paths that binaries record, and where the files that they name may be now.

use std::path::{Path, PathBuf};

use super::disk;

/// A path that is written inside a binary.
pub fn recorded_path(bytes: &[u8]) -> PathBuf {
    PathBuf::from(String::from_utf8_lossy(bytes).into_owned())
}

/// The last component of a path from any system.
pub fn file_name(path: &Path) -> PathBuf {
    path.to_string_lossy().rsplit(['/', '\\']).next().unwrap_or_default().into()
}

/// The folder that holds a file, following a link to it.
pub fn real_folder(path: &Path) -> PathBuf {
    let real = disk::real_path(path).unwrap_or_else(|_| path.to_owned());
    real.parent().map(Path::to_owned).unwrap_or_default()
}

/// The file that `path` leads to, if it is a symbolic link. Debug files are named after that one.
pub fn linked_file(path: &Path) -> Option<PathBuf> {
    if disk::is_link(path) { disk::real_path(path).ok() } else { None }
}

pub fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

/// `folder` joined with each tail of `recorded`, longest first: where a file may be once its
/// build folder has moved.
pub fn moved_places(folder: &Path, recorded: &Path) -> Vec<PathBuf> {
    let text = recorded.to_string_lossy();
    let parts: Vec<&str> = text.split(['/', '\\']).filter(|part| !part.is_empty()).collect();
    (0..parts.len()).map(|first| folder.join(parts[first..].join("/"))).collect()
}

/// The files that Windows would take `path` to name.
pub fn in_any_letter_case(path: &Path) -> Vec<PathBuf> {
    let mut found = disk::spellings(path.parent().unwrap_or(path), &file_name(path));
    found.retain(|entry| disk::is_file(entry));
    found
}

/// A folder's entries in order, and none if it cannot be listed.
pub fn files_in(folder: &Path) -> Vec<PathBuf> {
    let entries = disk::entries(folder).into_iter().flatten().flatten();
    let mut files: Vec<PathBuf> = entries.map(|entry| entry.path()).collect();
    files.sort();
    files
}

/// The path in an environment variable, unless that is unset or empty.
pub fn from_variable(name: &str) -> Option<PathBuf> {
    disk::variable(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

pub fn home() -> Option<PathBuf> {
    from_variable("HOME").or_else(|| from_variable("USERPROFILE"))
}

pub fn cache_home() -> Option<PathBuf> {
    from_variable("XDG_CACHE_HOME").or_else(|| Some(home()?.join(".cache")))
}

/// Opening a path that starts with two slashes would make Windows call a server.
pub fn is_remote(path: &Path) -> bool {
    path.to_string_lossy().replace('\\', "/").starts_with("//")
}
