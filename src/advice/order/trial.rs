//! Finds a small order by laying whole orders out, where `pack` cannot model the record: empty
//! classes that may not share an address, and several instances that share one order.

use super::constraints::Constraints;
use super::moves::count_moves;
use super::permutation::Order;

/// Up to this many members, every order is tried.
const EXHAUSTIVE: usize = 6;
/// With more members, one move is tried at a time, until this many members have been laid out.
const WORK: usize = 60_000;

pub struct Best {
    pub order: Order,
    /// Every order was tried.
    pub is_proven: bool,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Rated<S> {
    score: S,
    moves: usize,
    members: Vec<usize>,
}

/// The order of `count` members with the lowest score, and then the fewest moves. An order with no
/// score is ruled out.
pub fn best_by_trial<S: Ord>(
    count: usize,
    constraints: &Constraints,
    starts: Vec<Vec<usize>>,
    score: impl Fn(&Order) -> Option<S>,
) -> Option<Best> {
    let rated = |members: Vec<usize>| {
        if !constraints.allows(&members) {
            return None;
        }
        let order = Order::of_members(members);
        let (score, moves) = (score(&order)?, count_moves(&order.members));
        Some(Rated { score, moves, members: order.members })
    };
    if count <= EXHAUSTIVE {
        let best = permutations(count).into_iter().filter_map(rated).min()?;
        return Some(Best { order: Order::of_members(best.members), is_proven: true });
    }
    let mut best = starts.into_iter().chain([(0..count).collect()]).filter_map(rated).min()?;
    let mut tries = WORK / count;
    loop {
        let neighbours =
            single_moves(&best.members, constraints).take(tries).inspect(|_| tries -= 1);
        match neighbours.filter_map(rated).min() {
            Some(next) if (&next.score, next.moves) < (&best.score, best.moves) => best = next,
            _ => return Some(Best { order: Order::of_members(best.members), is_proven: false }),
        }
    }
}

/// Every order of `count` items, those with fewer moves first.
pub fn permutations(count: usize) -> Vec<Vec<usize>> {
    let mut orders = vec![Vec::new()];
    for item in 0..count {
        let with_item =
            |order: &Vec<usize>, at: usize| [&order[..at], &[item], &order[at..]].concat();
        orders = orders
            .iter()
            .flat_map(|order| (0..=item).rev().map(move |at| with_item(order, at)))
            .collect();
    }
    orders.sort_by_cached_key(|order| count_moves(order));
    orders
}

/// Each order that is one move away, and in which nothing crosses a fixed member.
pub fn single_moves<'a>(
    order: &'a [usize],
    constraints: &'a Constraints,
) -> impl Iterator<Item = Vec<usize>> + 'a {
    let is_free = |at: &usize| !constraints.fixed.contains(at);
    (0..order.len()).filter(is_free).flat_map(move |from| {
        let places =
            (0..from).rev().take_while(is_free).chain((from + 1..order.len()).take_while(is_free));
        places.map(move |to| {
            let mut moved = order.to_vec();
            let item = moved.remove(from);
            moved.insert(to, item);
            moved
        })
    })
}
