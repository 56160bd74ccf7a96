//! Sets of addresses.

use std::ops::Range;

/// Its ranges are sorted, and none is empty or touches another.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Ranges(Vec<Range<u64>>);

impl FromIterator<Range<u64>> for Ranges {
    fn from_iter<I: IntoIterator<Item = Range<u64>>>(ranges: I) -> Self {
        let mut ranges: Vec<_> = ranges.into_iter().filter(|range| !range.is_empty()).collect();
        ranges.sort_by_key(|range| range.start);
        ranges.dedup_by(|later, earlier| {
            let touches = later.start <= earlier.end;
            if touches {
                earlier.end = earlier.end.max(later.end);
            }
            touches
        });
        Self(ranges)
    }
}

impl From<Range<u64>> for Ranges {
    fn from(range: Range<u64>) -> Self {
        Self::from_iter([range])
    }
}

impl Ranges {
    pub fn iter(&self) -> impl Iterator<Item = Range<u64>> {
        self.0.iter().cloned()
    }

    pub fn bytes(&self) -> u64 {
        self.iter().map(|range| range.end - range.start).sum()
    }

    pub fn contains(&self, address: u64) -> bool {
        let earlier = &self.0[..self.0.partition_point(|range| range.start <= address)];
        earlier.last().is_some_and(|range| address < range.end)
    }

    /// The parts of the set that lie in `bounds`.
    pub fn within(&self, bounds: Range<u64>) -> impl Iterator<Item = Range<u64>> {
        let later = &self.0[self.0.partition_point(|range| range.end <= bounds.start)..];
        let parts = later.iter().take_while(move |range| range.start < bounds.end);
        parts.map(move |range| range.start.max(bounds.start)..range.end.min(bounds.end))
    }

    pub fn intersection(&self, other: &Self) -> Self {
        self.iter().flat_map(|range| other.within(range)).collect()
    }

    pub fn union(&self, other: &Self) -> Self {
        self.iter().chain(other.iter()).collect()
    }

    pub fn without(&self, other: &Self) -> Self {
        let starts = [0].into_iter().chain(other.iter().map(|range| range.end));
        let ends = other.iter().map(|range| range.start).chain([u64::MAX]);
        self.intersection(&starts.zip(ends).map(|(start, end)| start..end).collect())
    }

    /// The multiples of `alignment` in the set.
    pub fn multiples_of(&self, alignment: u64) -> impl Iterator<Item = u64> {
        self.iter().flat_map(move |range| {
            let first = range.start.checked_next_multiple_of(alignment).unwrap_or(range.end);
            (first..range.end).step_by(alignment as usize)
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn ranges() -> impl Strategy<Value = Vec<Range<u64>>> {
        prop::collection::vec((0..60u64, 0..9u64).prop_map(|(at, length)| at..at + length), 0..8)
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: prop::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn every_operation_agrees_with_a_test_of_each_address(one in ranges(), other in ranges()) {
            let has = |list: &[Range<u64>], at| list.iter().any(|range| range.contains(&at));
            let (left, right) = (Ranges::from_iter(one.clone()), Ranges::from_iter(other.clone()));
            let assert_is = |set: Ranges, rule: fn(bool, bool) -> bool| {
                let wanted = (0..70).filter(|&at| rule(has(&one, at), has(&other, at)));
                let wanted: Vec<u64> = wanted.collect();
                assert_eq!(Vec::from_iter(set.multiples_of(1)), wanted);
                assert_eq!(Vec::from_iter((0..70).filter(|&at| set.contains(at))), wanted);
                assert_eq!(set.bytes(), wanted.len() as u64);
            };
            assert_is(left.union(&right), |one, other| one || other);
            assert_is(left.intersection(&right), |one, other| one && other);
            assert_is(left.without(&right), |one, other| one && !other);
        }
    }
}
