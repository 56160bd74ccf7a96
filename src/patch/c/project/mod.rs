//! Chooses the sources to parse, and parses them in parallel.

mod flags;
mod includes;
pub mod programs;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::clang::{Library, Unit};
use super::extract::{Context, extract, file_key};
use super::facts::{Key, Site, SourceFile, Symbol, SymbolKind, UnitFacts};
use crate::input::{Error, Progress};
use crate::patch::study::Wanted;
use crate::patch::text::{FileId, Place, Sources, trivia};
use flags::Commands;
pub use includes::Includes;

/// Lowering recurses as deep as an expression is nested.
const STACK_BYTES: usize = 256 << 20;

/// What is known of how the binary was built.
pub struct Build<'a> {
    pub binary: &'a Path,
    /// The main source of each unit, and the folders in which the compiler ran or found a type.
    pub units: Vec<PathBuf>,
    pub folders: Vec<PathBuf>,
    /// The compilers, as the debug info names them.
    pub producers: &'a [String],
    /// `None` for the machine that padscan runs on.
    pub triple: Option<&'a str>,
    /// The user's `--cc`.
    pub compiler: Option<&'a str>,
    pub progress: &'a Progress,
}

pub struct Project {
    pub units: Vec<UnitFacts>,
    pub includes: Includes,
    /// The files that can see a wanted type, or that name one.
    pub concerned: BTreeSet<FileId>,
    /// Why nothing could be parsed, if that is so.
    failure: Option<String>,
    files: HashMap<Key, FileId>,
}

impl Project {
    pub fn parse(sources: &mut Sources, build: &Build, wanted: &[&Wanted]) -> Result<Self, Error> {
        let mut in_binary = BTreeSet::new();
        for path in &build.units {
            let known = sources.recorded_as(path);
            in_binary
                .extend(known.map_or_else(|| sources.add_included(path), |file| Ok(Some(file)))?);
        }
        let commands = Commands::new(sources, build)?;
        let mut project = Self::without_units(sources, wanted);
        let is_source = |file: &FileId| sources[*file].kind.is_compiled();
        in_binary.retain(|file| is_source(file) || sources[*file].kind.is_included());
        // Without a list of units, as in a PDB, any source may be part of the binary.
        if in_binary.is_empty() {
            in_binary = project.concerned.iter().copied().filter(is_source).collect();
        }
        match Library::load() {
            Ok(library) => {
                let members = wanted.iter().flat_map(|wanted| &wanted.members);
                let boxed = members.filter(|member| member.is_boxed).map(|own| own.name.clone());
                let context = Context::new(&sources.root, boxed.collect());
                let includes = &project.includes;
                let parser = Parser { library, sources, commands, includes, context, build };
                project.units = parser.parse_all(&in_binary, &project.concerned)?;
            }
            Err(failure) => project.failure = Some(failure),
        }
        project.add_files(sources)?;
        Ok(project)
    }

    pub fn without_units(sources: &Sources, wanted: &[&Wanted]) -> Self {
        let names: HashSet<&str> = wanted.iter().flat_map(|wanted| wanted.names()).collect();
        let names_one = |&file: &FileId| {
            let text = String::from_utf8_lossy(&sources[file].text);
            sources[file].kind.is_c_family()
                && trivia::words(&text).any(|word| names.contains(word))
        };
        let naming: Vec<FileId> =
            Vec::from_iter(sources.ids()).into_par_iter().filter(names_one).collect();
        let declaring = wanted.iter().filter_map(|wanted| Some(wanted.position?.0));
        let includes = Includes::new(sources);
        let concerned = includes.above(declaring.chain(naming));
        Self { units: Vec::new(), includes, concerned, failure: None, files: HashMap::default() }
    }

    /// Reads the files that the units included, so that every site has a place.
    pub fn add_files(&mut self, sources: &mut Sources) -> Result<(), Error> {
        self.files.extend(sources.ids().map(|file| (key_of(sources, file), file)));
        for SourceFile { key, path, .. } in self.units.iter().flat_map(|unit| &unit.files) {
            if !self.files.contains_key(key) {
                let file = sources.add_included(&sources.root.join(path))?;
                self.files.extend(file.map(|file| (*key, file)));
            }
        }
        Ok(())
    }

    /// Why libclang did not see a declaration.
    pub fn why_unseen(&self) -> &str {
        self.failure.as_deref().unwrap_or(
            "no source that could be analysed declares it; give the build's flags in a \
             compile_commands.json or with --cc",
        )
    }

    pub fn file(&self, key: Key) -> Option<FileId> {
        self.files.get(&key).copied()
    }

    pub fn place(&self, sources: &Sources, site: Site) -> Option<Place> {
        let file = self.file(site.file)?;
        Some(Place { file, offset: sources[file].text.len().min(site.offset as usize) })
    }
}

pub fn key_of(sources: &Sources, file: FileId) -> Key {
    file_key(&sources[file].path, &sources.root)
}

struct Parser<'a> {
    library: Library,
    sources: &'a Sources,
    commands: Commands<'a>,
    includes: &'a Includes,
    context: Context<'a>,
    build: &'a Build<'a>,
}

impl Parser<'_> {
    /// The binary's own units come first. Tests and tools follow, unless a unit includes them.
    fn parse_all(
        &self,
        in_binary: &BTreeSet<FileId>,
        concerned: &BTreeSet<FileId>,
    ) -> Result<Vec<UnitFacts>, Error> {
        let threads = rayon::ThreadPoolBuilder::new().num_threads(rayon::current_num_threads());
        let pool = threads.stack_size(STACK_BYTES).build().map_err(|error| {
            let cause = format!("the threads that parse its sources cannot be started: {error}");
            Error::new(self.build.binary, cause, "Try again with fewer --jobs.")
        })?;
        let parse = |files: Vec<FileId>, is_in_binary: bool| {
            let jobs: Vec<_> =
                files.into_iter().flat_map(|file| self.commands.of(file, self.includes)).collect();
            self.build.progress.expect(jobs.len());
            let parse_one = |job| UnitFacts { is_in_binary, ..self.parse(job) };
            pool.install(|| jobs.par_iter().with_max_len(1).map(parse_one).collect::<Vec<_>>())
        };
        self.build.progress.restart();
        let mut units = parse(in_binary.iter().copied().collect(), true);
        let mut others = concerned.clone();
        // The second round finds the libraries that only the tests and the tools use.
        for _ in 0..2 {
            let files = units.iter().flat_map(|unit| &unit.files).map(|file| file.key);
            let read: HashSet<Key> = files.chain(units.iter().map(|unit| unit.main_file)).collect();
            others.extend(self.libraries_beside(&units));
            others.retain(|&file| {
                self.sources[file].kind.is_compiled() && !read.contains(&key_of(self.sources, file))
            });
            units.extend(parse(others.iter().copied().collect(), false));
        }
        Ok(units)
    }

    /// The sources that include the header of a function which the units call and do not define, and
    /// that seem to define one. A library in the project's own tree is often built without debug info.
    fn libraries_beside(&self, units: &[UnitFacts]) -> BTreeSet<FileId> {
        let defined: HashSet<Key> =
            units.iter().flat_map(|unit| &unit.functions).map(|function| function.key).collect();
        let is_missing = |symbol: &&Symbol| {
            matches!(symbol.kind, SymbolKind::Function { .. }) && !defined.contains(&symbol.key)
        };
        let missing = || units.iter().flat_map(|unit| &unit.symbols).filter(is_missing);
        let headers: HashSet<Key> = missing().map(|symbol| symbol.site.file).collect();
        let names: HashSet<&str> =
            missing().flat_map(|symbol| symbol.name.rsplit(':').next()).collect();
        // A definition's head starts in the first column, and does not end as a statement does.
        let defines_one = |line: &str| {
            let is_head = line.starts_with(|first: char| first.is_alphabetic() || first == '_')
                && !line.trim_end().ends_with(';');
            is_head && line.contains('(') && trivia::words(line).any(|word| names.contains(word))
        };
        let headers =
            self.sources.ids().filter(|&file| headers.contains(&key_of(self.sources, file)));
        let mut includers = self.includes.above(headers);
        includers.retain(|&file| {
            String::from_utf8_lossy(&self.sources[file].text).lines().any(defines_one)
        });
        includers
    }

    /// The first of a job's commands that gives no error counts, or else the first.
    fn parse(&self, job: &flags::Job) -> UnitFacts {
        let (path, main_file) = (&self.sources[job.file].path, key_of(self.sources, job.file));
        let attempt = |flags: &Vec<String>| match Unit::parse(&self.library, path, flags) {
            Some(unit) => extract(&unit, path, job.is_cpp, &self.context),
            None => {
                let start = Site { file: main_file, offset: 0 };
                let error = Some((start, "libclang could not start on it".to_owned()));
                UnitFacts { main_file, error, ..UnitFacts::default() }
            }
        };
        let mut attempts = job.attempts.iter().map(attempt);
        let first = attempts.next().unwrap_or_default();
        let may_mend =
            first.error.as_ref().is_some_and(|(_, message)| !message.ends_with("file not found"));
        let mended = may_mend.then(|| attempts.find(|facts| facts.error.is_none()));
        self.build.progress.advance(1);
        mended.flatten().unwrap_or(first)
    }
}
