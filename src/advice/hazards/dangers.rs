//! What the binary shows that speaks against changing a type's layout.

use super::exposure::Exposure;
use super::kinship::{Kinship, SharedRun};
use crate::advice::advisor::Advisor;
use crate::advice::order::{ChosenOrder, Constraints};
use crate::model::RecordId;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Danger {
    /// Another type starts with the same members. An order that leaves them in place is safe.
    CommonHeader(SharedRun),
    Twin {
        other: RecordId,
    },
    Public(Exposure),
}

impl Advisor<'_> {
    pub fn kinship(&self) -> Kinship<'_> {
        Kinship { verified: self.verified(), index: &self.overview.kin }
    }

    pub fn exposure(&self, id: RecordId) -> Option<Exposure> {
        self.overview.exposures[id.index()]
    }

    /// The dangers of any edit. A twin shares all its members, so no common header is listed too.
    pub fn dangers(&self, id: RecordId) -> Vec<Danger> {
        let kinship = self.kinship();
        let twin = kinship.twin(id).map(|other| Danger::Twin { other });
        let kin = twin.or_else(|| kinship.shared_run(id).map(Danger::CommonHeader));
        kin.into_iter().chain(self.exposure(id).map(Danger::Public)).collect()
    }

    /// The dangers that the advised order runs into.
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

    /// The dangers of an edit to members, which always leaves a common header alone.
    pub fn dangers_of_edits(&self, id: RecordId) -> Vec<Danger> {
        let mut dangers = self.dangers(id);
        dangers.retain(|danger| !matches!(danger, Danger::CommonHeader(_)));
        dangers
    }

    /// The twin that stands for the type and all its twins.
    pub fn first_twin(&self, id: RecordId) -> Option<RecordId> {
        self.kinship().first_twin(id)
    }

    /// The best order that leaves the shared leading run of every instance as it is. None if they
    /// have no such run, or if that order saves nothing.
    pub fn keeping_the_header(&self, id: RecordId) -> Option<ChosenOrder> {
        let (instances, kinship) = (self.instances(id), self.kinship());
        let runs = instances.iter().filter_map(|&instance| kinship.shared_run(instance));
        let header = 0..runs.map(|run| run.members).max()?;
        let constraints =
            Constraints { keeps_bases: true, ..Constraints::default() }.fixing(header);
        self.chooser(&self.present).choose(&instances, &constraints)
    }
}
