//! The advice for random types, against the size that a compiler gives each order.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::harness::Harness;
use super::random::Abilities;
use super::samples::{
    assert_no_faults, compiler, entries, excerpt, families, for_each_reader, read,
};
use super::source::{class_name, member_name};
use super::spec::{Class, Family, Member};
use crate::model::Language;

/// Positions in the original class.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Order {
    members: Vec<usize>,
    bases: Vec<usize>,
}

fn permutations(count: usize) -> impl Iterator<Item = Vec<usize>> + Clone {
    (0..count).permutations(count)
}

fn last_class(family: &Family) -> &Class {
    &family.classes[family.classes.len() - 1]
}

fn every_order(class: &Class) -> Vec<Order> {
    let orders =
        permutations(class.members.len()).cartesian_product(permutations(class.bases.len()));
    orders.map(|(members, bases)| Order { members, bases }).collect()
}

/// The family, and after it its last class in every order.
fn with_every_order(family: &Family) -> Family {
    let (mut all, last) = (family.clone(), last_class(family));
    all.classes.extend(every_order(last).iter().map(|order| Class {
        members: order.members.iter().map(|&at| last.members[at]).collect(),
        bases: order.bases.iter().map(|&at| last.bases[at]).collect(),
        ..last.clone()
    }));
    all
}

fn can_try_every_order(family: &Family) -> bool {
    let is_movable = |member: &Member| {
        member.extent.count() > 0
            && member.class().is_none_or(|at| !family.classes[at].is_anonymous)
    };
    let last = last_class(family);
    (2..=5).contains(&last.members.len()) && last.members.iter().all(is_movable) && !last.is_union
}

/// What is wrong with promising `size` for `order`, given the compiler's size for every order.
fn fault(order: &Order, size: u64, compiled: &BTreeMap<Order, u64>) -> Option<String> {
    let least = *compiled.values().min().unwrap();
    let Some(&reached) = compiled.get(order) else {
        return Some(format!("{order:?} is no permutation"));
    };
    (size != least || reached != least)
        .then(|| format!("promised {size}, reached {reached}, least {least}"))
}

/// For each family, what is wrong with the advice for its last class.
fn judge(command: &str, batch: u64) -> Vec<Option<String>> {
    let compiler = compiler(command);
    let language = if batch % 4 == 1 { Language::C } else { Language::Cpp };
    let harness = Harness::new(&compiler, language).unwrap();
    let mut families =
        families(&Abilities { may_hide_facts: false, ..harness.abilities }, batch, 100, 5);
    families.retain(can_try_every_order);
    let advised = entries(read(&harness, &families));
    let permuted = read(&harness, &families.iter().map(with_every_order).collect::<Vec<_>>());
    let (_, program) = &permuted.programs[0];
    let sizes: BTreeMap<&String, u64> =
        program.records.iter().map(|record| (&record.name, record.observed.size)).collect();
    let judge_family = |(number, family): (usize, &Family)| {
        let (last, class) = (family.classes.len() - 1, last_class(family));
        let compiled_sizes = (last + 1..).map(|at| sizes[&class_name(number, at)]);
        let compiled = every_order(class).into_iter().zip(compiled_sizes).collect();
        let entry = &advised[&class_name(number, last)];
        let mut order = Order {
            members: (0..class.members.len()).collect(),
            bases: (0..class.bases.len()).collect(),
        };
        if let Some(advice) = &entry.advice {
            let member =
                |name: &String| (0..class.members.len()).find(|&at| member_name(last, at) == *name);
            let base = |name: &String| {
                class.bases.iter().position(|base| class_name(number, base.class) == *name)
            };
            order.members = advice.order.iter().map(|name| member(name).unwrap()).collect();
            if let Some(names) = &advice.base_order {
                order.bases = names.iter().map(|name| base(name).unwrap()).collect();
            }
        }
        let size = entry.advice.as_ref().map_or(entry.size, |advice| advice.size);
        let fault = fault(&order, size, &compiled)?;
        Some(format!("{fault}\n{}", excerpt(&harness, family, last)))
    };
    families.iter().enumerate().map(judge_family).collect()
}

#[test]
#[ignore = "needs compilers"]
fn advice_is_the_least_that_any_order_compiles_to() {
    assert_no_faults(for_each_reader(2, judge));
}

#[test]
fn only_a_permutation_that_reaches_the_least_size_passes() {
    let order = |members: &[usize]| Order { members: members.to_vec(), bases: Vec::new() };
    let compiled = BTreeMap::from([(order(&[0, 1]), 16), (order(&[1, 0]), 12)]);
    assert_eq!(fault(&order(&[1, 0]), 12, &compiled), None);
    for (members, size) in
        [(&[1][..], 12), (&[1, 1], 12), (&[0, 1], 12), (&[0, 1], 16), (&[1, 0], 8)]
    {
        assert!(fault(&order(members), size, &compiled).is_some(), "{members:?} at {size}");
    }
}
