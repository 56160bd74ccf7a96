//! The program as it would be with some declarations edited.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, PoisonError};

use super::verified::Verified;
use super::wide_record::WideRecord;
use crate::abi::{self, Layout, Layouts};
use crate::model::{Declaration, RecordId};

/// The new declaration of each edited record.
pub type Redeclared = BTreeMap<RecordId, Declaration>;

/// A scenario stores only what differs from the scenario beneath it, so trying an edit costs no
/// more after many other edits than it does after none.
pub struct Scenario<'a> {
    pub verified: &'a Verified,
    beneath: Option<&'a Scenario<'a>>,
    declarations: Redeclared,
    /// Each record that this scenario's own edits reach. An unedited record with hundreds of
    /// members may have only its sizes here, and no `fields`.
    pub layouts: BTreeMap<RecordId, Layout>,
}

impl Layouts for Scenario<'_> {
    fn layout(&self, id: RecordId) -> Option<&Layout> {
        self.layers().find_map(|layer| layer.layouts.get(&id)).or_else(|| self.verified.layout(id))
    }
}

impl<'a> Scenario<'a> {
    /// The program as it is.
    pub fn new(verified: &'a Verified) -> Self {
        Self { verified, beneath: None, declarations: Redeclared::new(), layouts: BTreeMap::new() }
    }

    /// A new scenario on top of this one, in which `apply` has been called.
    pub fn edited(&self, edits: Redeclared, matters: impl Fn(RecordId) -> bool) -> Scenario<'_> {
        let mut above = Scenario { beneath: Some(self), ..Scenario::new(self.verified) };
        above.apply(edits, matters);
        above
    }

    /// Lays the edited records out, and then each containing type for which `matters` is true.
    pub fn apply(&mut self, edits: Redeclared, matters: impl Fn(RecordId) -> bool) {
        let verified = self.verified;
        let mut waiting: BTreeSet<RecordId> = edits.keys().copied().collect();
        self.declarations.extend(edits);
        while let Some(id) = waiting.pop_first() {
            let before = verified.predictive_layout(id).and_then(|_| self.layout(id));
            let after = self.wide_outline(id).or_else(|| self.lay_out(self.declaration(id)));
            let Some((before, after)) = before.zip(after) else { continue };
            if !before.is_interchangeable_with(&after) {
                waiting.extend(verified.users.of(id).filter(|&user| matters(user)));
            }
            self.layouts.insert(id, after);
        }
    }

    fn layers(&self) -> impl Iterator<Item = &Scenario<'a>> {
        std::iter::successors(Some(self), |layer| layer.beneath)
    }

    /// The layout of an unedited record with very many members, from the few that changed.
    fn wide_outline(&self, id: RecordId) -> Option<Layout> {
        let (verified, declaration) = (self.verified, self.verified.declaration(id));
        if declaration.fields.len() < WideRecord::LEAST_MEMBERS
            || self.layers().any(|layer| layer.declarations.contains_key(&id))
        {
            return None;
        }
        let mut records = verified.wide_records.lock().unwrap_or_else(PoisonError::into_inner);
        let wide = records.entry(id).or_insert_with(|| wide_record(verified, id)).clone()?;
        drop(records);
        let changed = self.layers().flat_map(|layer| layer.layouts.keys().copied());
        wide.outline(declaration, verified.target, changed, self)
    }

    pub fn is_unedited(&self) -> bool {
        self.layers().all(|layer| layer.declarations.is_empty())
    }

    pub fn declaration(&self, id: RecordId) -> &Declaration {
        let edited = self.layers().find_map(|layer| layer.declarations.get(&id));
        edited.unwrap_or(self.verified.declaration(id))
    }

    pub fn lay_out(&self, declaration: &Declaration) -> Option<Layout> {
        abi::lay_out(declaration, self.verified.target, self).ok()
    }

    pub fn size(&self, id: RecordId) -> u64 {
        self.layout(id).map_or(self.verified.size(id), |layout| layout.size)
    }

    /// The size, changed or not, of each record that this scenario's own edits reach.
    pub fn sizes(&self) -> BTreeMap<RecordId, u64> {
        self.layouts.iter().map(|(&id, layout)| (id, layout.size)).collect()
    }
}

/// A record that is the type of a `[[no_unique_address]]` member is left to the engine.
fn wide_record(verified: &Verified, id: RecordId) -> Option<Arc<WideRecord>> {
    let (declaration, layout) = (verified.declaration(id), verified.predictive_layout(id)?);
    let wide = WideRecord::new(declaration, layout, verified.target, verified)?;
    let mut members = verified.users.of(id).flat_map(|user| &verified.declaration(user).fields);
    let overlaps =
        members.any(|field| field.no_unique_address && field.ty.single_record() == Some(id));
    (!overlaps).then(|| Arc::new(wide))
}

/// The classes whose tail a declaration's own parts may use: bases and overlapping members.
pub fn potentially_overlapping(declaration: &Declaration) -> impl Iterator<Item = RecordId> {
    let members = declaration.fields.iter().filter(|field| field.no_unique_address);
    let bases = declaration.bases.iter().filter_map(|base| base.class.record());
    bases.chain(members.filter_map(|field| field.ty.single_record()))
}
