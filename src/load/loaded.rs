//! The result of loading: the inputs, and one program for each target.

use std::path::PathBuf;

use super::{packages, statics};
use crate::abi::Target;
use crate::input::{AllocatorEvidence, DataMap, DebugFormat, Error};
use crate::link::{LinkError, Linker};
use crate::model::statics::StaticData;
use crate::model::{Batch, Declared, Program, Provenance};

/// What is known about one input, apart from its types.
pub struct Described {
    pub path: PathBuf,
    pub target: &'static Target,
    pub format: DebugFormat,
    pub debug_file: Option<PathBuf>,
    pub compilers: Vec<String>,
    pub allocator: Option<AllocatorEvidence>,
    /// Until the inputs are linked. It then becomes a part of `Loaded::static_data`.
    pub(super) data_map: Option<DataMap>,
    pub notes: Vec<String>,
    pub damage: Vec<String>,
}

#[derive(Default)]
pub struct Loaded {
    pub inputs: Vec<Described>,
    pub programs: Vec<(&'static Target, Program)>,
    /// The static data of each input whose sections were read, with the position of that input.
    pub static_data: Vec<(usize, StaticData)>,
    pub provenance: Provenance,
    pub declared: Declared,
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
                self.loaded.provenance.add(std::mem::take(&mut batch.provenance));
                self.loaded.declared.add(std::mem::take(&mut batch.declared));
                let input = self.loaded.inputs.len() - 1;
                batch.statics.iter_mut().for_each(|variable| variable.input = input);
                let added = linker.add(batch, input);
                added.map_err(|error| self.loaded.past_limit(&error))?;
            }
        }
        Ok(())
    }

    pub fn finish(self) -> Result<Loaded, Error> {
        let Self { mut loaded, linkers } = self;
        for (target, linker) in linkers {
            let mut program = linker.finish().map_err(|error| loaded.past_limit(&error))?;
            loaded.place_statics(target, &mut program);
            packages::add_dependencies(&program, &mut loaded.provenance);
            program.found_sources = packages::find_sources(&program, &loaded.provenance);
            loaded.programs.push((target, program));
        }
        Ok(loaded)
    }
}

impl Loaded {
    /// For the program that comes next in `programs`.
    fn place_statics(&mut self, target: &Target, program: &mut Program) {
        let mut by_input = vec![Vec::new(); self.inputs.len()];
        for variable in std::mem::take(&mut program.statics) {
            by_input[variable.input].push(variable);
        }
        let (first, mut is_all_placed) = (self.static_data.len(), true);
        for (position, (input, variables)) in self.inputs.iter_mut().zip(by_input).enumerate() {
            match input.data_map.take_if(|_| input.target == target) {
                Some(map) => {
                    let data = statics::place(variables, map, (self.programs.len(), program));
                    self.static_data.push((position, data));
                }
                None => is_all_placed &= input.target != target,
            }
        }
        if is_all_placed {
            statics::recount_globals(
                program,
                self.static_data[first..].iter().map(|(_, data)| data),
            );
        }
    }

    fn past_limit(&self, error: &LinkError) -> Error {
        Error::new(
            &self.inputs[error.input].path,
            error,
            "Leave that type out of the build, or rebuild if the file is damaged.",
        )
    }
}
