//! The engine against the binary.
//!
//! Records are judged in dependency order. Where the plain reading of a declaration does not give
//! the binary's layout, `search` looks for the cheapest set of hidden facts (`edit`) that does.
//! `hypotheses` proposes them from the first difference. A fact about a type that this one holds is
//! tried out (`trial`) on everything judged so far, which keeps each choice consistent.

mod difference;
mod hidden_fact;
mod hypotheses;
mod pod_ambiguity;
mod retarget;
mod search;
mod spans;
mod trial;
mod unnamed_bitfields;
mod users;
pub mod verdict;
mod what_if;

use std::sync::Arc;

pub use difference::{Difference, Subject};
pub use hidden_fact::{HiddenFact, edited};
pub use pod_ambiguity::{PodAmbiguity, potentially_overlapping};
pub use retarget::retargeted;
pub use trial::Trial;
pub use what_if::{Edits, WhatIf};

use crate::abi::{self, Layout, LayoutError, Layouts, Target};
use crate::model::{Declaration, Extent, Language, Naming, Program, Record, RecordId, RecordKind};
use crate::schema::Status;
use users::Users;

/// A declaration with the hidden facts that explain it.
#[derive(Clone, Debug)]
pub struct InferredDeclaration {
    /// Facts that a user of the type gave evidence for.
    pinned: Vec<HiddenFact>,
    /// Facts that the type's own layout calls for.
    own: Vec<HiddenFact>,
    pub declaration: Declaration,
}

impl InferredDeclaration {
    pub fn edits(&self) -> impl Iterator<Item = &HiddenFact> {
        self.own.iter().chain(&self.pinned)
    }

    /// The same facts, in a declaration for another target.
    pub fn moved(reading: Option<&Self>, declaration: Declaration) -> Self {
        let (pinned, own) =
            reading.map(|it| (it.pinned.clone(), it.own.clone())).unwrap_or_default();
        Self { pinned, own, declaration }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// The layout is the engine's, and equals the binary's.
    Explained,
    /// As above, but it holds a type that the rules do not explain.
    HoldsUnexplained,
    Incomplete,
    Mismatch,
    Unpredicted,
}

/// A program with each record's verdict, and the engine's layout where there is one.
pub struct Verified {
    pub program: Arc<Program>,
    pub target: &'static Target,
    pub users: Arc<Users>,
    pub outcomes: Vec<Outcome>,
    /// None where the declaration stands as it was read.
    pub readings: Vec<Option<Box<InferredDeclaration>>>,
    /// A stand-in where the rules do not explain the type; none where it is incomplete.
    pub layouts: Vec<Option<Layout>>,
}

impl Layouts for Verified {
    fn layout(&self, id: RecordId) -> Option<&Layout> {
        self.layouts.layout(id)
    }
}

impl Verified {
    pub fn new(program: Program, target: &'static Target) -> Self {
        let count = program.records.len();
        let mut verified = Self {
            users: Arc::new(Users::new(&program)),
            program: Arc::new(program),
            target,
            outcomes: Vec::with_capacity(count),
            readings: vec![None; count],
            layouts: Vec::with_capacity(count),
        };
        for id in verified.program.ids() {
            let (outcome, layout) = verified.judge(id);
            verified.outcomes.push(outcome);
            verified.layouts.push(layout);
        }
        verified
    }

    pub fn declaration(&self, id: RecordId) -> &Declaration {
        self.readings[id.index()]
            .as_ref()
            .map_or(&self.program[id].declaration, |it| &it.declaration)
    }

    pub fn outcome(&self, id: RecordId) -> Outcome {
        self.outcomes[id.index()]
    }

    /// The engine's layout, where it is the true one.
    pub fn explained(&self, id: RecordId) -> Option<&Layout> {
        self.layout(id)
            .filter(|_| matches!(self.outcome(id), Outcome::Explained | Outcome::HoldsUnexplained))
    }

    /// The engine's layout, where it has also earned the right to answer "what if".
    pub fn predictive_layout(&self, id: RecordId) -> Option<&Layout> {
        self.layout(id).filter(|_| self.outcome(id) == Outcome::Explained)
    }

    pub fn size(&self, id: RecordId) -> u64 {
        self.layout(id).map_or(self.program[id].observed.size, |layout| layout.size)
    }

    pub fn assumed(&self, id: RecordId) -> impl Iterator<Item = &HiddenFact> {
        let edits = self.readings[id.index()].iter().flat_map(|reading| reading.edits());
        edits.filter(move |edit| !edit.is_recorded(&self.program[id]))
    }

    /// The record, and the anonymous members inside it, which have no verdict of their own.
    pub fn with_inline_members(&self, id: RecordId) -> Vec<RecordId> {
        let mut found = vec![id];
        let mut next = 0;
        while let Some(&owner) = found.get(next) {
            let held = self.program[owner].declaration.dependencies();
            found.extend(held.filter(|&it| self.program[it].naming == Naming::Inline));
            next += 1;
        }
        found
    }

    pub fn status(&self, id: RecordId) -> Status {
        let own = |id| match self.outcome(id) {
            Outcome::Incomplete => Status::Incomplete,
            Outcome::Mismatch => Status::Mismatch,
            Outcome::Unpredicted => Status::Unpredicted,
            _ if self.assumed(id).next().is_some() => Status::Assumed,
            _ => Status::Match,
        };
        let mut held = self.program[id].declaration.dependencies();
        if self.program[id].language() == Language::Rust
            || !held.any(|it| self.program[it].naming == Naming::Inline)
        {
            return own(id);
        }
        self.with_inline_members(id).into_iter().map(own).max().unwrap_or(Status::Match)
    }

    /// Where the plain reading and the binary part hypotheses.
    pub fn differences(&self, id: RecordId) -> Vec<Difference> {
        let record = &self.program[id];
        let plain = abi::lay_out(&record.declaration, self.target, self);
        let plain = plain.unwrap_or_else(|_| Layout::opaque(u64::MAX / 8, 1));
        difference::differences(record, &record.declaration, &plain).collect()
    }

    fn judge(&mut self, id: RecordId) -> (Outcome, Option<Layout>) {
        let program = Arc::clone(&self.program);
        let record = &program[id];
        let stated = || record.observed.align.map(|it| Layout::opaque(record.observed.size, it));
        if !self.target.has_rules || record.language() == Language::Other {
            return (Outcome::Unpredicted, stated());
        }
        if record.language() == Language::Rust {
            return match self.rust_with_c_layout(record) {
                Some(layout) => {
                    let (own, declaration) = (vec![HiddenFact::ReprC], record.declaration.clone());
                    let reading = InferredDeclaration { pinned: Vec::new(), own, declaration };
                    self.readings[id.index()] = Some(Box::new(reading));
                    (Outcome::Explained, Some(layout))
                }
                None => (Outcome::Unpredicted, stated().or_else(|| self.rust_stand_in(record))),
            };
        }
        let plain = match abi::lay_out(&record.declaration, self.target, self) {
            Ok(layout) => layout,
            Err(LayoutError::Incomplete) => return (Outcome::Incomplete, None),
            Err(LayoutError::PastLimit) => {
                return (Outcome::Mismatch, Some(Layout::opaque(record.observed.size, 1)));
            }
        };
        let is_sound = |held| self.outcome(held) == Outcome::Explained;
        let is_sound = record.declaration.dependencies().all(is_sound);
        let explained = if is_sound { Outcome::Explained } else { Outcome::HoldsUnexplained };
        if difference::differences(record, &record.declaration, &plain).next().is_none() {
            return (explained, Some(plain));
        }
        let Some(changes) = search::explain(self, id, &plain).map(Trial::into_changes) else {
            // The compiler lays out a closure or a coroutine frame as it likes.
            let is_free = record.naming == Naming::Generated;
            let outcome = if is_free { Outcome::Unpredicted } else { Outcome::Mismatch };
            return (outcome, Some(stand_in(plain, record.observed.size)));
        };
        let mut own_layout = None;
        for (changed, reading, layout) in changes {
            self.readings[changed.index()] =
                Some(Box::new(reading)).filter(|it| it.edits().next().is_some());
            match self.layouts.get_mut(changed.index()) {
                Some(slot) => *slot = Some(layout),
                None => own_layout = Some(layout),
            }
        }
        (explained, own_layout)
    }

    /// rustc would have reordered a struct that could be smaller, so such a one is `repr(C)`.
    fn rust_with_c_layout(&self, record: &Record) -> Option<Layout> {
        if record.kind != RecordKind::Struct || record.naming != Naming::Named {
            return None;
        }
        let declaration = &record.declaration;
        let offsets = &record.observed.member_bits;
        if offsets.len() < 3 || !offsets.is_sorted() {
            return None;
        }
        let layout = abi::lay_out(declaration, self.target, self).ok()?;
        // A generic struct's last field may be unsized, and rustc leaves such a field last.
        let is_unsized = declaration.fields.last()?.ty.extent == Extent::Flexible;
        let movable = offsets.len() - usize::from(is_unsized || record.name.contains('<'));
        let mut sorted = declaration.clone();
        let align = |member: Option<usize>| member.map(|it| layout.fields[it].align);
        sorted.fields[..movable].sort_by_key(|field| std::cmp::Reverse(align(field.member())));
        let could_shrink = abi::lay_out(&sorted, self.target, self).ok()?.size < layout.size;
        let follows_c = difference::differences(record, declaration, &layout).next().is_none();
        (follows_c && could_shrink).then_some(layout)
    }

    /// A PDB states no alignment for Rust either, so it is taken from the fields.
    fn rust_stand_in(&self, record: &Record) -> Option<Layout> {
        let natural = abi::lay_out(&record.declaration, self.target, self).ok()?.align;
        Some(stand_in(Layout::opaque(0, natural), record.observed.size))
    }
}

/// Gives a layout the size that the binary states, so that the type's users can still be judged.
fn stand_in(mut layout: Layout, size: u64) -> Layout {
    let align = layout.align.min(1 << size.trailing_zeros().min(29));
    let fit = |extent: u64| if extent == layout.size { size } else { extent.min(size) };
    (layout.dsize, layout.nvsize) = (fit(layout.dsize), fit(layout.nvsize));
    (layout.size, layout.align, layout.nvalign) = (size, align, layout.nvalign.min(align));
    layout
}
