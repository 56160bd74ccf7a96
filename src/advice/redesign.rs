//! Sizes a record after edits to its members, together with the best order that follows.

use super::order::Order;
use super::order::is_reorderable;
use super::order::{Arrangement, Constraints, Least, OrderSearch, fixed_members};
use crate::model::{Declaration, Field, Language, RecordId, RecordKind, ScalarKind, Type};
use crate::verify::Redeclared;
use crate::verify::Scenario;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    Retype(Type),
    /// To an integer of this many bytes. An array keeps its length, and a bit-field its width.
    Narrow(u32),
    /// To a bit-field of its own type, of this width.
    BitField(u32),
    /// An optional value becomes a value of this type, followed by a `bool`.
    SplitOffFlag(Type),
    NoUniqueAddress,
    Remove,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemberEdit {
    /// Its position in the record.
    pub member: usize,
    pub change: Change,
}

impl Change {
    /// The fields that stand in for `field`.
    fn apply(self, field: Field) -> Vec<Field> {
        let integer = |bytes| Type::scalar(ScalarKind::Fixed, bytes);
        let retyped = |ty| Field { ty, bit_width: None, no_unique_address: false, ..field };
        match self {
            Self::Retype(ty) => vec![retyped(ty)],
            Self::Narrow(bytes) => {
                let ty = Type { element: integer(bytes).element, align: None, ..field.ty };
                let bit_width = field.bit_width.map(|width| width.min(bytes * 8));
                vec![Field { ty, bit_width, ..field }]
            }
            Self::BitField(width) => vec![Field { bit_width: Some(width), ..field }],
            Self::SplitOffFlag(ty) => {
                vec![retyped(ty), Field { align: None, ..retyped(integer(1)) }]
            }
            Self::NoUniqueAddress => vec![Field { no_unique_address: true, ..field }],
            Self::Remove => Vec::new(),
        }
    }
}

/// `declaration` with the edits made. Each field keeps the member that it comes from.
pub fn with_edits(declaration: &Declaration, edits: &[MemberEdit]) -> Declaration {
    let mut edited = declaration.clone();
    for edit in edits {
        let Some(position) = edited.field_of(edit.member) else { continue };
        let mut field = edited.fields[position];
        if edited.dialect.language == Language::Rust {
            // rustc records each member's natural alignment as if it were asked for.
            field.align = None;
        }
        edited.fields.splice(position..=position, edit.change.apply(field));
    }
    edited
}

/// A record after its edits, in the nearest order of the least size.
#[derive(Clone, Debug)]
pub struct Redesign {
    pub size: u64,
    /// Edited, and still in source order.
    pub declaration: Declaration,
    /// Positions in `declaration`. They are the record's, unless a member is removed or split.
    pub arrangement: Arrangement,
}

impl Redesign {
    pub fn ordered(&self) -> Declaration {
        self.arrangement.order.apply(&self.declaration)
    }
}

/// An edited declaration, and what the search for its order must obey.
struct Draft {
    declaration: Declaration,
    /// None if the members stay in their order.
    constraints: Option<Constraints>,
}

impl Scenario<'_> {
    /// The least size of the record with `edits` made. None where no rules say.
    pub fn least_size(
        &self,
        id: RecordId,
        edits: &[MemberEdit],
        constraints: &Constraints,
    ) -> Option<u64> {
        Some(self.least(&self.draft(id, edits, constraints)?)?.size)
    }

    /// As `least_size`, with the order of that size that has the fewest moves.
    pub fn redesign(
        &self,
        id: RecordId,
        edits: &[MemberEdit],
        constraints: &Constraints,
    ) -> Option<Redesign> {
        let draft = self.draft(id, edits, constraints)?;
        let Least { size, order, .. } = self.least(&draft)?;
        let arrangement = match &draft.constraints {
            Some(constraints) => {
                let search = OrderSearch::edited(self, &draft.declaration, constraints)?;
                search.arrangement(search.nearest(&order, size))
            }
            None => Arrangement { order, moves: Vec::new() },
        };
        Some(Redesign { size, declaration: draft.declaration, arrangement })
    }

    /// From now on, the holders of the record see its new layout.
    pub fn commit(&mut self, id: RecordId, redesign: &Redesign) {
        self.apply(Redeclared::from([(id, redesign.ordered())]), |_| true);
    }

    /// Those of `edits` that it takes to reach `at_most` bytes. Earlier ones are preferred.
    pub fn fewest_edits(
        &self,
        id: RecordId,
        edits: &[MemberEdit],
        constraints: &Constraints,
        at_most: u64,
    ) -> Option<Vec<MemberEdit>> {
        fewest(edits, |chosen| {
            self.least_size(id, chosen, constraints).is_some_and(|size| size <= at_most)
        })
    }

    fn draft(&self, id: RecordId, edits: &[MemberEdit], asked: &Constraints) -> Option<Draft> {
        let (verified, record) = (self.verified, &self.verified.program[id]);
        let declaration = with_edits(verified.declaration(id), edits);
        if verified.predictive_layout(id).is_none() {
            let is_rust_struct =
                record.language() == Language::Rust && record.kind == RecordKind::Struct;
            let free =
                |declaration| Draft { declaration, constraints: Some(Constraints::default()) };
            // rustc takes the smallest order, which must at least give the present size.
            let is_packed_tightly = is_rust_struct
                && self.least(&free(record.declaration.clone()))?.size == verified.size(id);
            return is_packed_tightly.then(|| free(declaration));
        }
        let constraints = is_reorderable(verified, id).then(|| {
            let sources: Vec<usize> = declaration.fields.iter().filter_map(Field::member).collect();
            asked.fixing(fixed_members(&verified.program, id)).renumbered(&sources)
        });
        Some(Draft { declaration, constraints })
    }

    fn least(&self, draft: &Draft) -> Option<Least> {
        if let Some(constraints) = &draft.constraints
            && !draft.declaration.fields.is_empty()
        {
            let search = OrderSearch::edited(self, &draft.declaration, constraints)?;
            return search.least(search.bytes_beside_members());
        }
        let order = Order::source(draft.declaration.fields.len());
        Some(Least { size: self.lay_out(&draft.declaration)?.size, order, is_proven: false })
    }
}

/// With more candidates than this, pairs of them are not tried.
const PAIRED: usize = 8;

/// A subset of `candidates` that `suffices`, and of which none can be left out. It is a smallest
/// one if two of a few candidates do. Earlier candidates are preferred.
pub fn fewest<T: Clone>(candidates: &[T], suffices: impl Fn(&[T]) -> bool) -> Option<Vec<T>> {
    let count = candidates.len();
    let singles = (0..count).map(|one| vec![one]);
    let paired = if count <= PAIRED { count } else { 0 };
    let pairs = (0..paired).flat_map(|second| (0..second).map(move |first| vec![first, second]));
    let chosen = |positions: Vec<usize>| -> Vec<T> {
        positions.into_iter().map(|position| candidates[position].clone()).collect()
    };
    let mut few = [Vec::new()].into_iter().chain(singles).chain(pairs).map(chosen);
    if let Some(found) = few.find(|subset| suffices(subset)) {
        return Some(found);
    }
    let mut needed = suffices(candidates).then(|| candidates.to_vec())?;
    for position in (0..count).rev() {
        let left_out = needed.remove(position);
        if !suffices(&needed) {
            needed.insert(position, left_out);
        }
    }
    Some(needed)
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_more_is_taken_than_suffices() {
        let reaching =
            |goal: u32| super::fewest(&[1, 1, 1, 5, 3], |some| some.iter().sum::<u32>() >= goal);
        assert_eq!(reaching(0), Some(vec![]));
        assert_eq!(reaching(3), Some(vec![5]));
        assert_eq!(reaching(7), Some(vec![5, 3]));
        assert_eq!(reaching(9), Some(vec![1, 5, 3]));
        assert_eq!(reaching(12), None);
    }
}
