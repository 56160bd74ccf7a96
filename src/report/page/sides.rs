//! Two layouts side by side: the parts of each in order of offset, and which is which.

use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use serde::Serialize;

use crate::phrases::label;
use crate::report::picture::{Fill, fill};
use crate::report::text::fit;
use crate::schema::{Advice, HeapSaving, Part, PartKind, Placed, TypeEntry};

/// A longer name is cut.
const NAME_COLUMNS: usize = 56;

/// Offsets and lengths are in bits.
#[derive(Serialize)]
pub struct Side {
    title: String,
    size: u64,
    slots: Vec<Slot>,
}

#[derive(Default, Serialize)]
struct Slot {
    name: String,
    start: u64,
    size: Option<u64>,
    fill: Fill,
    /// The slot's position on the other side.
    #[serde(skip_serializing_if = "Option::is_none")]
    partner: Option<usize>,
    /// What happened to it.
    #[serde(skip_serializing_if = "Option::is_none")]
    mark: Option<&'static str>,
    /// The names that lead to it. A gap has those of the part before it.
    #[serde(skip)]
    path: Vec<String>,
    #[serde(skip)]
    is_gap: bool,
    #[serde(skip)]
    type_name: Option<String>,
}

impl Slot {
    /// None for a part whose offset is not known.
    fn new(part: &Part, owners: &[&Part]) -> Option<Self> {
        let named = owners.iter().filter(|owner| owner.kind != PartKind::Member).chain([&part]);
        let names: Vec<String> = named.map(|part| fit::name(&label(part), NAME_COLUMNS)).collect();
        Some(Self {
            name: names[names.len().saturating_sub(2)..].join(" › "),
            start: part.bit_offset?,
            size: part.bit_size.map(|size| part.taken_bits.unwrap_or(size)),
            fill: fill(part),
            path: owners.iter().chain([&part]).map(|part| part.name.clone()).collect(),
            type_name: part.type_name.clone(),
            ..Self::default()
        })
    }

    /// What follows a part of unknown size may belong to it.
    fn gap(start: u64, end: u64, before: Option<&Self>) -> Self {
        let is_unknown = before.is_some_and(|slot| slot.size.is_none());
        Self {
            name: if is_unknown { "unknown" } else { "padding" }.to_owned(),
            start,
            size: Some(end - start),
            fill: if is_unknown { Fill::Unknown } else { Fill::Padding },
            path: before.map(|slot| slot.path.clone()).unwrap_or_default(),
            is_gap: true,
            ..Self::default()
        }
    }

    /// Gaps are the same only if they are equally long.
    fn identity(&self) -> (&[String], Option<u64>) {
        (&self.path, if self.is_gap { self.size } else { None })
    }
}

impl Side {
    fn new(title: String, bytes: u64, mut parts: Vec<Slot>) -> Self {
        let (size, mut slots, mut reached) = (bytes.saturating_mul(8), Vec::new(), 0);
        parts.sort_by_key(|slot| slot.start);
        for slot in parts {
            if slot.start > reached {
                slots.push(Slot::gap(reached, slot.start, slots.last()));
            }
            reached = reached.max(slot.start.saturating_add(slot.size.unwrap_or(0)));
            slots.push(slot);
        }
        if reached < size {
            slots.push(Slot::gap(reached, size, slots.last()));
        }
        Self { title, size, slots }
    }

    /// Lists the members of bases and of anonymous members too. A type that this side lacks has no
    /// slots.
    pub fn of(title: String, entry: Option<&TypeEntry>) -> Self {
        let mut slots = Vec::new();
        add_leaves(entry.map_or(&[], |entry| &entry.parts), &mut Vec::new(), &mut slots);
        Self::new(title, entry.map_or(0, |entry| entry.size), slots)
    }

    /// Lets renamed members be joined. `renamed` holds each one's new name under its old one.
    pub fn known_as(mut self, renamed: &HashMap<&String, &String>) -> Self {
        for name in self.slots.iter_mut().filter_map(|slot| slot.path.last_mut()) {
            if let Some(&new) = renamed.get(name) {
                name.clone_from(new);
            }
        }
        self
    }
}

fn add_leaves<'a>(parts: &'a [Part], owners: &mut Vec<&'a Part>, slots: &mut Vec<Slot>) {
    for part in parts {
        if part.parts.is_some() && part.bit_size.is_some() {
            owners.push(part);
            add_leaves(part.children(), owners, slots);
            owners.pop();
        } else {
            slots.extend(Slot::new(part, owners));
        }
    }
}

/// The positions of the slots that both sides have, in the order of the first.
fn join(sides: &mut [Side; 2]) -> Vec<(usize, usize)> {
    let slots = sides[1].slots.iter().enumerate().rev();
    let mut waiting = slots.map(|(position, slot)| (slot.identity(), position)).into_group_map();
    let mut pairs = Vec::new();
    for (old, slot) in sides[0].slots.iter().enumerate() {
        pairs.extend(waiting.get_mut(&slot.identity()).and_then(Vec::pop).map(|new| (old, new)));
    }
    for &(old, new) in &pairs {
        (sides[0].slots[old].partner, sides[1].slots[new].partner) = (Some(new), Some(old));
    }
    pairs
}

/// A type as it is, and with its direct parts as `placed`. A base or an anonymous member moves whole.
fn now_and_then(entry: &TypeEntry, size: u64, placed: &[Placed]) -> [Side; 2] {
    let present = entry.parts.iter().filter_map(|part| Slot::new(part, &[]));
    let parts: HashMap<_, _> =
        entry.parts.iter().map(|part| ((part.kind, &part.name), part)).collect();
    let placed = placed.iter().filter_map(|placed| {
        let slot = Slot::new(parts.get(&(placed.kind, &placed.name))?, &[])?;
        Some(Slot { start: placed.bit_offset, size: Some(placed.bit_size), ..slot })
    });
    [
        Side::new("Now".to_owned(), entry.size, present.collect()),
        Side::new("Advised".to_owned(), size, placed.collect()),
    ]
}

/// A type as it is and after a saving that edits its members. None if that layout is not known.
pub fn saved(entry: &TypeEntry, saving: &HeapSaving) -> Option<[Side; 2]> {
    let size = saving.new_size.filter(|_| !saving.parts.is_empty())?;
    Some(compared(now_and_then(entry, size, &saving.parts)))
}

/// A type as it is and in its advised order.
pub fn advised(entry: &TypeEntry, advice: &Advice) -> [Side; 2] {
    let mut sides = now_and_then(entry, advice.size, &advice.parts);
    join(&mut sides);
    let members = advice.moves.iter().map(|step| &step.member);
    let moved: HashSet<&String> = members.chain(advice.base_order.iter().flatten()).collect();
    for slot in sides.iter_mut().flat_map(|side| &mut side.slots) {
        if !slot.is_gap && moved.contains(&slot.path[0]) {
            slot.mark = Some("moved");
        }
    }
    sides
}

/// Marks what was added, removed, resized, retyped, renamed or taken out of its order.
pub fn compared(mut sides: [Side; 2]) -> [Side; 2] {
    let mut pairs = join(&mut sides);
    pairs.retain(|&(old, _)| !sides[0].slots[old].is_gap);
    let in_order = longest_rising_run(&pairs);
    for (old, new) in pairs {
        let (before, after) = (&sides[0].slots[old], &sides[1].slots[new]);
        let mark = if before.size != after.size {
            Some("resized")
        } else if before.type_name != after.type_name {
            Some("retyped")
        } else if before.name != after.name {
            Some("renamed")
        } else {
            (!in_order.contains(&old) && before.start != after.start).then_some("moved")
        };
        (sides[0].slots[old].mark, sides[1].slots[new].mark) = (mark, mark);
    }
    for (side, mark) in sides.iter_mut().zip(["removed", "added"]) {
        let alone = side.slots.iter_mut().filter(|slot| slot.partner.is_none() && !slot.is_gap);
        alone.for_each(|slot| slot.mark = Some(mark));
    }
    sides
}

/// The old positions of the most pairs whose new positions rise too. The others have moved.
fn longest_rising_run(pairs: &[(usize, usize)]) -> HashSet<usize> {
    // For each length, the pair that ends the lowest run of that length.
    let (mut ends, mut previous) = (Vec::<usize>::new(), Vec::new());
    for (position, &(_, new)) in pairs.iter().enumerate() {
        let length = ends.partition_point(|&end| pairs[end].1 < new);
        previous.push(length.checked_sub(1).map(|shorter| ends[shorter]));
        match ends.get_mut(length) {
            Some(end) => *end = position,
            None => ends.push(position),
        }
    }
    let run = std::iter::successors(ends.last().copied(), |&position| previous[position]);
    run.map(|position| pairs[position].0).collect()
}
