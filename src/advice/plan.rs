//! Chooses the member order for one edit: the smallest, that harms no instance on any target.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use foldhash::HashMap;

use super::Advisor;
use crate::abi;
use crate::advice::order::{
    Least, Order, Subject, best_order, count_moves, ends_in, fixed_members,
};
use crate::model::{Extent, Naming, RecordId, RecordKind};
use crate::verify::{Edits, Verified, WhatIf};

/// Instances whose own best order is tried for the whole group.
const CANDIDATES: usize = 8;

pub struct ChosenOrder {
    pub fixed: Vec<bool>,
    /// For each instance: its new size, and whether that is proven the least.
    sizes: BTreeMap<RecordId, (u64, bool)>,
    /// Reaches those sizes, perhaps with more moves than it needs.
    pub known: Order,
    nearest: OnceLock<Order>,
    resized: OnceLock<BTreeMap<RecordId, u64>>,
}

/// Whether the type has a declaration whose members can be reordered, and rules that say what then.
pub fn is_reorderable(verified: &Verified, id: RecordId) -> bool {
    let record = &verified.program[id];
    verified.predictive_layout(id).is_some()
        && matches!(record.kind, RecordKind::Struct | RecordKind::Class)
        && !matches!(record.naming, Naming::Generated | Naming::Inline)
        // An unnamed bit-field may hold a place on purpose.
        && verified.declaration(id).fields.len() == record.members.len()
}

impl ChosenOrder {
    pub fn new(advisor: &Advisor, instances: &[RecordId]) -> Option<Self> {
        let verified = advisor.verified();
        let instances: Vec<RecordId> =
            instances.iter().copied().filter(|&id| is_reorderable(verified, id)).collect();
        if advisor.others.is_empty() && !instances.iter().any(|&id| has_slack(advisor, id)) {
            return None;
        }
        let mut fixed = fixed_members(&verified.program, *instances.first()?);
        for &id in &instances[1..] {
            fixed
                .iter_mut()
                .zip(fixed_members(&verified.program, id))
                .for_each(|(all, own)| *all |= own);
        }
        let plan = Self::with_fixed(advisor, &instances, fixed.clone())?;
        // A last array of one element may stand for a longer one, so it moves only if it must.
        if ends_in(&verified.program, instances[0], &[Extent::Array(1)]) {
            *fixed.last_mut()? = true;
            let total = |plan: &Self| plan.sizes.values().map(|it| u128::from(it.0)).sum::<u128>();
            if let Some(careful) =
                Self::with_fixed(advisor, &instances, fixed).filter(|it| total(it) == total(&plan))
            {
                return Some(careful);
            }
        }
        Some(plan)
    }

    fn with_fixed(advisor: &Advisor, instances: &[RecordId], fixed: Vec<bool>) -> Option<Self> {
        let (nearest, resized) = (OnceLock::new(), OnceLock::new());
        if let ([id], []) = (instances, &advisor.others[..]) {
            let subject = Subject::new(advisor.verified(), *id, &fixed)?;
            let least =
                subject.least(own_padding(advisor, *id)).filter(|it| it.size < subject.size())?;
            let sizes = BTreeMap::from([(*id, (least.size, least.is_proven))]);
            return Some(Self { fixed, sizes, known: least.order, nearest, resized });
        }
        let mut shapes = Shapes::default();
        let own: Vec<usize> = instances
            .iter()
            .map(|&id| shapes.add(advisor.verified(), id, &fixed))
            .collect::<Option<_>>()?;
        for other in &advisor.others {
            instances.iter().for_each(|&id| _ = shapes.add(other, id, &fixed));
        }
        let known = shapes.common_order(&fixed)?;
        // One instance may hold another, so the sizes come from the edit as a whole.
        let edits = instances
            .iter()
            .map(|&id| (id, known.apply(advisor.verified().declaration(id))))
            .collect();
        let last = *instances.last()?;
        let after = WhatIf::new(advisor.verified(), &edits, |user| user <= last);
        let sized = |(&id, shape): (&RecordId, usize)| {
            let least = &shapes.distinct[shape].least;
            (id, (after.size(id), least.is_proven && after.size(id) == least.size))
        };
        let sizes = instances.iter().zip(own).map(sized).collect();
        Some(Self { fixed, sizes, nearest: known.clone().into(), known, resized })
    }

    pub fn size(&self, id: RecordId) -> Option<u64> {
        Some(self.sizes.get(&id)?.0)
    }

    pub fn is_optimal(&self, id: RecordId) -> bool {
        self.sizes.get(&id).is_some_and(|it| it.1)
    }

    pub fn instances(&self) -> usize {
        self.sizes.len()
    }

    /// The order to advise. It costs more to find than the size does, so it waits to be asked for.
    pub fn order(&self, advisor: &Advisor) -> &Order {
        self.nearest.get_or_init(|| {
            let nearest = self.sizes.first_key_value().and_then(|(&id, &(size, _))| {
                Some(Subject::new(advisor.verified(), id, &self.fixed)?.nearest(&self.known, size))
            });
            nearest.unwrap_or_else(|| self.known.clone())
        })
    }

    pub fn edits(&self, verified: &Verified, order: &Order) -> Edits {
        self.sizes.keys().map(|&id| (id, order.apply(verified.declaration(id)))).collect()
    }

    /// The new size of every record that the advised order resizes.
    pub fn resized(&self, advisor: &Advisor) -> &BTreeMap<RecordId, u64> {
        self.resized.get_or_init(|| {
            advisor.resized_by(&self.edits(advisor.verified(), self.order(advisor)))
        })
    }
}

fn own_padding(advisor: &Advisor, id: RecordId) -> u64 {
    advisor.analysis.bits(id).own_padding / 8
}

/// A size is a multiple of the alignment, so less padding than that cannot be saved.
fn has_slack(advisor: &Advisor, id: RecordId) -> bool {
    let (verified, padding) = (advisor.verified(), own_padding(advisor, id));
    verified.predictive_layout(id).is_some_and(|layout| {
        let has_choice = layout.fields.len() > 1 || layout.bases.len() > 1;
        has_choice && (padding >= layout.align.into() || !layout.virtual_bases.is_empty())
    })
}

struct Shape<'a> {
    subject: Subject<'a>,
    least: Least,
    instances: u128,
}

/// The target, the size, where the members start, their footprints, and any classes that matter.
type ShapeKey = (&'static str, u64, u64, Vec<abi::Footprint>, Vec<RecordId>);

/// Instances that differ in how their members take room.
#[derive(Default)]
struct Shapes<'a> {
    distinct: Vec<Shape<'a>>,
    positions: HashMap<ShapeKey, usize>,
}

impl<'a> Shapes<'a> {
    fn add(&mut self, verified: &'a Verified, id: RecordId, fixed: &'a [bool]) -> Option<usize> {
        let (declaration, layout) = (verified.declaration(id), verified.predictive_layout(id)?);
        let footprints = abi::footprints(declaration, verified.target, verified).ok()?;
        let payload = footprints.iter().map(|it| it.payload()).sum::<u64>() / 8;
        // Among several bases or empty classes, it matters which class is which.
        let is_particular =
            declaration.bases.len() > 1 || declaration.fields.iter().any(|it| it.no_unique_address);
        let classes = declaration.dependencies().filter(|_| is_particular).collect();
        let key = (verified.target.name, layout.size, layout.members_start, footprints, classes);
        if let Some(&position) = self.positions.get(&key) {
            self.distinct[position].instances += 1;
            return Some(position);
        }
        let subject = Subject::new(verified, id, fixed)?;
        let least = subject.least(layout.size.saturating_sub(payload))?;
        self.positions.insert(key, self.distinct.len());
        self.distinct.push(Shape { subject, least, instances: 1 });
        Some(self.distinct.len() - 1)
    }

    /// None if the order makes any instance grow.
    fn total(&self, order: &Order) -> Option<u128> {
        let weighed = |shape: &Shape| {
            let size =
                Some(shape.subject.size_in(order)).filter(|&size| size <= shape.subject.size())?;
            Some(u128::from(size) * shape.instances)
        };
        self.distinct.iter().map(weighed).sum()
    }

    fn common_order(&self, fixed: &[bool]) -> Option<Order> {
        let sum = |size: fn(&Shape) -> u64| {
            self.distinct.iter().map(|it| u128::from(size(it)) * it.instances).sum::<u128>()
        };
        let (present, ideal) = (sum(|it| it.subject.size()), sum(|it| it.least.size));
        let shrinking =
            self.distinct.iter().filter(|it| it.least.size < it.subject.size()).take(CANDIDATES);
        let mut orders: Vec<Order> =
            shrinking.map(|it| it.subject.nearest(&it.least.order, it.least.size)).collect();
        if present > ideal && orders.iter().all(|order| self.total(order) != Some(ideal)) {
            let mut starts: Vec<Vec<usize>> =
                orders.iter().map(|order| order.members.clone()).collect();
            starts.extend(self.distinct.iter().take(CANDIDATES).map(|it| it.subject.greedy()));
            orders.extend(
                best_order(fixed, starts, |order| self.total(order))
                    .map(|it| Order::of_members(it.0)),
            );
        }
        let rated = orders.into_iter().filter_map(|order| Some((self.total(&order)?, order)));
        rated
            .filter(|it| it.0 < present)
            .min_by_key(|it| (it.0, count_moves(&it.1.members)))
            .map(|it| it.1)
    }
}
