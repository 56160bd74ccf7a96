//! Which file may include which, judged from the text alone and under every `#if`.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use rayon::prelude::*;

use crate::model::reachable;
use crate::patch::text::{FileId, Sources};

pub struct Include {
    /// The files that it may mean. The nearest comes first.
    pub files: Vec<FileId>,
    /// Where the compiler must look to find the first, unless that is beside the including file.
    pub folder: Option<PathBuf>,
    pub is_quoted: bool,
}

/// By file. Files that were read later have no entry.
pub struct Includes {
    directives: Vec<Vec<Include>>,
    includers: Vec<Vec<FileId>>,
}

impl Includes {
    pub fn new(sources: &Sources) -> Self {
        let files = Vec::from_iter(sources.ids()).into_par_iter();
        let directives: Vec<Vec<Include>> = files.map(|file| includes_in(sources, file)).collect();
        let mut includers = vec![Vec::new(); directives.len()];
        for (file, includes) in sources.ids().zip(&directives) {
            let included = includes.iter().flat_map(|include| &include.files);
            included.for_each(|included| includers[included.0].push(file));
        }
        Self { directives, includers }
    }

    pub fn of(&self, file: FileId) -> &[Include] {
        self.directives.get(file.0).map_or(&[], Vec::as_slice)
    }

    /// These files, and all that may include one of them.
    pub fn above(&self, files: impl Iterator<Item = FileId>) -> BTreeSet<FileId> {
        let includers = |file: FileId| self.includers.get(file.0).into_iter().flatten().copied();
        reachable(files, includers).into_iter().collect()
    }

    /// A file, and all that it most likely includes.
    pub fn below(&self, file: FileId) -> BTreeSet<FileId> {
        let included = |file| self.of(file).iter().map(|include| include.files[0]);
        reachable([file], included).into_iter().collect()
    }
}

fn includes_in(sources: &Sources, file: FileId) -> Vec<Include> {
    let source = &sources[file];
    let text = String::from_utf8_lossy(if source.kind.is_c_family() { &source.text } else { &[] });
    let include = |line: &str| {
        let directive =
            line.trim_start_matches([' ', '\t', '\u{feff}']).strip_prefix('#')?.trim_start();
        let operand =
            directive.strip_prefix("include").or(directive.strip_prefix("import"))?.trim_start();
        let name = operand.strip_prefix(['"', '<'])?.split(['"', '>']).next()?;
        resolve(sources, file, Path::new(&name.replace('\\', "/")), operand.starts_with('"'))
    };
    text.lines().filter_map(include).collect()
}

fn resolve(sources: &Sources, from: FileId, name: &Path, is_quoted: bool) -> Option<Include> {
    let own = &sources[from].path;
    if let Some(beside) = is_quoted.then(|| sources.at_path(&own.with_file_name(name))).flatten() {
        return Some(Include { files: vec![beside], folder: None, is_quoted });
    }
    let ending: PathBuf =
        name.components().filter(|part| matches!(part, Component::Normal(_))).collect();
    let mut files = sources.named(ending.file_name()?.to_str()?).to_vec();
    files.retain(|&file| sources[file].path.ends_with(&ending));
    let nearness = |file: FileId| {
        let pairs = sources[file].path.components().zip(own.components());
        pairs.take_while(|(one, other)| one == other).count()
    };
    files.sort_by_key(|&file| {
        (std::cmp::Reverse(nearness(file)), sources[file].path.components().count())
    });
    let folder = sources[*files.first()?].path.ancestors().nth(ending.components().count());
    Some(Include { files, folder: folder.map(Path::to_owned), is_quoted })
}
