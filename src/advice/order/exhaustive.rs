//! Tries orders through the engine itself: all of them for a few members, else one move at a time.

use super::{Order, count_moves};

/// Up to this many members, every order is tried.
const EXHAUSTIVE: usize = 6;
/// Members placed in one search by single moves.
const WORK: usize = 60_000;

/// The order with the lowest score and then the fewest moves, and whether all were tried.
/// An order with no score is ruled out.
pub fn best_order<S: Ord>(
    fixed: &[bool],
    starts: Vec<Vec<usize>>,
    score: impl Fn(&Order) -> Option<S>,
) -> Option<(Vec<usize>, bool)> {
    let rated = |members: Vec<usize>| {
        let order = Order::of_members(members);
        Some(((score(&order)?, count_moves(&order.members)), order.members))
    };
    if fixed.len() <= EXHAUSTIVE {
        return Some((permutations(fixed).into_iter().filter_map(rated).min()?.1, true));
    }
    let mut best =
        starts.into_iter().chain([(0..fixed.len()).collect()]).filter_map(rated).min()?;
    let mut tries = WORK / fixed.len();
    loop {
        let neighbours = single_moves(&best.1, fixed).take(tries).inspect(|_| tries -= 1);
        match neighbours.filter_map(rated).min() {
            Some(better) if better.0 < best.0 => best = better,
            _ => return Some((best.1, false)),
        }
    }
}

/// Every order in which nothing crosses a fixed position, those with fewer moves first.
pub fn permutations(fixed: &[bool]) -> Vec<Vec<usize>> {
    let (mut orders, mut floor) = (vec![Vec::new()], 0);
    for (item, &is_fixed) in fixed.iter().enumerate() {
        let first = if is_fixed { item } else { floor };
        let with_item =
            |order: &Vec<usize>, at: usize| [&order[..at], &[item], &order[at..]].concat();
        orders = orders
            .iter()
            .flat_map(|order| (first..=item).rev().map(move |at| with_item(order, at)))
            .collect();
        floor = if is_fixed { item + 1 } else { floor };
    }
    orders.sort_by_cached_key(|order| count_moves(order));
    orders
}

pub fn single_moves<'a>(
    order: &'a [usize],
    fixed: &'a [bool],
) -> impl Iterator<Item = Vec<usize>> + 'a {
    let is_free = |at: &usize| !fixed[*at];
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
