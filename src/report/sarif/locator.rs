//! Finds a source file in the repository that padscan runs in.

use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use crate::model::{names, paths};
use crate::schema::SourceEntry;

const RESERVED_IN_PATH: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'_').remove(b'-').remove(b'~');

pub struct Locator {
    root: String,
}

impl Locator {
    pub fn new() -> Self {
        let here = std::env::current_dir().unwrap_or_default();
        let root = here.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(&here);
        Self { root: paths::normalize(&root.to_string_lossy()) }
    }

    /// A type with no source is reported on the binary. A file that is not the repository's keeps
    /// its whole path, so that the result lands on no other file of that name.
    pub fn locate(&self, type_name: &str, source: Option<&SourceEntry>, binary: &str) -> Value {
        let (path, line) = match source {
            Some(source) => (self.source_path(type_name, source), source.line.max(1)),
            None => (self.in_repository(paths::normalize(binary)), 1),
        };
        let uri = utf8_percent_encode(&path, RESERVED_IN_PATH).to_string();
        let artifact = if paths::is_absolute(&path) {
            json!({"uri": format!("file:///{}", uri.trim_start_matches('/').replacen("%3A", ":", 1))})
        } else {
            json!({"uri": uri, "uriBaseId": "%SRCROOT%"})
        };
        json!({"artifactLocation": artifact, "region": {"startLine": line}})
    }

    fn in_repository(&self, path: String) -> String {
        paths::inside(&self.root, &path).map(str::to_owned).unwrap_or(path)
    }

    fn source_path(&self, type_name: &str, source: &SourceEntry) -> String {
        let build_folder = source.build_folder.as_deref().unwrap_or_default();
        let full = paths::join(build_folder, &source.file);
        let is_ours = |path| path == self.root || paths::inside(&self.root, path).is_some();
        if is_ours(&full) || is_ours(build_folder) {
            return self.in_repository(full);
        }
        // The binary comes from a checkout in another place. A file here with the same end to its
        // path is the same file only if it mentions the type.
        let identifier = names::identifier(type_name);
        let word = if identifier.contains(['(', '{']) { "" } else { identifier };
        let declares_it = |tail: &&str| {
            let path = Path::new(&self.root).join(tail);
            let mentions = |text: Vec<u8>| memchr::memmem::find(&text, word.as_bytes()).is_some();
            !tail.contains("..")
                && !paths::is_absolute(tail)
                && path.is_file()
                && std::fs::read(path).is_ok_and(mentions)
        };
        let starts = [0].into_iter().chain(full.match_indices('/').map(|(at, _)| at + 1));
        let found = starts.map(|start| &full[start..]).find(declares_it);
        let is_vacant = |path: &&str| !Path::new(&self.root).join(path).exists();
        let in_build = paths::inside(paths::common_folder(build_folder, &full), &full);
        found.or(in_build.filter(is_vacant)).unwrap_or(&full).to_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_result_never_lands_on_another_file_of_the_same_name() {
        let repository = tempfile::tempdir().unwrap();
        std::fs::write(repository.path().join("config.h"), "struct Settings {};").unwrap();
        let root = paths::normalize(&repository.path().to_string_lossy());
        let path = |name, build_folder: &str, file: &str| {
            let build_folder = Some(build_folder.into());
            let source = SourceEntry { file: file.to_owned(), line: 1, build_folder };
            Locator { root: root.clone() }.source_path(name, &source)
        };
        assert_eq!(path("Settings", &root, "config.h"), "config.h");
        assert_eq!(path("Settings", "/other/checkout", "config.h"), "config.h");
        assert_eq!(path("Settings", &root, "/vendor/config.h"), "/vendor/config.h");
        assert_eq!(path("Vendor", "/other/checkout", "/vendor/config.h"), "/vendor/config.h");
    }
}
