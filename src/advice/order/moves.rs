//! Expresses an order as the fewest moves from the source order.

use std::collections::BTreeSet;

use super::permutation::Order;
use crate::schema::Side;

/// Takes `member` out, and puts it next to `anchor`. Both are positions in the source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Move {
    pub member: usize,
    pub side: Side,
    pub anchor: usize,
}

/// A member order, and the moves that give it when they are made in turn.
#[derive(Clone, Debug)]
pub struct Arrangement {
    pub order: Order,
    pub moves: Vec<Move>,
}

/// Members that are still in source order among themselves. The greatest chain stays in place, and
/// all other members move.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Chain {
    pinned: usize,
    length: usize,
    weight: u64,
    last: Option<usize>,
}

/// For each member, whether it moves. Pinned members stay, and of two choices the heavier stays.
fn moved_members(
    order: &[usize],
    pinned: &BTreeSet<usize>,
    weight: impl Fn(usize) -> u64,
) -> Vec<bool> {
    // A Fenwick tree holds the best chain that ends below each member.
    let mut tree = vec![Chain::default(); order.len() + 1];
    let best_below = |tree: &[Chain], end: usize| {
        let nodes = std::iter::successors(Some(end), |&at| Some(at & at.wrapping_sub(1)));
        nodes.take_while(|&at| at > 0).map(|at| tree[at]).max().unwrap_or_default()
    };
    let mut previous = vec![None; order.len()];
    for &member in order {
        let shorter = best_below(&tree, member);
        previous[member] = shorter.last;
        let chain = Chain {
            pinned: shorter.pinned + usize::from(pinned.contains(&member)),
            length: shorter.length + 1,
            weight: shorter.weight.saturating_add(weight(member)),
            last: Some(member),
        };
        let mut at = member + 1;
        while let Some(node) = tree.get_mut(at) {
            *node = chain.max(*node);
            at += at & at.wrapping_neg();
        }
    }
    let mut moved = vec![true; order.len()];
    let last = best_below(&tree, order.len()).last;
    for member in std::iter::successors(last, |&member| previous[member]) {
        moved[member] = false;
    }
    moved
}

pub fn count_moves(order: &[usize]) -> usize {
    moved_members(order, &BTreeSet::new(), |_| 0).into_iter().filter(|&moves| moves).count()
}

/// Made in turn, these turn the source order into `order`. None of them moves a `pinned` member.
pub fn moves(
    order: &[usize],
    pinned: &BTreeSet<usize>,
    weight: impl Fn(usize) -> u64,
) -> Vec<Move> {
    let moved = moved_members(order, pinned, weight);
    let move_to = |place: usize| {
        let previous = place.checked_sub(1).map(|previous| order[previous]);
        let next_unmoved = order[place..].iter().copied().find(|&member| !moved[member]);
        let run = order[place..].iter().take_while(|&&member| moved[member]);
        let goes_up = |anchor: &usize| run.clone().all(|member| anchor < member);
        let (side, anchor) = match (previous, next_unmoved.filter(goes_up)) {
            (_, Some(next)) => (Side::Before, next),
            (Some(previous), None) => (Side::After, previous),
            (None, None) => (Side::Before, next_unmoved?),
        };
        Some(Move { member: order[place], side, anchor })
    };
    (0..order.len()).filter(|&place| moved[order[place]]).filter_map(move_to).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded(256))]

        #[test]
        fn the_moves_made_in_turn_give_the_order(
            order in Just((0..9).collect::<Vec<usize>>()).prop_shuffle(),
            pinned in 0..10usize,
        ) {
            let mut list: Vec<usize> = (0..9).collect();
            for step in moves(&order, &BTreeSet::from([pinned]), |member| member as u64) {
                prop_assert_ne!(step.member, pinned);
                list.retain(|&member| member != step.member);
                let anchor = list.iter().position(|&member| member == step.anchor).unwrap();
                list.insert(anchor + usize::from(step.side == Side::After), step.member);
            }
            prop_assert_eq!(list, order);
        }
    }

    #[test]
    fn of_two_members_that_swap_the_lighter_moves() {
        let swapped = |weights: [u64; 2]| moves(&[1, 0], &BTreeSet::new(), |at| weights[at]);
        assert_eq!(swapped([8, 64]), [Move { member: 0, side: Side::After, anchor: 1 }]);
        assert_eq!(swapped([64, 8]), [Move { member: 1, side: Side::Before, anchor: 0 }]);
    }
}
