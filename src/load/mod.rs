//! Turns the paths that a user gave into one program for each target.

mod loaded;
mod packages;
mod read;
mod statics;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use rayon::prelude::*;

pub use loaded::{Described, Loaded};

use crate::compiler;
use crate::dwarf::runtime::{Probe, Process};
use crate::input::{self, Error, ErrorKind, Input, Options, Progress, ScratchFolder, disk};
use crate::model::limits;
use loaded::{Joiner, Read};

/// A build folder can hold thousands of small files, so each thread reads a few before they are
/// linked. Until then, each keeps its own copy of the types that they share.
const FILES_PER_THREAD: usize = 4;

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

impl Loader {
    pub fn load(&self, paths: &[PathBuf]) -> Result<Loaded, Error> {
        let mut joiner = Joiner::default();
        for path in paths {
            if disk::is_folder(path) {
                self.add_folder(path, &mut joiner)?;
            } else {
                let inputs = self.read_file(path)?;
                self.progress.time("link", || joiner.add(inputs))?;
            }
        }
        self.progress.time("link", || joiner.finish())
    }

    /// Reads the modules of a process, each given with its position among them. The program also
    /// gets the process's variables and vtables. Of the `moments` after the first, only the locals
    /// are wanted.
    pub fn load_process(
        &self,
        moments: &[Process],
        inputs: Vec<(usize, Input)>,
    ) -> Result<Loaded, Error> {
        let (probe, mut joiner, mut without_types) = (Probe::new(moments), Joiner::default(), None);
        for (module, input) in inputs {
            let probe = probe.of_module(module);
            let read = || read::read(input, Some(&probe), &self.options, &self.progress);
            match self.progress.time("read", read) {
                Err(error) if error.kind == ErrorKind::NoTypes => {
                    without_types.get_or_insert(error);
                }
                read => joiner.add(vec![read?])?,
            }
        }
        let mut loaded = self.progress.time("link", || joiner.finish())?;
        if let Some(error) = without_types.filter(|_| loaded.inputs.is_empty()) {
            return Err(error);
        }
        loaded.programs.iter_mut().for_each(|(_, program)| probe.add_class_vtables(program));
        let Described { path, damage, .. } = &mut loaded.inputs[0];
        damage.extend(probe.damage.map(|what| format!("{}: {what}", path.display())));
        Ok(loaded)
    }

    /// Reads inputs that are already open.
    #[cfg(any(test, fuzzing))]
    pub fn load_opened(&self, inputs: Vec<Input>) -> Result<Loaded, Error> {
        let mut joiner = Joiner::default();
        joiner.add(self.read(inputs)?)?;
        joiner.finish()
    }

    fn add_folder(&self, folder: &Path, joiner: &mut Joiner) -> Result<(), Error> {
        let (binaries, first) = (input::binaries_in(folder)?, joiner.loaded.inputs.len());
        let (mut bare, mut unusable) = (0, Vec::new());
        for chunk in binaries.chunks(FILES_PER_THREAD * rayon::current_num_threads()) {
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
            let fix = "Build with -g (or /Zi and /DEBUG), or name the build folder.";
            return Err(unusable
                .into_iter()
                .next()
                .unwrap_or_else(|| Error::new(folder, cause, fix)));
        };
        if bare > 0 {
            let folder = folder.display();
            input.notes.push(format!("binaries in {folder} with no types to read: {bare}"));
        }
        input.damage.extend(unusable.iter().map(Error::as_damage));
        Ok(())
    }

    fn read_file(&self, path: &Path) -> Result<Vec<Read>, Error> {
        if compiler::is_source(path) {
            return self.read_source(path);
        }
        let inputs = self.progress.time("open", || input::open(path, &self.options))?;
        self.progress.time("read", || self.read(inputs))
    }

    fn read_source(&self, path: &Path) -> Result<Vec<Read>, Error> {
        disk::note_unrepeatable();
        let folder =
            ScratchFolder::new().map_err(|error| Error::io(&std::env::temp_dir(), &error))?;
        let object = folder.path().join("types.o");
        let compiled = compiler::compile_source(path, self.compiler.as_deref(), &object)?;
        let notes = &compiled.notes;
        let as_source = |input: Input| Input {
            path: path.to_owned(),
            notes: notes.clone(),
            target: input.target.on_system_of(compiled.triple.as_deref()),
            ..input
        };
        let mut read = input::open(&object, &Options { format: None, ..self.options.clone() })
            .and_then(|inputs| self.read(inputs.into_iter().map(as_source).collect()));
        let batches = read.iter_mut().flatten().flat_map(|(_, batches)| batches);
        for draft in batches.flat_map(|batch| &mut batch.drafts) {
            let dialect = &mut draft.record.declaration.dialect;
            compiled.flags.iter().for_each(|flag| dialect.apply_flag(flag));
        }
        read.map_err(|error| match error.kind {
            ErrorKind::NoTypes => Error::no_types(
                path,
                "it defines no struct, union or class",
                "A template counts only once it is instantiated.",
            ),
            ErrorKind::Unusable => Error { path: path.to_owned(), ..error },
        })
    }

    fn read(&self, inputs: Vec<Input>) -> Result<Vec<Read>, Error> {
        let read = |input| read::read(input, None, &self.options, &self.progress);
        inputs.into_iter().map(read).collect()
    }
}
