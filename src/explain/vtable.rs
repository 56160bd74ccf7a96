//! The slots of a class's primary virtual function table.

use std::collections::BTreeMap;

use foldhash::HashSet;

use crate::model::{RecordId, VirtualFunction, names};
use crate::schema::Slot;
use crate::verify::Verified;

/// The function in a slot, and the class that put it there.
type Table<'a> = BTreeMap<u32, (&'a VirtualFunction, RecordId)>;

pub fn slots(verified: &Verified, id: RecordId) -> Vec<Slot> {
    let program = &verified.program;
    let mut chain: Vec<RecordId> =
        std::iter::successors(Some(id), |&it| primary_base(verified, it)).collect();
    let mut table = Table::new();
    while let Some(class) = chain.pop() {
        extend(&mut table, verified, class);
    }
    let slot = |(slot, (function, owner)): (u32, (&VirtualFunction, RecordId))| {
        let origin = match () {
            () if owner != id => "inherited",
            () if is_declared_above(verified, id, function) => "overridden",
            () => "new",
        };
        let owner = &program[owner].name;
        let name = match function.is_destructor() {
            true => format!("~{}", names::identifier(owner)),
            false => function.name.clone(),
        };
        Slot { slot, name, owner: owner.clone(), origin: origin.to_owned() }
    };
    table.into_iter().map(slot).collect()
}

fn primary_base(verified: &Verified, id: RecordId) -> Option<RecordId> {
    if let Some(layout) = verified.explained(id) {
        return layout.primary_base;
    }
    let record = &verified.program[id];
    let at_zero = record.declaration.bases.iter().zip(&record.observed.base_bytes);
    let mut at_zero = at_zero.filter(|it| *it.1 == Some(0)).filter_map(|it| it.0.class.record());
    at_zero.find(|&base| verified.explained(base).is_none_or(|layout| layout.is_dynamic))
}

fn extend<'a>(table: &mut Table<'a>, verified: &'a Verified, class: RecordId) {
    let functions = &verified.program[class].virtual_functions;
    // Every class overrides a virtual destructor, whether or not it declares one.
    for entry in table.values_mut() {
        let overrider = functions.iter().find(|it| it.slot.is_none() && it.overrides(entry.0));
        if let Some(function) = overrider.or(entry.0.is_destructor().then_some(entry.0)) {
            *entry = (function, class);
        }
    }
    table.extend(functions.iter().filter_map(|it| Some((it.slot?, (it, class)))));

    // DWARF gives a destructor no slot. It takes two, in the gap that the others leave.
    let destructor = functions.iter().find(|it| it.is_destructor() && it.slot.is_none());
    let is_placed = table.values().any(|entry| entry.0.is_destructor());
    let is_whole =
        verified.program[class].declaration.bases.iter().all(|it| it.class.record().is_some());
    if let Some(function) =
        destructor.filter(|_| !is_placed && is_whole && !verified.target.is_msvc())
        && let Some(first) =
            (0..u32::MAX - 1).find(|it| !table.contains_key(it) && !table.contains_key(&(it + 1)))
    {
        table.extend([first, first + 1].map(|slot| (slot, (function, class))));
    }
}

fn is_declared_above(verified: &Verified, id: RecordId, function: &VirtualFunction) -> bool {
    let (mut seen, mut waiting) = (HashSet::default(), vec![id]);
    while let Some(class) = waiting.pop() {
        let record = &verified.program[class];
        if class != id && record.virtual_functions.iter().any(|other| function.overrides(other)) {
            return true;
        }
        let bases = record.declaration.bases.iter().filter_map(|base| base.class.record());
        waiting.extend(bases.filter(|&base| seen.insert(base)));
    }
    false
}
