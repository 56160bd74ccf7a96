//! The searches on whole declarations, against laying out every order.

use proptest::prelude::*;

use super::moves::count_moves;
use super::trial::{best_by_trial, permutations, single_moves};
use super::{Constraints, Order, OrderSearch};
use crate::abi::Target;
use crate::model::{
    Access, Base, Compiler, Declaration, Dialect, Element, Extent, Field, Language, Member,
    Program, Record, RecordId, RecordKind, ScalarKind, Type, TypeExpr,
};
use crate::verify::{Scenario, Verified};

const DIALECT: Dialect = Dialect::new(Language::Cpp, Compiler::Clang);
/// The size of the one member of each class that a declaration may use. The last class is empty.
const CLASSES: [Option<u32>; 5] = [Some(1), Some(8), Some(2), Some(4), None];

fn integer(bytes: u32) -> Type {
    Type::scalar(ScalarKind::Fixed, bytes)
}

fn classes(triple: &str) -> Verified {
    let class = |bytes: Option<u32>| {
        let size = bytes.unwrap_or(1).into();
        let mut record = Record::new("Class".to_owned(), RecordKind::Struct, DIALECT, size);
        if let Some(bytes) = bytes {
            let member = Member::new("value".to_owned(), TypeExpr::Unknown, Access::Public);
            record.push_member(member, Field::new(0, integer(bytes)), 0);
        }
        record
    };
    let mut program = Program::default();
    program.records.extend(CLASSES.map(class));
    Verified::new(program, Target::from_triple(triple).unwrap())
}

fn fields(count: std::ops::Range<usize>) -> impl Strategy<Value = Vec<Field>> {
    let array = (0..4u32, 1..3u64).prop_map(|(log, count)| {
        Field::new(0, Type { extent: Extent::Array(count), ..integer(1 << log) })
    });
    let bits = (0..3u32, 1..8u32).prop_map(|(log, width)| Field {
        bit_width: Some(width),
        ..Field::new(0, integer(1 << log))
    });
    prop::collection::vec(prop_oneof![3 => array, 1 => bits], count)
}

fn declaration(bases: &[usize], fields: Vec<Field>) -> Declaration {
    let class = |&index: &usize| Element::Record(RecordId::new(index));
    let numbered = |(field, member)| Field { origin: Some(member), ..field };
    Declaration {
        bases: bases.iter().map(class).map(|class| Base { class, is_virtual: false }).collect(),
        fields: fields.into_iter().zip(0..).map(numbered).collect(),
        ..Declaration::new(DIALECT, false)
    }
}

fn targets() -> impl Strategy<Value = &'static str> {
    prop::sample::select(&["x86_64-linux-gnu", "x86_64-pc-windows-msvc"][..])
}

fn orders(count: usize) -> impl Iterator<Item = Order> {
    permutations(count).into_iter().map(Order::of_members)
}

proptest! {
    #![proptest_config(crate::testing::seeded(150))]

    #[test]
    fn the_least_size_is_reached_with_the_fewest_moves(triple in targets(), fields in fields(2..7)) {
        let (verified, free) = (classes(triple), Constraints::default());
        let (scenario, declaration) = (Scenario::new(&verified), declaration(&[], fields));
        let search = OrderSearch::edited(&scenario, &declaration, &free).unwrap();
        let rated = |order: Order| (search.size_in(&order), count_moves(&order.members));
        let every: Vec<(u64, usize)> = orders(declaration.fields.len()).map(rated).collect();

        let least = search.least(search.bytes_beside_members()).unwrap();
        prop_assert!(least.is_proven && search.size_in(&least.order) == least.size);
        let (size, moves) = rated(search.nearest(&least.order, least.size));
        let &(least_size, fewest_moves) = every.iter().min().unwrap();
        prop_assert_eq!((least.size, size, moves), (least_size, least_size, fewest_moves));

        let near = every.iter().filter(|&&(size, moves)| moves == 1 && size < search.size());
        let by_one_move = search.by_one_move(search.size() - 1);
        prop_assert_eq!(by_one_move.map(|(_, size)| size), near.map(|&(size, _)| size).min());

        let end = |order: Order| {
            scenario.lay_out(&order.apply(&declaration)).unwrap().members_end_bit.div_ceil(8)
        };
        let soonest = orders(declaration.fields.len()).map(end).min();
        let present = search.layout().members_end_bit.div_ceil(8);
        prop_assert_eq!(search.with_longest_tail().map(end), soonest.filter(|&end| end < present));
    }

    #[test]
    fn bases_move_only_where_that_saves(
        triple in targets(),
        bases in prop::sample::subsequence(vec![0, 1, 2, 3, 4], 2..5).prop_shuffle(),
        fields in fields(1..4),
    ) {
        let (verified, declaration) = (classes(triple), declaration(&bases, fields));
        let scenario = Scenario::new(&verified);
        let least = |keeps_bases| {
            let constraints = Constraints { keeps_bases, ..Constraints::default() };
            let search = OrderSearch::edited(&scenario, &declaration, &constraints).unwrap();
            let least = search.least(search.bytes_beside_members()).unwrap();
            assert_eq!(search.size_in(&search.nearest(&least.order, least.size)), least.size);
            least
        };
        let with_bases = |bases: Vec<usize>| {
            let size = |order| {
                let order = Order { bases: Some(bases.clone()), ..order };
                scenario.lay_out(&order.apply(&declaration)).unwrap().size
            };
            orders(declaration.fields.len()).map(size).min().unwrap()
        };
        let sizes: Vec<u64> = permutations(bases.len()).into_iter().map(with_bases).collect();
        let (free, kept) = (least(false), least(true));
        prop_assert_eq!((Some(&free.size), kept.size), (sizes.iter().min(), sizes[0]));
        prop_assert!(free.is_proven && free.order.bases.is_some() == (free.size < kept.size));
    }
}

/// The least size, and the moves that reach it.
fn searched(triple: &str, declaration: &Declaration) -> (u64, bool, usize) {
    let (verified, free) = (classes(triple), Constraints::default());
    let scenario = Scenario::new(&verified);
    let search = OrderSearch::edited(&scenario, declaration, &free).unwrap();
    let least = search.least(search.bytes_beside_members()).unwrap();
    let order = search.nearest(&least.order, least.size);
    assert_eq!(search.size_in(&order), least.size);
    (least.size, least.is_proven, search.arrangement(order).moves.len())
}

fn integers(sizes: impl IntoIterator<Item = u32>) -> Vec<Field> {
    sizes.into_iter().map(|bytes| Field::new(0, integer(bytes))).collect()
}

#[test]
fn a_large_struct_moves_one_member_for_each_pair_of_holes() {
    for pairs in [8, 20, 150] {
        let fields = integers([4, 8].repeat(2 * pairs));
        let found = searched("x86_64-linux-gnu", &declaration(&[], fields));
        assert_eq!(found, (24 * pairs as u64, true, pairs));
    }
}

#[test]
fn too_many_bases_to_permute_leave_the_size_unproven() {
    // Four bases of one byte and four of eight fit in 40 bytes, but not by a single move.
    let (size, is_proven, _) =
        searched("x86_64-linux-gnu", &declaration(&[0, 1].repeat(4), integers([1])));
    assert!(size > 40 && !is_proven, "{size}");
}

#[test]
fn a_long_run_of_bit_fields_moves_as_one() {
    let flag = Field { bit_width: Some(1), ..Field::new(0, integer(4)) };
    let fields = [vec![flag; 9], integers([8; 12]), vec![flag; 10]].concat();
    assert_eq!(searched("x86_64-pc-windows-msvc", &declaration(&[], fields)), (104, true, 9));
}

#[test]
fn empty_members_that_cannot_share_an_address_are_left_to_the_engine() {
    let empty = Field::new(0, Type::of(Element::Record(RecordId::new(4))));
    let overlapping = vec![Field { no_unique_address: true, ..empty }; 2];
    let declaration = declaration(&[], [integers([1, 8, 1]), overlapping].concat());
    assert_eq!(searched("x86_64-linux-gnu", &declaration), (16, true, 1));
}

#[test]
fn single_moves_go_on_while_they_gain() {
    let misplaced = |order: &Order| {
        let wanted = [7, 1, 2, 4, 5, 6, 3, 0];
        let places = order.members.iter().map(|member| wanted.iter().position(|at| at == member));
        Some(count_moves(&places.flatten().collect::<Vec<_>>()))
    };
    let best = best_by_trial(8, &Constraints::default(), Vec::new(), misplaced).unwrap();
    assert_eq!((best.order.members, best.is_proven), (vec![7, 1, 2, 4, 5, 6, 3, 0], false));
    let around_fixed = Constraints::default().fixing([2]);
    let moved: Vec<Vec<usize>> = single_moves(&[0, 1, 2, 3], &around_fixed).collect();
    assert_eq!(moved, [[1, 0, 2, 3], [1, 0, 2, 3]]);
}
