//! One member order for several instances of a declaration, whose members take room differently.

use foldhash::HashMap;

use super::order::{Constraints, Least, Subject, best_order, count_moves};
use super::permutation::Order;
use super::scenario::Scenario;
use crate::abi::{self, Footprint};
use crate::model::RecordId;

/// Shapes whose own best order is tried for all the others.
const CANDIDATES: usize = 8;

/// Instances with one key have one size in every order.
#[derive(PartialEq, Eq, Hash)]
struct Key {
    target: &'static str,
    size: u64,
    members_start: u64,
    footprints: Vec<Footprint>,
    /// Among several bases or empty classes, it matters which class is which.
    classes: Vec<RecordId>,
}

struct Shape<'a> {
    subject: Subject<'a>,
    least: Least,
    instances: u128,
}

pub struct Shapes<'a> {
    constraints: &'a Constraints,
    distinct: Vec<Shape<'a>>,
    positions: HashMap<Key, usize>,
}

impl<'a> Shapes<'a> {
    pub fn new(constraints: &'a Constraints) -> Self {
        Self { constraints, distinct: Vec::new(), positions: HashMap::default() }
    }

    /// Returns what the instance could reach on its own.
    pub fn add(&mut self, scenario: &'a Scenario<'a>, id: RecordId) -> Option<&Least> {
        let (declaration, target) = (scenario.declaration(id), scenario.verified.target);
        scenario.verified.predictive_layout(id)?;
        let subject = Subject::new(scenario, id, self.constraints)?;
        let is_particular = declaration.bases.len() > 1
            || declaration.fields.iter().any(|field| field.no_unique_address);
        let key = Key {
            target: target.name,
            size: subject.size(),
            members_start: subject.layout().members_start,
            footprints: abi::footprints(declaration, target, scenario).ok()?,
            classes: if is_particular { declaration.dependencies().collect() } else { Vec::new() },
        };
        let position = self.positions.get(&key).copied().unwrap_or(self.distinct.len());
        if position == self.distinct.len() {
            let least = subject.least(subject.bytes_beside_members())?;
            self.positions.insert(key, position);
            self.distinct.push(Shape { subject, least, instances: 0 });
        }
        self.distinct[position].instances += 1;
        Some(&self.distinct[position].least)
    }

    /// The sum of all instances' sizes. None if the order makes any of them grow.
    fn total(&self, order: &Order) -> Option<u128> {
        let weighed = |shape: &Shape| {
            let size = shape.subject.size_in(order);
            (size <= shape.subject.size()).then(|| u128::from(size) * shape.instances)
        };
        self.distinct.iter().map(weighed).sum()
    }

    /// The order with the least total, if that is less than the present one.
    pub fn common_order(&self) -> Option<Order> {
        let sum = |size: fn(&Shape) -> u64| -> u128 {
            self.distinct.iter().map(|shape| u128::from(size(shape)) * shape.instances).sum()
        };
        let (present, ideal) = (sum(|shape| shape.subject.size()), sum(|shape| shape.least.size));
        let shrinking =
            self.distinct.iter().filter(|shape| shape.least.size < shape.subject.size());
        let nearest = |shape: &Shape| shape.subject.nearest(&shape.least.order, shape.least.size);
        let mut orders: Vec<Order> = shrinking.take(CANDIDATES).map(nearest).collect();
        if present > ideal && orders.iter().all(|order| self.total(order) != Some(ideal)) {
            let greedy = self.distinct.iter().take(CANDIDATES).map(|shape| shape.subject.greedy());
            let starts = orders.iter().map(|order| order.members.clone()).chain(greedy).collect();
            let count = self.distinct[0].least.order.members.len();
            let best = best_order(count, self.constraints, starts, |order| self.total(order));
            orders.extend(best.map(|best| best.order));
        }
        let rated = orders.into_iter().filter_map(|order| Some((self.total(&order)?, order)));
        let (total, order) =
            rated.min_by_key(|(total, order)| (*total, count_moves(&order.members)))?;
        (total < present).then_some(order)
    }
}
