//! SplitMix64, which gives the same numbers in every release and on every host. Verdicts and the
//! types that `conform` generates are therefore reproducible.

#[derive(Default)]
pub struct Random(u64);

impl Random {
    /// The stream with this `number` among the independent streams of one `seed`.
    pub fn new(seed: u64, number: u64) -> Self {
        Self(Self(seed).next() ^ number.wrapping_mul(0xd6e8_feb8_6659_fd93))
    }

    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    pub fn below(&mut self, bound: usize) -> usize {
        (self.next() % bound as u64) as usize
    }

    pub fn chance(&mut self, percent: usize) -> bool {
        self.below(100) < percent
    }

    pub fn pick<T: Clone>(&mut self, items: &[T]) -> Option<T> {
        (!items.is_empty()).then(|| items[self.below(items.len())].clone())
    }

    /// How many times in a row a coin comes up heads.
    pub fn streak(&mut self) -> u32 {
        self.next().leading_zeros()
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn it_gives_the_numbers_of_splitmix64() {
        let mut random = super::Random::default();
        assert_eq!(random.next(), 0xe220_a839_7b1d_cdaf);
        assert_eq!(random.below(0x100), 0xf4);
        assert_eq!(random.streak(), 5);
    }
}
