//! Lays some records out from edited declarations, and then all that holds them.

use std::collections::{BTreeMap, BTreeSet};

use super::verified::Verified;
use crate::abi::{self, Layout, Layouts};
use crate::model::{Declaration, RecordId};

/// The declaration that each edited record would have.
pub type Edits = BTreeMap<RecordId, Declaration>;

pub struct WhatIf<'a> {
    verified: &'a Verified,
    /// Each record that an edit reaches.
    pub layouts: BTreeMap<RecordId, Layout>,
}

impl Layouts for WhatIf<'_> {
    fn layout(&self, id: RecordId) -> Option<&Layout> {
        self.layouts.get(&id).or_else(|| self.verified.layout(id))
    }
}

impl<'a> WhatIf<'a> {
    /// Follows the edits to the users for which `matters` holds.
    pub fn new(verified: &'a Verified, edits: &Edits, matters: impl Fn(RecordId) -> bool) -> Self {
        let mut what_if = Self { verified, layouts: BTreeMap::new() };
        let mut waiting: BTreeSet<RecordId> = edits.keys().copied().collect();
        while let Some(id) = waiting.pop_first() {
            let declaration = edits.get(&id).unwrap_or(verified.declaration(id));
            let after = abi::lay_out(declaration, verified.target, &what_if).ok();
            let Some((before, after)) = verified.predictive_layout(id).zip(after) else { continue };
            if !before.is_interchangeable_with(&after) {
                waiting.extend(verified.users.of(id).filter(|&user| matters(user)));
            }
            what_if.layouts.insert(id, after);
        }
        what_if
    }

    pub fn size(&self, id: RecordId) -> u64 {
        self.layouts.get(&id).map_or(self.verified.size(id), |layout| layout.size)
    }

    /// Each record whose size changes, with its old and its new size.
    pub fn resized(&self) -> impl Iterator<Item = (RecordId, u64, u64)> {
        let sizes =
            self.layouts.iter().map(|(&id, layout)| (id, self.verified.size(id), layout.size));
        sizes.filter(|(_, old, new)| old != new)
    }
}
