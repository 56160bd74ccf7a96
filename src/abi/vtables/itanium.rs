//! The Itanium ABI's vtable group: the class's own table, those of its other non-virtual bases,
//! and then those of its virtual bases.

use foldhash::HashSet;

use super::hierarchy::{Hierarchy, PartId, WHOLE};
use super::{Adjustment, Call, Entry, Function, Method, Signature, Stored, Table};
use crate::model::TableKind;

/// The offset to the top and the type information lie between the offsets and the functions.
const HEADER: usize = 2;

pub fn tables<'a>(hierarchy: &Hierarchy<'a>, word: i64) -> Option<Vec<Table<'a>>> {
    let all = 0..hierarchy.parts.len();
    let primaries: HashSet<PartId> =
        all.clone().filter_map(|part| hierarchy.primary(part)).collect();
    // Parts are numbered in the order of the inheritance graph, which is that of the tables within
    // the class and within each virtual base.
    let mut owners: Vec<PartId> = all
        .filter(|part| hierarchy[*part].layout.is_dynamic && !primaries.contains(part))
        .collect();
    owners.sort_by_key(|&part| group_of(hierarchy, part));
    owners.into_iter().map(|part| Builder { hierarchy, word }.table(part)).collect()
}

/// The class or the virtual base among whose tables that of `part` is emitted.
fn group_of(hierarchy: &Hierarchy, part: PartId) -> PartId {
    hierarchy.virtual_base_between(WHOLE, part).unwrap_or(WHOLE)
}

/// A slot of a table, before its final overrider is known.
struct Slot<'a> {
    /// The function for which it was made, whose result type it keeps.
    first: Method<'a>,
    /// The last class in the chain of primary bases that declares the function for this slot.
    part: PartId,
    last: Method<'a>,
}

#[derive(Clone, Copy)]
struct Builder<'h, 'a> {
    hierarchy: &'h Hierarchy<'a>,
    /// Bytes in a pointer.
    word: i64,
}

impl<'a> Builder<'_, 'a> {
    fn table(self, owner: PartId) -> Option<Table<'a>> {
        let part = &self.hierarchy[owner];
        let mut entries = self.offsets(owner)?;
        entries.reverse();
        entries.extend([Entry::OffsetToTop(-part.offset), Entry::TypeInfo]);
        let address_point = entries.len();
        for slot in self.slots(owner)? {
            let call = self.call(owner, &slot)?;
            entries.push(Entry::Call(call));
            if slot.first.signature == Signature::Destructor {
                entries.push(Entry::Call(Call { deletes: true, ..call }));
            }
        }
        let (subobject, offset) = (part.class, part.offset as u64);
        Some(Table { kind: TableKind::Functions, subobject, offset, entries, address_point })
    }

    /// The part and its primary bases, from the innermost one out.
    fn chain(self, owner: PartId) -> Vec<PartId> {
        let mut chain: Vec<_> =
            std::iter::successors(Some(owner), |&part| self.hierarchy.primary(part)).collect();
        chain.reverse();
        chain
    }

    /// The offsets before a table's header, nearest first. Each class of the chain adds those of
    /// its new virtual bases, and if it is virtual itself, one for each new function.
    fn offsets(self, owner: PartId) -> Option<Vec<Entry<'a>>> {
        let (hierarchy, origin) = (self.hierarchy, self.hierarchy[owner].offset);
        let (mut entries, mut bases, mut functions) =
            (Vec::new(), HashSet::default(), HashSet::default());
        for part in self.chain(owner) {
            for base in
                hierarchy[part].layout.virtual_bases.iter().filter(|base| bases.insert(base.class))
            {
                let offset = hierarchy[hierarchy.virtual_part(base.class)?].offset;
                entries.push(Entry::BaseOffset(base.class, offset - origin));
            }
            if hierarchy[part].is_virtual {
                let mut callable = Vec::new();
                self.list_callable(part, &mut callable);
                for (declarer, method) in
                    callable.into_iter().filter(|(_, method)| functions.insert(method.signature))
                {
                    let (overrider, _) = hierarchy.overrider(declarer, method.signature)?;
                    let function = Function { owner: hierarchy[declarer].class, method };
                    entries.push(Entry::CallOffset(function, hierarchy[overrider].offset - origin));
                }
            }
        }
        Some(entries)
    }

    /// The functions of a virtual base: its primary base's, its own, and its other non-virtual bases'.
    fn list_callable(self, part: PartId, found: &mut Vec<(PartId, Method<'a>)>) {
        let hierarchy = self.hierarchy;
        let bases = hierarchy[part].bases.iter().filter(|&&base| !hierarchy[base].is_virtual);
        let (primary, others): (Vec<PartId>, Vec<PartId>) =
            bases.partition(|&&base| Some(base) == hierarchy.primary(part));
        primary.into_iter().for_each(|base| self.list_callable(base, found));
        found.extend(hierarchy.methods(part).iter().map(|&method| (part, method)));
        others.into_iter().for_each(|base| self.list_callable(base, found));
    }

    /// A function takes a new slot unless it overrides one of the chain, and needs no conversion of
    /// its result to do so.
    fn slots(self, owner: PartId) -> Option<Vec<Slot<'a>>> {
        let mut slots: Vec<Slot> = Vec::new();
        for part in self.chain(owner) {
            let inherited = slots.len();
            for &method in self.hierarchy.methods(part) {
                match slots[..inherited]
                    .iter_mut()
                    .rfind(|slot| slot.last.signature == method.signature)
                {
                    Some(slot) if !self.hierarchy.moves_result(&method, &slot.last)? => {
                        (slot.part, slot.last) = (part, method)
                    }
                    _ => slots.push(Slot { first: method, part, last: method }),
                }
            }
        }
        Some(slots)
    }

    fn call(self, owner: PartId, slot: &Slot<'a>) -> Option<Call<'a>> {
        let (hierarchy, signature) = (self.hierarchy, slot.first.signature);
        let (overrider, method) = hierarchy.overrider(slot.part, signature)?;
        let mut call = hierarchy.call((overrider, method), &slot.first)?;
        // Another subobject may have claimed a virtual primary base, and its functions with it.
        let mut in_place = self
            .chain(owner)
            .into_iter()
            .rev()
            .take_while(|&part| hierarchy[part].offset == hierarchy[owner].offset);
        call.is_unused = !in_place.any(|part| hierarchy.method(part, signature).is_some());
        let mut caller = slot.part;
        if call.adjusts_result && !call.is_unused && hierarchy.is_from_gcc() {
            (caller, call.is_unused) = self.caller_for_gcc(owner, slot, overrider)?;
        }
        let is_in_place = hierarchy[caller].offset == hierarchy[overrider].offset;
        if call.is_unused || method.is_pure || (is_in_place && !call.adjusts_result) {
            return Some(call);
        }
        let from = hierarchy[caller].offset;
        call.this = match hierarchy.virtual_base_between(overrider, caller) {
            None => Adjustment { fixed: hierarchy[overrider].offset - from, stored: None },
            Some(base) => {
                let is_its = |entry: &Entry| matches!(entry, Entry::CallOffset(one, _) if one.method.signature == signature);
                let position = HEADER + 1 + self.offsets(base)?.iter().position(is_its)?;
                Adjustment {
                    fixed: hierarchy[base].offset - from,
                    stored: Some(Stored::CallOffset(-self.word * position as i64)),
                }
            }
        };
        Some(call)
    }

    /// The class through which gcc expects calls of a slot that converts its result, and whether
    /// that class lies elsewhere. It is the first in the chain whose own table needs no conversion
    /// there, where clang takes the last that declares the function for the slot.
    fn caller_for_gcc(
        self,
        owner: PartId,
        slot: &Slot<'a>,
        overrider: PartId,
    ) -> Option<(PartId, bool)> {
        let (hierarchy, signature) = (self.hierarchy, slot.first.signature);
        let mut part = self
            .chain(owner)
            .into_iter()
            .rfind(|&part| hierarchy.method(part, signature).is_some())?;
        if hierarchy[part].class == hierarchy[overrider].class {
            part = hierarchy.primary(part)?;
        }
        let mut is_lost = false;
        while let Some(own) = hierarchy.overrider_within(part, slot.part, signature)
            && hierarchy.moves_result(&own, &slot.first)?
        {
            let primary = hierarchy.primary(part)?;
            is_lost |= hierarchy[primary].offset != hierarchy[part].offset;
            part = primary;
        }
        Some((part, is_lost))
    }
}
