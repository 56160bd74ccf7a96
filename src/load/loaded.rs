//! The result of loading: the inputs, and one program for each target.

use std::path::PathBuf;

use crate::abi::Target;
use crate::input::{AllocatorEvidence, DebugFormat, Error};
use crate::link::{LinkError, Linker};
use crate::model::{Batch, Program};

/// What is known about one input, apart from its types.
pub struct Described {
    pub path: PathBuf,
    pub target: &'static Target,
    pub format: DebugFormat,
    pub debug_file: Option<PathBuf>,
    pub compilers: Vec<String>,
    pub allocator: Option<AllocatorEvidence>,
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
pub type Read = (Described, Vec<Batch>);

/// Links the inputs of each target as they come.
#[derive(Default)]
pub struct Joiner {
    pub loaded: Loaded,
    linkers: Vec<(&'static Target, Linker)>,
}

impl Joiner {
    pub fn add(&mut self, inputs: Vec<Read>) -> Result<(), Error> {
        for (described, batches) in inputs {
            let position = self
                .linkers
                .iter()
                .position(|(target, _)| *target == described.target)
                .unwrap_or_else(|| {
                    self.linkers.push((described.target, Linker::default()));
                    self.linkers.len() - 1
                });
            let (_, linker) = &mut self.linkers[position];
            self.loaded.inputs.push(described);
            for mut batch in batches {
                self.loaded.library_crates.append(&mut batch.library_crates);
                let added = linker.add(batch, self.loaded.inputs.len() - 1);
                added.map_err(|error| self.loaded.past_limit(&error))?;
            }
        }
        Ok(())
    }

    pub fn finish(self) -> Result<Loaded, Error> {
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
