//! Reduces a disagreement to the least source that still shows it.

use super::Error;
use super::harness::Harness;
use super::leaf_types::CHAR;
use super::spec::{Class, Family, Kind, Member};
use crate::model::Extent;

/// The family's last class is the one in dispute, before and after.
pub fn shrink(harness: &Harness, mut family: Family) -> Result<Family, Error> {
    loop {
        let candidates = simpler(&family, harness.dialect.is_cpp());
        if candidates.is_empty() {
            return Ok(family);
        }
        let disputed = |(candidate, compared): (&Family, super::harness::Compared)| {
            Some(
                candidate
                    .cut_down_to((0..candidate.classes.len()).find(|&at| !compared.agrees(at))?),
            )
        };
        match candidates
            .iter()
            .zip(harness.compare(&candidates)?)
            .filter_map(disputed)
            .min_by_key(weight)
        {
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
        let is_valid = |it: &Class| {
            (is_cpp && !it.is_anonymous)
                || it.members.iter().any(|it| it.is_named() && it.extent.count() > 0)
        };
        for variant in simpler_classes(class).into_iter().filter(|it| it != class && is_valid(it)) {
            let mut candidate = family.clone();
            candidate.classes[at] = variant;
            // A pragma covers the anonymous members too.
            for owner in (0..=at).rev() {
                for inner in candidate.classes[owner]
                    .dependencies()
                    .filter(|&it| family.classes[it].is_anonymous)
                    .collect::<Vec<_>>()
                {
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
        edit(&|it| _ = it.bases.remove(at));
        edit(&|it| it.bases[at].1 = false);
    }
    for at in 0..class.members.len() {
        edit(&|it| _ = it.members.remove(at));
        edit(&|it| it.members[at] = Member::of(Kind::Leaf(CHAR)));
        edit(&|it| it.members[at].extent = Extent::Single);
        edit(&|it| it.members[at].align = None);
        edit(&|it| it.members[at].is_packed = false);
        edit(&|it| it.members[at].no_unique_address = false);
    }
    edit(&|it| it.pack = it.pack.filter(|_| it.is_anonymous));
    edit(&|it| it.is_packed = false);
    edit(&|it| it.align = None);
    edit(&|it| it.special = None);
    edit(&|it| it.private_from = None);
    edit(&|it| it.introduces_virtual = false);
    edit(&|it| it.overrides = false);
    edit(&|it| it.empty_bases = false);
    edit(&|it| it.vtordisp = None);
    found
}
