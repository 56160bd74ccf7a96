//! A program with each record's verdict, and the engine's layout where there is one.

use std::sync::{Arc, Mutex};

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::hidden_fact::HiddenFact;
use super::inferred::InferredDeclaration;
use super::users::Users;
use super::vtables::VtableCheck;
use super::wide_record::WideRecord;
use crate::abi::{Layout, Layouts, Target};
use crate::model::{Declaration, Element, Language, Naming, Program, RecordId, Stored};
use crate::schema::Status;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Outcome {
    /// The engine's layout equals the binary's.
    Explained,
    /// The engine's layout equals the binary's, but it holds a type that the rules do not explain.
    HoldsUnexplained,
    Incomplete,
    Mismatch,
    /// The search for hidden facts ran out of work.
    Undecided,
    Unpredicted,
}

/// Each `Vec` has one item for each record.
#[derive(Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'static"))]
pub struct Verified {
    pub program: Arc<Program>,
    pub target: &'static Target,
    pub users: Arc<Users>,
    pub outcomes: Vec<Outcome>,
    /// None where the declaration stands as it was read.
    pub(super) inferred: Stored<Option<Box<InferredDeclaration>>>,
    /// A stand-in where the rules do not explain the type. An incomplete type may have none.
    pub layouts: Stored<Option<Layout>>,
    /// Empty unless the binary's tables were read. None for a record that has no table.
    pub(super) vtable_checks: Vec<Option<VtableCheck>>,
    /// Each is made when the first "what if" reaches its record.
    #[serde(skip)]
    pub(super) wide_records: Mutex<HashMap<RecordId, Option<Arc<WideRecord>>>>,
}

impl Layouts for Verified {
    fn layout(&self, id: RecordId) -> Option<&Layout> {
        (id.index() < self.layouts.len()).then(|| self.layouts[id.index()].as_ref())?
    }
}

impl Verified {
    pub(super) fn inferred(&self, id: RecordId) -> Option<&InferredDeclaration> {
        self.inferred[id.index()].as_deref()
    }

    /// The declaration with its hidden facts.
    pub fn declaration(&self, id: RecordId) -> &Declaration {
        self.inferred(id).map_or(&self.program[id].declaration, |inferred| &inferred.declaration)
    }

    pub fn outcome(&self, id: RecordId) -> Outcome {
        self.outcomes[id.index()]
    }

    /// The engine's layout, where it is the true one.
    pub fn explained(&self, id: RecordId) -> Option<&Layout> {
        match self.outcome(id) {
            Outcome::Explained | Outcome::HoldsUnexplained => self.layout(id),
            _ => None,
        }
    }

    /// The engine's layout, if the engine also reproduces every type inside the record. Only then
    /// may the engine predict the effect of an edit. An incomplete record has one if stand-ins
    /// reproduce it, and it holds only while those stay in place.
    pub fn predictive_layout(&self, id: RecordId) -> Option<&Layout> {
        match self.outcome(id) {
            Outcome::Explained | Outcome::Incomplete => self.layout(id),
            _ => None,
        }
    }

    /// The members whose type is undefined, or holds an undefined one.
    pub fn opaque_members(&self, id: RecordId) -> impl Iterator<Item = usize> {
        let fields = &self.program[id].declaration.fields;
        let count = if self.outcome(id) == Outcome::Incomplete { fields.len() } else { 0 };
        (0..count).filter(move |&member| match fields[member].ty.element {
            Element::Record(held) => self.outcome(held) == Outcome::Incomplete,
            other => other == Element::Unknown,
        })
    }

    pub fn size(&self, id: RecordId) -> u64 {
        self.layout(id).map_or_else(|| self.program[id].observed.size, |layout| layout.size)
    }

    /// The record's hidden facts, without those that the debug info states after all.
    pub fn assumed(&self, id: RecordId) -> impl Iterator<Item = &HiddenFact> {
        let facts = self.inferred(id).into_iter().flat_map(InferredDeclaration::facts);
        facts.filter(move |fact| !fact.is_recorded(&self.program[id]))
    }

    fn inline_members(&self, id: RecordId) -> impl Iterator<Item = RecordId> {
        let held = self.program[id].declaration.dependencies();
        held.filter(|&member| self.program[member].naming == Naming::Inline)
    }

    /// The record, and the anonymous members inside it, which have no verdict of their own.
    pub fn with_inline_members(&self, id: RecordId) -> Vec<RecordId> {
        let mut found = vec![id];
        let mut next = 0;
        while let Some(&owner) = found.get(next) {
            found.extend(self.inline_members(owner));
            next += 1;
        }
        found
    }

    pub fn vtable_check(&self, id: RecordId) -> Option<&VtableCheck> {
        self.vtable_checks.get(id.index())?.as_ref()
    }

    /// The worst verdict among the record and its anonymous members.
    pub fn status(&self, id: RecordId) -> Status {
        let own_status = |id| match self.outcome(id) {
            Outcome::Incomplete => Status::Incomplete,
            Outcome::Mismatch => Status::Mismatch,
            Outcome::Undecided => Status::Undecided,
            _ if self.vtable_check(id).is_some_and(|check| check.difference.is_some()) => {
                Status::Mismatch
            }
            Outcome::Unpredicted => Status::Unpredicted,
            _ if self.assumed(id).next().is_some() => Status::Assumed,
            _ => Status::Match,
        };
        let is_rust = self.program[id].language() == Language::Rust;
        if is_rust || self.inline_members(id).next().is_none() {
            return own_status(id);
        }
        self.with_inline_members(id).into_iter().map(own_status).max().unwrap_or(Status::Match)
    }
}

/// Gives a layout the size that the binary states, so that the type's users can still be judged.
pub(super) fn stand_in(mut layout: Layout, size: u64) -> Layout {
    let align = layout.align.min(1 << size.trailing_zeros().min(29));
    let fit = |extent: u64| if extent == layout.size { size } else { extent.min(size) };
    (layout.dsize, layout.nvsize) = (fit(layout.dsize), fit(layout.nvsize));
    (layout.size, layout.align, layout.nvalign) = (size, align, layout.nvalign.min(align));
    layout
}
