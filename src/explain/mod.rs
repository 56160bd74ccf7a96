//! Subobjects, holes and their reasons, vtables, and the count of every bit.

mod bit_counts;
mod origin;
pub mod parts;
mod reasons;
pub mod sharing;
pub mod subobjects;
mod vtable;

use rayon::prelude::*;

use crate::abi::Target;
use crate::model::{Language, Program, Record, RecordId};
use crate::schema::{Bits, Origin, SourceEntry, TypeEntry};
use crate::verify::{Outcome, Verified, verdict};
use bit_counts::Accounts;
use parts::PartTreeBuilder;
use subobjects::{Outline, Subobject};

/// The types of one target, each with its verdict and its bits accounted for.
pub struct Analysis {
    pub verified: Verified,
    pub accounts: Accounts,
    origins: Vec<Origin>,
    /// For a prediction: the target that the types were read for.
    predicted_from: Option<&'static Target>,
}

impl Analysis {
    pub fn new(program: Program, target: &'static Target, library_crates: &[String]) -> Self {
        let verified = Verified::new(program, target);
        let origins =
            verified.program.records.par_iter().map(|it| origin::origin(it, library_crates));
        let (accounts, origins) = rayon::join(|| Accounts::new(&verified), || origins.collect());
        Self { accounts, verified, origins, predicted_from: None }
    }

    /// The same types, with the layouts that they have on another target.
    pub fn predicted(&self, verified: Verified) -> Self {
        let (accounts, origins) = (Accounts::new(&verified), self.origins.clone());
        Self { verified, accounts, origins, predicted_from: Some(self.verified.target) }
    }

    pub fn record(&self, id: RecordId) -> &Record {
        &self.verified.program[id]
    }

    pub fn subobjects(&self, id: RecordId) -> Vec<Subobject> {
        subobjects::subobjects(&self.verified, &self.accounts.outlines, id)
    }

    pub fn bits(&self, id: RecordId) -> &Bits {
        &self.accounts.bits[id.index()]
    }

    pub fn outline(&self, id: RecordId) -> &Outline {
        &self.accounts.outlines[id.index()]
    }

    pub fn origin(&self, id: RecordId) -> Origin {
        self.origins[id.index()]
    }

    pub fn align(&self, id: RecordId) -> Option<u32> {
        self.verified
            .predictive_layout(id)
            .map(|layout| layout.align)
            .or(self.record(id).observed.align)
    }

    /// All that is known without asking "what if". `explains` adds the reasons and the holes.
    pub fn describe(&self, id: RecordId, explains: bool) -> TypeEntry {
        let (verified, record, level) =
            (&self.verified, self.record(id), PartTreeBuilder::new(self, id));
        let size = verified.size(id);
        let keeps_vtable =
            self.predicted_from.is_none_or(|from| from.family == verified.target.family);
        TypeEntry {
            name: record.name.clone(),
            aliases: record.aliases.clone(),
            kind: record.kind.keyword().to_owned(),
            target: verified.target.name.to_owned(),
            language: record.language().name().to_owned(),
            origin: self.origin(id),
            source: record.source.as_ref().map(|it| SourceEntry {
                file: it.file.to_string(),
                line: it.line,
                build_folder: it.build_folder.clone(),
            }),
            size,
            align: self.align(id),
            data_size: match verified.outcome(id) {
                _ if record.language() != Language::Cpp => Some(size),
                Outcome::Explained => {
                    verified.predictive_layout(id).map(|layout| layout.base_extent())
                }
                _ => None,
            },
            parts: level.parts(0, explains),
            holes: if explains { level.holes(0, size * 8, None) } else { Vec::new() },
            bits: *self.bits(id),
            vtable: if keeps_vtable { vtable::slots(verified, id) } else { Vec::new() },
            tail_reuse: level.tail_reuse(),
            verdict: verdict::verdict(verified, id),
            advice: None,
            fixes: Vec::new(),
            assumes: None,
            objects: 0,
            other_layouts: 0,
            inputs: Vec::new(),
            users: None,
            cache: None,
            notes: if explains { reasons::for_type(self, id) } else { Vec::new() },
        }
    }
}
