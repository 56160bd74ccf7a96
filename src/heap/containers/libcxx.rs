//! LLVM's C++ library. Its members are renamed between releases, and its stable ABI keeps their
//! offsets.

use super::arrays::{Bounds, Chunks, Element, LongString, Vector, character};
use super::nodes::{Linked, Node};
use super::{Buffer, Container, Reading, Sink, container, one_of, present_unless};
use crate::heap::graph::{NodeId, NodeKind, TypeGraph};
use crate::heap::process::Memory;
use crate::heap::shapes::{Field, Nested};

pub const STRING: &str = "std::__1::basic_string";

pub fn vector(types: &TypeGraph, id: NodeId) -> Option<Reading> {
    let element = Element::of(types, types.pointee(types.find(id, "__begin_")?.ty)?)?;
    // `vector<bool>` counts its words, and all are taken to be in use.
    let bounds = match types[types.argument(id, 0)?].kind {
        NodeKind::Bool => Bounds::Counts { length: 16, capacity: 16 },
        _ => Bounds::Ends { elements: 8, buffer: 16 },
    };
    container(Vector::new(element, 0, bounds))
}

/// A long string has its lowest bit set, and holds the buffer's size, a length and a pointer. In a
/// short string, the first byte holds twice the length, and the text follows.
struct SmallString(Element);

pub fn string(types: &TypeGraph, id: NodeId) -> Option<Reading> {
    container(SmallString(character(types, id)))
}

impl Container for SmallString {
    fn is_empty(&self, memory: &Memory, at: u64) -> bool {
        let first = memory.field(at, 0);
        if first & 1 == 1 { memory.field(at, 8) == 0 } else { first & 0xff == 0 }
    }

    fn visit(&self, memory: &Memory, at: u64, sink: &mut dyn Sink) {
        let [first, length, start] = [0, 8, 16].map(|offset| memory.field(at, offset));
        if first & 1 == 1 {
            let inline_length = (23 / self.0.size).saturating_sub(1);
            LongString { start, header: 0, length, allocated: first - 1, inline_length }
                .visit(self.0, sink);
        }
    }
}

fn arguments(types: &TypeGraph, id: NodeId, count: usize) -> Option<&[NodeId]> {
    types.record(id)?.arguments.get(..count)
}

/// A node starts with its previous and its next one, and so does the list.
pub fn list(types: &TypeGraph, id: NodeId) -> Option<Reading> {
    let node = Node::new(types, 16, &[8], arguments(types, id, 1)?)?;
    container(Linked { sentinel: Some(0), ..Linked::new(node, 8) })
}

pub fn forward_list(types: &TypeGraph, id: NodeId) -> Option<Reading> {
    container(Linked::new(Node::new(types, 8, &[0], arguments(types, id, 1)?)?, 0))
}

/// A node starts with its two children, its parent and a byte for its colour.
/// `VALUES` is 1 for a set, and 2 for a map.
pub fn tree<const VALUES: usize>(types: &TypeGraph, id: NodeId) -> Option<Reading> {
    let node = Node::new(types, 25, &[0, 8], arguments(types, id, VALUES)?)?;
    // The root follows the leftmost node and any allocator that has a state.
    let with_allocator = types.find(id, "__pair1_").or_else(|| types.find(id, "__end_node_"));
    container(Linked::new(node, with_allocator.map_or(8, |end_node| end_node.offset)))
}

/// A node starts with its next one and its hash.
pub fn hash_table<const VALUES: usize>(types: &TypeGraph, id: NodeId) -> Option<Reading> {
    let node = Node::new(types, 16, &[0], arguments(types, id, VALUES)?)?;
    let first = types.find(id, "__p1_").or_else(|| types.find(id, "__first_node_"));
    let first = first.map_or(16, |first| first.offset);
    container(Linked { buckets: Some((0, 8)), ..Linked::new(node, first) })
}

/// The map's start, the two ends of its used part and its end; then at `start` the position of the
/// first element, and the length.
struct Deque {
    element: Element,
    start: u64,
}

pub fn deque(types: &TypeGraph, id: NodeId) -> Option<Reading> {
    let element = Element::of(types, types.argument(id, 0)?)?;
    container(Deque { element, start: types.offset_of(id, "__start_")? })
}

impl Container for Deque {
    fn is_empty(&self, memory: &Memory, at: u64) -> bool {
        memory.field(at.wrapping_add(self.start), 8) == 0
    }

    fn visit(&self, memory: &Memory, at: u64, sink: &mut dyn Sink) {
        let [map, used, used_end, map_end] = [0, 8, 16, 24].map(|offset| memory.field(at, offset));
        let [first, length] =
            [0, 8].map(|offset| memory.field(at.wrapping_add(self.start), offset));
        let is_in_map = map < map_end && [map, used, used_end, map_end].is_sorted();
        if is_in_map && sink.buffer(&Buffer::index(map, (map_end - map) / 8)) {
            let (element, per_chunk) = (self.element, (4096 / self.element.size).max(16));
            Chunks { element, per_chunk, pointers: used..used_end, first, length }
                .visit(memory, sink);
        }
    }
}

/// What `make_shared` allocates: a vtable pointer, two counts less one, and the value.
pub fn shared_block(types: &TypeGraph, id: NodeId) -> Option<Reading> {
    let ty = types.argument(id, 0)?;
    let offset = types[id].size.checked_sub(types.size(ty).checked_next_multiple_of(8)?)?;
    present_unless(Field::new(8, 8), u64::MAX, Nested { offset, ty })
}

pub fn optional(types: &TypeGraph, id: NodeId) -> Option<Reading> {
    let value = Nested { offset: 0, ty: types.argument(id, 0)? };
    present_unless(Field::new(types.offset_of(id, "__engaged_")?, 1), 0, value)
}

pub fn variant(types: &TypeGraph, id: NodeId) -> Option<Reading> {
    Some(one_of(types, types.find(id, "__index")?, 0, &types.record(id)?.arguments))
}
