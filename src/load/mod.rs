//! Turns the paths that a user gave into one program for each target.

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::abi::Target;
use crate::input::{self, DebugInfo, Error, ErrorKind, Input, Options, Progress};
use crate::link::{LinkError, Linker};
use crate::model::{Batch, Program, limits};
use crate::{btf, compiler, dwarf, pdb};

/// Files that are read at once. A build folder can hold thousands of small ones.
const CHUNK: usize = 32;

/// Threads with stacks for the deepest walk that the limits allow. Zero means one for each core.
pub fn thread_pool(threads: usize) -> Result<rayon::ThreadPool, rayon::ThreadPoolBuildError> {
    rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(limits::STACK_BYTES).build()
}

#[derive(Clone, Default)]
pub struct Loader {
    pub options: Options,
    /// The compiler for source files.
    pub compiler: Option<String>,
    pub progress: Progress,
}

/// What is known about one input, apart from its types.
pub struct Described {
    pub path: PathBuf,
    pub target: &'static Target,
    pub format: &'static str,
    pub debug_file: Option<PathBuf>,
    pub compilers: Vec<String>,
    pub notes: Vec<String>,
    pub damage: Vec<String>,
}

#[derive(Default)]
pub struct Loaded {
    pub inputs: Vec<Described>,
    pub programs: Vec<(&'static Target, Program)>,
    /// Sorted.
    pub library_crates: Vec<String>,
}

/// An input's types, still unlinked.
type Read = (Described, Vec<Batch>);

impl Loader {
    pub fn load(&self, paths: &[PathBuf]) -> Result<Loaded, Error> {
        let mut joiner = Joiner::default();
        for path in paths {
            if path.is_dir() {
                self.add_folder(path, &mut joiner)?;
            } else {
                let inputs = self.read_file(path)?;
                self.progress.time("link", || joiner.add(inputs))?;
            }
        }
        self.progress.time("link", || joiner.finish())
    }

    /// Reads inputs that are already open.
    #[cfg(any(test, fuzzing))]
    pub fn load_opened(&self, inputs: Vec<Input>) -> Result<Loaded, Error> {
        let mut joiner = Joiner::default();
        joiner.add(inputs.into_iter().map(|input| self.read(input)).collect::<Result<_, _>>()?)?;
        joiner.finish()
    }

    fn add_folder(&self, folder: &Path, joiner: &mut Joiner) -> Result<(), Error> {
        let (binaries, first) = (input::binaries_in(folder)?, joiner.loaded.inputs.len());
        let (mut bare, mut unusable) = (0, Vec::new());
        for chunk in binaries.chunks(CHUNK) {
            for result in chunk.par_iter().map(|path| self.read_file(path)).collect::<Vec<_>>() {
                match result {
                    Ok(inputs) => joiner.add(inputs)?,
                    Err(error) if error.kind == ErrorKind::NoTypes => bare += 1,
                    Err(error) => unusable.push(error),
                }
            }
        }
        let Some(input) = joiner.loaded.inputs.get_mut(first) else {
            let cause =
                format!("none of the {} binaries in this folder has debug info", binaries.len());
            let none = || {
                Error::new(
                    folder,
                    cause,
                    "Build with -g (or /Zi and /DEBUG), or name the build folder.",
                )
            };
            return Err(unusable.into_iter().next().unwrap_or_else(none));
        };
        input
            .notes
            .extend((bare > 0).then(|| {
                format!("binaries in {} with no types to read: {bare}", folder.display())
            }));
        input.damage.extend(
            unusable.iter().map(|error| format!("{}: {}", error.path.display(), error.cause)),
        );
        Ok(())
    }

    fn read_file(&self, path: &Path) -> Result<Vec<Read>, Error> {
        if !compiler::is_source(path) {
            let inputs = self.progress.time("open", || input::open(path, &self.options))?;
            return self
                .progress
                .time("read", || inputs.into_iter().map(|input| self.read(input)).collect());
        }
        let folder =
            tempfile::tempdir().map_err(|error| Error::io(&std::env::temp_dir(), &error))?;
        let object = folder.path().join("types.o");
        let notes = compiler::compile_source(path, self.compiler.as_deref(), &object)?;
        let read =
            |input| self.read(Input { path: path.to_owned(), notes: notes.clone(), ..input });
        let inputs =
            input::open(&object, &self.options).and_then(|all| all.into_iter().map(read).collect());
        inputs.map_err(|error| match error.kind {
            ErrorKind::NoTypes => Error::no_types(
                path,
                "it defines no struct, union or class",
                "A template counts only once it is instantiated.",
            ),
            ErrorKind::Unusable => Error { path: path.to_owned(), ..error },
        })
    }

    fn read(&self, input: Input) -> Result<Read, Error> {
        let with_target = |batch| vec![(batch, input.target)];
        let read = match &input.debug {
            DebugInfo::Dwarf { files, supplement, images } => with_target(dwarf::read(
                &input,
                files,
                supplement.as_deref(),
                images,
                &self.options,
                &self.progress,
            )?),
            DebugInfo::Pdb { pdb, image } => vec![pdb::read(&input, pdb, image.as_ref())?],
            DebugInfo::CodeView { objects } => objects
                .par_iter()
                .map(|it| pdb::read_object(&input, it))
                .collect::<Result<_, _>>()?,
            DebugInfo::Btf { types, base } => with_target(btf::read(&input, types, base.as_ref())?),
        };
        let target =
            read.iter().map(|it| it.1).find(|&it| it != input.target).unwrap_or(input.target);
        let mut batches: Vec<Batch> = read.into_iter().map(|it| it.0).collect();
        let (format, Input { path, debug_file, mut notes, mut damage, debug, .. }) =
            (input.format(), input);
        // Unmapping takes a while, and linking needs only one core.
        rayon::spawn(move || drop(debug));
        damage.extend(batches.iter_mut().flat_map(|batch| std::mem::take(&mut batch.damage)));
        if batches.iter().all(|batch| batch.drafts.is_empty()) {
            let fix = "Compile with -g (or /Zi, or debug = true in Cargo): -g1, line tables and a stripped PDB hold no types.";
            let bare = || {
                Error::no_types(&path, "its debug info describes no struct, union or class", fix)
            };
            return Err(damage.first().map_or_else(bare, |detail| Error::damaged(&path, detail)));
        }
        if format != "dwarf" {
            let holder = if format == "btf" { "BTF" } else { "a PDB" };
            notes.push(format!(
                "{holder} records no alignment, so alignment is inferred from offsets and sizes"
            ));
        }
        let mut compilers: Vec<String> =
            batches.iter_mut().flat_map(|batch| std::mem::take(&mut batch.producers)).collect();
        compilers.sort_unstable();
        compilers.dedup();
        Ok((Described { path, target, format, debug_file, compilers, notes, damage }, batches))
    }
}

#[derive(Default)]
struct Joiner {
    loaded: Loaded,
    linkers: Vec<(&'static Target, Linker)>,
}

impl Joiner {
    fn add(&mut self, inputs: Vec<Read>) -> Result<(), Error> {
        for (described, batches) in inputs {
            let position =
                self.linkers.iter().position(|it| it.0 == described.target).unwrap_or_else(|| {
                    self.linkers.push((described.target, Linker::default()));
                    self.linkers.len() - 1
                });
            self.loaded.inputs.push(described);
            for mut batch in batches {
                self.loaded.library_crates.append(&mut batch.library_crates);
                let added = self.linkers[position].1.add(batch, self.loaded.inputs.len() - 1);
                added.map_err(|error| self.loaded.past_limit(&error))?;
            }
        }
        Ok(())
    }

    fn finish(self) -> Result<Loaded, Error> {
        let Self { mut loaded, linkers } = self;
        for (target, linker) in linkers {
            let program = linker.finish().map_err(|error| loaded.past_limit(&error))?;
            loaded.programs.push((target, program));
        }
        loaded.library_crates.sort_unstable();
        Ok(loaded)
    }
}

impl Loaded {
    fn past_limit(&self, error: &LinkError) -> Error {
        Error::new(
            &self.inputs[error.input].path,
            error,
            "Leave that type out of the build, or rebuild if the file is damaged.",
        )
    }
}
