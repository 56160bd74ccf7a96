//! Finds the edits other than a smaller member order. Each size comes from the engine.

use std::collections::BTreeMap;

use super::advisor::Advisor;
use super::boxing::box_variant;
use super::fix::{Edit, Fix};
use super::order::is_reorderable;
use super::order::{Constraints, OrderSearch, fixed_members};
use crate::abi::Layout;
use crate::model::{Declaration, Element, Field, Naming, RecordId, ScalarKind, Type};
use crate::schema::Origin;
use crate::verify::{HiddenFact, Redeclared, edited};

/// At most this many attributes are tried for whether the others do as well without them.
const PRUNED_ATTRIBUTES: usize = 64;

impl Advisor<'_> {
    pub fn fixes(&self, id: RecordId) -> Vec<Fix> {
        self.other_fixes(id).into_iter().chain(self.member_fixes(id)).collect()
    }

    /// Those that are no edit to members with an order to follow.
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
            return box_variant(self.analysis, id).into_iter().collect();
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

    fn size_of(&self, declaration: &Declaration) -> u64 {
        self.present.lay_out(declaration).map_or(u64::MAX, |layout| layout.size)
    }

    /// The fix that declares `id` anew, if that makes it smaller.
    fn redeclaring(&self, id: RecordId, declaration: Declaration, edit: Edit) -> Option<Fix> {
        let size = self.size_of(&declaration);
        if size >= self.verified().size(id) {
            return None;
        }
        let assumes = self.pod_assumptions(id, &declaration);
        let knock_on = self.knock_on(id, &self.resized_by(Redeclared::from([(id, declaration)])));
        Some(Fix { assumes, knock_on, ..Fix::new(edit, size) })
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
            (has_room && is_named && !field.no_unique_address).then_some(member)
        };
        let with_attribute = |members: &[usize]| {
            let facts: Vec<HiddenFact> =
                members.iter().copied().map(HiddenFact::NoUniqueAddress).collect();
            edited(declaration, &facts)
        };
        let mut members: Vec<usize> = declaration.fields.iter().filter_map(could_overlap).collect();
        if members.is_empty() {
            return None;
        }
        let size = self.size_of(&with_attribute(&members));
        if size >= layout.size {
            return None;
        }
        for position in (0..members.len().min(PRUNED_ATTRIBUTES)).rev() {
            let fewer = [&members[..position], &members[position + 1..]].concat();
            if self.size_of(&with_attribute(&fewer)) <= size {
                members = fewer;
            }
        }
        self.redeclaring(id, with_attribute(&members), Edit::NoUniqueAddress { members })
    }

    fn empty_bases(&self, id: RecordId) -> Option<Fix> {
        let declaration = self.verified().declaration(id);
        if !self.verified().target.is_msvc() || declaration.bases.len() < 2 {
            return None;
        }
        self.redeclaring(id, edited(declaration, [&HiddenFact::EmptyBases]), Edit::EmptyBases)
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
            let non_pod = edited(verified.declaration(base), [&HiddenFact::NonPod]);
            let edits = Redeclared::from([(base, non_pod)]);
            let size = self.present.edited(edits.clone(), |user| user == id).size(id);
            (size < layout.size).then(|| {
                let mut knock_on = self.knock_on(base, &self.resized_by(edits));
                knock_on.retain(|holder| holder.of != id);
                Fix { knock_on, ..Fix::new(Edit::NonPodBase { base }, size) }
            })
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
        let retyped = |bytes: u32| {
            let mut retyped = declaration.clone();
            let fields = retyped.fields.iter_mut().filter(|field| field.bit_width.is_some());
            fields.for_each(|field| field.ty = Type::scalar(ScalarKind::Fixed, bytes));
            retyped
        };
        let changed = |bytes| {
            let differs = move |field: &&Field| unit(field).is_some_and(|unit| unit != bytes);
            declaration.fields.iter().filter(differs).filter_map(Field::member)
        };
        let sizes = [1, 2, 4, 8].into_iter().filter(|bytes| bytes * 8 >= widest);
        let bytes =
            sizes.min_by_key(|&bytes| (self.size_of(&retyped(bytes)), changed(bytes).count()))?;
        let edit = Edit::BitFieldTypes { members: changed(bytes).collect(), bytes };
        self.redeclaring(id, retyped(bytes), edit)
    }

    /// An order that saves the derived classes more than the advised order, or the present one, does.
    fn free_tail(&self, id: RecordId, layout: &Layout) -> Option<Fix> {
        let verified = self.verified();
        let has_holes = self.analysis.bits(id).own_padding / 8 > layout.size - layout.dsize;
        if layout.is_pod || !has_holes || !is_reorderable(verified, id) || !self.lends_its_tail(id)
        {
            return None;
        }
        let constraints = Constraints::default().fixing(fixed_members(&verified.program, id));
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
        let size = search.size_in(&order);
        Some(Fix { knock_on, ..Fix::new(Edit::FreeTail(search.arrangement(order)), size) })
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
        let edit = Edit::OtherTargets(search.arrangement(order.clone()));
        Some(Fix { targets, ..Fix::new(edit, search.size_in(order)) })
    }
}
