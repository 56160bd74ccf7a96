//! Walks all units in parallel.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rayon::prelude::*;

use super::claims::Claims;
use super::split::Skeleton;
use super::units::Dwarf;
use super::worker::{Worker, gather};
use super::{Fault, Result};
use crate::input::Progress;
use crate::model::Batch;

/// Adds what the units hold to `batch`, and returns the skeletons whose types are elsewhere.
pub fn collect<'d>(
    dwarf: &Dwarf<'d>,
    batch: &mut Batch,
    progress: &Progress,
) -> Result<Vec<Skeleton<'d>>> {
    progress.expect(dwarf.units.iter().map(|unit| unit.bytes.len()).sum());
    let (claims, next) = (Claims::new(), AtomicUsize::new(0));
    let work = |_| {
        let (mut worker, mut unusual) = (Worker::default(), Vec::new());
        loop {
            let position = next.fetch_add(1, Relaxed);
            let Some(unit) = dwarf.units.get(position) else { return (worker, unusual) };
            if !dwarf.is_redundant(position) {
                let result = worker.read_unit(dwarf, unit, position, &claims);
                unusual.extend(result.transpose().map(|it| (position, it)));
            }
            progress.advance(unit.bytes.len());
        }
    };
    let threads = rayon::current_num_threads().min(dwarf.units.len());
    let (workers, unusual): (Vec<_>, Vec<_>) = (0..threads).into_par_iter().map(work).unzip();
    gather(workers, claims, batch);

    let mut unusual: Vec<_> = unusual.into_iter().flatten().collect();
    unusual.sort_unstable_by_key(|it| it.0);
    batch.damage.extend(dwarf.damage.iter().cloned());
    let mut skeletons = Vec::new();
    for (position, result) in unusual {
        let (path, offset) =
            (dwarf.units[position].file.path.display(), dwarf.units[position].offset);
        match result {
            Ok(skeleton) => skeletons.push(skeleton),
            Err(Fault::TooDeep) => return Err(Fault::TooDeep),
            Err(fault) => batch
                .damage
                .push(format!("{path}: the unit at offset {offset:#x} was skipped: {fault}")),
        }
    }
    Ok(skeletons)
}
