//! Packing and the search for the nearest order, against trying every order.

use std::ops::Range;
use std::sync::LazyLock;

use proptest::prelude::*;

use super::constraints::Constraints;
use super::moves::{count_moves, moves};
use super::pack::{Packing, greedy, pack};
use super::problem::Problem;
use super::trial::permutations;
use super::{heuristics, nearest};
use crate::abi::{Cursor, Footprint};

const MEMBERS: usize = 6;

static EVERY_ORDER: LazyLock<Vec<Vec<usize>>> = LazyLock::new(|| permutations(MEMBERS));

#[derive(Debug)]
struct Case {
    footprints: Vec<Footprint>,
    constraints: Constraints,
    start_byte: u64,
}

impl Case {
    fn problem(&self) -> Problem {
        Problem::new(&self.footprints, &self.constraints, self.start_byte)
    }

    /// By the engine's cursor alone, with none of the problem's reductions.
    fn end_of(&self, order: &[usize]) -> u64 {
        let mut cursor = Cursor::at_byte(self.start_byte);
        for &member in order {
            cursor.place(self.footprints[member]);
        }
        cursor.end()
    }

    /// Says pair by pair what `Constraints::allows` finds in one pass.
    fn obeys(&self, order: &[usize]) -> bool {
        let Constraints { fixed, unmoved, boundaries, before, together, .. } = &self.constraints;
        let may_swap = |earlier: usize, later: usize| {
            fixed.range(earlier..=later).next().is_none()
                && boundaries.range(earlier + 1..=later).next().is_none()
                && !(unmoved.contains(&earlier) && unmoved.contains(&later))
                && !before.contains(&(earlier, later))
        };
        let is_permutation = (0..MEMBERS).all(|member| order.contains(&member));
        let passes_freely = |place: usize| {
            let mut passed = order[place..].iter().filter(|&&member| member < order[place]);
            passed.all(|&member| may_swap(member, order[place]))
        };
        let is_whole = |run: &Range<usize>| {
            order.windows(run.len()).any(|window| window.iter().copied().eq(run.clone()))
        };
        order.len() == MEMBERS
            && is_permutation
            && (0..MEMBERS).all(passes_freely)
            && together.iter().all(is_whole)
    }

    fn allowed_orders(&self) -> impl Iterator<Item = &'static Vec<usize>> {
        EVERY_ORDER.iter().filter(|order| self.obeys(order))
    }

    fn least_end(&self) -> u64 {
        self.allowed_orders().map(|order| self.end_of(order)).min().unwrap()
    }

    fn moves_for(&self, order: &[usize]) -> usize {
        moves(order, &self.constraints.unmoved, |_| 0).len()
    }
}

fn cases() -> impl Strategy<Value = Case> {
    let member = (0..4u32, 1..4u64, prop::option::weighted(0.25, 1..9u64));
    let some = || prop::collection::btree_set(0..3 * MEMBERS, 0..4);
    let pairs = prop::collection::vec((0..MEMBERS, 0..MEMBERS), 0..4);
    let runs = prop::collection::vec((0..MEMBERS - 1).prop_map(|first| first..first + 2), 0..3);
    let members = prop::collection::vec(member, MEMBERS);
    (members, any::<bool>(), 0..9u64, [some(), some(), some()], pairs, runs).prop_map(
        |(members, is_microsoft, start_byte, mut sets, before, together)| {
            let footprint = |(log, count, width): (u32, u64, Option<u64>)| {
                let (unit, align) = (8 << log, 8 << log);
                match width {
                    Some(width) if is_microsoft => Footprint::UnitBits { width, unit, align },
                    Some(width) => Footprint::Bits { width, unit, align, requested: 1 },
                    None => Footprint::Whole { size: unit * count, align },
                }
            };
            sets.iter_mut().for_each(|set| set.retain(|&member| member < MEMBERS));
            let [fixed, unmoved, boundaries] = sets;
            Case {
                footprints: members.into_iter().map(footprint).collect(),
                constraints: Constraints {
                    fixed,
                    unmoved,
                    boundaries,
                    before,
                    together,
                    keeps_bases: false,
                },
                start_byte,
            }
        },
    )
}

proptest! {
    #![proptest_config(crate::testing::seeded(200))]

    #[test]
    fn the_problem_and_the_constraints_judge_every_order_rightly(case in cases()) {
        let problem = case.problem();
        for order in EVERY_ORDER.iter() {
            prop_assert_eq!(case.constraints.allows(order), case.obeys(order), "{:?}", order);
        }
        for order in case.allowed_orders() {
            prop_assert_eq!(problem.end_of(&problem.runs_in(order)), case.end_of(order), "{:?}", order);
        }
    }

    #[test]
    fn packing_reaches_the_least_end_and_proves_it(case in cases()) {
        let (problem, least) = (case.problem(), case.least_end());
        let Packing::Found(order) = pack(&problem, least, &mut 100_000) else {
            return Err(TestCaseError::fail(format!("missed {least}")));
        };
        let order = problem.members_in(&order);
        prop_assert!(case.obeys(&order) && case.end_of(&order) == least, "{:?}", order);
        prop_assert!(matches!(pack(&problem, least - 8, &mut 100_000), Packing::Impossible));
        prop_assert!(case.obeys(&problem.members_in(&greedy(&problem))));
        prop_assert!(case.obeys(&problem.members_in(&heuristics::filling_holes(&problem))));
    }

    #[test]
    fn the_nearest_order_has_the_fewest_moves(case in cases(), spare_bytes in 0..3u64) {
        let (problem, limit) = (case.problem(), case.least_end() + 8 * spare_bytes);
        let fitting = case.allowed_orders().filter(|order| case.end_of(order) <= limit);
        let fewest = fitting.map(|order| case.moves_for(order)).min().unwrap();
        let runs = nearest::nearest(&problem, limit, MEMBERS).unwrap();
        let order = problem.members_in(&runs);
        prop_assert!(case.obeys(&order) && case.end_of(&order) <= limit, "{:?}", order);
        prop_assert_eq!(case.moves_for(&order), fewest, "{:?}", order);
        if fewest > 0 {
            prop_assert_eq!(nearest::nearest(&problem, limit, fewest - 1), None);
        }
        let untangled = heuristics::untangled(runs.clone(), &problem, limit);
        prop_assert!(count_moves(&untangled) <= count_moves(&runs));
        let untangled = problem.members_in(&untangled);
        prop_assert!(case.obeys(&untangled) && case.end_of(&untangled) <= limit);
    }
}
