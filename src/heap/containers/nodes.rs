//! Containers that give each element a block of its own: lists, trees and chained hash tables.

use super::{Buffer, Container, Sink};
use crate::heap::graph::{NodeId, TypeGraph};
use crate::heap::process::Memory;
use crate::heap::shapes::Nested;

pub struct Node {
    values: Vec<Nested>,
    bytes: u64,
    /// The offsets of the pointers to further nodes.
    links: &'static [u64],
}

impl Node {
    /// `values` follow `header` bytes, as the members of one struct would.
    pub fn new(
        types: &TypeGraph,
        header: u64,
        links: &'static [u64],
        values: &[NodeId],
    ) -> Option<Self> {
        let align = values.iter().map(|&ty| types.align(ty)).max()?;
        let (mut end, mut placed) = (header.next_multiple_of(align), Vec::new());
        for &ty in values {
            let offset = end.checked_next_multiple_of(types.align(ty))?;
            end = offset.checked_add(Some(types.size(ty)).filter(|&size| size > 0)?)?;
            placed.push(Nested { offset, ty });
        }
        Some(Self { values: placed, bytes: end.checked_next_multiple_of(align.max(8))?, links })
    }

    pub fn with_trailer(self, bytes: u64) -> Self {
        Self { bytes: self.bytes.saturating_add(bytes), ..self }
    }
}

/// All numbers are offsets in the container.
pub struct Linked {
    pub node: Node,
    /// Of the pointer to the first node, or to the root.
    pub first: u64,
    /// Of the node that closes a circular list.
    pub sentinel: Option<u64>,
    /// Of the pointer to a hash table's buckets, and of their number.
    pub buckets: Option<(u64, u64)>,
}

impl Linked {
    pub fn new(node: Node, first: u64) -> Self {
        Self { node, first, sentinel: None, buckets: None }
    }

    fn is_node(&self, at: u64, link: u64) -> bool {
        link != 0 && self.sentinel.is_none_or(|sentinel| link != at.wrapping_add(sentinel))
    }
}

impl Container for Linked {
    fn is_empty(&self, memory: &Memory, at: u64) -> bool {
        !self.is_node(at, memory.field(at, self.first))
    }

    fn visit(&self, memory: &Memory, at: u64, sink: &mut dyn Sink) {
        if let Some((pointer, count)) = self.buckets {
            // libstdc++ keeps a single bucket in the table itself.
            if let count @ 2.. = memory.field(at, count) {
                sink.buffer(&Buffer::index(memory.field(at, pointer), count));
            }
        }
        let Node { values, bytes, links } = &self.node;
        let (mut next, mut waiting) = (Some(memory.field(at, self.first)), Vec::new());
        while let Some(node) = next.take().or_else(|| waiting.pop()) {
            if self.is_node(at, node) && sink.buffer(&Buffer::full(node, *bytes, values, 1)) {
                for value in values {
                    sink.values(value.ty, node + value.offset, 1);
                }
                let onward = links.iter().map(|&link| memory.field(node, link));
                for link in onward.filter(|&link| link != 0) {
                    waiting.extend(next.replace(link));
                }
            }
        }
    }
}
