//! The names of a binary's enums and typedefs, most of which an audit does not read.

use foldhash::HashSet;
use serde::{Deserialize, Serialize};

/// A cached audit can answer `show` for any name that is not among these.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Declared {
    /// The lookup key of each enum, and of each typedef that does not just name a record.
    pub identifiers: HashSet<String>,
    /// Some could not be read.
    pub is_partial: bool,
}

impl Declared {
    pub fn add(&mut self, other: Self) {
        self.identifiers.extend(other.identifiers);
        self.is_partial |= other.is_partial;
    }

    pub fn has_none_of(&self, identifiers: &[String]) -> bool {
        !self.is_partial && !identifiers.iter().any(|one| self.identifiers.contains(one))
    }
}
