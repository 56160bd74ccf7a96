//! The names that advice about one type is given in.

use crate::abi::Target;
use crate::advice::{self, Advisor};
use crate::model::{Record, RecordId};
use crate::schema::{Assumption, Move, Resized};
use crate::verify::PodAmbiguity;

pub struct Namer<'a> {
    pub advisor: &'a Advisor<'a>,
    pub id: RecordId,
    /// For each member.
    pub labels: Vec<String>,
}

impl<'a> Namer<'a> {
    pub fn new(advisor: &'a Advisor<'a>, id: RecordId) -> Self {
        Self { advisor, id, labels: advisor.analysis.record(id).member_labels() }
    }

    pub fn record(&self) -> &'a Record {
        self.advisor.analysis.record(self.id)
    }

    pub fn name(&self, id: RecordId) -> &'a str {
        &self.advisor.analysis.record(id).name
    }

    pub fn members(&self, members: &[usize]) -> Vec<String> {
        members.iter().map(|&member| self.labels[member].clone()).collect()
    }

    pub fn step(&self, &advice::Move { member, side, anchor }: &advice::Move) -> Move {
        Move { member: self.labels[member].clone(), side, anchor: self.labels[anchor].clone() }
    }

    pub fn holders(&self, holders: &[advice::Resized]) -> Vec<Resized> {
        holders.iter().map(|holder| resized(self.name(holder.of), holder)).collect()
    }

    pub fn assumptions(&self, ambiguities: &[PodAmbiguity]) -> Vec<Assumption> {
        ambiguities.iter().map(|pod| pod.assumption(self.advisor.verified())).collect()
    }
}

pub fn targets(targets: &[advice::Resized<&Target>]) -> Vec<Resized> {
    targets.iter().map(|target| resized(target.of.name, target)).collect()
}

fn resized<T>(name: &str, sizes: &advice::Resized<T>) -> Resized {
    Resized { name: name.to_owned(), old_size: sizes.old_size, new_size: sizes.new_size }
}
