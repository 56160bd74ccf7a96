//! The flags with which each source is parsed.
//!
//! They come from `compile_commands.json` where it has the file. For any other file they come from the
//! nearest entry, `--cc`, the debug info, and the folders in which its includes are found.

use std::path::{Path, PathBuf};

use foldhash::HashMap;
use itertools::Itertools;

use super::{Build, Includes};
use crate::compiler::{Compiler, Database, Unit};
use crate::input::Error;
use crate::model::Language;
use crate::patch::text::{FileId, FileKind, Sources};

/// Warnings would only cost time, and some of them are errors to clang and not to gcc.
const ALWAYS: [&str; 3] = ["-Wno-everything", "-ferror-limit=1", "-fno-delayed-template-parsing"];
/// Where nothing says which standard a C++ source has, these are tried after clang's own choice.
const OTHER_STANDARDS: [&str; 2] = ["-std=gnu++2b", "-std=gnu++11"];

/// One configuration of one source.
pub struct Job {
    pub file: FileId,
    pub is_cpp: bool,
    /// The flags to try, likeliest first.
    pub attempts: Vec<Vec<String>>,
}

pub struct Commands<'a> {
    sources: &'a Sources,
    build: &'a Build<'a>,
    clang: Compiler,
    /// The words of `--cc`.
    given: Vec<String>,
    database: Option<Database>,
    /// The positions of each file's entries in the database.
    entries: HashMap<FileId, Vec<usize>>,
    /// Those of the build's folders that exist.
    folders: Vec<PathBuf>,
}

impl<'a> Commands<'a> {
    pub fn new(sources: &'a Sources, build: &'a Build<'a>) -> Result<Self, Error> {
        let refused = |error: crate::compiler::CompilerError| {
            Error::new(build.binary, error.to_string(), "Correct --cc.")
        };
        let mut database = Database::above(build.binary)?;
        let mut entries = entries_by_file(sources, database.as_ref());
        if entries.is_empty() {
            database = Database::above(&sources.root)?;
            entries = entries_by_file(sources, database.as_ref());
        }
        let given = build.compiler.map(Compiler::unprobed).transpose().map_err(refused)?;
        Ok(Self {
            sources,
            build,
            clang: Compiler::unprobed("clang").map_err(refused)?,
            given: given.map(|compiler| compiler.words()).unwrap_or_default(),
            database: database.filter(|_| !entries.is_empty()),
            entries,
            folders: build.folders.iter().filter(|folder| folder.is_dir()).cloned().collect(),
        })
    }

    /// A file that the database builds in several ways has a job for each.
    pub fn of(&self, file: FileId, includes: &Includes) -> Vec<Job> {
        let listed = self.database.iter().zip(self.entries.get(&file));
        let listed = listed
            .flat_map(|(database, entries)| entries.iter().map(|&entry| &database.units[entry]));
        let jobs = listed.map(|entry| self.job(file, Some(entry), Vec::new()));
        let mut jobs = jobs.unique_by(|job| job.attempts.clone()).collect_vec();
        if jobs.is_empty() {
            let path = &self.sources[file].path;
            let nearest = self.database.as_ref().and_then(|database| database.unit_for(path));
            jobs.push(self.job(file, nearest, self.guessed_folders(file, includes)));
        }
        jobs
    }

    fn job(&self, file: FileId, entry: Option<&Unit>, guessed: Vec<String>) -> Job {
        let source = &self.sources[file];
        let own_entry = entry.filter(|_| self.entries.contains_key(&file));
        // `g++` compiles a `.c` file as C++, and a unit's name may say nothing at all.
        let is_all_cpp = self.producer(true).is_some() && self.producer(false).is_none();
        let is_unit = source.kind != FileKind::C || self.build.units.contains(&source.path);
        let is_cpp = match own_entry.and_then(Unit::language) {
            Some(language) => language == Language::Cpp,
            None => source.kind == FileKind::Cpp || (is_all_cpp && is_unit),
        };
        let language = if is_cpp { Language::Cpp } else { Language::C };
        let mut flags = vec![if is_cpp { "-xc++" } else { "-xc" }.to_owned()];
        flags.extend(self.build.triple.map(|triple| format!("--target={triple}")));
        let of_words = |words: Vec<String>| Unit::of_words(&source.path, words);
        let recorded = self.producer(is_cpp).filter(|_| own_entry.is_none()).map(words_of_producer);
        let given = (!self.given.is_empty()).then(|| of_words(self.given.clone()));
        for command in recorded.map(of_words).iter().chain(entry).chain(&given) {
            flags.extend(
                command.flags_for(&self.clang, language).into_iter().flat_map(|own| own.passed),
            );
        }
        // libclang does not show the code under an OpenMP pragma, so the pragmas stay off.
        for flag in flags.iter_mut().filter(|flag| flag.starts_with("-fopenmp")) {
            *flag = if flag == "-fopenmp-simd" { "-w" } else { "-D_OPENMP=201511" }.to_owned();
        }
        flags.extend(cross_headers(&flags));
        flags.extend(guessed.into_iter().chain(ALWAYS.map(str::to_owned)));
        let others = OTHER_STANDARDS.iter().filter(|_| is_cpp && own_entry.is_none());
        let others = others.map(|&standard| [&flags[..], &[standard.to_owned()]].concat());
        Job { file, is_cpp, attempts: std::iter::once(flags.clone()).chain(others).collect() }
    }

    /// What gcc recorded for a unit in C++, or in C.
    fn producer(&self, is_cpp: bool) -> Option<&str> {
        let is_own = |producer: &&String| {
            producer.starts_with("GNU C") && producer.starts_with("GNU C++") == is_cpp
        };
        self.build.producers.iter().rfind(is_own).map(String::as_str)
    }

    /// A guess never hides a system header, as a project's `<time.h>` for another system would. Nor does
    /// it hide a header in the folders that the user gave.
    fn guessed_folders(&self, file: FileId, includes: &Includes) -> Vec<String> {
        let directives = includes.below(file).into_iter().flat_map(|file| includes.of(file));
        let found =
            directives.filter_map(|include| Some((include.folder.as_deref()?, include.is_quoted)));
        let has_given_folders = self.given.iter().any(|word| word.starts_with("-I"));
        let own = self.sources[file].path.parent();
        let known =
            self.folders.iter().map(PathBuf::as_path).chain(own).map(|folder| (folder, false));
        let flag = |(folder, is_quoted): (&Path, bool)| {
            let is_built_with = self.folders.iter().any(|used| used.starts_with(folder))
                && folder.ends_with("include");
            let option = match (is_built_with, is_quoted) {
                _ if has_given_folders => "-idirafter",
                (true, _) => "-I",
                (false, true) => "-iquote",
                (false, false) => "-idirafter",
            };
            format!("{option}{}", folder.display())
        };
        found.chain(known).map(flag).unique().collect()
    }
}

fn entries_by_file(sources: &Sources, database: Option<&Database>) -> HashMap<FileId, Vec<usize>> {
    let mut entries: HashMap<FileId, Vec<usize>> = HashMap::default();
    for (position, unit) in database.iter().flat_map(|database| &database.units).enumerate() {
        if let Some(file) = sources.at_path(&unit.file) {
            entries.entry(file).or_default().push(position);
        }
    }
    entries
}

/// gcc records its standard and its flags, as in `GNU C++17 12.2.0 -mavx2 -g`.
fn words_of_producer(producer: &str) -> Vec<String> {
    let mut words = producer.split(' ').skip(1);
    let standard = words.next().and_then(|language| language.strip_prefix('C'));
    let standard = standard.filter(|name| name.ends_with(|last: char| last.is_ascii_digit()));
    let standard = standard.map(|name| {
        format!("-std=gnu{}", name.replace("23", if name.contains('+') { "2b" } else { "2x" }))
    });
    let flags = words.filter(|word| word.starts_with('-')).map(str::to_owned);
    std::iter::once("cc".to_owned()).chain(standard).chain(flags).collect()
}

/// clang does not look where distributions put the C library of a bare-metal gcc.
fn cross_headers(flags: &[String]) -> Option<String> {
    let triple = flags.iter().rev().find_map(|flag| flag.strip_prefix("--target="))?;
    let triple = if triple.contains("-none-eabi") { "arm-none-eabi" } else { triple };
    let folders = ["/usr/lib", "/usr"].map(|prefix| Path::new(prefix).join(triple).join("include"));
    Some(format!("-idirafter{}", folders.iter().find(|folder| folder.is_dir())?.display()))
}
