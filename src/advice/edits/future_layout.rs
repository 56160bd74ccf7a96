//! How rustc lays out a future, recovered from one that it has laid out.
//!
//! A common prefix holds the arguments, the tag, and each local that cannot share its room. The
//! locals of one `.await` alone follow it, and overlap those of the other states.

use crate::abi::{self, Footprint, round_up};
use crate::model::{ClosureKind, RecordId};
use crate::verify::Verified;

/// rustc's name for the future that a state waits for.
const AWAITED: &str = "__awaitee";

/// A future's first states are those before its start, after its end and after a panic.
pub const FIRST_AWAIT: usize = 3;

/// A value that a state keeps. All figures are bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot {
    /// The state's position among the future's members, and the value's among the state's.
    pub state: usize,
    pub member: usize,
    pub offset: u64,
    pub size: u64,
    align: u64,
    pub is_awaited: bool,
    /// The type, if it is one record.
    pub record: Option<RecordId>,
}

impl Slot {
    fn end(&self) -> u64 {
        self.offset + self.size
    }

    /// The first state is that of a future that has not run, and holds only what it was given.
    pub fn is_argument(&self) -> bool {
        self.state == 0
    }
}

pub struct FutureLayout {
    /// An argument stands once, in the first state.
    pub slots: Vec<Slot>,
    tag: Slot,
    size: u64,
}

impl FutureLayout {
    pub fn read(verified: &Verified, id: RecordId) -> Option<Self> {
        let future = &verified.program[id];
        if future.closure != Some(ClosureKind::Future) {
            return None;
        }
        let mut slots: Vec<Slot> = Vec::new();
        for (state, field) in future.declaration.fields.iter().enumerate() {
            let record = &verified.program[field.ty.single_record()?];
            let footprints =
                abi::footprints(&record.declaration, verified.target, verified).ok()?;
            for (member, footprint) in footprints.into_iter().enumerate() {
                let Footprint::Whole { size, align } = footprint else { return None };
                let (offset, size) = (record.observed.member_bits[member] / 8, size / 8);
                let mut arguments = slots.iter().take_while(|slot| slot.is_argument());
                if state == 0 || !arguments.any(|slot| (slot.offset, slot.size) == (offset, size)) {
                    slots.push(Slot {
                        state,
                        member,
                        offset,
                        size,
                        align: align / 8,
                        is_awaited: record.members[member].name == AWAITED,
                        record: record.declaration.fields[member].ty.single_record(),
                    });
                }
            }
        }
        let (offset, size) = future.variants.as_ref()?.tag?;
        let tag = Slot {
            state: 0,
            member: 0,
            offset,
            size,
            align: size.next_power_of_two(),
            is_awaited: false,
            record: None,
        };
        Some(Self { slots, tag, size: verified.size(id) })
    }

    /// The size with a pointer of `word` bytes in place of the future that each of `states` awaits.
    /// None if these rules do not give the present layout.
    pub fn size_with_boxed(&self, states: &[usize], word: u64) -> Option<u64> {
        let prefix_end = self.prefix_end()?;
        let boxed = |slot: Slot| {
            let is_boxed = slot.is_awaited && states.contains(&slot.state);
            if is_boxed { Slot { size: word, align: word, ..slot } } else { slot }
        };
        let (prefix, own) = self.split(prefix_end);
        let [prefix, own] =
            [prefix, own].map(|slots| slots.into_iter().map(boxed).collect::<Vec<_>>());
        Some(size_of(&prefix, &own))
    }

    /// The debug info does not mark where the prefix ends, so each place is tried in turn.
    fn prefix_end(&self) -> Option<u64> {
        let arguments = self.slots.iter().filter(|slot| slot.is_argument());
        let least = arguments.map(Slot::end).fold(self.tag.end(), u64::max);
        let mut ends: Vec<u64> =
            self.slots.iter().map(Slot::end).filter(|&end| end > least).collect();
        ends.push(least);
        ends.sort_unstable();
        ends.dedup();
        ends.into_iter().find(|&end| {
            let (prefix, own) = self.split(end);
            // With the locals of one state alone there is nothing to overlap, and no need to split.
            let is_split = own.iter().all(|slot| slot.size == 0)
                || own.iter().any(|slot| slot.state != own[0].state);
            is_split && follow_the_rules(&prefix, &own) && size_of(&prefix, &own) == self.size
        })
    }

    /// The distinct slots before `end`, the tag included, and the others. Both are sorted.
    fn split(&self, end: u64) -> (Vec<Slot>, Vec<Slot>) {
        let slots = self.slots.iter().copied().chain([self.tag]);
        let (mut prefix, mut own): (Vec<Slot>, Vec<Slot>) =
            slots.partition(|slot| slot.offset < end || slot.is_argument());
        prefix.sort_by_key(|slot| (slot.offset, slot.size));
        prefix.dedup_by_key(|slot| (slot.offset, slot.size, slot.align));
        own.sort_by_key(|slot| (slot.state, slot.offset, slot.size));
        (prefix, own)
    }
}

fn align_of(slots: &[Slot]) -> u64 {
    slots.iter().map(|slot| slot.align).fold(1, u64::max)
}

fn bytes_in(slots: &[Slot]) -> u64 {
    slots.iter().map(|slot| slot.size).sum()
}

fn states(own: &[Slot]) -> impl Iterator<Item = &[Slot]> {
    own.chunk_by(|one, next| one.state == next.state)
}

/// rustc sorts both the prefix and each state by alignment, which wastes only what rounding does.
fn size_of(prefix: &[Slot], own: &[Slot]) -> u64 {
    let start = round_up(bytes_in(prefix), align_of(prefix));
    let end = start + states(own).map(bytes_in).max().unwrap_or(0);
    round_up(end, align_of(prefix).max(align_of(own)))
}

/// Whether nothing in the prefix overlaps, and each state's own slots follow it closely.
fn follow_the_rules(prefix: &[Slot], own: &[Slot]) -> bool {
    let start = round_up(bytes_in(prefix), align_of(prefix));
    let next = |end: u64, slot: &Slot| (slot.offset >= end).then(|| slot.end());
    let is_apart = prefix.iter().filter(|slot| slot.size > 0).try_fold(0, next).is_some();
    let follows =
        |end: u64, slot: &Slot| (slot.offset == round_up(end, slot.align)).then(|| slot.end());
    let is_close = |slots: &[Slot]| {
        slots.iter().filter(|slot| slot.size > 0).try_fold(start, follows).is_some()
    };
    is_apart && states(own).all(is_close)
}
