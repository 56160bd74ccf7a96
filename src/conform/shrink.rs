//! Reduces a disagreement to the least source that still shows it.

use super::error::Error;
use super::harness::Harness;
use super::leaf_types::CHAR;
use super::spec::{Class, Family, Kind, Member};
use crate::model::Extent;

/// The family's last class is the one in dispute, before and after.
pub fn shrink(harness: &Harness, mut family: Family) -> Result<Family, Error> {
    loop {
        let candidates = simpler(&family, harness.abilities.is_cpp);
        if candidates.is_empty() {
            return Ok(family);
        }
        let compared = harness.compare(&candidates)?;
        let disputed = candidates.iter().zip(compared).filter_map(|(candidate, compared)| {
            let first = (0..candidate.classes.len()).find(|&at| !compared.agrees(at))?;
            Some(candidate.cut_down_to(first))
        });
        match disputed.min_by_key(weight) {
            Some(smaller) => family = smaller,
            None => return Ok(family),
        }
    }
}

fn weight(family: &Family) -> usize {
    family.classes.iter().map(|class| 2 + class.bases.len() + class.members.len()).sum()
}

/// Each family that is one simplification away.
fn simpler(family: &Family, is_cpp: bool) -> Vec<Family> {
    let mut found = Vec::new();
    for (at, class) in family.classes.iter().enumerate() {
        let may_be_empty = is_cpp && !class.is_anonymous;
        let is_valid = |variant: &Class| variant != class && (may_be_empty || variant.has_data());
        for variant in simpler_classes(class).into_iter().filter(is_valid) {
            let mut candidate = family.clone();
            candidate.classes[at] = variant;
            // A pragma covers the anonymous members too.
            for owner in (0..=at).rev() {
                let held: Vec<usize> = candidate.classes[owner].dependencies().collect();
                for inner in held.into_iter().filter(|&inner| family.classes[inner].is_anonymous) {
                    candidate.classes[inner].pack = candidate.classes[owner].pack;
                }
            }
            found.push(candidate.cut_down_to(family.classes.len() - 1));
        }
    }
    found
}

fn simpler_classes(class: &Class) -> Vec<Class> {
    let mut found = Vec::new();
    let mut edit = |edit: &dyn Fn(&mut Class)| {
        found.push(class.clone());
        found.last_mut().into_iter().for_each(edit);
    };
    for at in 0..class.bases.len() {
        edit(&|copy| _ = copy.bases.remove(at));
        edit(&|copy| copy.bases[at].is_virtual = false);
    }
    for at in 0..class.members.len() {
        edit(&|copy| _ = copy.members.remove(at));
        edit(&|copy| copy.members[at] = Member::of(Kind::Leaf(CHAR)));
        edit(&|copy| copy.members[at].extent = Extent::Single);
        edit(&|copy| copy.members[at].align = None);
        edit(&|copy| copy.members[at].is_packed = false);
        edit(&|copy| copy.members[at].no_unique_address = false);
    }
    if !class.is_anonymous {
        edit(&|copy| copy.pack = None);
    }
    edit(&|copy| copy.is_packed = false);
    edit(&|copy| copy.align = None);
    edit(&|copy| copy.special = None);
    edit(&|copy| copy.private_from = None);
    edit(&|copy| copy.introduces_virtual = false);
    edit(&|copy| copy.overrides = false);
    edit(&|copy| copy.empty_bases = false);
    edit(&|copy| copy.vtordisp = None);
    edit(&|copy| copy.bit_field_layout = None);
    found
}
