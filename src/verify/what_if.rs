//! Lays some records out from edited declarations, and then all that holds them.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;

use super::verified::Verified;
use super::wide_holder::WideHolder;
use crate::abi::{self, Layout, Layouts};
use crate::model::{Declaration, RecordId};

/// The declaration that each edited record would have.
pub type Edits = BTreeMap<RecordId, Declaration>;

pub struct WhatIf<'a> {
    verified: &'a Verified,
    /// Each record that an edit reaches. An unedited one with hundreds of members may have only
    /// its sizes here, and no `fields`.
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
            let outline = if edits.contains_key(&id) { None } else { what_if.wide_outline(id) };
            let after =
                outline.or_else(|| abi::lay_out(declaration, verified.target, &what_if).ok());
            let Some((before, after)) = verified.predictive_layout(id).zip(after) else { continue };
            if !before.is_interchangeable_with(&after) {
                waiting.extend(verified.users.of(id).filter(|&user| matters(user)));
            }
            what_if.layouts.insert(id, after);
        }
        what_if
    }

    /// The layout of a wide record, from the few members that changed.
    fn wide_outline(&self, id: RecordId) -> Option<Layout> {
        let verified = self.verified;
        if verified.declaration(id).fields.len() < WideHolder::LEAST_MEMBERS {
            return None;
        }
        let holders = verified.wide_holders.get_or_init(|| wide_holders(verified));
        let changed = self.layouts.keys().copied();
        holders.get(&id)?.outline(verified.declaration(id), verified.target, changed, self)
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

/// One that is some `[[no_unique_address]]` member's type is left to the engine.
fn wide_holders(verified: &Verified) -> HashMap<RecordId, WideHolder> {
    let wide_holder = |id| {
        let (declaration, layout) = (verified.declaration(id), verified.predictive_layout(id)?);
        let holder = WideHolder::new(declaration, layout, verified.target, verified)?;
        let mut members = verified.users.of(id).flat_map(|user| &verified.declaration(user).fields);
        let overlaps =
            members.any(|field| field.no_unique_address && field.ty.single_record() == Some(id));
        (!overlaps).then_some((id, holder))
    };
    verified.program.ids().filter_map(wide_holder).collect()
}

/// The classes whose tail a declaration's own parts may use: bases and overlapping members.
pub fn potentially_overlapping(declaration: &Declaration) -> impl Iterator<Item = RecordId> {
    let members = declaration.fields.iter().filter(|field| field.no_unique_address);
    let bases = declaration.bases.iter().filter_map(|base| base.class.record());
    bases.chain(members.filter_map(|field| field.ty.single_record()))
}
