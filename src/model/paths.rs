//! Source paths, which are text from another machine and never touch this one's file system.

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
