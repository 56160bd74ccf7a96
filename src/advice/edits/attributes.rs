//! Proposes the edits that need no new order, and the orders that pay only in other types.

use std::collections::BTreeMap;

use super::boxing::{box_largest_variant, is_worthwhile};
use super::edit::Edit;
use super::evaluator::{Evaluator, Fix, NewOrder, drop_needless};
use crate::abi::Layout;
use crate::advice::Advisor;
use crate::advice::order::{Constraints, Order, OrderSearch, fixed_members, is_reorderable};
use crate::model::{Element, Field, Naming, RecordId};
use crate::schema::Origin;

impl Advisor<'_> {
    pub fn fixes(&self, id: RecordId) -> Vec<Fix> {
        self.other_fixes(id).into_iter().chain(self.member_fixes(id)).collect()
    }

    /// The fixes other than `member_fixes`.
    pub fn other_fixes(&self, id: RecordId) -> Vec<Fix> {
        let record = self.analysis.record(id);
        if self.kept.contains(&id) {
            return Vec::new();
        }
        // A future's states are not declared, so none can be boxed as a variant can.
        if record.closure.is_some() || record.naming == Naming::Generated {
            return self.box_future(id).into_iter().collect();
        }
        if record.variants.is_some() {
            return self.box_variant(id).into_iter().collect();
        }
        let Some(layout) = self.verified().predictive_layout(id) else { return Vec::new() };
        let fixes = [
            self.no_unique_address(id, layout),
            self.empty_bases(id),
            self.non_pod_base(id, layout),
            self.bit_field_types(id),
            self.free_tail(id, layout),
            self.for_other_targets(id),
        ];
        fixes.into_iter().flatten().collect()
    }

    /// The fix that makes `edits`, if they make the type smaller.
    fn if_smaller(&self, id: RecordId, edits: &[Edit]) -> Option<Fix> {
        let evaluator = Evaluator::new(self, id);
        evaluator.size(edits).filter(|&size| size < self.verified().size(id))?;
        Some(self.with_consequences(id, evaluator.evaluate(edits)?))
    }

    /// The fix that is nothing but an order.
    fn order_alone(&self, id: RecordId, search: &OrderSearch, order: Order) -> Fix {
        let (size, fields) =
            (search.size_in(&order), self.verified().declaration(id).fields.clone());
        let order = Some(NewOrder { fields, arrangement: search.arrangement(order) });
        Fix { size, order, ..Fix::default() }
    }

    fn box_variant(&self, id: RecordId) -> Option<Fix> {
        let fix = Evaluator::new(self, id).evaluate(&[box_largest_variant(self.analysis, id)?])?;
        is_worthwhile(self.verified().size(id), fix.size).then_some(fix)
    }

    fn no_unique_address(&self, id: RecordId, layout: &Layout) -> Option<Fix> {
        let (verified, record) = (self.verified(), self.analysis.record(id));
        let declaration = verified.declaration(id);
        if !declaration.dialect.is_cpp() || declaration.is_union {
            return None;
        }
        let could_overlap = |field: &Field| {
            let class = verified.predictive_layout(field.ty.single_record()?)?;
            let has_room = class.is_empty
                || (!verified.target.is_msvc() && class.overlappable_extent() < class.size);
            let member = field.member()?;
            let is_named = !record.members[member].name.is_empty();
            (has_room && is_named && !field.no_unique_address)
                .then_some(Edit::NoUniqueAddress { member })
        };
        let edits: Vec<Edit> = declaration.fields.iter().filter_map(could_overlap).collect();
        edits.first()?;
        let evaluator = Evaluator::new(self, id);
        let least = evaluator.size(&edits).filter(|&size| size < layout.size)?;
        let suffices = |some: &[Edit]| evaluator.size(some).is_some_and(|size| size <= least);
        self.if_smaller(id, &drop_needless(edits, suffices))
    }

    fn empty_bases(&self, id: RecordId) -> Option<Fix> {
        let declaration = self.verified().declaration(id);
        if !self.verified().target.is_msvc() || declaration.bases.len() < 2 {
            return None;
        }
        self.if_smaller(id, &[Edit::EmptyBases])
    }

    fn non_pod_base(&self, id: RecordId, layout: &Layout) -> Option<Fix> {
        let verified = self.verified();
        if verified.target.is_msvc() {
            return None;
        }
        let keeps_tail = |base: &Layout| {
            base.is_pod && !base.is_empty && base.members_end_bit.div_ceil(8) < base.size
        };
        let blocks = |&base: &RecordId| {
            self.analysis.origin(base) == Origin::User
                && verified.predictive_layout(base).is_some_and(keeps_tail)
        };
        let bases = verified.declaration(id).bases.iter().filter_map(|base| base.class.record());
        bases.filter(blocks).find_map(|base| {
            let fix = Evaluator::new(self, id).evaluate(&[Edit::NonPodBase { base }]);
            let fix = fix.filter(|fix| fix.size < layout.size)?;
            // The edit is to the base, so it reaches the base's other derived classes too.
            let mut knock_on = self.knock_on(base, &self.resized_by(fix.redeclared.clone()));
            knock_on.retain(|other| other.of != id);
            Some(Fix { knock_on, ..fix })
        })
    }

    /// Microsoft bit-fields share a unit only with those whose type has the same size.
    fn bit_field_types(&self, id: RecordId) -> Option<Fix> {
        let (verified, declaration) = (self.verified(), self.verified().declaration(id));
        let unit = |field: &Field| match field.ty.element {
            Element::Scalar(scalar) => field.bit_width.and(Some(scalar.size)),
            _ => None,
        };
        let is_mixed = |pair: &[Field]| {
            unit(&pair[0]).zip(unit(&pair[1])).is_some_and(|(one, next)| one != next)
        };
        let applies = verified.target.has_unit_bit_fields(&declaration.dialect)
            && is_reorderable(verified, id);
        if !applies || !declaration.fields.windows(2).any(is_mixed) {
            return None;
        }
        let widest = declaration.fields.iter().filter_map(|field| field.bit_width).max()?;
        let resized = |bytes| -> Vec<Edit> {
            let differs = |field: &&Field| unit(field).is_some_and(|unit| unit != bytes);
            let members = declaration.fields.iter().filter(differs).filter_map(Field::member);
            members.map(|member| Edit::Resize { member, bytes }).collect()
        };
        let choices = [1, 2, 4, 8].into_iter().filter(|bytes| bytes * 8 >= widest).map(resized);
        let size = |edits: &[Edit]| Evaluator::new(self, id).size(edits).unwrap_or(u64::MAX);
        self.if_smaller(id, &choices.min_by_key(|edits| (size(edits), edits.len()))?)
    }

    /// An order that saves the derived classes more than the advised order, or the present one, does.
    fn free_tail(&self, id: RecordId, layout: &Layout) -> Option<Fix> {
        let verified = self.verified();
        let has_holes = self.analysis.bits(id).own_padding / 8 > layout.size - layout.dsize;
        if layout.is_pod || !has_holes || !is_reorderable(verified, id) || !self.lends_its_tail(id)
        {
            return None;
        }
        let constraints = Constraints::default().fixing(fixed_members(verified, id));
        let search = OrderSearch::new(&self.present, id, &constraints)?;
        let order = search.with_longest_tail()?;
        let instances = self.instances(id).into_iter();
        let instances = instances.filter(|&instance| is_reorderable(verified, instance));
        let sizes = self.resized_by(order.apply_to_all(&self.present, instances));
        // None if any record grows.
        let saved = |sizes: &BTreeMap<RecordId, u64>| -> Option<u128> {
            let saved = |(&record, &size)| verified.size(record).checked_sub(size).map(u128::from);
            sizes.iter().map(saved).sum()
        };
        let advised = self.smaller(id).and_then(|(chosen, _)| saved(chosen.resized(&self.present)));
        let knock_on = self.knock_on(id, &sizes);
        if saved(&sizes)? <= advised.unwrap_or(0) || knock_on.is_empty() {
            return None;
        }
        Some(Fix { knock_on, ..self.order_alone(id, &search, order) })
    }

    fn for_other_targets(&self, id: RecordId) -> Option<Fix> {
        if self.others.is_empty() || self.smaller(id).is_some() {
            return None;
        }
        let chosen = self.chosen(id).filter(|chosen| chosen.size(id).is_some())?;
        let order = chosen.order(&self.present);
        let targets = self.on_other_targets(id, order);
        if order.bases.is_some() || targets.iter().all(|target| target.saving() == 0) {
            return None;
        }
        let search = OrderSearch::new(&self.present, id, &chosen.constraints)?;
        Some(Fix { targets, ..self.order_alone(id, &search, order.clone()) })
    }
}
