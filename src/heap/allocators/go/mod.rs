//! Go's heap. The runtime's structures change often, so their offsets come from the debug info.
//!
//! `runtime.mheap_` lists the spans. A span holds objects of one size, or stacks. An object is
//! allocated if it lies below the span's free index or is marked in its bitmap, and it stays so
//! until the collector sweeps it, so garbage is listed too.

use super::{Check, Search, Walk};
use crate::advice::GO_CLASSES;
use crate::heap::blocks::Rounding;
use crate::heap::shapes::Field;
use crate::model::runtime::Storage;
use crate::schema::AllocatorKind;

const PAGE: u64 = 8192;
const ARENA_BYTES: u64 = 64 << 20;
const HOLDS_OBJECTS: u64 = 1;
const HOLDS_STACKS: u64 = 2;
/// Since Go 1.22, an object with pointers that is larger than this follows a pointer to its type,
/// unless it has a span to itself.
const MAX_WITHOUT_HEADER: u64 = 512;
const HEADER_BYTES: u64 = 8;

pub fn walk(search: &Search) -> Option<Walk> {
    let runtime = search.runtime?;
    let root = runtime.roots.iter().find(|root| root.name == "runtime.mheap_")?;
    let Storage::At(heap) = root.storage else { return None };
    let unknown =
        || Walk::unsupported(AllocatorKind::Go, "its spans lack the members that padscan knows");
    Some(walk_spans(search, heap, root.ty).unwrap_or_else(unknown))
}

fn walk_spans(search: &Search, heap: u64, heap_type: crate::heap::graph::NodeId) -> Option<Walk> {
    let (memory, types) = (search.memory, &search.runtime?.types);
    let list = types.find(heap_type, "allspans")?;
    let span_type = types.pointee(types.pointee(types.find(list.ty, "array")?.ty)?)?;
    let names = [
        "startAddr",
        "npages",
        "state",
        "elemsize",
        "nelems",
        "freeindex",
        "allocBits",
        "allocCount",
        "spanclass",
    ];
    let field = |name| {
        types.find(span_type, name).map(|found| Field::new(found.offset, types.size(found.ty)))
    };
    let fields: [Field; 9] =
        names.into_iter().map(field).collect::<Option<Vec<_>>>()?.try_into().ok()?;
    let has_headers = types.find(span_type, "largeType").is_some();

    let rounding = Rounding::Classes { sizes: GO_CLASSES.to_vec(), page: PAGE };
    let (mut walk, mut check) = (Walk::new(AllocatorKind::Go, rounding), Check::default());
    let (first, count) = (memory.field(heap, list.offset), memory.field(heap, list.offset + 8));
    for (_, span) in memory.words(first..first.checked_add(count.checked_mul(8)?)?) {
        let [start, pages, state, size, slots, free_index, bitmap, allocated, class] =
            fields.map(|field| field.read(memory, span).unwrap_or(0));
        if !(1..1 << 48).contains(&start) || pages >= 1 << 32 {
            continue;
        }
        let end = start + pages * PAGE;
        walk.own_record(span);
        walk.owned.push(start & !(ARENA_BYTES - 1)..end.next_multiple_of(ARENA_BYTES));
        if state == HOLDS_STACKS {
            walk.stacks.push(start..end);
        } else if state == HOLDS_OBJECTS
            && size >= 8
            && slots <= ((end - start) / size).min(1 << 16)
        {
            let is_allocated = |slot: u64| {
                slot < free_index || memory.small_field(bitmap, slot / 8, 1) >> (slot % 8) & 1 != 0
            };
            let known = walk.blocks.len();
            check.note(walk.add_slots(start, size, slots, is_allocated) == allocated);
            // The lowest bit of the class says that the objects hold no pointer.
            if has_headers && size > MAX_WITHOUT_HEADER && class & 1 == 0 && class > 1 {
                for block in &mut walk.blocks[known..] {
                    (block.start, block.usable) = (block.start + HEADER_BYTES, size - HEADER_BYTES);
                }
            }
        }
    }
    Some(walk.checked(check, search.thread_pointers.len(), "spans"))
}
