//! A named case for each way in which targets or compilers differ.
//!
//! Random types meet these only by chance, so every compiler's recorded answers start with them.

use super::abilities::Abilities;
use super::leaf_types::{self, CHAR, LeafType};
use super::random::SPECIALS;
use super::spec::{Base, Class, Family, Kind, Member, Probed, Special};
use crate::model::{BitFieldLayout, Extent};

type Case = (String, Vec<Class>);

fn leaf(name: &str) -> &'static LeafType {
    leaf_types::all().find(|leaf| leaf.name == name).unwrap()
}

fn member(name: &str) -> Member {
    Member::of(Kind::Leaf(leaf(name)))
}

fn bits(name: &str, width: u32) -> Member {
    Member::of(Kind::Bits { ty: leaf(name), width, is_named: width > 0 })
}

fn held(class: usize) -> Member {
    Member::of(Kind::Class(class))
}

fn overlapping(class: usize) -> Member {
    Member { no_unique_address: true, ..held(class) }
}

fn record(members: &[Member]) -> Class {
    Class { members: members.to_vec(), ..Class::default() }
}

fn packed(class: Class) -> Class {
    Class { is_packed: true, ..class }
}

fn aligned(align: u32, class: Class) -> Class {
    Class { align: Some(align), ..class }
}

fn derived(bases: &[usize], is_virtual: bool, members: &[Member]) -> Class {
    let bases = bases.iter().map(|&class| Base { class, is_virtual }).collect();
    Class { bases, ..record(members) }
}

fn constructed(members: &[Member]) -> Class {
    Class { special: Some(Special::Constructor), ..record(members) }
}

fn named(cases: Vec<(&str, Vec<Class>)>) -> impl Iterator<Item = Case> {
    cases.into_iter().map(|(name, classes)| (name.to_owned(), classes))
}

/// Each case with its probes, which show its alignment and the end of its data.
pub fn cases(abilities: &Abilities) -> Vec<(String, Family)> {
    let cases = if abilities.is_cpp { of_classes(abilities) } else { of_records(abilities) };
    // A member pointer is the only leaf that C does not show.
    let in_c = Abilities { is_cpp: false, ..*abilities };
    let is_due = |leaf: &&LeafType| abilities.allows(leaf) && in_c.allows(leaf) != abilities.is_cpp;
    let leaves = leaf_types::all().filter(is_due);
    leaves
        .map(|leaf| (leaf.name.to_owned(), vec![record(&[Member::of(Kind::Leaf(leaf))])]))
        .chain(cases)
        .map(|(name, classes)| (name, Probed::new(Family { classes }, abilities.is_cpp).family))
        .collect()
}

fn of_records(abilities: &Abilities) -> Vec<Case> {
    let (byte, small) = (Member::of(Kind::Leaf(CHAR)), bits("int", 3));
    let zero_width = record(&[byte, bits("int", 0), byte]);
    let marked = |(name, layout)| {
        let class = record(&[bits("char", 3), small, member("long long"), bits("short", 4)]);
        (name, vec![Class { bit_field_layout: Some(layout), ..class }])
    };
    let marks = [("ms_struct", BitFieldLayout::Microsoft), ("gcc_struct", BitFieldLayout::Gcc)];
    let marks = marks.into_iter().filter(|&(_, layout)| abilities.takes(layout));
    named(vec![
        ("whole bit-field", vec![record(&[bits("int", 16)]), record(&[byte, bits("int", 16)])]),
        ("zero width", vec![zero_width.clone(), record(&[small, bits("char", 0), byte])]),
        ("packed zero width", vec![packed(zero_width.clone())]),
        ("zero width under a pragma", vec![Class { pack: Some(2), ..zero_width }]),
        ("crossing", vec![record(&[byte, bits("short", 12), bits("long long", 60), byte])]),
        ("packed bit-field", vec![packed(record(&[byte, small]))]),
        ("bit-field in a union", vec![Class { is_union: true, ..record(&[byte, small]) }]),
    ])
    .chain(named(marks.map(marked).collect()))
    .collect()
}

fn of_classes(abilities: &Abilities) -> Vec<Case> {
    let (byte, number) = (Member::of(Kind::Leaf(CHAR)), member("long long"));
    let (empty, plain, tail) = (record(&[]), record(&[number, byte]), constructed(&[number, byte]));
    let dynamic = |class| Class { introduces_virtual: true, ..class };
    let array = Member { extent: Extent::Array(1), ..held(0) };
    let mut cases = vec![
        ("after private", vec![Class { private_from: Some(0), ..plain.clone() }]),
        ("after mixed access", vec![Class { private_from: Some(1), ..plain.clone() }]),
        ("after an initialiser", vec![record(&[number, Member::of(Kind::Initialised)])]),
        ("after an empty base", vec![empty.clone(), derived(&[0], false, &[number, byte])]),
        ("packed holder", vec![tail.clone(), packed(record(&[byte, held(0)]))]),
        ("packed array holder", vec![tail.clone(), packed(record(&[byte, array]))]),
        ("packed reference", vec![packed(record(&[byte, Member::of(Kind::Reference)]))]),
        ("small virtual", vec![aligned(8, empty.clone()), derived(&[0], true, &[])]),
        (
            "nearly empty",
            vec![
                aligned(16, empty.clone()),
                dynamic(derived(&[0], false, &[])),
                derived(&[1], true, &[]),
            ],
        ),
        (
            "clash under a pragma",
            vec![
                aligned(8, empty.clone()),
                derived(&[0], false, &[number]),
                Class { pack: Some(1), ..derived(&[0, 1], false, &[]) },
            ],
        ),
        (
            "unit before a virtual base",
            vec![record(&[byte]), derived(&[0], true, &[bits("int", 3)])],
        ),
    ];
    // Microsoft's rules allow no bit-field to be wider than its type.
    if !abilities.target.has_unit_bit_fields(&abilities.dialect) {
        let wide = |width| record(&[byte, bits("char", width), byte]);
        cases.push(("too wide", vec![wide(20), wide(70), packed(wide(40))]));
    }
    if abilities.has_no_unique_address() {
        let packed_overlap = Member { is_packed: true, ..overlapping(0) };
        let ragged = constructed(&[bits("int", 7), bits("int", 2)]);
        cases.extend([
            ("empty member", vec![empty.clone(), record(&[overlapping(0), number, byte])]),
            ("empty after bits", vec![empty, packed(record(&[bits("int", 3), overlapping(0)]))]),
            ("packed overlap", vec![tail, record(&[byte, packed_overlap])]),
            ("overlap with bits", vec![ragged, record(&[overlapping(0), byte])]),
        ]);
    }
    let after = |special| {
        (format!("after {special:?}"), vec![Class { special: Some(special), ..plain.clone() }])
    };
    named(cases).chain(SPECIALS.map(after)).collect()
}
