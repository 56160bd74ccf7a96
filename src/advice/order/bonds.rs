//! Adapts the advised order to the source code: to its rules, and to the members that it groups.

use std::ops::Range;

use super::chosen::{Chooser, ChosenOrder};
use super::constraints::Constraints;
use super::permutation::Order;
use super::search::QUICK;
use crate::model::RecordId;

/// At most this many searches test which of one type's bonds can be kept.
const SEARCHES: usize = 48;

/// Members that belong together. An order keeps a bond unless that would cost a byte.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Bond {
    /// The members stay adjacent and in order, as a pointer and its count do.
    Adjacent(Range<usize>),
    /// No member enters or leaves the group, as with the members under one comment.
    Group(Range<usize>),
}

/// Why the order to write is not the advised order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Departure {
    /// The advised order breaks a rule of the source.
    Rule,
    /// The advised order breaks the bond at this position, and an equally small order keeps it.
    Bond(usize),
    /// After the other edits, the advised order is not the smallest.
    OtherEdits,
}

impl Bond {
    /// An order keeps the bond if it obeys any one of these.
    fn ways_to_keep(&self) -> Vec<Constraints> {
        let (Self::Adjacent(members) | Self::Group(members)) = self;
        let mut adjacent = Constraints::default();
        adjacent.together.push(members.clone());
        if matches!(self, Self::Adjacent(_)) {
            return vec![adjacent];
        }
        // A group's heading is not moved, so the group either stays whole while others pass it, or
        // is reordered within itself while nothing passes it.
        adjacent.unmoved.insert(members.start);
        let fenced = Constraints {
            boundaries: [members.start, members.end].into(),
            ..Constraints::default()
        };
        vec![adjacent, fenced]
    }
}

impl Chooser<'_> {
    /// The smallest order that obeys `rules`, with as many `bonds` kept as its size allows. Earlier
    /// bonds take precedence. None if no such order saves anything.
    pub fn order_to_write(
        &self,
        instances: &[RecordId],
        advised: Option<&Order>,
        rules: &Constraints,
        bonds: &[Bond],
    ) -> Option<(Order, Option<Departure>)> {
        let smallest = self.choose(instances, rules)?;
        let departure = match advised {
            Some(order) if order.bases.is_some() || !rules.allows(&order.members) => {
                Some(Departure::Rule)
            }
            Some(order) if smallest.is_matched_by(self.scenario, order) => None,
            _ => Some(Departure::OtherEdits),
        };
        let order = advised.filter(|_| departure.is_none());
        let order = order.unwrap_or_else(|| smallest.order(self.scenario)).clone();

        let is_kept = |way: &Constraints| way.allows(&order.members);
        let ways_of = |bond: &Bond| {
            let mut ways = bond.ways_to_keep();
            ways.sort_by_cached_key(|way| !is_kept(way));
            ways
        };
        let ways: Vec<Vec<Constraints>> = bonds.iter().map(ways_of).collect();
        if ways.iter().all(|ways| is_kept(&ways[0])) {
            return Some((order, departure));
        }
        let chooser = Chooser { steps: QUICK, ..*self };
        let best = smallest.starting_from(order.clone());
        let mut keeper = BondKeeper { chooser, instances, best, searches: SEARCHES };
        keeper.keep(&ways);
        let bonded = keeper.best.order(self.scenario).clone();
        let is_mended = |ways: &Vec<Constraints>| {
            !is_kept(&ways[0]) && ways.iter().any(|way| way.allows(&bonded.members))
        };
        Some(match ways.iter().position(is_mended) {
            Some(bond) => (bonded, departure.or(Some(Departure::Bond(bond)))),
            None => (order, departure),
        })
    }
}

/// Adds bonds to the constraints of an order, for as long as its size stays the same.
struct BondKeeper<'a> {
    chooser: Chooser<'a>,
    instances: &'a [RecordId],
    best: ChosenOrder,
    /// How many more searches may be made.
    searches: usize,
}

impl BondKeeper<'_> {
    /// Tries all the bonds at once, and halves the list if they cannot all be kept.
    fn keep(&mut self, bonds: &[Vec<Constraints>]) {
        if let [ways] = bonds {
            ways.iter().any(|way| self.try_to_add([way]));
        } else if !self.try_to_add(bonds.iter().map(|ways| &ways[0])) {
            let (earlier, later) = bonds.split_at(bonds.len() / 2);
            self.keep(earlier);
            self.keep(later);
        }
    }

    fn try_to_add<'w>(&mut self, ways: impl IntoIterator<Item = &'w Constraints>) -> bool {
        let stricter = ways.into_iter().fold(self.best.constraints.clone(), Constraints::and);
        if stricter.allows(&self.best.known.members) {
            self.best.constraints = stricter;
            return true;
        }
        let Some(searches) = self.searches.checked_sub(1) else { return false };
        self.searches = searches;
        let found = self.chooser.choose(self.instances, &stricter);
        let found = found.filter(|found| found.total_size() <= self.best.total_size());
        found.map(|found| self.best = found).is_some()
    }
}
