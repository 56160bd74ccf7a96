//! The edits to a type that a census suggests.

use std::cmp::Reverse;

use super::census::{LEAST_SAMPLES, Observed, Values};
use super::counted::Counted;
use crate::advice::{Advisor, Edit, payload};
use crate::model::{Element, Extent, RecordId};
use crate::schema::HeapSavingKind as Kind;

const WORD: u64 = 8;
/// A member is nearly always empty if it is in use in at most one object of this many.
const IN_USE_ONE_IN: u64 = 10;
/// A variant is rare if at most one object of this many has it.
const RARE_ONE_IN: u64 = 2;
/// Each edit costs several searches for an order, so only this many of a type's are tried.
const MAX_EDITS: usize = 24;
/// A heuristic: a number with one of these words in its name grows with the input or with the clock.
const GROWING: &str = "n nr num count cnt total len length size sz bytes cap capacity used alloc max limit \
    offset pos position index idx line id uid gid pid tid key hash seq serial version ref refs refcount \
    refcnt fd sock socket handle port time timestamp stamp date sec secs ms us ns at expire expires ttl \
    deadline timeout";

/// The kind of saving that an edit is, and the member's size afterwards.
pub fn observed_effect(edit: &Edit, is_to_variant: bool) -> (Kind, u64) {
    match *edit {
        Edit::Resize { bytes, .. } => (Kind::Narrow, bytes.into()),
        Edit::NarrowEnum { bytes, .. } => (Kind::NarrowEnum, bytes.into()),
        Edit::Box { .. } if is_to_variant => (Kind::BoxVariant, WORD),
        Edit::Box { .. } => (Kind::MostlyEmpty, WORD),
        Edit::BoxedSlice { .. } => (Kind::NeverGrows, 2 * WORD),
        _ => (Kind::AlwaysNull, 0),
    }
}

pub struct ObservedEdits<'a> {
    pub advisor: &'a Advisor<'a>,
    pub counted: &'a Counted,
}

impl ObservedEdits<'_> {
    /// The edits after which the type can still hold every value, with the largest gain first.
    pub fn safe(&self, id: RecordId) -> Vec<Edit> {
        let record = self.advisor.analysis.record(id);
        let edit = |member: usize| match self.boxed(id, member) {
            Some((size, in_use)) => {
                let one_in = if record.variants.is_some() { RARE_ONE_IN } else { IN_USE_ONE_IN };
                (size > WORD && in_use * one_in <= self.samples(id, member))
                    .then_some((size, Edit::Box { member }))
            }
            None => Some((0, self.advisor.narrower_enum(id, member)?)),
        };
        let members =
            (0..record.members.len()).filter(|&member| self.samples(id, member) >= LEAST_SAMPLES);
        let mut sized: Vec<(u64, Edit)> = members.filter_map(edit).collect();
        sized.sort_by_key(|&(size, _)| Reverse(size));
        let mut edits = Vec::new();
        for (_, edit) in sized.into_iter().take(MAX_EDITS) {
            if !edits.contains(&edit) {
                edits.push(edit);
            }
        }
        edits
    }

    /// The edits that only the values of this run allow, with the largest gain first. An integer that
    /// always had one value comes last, since this run may just not have used it.
    pub fn doubtful(&self, id: RecordId, narrows_anything: bool) -> Vec<Edit> {
        let record = self.advisor.analysis.record(id);
        let edit = |(&member, seen): (&usize, &Observed)| {
            let size = self.size_of_plain(id, member).filter(|_| seen.samples >= LEAST_SAMPLES)?;
            let own = &record.members[member];
            let may_narrow =
                narrows_anything || !(may_grow(&own.name) || may_grow(&own.ty.spell()));
            let edit = match seen.values {
                Values::Nullable { null } if null == seen.samples => Edit::Remove { member },
                Values::Range { min, max, is_signed } if may_narrow => {
                    Edit::Resize { member, bytes: bytes_for(min, max, is_signed) }
                }
                Values::Container { empty }
                    if empty < seen.samples
                        && seen.spare_bytes == 0
                        && self.is_rust_vector(id, member) =>
                {
                    Edit::BoxedSlice { member }
                }
                _ => return None,
            };
            let gain =
                size.checked_sub(observed_effect(&edit, false).1).filter(|&gain| gain > 0)?;
            let is_constant = matches!(seen.values, Values::Range { min, max, .. } if min == max);
            Some(((is_constant, Reverse(gain)), edit))
        };
        let observed = self.counted.members.get(&id).into_iter().flatten();
        let mut edits: Vec<_> = observed.filter_map(edit).collect();
        edits.sort_by_key(|&(rank, _)| rank);
        edits.into_iter().take(MAX_EDITS).map(|(_, edit)| edit).collect()
    }

    /// What an edit adds elsewhere: a block for each boxed member that is in use.
    pub fn cost(&self, id: RecordId, edit: &Edit) -> Option<u64> {
        let Edit::Box { member } = *edit else { return None };
        let (size, in_use) = self.boxed(id, member)?;
        Some(in_use * self.advisor.allocator.cost(size))
    }

    fn is_rust_vector(&self, id: RecordId, member: usize) -> bool {
        let analysis = self.advisor.analysis;
        let held = analysis.record(id).declaration.fields[member].ty.single_record();
        let name = held.map_or("", |held| &analysis.record(held).name);
        name == "alloc::string::String" || name.starts_with("alloc::vec::Vec<")
    }

    fn seen(&self, id: RecordId, member: usize) -> Option<&Observed> {
        self.counted.members.get(&id)?.get(&member)
    }

    /// The objects in which a member was read. Each object of an enum is read for every variant.
    fn samples(&self, id: RecordId, member: usize) -> u64 {
        match self.advisor.analysis.record(id).variants {
            Some(_) => self.counted.samples_of_all(id),
            None => self.seen(id, member).map_or(0, |seen| seen.samples),
        }
    }

    /// For a variant, a container or an optional value: the size of its box, and how many are in use.
    fn boxed(&self, id: RecordId, member: usize) -> Option<(u64, u64)> {
        let (record, seen) = (self.advisor.analysis.record(id), self.seen(id, member));
        if record.variants.is_some() {
            let variant = record.declaration.fields.get(member)?.ty.single_record()?;
            return Some((
                payload(self.advisor.analysis, variant),
                seen.map_or(0, |seen| seen.samples),
            ));
        }
        match seen?.values {
            Values::Container { empty } | Values::Nullable { null: empty } => {
                Some((self.size_of_plain(id, member)?, seen?.samples - empty))
            }
            _ => None,
        }
    }

    /// The size of a member that is no bit-field, array, atomic or alternative of a union or an enum.
    pub fn size_of_plain(&self, id: RecordId, member: usize) -> Option<u64> {
        let verified = self.advisor.verified();
        let declaration = verified.declaration(id);
        let field = declaration.fields[declaration.field_of(member)?];
        let is_plain =
            field.bit_width.is_none() && field.ty.extent == Extent::Single && !field.ty.is_atomic;
        match field.ty.element {
            _ if !is_plain || declaration.is_union || verified.program[id].variants.is_some() => {
                None
            }
            Element::Scalar(scalar) => Some(scalar.size.into()),
            Element::Record(record) => Some(verified.size(record)),
            _ => None,
        }
    }
}

/// Whether the name of a member, or of its type, is that of a count, a size, an id or a time.
fn may_grow(name: &str) -> bool {
    let spaced: String = name
        .chars()
        .flat_map(|letter| {
            letter.is_uppercase().then_some('_').into_iter().chain(letter.to_lowercase())
        })
        .collect();
    let is_growing = |word: &str| {
        let ends_so = |listed: &str| {
            listed.len() > 2
                && word.len() > listed.len()
                && (word.ends_with(listed) || word.starts_with(listed))
        };
        GROWING.split_whitespace().any(|listed| listed == word || ends_so(listed))
            || word.contains("atomic")
    };
    let lower = name.to_lowercase();
    [spaced, lower]
        .iter()
        .flat_map(|text| text.split(|letter: char| !letter.is_alphabetic()))
        .any(is_growing)
}

/// The size of the narrowest integer of this signedness that holds the range.
fn bytes_for(min: i128, max: i128, is_signed: bool) -> u32 {
    let holds = |bytes: &u32| {
        let limit = 1i128 << (8 * bytes - u32::from(is_signed));
        -limit <= min && max < limit
    };
    [1, 2, 4].into_iter().find(holds).unwrap_or(8)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_number_that_grows_is_known_by_its_name() {
        assert!(
            ["fd", "m_seqSize", "ob_refcnt", "clientID", "time_t", "nbytes", "strlen"]
                .into_iter()
                .all(super::may_grow)
        );
        assert!(
            !["kind", "flags", "m_style", "depth", "unsigned int", "colour"]
                .into_iter()
                .any(super::may_grow)
        );
    }
}
