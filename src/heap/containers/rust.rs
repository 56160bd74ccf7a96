//! Rust's standard library. rustc orders members as it likes, so every offset is looked up.

use super::arrays::{Bounds, Element, Vector};
use super::{Buffer, Container, Reading, Sink, container, present_unless};
use crate::heap::graph::{NodeId, NodeKind, TypeGraph};
use crate::heap::process::Memory;
use crate::heap::shapes::{Field, Nested};

/// The strong and the weak count of an `Rc` or an `Arc`.
const COUNTS_BYTES: u64 = 16;

fn vector(types: &TypeGraph, id: NodeId) -> Option<Vector> {
    let element = Element::of(types, types.argument(id, 0)?)?;
    let (length, capacity) = (types.offset_of(id, "len")?, types.offset_of(id, "cap")?);
    Some(Vector::new(element, types.offset_of(id, "ptr")?, Bounds::Counts { length, capacity }))
}

pub fn vec(types: &TypeGraph, id: NodeId) -> Option<Reading> {
    container(vector(types, id)?)
}

pub fn string(types: &TypeGraph, id: NodeId) -> Option<Reading> {
    container(Vector { is_text: true, ..vector(types, types.find(id, "vec")?.ty)? })
}

/// A vector whose elements start at `head`, and wrap around.
struct Ring {
    element: Element,
    /// Of the pointer, the capacity, the head and the length.
    offsets: [u64; 4],
}

pub fn vec_deque(types: &TypeGraph, id: NodeId) -> Option<Reading> {
    let [pointer, capacity, head, length] =
        ["ptr", "cap", "head", "len"].map(|name| types.offset_of(id, name));
    let element = Element::of(types, types.argument(id, 0)?)?;
    container(Ring { element, offsets: [pointer?, capacity?, head?, length?] })
}

impl Container for Ring {
    fn is_empty(&self, memory: &Memory, at: u64) -> bool {
        memory.field(at, self.offsets[3]) == 0
    }

    fn visit(&self, memory: &Memory, at: u64, sink: &mut dyn Sink) {
        let [start, capacity, head, length] = self.offsets.map(|offset| memory.field(at, offset));
        let (element, holds) = (self.element, self.element.at(0));
        let buffer = Buffer::full(start, element.bytes(capacity), &holds, capacity);
        let buffer = Buffer { needed: element.bytes(length), ..buffer };
        if head < capacity && length <= capacity && sink.buffer(&buffer) {
            let before_wrap = length.min(capacity - head);
            sink.values(element.ty, start + element.bytes(head), before_wrap);
            sink.values(element.ty, start, length - before_wrap);
        }
    }
}

/// The buckets lie backwards from `control`, which points to one byte for each.
struct SwissTable {
    element: Element,
    align: u64,
    control: u64,
    bucket_mask: u64,
    items: u64,
}

pub fn hash_table(types: &TypeGraph, id: NodeId) -> Option<Reading> {
    let element = Element::of(types, types.argument(id, 0)?)?;
    container(SwissTable {
        element,
        align: types.align(element.ty),
        control: types.offset_of(id, "ctrl")?,
        bucket_mask: types.offset_of(id, "bucket_mask")?,
        items: types.offset_of(id, "items")?,
    })
}

impl Container for SwissTable {
    fn is_empty(&self, memory: &Memory, at: u64) -> bool {
        memory.field(at, self.items) == 0
    }

    fn visit(&self, memory: &Memory, at: u64, sink: &mut dyn Sink) {
        let (element, control) = (self.element, memory.field(at, self.control));
        let buckets = memory.field(at, self.bucket_mask).wrapping_add(1);
        let is_allocated = buckets > 1 && buckets.is_power_of_two();
        let Some(states) = memory.get(control, buckets).filter(|_| is_allocated) else { return };
        // The control bytes are read a group at a time, and end with one group more.
        let group = memory.machine.simd_group_bytes();
        let padded = element.bytes(buckets).checked_next_multiple_of(self.align.max(group));
        let Some(start) = padded.and_then(|padded| control.checked_sub(padded)) else { return };
        let holds = element.at(0);
        if sink.buffer(&Buffer::full(start, control - start + buckets + group, &holds, buckets)) {
            for (_, number) in states.iter().zip(1..).filter(|&(state, _)| *state < 0x80) {
                sink.values(element.ty, control - element.bytes(number), 1);
            }
        }
    }
}

/// An inner node is a leaf followed by its edges.
struct BTree {
    root: u64,
    height: u64,
    length: u64,
    leaf_bytes: u64,
    leaf_length: Field,
    /// The arrays of keys and of values.
    arrays: Vec<Nested>,
    capacity: u64,
}

pub fn btree_map(types: &TypeGraph, id: NodeId) -> Option<Reading> {
    let root = types.find(id, "node")?;
    let leaf = types.pointee(types.find(root.ty, "pointer")?.ty)?;
    let (keys, values) = (types.find(leaf, "keys")?, types.find(leaf, "vals")?);
    let NodeKind::Array { count: capacity, .. } = types[keys.ty].kind else { return None };
    let mut arrays = vec![
        Nested { ty: types.argument(id, 0)?, ..keys },
        Nested { ty: types.argument(id, 1)?, ..values },
    ];
    arrays.retain(|array| types.size(array.ty) > 0);
    container(BTree {
        root: root.offset,
        height: types.offset_of(id, "height")?,
        length: types.offset_of(id, "length")?,
        leaf_bytes: types[leaf].size,
        leaf_length: Field::new(types.offset_of(leaf, "len")?, 2),
        arrays,
        capacity: capacity.min(u16::MAX.into()),
    })
}

impl Container for BTree {
    fn is_empty(&self, memory: &Memory, at: u64) -> bool {
        memory.field(at, self.length) == 0
    }

    fn visit(&self, memory: &Memory, at: u64, sink: &mut dyn Sink) {
        let mut waiting = vec![(memory.field(at, self.root), memory.field(at, self.height))];
        while let Some((node, height)) = waiting.pop() {
            let Some(length) = self.leaf_length.read(memory, node) else { continue };
            let edges = if height > 0 { self.capacity + 1 } else { 0 };
            let bytes = self.leaf_bytes.saturating_add(edges * 8);
            if length > self.capacity
                || !sink.buffer(&Buffer::full(node, bytes, &self.arrays, self.capacity))
            {
                continue;
            }
            for array in &self.arrays {
                sink.values(array.ty, node.wrapping_add(array.offset), length);
            }
            let child = |edge| (memory.field(node + self.leaf_bytes, edge * 8), height - 1);
            waiting.extend((0..edges.min(length + 1)).map(child));
        }
    }
}

/// Weak pointers keep the block after its value is gone.
pub fn shared_block(types: &TypeGraph, id: NodeId) -> Option<Reading> {
    present_unless(Field::new(types.offset_of(id, "strong")?, 8), 0, wrapped_value(types, id)?)
}

/// The member that holds a wrapper's value. Its name differs between types and releases.
fn wrapped_value(types: &TypeGraph, id: NodeId) -> Option<Nested> {
    let slot = types.slots(id).iter().find(|slot| matches!(&*slot.name, "data" | "value"))?;
    Some(Nested { offset: slot.offset, ty: slot.ty })
}

/// Until it is set, a lazy value in a static holds zeros or a pointer to code.
pub fn lazy(types: &TypeGraph, id: NodeId) -> Option<Reading> {
    Some(Reading::Wrapper(Nested { ty: types.argument(id, 0)?, ..wrapped_value(types, id)? }))
}

/// rustc describes a pointer to a slice, a `str` or a `dyn` value as a struct of two words.
pub fn wide_pointer(types: &TypeGraph, id: NodeId) -> Option<Reading> {
    let [address, extra] = types.slots(id) else { return None };
    let (pointer, target) = (address.offset, types.pointee(address.ty)?);
    let is_shared = types.is_library(target) && types.find(target, "strong").is_some();
    match (&*address.name, &*extra.name) {
        ("pointer", "vtable") => Some(Reading::Dyn { pointer, vtable: extra.offset, is_shared }),
        ("data_ptr", "length") => {
            let ty = if is_shared { types.slots(target).last()?.ty } else { target };
            // `Path` and its kin have no size of their own, and count bytes.
            let element = Element::of(types, ty).unwrap_or(Element { ty: NodeId::VOID, size: 1 });
            let name = &types[id].name;
            if !is_shared && !name.starts_with("alloc::boxed::Box<") {
                let length = Field::new(extra.offset, 8).seen_from(pointer);
                return Some(Reading::Slice { pointer, element: element.ty, length });
            }
            let header = if is_shared { COUNTS_BYTES.max(types.align(ty)) } else { 0 };
            let bounds = Bounds::Counts { length: extra.offset, capacity: extra.offset };
            let is_text = name.contains("<str,") || name.contains("<str>");
            container(Vector { element, pointer, bounds, header, is_text })
        }
        _ => None,
    }
}
