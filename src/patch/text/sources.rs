//! The source files under the root, as bytes.

use std::collections::VecDeque;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};

use crate::input::Error;

/// More source files than this mean that the root is not one project's.
const MOST_FILES: usize = 200_000;
/// A generator announces itself within this many bytes of the start.
const BANNER_BYTES: usize = 600;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    pub file: FileId,
    pub offset: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    C,
    Cpp,
    /// C or C++, as the files that include it are.
    Header,
    CppHeader,
    /// Makes sense only in the place where it is included, as a table's rows do.
    Fragment,
    /// C or C++ is generated from it, as from `config.c.in` or a grammar.
    Template,
    Assembly,
    Rust,
    Go,
}

impl FileKind {
    fn of(path: &Path) -> Option<Self> {
        let extension = path.extension()?.to_str()?;
        Some(match extension.to_lowercase().as_str() {
            "c" if extension == "C" => Self::Cpp,
            "c" | "m" => Self::C,
            "cc" | "cpp" | "cxx" | "c++" | "cp" | "mm" | "cu" | "cppm" | "ixx" => Self::Cpp,
            "h" => Self::Header,
            "hh" | "hpp" | "hxx" | "h++" | "ipp" | "tpp" | "tcc" | "cuh" => Self::CppHeader,
            "inc" | "inl" | "def" | "tbl" | "x" => Self::Fragment,
            "y" | "yy" | "ypp" | "l" | "lex" | "re" | "rl" | "gperf" | "pyx" | "i" => {
                Self::Template
            }
            "in" | "cmake" | "j2" | "jinja" | "tmpl" | "template" | "m4" => {
                Self::of(path.file_stem()?.as_ref()).filter(|made| made.is_c_family())?;
                Self::Template
            }
            "s" | "sx" | "asm" | "nasm" => Self::Assembly,
            "rs" => Self::Rust,
            "go" => Self::Go,
            _ => return None,
        })
    }

    /// Whether a C or C++ unit starts with it.
    pub fn is_compiled(self) -> bool {
        matches!(self, Self::C | Self::Cpp)
    }

    pub fn is_included(self) -> bool {
        matches!(self, Self::Header | Self::CppHeader | Self::Fragment)
    }

    pub fn is_c_family(self) -> bool {
        !matches!(self, Self::Rust | Self::Go)
    }
}

pub struct File {
    /// Absolute, with links resolved.
    pub path: PathBuf,
    /// From the root, with forward slashes. A file outside the root has its whole path.
    pub name: String,
    pub kind: FileKind,
    pub text: Vec<u8>,
    /// False outside the root, and for a file that is generated or in UTF-16.
    pub is_editable: bool,
}

impl File {
    pub fn line_at(&self, offset: usize) -> usize {
        memchr::memchr_iter(b'\n', &self.text[..offset]).count() + 1
    }

    /// Where a line starts. The first is line 1.
    pub fn offset_of(&self, line: usize) -> usize {
        let lines = self.text.split_inclusive(|&byte| byte == b'\n');
        lines.take(line.saturating_sub(1)).map(<[u8]>::len).sum()
    }
}

pub struct Sources {
    pub root: PathBuf,
    files: Vec<File>,
    by_path: HashMap<PathBuf, FileId>,
    by_name: HashMap<OsString, Vec<FileId>>,
}

impl Sources {
    pub fn read(root: &Path) -> Result<Self, Error> {
        let root = dunce::canonicalize(root).map_err(|error| Error::io(root, &error))?;
        let mut sources = Self {
            root: root.clone(),
            files: Vec::new(),
            by_path: HashMap::default(),
            by_name: HashMap::default(),
        };
        // Each folder says whether it is hidden or behind a link. Go and Cargo do not look there.
        let (mut folders, mut seen) = (VecDeque::from([(root, false)]), HashSet::default());
        while let Some((folder, is_aside)) = folders.pop_front() {
            let real = dunce::canonicalize(&folder).map_err(|error| Error::io(&folder, &error))?;
            if (is_aside && sources.root.starts_with(&real)) || !seen.insert(real) {
                continue;
            }
            let entries = folder.read_dir().and_then(Iterator::collect::<Result<Vec<_>, _>>);
            let mut entries = entries.map_err(|error| Error::io(&folder, &error))?;
            entries.sort_by_key(std::fs::DirEntry::file_name);
            for entry in entries {
                let (path, is_hidden) =
                    (entry.path(), entry.file_name().as_encoded_bytes().starts_with(b"."));
                if !path.is_dir() {
                    if FileKind::of(&path).is_some_and(|kind| !is_aside || kind.is_c_family()) {
                        sources.add(&path)?;
                    }
                } else if holds_no_sources(&path) {
                    continue;
                } else if is_aside || is_hidden || path.is_symlink() {
                    folders.push_back((path, true));
                } else {
                    folders.push_front((path, false));
                }
            }
            if sources.files.len() > MOST_FILES {
                return Err(Error::new(
                    &sources.root,
                    format!("it holds more than {MOST_FILES} source files"),
                    "Name the project's own folder with --source-root DIR.",
                ));
            }
        }
        Ok(sources)
    }

    /// Reads one more file, if it exists and is source.
    pub fn add(&mut self, path: &Path) -> Result<Option<FileId>, Error> {
        FileKind::of(path).map_or(Ok(None), |kind| self.add_as(path, kind))
    }

    /// Reads a file that an `#include` names, whatever its extension.
    pub fn add_included(&mut self, path: &Path) -> Result<Option<FileId>, Error> {
        self.add_as(path, FileKind::of(path).unwrap_or(FileKind::Fragment))
    }

    fn add_as(&mut self, path: &Path, kind: FileKind) -> Result<Option<FileId>, Error> {
        let Some(path) = dunce::canonicalize(path).ok().filter(|path| path.is_file()) else {
            return Ok(None);
        };
        if let Some(&id) = self.by_path.get(&path) {
            return Ok(Some(id));
        }
        let mut text = std::fs::read(&path).map_err(|error| Error::io(&path, &error))?;
        let inside = path.strip_prefix(&self.root).ok();
        let mut is_editable = inside.is_some()
            && !is_generated(&text)
            && path.metadata().is_ok_and(|metadata| !metadata.permissions().readonly());
        if let Some((encoding, 2)) = encoding_rs::Encoding::for_bom(&text) {
            text = encoding.decode(&text).0.into_owned().into_bytes();
            is_editable = false;
        }
        let name =
            inside.unwrap_or(&path).to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
        let id = FileId(self.files.len());
        self.by_path.insert(path.clone(), id);
        self.by_name.entry(path.file_name().unwrap_or_default().to_owned()).or_default().push(id);
        self.files.push(File { path, name, kind, text, is_editable });
        Ok(Some(id))
    }

    pub fn ids(&self) -> impl Iterator<Item = FileId> + use<> {
        (0..self.files.len()).map(FileId)
    }

    pub fn at_path(&self, path: &Path) -> Option<FileId> {
        self.by_path.get(&dunce::canonicalize(path).ok()?).copied()
    }

    /// The file under the root that a path in the debug info means. The tree may have been moved or
    /// copied since it was built, so the file whose path ends most alike stands in.
    pub fn recorded_as(&self, path: &Path) -> Option<FileId> {
        let is_inside = |file: &FileId| self[*file].path.starts_with(&self.root);
        if let Some(file) = self.at_path(path).filter(is_inside) {
            return Some(file);
        }
        let likeness = |file: &FileId| {
            let parts = self[*file].path.components().rev().zip(path.components().rev());
            (
                parts.take_while(|(one, other)| one == other).count(),
                path.ends_with(&self[*file].name),
            )
        };
        let namesakes = self.by_name.get(path.file_name()?)?.iter().copied().filter(is_inside);
        let best = namesakes.clone().map(|file| likeness(&file)).max()?;
        let mut likeliest = namesakes.filter(|file| likeness(file) == best);
        let is_other_file = path.is_absolute() && path.exists() && !best.1;
        likeliest.next().filter(|_| likeliest.next().is_none() && !is_other_file)
    }

    pub fn named(&self, name: &str) -> &[FileId] {
        self.by_name.get(OsStr::new(name)).map_or(&[], Vec::as_slice)
    }

    /// `file:line`.
    pub fn describe(&self, place: Place) -> String {
        let file = &self[place.file];
        format!("{}:{}", file.name, file.line_at(place.offset))
    }
}

impl std::ops::Index<FileId> for Sources {
    type Output = File;

    fn index(&self, id: FileId) -> &File {
        &self.files[id.0]
    }
}

/// A version control system's own folder, or one that calls itself a cache, as Cargo's `target` does.
fn holds_no_sources(folder: &Path) -> bool {
    [".git", ".hg", ".svn", ".jj"].iter().any(|name| folder.ends_with(name))
        || folder.join("CACHEDIR.TAG").exists()
}

/// An edit to such a file would be lost when it is next generated.
fn is_generated(text: &[u8]) -> bool {
    let banner = String::from_utf8_lossy(&text[..text.len().min(BANNER_BYTES)]).to_lowercase();
    banner.contains("@generated")
        || (banner.contains("generated")
            && ["do not edit", "do not modify"].iter().any(|plea| banner.contains(plea)))
}
