//! Takes the census of one snapshot, from start to end.

use std::path::Path;

use super::blocks::{Blocks, Rounding};
use super::census::Census;
use super::hints::{Hints, Settings};
use super::plan::Plans;
use super::process::{Memory, Modules, Snapshot};
use super::resident::{Areas, Resident};
use super::runtime::Runtime;
use super::site::SiteNames;
use super::space::Space;
use super::trace::Proposal;
use super::{allocators, count, proposals, trace};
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
    pub proposes_hints: bool,
}

pub struct Survey {
    pub program: String,
    /// The file name of each executable and library.
    pub modules: Vec<String>,
    pub runtime: Runtime,
    pub resident: Resident,
    pub is_from_core: bool,
    /// For a command: how much more anonymous memory it had at its peak.
    pub missed_bytes: u64,
    pub census: Census,
    /// Of the kind `None` if it is not known.
    pub allocator: Allocator,
    /// The largest first. Empty unless they were asked for.
    pub proposals: Vec<Proposal>,
    pub notes: Vec<String>,
    /// What could not be read. With any, the census is not whole.
    pub damage: Vec<String>,
}

impl Surveyor<'_> {
    pub fn survey(&self, snapshot: &Snapshot, modules: &Modules) -> Result<Survey, Error> {
        let (progress, memory) =
            (self.progress, Memory::new(snapshot).with_fallback(modules.spans()));
        let other_moments = Vec::from_iter(snapshot.other_moments.iter().map(Memory::new));
        let new_runtime = || Runtime::new(self.program, &other_moments);
        let mut runtime = progress.time("roots", new_runtime);
        let hints = Hints::resolve(self.settings, self.program, &mut runtime).map_err(|cause| {
            Error::new(self.settings_path, cause, "Correct it; docs/heap-hints.md describes hints.")
        })?;

        let names: Vec<String> = modules.names().collect();
        let (areas, resident, blocks, allocator) = progress.time("walk", || {
            let mut areas =
                Areas::new(snapshot, &memory, modules.segment_pages().collect(), Some(&runtime));
            let lists = areas.walks.iter().map(|walk| (&walk.rounding, &walk.blocks[..]));
            let (resident, blocks) =
                rayon::join(|| areas.resident(snapshot, &memory), || Blocks::new(lists.collect()));
            let allocator = self.allocator(&areas, modules);
            areas.walks.iter_mut().for_each(|walk| walk.blocks = Vec::new());
            (areas, resident, blocks, allocator)
        });
        progress.expect(2 * blocks.count());
        let propose = |settings: &Settings| {
            let mut runtime = new_runtime();
            let hints = Hints::resolve(settings, self.program, &mut runtime).ok()?;
            let space = Space::new(memory.clone(), snapshot, modules, (&areas, &blocks), &runtime);
            let plans = Plans::new(&runtime.types, &hints);
            Some(trace::propose(&space, &plans, progress, &SiteNames::new(&runtime)))
        };
        let is_sound = |settings: &Settings| {
            Hints::resolve(settings, self.program, &mut new_runtime()).is_ok()
        };
        let proposals = self.proposes_hints.then(|| {
            progress.time("propose", || proposals::gather(self.settings, propose, is_sound))
        });
        let space = Space::new(memory, snapshot, modules, (&areas, &blocks), &runtime);
        let plans = Plans::new(&runtime.types, &hints);
        let ledger = progress.time("trace", || trace::trace(&space, &plans, progress));
        let count =
            || count::count(&space, &plans, &ledger, allocator, self.shows_strings, progress);
        let mut census = progress.time("count", count);
        census.totals.free_bytes = areas.walks.iter().map(|walk| walk.free_bytes).sum();
        let reached = census.reached_resident_bytes;
        let resident = Resident {
            live: resident.live + reached,
            other_anonymous: resident.other_anonymous - reached,
            ..resident
        };

        let of_walks =
            Vec::from_iter(areas.walks.iter().flat_map(|walk| walk.damage.iter().cloned()));
        if let (0, Some(cause)) =
            (census.totals.blocks, snapshot.damage.first().or(of_walks.first()))
            && snapshot.uncopied.is_none()
        {
            let cause = format!("no heap could be read from it: {cause}");
            return Err(Error::new(&snapshot.origin, cause, "Dump the process again."));
        }
        // An allocator that has never been called has nothing to find.
        let is_missed = |&kind: &AllocatorKind| {
            areas.walks.iter().all(|walk| walk.kind != kind)
                && resident.other_anonymous + reached > 1 << 20
        };
        let missed = modules
            .allocator()
            .filter(is_missed)
            .map(|kind| allocators::unsupported(kind, "its structures were not found"));
        let damage =
            [&snapshot.damage, &modules.damage, &of_walks].into_iter().flatten().chain(&missed);
        let unused =
            hints.unused().map(|key| format!("the hint for `{key}` met no object in this process"));
        Ok(Survey {
            program: names[0].clone(),
            modules: names,
            resident,
            is_from_core: snapshot.uncopied.is_none(),
            missed_bytes: snapshot.missed_bytes,
            census,
            allocator,
            proposals: proposals.unwrap_or_default(),
            notes: snapshot.notes.iter().cloned().chain(unused).collect(),
            damage: damage.map(|what| format!("{}: {what}", snapshot.origin.display())).collect(),
            runtime,
        })
    }

    /// The allocator that holds most. One that is linked in and could not be walked may hold more.
    fn allocator(&self, areas: &Areas, modules: &Modules) -> Allocator {
        let largest = areas.walks.iter().max_by_key(|walk| walk.live_bytes());
        let is_unwalked = |&kind: &AllocatorKind| {
            areas.walks.iter().all(|walk| walk.kind != kind || walk.blocks.is_empty())
                && largest.is_none_or(|walk| walk.live_bytes() < areas.other.bytes())
        };
        let kind = modules.allocator().filter(is_unwalked).or(largest.map(|walk| walk.kind));
        let allocator = Allocator::new(kind.unwrap_or(AllocatorKind::None), self.target);
        match largest.map(|walk| &walk.rounding) {
            Some(Rounding::Classes { sizes, .. }) if sizes.contains(&24) => {
                allocator.with_quantum(8)
            }
            _ => allocator,
        }
    }
}
