//! What can be said about the types that were read.
//!
//! `verify` holds the engine against the binary, `waste` accounts for every bit, `advice` and
//! `predict` ask the engine "what if", and `findings` selects, ranks and describes the types.

mod advice;
mod counts;
pub mod document;
pub mod entry;
mod findings;
mod lookup;
mod origin;
mod parts;
mod pieces;
mod pod_doubts;
mod predict;
mod query;
mod reasons;
mod reorder;
mod scan;
mod sharing;
mod users;
mod verdict;
mod verify;
mod vtable;
mod waste;
mod what_if;

use rayon::prelude::*;

pub use counts::Counts;
pub use findings::{Findings, Listed, Tier};
pub use lookup::{Names, UnknownType, path_matcher};
pub use predict::{Comparison, Predictions};
pub use query::{Purpose, Query};
pub use scan::{Scan, TypeRef};

use crate::abi::Target;
use crate::model::{Language, Program, Record, RecordId};
use entry::{Bits, Origin, SourceEntry, TypeEntry};
use parts::Level;
use pieces::{Outline, Piece};
use verify::{Outcome, Verified};
use waste::Accounts;

/// The types of one target, each with its verdict and its bits accounted for.
pub struct Analysis {
    verified: Verified,
    accounts: Accounts,
    origins: Vec<Origin>,
    /// For a prediction: the target that the types were read for.
    predicted_from: Option<&'static Target>,
}

impl Analysis {
    fn new(program: Program, target: &'static Target, library_crates: &[String]) -> Self {
        let verified = Verified::new(program, target);
        let origins =
            verified.program.records.par_iter().map(|it| origin::origin(it, library_crates));
        let (accounts, origins) = rayon::join(|| Accounts::new(&verified), || origins.collect());
        Self { accounts, verified, origins, predicted_from: None }
    }

    fn record(&self, id: RecordId) -> &Record {
        &self.verified.program[id]
    }

    fn pieces(&self, id: RecordId) -> Vec<Piece> {
        pieces::pieces(&self.verified, &self.accounts.outlines, id)
    }

    fn bits(&self, id: RecordId) -> &Bits {
        &self.accounts.bits[id.index()]
    }

    fn outline(&self, id: RecordId) -> &Outline {
        &self.accounts.outlines[id.index()]
    }

    fn origin(&self, id: RecordId) -> Origin {
        self.origins[id.index()]
    }

    fn align(&self, id: RecordId) -> Option<u32> {
        self.verified.sound(id).map(|layout| layout.align).or(self.record(id).observed.align)
    }

    /// All that is known without asking "what if". `explains` adds the reasons and the holes.
    fn describe(&self, id: RecordId, explains: bool) -> TypeEntry {
        let (verified, record, level) = (&self.verified, self.record(id), Level::new(self, id));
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
                Outcome::Explained => verified.sound(id).map(|layout| layout.base_extent()),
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
