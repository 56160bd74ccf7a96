//! The program as it would be with some declarations edited.

use std::collections::BTreeMap;

use super::permutation::Order;
use crate::abi::{self, Layout, Layouts};
use crate::model::{Declaration, RecordId};
use crate::verify::{Edits, Verified, WhatIf};

#[derive(Clone)]
pub struct Scenario<'a> {
    pub verified: &'a Verified,
    edits: Edits,
    /// Each record that an edit reaches.
    layouts: BTreeMap<RecordId, Layout>,
}

impl Layouts for Scenario<'_> {
    fn layout(&self, id: RecordId) -> Option<&Layout> {
        self.layouts.get(&id).or_else(|| self.verified.layout(id))
    }
}

impl<'a> Scenario<'a> {
    /// The program as it is.
    pub fn new(verified: &'a Verified) -> Self {
        Self { verified, edits: Edits::new(), layouts: BTreeMap::new() }
    }

    /// With `edits` made too, and followed to the holders for which `matters` holds.
    pub fn edited(&self, edits: Edits, matters: impl Fn(RecordId) -> bool) -> Self {
        let mut all = self.edits.clone();
        all.extend(edits);
        let layouts = WhatIf::new(self.verified, &all, matters).layouts;
        Self { verified: self.verified, edits: all, layouts }
    }

    pub fn is_unedited(&self) -> bool {
        self.edits.is_empty()
    }

    pub fn declaration(&self, id: RecordId) -> &Declaration {
        self.edits.get(&id).unwrap_or(self.verified.declaration(id))
    }

    /// The edits that put the members of each of `records` in `order`.
    pub fn reordered(&self, records: impl IntoIterator<Item = RecordId>, order: &Order) -> Edits {
        records.into_iter().map(|id| (id, order.apply(self.declaration(id)))).collect()
    }

    pub fn lay_out(&self, declaration: &Declaration) -> Option<Layout> {
        abi::lay_out(declaration, self.verified.target, self).ok()
    }

    pub fn size(&self, id: RecordId) -> u64 {
        self.layouts.get(&id).map_or(self.verified.size(id), |layout| layout.size)
    }

    /// The size, changed or not, of each record that the edits reach.
    pub fn sizes(&self) -> BTreeMap<RecordId, u64> {
        self.layouts.iter().map(|(&id, layout)| (id, layout.size)).collect()
    }
}
