//! Walks all units in parallel.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::dedup::Dedup;
use super::worker::{Worker, gather};
use crate::dwarf::decode::{Decoder, Request};
use crate::dwarf::fault::{Fault, Result};
use crate::dwarf::index::{Dwarf, Root, Skeleton, Unit, View, assign_owners};
use crate::dwarf::raw::Role;
use crate::input::Progress;
use crate::model::{Batch, Draft, Export, Link, Member, RecordKind, TypeExpr};

/// Adds what the units hold to `batch`, and returns the skeletons whose types are elsewhere.
pub fn collect<'d>(
    mut dwarf: Dwarf<'d>,
    request: Request,
    batch: &mut Batch,
    progress: &Progress,
) -> Result<Vec<Skeleton<'d>>> {
    assign_owners(&mut dwarf);
    batch.damage.append(&mut dwarf.damage);
    let skeletons = walk(&dwarf, |unit| !unit.is_stray(), request, batch, progress)?;
    if dwarf.units.iter().any(Unit::is_stray) {
        add_from_strays(&dwarf, request, batch, progress)?;
    }
    match add_far_enums(&dwarf, request, batch) {
        Err(Fault::TooDeep) => return Err(Fault::TooDeep),
        Err(fault) => batch.damage.push(format!("an enum was skipped: {fault}")),
        Ok(()) => {}
    }
    Ok(skeletons)
}

/// A unit yields only the enums that its own records hold. This adds the enums that are defined in
/// one unit and held by a record of another.
fn add_far_enums(dwarf: &Dwarf, request: Request, batch: &mut Batch) -> Result<()> {
    let members = batch.drafts.iter().flat_map(|draft| &draft.record.members);
    let held_enum = |member: &Member| match member.ty.innermost()? {
        (name, 0) if name.kind == Some(RecordKind::Enum) => name.key(),
        _ => None,
    };
    let mut missing: HashSet<u64> = members.filter_map(held_enum).collect();
    for (key, _) in &batch.enums {
        missing.remove(key);
    }
    for unit in &dwarf.units {
        let Some(Ok(index)) = unit.shared_index.get() else { continue };
        let view = View { dwarf, unit, index };
        let subjects = index.tables.subjects.iter().map(|&node| view.die(node));
        let mut decoder = None;
        for die in subjects.filter(|die| die.abbrev.role == Role::Enumeration && die.is_held()) {
            let key = die.identity()?;
            if die.is_definition() && missing.remove(&key) {
                let root = Root::read(dwarf, unit, &index.abbrevs)?;
                let decoder = decoder.get_or_insert_with(|| Decoder::new(view, &root, request));
                batch.enums.push((key, decoder.enumeration(die)?));
            }
        }
    }
    Ok(())
}

/// The keys of the types that `types` need to be complete, or of every type that they name if the
/// request follows pointers.
fn needed_by<'t>(types: impl IntoIterator<Item = &'t mut TypeExpr>, request: Request) -> Vec<u64> {
    let mut keys = Vec::new();
    for ty in types {
        ty.for_each_name(|name, is_complete| {
            keys.extend(name.key().filter(|_| is_complete || request.follows_pointers()));
        });
    }
    keys
}

fn needed_by_draft(draft: &mut Draft, request: Request) -> Vec<u64> {
    // An audit needs neither the template arguments nor the virtual functions' types.
    let arguments = if request.follows_pointers() { usize::MAX } else { 0 };
    let count = draft.record.members.len().saturating_add(arguments);
    let mut keys = needed_by(draft.record.types_mut().take(count), request);
    keys.extend(draft.links.iter().filter_map(Link::key));
    keys
}

/// After LTO, dwz refers to shared units that nothing imports. Most of those are other binaries',
/// so only what this one holds is taken from them.
fn add_from_strays(
    dwarf: &Dwarf,
    request: Request,
    batch: &mut Batch,
    progress: &Progress,
) -> Result<()> {
    let mut known: HashSet<u64> = batch.drafts.iter().map(|draft| draft.key).collect();
    known.extend(batch.enums.iter().map(|(key, _)| key));
    known.extend(batch.typedefs.iter().map(|(key, _)| key));
    let aliased = batch.aliases.iter().map(|alias| &alias.target);
    let stored = batch.variables.iter().map(|variable| &variable.element);
    let used = aliased.chain(stored).filter_map(Link::key);
    let mut wanted = needed_by(batch.located.iter_mut().map(|located| &mut located.ty), request);
    wanted.extend(batch.drafts.iter_mut().flat_map(|draft| needed_by_draft(draft, request)));
    wanted.extend(needed_by(batch.statics.iter_mut().map(|variable| &mut variable.ty), request));
    wanted.extend(used);
    if request.reads_interface {
        wanted.extend(needed_by(batch.exports.iter_mut().flat_map(Export::types_mut), request));
    }
    wanted.retain(|key| !known.contains(key));
    if wanted.is_empty() {
        return Ok(());
    }
    let mut strays = Batch::default();
    walk(dwarf, |unit| unit.is_stray(), request, &mut strays, progress)?;
    let mut drafts: HashMap<_, _> =
        strays.drafts.into_iter().map(|draft| (draft.key, draft)).collect();
    let mut enums: HashMap<_, _> = strays.enums.into_iter().collect();
    let mut typedefs: HashMap<_, _> = strays.typedefs.into_iter().collect();
    while let Some(key) = wanted.pop() {
        if !known.insert(key) {
            continue;
        }
        batch.enums.extend(enums.remove_entry(&key));
        if let Some(mut draft) = drafts.remove(&key) {
            wanted.extend(needed_by_draft(&mut draft, request));
            batch.drafts.push(draft);
        } else if let Some(mut typedef) = typedefs.remove(&key) {
            wanted.extend(needed_by([&mut typedef.written], request));
            batch.typedefs.push((key, typedef));
        }
    }
    batch.declared.add(strays.declared);
    batch.damage.append(&mut strays.damage);
    Ok(())
}

fn walk<'d>(
    dwarf: &Dwarf<'d>,
    is_chosen: fn(&Unit) -> bool,
    request: Request,
    batch: &mut Batch,
    progress: &Progress,
) -> Result<Vec<Skeleton<'d>>> {
    progress.expect(dwarf.units.iter().map(|unit| unit.bytes.len()).sum());
    let (dedup, next) = (Dedup::new(), AtomicUsize::new(0));
    let work = |_| {
        // The units that are skeletons or damaged.
        let (mut worker, mut unusual) = (Worker::new(&dedup, request), Vec::new());
        loop {
            let position = next.fetch_add(1, Relaxed);
            let Some(unit) = dwarf.units.get(position) else { return (worker, unusual) };
            if is_chosen(unit) && !dwarf.is_redundant(position) {
                let result = worker.read_unit(dwarf, unit, position);
                unusual.extend(result.transpose().map(|result| (position, result)));
            }
            unit.release_earlier_pages();
            progress.advance(unit.bytes.len());
        }
    };
    let threads = rayon::current_num_threads().min(dwarf.units.len());
    let (workers, unusual): (Vec<_>, Vec<_>) = (0..threads).into_par_iter().map(work).unzip();
    gather(workers, &dedup, batch);

    let mut unusual: Vec<_> = unusual.into_iter().flatten().collect();
    unusual.sort_unstable_by_key(|(position, _)| *position);
    let mut skeletons = Vec::new();
    for (position, result) in unusual {
        match result {
            Ok(skeleton) => skeletons.push(skeleton),
            Err(Fault::TooDeep) => return Err(Fault::TooDeep),
            Err(fault) => {
                batch.damage.push(format!("{} was skipped: {fault}", dwarf.units[position].label()))
            }
        }
    }
    Ok(skeletons)
}
