//! Adds the constructs that real programs seldom have to a random family.

use super::abilities::{Abilities, Features};
use super::comparison::lay_out;
use super::leaf_types::{Group, RARE_LEAF_TYPES};
use super::random;
use super::spec::{Class, Family, Kind};
use crate::model::{BitFieldLayout, Extent};
use crate::verify::Random;

/// gcc refuses an object of over half the address space. A class that probes a tail adds a little.
const LARGEST_ON_16_BITS: u64 = (1 << 15) - 1024;

/// As [`random::family`], with some members of rare types, and some records marked `ms_struct` or
/// `gcc_struct`.
pub fn family(abilities: &Abilities, mut seed: u64, number: u64, count: usize) -> Family {
    loop {
        let family = of_any_size(abilities, seed, number, count);
        if abilities.target.pointer > 2 || largest(&family, abilities) <= LARGEST_ON_16_BITS {
            return family;
        }
        seed = seed.wrapping_add(1 << 32);
    }
}

fn largest(family: &Family, abilities: &Abilities) -> u64 {
    let layouts = lay_out(family, abilities.dialect, abilities.target);
    layouts.iter().flatten().map(|layout| layout.size).max().unwrap_or(0)
}

fn of_any_size(abilities: &Abilities, seed: u64, number: u64, count: usize) -> Family {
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::abi::Target;
    use crate::model::{Compiler, Dialect, Language};

    #[test]
    fn no_class_is_too_large_for_a_16_bit_target() {
        let abilities = Abilities {
            target: Target::from_triple("avr").unwrap(),
            dialect: Dialect::new(Language::Cpp, Compiler::Gcc),
            is_cpp: true,
            has_gnu_extensions: true,
            features: Features::empty(),
            may_hide_facts: true,
        };
        let fits = |family: Family| largest(&family, &abilities) < 1 << 15;
        let too_large = (0..1000).find(|&number| !fits(of_any_size(&abilities, 1, number, 30)));
        assert!(fits(family(&abilities, 1, too_large.unwrap(), 30)));
    }
}
