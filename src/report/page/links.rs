//! Numbers for types, so that a sheet can link to one that has not been written yet.

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use crate::schema::{Part, PartKind};

pub struct Links {
    /// The report has several targets, so a name alone does not tell which type is meant.
    names_targets: bool,
    numbers: HashMap<String, usize>,
    claimed: HashSet<usize>,
}

impl Links {
    pub fn new<'a>(mut targets: impl Iterator<Item = &'a String>) -> Self {
        let names_targets = !targets.all_equal();
        Self { names_targets, numbers: HashMap::default(), claimed: HashSet::default() }
    }

    pub fn names_targets(&self) -> bool {
        self.names_targets
    }

    fn key(&self, id: &str, target: &str) -> String {
        if self.names_targets { format!("{id} on {target}") } else { id.to_owned() }
    }

    fn number(&mut self, key: String) -> usize {
        let next = self.numbers.len();
        *self.numbers.entry(key).or_insert(next)
    }

    /// `id` is a type's id, or its name if it has none. A name that several share leads nowhere.
    pub fn to(&mut self, id: &str, target: &str) -> usize {
        self.number(self.key(id, target))
    }

    /// The record that a part is, holds or points to.
    pub fn of_part(&mut self, part: &Part, target: &str) -> Option<usize> {
        let name = match part.kind {
            PartKind::Base | PartKind::VirtualBase => &part.name,
            _ => part.holds.as_ref().or(part.points_to.as_ref())?,
        };
        Some(self.to(part.type_id.as_ref().unwrap_or(name), target))
    }

    /// The number of a type that gets a sheet, and the key that stands for it in an address.
    pub fn claim(&mut self, id: &str, target: &str) -> (usize, String) {
        let (mut key, mut copy) = (self.key(id, target), 1);
        loop {
            let number = self.number(key.clone());
            if self.claimed.insert(number) {
                return (number, key);
            }
            copy += 1;
            key = self.key(&format!("{id}#{copy}"), target);
        }
    }
}
