//! What a heap census adds: live bytes on the first screen, and the measured savings.

use std::collections::HashMap;

use itertools::Itertools;

use super::index::{Other, RankedEdit, Total, Treemap};
use super::line::{Line, Section, section};
use super::links::Links;
use crate::phrases::{counted, heap_saving, memory, resident, typed_share};
use crate::report::text::Tone;
use crate::schema::{Heap, HeapSaving, Live, MemoryKind};

pub struct Census<'a> {
    heap: &'a Heap,
    savings_by_type: HashMap<&'a str, Vec<&'a HeapSaving>>,
}

fn freed<'a>(savings: impl Iterator<Item = &'a HeapSaving>) -> u64 {
    savings.filter(|saving| !saving.alternative).map(HeapSaving::added_bytes).sum()
}

impl<'a> Census<'a> {
    pub fn new(heap: &'a Heap) -> Self {
        let named = heap.savings.iter().filter_map(|one| Some((one.type_name.as_deref()?, one)));
        Self { heap, savings_by_type: named.into_group_map() }
    }

    fn savings_of(&self, name: &str) -> impl Iterator<Item = &'a HeapSaving> {
        self.savings_by_type.get(name).into_iter().flatten().copied()
    }

    /// What a smaller type would free. Its buffers lie outside its tile.
    pub fn wasted(&self, name: &str, live: &Live) -> u64 {
        freed(self.savings_of(name).filter(|saving| saving.new_size.is_some())).min(live.bytes)
    }

    /// The saving that the first headline names.
    pub fn first_saving(&self, name: &str) -> Option<&'a HeapSaving> {
        self.savings_of(name).find(|saving| !saving.alternative)
    }

    pub fn headlines(&self, name: &str) -> impl Iterator<Item = Line> {
        self.savings_of(name).filter(|saving| !saving.alternative).map(saving_line)
    }

    pub fn savings_section(&self, name: &str) -> Option<Section> {
        section("On this heap", self.savings_of(name).map(saving_line))
    }

    pub fn totals(&self) -> Vec<Total> {
        let heap = self.heap;
        let total = |figure, caption: &str| Total { figure, caption: caption.to_owned() };
        vec![
            total(memory(heap.resident_bytes), resident(heap)),
            total(memory(heap.live_bytes), &format!("live, in {}", counted(heap.blocks, "block"))),
            total(typed_share(heap), "of that has a type"),
            total(memory(heap.safe_bytes), "safe to free"),
            total(memory(heap.possible_bytes), "could be freed"),
            total(memory(heap.resident(MemoryKind::Allocator)), "the allocator's own"),
            total(memory(heap.resident(MemoryKind::OtherAnonymous)), "not walked"),
        ]
    }

    /// `listed_bytes` is what the listed types' own tiles cover.
    pub fn treemap(&self, listed_bytes: u64) -> Treemap {
        let heap = self.heap;
        let rest = heap.typed_bytes.saturating_sub(listed_bytes);
        let in_buffers = freed(heap.savings.iter().filter(|saving| saving.new_size.is_none()));
        let untyped = heap.live_bytes.saturating_sub(heap.typed_bytes);
        Treemap {
            caption: "An area is the live bytes of a type's objects.",
            waste: "to free",
            by_folder: false,
            others: vec![
                Other { name: "buffers, other", bytes: rest, wasted: in_buffers.min(rest) },
                Other { name: "untyped", bytes: untyped, wasted: 0 },
            ],
        }
    }

    pub fn ranked_savings(&self, target: &str, links: &mut Links) -> Vec<RankedEdit> {
        let ranked = |saving: &HeapSaving| RankedEdit {
            link: saving.type_name.as_ref().map(|name| links.to(name, target)),
            subject: Some(saving.type_name.clone().unwrap_or("(a variable)".to_owned())),
            bytes: saving.added_bytes(),
            text: heap_saving(saving),
        };
        let savings = self.heap.savings.iter();
        savings.filter(|saving| !saving.alternative && saving.bytes > 0).map(ranked).collect()
    }
}

fn saving_line(saving: &HeapSaving) -> Line {
    let (tone, lead) = match (saving.alternative, saving.safe) {
        (true, _) => (Tone::Faint, "Or, for"),
        (false, true) => (Tone::Good, "To free"),
        (false, false) => (Tone::Faint, "If this run is typical, to free"),
    };
    Line::new(tone, format!("{lead} {}: {}.", memory(saving.added_bytes()), heap_saving(saving)))
}
