//! The slots of a class's primary virtual function table.

use std::collections::BTreeMap;

use crate::model::{RecordId, VirtualFunction, reachable};
use crate::schema::SlotOrigin;
use crate::verify::Verified;

#[derive(Default)]
struct Vtable<'a> {
    /// The function in each slot, and the class that put it there.
    slots: BTreeMap<u32, (&'a VirtualFunction, RecordId)>,
    destructor_slots: Vec<u32>,
}

pub struct VtableSlot<'a> {
    pub slot: u32,
    pub function: &'a VirtualFunction,
    /// The class whose function fills the slot.
    pub owner: RecordId,
    pub origin: SlotOrigin,
}

pub fn slots(verified: &Verified, id: RecordId) -> Vec<VtableSlot<'_>> {
    let mut chain: Vec<RecordId> =
        std::iter::successors(Some(id), |&class| primary_base(verified, class)).collect();
    let mut table = Vtable::default();
    while let Some(class) = chain.pop() {
        extend(&mut table, verified, class);
    }
    let slot = |(slot, (function, owner))| {
        let origin = if owner != id {
            SlotOrigin::Inherited
        } else if is_declared_above(verified, id, function) {
            SlotOrigin::Overridden
        } else {
            SlotOrigin::New
        };
        VtableSlot { slot, function, owner, origin }
    };
    table.slots.into_iter().map(slot).collect()
}

fn primary_base(verified: &Verified, id: RecordId) -> Option<RecordId> {
    if let Some(layout) = verified.explained(id) {
        return layout.primary_base;
    }
    let record = &verified.program[id];
    let bases = record.declaration.bases.iter().zip(&record.observed.base_bytes);
    let at_zero = bases.filter(|&(_, &offset)| offset == Some(0));
    at_zero
        .filter_map(|(base, _)| base.class.record())
        .find(|&base| verified.explained(base).is_none_or(|layout| layout.is_dynamic))
}

fn extend<'a>(table: &mut Vtable<'a>, verified: &'a Verified, class: RecordId) {
    let record = &verified.program[class];
    let unplaced = record.virtual_functions.iter().filter(|function| function.slot.is_none());
    let Vtable { slots, destructor_slots } = table;
    // Every class overrides a virtual destructor, whether or not it declares one.
    for slot in destructor_slots.iter() {
        slots.entry(*slot).and_modify(|(_, owner)| *owner = class);
    }
    for overrider in unplaced.clone().filter(|function| !function.is_destructor()) {
        let overridden = slots.values_mut().filter(|(function, _)| overrider.overrides(function));
        overridden.for_each(|entry| *entry = (overrider, class));
    }
    for function in &record.virtual_functions {
        let Some(slot) = function.slot else { continue };
        slots.insert(slot, (function, class));
        if function.is_destructor() && !destructor_slots.contains(&slot) {
            destructor_slots.push(slot);
        }
    }

    // DWARF gives a destructor no slot. It takes two, in the gap that the others leave.
    let is_whole = record.declaration.bases.iter().all(|base| base.class.record().is_some());
    if !destructor_slots.is_empty() || !is_whole || verified.target.is_msvc() {
        return;
    }
    let is_free = |slot: &u32| !slots.contains_key(slot) && !slots.contains_key(&(slot + 1));
    if let Some(destructor) = unplaced.clone().find(|function| function.is_destructor())
        && let Some(first) = (0..u32::MAX - 1).find(is_free)
    {
        *destructor_slots = vec![first, first + 1];
        slots.extend(destructor_slots.iter().map(|&slot| (slot, (destructor, class))));
    }
}

fn is_declared_above(verified: &Verified, id: RecordId, function: &VirtualFunction) -> bool {
    let program = &verified.program;
    let bases = |class: RecordId| {
        program[class].declaration.bases.iter().filter_map(|base| base.class.record())
    };
    let ancestors = reachable(bases(id), bases);
    let mut declared = ancestors.iter().flat_map(|&class| &program[class].virtual_functions);
    declared.any(|other| function.overrides(other))
}
