//! Checks the syntax of edited copies of the sources. The real files are only read.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};
use std::sync::OnceLock;
use std::time::Duration;

use super::parse::Project;
use crate::compiler::{self, Compiler, Database};
use crate::input::{Error, ScratchFolder};
use crate::model::Language;
use crate::patch::text::FileId;

const TIME_LIMIT: Duration = Duration::from_secs(600);
/// How compilers mark a line as an error's own, or as the use that led to one.
const BLAMING_WORDS: [&str; 4] = ["error", "required from", "requested here", "see reference"];

/// A line that an error message names.
pub struct Complaint {
    pub file: FileId,
    pub line: usize,
}

pub struct Checker<'a> {
    /// The user's `--cc`.
    command: Option<&'a str>,
    database: Option<&'a Database>,
    /// As the debug info records it, for a unit that no database describes.
    standard: Option<&'a str>,
    /// Started when first needed. None if there is no compiler.
    compiler: OnceLock<Option<Compiler>>,
}

impl<'a> Checker<'a> {
    pub fn new(
        command: Option<&'a str>,
        database: Option<&'a Database>,
        standard: Option<&'a str>,
    ) -> Self {
        Self { command, database, standard, compiler: OnceLock::new() }
    }

    /// From C++20 on, an aggregate takes its members in parentheses too.
    pub fn may_be_cpp20(&self) -> bool {
        self.standard.is_none_or(|standard| standard.contains("++2"))
    }

    pub(super) fn copy<'c>(
        &'c self,
        project: &'c Project<'c>,
        texts: &BTreeMap<FileId, Vec<u8>>,
    ) -> Result<SourceCopy<'c>, Error> {
        let folder =
            ScratchFolder::new().map_err(|error| Error::io(&std::env::temp_dir(), &error))?;
        let copy = SourceCopy { checker: self, project, folder };
        for (&file, text) in texts {
            let path = copy.mirror(&project.sources[file].path);
            let written = std::fs::create_dir_all(path.with_file_name(""))
                .and_then(|()| std::fs::write(&path, text));
            written.map_err(|error| Error::io(&path, &error))?;
        }
        Ok(copy)
    }
}

pub(super) struct SourceCopy<'a> {
    checker: &'a Checker<'a>,
    project: &'a Project<'a>,
    folder: ScratchFolder,
}

impl SourceCopy<'_> {
    /// Where the copy of a file or folder lies.
    fn mirror(&self, path: &Path) -> PathBuf {
        let names = path.components().filter(|part| matches!(part, Component::Normal(_)));
        self.folder.path().join(names.collect::<PathBuf>())
    }

    /// A unit that no compiler could be run on fails without a complaint.
    pub fn check(&self, unit: FileId) -> Result<(), Vec<Complaint>> {
        let Checker { command, database, standard, compiler } = self.checker;
        let compiler = compiler.get_or_init(|| Compiler::chosen(*command, Language::Cpp).ok());
        let (compiler, path) =
            (compiler.as_ref().ok_or_else(Vec::new)?, &self.project.sources[unit].path);
        // The copies are searched before the real folders.
        let folders = self.project.includes.search_folders(unit).into_iter();
        let mut flags: Vec<String> =
            folders.map(|folder| format!("-I{}", self.mirror(folder).display())).collect();
        let entry = database.and_then(|database| database.unit_for(path));
        match entry {
            Some(entry) => flags
                .extend(entry.flags_for(compiler, Language::Cpp).map_err(|_| Vec::new())?.passed),
            None if compiler.is_cl => flags.push("/std:c++20".to_owned()),
            None => flags.push(format!("-std={}", standard.unwrap_or("gnu++20"))),
        }
        let mut command = compiler.command_with(&flags);
        let syntax_only: &[&str] = match (compiler.is_cl, compiler.is_clang) {
            (true, _) => &["/nologo", "/Zs", "/w", "/TP"],
            (false, true) => &["-fsyntax-only", "-w", "-ferror-limit=0", "-x", "c++"],
            (false, false) => &["-fsyntax-only", "-w", "-x", "c++"],
        };
        command.args(syntax_only).arg(self.mirror(path)).env("LC_ALL", "C");
        if let Some(entry) = entry.filter(|entry| entry.folder.is_dir()) {
            command.current_dir(&entry.folder);
        }
        let output = compiler::run(&mut command, Some(TIME_LIMIT)).map_err(|_| Vec::new())?;
        if output.status.success() {
            return Ok(());
        }
        let said = [output.stderr, output.stdout].concat();
        Err(String::from_utf8_lossy(&said)
            .lines()
            .filter_map(|line| self.complaint(line))
            .collect())
    }

    /// Reads `file:line:column: text`, and Microsoft's `file(line): text`.
    fn complaint(&self, message: &str) -> Option<Complaint> {
        let rest = message.strip_prefix(self.folder.path().to_str()?)?;
        let starts_line = |&(at, _): &(usize, &str)| {
            rest[at + 1..].starts_with(|next: char| next.is_ascii_digit())
        };
        let (path, rest) = rest.split_at(rest.match_indices([':', '(']).find(starts_line)?.0);
        let line = rest[1..].split(|next: char| !next.is_ascii_digit()).next()?.parse().ok()?;
        let file = self.project.sources.at_path(&self.project.sources.root.join(path))?;
        BLAMING_WORDS.iter().any(|word| rest.contains(word)).then_some(Complaint { file, line })
    }
}
