//! MSVC's tables: a vftable for each vfptr, and a vbtable for each vbptr.

use super::hierarchy::{Hierarchy, PartId, WHOLE, virtual_offset};
use super::{Adjustment, Call, Entry, Method, Signature, Stored, Table};
use crate::model::{RecordId, TableKind};

/// Bytes in a vtordisp, and in an entry of a vbtable.
const OFFSET_BYTES: i64 = 4;

pub fn tables<'a>(hierarchy: &Hierarchy<'a>) -> Option<Vec<Table<'a>>> {
    let mut tables = Vec::new();
    for (part, own) in hierarchy.parts.iter().enumerate() {
        if own.layout.has_own_vptr {
            tables.push(vftable(hierarchy, part)?);
        }
        if let Some((offset, true)) = own.layout.vbptr {
            tables.push(vbtable(hierarchy, part, offset as i64)?);
        }
    }
    tables.sort_by_key(|table| table.offset);
    Some(tables)
}

/// The first non-virtual base that has a vbptr, which the part then uses as its own.
fn vbptr_base(hierarchy: &Hierarchy, part: PartId) -> Option<PartId> {
    let mut bases = hierarchy[part].bases.iter().copied();
    bases.find(|&base| !hierarchy[base].is_virtual && hierarchy[base].layout.vbptr.is_some())
}

/// The virtual bases in the order of a vbtable, which extends that of the base whose vbptr it is.
fn table_order(hierarchy: &Hierarchy, part: PartId) -> Vec<RecordId> {
    let mut order =
        vbptr_base(hierarchy, part).map_or(Vec::new(), |base| table_order(hierarchy, base));
    let own = hierarchy[part].layout.virtual_bases.iter().map(|base| base.class);
    order.extend(own.filter(|class| !order.contains(class)).collect::<Vec<_>>());
    order
}

/// The outermost part that shares a pointer of `part`. `shared` gives the base with which a part does.
fn outermost(
    hierarchy: &Hierarchy,
    part: PartId,
    shared: impl Fn(PartId) -> Option<PartId>,
) -> PartId {
    let outer =
        |&inner: &PartId| hierarchy[inner].parent.filter(|&parent| shared(parent) == Some(inner));
    std::iter::successors(Some(part), outer).last().unwrap_or(part)
}

fn vbtable<'a>(hierarchy: &Hierarchy<'a>, part: PartId, vbptr: i64) -> Option<Table<'a>> {
    let (owner, at) = (
        outermost(hierarchy, part, |outer| vbptr_base(hierarchy, outer)),
        hierarchy[part].offset + vbptr,
    );
    let mut entries = vec![Entry::OffsetToTop(-vbptr)];
    for class in table_order(hierarchy, owner) {
        entries
            .push(Entry::BaseOffset(class, hierarchy[hierarchy.virtual_part(class)?].offset - at));
    }
    Some(Table {
        kind: TableKind::Bases,
        subobject: hierarchy[owner].class,
        offset: at as u64,
        entries,
        address_point: 0,
    })
}

struct Slot<'a> {
    /// The part that the slot was made for, and its function.
    part: PartId,
    first: Method<'a>,
    /// The latest overrider that uses this slot.
    last: Method<'a>,
    /// The slot was added for an overrider with another result.
    is_extra: bool,
}

/// Overloads stand together where the first of them is declared, and in reverse order.
fn in_slot_order<'a>(methods: &[Method<'a>]) -> Vec<Method<'a>> {
    let name = |method: &Method<'a>| {
        if let Signature::Named(name, _) = method.signature { name } else { "~" }
    };
    let mut ordered: Vec<Method> = methods.iter().rev().copied().collect();
    ordered
        .sort_by_cached_key(|method| methods.iter().position(|first| name(first) == name(method)));
    ordered
}

/// `base` is the part that introduced the vfptr.
fn vftable<'a>(hierarchy: &Hierarchy<'a>, base: PartId) -> Option<Table<'a>> {
    let owner = outermost(hierarchy, base, |outer| hierarchy.primary(outer));
    let mut slots: Vec<Slot> = Vec::new();
    for &part in &hierarchy[base].derived {
        // A new function goes into its class's own table, and an overrider takes no slot there.
        let extends = hierarchy[part].offset == hierarchy[base].offset
            && hierarchy.outwards(base).any(|outer| outer == part);
        let inherited = slots.len();
        for method in in_slot_order(hierarchy.methods(part)) {
            let added = |is_extra| Slot { part, first: method, last: method, is_extra };
            match slots[..inherited]
                .iter_mut()
                .rfind(|slot| slot.last.signature == method.signature)
            {
                Some(slot) if slot.is_extra || hierarchy.moves_result(&method, &slot.last)? => {
                    slots.push(added(true))
                }
                Some(slot) => slot.last = method,
                None if extends && !hierarchy.overrides(part, method.signature) => {
                    slots.push(added(false))
                }
                None => {}
            }
        }
    }
    let entry = |slot: &Slot<'a>| {
        let (overrider, method) = hierarchy.overrider(slot.part, slot.first.signature)?;
        let this = if method.is_pure {
            Adjustment::default()
        } else {
            adjustment(hierarchy, base, overrider, method.signature)?
        };
        let deletes = method.signature == Signature::Destructor;
        Some(Entry::Call(Call {
            this,
            deletes,
            ..hierarchy.call((overrider, method), &slot.first)?
        }))
    };
    let (subobject, offset) = (hierarchy[owner].class, hierarchy[base].offset as u64);
    let entries = slots.iter().map(entry).collect::<Option<_>>()?;
    Some(Table { kind: TableKind::Functions, subobject, offset, entries, address_point: 0 })
}

/// Where a function expects `this` to point, from the start of its class: at the first base that
/// introduced the function, as that lies in a complete object of the function's own class.
fn expected_this<'a>(
    hierarchy: &Hierarchy<'a>,
    overrider: PartId,
    signature: Signature<'a>,
) -> Option<i64> {
    let introduces = |&part: &PartId| {
        hierarchy.method(part, signature).is_some() && !hierarchy.overrides(part, signature)
    };
    let place = |part: PartId| {
        let (root, start) = match hierarchy.virtual_base_between(overrider, part) {
            Some(base) => {
                (base, virtual_offset(hierarchy[overrider].layout, hierarchy[base].class)?)
            }
            None => (overrider, 0),
        };
        // A destructor expects its class, or the virtual base, and never a base inside those.
        let within = if signature == Signature::Destructor {
            0
        } else {
            hierarchy[part].offset - hierarchy[root].offset
        };
        Some(start + within)
    };
    hierarchy.inside(overrider).filter(introduces).map(place).min()?
}

fn adjustment<'a>(
    hierarchy: &Hierarchy<'a>,
    base: PartId,
    overrider: PartId,
    signature: Signature<'a>,
) -> Option<Adjustment> {
    let (vfptr, expected) =
        (hierarchy[base].offset, expected_this(hierarchy, overrider, signature)?);
    let fixed = hierarchy[overrider].offset + expected - vfptr;
    let [host, overriders_host] =
        [base, overrider].map(|part| hierarchy.virtual_base_between(WHOLE, part));
    let has_vtordisp = |host: &PartId| {
        hierarchy[WHOLE]
            .layout
            .virtual_bases
            .iter()
            .any(|one| one.class == hierarchy[*host].class && one.has_vtordisp)
    };
    let Some(host) = host.filter(|&host| Some(host) != overriders_host).filter(has_vtordisp) else {
        return Some(Adjustment { fixed, stored: None });
    };
    let vtordisp = hierarchy[host].offset - vfptr - OFFSET_BYTES;
    let Some(other) = overriders_host else {
        return Some(Adjustment { fixed, stored: Some(Stored::Vtordisp(vtordisp)) });
    };
    let vbptr = vfptr - hierarchy[WHOLE].layout.vbptr?.0 as i64;
    let position =
        table_order(hierarchy, WHOLE).iter().position(|&class| class == hierarchy[other].class)?;
    let entry = OFFSET_BYTES * (position as i64 + 1);
    Some(Adjustment {
        fixed: expected,
        stored: Some(Stored::VtordispEx { vtordisp, vbptr, entry }),
    })
}
