//! Edits other than a smaller member order. Each size comes from the engine.

use std::collections::BTreeMap;

use super::Advisor;
use super::plan::is_reorderable;
use crate::abi::{self, Layout};
use crate::advice::order::{Order, Subject, fixed_members, moves};
use crate::model::{Declaration, Element, Field, Naming, RecordId, ScalarKind, Type, names};
use crate::schema::{Fix, Origin};
use crate::verify::{Edits, HiddenFact, WhatIf, edited};

impl Advisor<'_> {
    pub fn fixes(&self, id: RecordId) -> Vec<Fix> {
        let record = self.analysis.record(id);
        if record.variants.is_some() {
            return super::boxing::box_variant(self.analysis, id).into_iter().collect();
        }
        let Some(layout) =
            self.verified().predictive_layout(id).filter(|_| record.naming != Naming::Generated)
        else {
            return Vec::new();
        };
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
        abi::lay_out(declaration, self.verified().target, self.verified())
            .map_or(u64::MAX, |it| it.size)
    }

    /// The fix that declares `id` anew, if that makes it smaller.
    fn redeclaring(
        &self,
        id: RecordId,
        declaration: Declaration,
        kind: &str,
        subjects: Vec<String>,
        detail: String,
    ) -> Option<Fix> {
        let size =
            Some(self.size_of(&declaration)).filter(|&size| size < self.verified().size(id))?;
        let assumes = self.pod_assumptions(id, &declaration);
        let knock_on = self.knock_on(id, &self.resized_by(&Edits::from([(id, declaration)])));
        Some(Fix {
            kind: kind.to_owned(),
            subjects,
            size,
            detail,
            assumes,
            knock_on,
            ..Fix::default()
        })
    }

    fn no_unique_address(&self, id: RecordId, layout: &Layout) -> Option<Fix> {
        let (verified, record) = (self.verified(), self.analysis.record(id));
        let declaration =
            Some(verified.declaration(id)).filter(|it| it.dialect.is_cpp() && !it.is_union)?;
        let could_lend = |field: &Field| {
            let class = verified.predictive_layout(field.ty.single_record()?)?;
            let has_room = class.is_empty
                || (!verified.target.is_msvc() && class.overlappable_extent() < class.size);
            field.member().filter(|&it| {
                has_room && !field.no_unique_address && !record.members[it].name.is_empty()
            })
        };
        let mut edits: Vec<HiddenFact> = declaration
            .fields
            .iter()
            .filter_map(could_lend)
            .map(HiddenFact::NoUniqueAddress)
            .collect();
        let size = (!edits.is_empty()).then(|| self.size_of(&edited(declaration, &edits)));
        let size = size.filter(|&size| size < layout.size)?;
        for position in (0..edits.len().min(64)).rev() {
            let fewer = [&edits[..position], &edits[position + 1..]].concat();
            if self.size_of(&edited(declaration, &fewer)) <= size {
                edits = fewer;
            }
        }
        let subjects: Vec<String> =
            edits.iter().filter_map(|it| Some(record.members[it.member()?].name.clone())).collect();
        let attribute =
            if verified.target.is_msvc() { "msvc::no_unique_address" } else { "no_unique_address" };
        let detail = format!("put [[{attribute}]] on {}", subjects.join(", "));
        self.redeclaring(id, edited(declaration, &edits), "no_unique_address", subjects, detail)
    }

    fn empty_bases(&self, id: RecordId) -> Option<Fix> {
        let declaration = Some(self.verified().declaration(id));
        let declaration =
            declaration.filter(|it| self.verified().target.is_msvc() && it.bases.len() > 1)?;
        let (subjects, detail) =
            (vec![self.analysis.record(id).name.clone()], "declare it __declspec(empty_bases)");
        self.redeclaring(
            id,
            edited(declaration, [&HiddenFact::EmptyBases]),
            "empty_bases",
            subjects,
            detail.to_owned(),
        )
    }

    fn non_pod_base(&self, id: RecordId, layout: &Layout) -> Option<Fix> {
        let verified = Some(self.verified()).filter(|it| !it.target.is_msvc())?;
        let blocks = |&base: &RecordId| {
            let keeps_tail =
                |it: &Layout| it.is_pod && !it.is_empty && it.members_end_bit.div_ceil(8) < it.size;
            self.analysis.origin(base) == Origin::User
                && verified.predictive_layout(base).is_some_and(keeps_tail)
        };
        let bases = verified.declaration(id).bases.iter().filter_map(|base| base.class.record());
        bases.filter(blocks).find_map(|base| {
            let edits = Edits::from([(base, edited(verified.declaration(base), [&HiddenFact::NonPod]))]);
            let size = Some(WhatIf::new(verified, &edits, |user| user == id).size(id)).filter(|&it| it < layout.size)?;
            let (name, short) = (&verified.program[base].name, names::identifier(&verified.program[base].name));
            let detail = format!("give the POD base {short} a constructor, {short}() {{}}, so that its tail can be used");
            let mut knock_on = self.knock_on(base, &self.resized_by(&edits));
            knock_on.retain(|it| it.name != verified.program[id].name);
            Some(Fix { kind: "non_pod_base".to_owned(), subjects: vec![name.clone()], size, detail, knock_on, ..Fix::default() })
        })
    }

    /// Microsoft bit-fields share a unit only with those whose type has the same size.
    fn bit_field_types(&self, id: RecordId) -> Option<Fix> {
        let (verified, declaration) = (self.verified(), self.verified().declaration(id));
        let unit = |field: &Field| match field.ty.element {
            Element::Scalar(scalar) => field.bit_width.and(Some(scalar.size)),
            _ => None,
        };
        let is_mixed =
            |pair: &[Field]| unit(&pair[0]).zip(unit(&pair[1])).is_some_and(|(a, b)| a != b);
        let applies = verified.target.has_unit_bit_fields(&declaration.dialect)
            && is_reorderable(verified, id);
        if !applies || !declaration.fields.windows(2).any(is_mixed) {
            return None;
        }
        let widest = declaration.fields.iter().filter_map(|field| field.bit_width).max()?;
        let retyped = |size: u32| {
            let mut retyped = declaration.clone();
            let fields = retyped.fields.iter_mut().filter(|field| field.bit_width.is_some());
            fields.for_each(|field| field.ty = Type::scalar(ScalarKind::Fixed, size));
            retyped
        };
        let changed = |size| {
            declaration.fields.iter().filter(move |field| unit(field).is_some_and(|it| it != size))
        };
        let sizes = [1, 2, 4, 8].into_iter().filter(|size| size * 8 >= widest);
        let size =
            sizes.min_by_key(|&size| (self.size_of(&retyped(size)), changed(size).count()))?;
        let members = &self.analysis.record(id).members;
        let subjects: Vec<String> =
            changed(size).filter_map(|it| Some(members[it.member()?].name.clone())).collect();
        let detail = format!(
            "give {} a {size}-byte type, so that the bit-fields share units",
            subjects.join(", ")
        );
        self.redeclaring(id, retyped(size), "bit_field_types", subjects, detail)
    }

    fn reordering(&self, id: RecordId, order: &Order, kind: &str, purpose: &str) -> Option<Fix> {
        let labels = self.analysis.record(id).member_labels();
        let steps = moves(&order.members, &self.moved(id, order), &labels);
        let said: Vec<String> =
            steps.iter().map(|it| format!("{} {} {}", it.member, it.side, it.anchor)).collect();
        Some(Fix {
            kind: kind.to_owned(),
            subjects: steps.into_iter().map(|step| step.member).collect(),
            size: self.reordered(id, order).filter(|_| order.bases.is_none())?.1.size,
            detail: format!("move {}, {purpose}", said.join(", ")),
            order: order.members.iter().map(|&member| labels[member].clone()).collect(),
            ..Fix::default()
        })
    }

    /// An order that saves the derived classes more than the advised order, or the present one, does.
    fn free_tail(&self, id: RecordId, layout: &Layout) -> Option<Fix> {
        let verified = self.verified();
        let has_holes = self.analysis.bits(id).own_padding / 8 > layout.size - layout.dsize;
        if layout.is_pod || !has_holes || !is_reorderable(verified, id) || !self.lends_its_tail(id)
        {
            return None;
        }
        let order = Subject::new(verified, id, &fixed_members(&verified.program, id))?
            .with_longest_tail()?;
        let instances = self.groups.of(id).into_iter().filter(|&it| is_reorderable(verified, it));
        let sizes = self
            .resized_by(&instances.map(|it| (it, order.apply(verified.declaration(it)))).collect());
        let saved = |sizes: &BTreeMap<RecordId, u64>| {
            sizes
                .iter()
                .map(|(&it, &size)| verified.size(it).checked_sub(size).map(u128::from))
                .sum::<Option<u128>>()
        };
        let advised = self.smaller(id).and_then(|(plan, _)| saved(plan.resized(self)));
        let knock_on = self.knock_on(id, &sizes);
        let is_better = saved(&sizes)? > advised.unwrap_or(0) && !knock_on.is_empty();
        let fix = is_better.then(|| {
            self.reordering(id, &order, "free_tail", "to free the tail for derived classes")
        })??;
        Some(Fix { knock_on, ..fix })
    }

    fn for_other_targets(&self, id: RecordId) -> Option<Fix> {
        let is_wanted = !self.others.is_empty() && self.smaller(id).is_none();
        let order =
            is_wanted.then(|| self.plan(id))?.filter(|plan| plan.size(id).is_some())?.order(self);
        let targets = Some(self.on_other_targets(id, order))
            .filter(|all| all.iter().any(|it| it.new_size < it.old_size))?;
        Some(Fix {
            targets,
            ..self.reordering(id, order, "other_targets", "for the other targets")?
        })
    }
}
