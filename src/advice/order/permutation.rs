//! An order of a record's members and bases.

use crate::model::{Declaration, RecordId};
use crate::verify::{Redeclared, Scenario};

/// Positions of the members, and of the bases if those move.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Order {
    pub members: Vec<usize>,
    pub bases: Option<Vec<usize>>,
}

impl Order {
    pub fn of_members(members: Vec<usize>) -> Self {
        Self { members, bases: None }
    }

    /// The order in which `count` members are declared.
    pub fn source(count: usize) -> Self {
        Self::of_members((0..count).collect())
    }

    pub fn apply(&self, declaration: &Declaration) -> Declaration {
        let mut moved = declaration.clone();
        moved.fields = self.members.iter().map(|&member| declaration.fields[member]).collect();
        if let Some(bases) = &self.bases {
            moved.bases = bases.iter().map(|&base| declaration.bases[base]).collect();
        }
        moved
    }

    /// The declarations that `records` have in `scenario`, each put in this order.
    pub fn apply_to_all(
        &self,
        scenario: &Scenario,
        records: impl IntoIterator<Item = RecordId>,
    ) -> Redeclared {
        records.into_iter().map(|id| (id, self.apply(scenario.declaration(id)))).collect()
    }
}
