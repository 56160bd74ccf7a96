//! Source paths, which are text from another machine and never touch this one's file system.

/// A file with one of these is compiled, and not handed out as a header.
const COMPILED: [&str; 8] = ["c", "cc", "cpp", "cxx", "c++", "m", "mm", "cu"];
/// A header is not for users if its name or its folder has one of these words.
const PRIVATE_WORDS: [&str; 5] = ["internal", "internals", "private", "priv", "impl"];

pub fn is_header(file: &str) -> bool {
    let extension = file.rsplit_once('.').map_or("", |(_, extension)| extension);
    !COMPILED.iter().any(|compiled| compiled.eq_ignore_ascii_case(extension))
}

/// Folders further up say where the project lies, and not what the header is for.
pub fn is_private(file: &str) -> bool {
    let nearest = file.rsplit('/').take(2);
    let mut words = nearest.flat_map(|name| name.split(['_', '-', '.']));
    words.any(|word| PRIVATE_WORDS.iter().any(|private| private.eq_ignore_ascii_case(word)))
}

pub fn is_absolute(path: &str) -> bool {
    path.starts_with(['/', '\\']) || path.as_bytes().get(1) == Some(&b':')
}

/// Returns the path with forward slashes, and without `.` or any `..` that can be resolved.
pub fn normalize(path: &str) -> String {
    let mut parts: Vec<&str> = Vec::new();
    for part in path.split(['/', '\\']) {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    let root = if path.starts_with(['/', '\\']) { "/" } else { "" };
    format!("{root}{}", parts.join("/"))
}

pub fn join(folder: &str, path: &str) -> String {
    if is_absolute(path) || folder.is_empty() {
        normalize(path)
    } else {
        normalize(&format!("{folder}/{path}"))
    }
}

/// The rest of `path`, if it lies inside `folder` and `folder` is not the root.
pub fn inside<'a>(folder: &str, path: &'a str) -> Option<&'a str> {
    if folder.is_empty() { None } else { path.strip_prefix(folder)?.strip_prefix('/') }
}

/// The deepest folder that holds both.
pub fn common_folder<'a>(folder: &'a str, path: &str) -> &'a str {
    let ends = folder.match_indices('/').map(|(at, _)| at).chain([folder.len()]);
    ends.rev().map(|end| &folder[..end]).find(|outer| inside(outer, path).is_some()).unwrap_or("")
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_header_is_private_by_its_name_or_its_folder() {
        let files = [
            "Include/internal/gc.h",
            "src/db_impl.h",
            "/private/tmp/lib/api.h",
            "include/simple.h",
        ];
        assert_eq!(files.map(super::is_private), [true, true, false, false]);
    }
}
