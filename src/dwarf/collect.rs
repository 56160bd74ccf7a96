//! Walks all units in parallel.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::claims::Claims;
use super::split::Skeleton;
use super::units::{Dwarf, Unit};
use super::worker::{Worker, gather};
use super::{Fault, Result};
use crate::input::Progress;
use crate::model::{Batch, Link};

/// Adds what the units hold to `batch`, and returns the skeletons whose types are elsewhere.
pub fn collect<'d>(
    dwarf: &Dwarf<'d>,
    batch: &mut Batch,
    progress: &Progress,
) -> Result<Vec<Skeleton<'d>>> {
    batch.damage.extend(dwarf.damage.iter().cloned());
    let skeletons = walk(dwarf, false, batch, progress)?;
    if dwarf.units.iter().any(Unit::is_stray) {
        add_from_strays(dwarf, batch, progress)?;
    }
    Ok(skeletons)
}

/// After LTO, dwz refers to shared units that nothing imports. Most of those are other binaries',
/// so only what this one holds is taken from them.
fn add_from_strays(dwarf: &Dwarf, batch: &mut Batch, progress: &Progress) -> Result<()> {
    let key = |link: &Link| if let Link::Defined(key) = link { Some(*key) } else { None };
    let known: HashSet<u64> = batch.drafts.iter().map(|draft| draft.key).collect();
    let links = batch.drafts.iter().flat_map(|draft| &draft.links);
    let links = links
        .chain(batch.aliases.iter().map(|it| &it.target))
        .chain(batch.globals.iter().map(|it| &it.element));
    let mut wanted: Vec<u64> = links.filter_map(key).filter(|it| !known.contains(it)).collect();
    if wanted.is_empty() {
        return Ok(());
    }
    let mut strays = Batch::default();
    walk(dwarf, true, &mut strays, progress)?;
    let mut unknown: HashMap<u64, _> = strays
        .drafts
        .into_iter()
        .filter(|it| !known.contains(&it.key))
        .map(|it| (it.key, it))
        .collect();
    while let Some(next) = wanted.pop() {
        let Some(draft) = unknown.remove(&next) else { continue };
        wanted.extend(draft.links.iter().filter_map(key));
        batch.drafts.push(draft);
    }
    batch.damage.append(&mut strays.damage);
    Ok(())
}

fn walk<'d>(
    dwarf: &Dwarf<'d>,
    strays: bool,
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
            if unit.is_stray() == strays && !dwarf.is_redundant(position) {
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
