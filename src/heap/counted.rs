//! A census, arranged by the program's records and their members.

use std::collections::BTreeMap;

use super::census::{Observed, Population};
use super::site::Site;
use super::survey::Survey;
use crate::model::{Program, RecordId};

#[derive(Default)]
pub struct Counted {
    pub populations: BTreeMap<RecordId, Population>,
    /// By the member's position in its record.
    pub members: BTreeMap<RecordId, BTreeMap<usize, Observed>>,
}

impl Counted {
    pub fn new(survey: &Survey, program: &Program) -> Self {
        let (types, census) = (&survey.runtime.types, &survey.census);
        let mut counted = Self::default();
        for (&ty, population) in &census.populations {
            counted.populations.extend(types.record_id(ty).map(|id| (id, population.clone())));
        }
        for (&site, observed) in &census.members {
            if let Site::Member(ty, slot) = site
                && let Some(id) = types.record_id(ty)
            {
                let member = slot as usize + program[id].members.len() - types.slots(ty).len();
                counted.members.entry(id).or_default().insert(member, observed.clone());
            }
        }
        counted
    }

    /// The samples of all of a record's members. For an enum, that is the number of its values.
    pub fn samples_of_all(&self, id: RecordId) -> u64 {
        self.members.get(&id).into_iter().flatten().map(|(_, seen)| seen.samples).sum()
    }
}
