//! Which units make up the binary, and which the other programs in its tree, such as tests and tools.
//!
//! Addresses are followed through each group by itself. Otherwise a tool would merge its memory with the
//! binary's through the code that they share, and raise doubts that hold for neither.

use std::collections::BTreeSet;

use foldhash::HashMap;

use crate::patch::c::facts::{Key, UnitFacts};

/// The positions of the units that `is_seed` picks, and of those that define what they use. Where both
/// the binary and another program define a name, the seeds' side is taken.
pub fn linked_with(units: &[UnitFacts], is_seed: impl Fn(&UnitFacts) -> bool) -> BTreeSet<usize> {
    let mut definers: HashMap<Key, Vec<usize>> = HashMap::default();
    for (position, unit) in units.iter().enumerate() {
        unit.defined().for_each(|key| definers.entry(key).or_default().push(position));
    }
    let mut waiting: Vec<usize> =
        (0..units.len()).filter(|&position| is_seed(&units[position])).collect();
    let side = waiting.first().map(|&seed| units[seed].is_in_binary);
    let mut found: BTreeSet<usize> = waiting.iter().copied().collect();
    while let Some(position) = waiting.pop() {
        for definers in
            units[position].symbols.iter().filter_map(|symbol| definers.get(&symbol.key))
        {
            let is_on_side = |definer: &usize| Some(units[*definer].is_in_binary) == side;
            let has_own = definers.iter().any(is_on_side);
            if !definers.iter().any(|definer| found.contains(definer)) {
                let chosen = definers.iter().filter(|definer| is_on_side(definer) == has_own);
                found.extend(chosen.clone());
                waiting.extend(chosen);
            }
        }
    }
    found
}
