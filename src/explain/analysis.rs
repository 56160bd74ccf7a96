//! The types of one target, each with its verdict and its bits accounted for.

use serde::{Deserialize, Serialize};

use super::bit_counts::BitCounts;
use super::origin::Ownership;
use super::subobjects::{Outline, Subobject, subobjects};
use crate::abi::Target;
use crate::model::{Language, Program, Provenance, Record, RecordId};
use crate::schema::{Bits, Origin};
use crate::verify::{Outcome, Verified};

#[derive(Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'static"))]
pub struct Analysis {
    pub verified: Verified,
    counts: BitCounts,
    origins: Vec<Origin>,
    pub ownership: Ownership,
    /// For a prediction: the target that the types were read for.
    pub predicted_from: Option<&'static Target>,
}

impl Analysis {
    pub fn new(program: Program, target: &'static Target, provenance: &Provenance) -> Self {
        let ownership = Ownership::new(&program, provenance);
        let verified = Verified::new(program, target);
        let (counts, origins) = rayon::join(
            || BitCounts::new(&verified),
            || ownership.origins(&verified.program, provenance),
        );
        Self { counts, verified, origins, ownership, predicted_from: None }
    }

    /// The same types, with the layouts that they have on another target.
    pub fn predicted(&self, verified: Verified) -> Self {
        let (counts, origins) = (BitCounts::new(&verified), self.origins.clone());
        let (ownership, predicted_from) = (self.ownership.clone(), Some(self.verified.target));
        Self { verified, counts, origins, ownership, predicted_from }
    }

    pub fn record(&self, id: RecordId) -> &Record {
        &self.verified.program[id]
    }

    /// The direct subobjects, in order of offset.
    pub fn subobjects(&self, id: RecordId) -> Vec<Subobject> {
        subobjects(&self.verified, self.outlines(), id)
    }

    pub fn bits(&self, id: RecordId) -> &Bits {
        &self.counts.bits[id.index()]
    }

    pub fn outlines(&self) -> &[Outline] {
        &self.counts.outlines
    }

    pub fn origin(&self, id: RecordId) -> Origin {
        self.origins[id.index()]
    }

    pub fn align(&self, id: RecordId) -> Option<u32> {
        let by_the_rules = self.verified.predictive_layout(id).map(|layout| layout.align);
        let is_certain = self.verified.outcome(id) == Outcome::Explained;
        by_the_rules.filter(|_| is_certain).or(self.record(id).observed.align)
    }

    /// The byte at which a derived class may start, where the rules tell.
    pub fn data_size(&self, id: RecordId) -> Option<u64> {
        if self.record(id).language() != Language::Cpp {
            return Some(self.verified.size(id));
        }
        if self.verified.outcome(id) != Outcome::Explained {
            return None;
        }
        Some(self.verified.predictive_layout(id)?.base_extent())
    }
}
