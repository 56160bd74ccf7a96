//! Random numbers that are the same in every run, so that verdicts are too.

#[derive(Default)]
pub struct Dice(u64);

impl Dice {
    /// SplitMix64.
    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    pub fn below(&mut self, bound: usize) -> usize {
        (self.next() % bound as u64) as usize
    }

    pub fn pick<'a, T>(&mut self, items: &'a [T]) -> Option<&'a T> {
        if items.is_empty() { None } else { items.get(self.below(items.len())) }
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
        let mut dice = super::Dice::default();
        assert_eq!(dice.next(), 0xe220_a839_7b1d_cdaf);
        assert_eq!(dice.below(0x100), 0xf4);
        assert_eq!(dice.streak(), 5);
    }
}
