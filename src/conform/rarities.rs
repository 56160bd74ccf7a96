//! Adds the constructs that real programs seldom have to a random family.

use super::abilities::{Abilities, Features};
use super::leaf_types::{Group, RARE_LEAF_TYPES};
use super::random::{self, Random};
use super::spec::{Class, Family, Kind};
use crate::model::{BitFieldLayout, Extent};

/// As [`random::family`], with some members of rare types, and some records marked `ms_struct` or
/// `gcc_struct`.
pub fn family(abilities: &Abilities, seed: u64, number: u64, count: usize) -> Family {
    let mut family = random::family(abilities, seed, number, count);
    let mut random = Random::new(!seed, number);
    let leaves: Vec<_> = RARE_LEAF_TYPES.iter().filter(|leaf| abilities.allows(leaf)).collect();
    for class in &mut family.classes {
        for member in class.members.iter_mut().filter(|member| member.extent == Extent::Single) {
            let is_plain = matches!(member.kind, Kind::Leaf(leaf) if leaf.group == Group::Scalar);
            if is_plain && random.chance(15) {
                member.kind = random.pick(&leaves).map_or(member.kind, Kind::Leaf);
            }
        }
        let layout = random.pick(&[BitFieldLayout::Microsoft, BitFieldLayout::Gcc]);
        if random.chance(12) && may_choose_bit_fields(class) {
            class.bit_field_layout = layout.filter(|&layout| abilities.takes(layout));
        }
    }
    family
}

/// clang refuses `ms_struct` on a class with bases or a vptr, and with a scalar of 12 bytes.
fn may_choose_bit_fields(class: &Class) -> bool {
    let is_simple = |kind| !matches!(kind, Kind::Leaf(leaf) if leaf.is_long_double());
    !class.is_anonymous
        && class.bases.is_empty()
        && !class.introduces_virtual
        && class.members.iter().all(|member| is_simple(member.kind))
}

impl Abilities {
    pub fn takes(&self, layout: BitFieldLayout) -> bool {
        // On a 16-bit target, clang's `ms_struct` tells an enum from its integer. The model does not.
        self.has_gnu_extensions
            && self.target.int >= 4
            && self.features.contains(match layout {
                BitFieldLayout::Microsoft => Features::MS_STRUCT,
                BitFieldLayout::Gcc => Features::GCC_STRUCT,
            })
    }
}
