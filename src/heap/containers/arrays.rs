//! Containers that keep their elements side by side.

use super::{Buffer, Container, Sink};
use crate::heap::graph::{NodeId, TypeGraph};
use crate::heap::process::Memory;
use crate::heap::shapes::Nested;

#[derive(Clone, Copy)]
pub struct Element {
    pub ty: NodeId,
    /// Never zero.
    pub size: u64,
}

impl Element {
    pub fn of(types: &TypeGraph, ty: NodeId) -> Option<Self> {
        Some(Self { ty, size: types.size(ty) }).filter(|element| element.size > 0)
    }

    pub fn bytes(self, count: u64) -> u64 {
        count.saturating_mul(self.size)
    }

    pub fn at(self, offset: u64) -> [Nested; 1] {
        [Nested { offset, ty: self.ty }]
    }
}

/// Where a vector's figures are, as offsets in it.
pub enum Bounds {
    /// C++ keeps the addresses at which the elements and the buffer end.
    Ends {
        elements: u64,
        buffer: u64,
    },
    Counts {
        length: u64,
        capacity: u64,
    },
}

pub struct Vector {
    pub element: Element,
    pub pointer: u64,
    pub bounds: Bounds,
    /// Bytes in the buffer before the first element.
    pub header: u64,
    pub is_text: bool,
}

impl Vector {
    pub fn new(element: Element, pointer: u64, bounds: Bounds) -> Self {
        Self { element, pointer, bounds, header: 0, is_text: false }
    }

    fn length_and_capacity(&self, memory: &Memory, at: u64) -> (u64, u64) {
        let start = memory.field(at, self.pointer);
        let up_to = |end| memory.field(at, end).wrapping_sub(start) / self.element.size;
        match self.bounds {
            Bounds::Ends { elements, buffer } => (up_to(elements), up_to(buffer)),
            Bounds::Counts { length, capacity } => {
                (memory.field(at, length), memory.field(at, capacity))
            }
        }
    }
}

impl Container for Vector {
    fn is_empty(&self, memory: &Memory, at: u64) -> bool {
        self.length_and_capacity(memory, at).0 == 0
    }

    fn visit(&self, memory: &Memory, at: u64, sink: &mut dyn Sink) {
        let (length, capacity) = self.length_and_capacity(memory, at);
        let (start, element) = (memory.field(at, self.pointer), self.element);
        let buffer = Buffer {
            start,
            bytes: element.bytes(capacity).saturating_add(self.header),
            needed: element.bytes(length).saturating_add(self.header),
            holds: &element.at(self.header),
            slots: capacity,
            text_bytes: self.is_text.then_some(length),
            is_view: false,
        };
        if buffer.bytes > 0 && length <= capacity && sink.buffer(&buffer) {
            sink.values(element.ty, start + self.header, length);
        }
    }
}

/// A C++ string that has left its inline storage. Counts are of characters.
pub struct LongString {
    pub start: u64,
    pub header: u64,
    pub length: u64,
    /// With the final null.
    pub allocated: u64,
    /// A string this short needs no buffer.
    pub inline_length: u64,
}

impl LongString {
    pub fn visit(&self, character: Element, sink: &mut dyn Sink) {
        let bytes = |count| character.bytes(count).saturating_add(self.header);
        if self.length < self.allocated {
            sink.buffer(&Buffer {
                start: self.start,
                bytes: bytes(self.allocated),
                needed: if self.length > self.inline_length { bytes(self.length + 1) } else { 0 },
                holds: &character.at(self.header),
                slots: self.allocated,
                text_bytes: Some(character.bytes(self.length)),
                is_view: false,
            });
        }
    }
}

/// A string's character. The debug info may only declare the string.
pub fn character(types: &TypeGraph, string: NodeId) -> Element {
    let stated = types.argument(string, 0).and_then(|ty| Element::of(types, ty));
    let size = match types[string].name.split(['<', ',']).nth(1) {
        Some("char16_t") => 2,
        Some("wchar_t" | "char32_t") => 4,
        _ => 1,
    };
    stated.unwrap_or(Element { ty: NodeId::VOID, size })
}

/// A deque's buffers, and the run of elements that goes through them.
pub struct Chunks {
    pub element: Element,
    pub per_chunk: u64,
    /// The addresses of the pointers to the buffers.
    pub pointers: std::ops::Range<u64>,
    /// The first element's position, counted from the start of the first buffer.
    pub first: u64,
    pub length: u64,
}

impl Chunks {
    pub fn visit(&self, memory: &Memory, sink: &mut dyn Sink) {
        let (element, end) = (self.element, self.first.saturating_add(self.length));
        for (pointer, number) in self.pointers.clone().step_by(8).zip(0..) {
            let (start, base) = (memory.field(pointer, 0), number * self.per_chunk);
            let position = |overall: u64| overall.saturating_sub(base).min(self.per_chunk);
            let used = position(self.first)..position(end);
            // A buffer's size is fixed, so smaller elements save only by needing fewer buffers.
            let slots = if self.length > self.per_chunk { used.end - used.start } else { 0 };
            let holds = element.at(0);
            if !sink.buffer(&Buffer::full(start, element.bytes(self.per_chunk), &holds, slots)) {
                return;
            }
            sink.values(element.ty, start + element.bytes(used.start), used.end - used.start);
        }
    }
}
