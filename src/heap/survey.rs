//! Takes the census of one snapshot, from start to end.

use std::path::Path;

use super::census::Census;
use super::count::Counter;
use super::hints::{Hints, Settings};
use super::plan::Plans;
use super::process::{Memory, Modules, Snapshot};
use super::runtime::Runtime;
use super::space::Space;
use super::{glibc, trace};
use crate::abi::Target;
use crate::advice::Allocator;
use crate::input::{Error, Progress};
use crate::model::Program;
use crate::schema::AllocatorKind;

pub struct Surveyor<'a> {
    pub settings: &'a Settings,
    /// The file that the settings come from.
    pub settings_path: &'a Path,
    /// As `Modules::load` read it.
    pub program: &'a Program,
    pub progress: &'a Progress,
    pub target: &'static Target,
    pub shows_strings: bool,
}

pub struct Survey {
    pub program: String,
    pub runtime: Runtime,
    pub census: Census,
    /// Of the kind `None` if it is not known.
    pub allocator: Allocator,
    pub notes: Vec<String>,
    /// What could not be read. With any, the census is not whole.
    pub damage: Vec<String>,
}

impl Surveyor<'_> {
    pub fn survey(&self, snapshot: &Snapshot, modules: &Modules) -> Result<Survey, Error> {
        let (progress, memory) =
            (self.progress, Memory::new(snapshot).with_fallback(modules.spans()));
        let runtime = progress.time("roots", || Runtime::new(self.program));
        let hints = Hints::resolve(self.settings, self.program, &runtime).map_err(|cause| {
            Error::new(self.settings_path, cause, "Correct it; docs/heap.md describes hints.")
        })?;

        let walk = progress.time("walk", || glibc::walk(&memory));
        let own = if walk.has_arenas { AllocatorKind::Glibc } else { AllocatorKind::None };
        let allocator = Allocator::new(modules.allocator().unwrap_or(own), self.target);
        progress.expect(2 * walk.blocks.count());
        let addresses = modules.loaded.iter().map(|module| module.addresses.clone());
        let space = Space::new(memory, snapshot, addresses, &walk.blocks, &runtime);
        let plans = Plans::new(&runtime.types, &hints);
        let ledger = progress.time("trace", || trace::trace(&space, &plans, progress));
        let counter = Counter::new(&space, &plans, &ledger, allocator, self.shows_strings);
        let mut census = progress.time("count", || counter.count(progress));
        census.totals.free_bytes = walk.free_bytes;

        let damage = [&snapshot.damage, &modules.damage, &walk.damage];
        let origin = snapshot.origin.display();
        let damage: Vec<_> =
            damage.into_iter().flatten().map(|what| format!("{origin}: {what}")).collect();
        if let (0, Some(cause)) =
            (census.totals.blocks, snapshot.damage.first().or(walk.damage.first()))
        {
            let cause = format!("no heap could be read from it: {cause}");
            return Err(Error::new(&snapshot.origin, cause, "Dump the process again."));
        }
        let program =
            modules.executable().file_name().unwrap_or_default().to_string_lossy().into_owned();
        Ok(Survey { program, census, allocator, notes: snapshot.notes.clone(), damage, runtime })
    }
}

/// How good a sample of a growing process is: its live bytes, as far as they can be told quickly.
pub fn weigh(snapshot: &Snapshot, resident_bytes: u64) -> u64 {
    let memory = Memory::new(snapshot);
    let walk = glibc::walk(&memory);
    let live: u64 = walk.blocks.iter(&memory).map(|block| block.usable).sum();
    /// Stacks and the libraries' own data take less than this in most processes.
    const OVERHEAD: u64 = 2 << 20;
    // What glibc does not account for is another allocator's.
    let foreign = resident_bytes.saturating_sub(2 * (live + walk.free_bytes) + OVERHEAD);
    let weight = if walk.has_arenas { live + foreign } else { resident_bytes };
    // One that was caught inside malloc gives way to a sound one of nearly its size.
    if walk.damage.is_empty() { weight } else { weight - weight / 8 }
}
