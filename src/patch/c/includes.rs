//! Which file includes which. No flags are needed: a name stands for each file that it could mean.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::lexer;
use crate::input::Error;
use crate::patch::text::{FileId, FileKind, Sources};

pub struct Includes {
    /// The files that each file includes, by the offset of the directive.
    direct: Vec<Vec<(usize, FileId)>>,
    includers: Vec<Vec<FileId>>,
    /// For each file, the folders that a compiler must search for its includes.
    folders: Vec<Vec<PathBuf>>,
}

impl Includes {
    /// Adds to `sources` the files that are included by a relative path and were not yet read.
    pub fn follow(sources: &mut Sources) -> Result<Self, Error> {
        let mut includes = Self { direct: Vec::new(), includers: Vec::new(), folders: Vec::new() };
        while includes.direct.len() < sources.len() {
            let unread = includes.direct.len()..sources.len();
            let named: Vec<_> =
                unread.into_par_iter().map(|id| named_by(sources, FileId(id))).collect();
            for names in named {
                let folder = sources[FileId(includes.direct.len())].path.with_file_name("");
                let (mut direct, mut folders) = (Vec::new(), Vec::new());
                for (offset, name, is_quoted) in names {
                    let beside =
                        if is_quoted { sources.add_included(&folder.join(&name))? } else { None };
                    if let Some(file) = beside {
                        direct.push((offset, file));
                        continue;
                    }
                    let candidates = sources.named(name.rsplit('/').next().unwrap_or(&name));
                    let found = nearest_first(sources, candidates, &name, &folder);
                    folders.extend(
                        found.first().and_then(|&file| search_folder(&sources[file].path, &name)),
                    );
                    direct.extend(found.into_iter().map(|file| (offset, file)));
                }
                includes.direct.push(direct);
                includes.folders.push(folders);
            }
        }
        includes.includers = vec![Vec::new(); sources.len()];
        for (includer, direct) in includes.direct.iter().enumerate() {
            for (_, file) in direct {
                includes.includers[file.0].push(FileId(includer));
            }
        }
        Ok(includes)
    }

    /// What the directive at `offset` likeliest includes.
    pub fn target(&self, file: FileId, offset: usize) -> Option<FileId> {
        self.direct[file.0].iter().find(|(at, _)| *at == offset).map(|&(_, target)| target)
    }

    /// These files, and all that they include.
    pub fn below(&self, files: impl IntoIterator<Item = FileId>) -> BTreeSet<FileId> {
        reach(files, |file| self.direct[file.0].iter().map(|&(_, target)| target).collect())
    }

    /// These files, and all that include them.
    pub fn above(&self, files: impl IntoIterator<Item = FileId>) -> BTreeSet<FileId> {
        reach(files, |file| self.includers[file.0].clone())
    }

    pub fn is_cpp(&self, sources: &Sources, file: FileId) -> bool {
        let is_cpp =
            |file: &FileId| matches!(sources[*file].kind, FileKind::Cpp | FileKind::CppHeader);
        sources[file].kind != FileKind::C && self.above([file]).iter().any(is_cpp)
    }

    pub fn search_folders(&self, unit: FileId) -> BTreeSet<&Path> {
        let files = self.below([unit]).into_iter();
        files.flat_map(|file| &self.folders[file.0]).map(PathBuf::as_path).collect()
    }
}

fn reach(
    starts: impl IntoIterator<Item = FileId>,
    next: impl Fn(FileId) -> Vec<FileId>,
) -> BTreeSet<FileId> {
    let (mut found, mut waiting) = (BTreeSet::new(), Vec::from_iter(starts));
    while let Some(file) = waiting.pop() {
        if found.insert(file) {
            waiting.extend(next(file));
        }
    }
    found
}

fn named_by(sources: &Sources, file: FileId) -> Vec<(usize, String, bool)> {
    if !sources[file].kind.is_c_family() {
        return Vec::new();
    }
    let text = &sources[file].text;
    let named = |directive: &lexer::Directive| {
        directive.included(text).map(|(name, is_quoted)| (directive.span.start, name, is_quoted))
    };
    lexer::lex(file, text).directives.iter().filter_map(named).collect()
}

fn nearest_first(sources: &Sources, files: &[FileId], name: &str, folder: &Path) -> Vec<FileId> {
    let tail = name.rsplit("./").next().unwrap_or(name);
    let mut found: Vec<FileId> =
        files.iter().copied().filter(|&file| sources[file].path.ends_with(tail)).collect();
    found.sort_by_key(|&file| {
        let parts = sources[file].path.components().zip(folder.components());
        std::cmp::Reverse(parts.take_while(|(one, other)| one == other).count())
    });
    found
}

fn search_folder(file: &Path, name: &str) -> Option<PathBuf> {
    file.ancestors().nth(name.split('/').count()).map(Path::to_owned)
}
