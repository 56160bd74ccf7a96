//! One member order for several instances of a declaration, whose members take room differently.

use foldhash::HashMap;

use super::constraints::Constraints;
use super::moves::count_moves;
use super::permutation::Order;
use super::search::{Least, OrderSearch};
use super::trial::best_by_trial;
use crate::abi::{self, Footprint};
use crate::model::RecordId;
use crate::verify::Scenario;

/// At most this many representatives have their own best order tried on all the others.
const CANDIDATES: usize = 8;

/// Instances with equal keys have equal sizes in every order.
#[derive(PartialEq, Eq, Hash)]
struct Key {
    target: &'static str,
    size: u64,
    members_start: u64,
    footprints: Vec<Footprint>,
    /// Among several bases or empty classes, it matters which class is which.
    classes: Vec<RecordId>,
}

/// Stands for all the instances that have one key.
struct Representative<'a> {
    search: OrderSearch<'a>,
    least: Least,
    instances: u128,
}

pub struct CommonOrder<'a> {
    constraints: &'a Constraints,
    distinct: Vec<Representative<'a>>,
    positions: HashMap<Key, usize>,
}

impl<'a> CommonOrder<'a> {
    pub fn new(constraints: &'a Constraints) -> Self {
        Self { constraints, distinct: Vec::new(), positions: HashMap::default() }
    }

    /// Returns what the instance could reach on its own.
    pub fn add(&mut self, scenario: &'a Scenario<'a>, id: RecordId) -> Option<&Least> {
        let (declaration, target) = (scenario.declaration(id), scenario.verified.target);
        scenario.verified.predictive_layout(id)?;
        let search = OrderSearch::new(scenario, id, self.constraints)?;
        let is_particular = declaration.bases.len() > 1
            || declaration.fields.iter().any(|field| field.no_unique_address);
        let key = Key {
            target: target.name,
            size: search.size(),
            members_start: search.layout().members_start,
            footprints: abi::footprints(declaration, target, scenario).ok()?,
            classes: if is_particular { declaration.dependencies().collect() } else { Vec::new() },
        };
        let position = self.positions.get(&key).copied().unwrap_or(self.distinct.len());
        if position == self.distinct.len() {
            let least = search.least(search.bytes_beside_members())?;
            self.positions.insert(key, position);
            self.distinct.push(Representative { search, least, instances: 0 });
        }
        self.distinct[position].instances += 1;
        Some(&self.distinct[position].least)
    }

    /// The sum of all instances' sizes. None if the order makes any of them grow.
    fn total(&self, order: &Order) -> Option<u128> {
        let weighed = |one: &Representative| {
            let size = one.search.size_in(order);
            (size <= one.search.size()).then(|| u128::from(size) * one.instances)
        };
        self.distinct.iter().map(weighed).sum()
    }

    /// The order with the least total, if that is less than the present one.
    pub fn find(&self) -> Option<Order> {
        let sum = |size: fn(&Representative) -> u64| -> u128 {
            self.distinct.iter().map(|one| u128::from(size(one)) * one.instances).sum()
        };
        let (present, ideal) = (sum(|one| one.search.size()), sum(|one| one.least.size));
        let shrinking = self.distinct.iter().filter(|one| one.least.size < one.search.size());
        let nearest = |one: &Representative| one.search.nearest(&one.least.order, one.least.size);
        let mut orders: Vec<Order> = shrinking.take(CANDIDATES).map(nearest).collect();
        if present > ideal && orders.iter().all(|order| self.total(order) != Some(ideal)) {
            let greedy = self.distinct.iter().take(CANDIDATES).map(|one| one.search.greedy());
            let starts = orders.iter().map(|order| order.members.clone()).chain(greedy).collect();
            let count = self.distinct[0].least.order.members.len();
            let best = best_by_trial(count, self.constraints, starts, |order| self.total(order));
            orders.extend(best.map(|best| best.order));
        }
        let rated = orders.into_iter().filter_map(|order| Some((self.total(&order)?, order)));
        let (total, order) =
            rated.min_by_key(|(total, order)| (*total, count_moves(&order.members)))?;
        (total < present).then_some(order)
    }
}
