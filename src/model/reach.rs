//! The closure of a set under a relation, such as "holds by value".

use std::hash::Hash;

use foldhash::HashSet;

/// Returns `starts`, and all that `next` leads to from them in any number of steps.
pub fn reachable<T: Copy + Eq + Hash, Next: IntoIterator<Item = T>>(
    starts: impl IntoIterator<Item = T>,
    mut next: impl FnMut(T) -> Next,
) -> HashSet<T> {
    let (mut reached, mut waiting) = (HashSet::default(), Vec::from_iter(starts));
    while let Some(item) = waiting.pop() {
        if reached.insert(item) {
            waiting.extend(next(item));
        }
    }
    reached
}
