//! Chooses the member order for one declaration: the smallest that harms no instance on any target.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use super::order::{Constraints, Subject, ends_in, fixed_members};
use super::permutation::Order;
use super::scenario::Scenario;
use super::shapes::Shapes;
use crate::explain::Analysis;
use crate::model::{Extent, Naming, RecordId, RecordKind};
use crate::verify::{Edits, Verified};

/// Whether the type has a declaration whose members can be reordered, and rules that say what then.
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

/// Its methods take the scenario in which it was chosen.
pub struct ChosenOrder {
    pub constraints: Constraints,
    /// For each instance.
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

    fn total_size(&self) -> u128 {
        self.reached.values().map(|reached| u128::from(reached.size)).sum()
    }

    /// `careful`, if it reaches the same sizes.
    pub fn or_as_small(self, careful: Option<Self>) -> Self {
        let is_as_small =
            |careful: &Self| self.reached.keys().all(|&id| careful.size(id) == self.size(id));
        match careful.filter(is_as_small) {
            Some(careful) => Self { reached: self.reached, ..careful },
            None => self,
        }
    }

    /// The order to advise. It costs more to find than the size does, so it waits to be asked for.
    pub fn order(&self, scenario: &Scenario) -> &Order {
        let nearest = || {
            let (&id, reached) = self.reached.first_key_value()?;
            Some(Subject::new(scenario, id, &self.constraints)?.nearest(&self.known, reached.size))
        };
        self.nearest.get_or_init(|| nearest().unwrap_or_else(|| self.known.clone()))
    }

    /// Each instance's declaration in the advised order.
    pub fn edits(&self, scenario: &Scenario) -> Edits {
        scenario.reordered(self.reached.keys().copied(), self.order(scenario))
    }

    /// The new size of every record that the advised order reaches.
    pub fn resized(&self, scenario: &Scenario) -> &BTreeMap<RecordId, u64> {
        self.resized.get_or_init(|| scenario.edited(self.edits(scenario), |_| true).sizes())
    }
}

pub struct OrderSearch<'a> {
    pub analysis: &'a Analysis,
    pub scenario: &'a Scenario<'a>,
    /// The same types on each other target that the order must suit.
    pub others: &'a [Verified],
}

impl OrderSearch<'_> {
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
        let constraints = asked.fixing(instances.iter().flat_map(|&id| fixed_members(program, id)));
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
            let subject = Subject::new(self.scenario, *id, &constraints)?;
            let padding = if self.scenario.is_unedited() {
                spare_bytes(self.analysis, *id)
            } else {
                subject.bytes_beside_members()
            };
            let least = subject.least(padding).filter(|least| least.size < subject.size())?;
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
        let mut shapes = Shapes::new(constraints);
        let alone = |&id: &RecordId| {
            let least = shapes.add(self.scenario, id)?;
            Some(Reached { size: least.size, is_proven: least.is_proven })
        };
        let alone: Vec<Reached> = instances.iter().map(alone).collect::<Option<_>>()?;
        for other in &others {
            instances.iter().for_each(|&id| _ = shapes.add(other, id));
        }
        let order = shapes.common_order()?;
        // One instance may hold another, so the sizes come from the edit as a whole.
        let (edits, last) =
            (self.scenario.reordered(instances.iter().copied(), &order), *instances.last()?);
        let after = self.scenario.edited(edits, |user| user <= last);
        let reached = |(&id, alone): (&RecordId, Reached)| {
            let size = after.size(id);
            (id, Reached { size, is_proven: alone.is_proven && size == alone.size })
        };
        Some((instances.iter().zip(alone).map(reached).collect(), order))
    }
}

/// The padding between and after its parts, and what a flexible array covers of the size.
pub fn spare_bytes(analysis: &Analysis, id: RecordId) -> u64 {
    let is_open_ended =
        ends_in(&analysis.verified.program, id, &[Extent::Flexible, Extent::Array(0)]);
    let tail = match analysis.verified.predictive_layout(id) {
        Some(layout) if is_open_ended => layout.size.saturating_sub(layout.members_end_bit / 8),
        _ => 0,
    };
    analysis.bits(id).own_padding / 8 + tail
}

/// A size is a multiple of the alignment, so less padding than that cannot be saved.
pub fn has_slack(analysis: &Analysis, id: RecordId) -> bool {
    analysis.verified.predictive_layout(id).is_some_and(|layout| {
        let has_choice = layout.fields.len() > 1 || layout.bases.len() > 1;
        let has_room = spare_bytes(analysis, id) >= layout.align.into();
        has_choice && (has_room || !layout.virtual_bases.is_empty())
    })
}
