//! The bounds, reductions and heuristics. They change no answer for a small struct, only the work
//! that it takes, so trying every order cannot test them.

use super::beam::{Action, Beam, Disruption, State};
use super::constraints::Constraints;
use super::heuristics::{filling_holes, untangled};
use super::pack::{Packing, greedy, pack};
use super::problem::Problem;
use crate::abi::{Cursor, Footprint};

fn whole(size: u64, align: u64) -> Footprint {
    Footprint::Whole { size: size * 8, align: align * 8 }
}

fn problem(footprints: &[Footprint], fixed: &[usize]) -> Problem {
    Problem::new(footprints, &Constraints::default().fixing(fixed.iter().copied()), 0)
}

fn integers(sizes: &[u64]) -> Problem {
    problem(&sizes.iter().map(|&size| whole(size, size)).collect::<Vec<_>>(), &[])
}

#[test]
fn each_bound_proves_the_least_end_without_a_step() {
    let bits = |width, unit| Footprint::UnitBits { width, unit, align: unit };
    for (problem, least_bytes) in [
        (problem(&[whole(4, 8), whole(4, 8), whole(1, 1)], &[]), 12),
        (problem(&[whole(3, 8), whole(3, 8), whole(3, 8), whole(2, 2), whole(2, 2)], &[]), 19),
        (problem(&[bits(3, 32), bits(3, 32)], &[]), 4),
        (problem(&[bits(9, 32), bits(9, 32), bits(3, 16)], &[]), 6),
        (problem(&[whole(1, 1), whole(8, 8), whole(1, 1)], &[1]), 17),
        (problem(&[whole(1, 1), whole(1, 1), whole(4, 4), whole(1, 1), whole(4, 4)], &[2, 4]), 16),
    ] {
        let ending_by = |bytes: u64, mut steps| pack(&problem, bytes * 8, &mut steps);
        assert!(matches!(ending_by(least_bytes - 1, 0), Packing::Impossible), "{problem:?}");
        assert!(matches!(ending_by(least_bytes, 100), Packing::Found(_)), "{problem:?}");
    }
}

#[test]
fn a_search_that_runs_out_of_steps_proves_nothing() {
    let footprints = [whole(1, 1), whole(4, 4), whole(3, 1), whole(2, 2)];
    let problem = Problem::new(&footprints, &Constraints::default(), 1);
    assert!(matches!(pack(&problem, 88, &mut 1), Packing::OutOfSteps));
    assert!(matches!(pack(&problem, 88, &mut 100), Packing::Found(_)));
}

#[test]
fn members_that_waste_alike_are_one_class() {
    let alike = [whole(1, 1), whole(9, 1), whole(8, 8), whole(24, 8)];
    assert_eq!(problem(&alike, &[]).counts(), [2, 2]);
    // After the fixed member, nothing is aligned to more than 2.
    let behind_fixed = [whole(8, 8), whole(1, 1), whole(3, 1), whole(2, 2), whole(6, 2)];
    assert_eq!(problem(&behind_fixed, &[0]).counts(), [1, 2, 2]);
}

#[test]
fn the_greedy_order_takes_the_strictest_member_that_wastes_nothing() {
    assert_eq!(greedy(&integers(&[1, 8, 2, 4])), [1, 3, 2, 0]);
}

#[test]
fn holes_are_filled_with_the_nearest_members_that_fit() {
    assert_eq!(filling_holes(&integers(&[1, 8, 1, 8, 4, 2])), [0, 2, 5, 4, 1, 3]);
    assert_eq!(filling_holes(&integers(&[4, 8, 2, 4, 2])), [0, 2, 4, 1, 3]);
    assert_eq!(filling_holes(&integers(&[8, 4, 2, 1])), [0, 1, 2, 3]);
}

#[test]
fn neighbours_go_back_where_that_costs_no_room() {
    assert_eq!(untangled(vec![3, 2, 1, 0], &integers(&[4; 4]), 128), [0, 1, 2, 3]);
    let problem = integers(&[1, 8, 1, 1]);
    assert_eq!(untangled(vec![0, 3, 2, 1], &problem, 16 * 8), [0, 2, 3, 1]);
    assert_eq!(untangled(vec![0, 3, 2, 1], &problem, 18 * 8), [0, 1, 2, 3]);
}

fn start() -> State {
    State::new(Cursor::at_byte(0))
}

#[test]
fn a_full_beam_keeps_the_fewest_moves_and_the_least_waste() {
    let mut beam = Beam::new(6);
    for moves in 0..10 {
        beam.offer(
            State { cost: Disruption { moves, distance: 0 }, waste: 100 - moves as u64, ..start() },
            Some(Action::Keep),
        );
    }
    let kept: Vec<usize> = beam.narrow().iter().map(|state| state.cost.moves).collect();
    assert_eq!((kept, beam.logged()), (vec![0, 1, 2, 7, 8, 9], 7));
}

#[test]
fn only_states_with_one_future_are_merged() {
    let lifting = |classes: &[usize]| {
        classes.iter().fold(start(), |state, &class| state.lifting(class, 1).unwrap())
    };
    let mut beam = Beam::new(100);
    let hands: [&[usize]; 6] = [&[], &[0], &[1], &[0, 0], &[0, 1], &[1, 0]];
    for (hand, waste) in hands.into_iter().flat_map(|hand| [(hand, 0), (hand, 8)]) {
        for cursor in [Cursor::at_byte(0), Cursor::at_byte(1)] {
            for distance in [2, 1, 3] {
                beam.offer(
                    State {
                        waste,
                        cursor,
                        cost: Disruption { moves: 2, distance },
                        ..lifting(hand)
                    },
                    None,
                );
            }
        }
    }
    let kept = beam.narrow();
    assert_eq!(kept.len(), 5 * 2 * 2);
    assert!(kept.iter().all(|state| state.cost.distance == 1));
}
