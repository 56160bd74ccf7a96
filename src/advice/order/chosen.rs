//! Chooses the member order for one declaration: the smallest that harms no instance on any target.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use super::common::CommonOrder;
use super::constraints::Constraints;
use super::fixed::{ends_in, fixed_members};
use super::permutation::Order;
use super::search::OrderSearch;
use crate::explain::Analysis;
use crate::model::{Extent, Naming, RecordId, RecordKind};
use crate::verify::{Scenario, Verified};

/// Whether the source declares the members in an order, and the rules can size any other order.
pub fn is_reorderable(verified: &Verified, id: RecordId) -> bool {
    let record = &verified.program[id];
    verified.predictive_layout(id).is_some()
        && matches!(record.kind, RecordKind::Struct | RecordKind::Class)
        && !matches!(record.naming, Naming::Generated | Naming::Inline)
        // An unnamed bit-field may hold a place on purpose.
        && verified.declaration(id).fields.len() == record.members.len()
}

#[derive(Clone, Copy)]
struct Reached {
    size: u64,
    /// No order is smaller.
    is_proven: bool,
}

/// The order for all instances of one declaration. A method that takes a scenario must be given the
/// scenario in which the order was chosen.
pub struct ChosenOrder {
    pub constraints: Constraints,
    /// The size of each instance in this order.
    reached: BTreeMap<RecordId, Reached>,
    /// Reaches those sizes, perhaps with more moves than it needs.
    pub known: Order,
    nearest: OnceLock<Order>,
    resized: OnceLock<BTreeMap<RecordId, u64>>,
}

impl ChosenOrder {
    pub fn size(&self, id: RecordId) -> Option<u64> {
        Some(self.reached.get(&id)?.size)
    }

    pub fn is_optimal(&self, id: RecordId) -> bool {
        self.reached.get(&id).is_some_and(|reached| reached.is_proven)
    }

    pub fn instances(&self) -> usize {
        self.reached.len()
    }

    /// Whether `order` makes every instance as small as this order does.
    pub fn is_matched_by(&self, scenario: &Scenario, order: &Order) -> bool {
        let instances = self.reached.keys().copied();
        let last = instances.clone().max();
        let after =
            scenario.edited(order.apply_to_all(scenario, instances), |user| Some(user) <= last);
        self.reached.iter().all(|(&id, reached)| after.size(id) <= reached.size)
    }

    /// The same choice, with another order of the same sizes as the known one.
    pub fn starting_from(self, known: Order) -> Self {
        Self { nearest: OnceLock::from(known.clone()), known, resized: OnceLock::new(), ..self }
    }

    pub fn total_size(&self) -> u128 {
        self.reached.values().map(|reached| u128::from(reached.size)).sum()
    }

    /// Returns `careful` if it reaches the same sizes as this order, and this order if not.
    pub fn or_as_small(self, careful: Option<Self>) -> Self {
        let is_as_small =
            |careful: &Self| self.reached.keys().all(|&id| careful.size(id) == self.size(id));
        match careful.filter(is_as_small) {
            Some(careful) => Self { reached: self.reached, ..careful },
            None => self,
        }
    }

    /// The least disruptive order. It is slower to find than the size, so it is found on demand.
    pub fn order(&self, scenario: &Scenario) -> &Order {
        let nearest = || {
            let (&id, reached) = self.reached.first_key_value()?;
            Some(
                OrderSearch::new(scenario, id, &self.constraints)?
                    .nearest(&self.known, reached.size),
            )
        };
        self.nearest.get_or_init(|| nearest().unwrap_or_else(|| self.known.clone()))
    }

    /// The new size of every record that the advised order reaches.
    pub fn resized(&self, scenario: &Scenario) -> &BTreeMap<RecordId, u64> {
        let edits = || self.order(scenario).apply_to_all(scenario, self.reached.keys().copied());
        self.resized.get_or_init(|| scenario.edited(edits(), |_| true).sizes())
    }
}

pub struct Chooser<'a> {
    pub analysis: &'a Analysis,
    pub scenario: &'a Scenario<'a>,
    /// The same types on each other target that the order must suit.
    pub others: &'a [Verified],
    /// How many steps the search for the least size may take.
    pub steps: usize,
}

impl Chooser<'_> {
    /// None if no order that obeys `asked` makes any of the `instances` smaller.
    pub fn choose(&self, instances: &[RecordId], asked: &Constraints) -> Option<ChosenOrder> {
        let (verified, program) = (self.scenario.verified, &self.scenario.verified.program);
        let instances: Vec<RecordId> =
            instances.iter().copied().filter(|&id| is_reorderable(verified, id)).collect();
        let first = *instances.first()?;
        let is_as_read = self.others.is_empty() && self.scenario.is_unedited();
        if is_as_read && !instances.iter().any(|&id| has_slack(self.analysis, id)) {
            return None;
        }
        let constraints =
            asked.fixing(instances.iter().flat_map(|&id| fixed_members(verified, id)));
        let chosen = self.under(&instances, constraints)?;
        // A last array of one element may stand for a longer one, so it moves only if it must.
        if ends_in(program, first, &[Extent::Array(1)])
            && let last = program[first].members.len() - 1
            && let Some(careful) = self.under(&instances, chosen.constraints.fixing([last]))
            && careful.total_size() == chosen.total_size()
        {
            return Some(careful);
        }
        Some(chosen)
    }

    fn under(&self, instances: &[RecordId], constraints: Constraints) -> Option<ChosenOrder> {
        let (reached, known, nearest) = if let ([id], []) = (instances, self.others) {
            let search = OrderSearch::new(self.scenario, *id, &constraints)?.within(self.steps);
            let padding = if self.scenario.is_unedited() {
                spare_bytes(self.analysis, *id)
            } else {
                search.bytes_beside_members()
            };
            let least = search.least(padding).filter(|least| least.size < search.size())?;
            let reached = Reached { size: least.size, is_proven: least.is_proven };
            (BTreeMap::from([(*id, reached)]), least.order, OnceLock::new())
        } else {
            let (reached, order) = self.common_order(instances, &constraints)?;
            (reached, order.clone(), OnceLock::from(order))
        };
        Some(ChosenOrder { constraints, reached, known, nearest, resized: OnceLock::new() })
    }

    fn common_order(
        &self,
        instances: &[RecordId],
        constraints: &Constraints,
    ) -> Option<(BTreeMap<RecordId, Reached>, Order)> {
        let others: Vec<Scenario> = self.others.iter().map(Scenario::new).collect();
        let mut common = CommonOrder::new(constraints);
        let alone = |&id: &RecordId| {
            let least = common.add(self.scenario, id)?;
            Some(Reached { size: least.size, is_proven: least.is_proven })
        };
        let alone: Vec<Reached> = instances.iter().map(alone).collect::<Option<_>>()?;
        for other in &others {
            instances.iter().for_each(|&id| _ = common.add(other, id));
        }
        let order = common.find()?;
        // One instance may hold another, so the sizes come from the edit as a whole.
        let (edits, last) =
            (order.apply_to_all(self.scenario, instances.iter().copied()), *instances.last()?);
        let after = self.scenario.edited(edits, |user| user <= last);
        let reached = |(&id, alone): (&RecordId, Reached)| {
            let size = after.size(id);
            (id, Reached { size, is_proven: alone.is_proven && size == alone.size })
        };
        Some((instances.iter().zip(alone).map(reached).collect(), order))
    }
}

/// The type's own padding in bytes, plus the tail bytes that a flexible array covers.
pub fn spare_bytes(analysis: &Analysis, id: RecordId) -> u64 {
    let is_open_ended =
        ends_in(&analysis.verified.program, id, &[Extent::Flexible, Extent::Array(0)]);
    let tail = match analysis.verified.predictive_layout(id) {
        Some(layout) if is_open_ended => layout.size.saturating_sub(layout.members_end_bit / 8),
        _ => 0,
    };
    analysis.bits(id).own_padding / 8 + tail
}

/// Whether an order might be smaller. A size is a multiple of the alignment, so a type with less
/// padding than its alignment cannot shrink.
pub fn has_slack(analysis: &Analysis, id: RecordId) -> bool {
    analysis.verified.predictive_layout(id).is_some_and(|layout| {
        let has_choice = layout.fields.len() > 1 || layout.bases.len() > 1;
        let has_room = spare_bytes(analysis, id) >= layout.align.into();
        has_choice && (has_room || !layout.virtual_bases.is_empty())
    })
}
