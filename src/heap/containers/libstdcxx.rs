//! GCC's C++ library. Its ABI fixes the offsets inside nodes and iterators.

use super::arrays::{Bounds, Chunks, Element, LongString, Vector, character};
use super::nodes::{Linked, Node};
use super::{Buffer, Container, Reading, Sink, container, one_of, present_unless};
use crate::heap::graph::{NodeId, TypeGraph};
use crate::heap::process::Memory;
use crate::heap::shapes::{Field, Nested};

pub const STRING: &str = "std::__cxx11::basic_string";

pub fn vector(types: &TypeGraph, id: NodeId) -> Option<Reading> {
    let (start, buffer) = (types.find(id, "_M_start")?, types.find(id, "_M_end_of_storage")?);
    let element = Element::of(types, types.pointee(buffer.ty)?)?;
    // `vector<bool>` ends at a bit, and all of its words are taken to be in use.
    let end = if start.ty == buffer.ty { types.find(id, "_M_finish")? } else { buffer };
    let bounds = Bounds::Ends { elements: end.offset, buffer: buffer.offset };
    container(Vector::new(element, start.offset, bounds))
}

/// A pointer, a length, and then a capacity or the text itself.
struct SmallString {
    character: Element,
    pointer: u64,
}

pub fn string(types: &TypeGraph, id: NodeId) -> Option<Reading> {
    let pointer = types.offset_of(id, "_M_p").unwrap_or(0);
    container(SmallString { character: character(types, id), pointer })
}

impl Container for SmallString {
    fn is_empty(&self, memory: &Memory, at: u64) -> bool {
        memory.field(at.wrapping_add(self.pointer), 8) == 0
    }

    fn visit(&self, memory: &Memory, at: u64, sink: &mut dyn Sink) {
        let at = at.wrapping_add(self.pointer);
        let [start, length, capacity] = [0, 8, 16].map(|offset| memory.field(at, offset));
        if start != at.wrapping_add(16) {
            let (allocated, inline_length) = (capacity.wrapping_add(1), 15 / self.character.size);
            LongString { start, header: 0, length, allocated, inline_length }
                .visit(self.character, sink);
        }
    }
}

/// The old ABI's string points past a length, a capacity and a count of its owners.
struct SharedString(Element);

const SHARED_HEADER: u64 = 24;

pub fn shared_string(types: &TypeGraph, id: NodeId) -> Option<Reading> {
    container(SharedString(character(types, id)))
}

impl Container for SharedString {
    fn is_empty(&self, memory: &Memory, at: u64) -> bool {
        memory.field(memory.field(at, 0).wrapping_sub(SHARED_HEADER), 0) == 0
    }

    fn visit(&self, memory: &Memory, at: u64, sink: &mut dyn Sink) {
        let start = memory.field(at, 0).wrapping_sub(SHARED_HEADER);
        let (length, allocated) = (memory.field(start, 0), memory.field(start, 8).wrapping_add(1));
        LongString { start, header: SHARED_HEADER, length, allocated, inline_length: 0 }
            .visit(self.0, sink);
    }
}

pub fn list(types: &TypeGraph, id: NodeId) -> Option<Reading> {
    let node = Node::new(types, 16, &[0], &[types.argument(id, 0)?])?;
    let head = types.offset_of(id, "_M_node")?;
    container(Linked { sentinel: Some(head), ..Linked::new(node, head) })
}

pub fn forward_list(types: &TypeGraph, id: NodeId) -> Option<Reading> {
    let node = Node::new(types, 8, &[0], &[types.argument(id, 0)?])?;
    container(Linked::new(node, types.offset_of(id, "_M_head")?))
}

/// A node starts with its colour, its parent and its two children. The header's parent is the root.
pub fn tree(types: &TypeGraph, id: NodeId) -> Option<Reading> {
    let node = Node::new(types, 32, &[16, 24], &[types.argument(id, 1)?])?;
    container(Linked::new(node, types.offset_of(id, "_M_header")?.wrapping_add(8)))
}

pub fn hash_table(types: &TypeGraph, id: NodeId) -> Option<Reading> {
    let traits = *types.record(id)?.arguments.last()?;
    let keeps_hash = types[traits].name.contains("_Hashtable_traits<true");
    let node = Node::new(types, 8, &[0], &[types.argument(id, 1)?])?;
    let node = node.with_trailer(if keeps_hash { 8 } else { 0 });
    let buckets = types.offset_of(id, "_M_buckets").zip(types.offset_of(id, "_M_bucket_count"));
    container(Linked { buckets, ..Linked::new(node, types.offset_of(id, "_M_before_begin")?) })
}

/// The map of buffers and its size, then an iterator for each end. An iterator holds its element,
/// its buffer's start and end, and its place in the map.
struct Deque {
    element: Element,
    map: u64,
}

pub fn deque(types: &TypeGraph, id: NodeId) -> Option<Reading> {
    let element = Element::of(types, types.argument(id, 0)?)?;
    container(Deque { element, map: types.offset_of(id, "_M_map")? })
}

impl Deque {
    fn words(&self, memory: &Memory, at: u64) -> [u64; 10] {
        std::array::from_fn(|word| memory.field(at.wrapping_add(self.map), word as u64 * 8))
    }
}

impl Container for Deque {
    fn is_empty(&self, memory: &Memory, at: u64) -> bool {
        let [_, _, first, _, _, _, end, ..] = self.words(memory, at);
        first == end
    }

    fn visit(&self, memory: &Memory, at: u64, sink: &mut dyn Sink) {
        let [map, slots, first, first_buffer, _, first_slot, end, last_buffer, _, last_slot] =
            self.words(memory, at);
        let is_in_map =
            map <= first_slot && first_slot <= last_slot && (last_slot - map) / 8 < slots;
        if !is_in_map || !sink.buffer(&Buffer::index(map, slots)) {
            return;
        }
        let (element, per_chunk) = (self.element, (512 / self.element.size).max(1));
        let first = first.wrapping_sub(first_buffer) / element.size;
        let in_last = end.wrapping_sub(last_buffer) / element.size;
        let end = ((last_slot - first_slot) / 8 * per_chunk).saturating_add(in_last);
        let (pointers, length) = (first_slot..last_slot + 8, end.saturating_sub(first));
        Chunks { element, per_chunk, pointers, first, length }.visit(memory, sink);
    }
}

/// What `make_shared` allocates. Weak pointers keep it after its value is gone.
pub fn shared_block(types: &TypeGraph, id: NodeId) -> Option<Reading> {
    let offset = types.offset_of(id, "_M_storage").or_else(|| types.offset_of(id, "_M_impl"))?;
    present_unless(Field::new(8, 4), 0, Nested { offset, ty: types.argument(id, 0)? })
}

pub fn optional(types: &TypeGraph, id: NodeId) -> Option<Reading> {
    let value = Nested { offset: 0, ty: types.argument(id, 0)? };
    present_unless(Field::new(types.offset_of(id, "_M_engaged")?, 1), 0, value)
}

/// GCC does not always list a variant's arguments, but its nested unions name each in turn.
pub fn variant(types: &TypeGraph, id: NodeId) -> Option<Reading> {
    let storage = types.find(id, "_M_u")?;
    let rest = |&union: &NodeId| Some(types.find(union, "_M_rest")?.ty);
    let first = |union| types.argument(types.find(union, "_M_first")?.ty, 0);
    let alternatives: Vec<_> =
        std::iter::successors(Some(storage.ty), rest).map_while(first).collect();
    Some(one_of(types, types.find(id, "_M_index")?, storage.offset, &alternatives))
}
