//! What the binary shows that speaks against changing a type's layout.

use super::advisor::Advisor;
use super::exposure::{Exposure, exposures};
use super::kinship::{KinIndex, Kinship, SharedRun};
use crate::model::RecordId;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Danger {
    /// An order is safe from it if it leaves those members where they are.
    CommonHeader(SharedRun),
    Twin {
        other: RecordId,
    },
    Public(Exposure),
}

impl Advisor<'_> {
    pub(super) fn kinship(&self) -> Kinship<'_> {
        let verified = self.verified();
        Kinship { verified, index: self.kin.get_or_init(|| KinIndex::new(verified, &self.groups)) }
    }

    pub(super) fn exposure(&self, id: RecordId) -> Option<Exposure> {
        self.exposures.get_or_init(|| exposures(self.analysis))[id.index()]
    }

    /// Whatever the edit. A twin's shared run is all of it, and is not listed too.
    pub fn dangers(&self, id: RecordId) -> Vec<Danger> {
        let kinship = self.kinship();
        let twin = kinship.twin(id).map(|other| Danger::Twin { other });
        let kin = twin.or_else(|| kinship.shared_run(id).map(Danger::CommonHeader));
        kin.into_iter().chain(self.exposure(id).map(Danger::Public)).collect()
    }
}
