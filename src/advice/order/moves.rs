//! Says an order as the fewest moves from the source order.

use crate::schema::Move;

/// For each member, whether it moves. Where there is a choice, the heavier members stay.
pub fn moved_members(order: &[usize], weight: impl Fn(usize) -> u64) -> Vec<bool> {
    // The heaviest longest rising run, with a Fenwick tree of the best run that ends below a member.
    type Run = (usize, u64, Option<usize>);
    let mut tree: Vec<Run> = vec![(0, 0, None); order.len() + 1];
    let best_below = |tree: &[Run], end: usize| {
        let nodes = std::iter::successors(Some(end), |&at| Some(at & at.wrapping_sub(1)));
        nodes.take_while(|&at| at > 0).map(|at| tree[at]).max().unwrap_or_default()
    };
    let mut previous = vec![None; order.len()];
    for &member in order {
        let (length, total, last) = best_below(&tree, member);
        previous[member] = last;
        let run = (length + 1, total.saturating_add(weight(member)), Some(member));
        let mut at = member + 1;
        while let Some(node) = tree.get_mut(at) {
            *node = run.max(*node);
            at += at & at.wrapping_neg();
        }
    }
    let mut moved = vec![true; order.len()];
    for member in std::iter::successors(best_below(&tree, order.len()).2, |&it| previous[it]) {
        moved[member] = false;
    }
    moved
}

pub fn count_moves(order: &[usize]) -> usize {
    moved_members(order, |_| 0).into_iter().filter(|&moves| moves).count()
}

/// Made in turn, these turn the source order into `order`.
pub fn moves(order: &[usize], moved: &[bool], labels: &[String]) -> Vec<Move> {
    let step = |(position, &member): (usize, &usize)| {
        let before = position.checked_sub(1).map(|it| order[it]);
        let next_unmoved = || order[position..].iter().copied().find(|&it| !moved[it]);
        let run = order[position..].iter().take_while(|&&it| moved[it]);
        let goes_up = |anchor: &usize| run.clone().all(|it| anchor < it);
        let (side, anchor) = match (before, next_unmoved().filter(goes_up)) {
            (_, Some(after)) => ("before", after),
            (Some(before), None) => ("after", before),
            (None, None) => ("before", next_unmoved()?),
        };
        Some(Move {
            member: labels[member].clone(),
            side: side.to_owned(),
            anchor: labels[anchor].clone(),
        })
    };
    order.iter().enumerate().filter(|it| moved[*it.1]).filter_map(step).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded(256))]

        #[test]
        fn the_moves_made_in_turn_give_the_order(order in Just((0..9).collect::<Vec<usize>>()).prop_shuffle()) {
            let labels: Vec<String> = (0..9).map(|it| it.to_string()).collect();
            let mut list = labels.clone();
            for step in moves(&order, &moved_members(&order, |it| it as u64), &labels) {
                list.retain(|it| *it != step.member);
                let anchor = list.iter().position(|it| *it == step.anchor).unwrap();
                list.insert(anchor + usize::from(step.side == "after"), step.member);
            }
            prop_assert_eq!(list, order.iter().map(usize::to_string).collect::<Vec<_>>());
        }
    }
}
