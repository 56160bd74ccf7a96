//! Go's slices, strings, maps, channels and interfaces. The linker describes each as a struct.

use super::arrays::Element;
use super::{Buffer, Container, Reading, Sink, container};
use crate::heap::graph::{NodeId, TypeGraph};
use crate::heap::process::Memory;
use crate::heap::shapes::Nested;

/// Both kinds of map keep their entries in groups of this many.
const GROUP_SLOTS: u64 = 8;

pub fn reading(types: &TypeGraph, id: NodeId) -> Option<Reading> {
    let (name, slots) = (&types[id].name, types.slots(id));
    let members: Vec<&str> = slots.iter().map(|slot| &slot.name[..]).collect();
    let element = || Element::of(types, types.pointee(slots[0].ty)?);
    match members[..] {
        ["array", "len", "cap"] => container(Slice { element: element()?, is_text: false }),
        ["str", "len"] => container(Slice { element: element()?, is_text: true }),
        ["_type", "data"] => Some(Reading::Interface { has_table: false }),
        ["tab", "data"] => Some(Reading::Interface { has_table: true }),
        // Its first member is an array of no pointers, which gives the last its type.
        _ if name.starts_with("sync/atomic.Pointer[") => {
            Some(Reading::Wrapper(Nested { offset: 0, ty: types.element(slots.first()?.ty) }))
        }
        _ if name.starts_with("hash<") => bucket_map(types, id),
        _ if name.starts_with("map<") => swiss_map(types, id),
        _ if name.starts_with("hchan<") => channel(types, id),
        _ => None,
    }
}

struct Slice {
    element: Element,
    is_text: bool,
}

impl Container for Slice {
    fn is_empty(&self, memory: &Memory, at: u64) -> bool {
        memory.field(at, 8) == 0
    }

    fn visit(&self, memory: &Memory, at: u64, sink: &mut dyn Sink) {
        let (start, length, element) = (memory.field(at, 0), memory.field(at, 8), self.element);
        let capacity = if self.is_text { length } else { memory.field(at, 16) };
        // An optimised function may keep only the pointer of a local slice.
        if capacity == 0 || length > capacity {
            return sink.view(element.ty, start, length);
        }
        let buffer = Buffer {
            needed: element.bytes(length),
            text_bytes: self.is_text.then_some(length),
            is_view: true,
            ..Buffer::full(start, element.bytes(capacity), &[], capacity)
        };
        if sink.buffer(&Buffer { holds: &element.at(0), ..buffer }) {
            sink.values(element.ty, start, length);
        } else {
            sink.view(element.ty, start, length);
        }
    }
}

/// Where a group keeps its keys and its values: each is the first one, and the step to the next.
struct Group {
    bytes: u64,
    holds: [Nested; 2],
    strides: [u64; 2],
    /// A key or a value that is an array may be described as this many of its elements.
    counts: [u64; 2],
}

impl Group {
    /// Each group starts with a byte for each slot, which says whether the slot is in use.
    fn visit(&self, memory: &Memory, group: u64, is_used: fn(u8) -> bool, sink: &mut dyn Sink) {
        let marks = memory.field(group, 0).to_le_bytes().into_iter();
        for (_, slot) in marks.zip(0..).filter(|&(mark, _)| is_used(mark)) {
            for ((held, stride), count) in self.holds.iter().zip(self.strides).zip(self.counts) {
                sink.values(held.ty, group + held.offset + slot * stride, count);
            }
        }
    }

    fn buffer(&self, start: u64, groups: u64) -> Buffer<'_> {
        let slots = groups.saturating_mul(GROUP_SLOTS);
        Buffer::full(start, self.bytes.saturating_mul(groups), &self.holds, slots)
    }
}

/// Before Go 1.24: an array of buckets, each with a chain of further ones.
struct BucketMap {
    group: Group,
    overflow: u64,
}

fn bucket_map(types: &TypeGraph, id: NodeId) -> Option<Reading> {
    let bucket = types.pointee(types.find(id, "buckets")?.ty)?;
    let first =
        |name| types.find(bucket, name).map(|all| Nested { ty: types.element(all.ty), ..all });
    let array = |name| types.find(bucket, name).map(|all| types.size(all.ty) / GROUP_SLOTS);
    let (holds, strides) = ([first("keys")?, first("values")?], [array("keys")?, array("values")?]);
    let counts = [0, 1].map(|part| strides[part] / types.size(holds[part].ty).max(1));
    let group = Group { bytes: types.size(bucket), holds, strides, counts };
    container(BucketMap { group, overflow: types.offset_of(bucket, "overflow")? })
}

impl Container for BucketMap {
    fn is_empty(&self, memory: &Memory, at: u64) -> bool {
        memory.field(at, 0) == 0
    }

    fn visit(&self, memory: &Memory, at: u64, sink: &mut dyn Sink) {
        const GROWS_TO_SAME_SIZE: u64 = 8;
        const LEAST_HASH: u8 = 5;
        let (flags, bits) = (memory.small_field(at, 8, 1), memory.small_field(at, 9, 1).min(40));
        let old_bits = bits.saturating_sub((flags & GROWS_TO_SAME_SIZE == 0).into());
        for (first, bits) in [(memory.field(at, 16), bits), (memory.field(at, 24), old_bits)] {
            // A larger array ends with a sixteenth more, for the first buckets that overflow.
            let (count, spare) = (1 << bits, (1 << bits) / 16);
            if first == 0 || !sink.buffer(&self.group.buffer(first, count + spare)) {
                continue;
            }
            let spares =
                first + count * self.group.bytes..first + (count + spare) * self.group.bytes;
            let mut spares_left = count + 64;
            for head in (0..count).map(|index| first + index * self.group.bytes) {
                let mut bucket = head;
                loop {
                    self.group.visit(memory, bucket, |mark| mark >= LEAST_HASH, sink);
                    bucket = memory.field(bucket, self.overflow);
                    // The block's rounding adds spare buckets past those that were asked for.
                    let is_spare =
                        bucket >= spares.start && bucket < spares.end + (spares.end - first) / 4;
                    if bucket == 0
                        || !(sink.buffer(&self.group.buffer(bucket, 1))
                            || (is_spare && spares_left > 0))
                    {
                        break;
                    }
                    spares_left -= u64::from(is_spare && spares_left > 0);
                }
            }
        }
    }
}

/// Since Go 1.24: a directory of tables, each with an array of groups. A small map is one group.
struct SwissMap {
    group: Group,
    /// The offset of the directory's pointer, which its length follows.
    directory: u64,
    table_bytes: u64,
    /// In a table, the offset of the pointer to its groups. Their number less one follows.
    groups: u64,
}

fn swiss_map(types: &TypeGraph, id: NodeId) -> Option<Reading> {
    let directory = types.find(id, "dirPtr")?;
    let table = types.innermost(directory.ty);
    let groups = types.find(table, "data")?;
    let group = types.pointee(groups.ty)?;
    let slots = types.find(group, "slots")?;
    let slot = types.element(slots.ty);
    let part = |name| {
        types.find(slot, name).map(|part| Nested { offset: slots.offset + part.offset, ..part })
    };
    let group = Group {
        bytes: types.size(group),
        holds: [part("key")?, part("elem")?],
        strides: [types.size(slot); 2],
        counts: [1, 1],
    };
    container(SwissMap {
        group,
        directory: directory.offset,
        table_bytes: types.size(table),
        groups: groups.offset,
    })
}

impl SwissMap {
    fn visit_groups(&self, memory: &Memory, first: u64, count: u64, sink: &mut dyn Sink) {
        if first != 0 && sink.buffer(&self.group.buffer(first, count)) {
            for group in (0..count).map(|index| first + index * self.group.bytes) {
                self.group.visit(memory, group, |mark| mark < 0x80, sink);
            }
        }
    }
}

impl Container for SwissMap {
    fn is_empty(&self, memory: &Memory, at: u64) -> bool {
        memory.field(at, 0) == 0
    }

    fn visit(&self, memory: &Memory, at: u64, sink: &mut dyn Sink) {
        let (directory, length) =
            (memory.field(at, self.directory), memory.field(at, self.directory + 8));
        if length == 0 {
            return self.visit_groups(memory, directory, 1, sink);
        } else if !sink.buffer(&Buffer::index(directory, length)) {
            return;
        }
        for table in (0..length).map(|index| memory.field(directory, 8 * index)) {
            if sink.buffer(&Buffer::full(table, self.table_bytes, &[], 0)) {
                let count = memory.field(table, self.groups + 8).saturating_add(1);
                self.visit_groups(memory, memory.field(table, self.groups), count, sink);
            }
        }
    }
}

/// It starts with its length, its capacity and its ring of elements.
struct Channel {
    element: Element,
    bytes: u64,
    next_to_receive: u64,
}

fn channel(types: &TypeGraph, id: NodeId) -> Option<Reading> {
    let waiter = types.pointee(types.find(types.find(id, "recvq")?.ty, "first")?.ty)?;
    let element = Element::of(types, types.pointee(types.find(waiter, "elem")?.ty)?)?;
    let next_to_receive = types.offset_of(id, "recvx")?;
    container(Channel { element, bytes: types.size(id), next_to_receive })
}

impl Container for Channel {
    fn is_empty(&self, memory: &Memory, at: u64) -> bool {
        memory.field(at, 0) == 0
    }

    fn visit(&self, memory: &Memory, at: u64, sink: &mut dyn Sink) {
        let [length, capacity, ring, first] =
            [0, 8, 16, self.next_to_receive].map(|offset| memory.field(at, offset));
        let (element, holds) = (self.element, self.element.at(0));
        // Elements without pointers follow the channel in its own block.
        let is_inline = ring == at.wrapping_add(self.bytes)
            && memory.get(ring, element.bytes(capacity)).is_some();
        if first < capacity
            && length <= capacity
            && (sink.buffer(&Buffer::full(ring, element.bytes(capacity), &holds, capacity))
                || is_inline)
        {
            let before_wrap = length.min(capacity - first);
            sink.values(element.ty, ring + element.bytes(first), before_wrap);
            sink.values(element.ty, ring, length - before_wrap);
        }
    }
}
