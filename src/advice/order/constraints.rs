//! The limits on an order, and the one check of them. The source order always passes it.

use std::collections::BTreeSet;
use std::ops::Range;

/// All numbers are positions of members in the source.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Constraints {
    /// Each stays where it is, and no other member crosses it.
    pub fixed: BTreeSet<usize>,
    /// None of these is moved, though other members may pass them.
    pub unmoved: BTreeSet<usize>,
    /// No member crosses the line just before each of these.
    pub boundaries: BTreeSet<usize>,
    /// The first of each pair stays before the second.
    pub before: Vec<(usize, usize)>,
    /// The members of each range stay adjacent and in order, and may move as one.
    pub together: Vec<Range<usize>>,
    /// The bases stay in their order.
    pub keeps_bases: bool,
}

impl Constraints {
    /// These constraints, with `members` fixed too.
    pub fn fixing(&self, members: impl IntoIterator<Item = usize>) -> Self {
        let mut stricter = self.clone();
        stricter.fixed.extend(members);
        stricter
    }

    /// These constraints and `other`'s together.
    pub fn and(mut self, other: &Self) -> Self {
        self.fixed.extend(&other.fixed);
        self.unmoved.extend(&other.unmoved);
        self.boundaries.extend(&other.boundaries);
        self.before.extend(&other.before);
        self.together.extend_from_slice(&other.together);
        self.keeps_bases |= other.keeps_bases;
        self
    }

    /// Each pair of members that keeps its order, the earlier one first.
    pub fn pairs(&self) -> impl Iterator<Item = (usize, usize)> {
        let unmoved = self.unmoved.iter().copied();
        let asked = self.before.iter().copied().filter(|(earlier, later)| earlier < later);
        asked.chain(unmoved.clone().zip(unmoved.skip(1)))
    }

    /// The members that a constraint names. They are not interchangeable with others of their size.
    pub fn named_members(&self) -> BTreeSet<usize> {
        let paired = self.pairs().flat_map(|(earlier, later)| [earlier, later]);
        paired.chain(self.unmoved.iter().copied()).collect()
    }

    /// Divides `count` members into the runs that move as one. Most runs have a single member.
    pub fn runs(&self, count: usize) -> Vec<Range<usize>> {
        let joined: BTreeSet<usize> =
            self.together.iter().flat_map(|run| run.clone().skip(1)).collect();
        let mut runs: Vec<Range<usize>> = Vec::with_capacity(count);
        for member in 0..count {
            match runs.last_mut() {
                Some(run) if joined.contains(&member) => run.end += 1,
                _ => runs.push(member..member + 1),
            }
        }
        runs
    }

    /// Whether no member can cross the run, since it holds a fixed member or spans a boundary.
    pub fn fixes(&self, run: &Range<usize>) -> bool {
        self.fixed.range(run.clone()).next().is_some()
            || self.boundaries.range(run.start + 1..run.end).next().is_some()
    }

    pub fn allows(&self, order: &[usize]) -> bool {
        let mut places = vec![0; order.len()];
        let mut latest = 0;
        for (place, &member) in order.iter().enumerate() {
            let is_crossed = place > 0 && latest >= place;
            let is_fixed = self.fixed.contains(&place);
            if (is_crossed && (is_fixed || self.boundaries.contains(&place)))
                || (is_fixed && member != place)
            {
                return false;
            }
            (places[member], latest) = (place, latest.max(member));
        }
        let is_whole =
            |run: &Range<usize>| places[run.clone()].windows(2).all(|pair| pair[0] + 1 == pair[1]);
        self.together.iter().all(is_whole)
            && self.pairs().all(|(earlier, later)| places[earlier] < places[later])
    }

    /// The same constraints for a declaration that has other members. `sources` is sorted, and gives
    /// the old position of each new member. A missing member that could not be passed leaves a
    /// boundary behind.
    pub fn renumbered(&self, sources: &[usize]) -> Self {
        let first_from = |&member: &usize| sources.partition_point(|&source| source < member);
        let place =
            |member: &usize| Some(first_from(member)).filter(|&at| sources.get(at) == Some(member));
        let ordered = self.before.iter().flat_map(|(earlier, later)| [earlier, later]);
        let gone = self.fixed.iter().chain(ordered).filter(|member| place(member).is_none());
        let pairs = self.pairs().filter_map(|(earlier, later)| place(&earlier).zip(place(&later)));
        let together = self.together.iter().map(|run| first_from(&run.start)..first_from(&run.end));
        Self {
            fixed: self.fixed.iter().filter_map(place).collect(),
            unmoved: self.unmoved.iter().filter_map(place).collect(),
            boundaries: self.boundaries.iter().chain(gone).map(first_from).collect(),
            before: pairs.collect(),
            together: together.collect(),
            keeps_bases: self.keeps_bases,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn constraints_follow_their_members_when_one_is_gone() {
        let constraints = |fixed: &[usize], boundaries: &[usize], first: usize| Constraints {
            fixed: fixed.iter().copied().collect(),
            unmoved: BTreeSet::from([first]),
            boundaries: boundaries.iter().copied().collect(),
            before: vec![(first, first + 1)],
            together: std::iter::once(first + 1..first + 3).collect(),
            keeps_bases: true,
        };
        let renumbered = constraints(&[1, 6], &[5], 2).renumbered(&[0, 2, 3, 4, 5, 6]);
        assert_eq!(renumbered, constraints(&[5], &[1, 4], 1));
    }
}
