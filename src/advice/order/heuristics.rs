//! Quick ways to an order near the source, for structs too large to search well.

use std::collections::VecDeque;

use super::moves::count_moves;
use super::problem::Problem;

/// Members that `untangled` may place, in all.
const STEPS: usize = 50_000;

/// Follows the source, and fills each hole with the nearest later members that narrow it.
pub fn filling_holes(problem: &Problem) -> Vec<usize> {
    let count = problem.class_of.len();
    let mut waiting = vec![VecDeque::new(); problem.classes.len()];
    (0..count).for_each(|member| waiting[problem.class_of[member]].push_back(member));
    let (mut order, mut cursor) = (Vec::with_capacity(count), problem.start);
    for (member, &class) in problem.class_of.iter().enumerate() {
        while waiting[class].front() == Some(&member) {
            let hole = problem.place(cursor, class).waste;
            let is_at_hand = |&other: &usize| {
                problem.classes[other].segment == problem.classes[class].segment
                    && problem.classes[other].named.is_none()
                    && !waiting[other].is_empty()
            };
            let narrows = |&other: &usize| {
                let filled = problem.place(cursor, other);
                filled.waste == 0 && problem.place(filled.cursor, class).waste < hole
            };
            let chosen = if hole == 0 {
                class
            } else {
                let fillers = (0..waiting.len()).filter(is_at_hand).filter(narrows);
                fillers.min_by_key(|&filler| waiting[filler][0]).unwrap_or(class)
            };
            order.extend(waiting[chosen].pop_front());
            cursor = problem.place(cursor, chosen).cursor;
        }
    }
    order
}

/// Puts neighbours back in their source order, wherever that costs no room and no move.
pub fn untangled(mut order: Vec<usize>, problem: &Problem, limit: u64) -> Vec<usize> {
    let (moves, mut at) = (count_moves(&order), 1);
    for _ in 0..STEPS / order.len().max(1) {
        let Some(tangled) = (at..order.len()).find(|&next| order[next - 1] > order[next]) else {
            break;
        };
        order.swap(tangled - 1, tangled);
        if problem.end_of(&order) <= limit && count_moves(&order) <= moves {
            at = (tangled - 1).max(1);
        } else {
            order.swap(tangled - 1, tangled);
            at = tangled + 1;
        }
    }
    order
}
