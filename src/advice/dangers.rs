//! What the binary shows that speaks against changing a type's layout.

use super::advisor::Advisor;
use super::exposure::Exposure;
use super::kinship::{Kinship, SharedRun};
use super::order::ChosenOrder;
use super::order::Constraints;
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
        Kinship { verified: self.verified(), index: &self.kin }
    }

    pub(super) fn exposure(&self, id: RecordId) -> Option<Exposure> {
        self.exposures[id.index()]
    }

    /// Whatever the edit. A twin's shared run is all of it, and is not listed too.
    pub fn dangers(&self, id: RecordId) -> Vec<Danger> {
        let kinship = self.kinship();
        let twin = kinship.twin(id).map(|other| Danger::Twin { other });
        let kin = twin.or_else(|| kinship.shared_run(id).map(Danger::CommonHeader));
        kin.into_iter().chain(self.exposure(id).map(Danger::Public)).collect()
    }

    /// Those that the advised order runs into.
    pub fn dangers_of_advice(&self, id: RecordId) -> Vec<Danger> {
        let mut dangers = self.dangers(id);
        dangers.retain(|danger| match (danger, self.chosen(id)) {
            (Danger::CommonHeader(run), Some(chosen)) => {
                !(0..run.members).all(|member| chosen.constraints.fixed.contains(&member))
            }
            _ => true,
        });
        dangers
    }

    /// Those that an edit to its members runs into. Such an edit leaves a shared run alone.
    pub fn dangers_of_edits(&self, id: RecordId) -> Vec<Danger> {
        let mut dangers = self.dangers(id);
        dangers.retain(|danger| !matches!(danger, Danger::CommonHeader(_)));
        dangers
    }

    /// The one that stands for the type and all its twins.
    pub fn first_twin(&self, id: RecordId) -> Option<RecordId> {
        self.kinship().first_twin(id)
    }

    /// The best order that leaves the shared leading run of every instance as it is. None if they
    /// have no such run, or if that order saves nothing.
    pub(super) fn keeping_the_header(&self, id: RecordId) -> Option<ChosenOrder> {
        let (instances, kinship) = (self.instances(id), self.kinship());
        let runs = instances.iter().filter_map(|&instance| kinship.shared_run(instance));
        let header = 0..runs.map(|run| run.members).max()?;
        let constraints =
            Constraints { keeps_bases: true, ..Constraints::default() }.fixing(header);
        self.chooser(&self.present).choose(&instances, &constraints)
    }
}
